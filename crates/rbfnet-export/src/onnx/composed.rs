//! Functions that ONNX Runtime has only in single precision, from those that it has in double.

use std::f64::consts::{FRAC_2_PI, PI};

use rbfnet_kernels::syntax::{Binary, Function};

use crate::term::{Steps, Term};

/// Halving the angle this many times leaves a tangent under 0.1, for which so many terms give every digit.
const HALVINGS: u8 = 4;
const ATAN_TERMS: u8 = 9;
/// Beyond these arguments, the functions are constant to every digit.
const ATAN_END: f64 = 1e150;
const ERF_END: f64 = 6.0;
/// The trapezoid rule for `erf` is exact to every digit with this step, and its terms vanish after so many.
const ERF_STEP: f64 = PI / (2.0 * ERF_END);
const ERF_TERMS: u8 = 24;

pub(super) fn cosh(x: Term) -> Term {
    (x.clone().apply(Function::Exp) + (x * -1.0).apply(Function::Exp)) * 0.5
}

/// The difference of two exponentials would cancel near 0.
pub(super) fn sinh(x: Term) -> Term {
    x.clone().apply(Function::Tanh) * cosh(x)
}

pub(super) fn atan(x: Term, steps: &mut Steps) -> Term {
    let mut tangent = steps.name("tangent", within(x, ATAN_END));
    for _ in 0..HALVINGS {
        let secant = (tangent.clone() * tangent.clone() + 1.0).apply(Function::Sqrt);
        tangent = steps.name("tangent", tangent / (secant + 1.0));
    }
    let square = steps.name("tangent_square", tangent.clone() * tangent.clone());
    let step = |sum: Term, k: u8| Term::from(f64::from(2 * k + 1).recip()) - sum * square.clone();
    (0..ATAN_TERMS).rev().fold(0.0.into(), step) * tangent * f64::from(1 << HALVINGS)
}

/// `erf x` is `2 / pi` times the integral of `exp(-t²) sin(2 x t) / t` from 0 on.
pub(super) fn erf(x: Term, steps: &mut Steps) -> Term {
    let x = steps.name("within", within(x, ERF_END));
    let add = |sum: Term, n: f64| {
        let t = n * ERF_STEP;
        sum + (x.clone() * (2.0 * t)).apply(Function::Sin) * ((-t * t).exp() / n)
    };
    (1..=ERF_TERMS).map(f64::from).fold(x.clone() * ERF_STEP, add) * FRAC_2_PI
}

fn within(x: Term, end: f64) -> Term {
    x.binary(Binary::Max, -end).binary(Binary::Min, end)
}
