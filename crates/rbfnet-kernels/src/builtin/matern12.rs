//! `exp(-s)`

use crate::lanes::map_lanes;
use crate::{Definiteness, Expression, Kernel};

/// The Matérn kernel of order 1/2, `exp(-s)`, also called exponential or Laplacian. It has a cusp
/// at its center, and suits rough functions.
#[derive(Debug, Clone, Copy, Default)]
pub struct Matern12;

impl Kernel for Matern12 {
    fn name(&self) -> &str {
        "matern12"
    }

    fn value(&self, s: f64) -> f64 {
        (-s).exp()
    }

    fn expression(&self) -> Option<Expression> {
        parsed_once!("exp(-s)")
    }

    fn values(&self, squares: &mut [f64]) {
        map_lanes!(squares, |square| (-square.sqrt()).exp());
    }

    fn derivative(&self, s: f64) -> f64 {
        -self.value(s)
    }

    fn slopes(&self, squares: &mut [f64]) {
        map_lanes!(squares, |square| {
            let s = square.sqrt();
            (-(-s).exp() / s).where_above(square, 0.0)
        });
    }

    fn log_value(&self, s: f64) -> f64 {
        -s
    }

    fn log_derivative(&self, _: f64) -> f64 {
        -1.0
    }

    fn is_definite_under_manhattan(&self) -> bool {
        true
    }

    fn definiteness(&self) -> Definiteness {
        Definiteness::Positive
    }

    fn epsilon_for_length(&self, length: f64) -> f64 {
        length.recip()
    }
}
