//! `(1 + t) exp(-t)`, with `t = sqrt(3) s`

use super::VANISHED;
use crate::lanes::map_lanes;
use crate::{Definiteness, Expression, Kernel};

/// The Matérn kernel of order 3/2, `(1 + t) exp(-t)` with `t = sqrt(3) s`.
#[derive(Debug, Clone, Copy, Default)]
pub struct Matern32;

impl Kernel for Matern32 {
    fn name(&self) -> &str {
        "matern32"
    }

    fn value(&self, s: f64) -> f64 {
        let t = 3_f64.sqrt() * s;
        (1.0 + t) * (-t).exp()
    }

    fn expression(&self) -> Option<Expression> {
        parsed_once!("(1+sqrt(3)*s)*exp(-sqrt(3)*s)")
    }

    fn values(&self, squares: &mut [f64]) {
        map_lanes!(squares, |square| {
            let t = (square * 3.0).sqrt().min(VANISHED);
            (t + 1.0) * (-t).exp()
        });
    }

    fn derivative(&self, s: f64) -> f64 {
        -3.0 * s * (-3_f64.sqrt() * s).exp()
    }

    fn slopes(&self, squares: &mut [f64]) {
        map_lanes!(squares, |square| {
            let t = (square * 3.0).sqrt();
            ((-t).exp() * -3.0).where_above(square, 0.0)
        });
    }

    fn log_value(&self, s: f64) -> f64 {
        let t = 3_f64.sqrt() * s;
        t.ln_1p() - t
    }

    fn log_derivative(&self, s: f64) -> f64 {
        -3.0 * s / (1.0 + 3_f64.sqrt() * s)
    }

    fn definiteness(&self) -> Definiteness {
        Definiteness::Positive
    }

    fn epsilon_for_length(&self, length: f64) -> f64 {
        length.recip()
    }
}
