//! Running a program on SIMD vectors.

use pulp::{Simd, WithSimd};

use super::arithmetic::{Arithmetic, Dual, Function, Operator};
use super::program::Program;
use crate::Extended;
use crate::lanes::Lanes;

/// Vectors that take each step together, which shares the cost of interpreting it among them.
const VECTORS: usize = 8;
/// With derivatives there is more work in a step, and there are twice the vectors to hold.
const VECTORS_WITH_SLOPES: usize = 2;

pub(super) fn values(program: &Program, at_zero: f64, squares: &mut [f64]) {
    pulp::Arch::new().dispatch(Values { program, at_zero, squares });
}

pub(super) fn slopes(program: &Program, squares: &mut [f64]) {
    pulp::Arch::new().dispatch(Slopes { program, squares });
}

struct Values<'a> {
    program: &'a Program,
    at_zero: f64,
    squares: &'a mut [f64],
}

impl WithSimd for Values<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let zero = Block([Lanes::zero(simd); VECTORS]);
        let mut stack = Program::stack(zero);
        for squares in self.squares.chunks_mut(VECTORS * S::F64_LANES) {
            let square = zero.loaded(squares);
            let s = if self.program.uses_distance { square.call(Function::Sqrt) } else { square };
            let value = self.program.run_on(&mut stack, s, square);
            square.at_zero(zero.constant(self.at_zero.into()), value).store(squares);
        }
    }
}

struct Slopes<'a> {
    program: &'a Program,
    squares: &'a mut [f64],
}

impl WithSimd for Slopes<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let zero = Block([Lanes::zero(simd); VECTORS_WITH_SLOPES]);
        let mut stack = Program::stack(Dual { value: zero, slope: zero });
        for squares in self.squares.chunks_mut(VECTORS_WITH_SLOPES * S::F64_LANES) {
            let square = zero.loaded(squares);
            let s = square.call(Function::Sqrt);
            let (distance, squared) = Dual::variables(s, square);
            let derivative = self.program.run_on(&mut stack, distance, squared).slope;
            square.at_zero(zero, derivative.apply(Operator::Divide, s)).store(squares);
        }
    }
}

#[derive(Clone, Copy)]
struct Block<S: Simd, const N: usize>([Lanes<S>; N]);

/// A copy of `block` whose vector `i` is `result`. A closure would not be inlined.
macro_rules! each {
    ($block:expr, |$i:ident| $result:expr) => {{
        let mut results = $block;
        for $i in 0..N {
            results.0[$i] = $result;
        }
        results
    }};
}

impl<S: Simd, const N: usize> Block<S, N> {
    /// This block, with up to a block of `numbers` in its first lanes.
    #[inline(always)]
    fn loaded(self, numbers: &[f64]) -> Self {
        if numbers.len() == N * S::F64_LANES {
            return each!(self, |i| self.0[i].holding(S::as_simd_f64s(numbers).0[i]));
        }
        let mut block = self;
        for (lanes, numbers) in block.0.iter_mut().zip(numbers.chunks(S::F64_LANES)) {
            lanes.as_mut_slice()[..numbers.len()].copy_from_slice(numbers);
        }
        block
    }

    #[inline(always)]
    fn store(self, numbers: &mut [f64]) {
        if numbers.len() == N * S::F64_LANES {
            for (vector, lanes) in S::as_mut_simd_f64s(numbers).0.iter_mut().zip(&self.0) {
                *vector = lanes.vector();
            }
            return;
        }
        let mut block = self;
        for (lanes, numbers) in block.0.iter_mut().zip(numbers.chunks_mut(S::F64_LANES)) {
            numbers.copy_from_slice(&lanes.as_mut_slice()[..numbers.len()]);
        }
    }

    /// `then` where these squares are zero, and `otherwise` elsewhere.
    #[inline(always)]
    fn at_zero(self, then: Self, otherwise: Self) -> Self {
        self.if_less(self.constant(0_f64.next_up().into()), then, otherwise)
    }
}

impl<S: Simd, const N: usize> Arithmetic for Block<S, N> {
    #[inline(always)]
    fn constant(self, value: Extended) -> Self {
        Self([self.0[0].splat(value.0); N])
    }

    #[inline(always)]
    fn apply(self, operator: Operator, right: Self) -> Self {
        match operator {
            Operator::Add => each!(self, |i| self.0[i] + right.0[i]),
            Operator::Subtract => each!(self, |i| self.0[i] - right.0[i]),
            Operator::Multiply => each!(self, |i| self.0[i] * right.0[i]),
            Operator::Divide => each!(self, |i| self.0[i] / right.0[i]),
        }
    }

    #[inline(always)]
    fn call(self, function: Function) -> Self {
        match function {
            Function::Exp => each!(self, |i| self.0[i].exp_of_any()),
            Function::Ln => each!(self, |i| self.0[i].ln_of_any()),
            Function::Sqrt => each!(self, |i| self.0[i].sqrt()),
            _ => {
                let mut block = self;
                block.call_singly(function);
                block
            }
        }
    }

    #[inline(always)]
    fn if_less(self, other: Self, then: Self, otherwise: Self) -> Self {
        each!(self, |i| self.0[i].if_less(other.0[i], then.0[i], otherwise.0[i]))
    }
}

impl<S: Simd, const N: usize> Block<S, N> {
    /// For the functions that have no SIMD code.
    #[inline(never)]
    fn call_singly(&mut self, function: Function) {
        let numbers = self.0.iter_mut().flat_map(Lanes::as_mut_slice);
        numbers.for_each(|number| *number = function.on(*number));
    }
}
