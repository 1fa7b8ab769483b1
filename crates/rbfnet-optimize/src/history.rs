//! The runs that were made, and what they say of where a run may fail.

use crate::Space;

/// A run is as likely to fail as not where it lies this many times as far from a failure as from a success.
const EVEN_ODDS: f64 = 2.0;
/// The odds change as this power of that ratio.
const STEEPNESS: i32 = 12;

/// One evaluation of a function.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Run {
    /// A value for each variable.
    pub point: Vec<f64>,
    /// What the function gave there.
    pub value: f64,
    /// Each holds if it is not above zero.
    pub constraints: Vec<f64>,
}

impl Run {
    /// Whether one of its results is not finite.
    pub fn has_failed(&self) -> bool {
        !self.results().all(f64::is_finite)
    }

    /// The most by which it misses a constraint, or zero.
    pub fn violation(&self) -> f64 {
        self.constraints.iter().fold(0.0, |most, &it| if it > most { it } else { most })
    }

    pub(crate) fn results(&self) -> impl Iterator<Item = f64> {
        [self.value].into_iter().chain(self.constraints.iter().copied())
    }

    /// The place of the best of some `runs`, as [`Minimum::best`] means it.
    pub(crate) fn best(runs: &[Self]) -> Option<usize> {
        (0..runs.len()).filter(|&i| !runs[i].has_failed()).min_by(|&a, &b| {
            let (a, b) = (&runs[a], &runs[b]);
            a.violation().total_cmp(&b.violation()).then(a.value.total_cmp(&b.value))
        })
    }
}

/// The places of runs in a box.
#[derive(Default)]
pub(crate) struct History {
    pub succeeded: Vec<Vec<f64>>,
    pub failed: Vec<Vec<f64>>,
}

impl History {
    pub fn add(&mut self, run: Vec<f64>, has_failed: bool) {
        if has_failed { &mut self.failed } else { &mut self.succeeded }.push(run);
    }

    /// The logarithm of the chance that a run at a `point` does not fail, by the nearest runs of either kind.
    pub fn log_success(&self, space: &Space, point: &[f64]) -> f64 {
        if self.failed.is_empty() || self.succeeded.is_empty() {
            return 0.0;
        }
        let [success, failure] = [&self.succeeded, &self.failed]
            .map(|runs| space.square_distance_to(point, runs).sqrt());
        -(EVEN_ODDS * success / failure.max(f64::EPSILON)).powi(STEEPNESS).ln_1p()
    }
}
