//! The derivatives of a kernel as a function of a point, and how many of those it has at its center.

use rbfnet_core::{Error, Result};

use crate::expression::CANCELS;
use crate::kernel::differentiate_again;
use crate::{Expression, Extended, Kernel, Real};

/// Nearer than this, a point counts as the center: with a formula, and where differences must stand in for one.
const EXACT_CENTER: f64 = 1e-12;
const DIFFERENCED_CENTER: f64 = 1e-4;

/// Gives `f0 = phi`, `f1 = f0' / s`, `f2 = f1' / s` and `f3 = f2' / s`.
///
/// At the scaled point `z`, the kernel's gradient is `f1 z`, and its Hessian `f1 I + f2 z z'`. Each further
/// derivative turns a factor `fk` into `f(k+1) z`.
#[doc(hidden)]
pub struct Derivatives<'a> {
    kernel: &'a dyn Kernel,
    expression: Option<Expression>,
    at_center: [f64; 4],
}

impl<'a> Derivatives<'a> {
    pub fn of(kernel: &'a dyn Kernel) -> Self {
        let at_center = [kernel.value(0.0), kernel.second_derivative(0.0), 0.0, 0.0];
        Self { kernel, expression: kernel.expression(), at_center }
    }

    /// The four factors where `s²` is `square`.
    pub fn at(&self, square: f64) -> [f64; 4] {
        let (kernel, s) = (self.kernel, square.sqrt());
        match &self.expression {
            Some(expression) if s >= CANCELS => factors(s, expression.jet(s)),
            Some(expression) if s >= EXACT_CENTER => {
                factors(Extended::from(s), expression.jet(Extended::from(s)))
            }
            None if s >= DIFFERENCED_CENTER => {
                let third = differentiate_again(|s| kernel.second_derivative(s), s);
                factors(
                    s,
                    [kernel.value(s), kernel.derivative(s), kernel.second_derivative(s), third],
                )
            }
            _ => self.at_center,
        }
    }

    /// `f1` and `f2` alone. They are quicker for a kernel that has its derivatives in closed form.
    pub fn first_two(&self, square: f64) -> [f64; 2] {
        let s = square.sqrt();
        if s < CANCELS {
            let [_, f1, f2, _] = self.at(square);
            return [f1, f2];
        }
        let f1 = self.kernel.derivative(s) / s;
        [f1, (self.kernel.second_derivative(s) - f1) / square]
    }

    /// `f1 / f0` and `f2 / f0`, also where the kernel has underflowed.
    pub fn relative(&self, square: f64) -> [f64; 2] {
        /// Above this value, no step of a derivative has underflowed.
        const SAFE: f64 = 1e-60;
        let [f0, f1, f2, _] = self.at(square);
        if f0 > SAFE {
            return [f1 / f0, f2 / f0];
        }
        let s = square.sqrt();
        let first = self.kernel.log_derivative(s) / s;
        let bend = differentiate_again(|s| self.kernel.log_derivative(s), s);
        [first, (bend - first) / square + first * first]
    }
}

fn factors<T: Real>(s: T, [value, first, second, third]: [T; 4]) -> [f64; 4] {
    let f1 = first / s;
    let f2 = (second - f1) / (s * s);
    let f3 = (third / s - T::rounded(3.0) * f2) / (s * s);
    [value, f1, f2, f3].map(T::to_f64)
}

/// How many derivatives the kernel has at its center, up to two.
///
/// It has the first if `(phi(s) - phi(0)) / s` falls toward zero with `s`, and the second if that over `s`
/// settles too.
#[doc(hidden)]
pub fn smoothness(kernel: &dyn Kernel) -> usize {
    const DISTANCES: [f64; 3] = [1e-3, 1e-4, 1e-5];
    /// What falls has shrunk to this share from one of the distances to the next.
    const FALLEN: f64 = 0.9;
    /// Below this share of the kernel's peak, a second difference is rounding.
    const ROUNDING: f64 = 1e-4;
    let peak = kernel.value(0.0);
    let slopes = DISTANCES.map(|s| (kernel.value(s) - peak) / s);
    let [far, middle, near] = [0, 1, 2].map(|k| slopes[k] / DISTANCES[k]);
    if (near - middle).abs() <= FALLEN * (middle - far).abs() + ROUNDING * peak.abs() {
        return 2;
    }
    usize::from(slopes[2].abs() <= FALLEN * slopes[1].abs())
}

/// Fails unless the kernel has the derivatives of this `order` that a `request` needs.
#[doc(hidden)]
pub fn check_smoothness(kernel: &dyn Kernel, order: usize, request: &str) -> Result<()> {
    if smoothness(kernel) >= order {
        return Ok(());
    }
    let reason = format!(
        "{} is too rough for {request}, since it has no {} derivative at its center; use a smoother one, \
         such as cubic, quintic, matern52 or gaussian",
        kernel.name(),
        if order == 1 { "first" } else { "second" },
    );
    Err(Error::invalid("kernel", reason))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Formula, Gaussian, Matern52};

    #[test]
    fn smoothness_is_that_of_the_lowest_term_that_is_no_even_power() {
        for (formula, expected) in [
            ("exp(-s)", 0),
            ("1/(1+exp(s))", 0),
            ("s^1.5", 1),
            ("s^2*ln(s)", 1),
            ("s^2.5", 2),
            ("s^4*ln(s)", 2),
            ("(1+s)*exp(-s)", 2),
            ("sin(s)/s", 2),
            ("2", 2),
        ] {
            assert_eq!(smoothness(&formula.parse::<Formula>().unwrap()), expected, "{formula}");
        }
    }

    #[test]
    fn the_factors_keep_their_digits_near_the_center() {
        for s in [1e-7_f64, 1e-3, 0.02, 1.0, 9.0] {
            let (bell, t) = ((-s * s).exp(), 5_f64.sqrt() * s);
            let matern =
                [1.0 + t + t * t / 3.0, -5.0 / 3.0 * (1.0 + t), 25.0 / 3.0, -125.0 / 3.0 / t];
            let cases: [(&dyn Kernel, _); 2] = [
                (&Gaussian, [1.0, -2.0, 4.0, -8.0].map(|it| it * bell)),
                (&Matern52, matern.map(|it| it * (-t).exp())),
            ];
            for (kernel, expected) in cases {
                let got = Derivatives::of(kernel).at(s * s);
                // In a derivative, `f2` comes with at least one factor `s`, and `f3` with three.
                for (k, power) in [0, 0, 1, 3].into_iter().enumerate() {
                    assert!(
                        (got[k] - expected[k]).abs() * s.powi(power) < 1e-11,
                        "{s} {k} {got:?}"
                    );
                }
            }
        }
    }
}
