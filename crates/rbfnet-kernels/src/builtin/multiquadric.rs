//! `-sqrt(1 + s²)`

use crate::lanes::map_lanes;
use crate::{Definiteness, Expression, Kernel};

/// Hardy's multiquadric, `-sqrt(1 + s²)`. Its minimum tail is a constant.
#[derive(Debug, Clone, Copy, Default)]
pub struct Multiquadric;

impl Kernel for Multiquadric {
    fn name(&self) -> &str {
        "multiquadric"
    }

    fn value(&self, s: f64) -> f64 {
        -s.hypot(1.0)
    }

    fn expression(&self) -> Option<Expression> {
        parsed_once!("-sqrt(1+s^2)")
    }

    fn values(&self, squares: &mut [f64]) {
        map_lanes!(squares, |square| -(square + 1.0).sqrt());
    }

    fn derivative(&self, s: f64) -> f64 {
        -s / s.hypot(1.0)
    }

    fn definiteness(&self) -> Definiteness {
        Definiteness::Conditional(0)
    }

    fn epsilon_for_length(&self, length: f64) -> f64 {
        length.recip()
    }
}
