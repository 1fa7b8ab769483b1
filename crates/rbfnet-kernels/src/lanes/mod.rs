//! Arithmetic on a SIMD vector that reads like scalar code.
//!
//! Every function here must be inlined into the function that pulp compiles for the processor's
//! instruction set, or it would run without SIMD.

mod exp_and_ln;

use std::ops::{Add, Div, Mul, Neg, Sub};

pub use exp_and_ln::{exp_in_place, ln_in_place};
use pulp::{Simd, WithSimd};

/// Replaces each number of a slice with `|x| formula`, a vector at a time. Local `f64`s that the
/// formula uses are listed in brackets before it.
macro_rules! map_lanes {
    ($slice:expr, $([$($captured:ident),*],)? |$x:ident| $formula:expr) => {{
        struct Formula { $($($captured: f64),*)? }

        impl $crate::lanes::LaneFormula for Formula {
            #[inline(always)]
            fn apply<S: pulp::Simd, const N: usize>(
                &self,
                $x: $crate::lanes::Lanes<S, N>,
            ) -> $crate::lanes::Lanes<S, N> {
                let Self { $($($captured),*)? } = *self;
                $formula
            }
        }

        pulp::Arch::new().dispatch($crate::lanes::Map(Formula { $($($captured),*)? }, $slice))
    }};
}
pub(crate) use map_lanes;

pub(crate) trait LaneFormula {
    fn apply<S: Simd, const N: usize>(&self, x: Lanes<S, N>) -> Lanes<S, N>;
}

pub(crate) struct Map<'a, F>(pub F, pub &'a mut [f64]);

impl<F: LaneFormula> WithSimd for Map<'_, F> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (whole, rest) = S::as_mut_simd_f64s(self.1);
        let (groups, whole) = whole.as_chunks_mut::<INTERLEAVED>();
        for group in groups {
            *group = self.0.apply(Lanes(simd, *group)).1;
        }
        for vector in whole {
            *vector = self.0.apply(Lanes(simd, [*vector])).vector();
        }
        if !rest.is_empty() {
            let result = self.0.apply(Lanes(simd, [simd.partial_load_f64s(rest)]));
            simd.partial_store_f64s(rest, result.vector());
        }
    }
}

/// Vectors of `f64`s, with the proof that the processor can work on them.
#[derive(Clone, Copy)]
pub(crate) struct Lanes<S: Simd, const N: usize = 1>(S, [S::f64s; N]);

/// A kernel is a long chain of operations that each wait for the last. Taking each step on this many
/// vectors keeps the processor busy meanwhile.
const INTERLEAVED: usize = 4;

/// A copy of `lanes` whose vector `i` is `result`. A closure would not be inlined.
macro_rules! each {
    ($lanes:expr, |$i:ident| $result:expr) => {{
        let mut results = $lanes;
        for $i in 0..N {
            results.1[$i] = $result;
        }
        results
    }};
}

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Self(simd, [simd.splat_f64s(0.0)])
    }

    #[inline(always)]
    pub fn holding(self, vector: S::f64s) -> Self {
        Self(self.0, [vector])
    }

    #[inline(always)]
    pub fn vector(self) -> S::f64s {
        self.1[0]
    }

    #[inline(always)]
    pub fn as_mut_slice(&mut self) -> &mut [f64] {
        bytemuck::cast_slice_mut(&mut self.1)
    }
}

impl<S: Simd, const N: usize> Lanes<S, N> {
    #[inline(always)]
    pub fn splat(self, value: f64) -> Self {
        Self(self.0, [self.0.splat_f64s(value); N])
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        each!(self, |i| self.0.sqrt_f64s(self.1[i]))
    }

    #[inline(always)]
    pub fn recip(self) -> Self {
        self.splat(1.0) / self
    }

    #[inline(always)]
    pub fn min(self, ceiling: f64) -> Self {
        each!(self, |i| self.0.min_f64s(self.1[i], self.0.splat_f64s(ceiling)))
    }

    #[inline(always)]
    pub fn max(self, floor: f64) -> Self {
        each!(self, |i| self.0.max_f64s(self.1[i], self.0.splat_f64s(floor)))
    }

    /// `self` where `test > threshold`, and zero elsewhere.
    #[inline(always)]
    pub fn where_above(self, test: Self, threshold: f64) -> Self {
        self.splat(threshold).if_less(test, self, self.splat(0.0))
    }

    /// `then` where `self < other`, and `otherwise` elsewhere.
    #[inline(always)]
    pub fn if_less(self, other: Self, then: Self, otherwise: Self) -> Self {
        // pulp does not force `select_f64s` inline, and a call to it loses the processor's features.
        each!(self, |i| {
            let is_less = self.0.less_than_f64s(self.1[i], other.1[i]);
            pulp::cast(self.0.select_u64s(
                is_less,
                pulp::cast(then.1[i]),
                pulp::cast(otherwise.1[i]),
            ))
        })
    }

    /// A whole power, by squaring.
    #[inline(always)]
    pub fn powi(self, mut exponent: u32) -> Self {
        let (mut power, mut square) = (self.splat(1.0), self);
        while exponent > 0 {
            if exponent % 2 == 1 {
                power = power * square;
            }
            (square, exponent) = (square * square, exponent / 2);
        }
        power
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, addend: Self) -> Self {
        each!(self, |i| self.0.mul_add_e_f64s(self.1[i], factor.1[i], addend.1[i]))
    }
}

macro_rules! operator {
    ($name:ident, $method:ident, $instruction:ident) => {
        impl<S: Simd, const N: usize> $name for Lanes<S, N> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                each!(self, |i| self.0.$instruction(self.1[i], other.1[i]))
            }
        }

        impl<S: Simd, const N: usize> $name<f64> for Lanes<S, N> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                self.$method(self.splat(other))
            }
        }
    };
}
operator!(Add, add, add_f64s);
operator!(Sub, sub, sub_f64s);
operator!(Mul, mul, mul_f64s);
operator!(Div, div, div_f64s);

impl<S: Simd, const N: usize> Neg for Lanes<S, N> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        each!(self, |i| self.0.neg_f64s(self.1[i]))
    }
}
