//! `s³`

use crate::lanes::map_lanes;
use crate::{Definiteness, Expression, Kernel};

/// The cubic kernel, `s³`. In one dimension it gives the natural cubic spline. Its minimum tail is
/// linear.
#[derive(Debug, Clone, Copy, Default)]
pub struct Cubic;

impl Kernel for Cubic {
    fn name(&self) -> &str {
        "cubic"
    }

    fn value(&self, s: f64) -> f64 {
        s.powi(3)
    }

    fn expression(&self) -> Option<Expression> {
        parsed_once!("s^3")
    }

    fn values(&self, squares: &mut [f64]) {
        map_lanes!(squares, |square| square * square.sqrt());
    }

    fn derivative(&self, s: f64) -> f64 {
        3.0 * s * s
    }

    fn second_derivative(&self, s: f64) -> f64 {
        6.0 * s
    }

    fn is_scale_free(&self) -> bool {
        true
    }

    fn definiteness(&self) -> Definiteness {
        Definiteness::Conditional(1)
    }
}
