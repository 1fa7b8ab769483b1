//! The runs that were made, and what they say of where a run may fail.

use crate::Space;

/// A run is as likely to fail as not where it lies this many times as far from a failure as from a success.
const EVEN_ODDS: f64 = 2.0;
/// The odds change as this power of that ratio.
const STEEPNESS: i32 = 12;

/// Their places in a box.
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
