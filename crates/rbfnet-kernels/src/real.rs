//! The three precisions in which a kernel can be evaluated.

use std::ops::{Add, Div, Mul, Neg, Sub};

/// A double-double: the unevaluated sum of two `f64`s, good to 31 digits.
pub type Extended = qd::Quad;

/// `f32`, `f64` or [`Extended`].
#[allow(missing_docs, reason = "each function is its namesake of f64")]
pub trait Real:
    Copy
    + Send
    + Sync
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    /// The distance from 1 to the next number.
    const EPSILON: f64;

    /// The nearest number of this precision.
    fn rounded(value: impl Into<Extended>) -> Self;

    /// The same number, exactly.
    fn widened(self) -> Extended;

    /// The nearest `f64`.
    fn to_f64(self) -> f64 {
        self.widened().0
    }

    /// `self + a b`, in a form that a SIMD loop can inline.
    #[inline(always)]
    fn plus_product(self, a: Self, b: Self) -> Self {
        self + a * b
    }

    fn exp(self) -> Self;
    fn ln(self) -> Self;
    fn sqrt(self) -> Self;
    fn sin(self) -> Self;
    fn cos(self) -> Self;
    fn tanh(self) -> Self;
    fn sinh(self) -> Self;
    fn cosh(self) -> Self;
    fn atan(self) -> Self;
    fn erf(self) -> Self;
}

macro_rules! primitive {
    ($float:ident: $($function:ident),*) => {
        impl Real for $float {
            const EPSILON: f64 = $float::EPSILON as f64;

            fn rounded(value: impl Into<Extended>) -> Self {
                value.into().0 as $float
            }

            #[inline]
            fn widened(self) -> Extended {
                f64::from(self).into()
            }

            fn erf(self) -> Self {
                libm::erf(self.into()) as $float
            }

            $(fn $function(self) -> Self {
                $float::$function(self)
            })*
        }
    };
}
primitive!(f32: exp, ln, sqrt, sin, cos, tanh, sinh, cosh, atan);
primitive!(f64: exp, ln, sqrt, sin, cos, tanh, sinh, cosh, atan);

/// Within this distance of their zeros, `ln`, `sinh` and `tanh` are summed as series. Their formulas by
/// `exp` would cancel there.
const NEAR_ZERO: f64 = 0.5;
/// Beyond this, `erf` is 1 to every digit.
const ERF_END: f64 = 8.5;

/// That of `erf` at 0, `2 / sqrt(pi)`.
pub(crate) fn erf_slope() -> Extended {
    Extended::from(2.0) / Extended::PI.sqrt()
}

impl Real for Extended {
    const EPSILON: f64 = Extended::EPSILON.0;

    fn rounded(value: impl Into<Extended>) -> Self {
        value.into()
    }

    #[inline]
    fn widened(self) -> Self {
        self
    }

    /// The product and the sum of the leading parts, each with its exact error (Dekker, 1971).
    #[inline(always)]
    fn plus_product(self, a: Self, b: Self) -> Self {
        let product = a.0 * b.0;
        let product_error = a.1.mul_add(b.0, a.0.mul_add(b.1, a.0.mul_add(b.0, -product)));
        let sum = self.0 + product;
        let taken = sum - self.0;
        let error = (self.0 - (sum - taken)) + (product - taken) + (self.1 + product_error);
        let leading = sum + error;
        qd::Quad(leading, error - (leading - sum))
    }

    fn exp(self) -> Self {
        Extended::exp(self)
    }

    fn ln(self) -> Self {
        if (self.0 - 1.0).abs() < NEAR_ZERO {
            // ln x = 2 atanh f, with f = (x - 1) / (x + 1).
            let f = (self - Self::ONE) / (self + Self::ONE);
            return series(f + f, |k| f * f * Self::from(k - 1.0) / Self::from(k + 1.0));
        }
        let rough = self.0.ln();
        if !rough.is_finite() || rough.abs() > 700.0 {
            return rough.into();
        }
        // x exp(-rough) = 1 + d, whose logarithm is d - d² / 2 to this precision.
        let d = self * Real::exp(Self::from(-rough)) - Self::ONE;
        Self::from(rough) + (d - Self::from(d.0 * d.0 / 2.0))
    }

    fn sqrt(self) -> Self {
        Extended::sqrt(self)
    }

