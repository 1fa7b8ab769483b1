//! Walking downhill in steps, past whatever breaks down on the way.

use rbfnet_core::{Error, Result};

/// A change must gain this share of the loss to be worth making.
pub(crate) const WORTHWHILE: f64 = 2e-3;

/// The least gain in the loss of this many `sites` that is worth a step, as if that were two more
/// parameters (Akaike, 1974).
pub(crate) fn least_gain(sites: usize) -> f64 {
    WORTHWHILE.max(4.0 / sites as f64)
}

/// From `start` at step 0, walks up while the loss falls by more than `gain`, or else down, at most
/// `reach` steps. `attempt` is given the step and the best so far.
pub(crate) fn descend<T>(
    start: T,
    reach: i32,
    gain: f64,
    loss: impl Fn(&T) -> f64,
    attempt: impl Fn(i32, &T) -> Result<T>,
) -> Result<T> {
    let mut best = start;
    for direction in [1, -1] {
        let mut moved = false;
        for step in 1..=reach {
            let next = attempt(direction * step, &best)?;
            if loss(&next) >= loss(&best) - gain {
                break;
            }
            best = next;
            moved = true;
        }
        if moved {
            break;
        }
    }
    Ok(best)
}

/// `None` in place of an error that says that the numbers broke down.
pub(crate) fn unless_broken<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::NotPositiveDefinite | Error::Overflow { .. } | Error::Factorization { .. }) => {
            Ok(None)
        }
        other => other.map(Some),
    }
}
