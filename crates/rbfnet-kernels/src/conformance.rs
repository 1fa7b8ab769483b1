//! The contract of [`Kernel`], as a check.

use rbfnet_core::Violation;

use crate::formula::PREFIX;
use crate::kernel::probe_distances;
use crate::{Formula, Kernel, first_failure};

/// How far two ways to compute one value may differ, relative to its size.
const ROUNDING: f64 = 1e-11;
/// How far a derivative may be from a finite difference, relative to its size.
const DIFFERENCING: f64 = 1e-4;

/// Checks that a kernel's methods agree with one another, and that what it claims of itself holds
/// on sample points.
pub fn kernel(kernel: &dyn Kernel) -> Result<(), Violation> {
    CHECKS.iter().try_for_each(|(_, check)| check(kernel))
}

type Check = fn(&dyn Kernel) -> Result<(), Violation>;

/// The parts of the contract, each with its name.
#[doc(hidden)]
pub const CHECKS: [(&str, Check); 6] = [
    ("description", is_well_described),
    ("values", |kernel| probe_distances().try_for_each(|s| values_agree(kernel, s))),
    ("slopes", |kernel| probe_distances().skip(1).try_for_each(|s| derivatives_agree(kernel, s))),
    ("curvature", |kernel| probe_distances().skip(1).try_for_each(|s| curvature_agrees(kernel, s))),
    ("scale", scale_does_not_matter),
    ("definiteness", definiteness_holds),
];

fn is_well_described(kernel: &dyn Kernel) -> Result<(), Violation> {
    let name = kernel.name();
    let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    let is_formula = name.starts_with(PREFIX) && name.parse::<Formula>().is_ok();
    Violation::unless(is_formula || !name.is_empty() && name.chars().all(allowed), || {
        format!("the name {name:?} must be lower-case letters, digits and hyphens")
    })?;
    Violation::unless(kernel.parameters().iter().all(|(_, value)| value.is_finite()), || {
        "a parameter is not finite".into()
    })?;
    let (narrow, wide) = (kernel.epsilon_for_length(0.5), kernel.epsilon_for_length(2.0));
    Violation::unless(narrow.is_finite() && narrow > wide && wide > 0.0, || {
        "epsilon_for_length must be positive, and fall as the length grows".into()
    })
}

fn close(what: &str, s: f64, got: f64, expected: f64, allowed: f64) -> Result<(), Violation> {
    Violation::unless((got - expected).abs() <= allowed + 1e-290, || {
        format!("at s = {s}, {what} gives {got:e} where {expected:e} is expected")
    })
}

fn values_agree(kernel: &dyn Kernel, s: f64) -> Result<(), Violation> {
    let value = kernel.value(s);
    Violation::unless(value.is_finite(), || format!("at s = {s}, value gives {value}"))?;
    // Long enough for whole SIMD vectors and a remainder.
    let mut squares = [s * s; 11];
    kernel.values(&mut squares);
    let allowed = ROUNDING * value.abs();
    squares.iter().try_for_each(|&got| close("values", s, got, value, allowed))?;
    if let Some(expression) = kernel.expression() {
        close("the expression", s, expression.value(s), value, allowed)?;
    }
    if value > 0.0 {
        close("exp(log_value)", s, kernel.log_value(s).exp(), value, allowed)?;
    }
    Ok(())
}

fn derivatives_agree(kernel: &dyn Kernel, s: f64) -> Result<(), Violation> {
    let (value, derivative, step) = (kernel.value(s), kernel.derivative(s), 1e-5 * s.min(1.0));
    let left = (value - kernel.value(s - step)) / step;
    let right = (kernel.value(s + step) - value) / step;
    // The gap between the one-sided differences allows for kinks and for the edge of a support.
    let allowed = DIFFERENCING * derivative.abs() + (left - right).abs();
    let noise = 8.0 * f64::EPSILON * value.abs() / step;
    close("derivative", s, derivative, left.midpoint(right), allowed + noise)?;

    let mut squares = [s * s, 0.0];
    kernel.slopes(&mut squares);
    close("s * slopes", s, s * squares[0], derivative, allowed + noise)?;
    close("slopes", 0.0, squares[1], 0.0, 0.0)?;
    if value > 0.0 {
        let product = value * kernel.log_derivative(s);
        close("value * log_derivative", s, product, derivative, allowed + noise)?;
    }
    Ok(())
}

