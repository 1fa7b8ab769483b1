//! `1 / (1 + s²)`

use crate::lanes::map_lanes;
use crate::{Definiteness, Expression, Kernel};

/// The inverse quadratic, `1 / (1 + s²)`. Positive definite in every dimension.
#[derive(Debug, Clone, Copy, Default)]
pub struct InverseQuadratic;

impl Kernel for InverseQuadratic {
    fn name(&self) -> &str {
        "inverse-quadratic"
    }

    fn value(&self, s: f64) -> f64 {
        (1.0 + s * s).recip()
    }

    fn expression(&self) -> Option<Expression> {
        parsed_once!("1/(1+s^2)")
    }

    fn values(&self, squares: &mut [f64]) {
        map_lanes!(squares, |square| (square + 1.0).recip());
    }

    fn derivative(&self, s: f64) -> f64 {
        -2.0 * s * self.value(s).powi(2)
    }

    fn definiteness(&self) -> Definiteness {
        Definiteness::Positive
    }
}