    fn sin(self) -> Self {
        let (x, sign) = within_a_half_turn(self);
        sign * series(x, |k| -x * x / Self::from(k * (k + 1.0)))
    }

    fn cos(self) -> Self {
        let (x, sign) = within_a_half_turn(self);
        series(sign, |k| -x * x / Self::from(k * (k - 1.0)))
    }

    fn tanh(self) -> Self {
        if self.0.abs() < NEAR_ZERO {
            let sinh = Real::sinh(self);
            return sinh / Real::sqrt(Self::ONE + sinh * sinh);
        }
        let decay = Real::exp(self.abs() * Self::from(-2.0));
        Self::from(self.0.signum()) * (Self::ONE - decay) / (Self::ONE + decay)
    }

    fn sinh(self) -> Self {
        if self.0.abs() < NEAR_ZERO {
            return series(self, |k| self * self / Self::from(k * (k + 1.0)));
        }
        half_sum_of_exponentials(self, -1.0)
    }

    fn cosh(self) -> Self {
        half_sum_of_exponentials(self, 1.0)
    }

    fn atan(self) -> Self {
        // The tangent of what a rough angle lacks is that angle itself, to this precision.
        let rough = Self::from(self.0.atan());
        let (sin, cos) = (Real::sin(rough), Real::cos(rough));
        rough + (self * cos - sin) / (cos + self * sin)
    }

    fn erf(self) -> Self {
        if self.0.abs() > ERF_END {
            return self.0.signum().into();
        }
        // This series has no terms that cancel.
        let sum = series(self, |k| (self + self) * self / Self::from(k + 1.0));
        erf_slope() * Real::exp(-self * self) * sum
    }
}

fn half_sum_of_exponentials(x: Extended, sign: f64) -> Extended {
    let sum = Real::exp(x) + Extended::from(sign) * Real::exp(-x);
    // A double-double turns an overflow into NaN.
    if sum.is_finite() {
        sum * Extended::from(0.5)
    } else {
        ((x.0.exp() + sign * (-x.0).exp()) / 2.0).into()
    }
}

/// The sum of a series whose term after the `first` is the one before times `ratio(2)`, the next
/// times `ratio(4)`, and so on.
fn series(first: Extended, ratio: impl Fn(f64) -> Extended) -> Extended {
    const MOST_TERMS: u16 = 300;
    let mut term = first;
    let mut sum = first;
    for count in 1..MOST_TERMS {
        term *= ratio(f64::from(2 * count));
        sum += term;
        if term.0.abs() <= 0.1 * <Extended as Real>::EPSILON * first.0.abs().max(sum.0.abs()) {
            break;
        }
    }
    sum
}

