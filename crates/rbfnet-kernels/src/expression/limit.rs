//! The value of a formula at 0, or its limit there.
//!
//! The formula is evaluated in double-double at `s = 2^-k`, with a bound on its rounding error. The
//! limit is the value nearest to 0 that rounding has not swamped, provided that it has settled.

use super::arithmetic::{Arithmetic, Dual, Function, Operator};
use super::program::Program;
use crate::{Extended, Real};

/// Below `2^-DEEPEST`, the trailing part of `s²` would underflow.
const DEEPEST: i32 = 450;
/// A limit must be known to this share of the size of the profile.
const SETTLED: f64 = 1e-9;
/// A bound below this share of a value leaves it exact for any use.
const NEGLIGIBLE: f64 = 1e-28;
/// Rounding below this share of the size of the profile does no harm.
const HARMLESS: f64 = 1e-13;

pub(super) struct Limit {
    pub value: Extended,
    /// The `s²` up to which the limit is nearer to the truth than what rounding leaves of the formula in `f64`.
    pub reach: f64,
}

pub(super) fn at_zero(program: &Program) -> Option<Limit> {
    let direct = program.run(Extended::ZERO, Extended::ZERO);
    if !direct.is_nan() {
        return direct.is_finite().then_some(Limit { value: direct, reach: 0.0 });
    }
    let at = |k: i32| {
        let exact = |value: f64| Bounded { value: value.into(), error: 0.0 };
        program.run(exact(2_f64.powi(-k)), exact(4_f64.powi(-k)))
    };
    let size = (0..4).map(|k| at(k).value.0.abs()).fold(0.0, f64::max);
    for k in (1..=DEEPEST).rev() {
        let (inner, outer) = (at(k), at(k - 1));
        let change = (inner.value - outer.value).0.abs();
        let magnitude = inner.value.0.abs();
        if inner.error.is_finite() && inner.error <= change.max(NEGLIGIBLE * magnitude.max(size)) {
            let limit = if magnitude <= SETTLED * size { Extended::ZERO } else { inner.value };
            let is_swamped = |&k: &i32| {
                let error = at(k).error * (f64::EPSILON / <Extended as Real>::EPSILON);
                error > (at(k).value - limit).0.abs().max(HARMLESS * size)
            };
            let reach = (0..=k).find(is_swamped).map_or(0.0, |k| 4_f64.powi(-k));
            return (change <= SETTLED * magnitude.max(size))
                .then_some(Limit { value: limit, reach });
        }
    }
    None
}

/// A value, and a first-order bound on what rounding has done to it.
#[derive(Clone, Copy)]
struct Bounded {
    value: Extended,
    error: f64,
}

impl Bounded {
    fn rounded(value: Extended, inherited: f64) -> Self {
        let own = <Extended as Real>::EPSILON * value.0.abs() + f64::MIN_POSITIVE;
        Self { value, error: inherited + own }
    }

    /// The error as a slope, which the chain rule carries to a result.
    fn perturbed(self, share: f64) -> Dual<f64> {
        Dual { value: self.value.0, slope: share * self.error }
    }
}

impl Arithmetic for Bounded {
    fn constant(self, value: Extended) -> Self {
        Self::rounded(value, 0.0)
    }

    fn apply(self, operator: Operator, right: Self) -> Self {
        let carried = |sign| self.perturbed(1.0).apply(operator, right.perturbed(sign)).slope.abs();
        Self::rounded(self.value.apply(operator, right.value), carried(1.0).max(carried(-1.0)))
    }

    fn call(self, function: Function) -> Self {
        Self::rounded(self.value.call(function), self.perturbed(1.0).call(function).slope.abs())
    }

    fn if_less(self, other: Self, then: Self, otherwise: Self) -> Self {
        if self.value < other.value { then } else { otherwise }
    }
}
