//! `(1 - s)^e (e s + 1)` up to `s = 1`, and 0 beyond

use std::sync::Arc;

use rbfnet_core::{Error, Result};

use crate::lanes::map_lanes;
use crate::{Definiteness, Expression, Kernel, Parameters};

/// Wendland's C² function, `(1 - s)^e (e s + 1)` up to `s = 1` and 0 beyond.
///
/// A fit sets `e = floor(d / 2) + 3` for data of dimension `d`, which keeps the kernel positive
/// definite there (Wendland, 1995).
#[derive(Debug, Clone, Copy)]
pub struct Wendland {
    dimension: u32,
}

impl Wendland {
    pub(crate) fn restore(parameters: &Parameters) -> Result<Self> {
        let given = parameters.get("dimension").unwrap_or(1.0);
        let dimension = given as u32;
        if dimension == 0 || f64::from(dimension) != given {
            return Err(Error::invalid("dimension", format!("{given} is no whole number above 0")));
        }
        Ok(Self { dimension })
    }

    fn exponent(self) -> f64 {
        f64::from(self.dimension / 2 + 3)
    }
}

impl Default for Wendland {
    fn default() -> Self {
        Self { dimension: 1 }
    }
}

impl Kernel for Wendland {
    fn name(&self) -> &str {
        "wendland"
    }

    fn value(&self, s: f64) -> f64 {
        let (e, s) = (self.exponent(), s.min(1.0));
        (1.0 - s).powf(e) * (e * s + 1.0)
    }

    fn parameters(&self) -> Parameters {
        Parameters::default().with("dimension", self.dimension.into())
    }

    fn for_dimension(&self, dimension: usize) -> Option<Arc<dyn Kernel>> {
        let dimension = u32::try_from(dimension).unwrap_or(u32::MAX).max(self.dimension);
        Some(Arc::new(Self { dimension }))
    }

    fn expression(&self) -> Option<Expression> {
        let e = self.exponent();
        format!("max(0,1-s)^{e}*({e}*s+1)").parse().ok()
    }

    fn values(&self, squares: &mut [f64]) {
        let e = self.exponent();
        map_lanes!(squares, [e], |square| {
            let s = square.sqrt().min(1.0);
            (-s + 1.0).powi(e as u32) * (s * e + 1.0)
        });
    }

    fn derivative(&self, s: f64) -> f64 {
        let (e, s) = (self.exponent(), s.min(1.0));
        -e * (e + 1.0) * s * (1.0 - s).powf(e - 1.0)
    }

    fn slopes(&self, squares: &mut [f64]) {
        let e = self.exponent();
        map_lanes!(squares, [e], |square| {
            let rest = -square.sqrt().min(1.0) + 1.0;
            (rest.powi(e as u32 - 1) * (-e * (e + 1.0))).where_above(square, 0.0)
        });
    }

    fn definiteness(&self) -> Definiteness {
        Definiteness::Positive
    }

    /// Matches the Gaussian's curvature at the center.
    fn epsilon_for_length(&self, length: f64) -> f64 {
        let e = self.exponent();
        (length * (e * (e + 1.0)).sqrt()).recip()
    }
}
