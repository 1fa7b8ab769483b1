//! `1 / sqrt(1 + s²)`

use crate::lanes::map_lanes;
use crate::{Definiteness, Expression, Kernel};

/// The inverse multiquadric, `1 / sqrt(1 + s²)`. Positive definite in every dimension.
#[derive(Debug, Clone, Copy, Default)]
pub struct InverseMultiquadric;

impl Kernel for InverseMultiquadric {
    fn name(&self) -> &str {
        "inverse-multiquadric"
    }

    fn value(&self, s: f64) -> f64 {
        s.hypot(1.0).recip()
    }

    fn expression(&self) -> Option<Expression> {
        parsed_once!("1/sqrt(1+s^2)")
    }

    fn values(&self, squares: &mut [f64]) {
        map_lanes!(squares, |square| (square + 1.0).sqrt().recip());
    }

    fn derivative(&self, s: f64) -> f64 {
        -s * self.value(s).powi(3)
    }

    fn definiteness(&self) -> Definiteness {
        Definiteness::Positive
    }

    fn epsilon_for_length(&self, length: f64) -> f64 {
        length.recip()
    }
}
