//! The true fit of a problem, which the trials' fits are measured against.

use rbfnet_core::{Matrix, Result};
use rbfnet_data::Blocks;
use rbfnet_kernels::Extended;
use rbfnet_precision::{Design, Precision, Problem};

use super::measure::{self, Weights};

pub(super) struct Truth<'a> {
    /// What it was computed in: `extended` precision, or the `stable` basis.
    pub source: &'static str,
    /// Its error on the rows that the trials are judged on, if there are any.
    pub rmse: Option<f64>,
    probes: &'a Matrix,
    values: Vec<Extended>,
}

impl<'a> Truth<'a> {
    /// From the `weights` that solve a `problem` in this `precision`.
    pub fn new(
        problem: &Problem,
        weights: &Weights,
        precision: Precision,
        probes: &'a Matrix,
        judged: Option<&Blocks>,
    ) -> Result<Self> {
        let errors =
            |rows| measure::errors(problem.design, &[weights], precision, rows, problem.monitor);
        Ok(Self {
            source: if precision == Precision::Extended { "extended" } else { "stable" },
            rmse: judged.map(errors).transpose()?.map(|errors| errors[0].rmse),
            values: problem.design.multiply(probes.view(), weights, precision),
            probes,
        })
    }

    /// The largest distance from it of another fit.
    pub fn deviation(&self, design: Design, weights: &Weights, precision: Precision) -> f64 {
        let values = design.multiply(self.probes.view(), weights, precision);
        // `min` turns the NaN of an overflow into the largest number.
        let distance = |(a, b): (&Extended, &Extended)| (a - b).0.abs().min(f64::MAX);
        values.iter().zip(&self.values).map(distance).fold(0.0, f64::max)
    }
}
