//! `-s`

use crate::lanes::map_lanes;
use crate::{Definiteness, Expression, Kernel};

/// The linear kernel, `-s`. In one dimension it interpolates with straight lines.
///
/// The sign matters only to the kernel penalty. Its minimum tail is a constant.
#[derive(Debug, Clone, Copy, Default)]
pub struct Linear;

impl Kernel for Linear {
    fn name(&self) -> &str {
        "linear"
    }

    fn value(&self, s: f64) -> f64 {
        -s
    }

    fn expression(&self) -> Option<Expression> {
        parsed_once!("-s")
    }

    fn values(&self, squares: &mut [f64]) {
        map_lanes!(squares, |square| -square.sqrt());
    }

    fn derivative(&self, _: f64) -> f64 {
        -1.0
    }

    fn is_scale_free(&self) -> bool {
        true
    }

    fn is_definite_under_manhattan(&self) -> bool {
        true
    }

    fn definiteness(&self) -> Definiteness {
        Definiteness::Conditional(0)
    }
}
