//! The trait that a kernel implements.

use std::sync::Arc;

use rbfnet_core::Result;

use crate::{Expression, Parameters};

/// A radial basis function: a profile `phi(s)` of the scaled distance `s = epsilon * r`.
///
/// `r` is always the distance itself, never its square. Only [`name`](Self::name) and
/// [`value`](Self::value) are required; the other methods add speed, accuracy or abilities.
/// Check a kernel with `rbfnet::conformance::kernel`.
///
/// ```
/// /// The Cauchy kernel, `1 / (1 + s²)`.
/// struct Cauchy;
///
/// impl rbfnet::Kernel for Cauchy {
///     fn name(&self) -> &str { "cauchy" }
///     fn value(&self, s: f64) -> f64 { 1.0 / (1.0 + s * s) }
/// }
///
/// rbfnet::conformance::kernel(&Cauchy).unwrap();
/// ```
#[auto_impl::auto_impl(Box, Arc)]
pub trait Kernel: Send + Sync {
    /// The name in model files and on the command line: lower-case letters, digits and hyphens.
    fn name(&self) -> &str;

    /// `phi(s)`, for `s >= 0`.
    fn value(&self, s: f64) -> f64;

    /// The profile as a formula. It gives [`values`](Self::values) and [`slopes`](Self::slopes) by
    /// SIMD, exact derivatives, and comparisons in other precisions.
    ///
    /// Those defaults ask for it on every call, so parse it once and return a clone.
    fn expression(&self) -> Option<Expression> {
        None
    }

    /// What, beside the name, it takes to make this kernel again.
    fn parameters(&self) -> Parameters {
        Parameters::default()
    }

    /// The kernel to use in place of this one for points with `dimension` coordinates, if its form
    /// depends on that.
    fn for_dimension(&self, dimension: usize) -> Option<Arc<dyn Kernel>> {
        let _ = dimension;
        None
    }

    /// Fails if the kernel must not be fitted to points with `dimension` coordinates.
    fn check_dimension(&self, dimension: usize) -> Result<()> {
        let _ = dimension;
        Ok(())
    }

    /// Replaces each `s²` with `phi(s)`. Fitting and prediction spend their time here.
    fn values(&self, squares: &mut [f64]) {
        match self.expression() {
            Some(expression) => expression.values(squares),
            None => squares.iter_mut().for_each(|square| *square = self.value(square.sqrt())),
        }
    }

    /// `phi'(s)`, for `s > 0`. With no expression the default is numerical, and good to about seven digits.
    fn derivative(&self, s: f64) -> f64 {
        match self.expression() {
            Some(expression) => expression.derivative(s),
            None => differentiate(|s| self.value(s), s),
        }
    }

    /// `phi''(s)`, and at 0 its limit if it has one. Hessians, stencils and fits to gradients use it. With no
    /// expression the default is numerical, and good to about five digits.
    fn second_derivative(&self, s: f64) -> f64 {
        match self.expression() {
            Some(expression) => expression.second_derivative(s),
            None => differentiate_again(|s| self.derivative(s), s),
        }
    }

    /// Replaces each `s²` with `phi'(s) / s`, which times `epsilon² (x - c)` is the gradient. At
    /// `s = 0` it gives 0, so that a cusp contributes nothing.
    fn slopes(&self, squares: &mut [f64]) {
        if let Some(expression) = self.expression() {
            return expression.slopes(squares);
        }
        for square in squares {
            let s = square.sqrt();
            *square = if s > 0.0 { self.derivative(s) / s } else { 0.0 };
        }
    }

    /// `ln phi(s)`. Normalized networks use it where `phi` underflows, so override it if it can be
    /// computed there.
    fn log_value(&self, s: f64) -> f64 {
        self.value(s).ln()
    }

    /// `phi'(s) / phi(s)`, for `s > 0`: the derivative of [`log_value`](Self::log_value).
    fn log_derivative(&self, s: f64) -> f64 {
        match self.value(s) {
            value if value.is_normal() => self.derivative(s) / value,
            _ => differentiate(|s| self.log_value(s), s),
        }
    }

