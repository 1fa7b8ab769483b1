//! `s² ln s`

use crate::lanes::map_lanes;
use crate::{Definiteness, Expression, Kernel};

/// The thin-plate spline, `s² ln s`, and 0 at 0. In two dimensions it is the surface that bends
/// least. Its minimum tail is linear.
#[derive(Debug, Clone, Copy, Default)]
pub struct ThinPlate;

impl Kernel for ThinPlate {
    fn name(&self) -> &str {
        "thin-plate"
    }

    fn value(&self, s: f64) -> f64 {
        if s > 0.0 { s * s * s.ln() } else { 0.0 }
    }

    fn expression(&self) -> Option<Expression> {
        parsed_once!("s^2*ln(s)")
    }

    fn values(&self, squares: &mut [f64]) {
        map_lanes!(squares, |square| square * square.ln() * 0.5);
    }

    fn derivative(&self, s: f64) -> f64 {
        s * (2.0 * s.ln() + 1.0)
    }

    fn slopes(&self, squares: &mut [f64]) {
        map_lanes!(squares, |square| (square.ln() + 1.0).where_above(square, 0.0));
    }

    fn is_scale_free(&self) -> bool {
        true
    }

    fn definiteness(&self) -> Definiteness {
        Definiteness::Conditional(1)
    }
}
