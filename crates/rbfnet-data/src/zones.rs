//! Times that lack the zone which the training times had, or the reverse.

use rbfnet_core::{Error, Result, Zone};

/// What must be added to the seconds of times in the `given` zone, for a feature of this `name` that was
/// `trained` in another.
pub fn shift(name: &str, trained: Zone, given: Zone) -> Result<f64> {
    let problem = match (trained, given) {
        (Zone::Offset(ahead), Zone::Local) => return Ok(-f64::from(ahead)),
        (Zone::Several, Zone::Local) => {
            "had a time zone in training, whose offset the model cannot supply; give these times their zone"
        }
        (Zone::Local, _) if given.is_given() => {
            "had no time zone in training, but has one here; give these times as the training clock showed them"
        }
        _ => return Ok(0.0),
    };
    Err(Error::invalid("column", format!("{name:?} {problem}")))
}

/// The zone of a column of this `name` whose parts have these `zones`.
pub fn of_parts(name: &str, zones: impl IntoIterator<Item = Zone>) -> Result<Zone> {
    zones.into_iter().try_fold(Zone::Unknown, Zone::with).ok_or_else(|| {
        let reason =
            format!("only some times in {name:?} have a time zone; give one to all, or to none");
        Error::invalid("column", reason)
    })
}
