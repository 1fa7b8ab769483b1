//! `-s⁵`

use crate::lanes::map_lanes;
use crate::{Definiteness, Expression, Kernel};

/// The quintic kernel, `-s⁵`. Its minimum tail is quadratic.
#[derive(Debug, Clone, Copy, Default)]
pub struct Quintic;

impl Kernel for Quintic {
    fn name(&self) -> &str {
        "quintic"
    }

    fn value(&self, s: f64) -> f64 {
        -s.powi(5)
    }

    fn expression(&self) -> Option<Expression> {
        parsed_once!("-s^5")
    }

    fn values(&self, squares: &mut [f64]) {
        map_lanes!(squares, |square| -square * square * square.sqrt());
    }

    fn derivative(&self, s: f64) -> f64 {
        -5.0 * s.powi(4)
    }

    fn is_scale_free(&self) -> bool {
        true
    }

    fn definiteness(&self) -> Definiteness {
        Definiteness::Conditional(2)
    }
}