/// `angle` less the nearest multiple of pi, and the sign that this takes from its sine and cosine.
fn within_a_half_turn(angle: Extended) -> (Extended, Extended) {
    let half_turns = (angle.0 / Extended::PI.0).round();
    let sign = if half_turns % 2.0 == 0.0 { 1.0 } else { -1.0 };
    (angle - Extended::PI * Extended::from(half_turns), sign.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each case is an argument, then the leading and the trailing part of the result.
    fn assert_30_digits(function: fn(Extended) -> Extended, cases: &[[f64; 3]]) {
        for &[x, leading, trailing] in cases {
            let error = (function(x.into()) - qd::Quad(leading, trailing)).0 / leading;
            assert!(error.abs() < 1e-30, "at {x}, off by {error:e}");
        }
    }

    // The expected values were computed with mpmath at 60 digits.

    #[test]
    fn exp_has_30_digits() {
        let cases = [
            [-40.25, 3.3086216207858244e-18, 1.3601916932590803e-34],
            [-9.7, 6.128349505322213e-05, 6.297354410421971e-21],
            [-0.34, 0.7117703227626097, 4.476156673124037e-17],
            [-1e-09, 0.999999999, -2.778193152587354e-17],
            [0.3, 1.3498588075760032, -9.447314673432387e-17],
            [1.5, 4.4816890703380645, 3.0481759556536343e-16],
            [25.75, 152434373093.43985, 9.51348352485602e-06],
        ];
        assert_30_digits(Real::exp, &cases);
    }

    #[test]
    fn ln_has_30_digits() {
        let cases = [
            [1e-200, -460.51701859880916, 2.2080942657241066e-14],
            [1e-05, -11.512925464970229, 2.790027459050308e-16],
            [0.49, -0.7133498878774648, 7.385366324008027e-18],
            [0.6, -0.5108256237659907, 1.5233815099851014e-18],
            [0.9999999999, -1.000000082790371e-10, -4.217583732727628e-27],
            [1.0000001, 9.999999505838704e-08, 1.5249709528441489e-24],
            [1.49, 0.3987761199573678, -1.3615207765019023e-17],
            [1.51, 0.412109650826833, -1.835110123106306e-17],
            [12345.678, 9.421061321291832, -1.9085650743481053e-16],
            [1e200, 460.51701859880916, -2.2129109272629473e-14],
        ];
        assert_30_digits(Real::ln, &cases);
    }

    #[test]
    fn sqrt_has_30_digits() {
        let cases = [
            [1e-200, 1e-100, -2.8941768603061505e-117],
            [0.3, 0.5477225575051661, 2.890126723719787e-17],
            [2.5, 1.5811388300841898, -9.539408485358302e-17],
            [1.0000001, 1.0000000499999988, -2.8754611871999543e-17],
            [1e200, 1e100, -3.103633000350474e83],
        ];
        assert_30_digits(Real::sqrt, &cases);
    }

    #[test]
    fn sin_has_30_digits() {
        let cases = [
            [1e-09, 1e-09, -1.6666666666666669e-28],
            [0.7, 0.644217687237691, 2.8740567927338755e-18],
            [-2.5, -0.5984721441039565, 5.521403334082375e-17],
            [4.0, -0.7568024953079282, -4.892224089158451e-17],
            [20.5, 0.9968297942787993, -5.1500577974843045e-18],
        ];
        assert_30_digits(Real::sin, &cases);
    }

    #[test]
    fn cos_has_30_digits() {
        let cases = [
            [1e-09, 1.0, -5e-19],
            [0.7, 0.7648421872844885, -4.013780434022238e-17],
            [-2.5, -0.8011436155469337, -1.8674742705085553e-17],
            [4.0, -0.6536436208636119, 2.5846614087018284e-17],
            [19.5, 0.7958149698139441, -4.5744279595357045e-17],
        ];
        assert_30_digits(Real::cos, &cases);
    }

    #[test]
    fn tanh_has_30_digits() {
        let cases = [
            [1e-09, 1e-09, -3.3333333333333338e-28],
            [0.49, 0.4542164326822591, -2.7742069231657927e-17],
            [-0.51, -0.46994519893303766, 2.7320896384944902e-17],
            [3.0, 0.9950547536867305, -1.2991892863562624e-17],
            [400.0, 1.0, 0.0],
        ];
        assert_30_digits(Real::tanh, &cases);
    }

    #[test]
    fn sinh_has_30_digits() {
        let cases = [
            [1e-09, 1e-09, 1.6666666666666669e-28],
            [0.49, 0.5098449128854814, 4.6725770534418455e-17],
            [-0.51, -0.5323978080668101, -5.1962683106829034e-17],
            [12.5, 134168.6432585739, 7.037565501168231e-12],
        ];
        assert_30_digits(Real::sinh, &cases);
    }

    #[test]
    fn cosh_has_30_digits() {
        let cases = [
            [1e-09, 1.0, 5e-19],
            [-0.7, 1.255169005630943, -3.986629140481058e-17],
            [12.5, 134168.64326230055, 2.031150791614586e-12],
        ];
        assert_30_digits(Real::cosh, &cases);
    }

    #[test]
    fn atan_has_30_digits() {
        let cases = [
            [1e-09, 1e-09, -3.3333333333333338e-28],
            [0.7, 0.6107259643892086, 2.2418914462967458e-17],
            [-2.5, -1.1902899496825317, -7.683333629842069e-17],
            [1000000000000.0, 1.5707963267938967, -7.191168262665204e-17],
        ];
        assert_30_digits(Real::atan, &cases);
    }

    #[test]
    fn erf_has_30_digits() {
        let cases = [
            [1e-09, 1.1283791670955127e-09, -1.624992790279848e-26],
            [0.7, 0.6778011938374184, 5.860416063065593e-18],
            [-2.5, -0.999593047982555, -4.6925151097042234e-17],
            [5.5, 0.9999999999999927, -3.03759554483649e-17],
            [9.5, 1.0, -3.7692144856548797e-41],
        ];
        assert_30_digits(Real::erf, &cases);
    }
}