fn curvature_agrees(kernel: &dyn Kernel, s: f64) -> Result<(), Violation> {
    // A kink has no second derivative, and tends to lie at a round number.
    let s = 1.0137 * s;
    let (slope, second, step) =
        (kernel.derivative(s), kernel.second_derivative(s), 1e-3 * s.clamp(0.1, 1.0));
    let left = (slope - kernel.derivative((s - step).max(s / 2.0))) / step.min(s / 2.0);
    let right = (kernel.derivative(s + step) - slope) / step;
    // A numerical first derivative is off by this share of the value, and a difference divides that by its step.
    let noise = 1e-8 * kernel.value(s).abs() / step;
    let allowed = DIFFERENCING * second.abs() + (left - right).abs() + noise;
    close("second_derivative", s, second, left.midpoint(right), allowed)
}

/// Doubling epsilon must only multiply a scale-free kernel and add an even polynomial, which the
/// tail absorbs. The combination below is blind to 1, s² and s⁴.
fn scale_does_not_matter(kernel: &dyn Kernel) -> Result<(), Violation> {
    let third_difference = |unit: f64| {
        let at = |square: f64| kernel.value(unit * square.sqrt());
        at(4.0) - 3.0 * at(3.0) + 3.0 * at(2.0) - at(1.0)
    };
    let [half, one, two] = [0.5, 1.0, 2.0].map(third_difference);
    Violation::unless(
        !kernel.is_scale_free() || (half * two / (one * one) - 1.0).abs() < 1e-6,
        || "is_scale_free is claimed, but epsilon changes the profile's shape".into(),
    )
}

/// The claim must hold on a line, since it holds in no dimension otherwise.
fn definiteness_holds(kernel: &dyn Kernel) -> Result<(), Violation> {
    let claim = kernel.definiteness();
    Violation::unless(first_failure(kernel, claim, 1).is_none(), || {
        format!("{claim:?} is claimed, but some weights on a line give w'Kw < 0")
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Definiteness;

    #[derive(PartialEq)]
    enum Faulty {
        Values,
        Expression,
        Derivative,
        SecondDerivative,
        Definiteness,
        ScaleFree,
    }

    impl Kernel for Faulty {
        fn name(&self) -> &str {
            "faulty"
        }

        fn value(&self, s: f64) -> f64 {
            (-s.powi(4)).exp()
        }

        fn values(&self, squares: &mut [f64]) {
            let power = if *self == Self::Values { 1.0 } else { 0.5 };
            squares.iter_mut().for_each(|square| *square = self.value(square.powf(power)));
        }

        fn expression(&self) -> Option<crate::Expression> {
            (*self == Self::Expression).then(|| "exp(-s^2)".parse().unwrap())
        }

        fn derivative(&self, s: f64) -> f64 {
            self.value(s) * s.powi(3) * if *self == Self::Derivative { 4.0 } else { -4.0 }
        }

        fn second_derivative(&self, s: f64) -> f64 {
            let lost = if *self == Self::SecondDerivative { 0.0 } else { 12.0 * s * s };
            self.value(s) * (16.0 * s.powi(6) - lost)
        }

        fn is_scale_free(&self) -> bool {
            *self == Self::ScaleFree
        }

        fn definiteness(&self) -> Definiteness {
            if *self == Self::Definiteness { Definiteness::Positive } else { Definiteness::Unknown }
        }
    }

    #[test]
    fn each_broken_promise_is_caught() {
        for (faulty, word) in [
            (Faulty::Values, "values gives"),
            (Faulty::Expression, "the expression gives"),
            (Faulty::Derivative, "derivative gives"),
            (Faulty::SecondDerivative, "second_derivative gives"),
            (Faulty::Definiteness, "Positive is claimed"),
            (Faulty::ScaleFree, "is_scale_free"),
        ] {
            let message = kernel(&faulty).unwrap_err().to_string();
            assert!(message.contains(word), "{message}");
        }
    }
}