    /// Whether epsilon leaves an interpolant unchanged, so that there is no width to choose.
    fn is_scale_free(&self) -> bool {
        false
    }

    /// What is known of the kernel's matrices. The `kernel` penalty needs to know.
    fn definiteness(&self) -> Definiteness {
        Definiteness::Unknown
    }

    /// Whether its [`definiteness`](Self::definiteness) holds under the Manhattan distance too, which
    /// only then may be used. It does if `phi` or `-phi'` is completely monotone in `s`.
    fn is_definite_under_manhattan(&self) -> bool {
        false
    }

    /// The epsilon that makes the kernel about as wide as a Gaussian whose sigma is `length`.
    fn epsilon_for_length(&self, length: f64) -> f64 {
        std::f64::consts::FRAC_1_SQRT_2 / length
    }
}

/// The sign of `w'Kw`, where `K` is a kernel's matrix on distinct points and `w` is not zero.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Definiteness {
    /// It may have either sign.
    Unknown,
    /// It is positive.
    Positive,
    /// It is positive if `w` is orthogonal to all polynomials up to this degree, which is then the
    /// kernel's minimum tail.
    Conditional(usize),
}

impl Definiteness {
    /// The least degree of tail that the kernel needs, if it needs one.
    pub fn minimum_degree(self) -> Option<usize> {
        match self {
            Self::Conditional(degree) => Some(degree),
            Self::Unknown | Self::Positive => None,
        }
    }
}

impl std::fmt::Debug for dyn Kernel {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.parameters().after(self.name()))
    }
}

/// The derivative of a `function` that is exact but for rounding.
fn differentiate(function: impl Fn(f64) -> f64, s: f64) -> f64 {
    // The cube root of the unit roundoff balances truncation against rounding.
    difference(function, s, f64::EPSILON.cbrt() * s.max(0.01))
}

/// The derivative of a `function` that may itself be a difference, and so needs a longer step.
pub(crate) fn differentiate_again(function: impl Fn(f64) -> f64, s: f64) -> f64 {
    const STEP: f64 = 1e-3;
    difference(function, s.max(f64::MIN_POSITIVE), STEP * s.clamp(0.1, 1.0))
}

/// A second-order difference that never steps down to zero, where a derivative is not defined.
fn difference(function: impl Fn(f64) -> f64, s: f64, step: f64) -> f64 {
    if s > step {
        (function(s + step) - function(s - step)) / (2.0 * step)
    } else {
        (4.0 * function(s + step) - 3.0 * function(s) - function(s + 2.0 * step)) / (2.0 * step)
    }
}

/// Scaled distances from 0 to 1000, twenty to a decade, at which profiles are examined.
pub(crate) fn probe_distances() -> impl Iterator<Item = f64> {
    std::iter::once(0.0).chain((-60..=60).map(|step| 10_f64.powf(f64::from(step) / 20.0)))
}

/// Whether the profile is seen to dip below zero.
#[doc(hidden)]
pub fn can_be_negative(kernel: &dyn Kernel) -> bool {
    probe_distances().any(|s| kernel.value(s) < 0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Cauchy;

    impl Kernel for Cauchy {
        fn name(&self) -> &str {
            "cauchy"
        }

        fn value(&self, s: f64) -> f64 {
            1.0 / (1.0 + s * s)
        }
    }

    #[test]
    fn a_bare_profile_gets_a_numerical_derivative() {
        for s in [1e-9_f64, 1e-3, 0.5, 1.0, 30.0] {
            let exact = -2.0 * s / (1.0 + s * s).powi(2);
            assert!((Cauchy.derivative(s) - exact).abs() < 1e-8, "at {s}");
            let exact = (6.0 * s * s - 2.0) / (1.0 + s * s).powi(3);
            assert!((Cauchy.second_derivative(s) - exact).abs() < 1e-4, "at {s}");
        }
    }
}
