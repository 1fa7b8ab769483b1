//! What is wanted of a surrogate's outputs, and the points that it predicts to be best.

use rbfnet_core::Result;

use crate::Space;
use crate::descent::Landscape;
use crate::search::{Spot, search};
use crate::surrogate::Surrogate;

/// One output should be as low or as high as it can be, or at least reach a limit.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Demand {
    pub output: usize,
    /// 1 if less is better, and else -1.
    pub sign: f64,
    /// That of the objective is unused.
    pub limit: f64,
}

impl Demand {
    /// By how much the `outputs` miss it.
    pub fn excess(&self, outputs: &[f64]) -> f64 {
        self.sign * (outputs[self.output] - self.limit)
    }
}

/// The predictions themselves, in units of their ranges over the box.
struct Predictions<'a> {
    surrogate: &'a Surrogate<'a>,
    demands: &'a [Demand],
    ranges: Vec<f64>,
}

/// The first of the `demands` is the objective. See [`search`] for the rest.
pub(crate) fn best_points(
    surrogate: &Surrogate,
    demands: &[Demand],
    pool: Vec<Vec<f64>>,
    starts: usize,
) -> Result<Vec<Spot>> {
    let predicted = surrogate.predict(&pool)?;
    let range = |demand: &Demand| {
        let values = predicted.iter().map(|outputs| outputs[demand.output]);
        let range = values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min);
        if range.is_normal() { range } else { 1.0 }
    };
    search(
        &Predictions { surrogate, demands, ranges: demands.iter().map(range).collect() },
        pool,
        starts,
    )
}

impl Landscape for Predictions<'_> {
    fn space(&self) -> &Space {
        &self.surrogate.space
    }

    fn heights(&self, points: &[Vec<f64>]) -> Result<Vec<Vec<f64>>> {
        let heights = |outputs: Vec<f64>| {
            self.demands
                .iter()
                .zip(&self.ranges)
                .map(|(it, range)| it.excess(&outputs) / range)
                .collect()
        };
        Ok(self.surrogate.predict(points)?.into_iter().map(heights).collect())
    }

    fn slopes(&self, point: &[f64]) -> Result<Vec<Vec<f64>>> {
        let gradients = self.surrogate.gradients(point)?;
        let slopes = |(demand, range): (&Demand, &f64)| {
            gradients[demand.output].iter().map(|slope| demand.sign * slope / range).collect()
        };
        Ok(self.demands.iter().zip(&self.ranges).map(slopes).collect())
    }

    fn constraints(&self) -> usize {
        self.demands.len() - 1
    }

    fn accuracy(&self) -> f64 {
        1e-11
    }
}
