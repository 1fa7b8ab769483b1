//! `1 / (1 + exp(s - theta))`

use rbfnet_core::{Error, Result};

use crate::lanes::map_lanes;
use crate::{Expression, Kernel, Parameters};

/// The logistic kernel, `1 / (1 + exp(s - theta))`: a plateau that falls to one half at
/// `s = theta`. The default theta is 0.
///
/// Textbooks write `r / sigma²` for `s`, which makes epsilon `1 / sigma²`.
#[derive(Debug, Clone, Copy, Default)]
pub struct Logistic {
    theta: f64,
}

impl Logistic {
    /// The kernel with a finite `theta`.
    pub fn new(theta: f64) -> Result<Self> {
        if !theta.is_finite() {
            return Err(Error::invalid("theta", format!("{theta} is not finite")));
        }
        Ok(Self { theta })
    }
}

impl Kernel for Logistic {
    fn name(&self) -> &str {
        "logistic"
    }

    fn value(&self, s: f64) -> f64 {
        (1.0 + (s - self.theta).exp()).recip()
    }

    fn parameters(&self) -> Parameters {
        Parameters::default().with("theta", self.theta)
    }

    fn expression(&self) -> Option<Expression> {
        format!("1/(1+exp(s-({:?})))", self.theta).parse().ok()
    }

    fn values(&self, squares: &mut [f64]) {
        let theta = self.theta;
        map_lanes!(squares, [theta], |square| {
            let odds = (-square.sqrt() + theta).exp();
            odds / (odds + 1.0)
        });
    }

    fn derivative(&self, s: f64) -> f64 {
        self.value(s) * self.log_derivative(s)
    }

    fn slopes(&self, squares: &mut [f64]) {
        let theta = self.theta;
        map_lanes!(squares, [theta], |square| {
            let s = square.sqrt();
            let odds = (-s + theta).exp();
            (-(odds / (odds + 1.0)) / (odds + 1.0) / s).where_above(square, 0.0)
        });
    }

    fn log_value(&self, s: f64) -> f64 {
        let t = s - self.theta;
        -t.max(0.0) - (-t.abs()).exp().ln_1p()
    }

    fn log_derivative(&self, s: f64) -> f64 {
        -(1.0 + (self.theta - s).exp()).recip()
    }
}
