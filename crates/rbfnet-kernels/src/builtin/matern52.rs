//! `(1 + t + t² / 3) exp(-t)`, with `t = sqrt(5) s`

use super::VANISHED;
use crate::lanes::map_lanes;
use crate::{Definiteness, Expression, Kernel};

/// The Matérn kernel of order 5/2, `(1 + t + t² / 3) exp(-t)` with `t = sqrt(5) s`.
#[derive(Debug, Clone, Copy, Default)]
pub struct Matern52;

impl Kernel for Matern52 {
    fn name(&self) -> &str {
        "matern52"
    }

    fn value(&self, s: f64) -> f64 {
        let t = 5_f64.sqrt() * s;
        (1.0 + t + t * t / 3.0) * (-t).exp()
    }

    fn expression(&self) -> Option<Expression> {
        parsed_once!("(1+sqrt(5)*s+5/3*s^2)*exp(-sqrt(5)*s)")
    }

    fn values(&self, squares: &mut [f64]) {
        map_lanes!(squares, |square| {
            let t = (square * 5.0).sqrt().min(VANISHED);
            (t * t * (1.0 / 3.0) + t + 1.0) * (-t).exp()
        });
    }

    fn derivative(&self, s: f64) -> f64 {
        let t = 5_f64.sqrt() * s;
        -5.0 / 3.0 * s * (1.0 + t) * (-t).exp()
    }

    fn slopes(&self, squares: &mut [f64]) {
        map_lanes!(squares, |square| {
            let t = (square * 5.0).sqrt().min(VANISHED);
            ((t + 1.0) * (-t).exp() * (-5.0 / 3.0)).where_above(square, 0.0)
        });
    }

    fn log_value(&self, s: f64) -> f64 {
        let t = 5_f64.sqrt() * s;
        (t + t * t / 3.0).ln_1p() - t
    }

    fn log_derivative(&self, s: f64) -> f64 {
        let t = 5_f64.sqrt() * s;
        -5.0 * s * (1.0 + t) / (3.0 + 3.0 * t + t * t)
    }

    fn definiteness(&self) -> Definiteness {
        Definiteness::Positive
    }

    fn epsilon_for_length(&self, length: f64) -> f64 {
        length.recip()
    }
}
