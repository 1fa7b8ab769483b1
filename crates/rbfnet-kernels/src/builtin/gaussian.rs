//! `exp(-s²)`

use crate::lanes::map_lanes;
use crate::{Definiteness, Expression, Kernel};

/// The Gaussian, `exp(-s²)`. Infinitely smooth, and positive definite in every dimension.
#[derive(Debug, Clone, Copy, Default)]
pub struct Gaussian;

impl Kernel for Gaussian {
    fn name(&self) -> &str {
        "gaussian"
    }

    fn value(&self, s: f64) -> f64 {
        (-s * s).exp()
    }

    fn expression(&self) -> Option<Expression> {
        parsed_once!("exp(-s^2)")
    }

    fn values(&self, squares: &mut [f64]) {
        map_lanes!(squares, |square| (-square).exp());
    }

    fn derivative(&self, s: f64) -> f64 {
        -2.0 * s * self.value(s)
    }

    fn slopes(&self, squares: &mut [f64]) {
        map_lanes!(squares, |square| ((-square).exp() * -2.0).where_above(square, 0.0));
    }

    fn log_value(&self, s: f64) -> f64 {
        -s * s
    }

    fn log_derivative(&self, s: f64) -> f64 {
        -2.0 * s
    }

    fn definiteness(&self) -> Definiteness {
        Definiteness::Positive
    }
}
