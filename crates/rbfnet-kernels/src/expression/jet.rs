//! A value with its first three derivatives.

use std::f64::consts::FRAC_2_SQRT_PI;

use super::arithmetic::{Arithmetic, Function, Operator, chain};
use crate::{Extended, Real};

/// The value, and then each derivative by `s`.
#[derive(Clone, Copy)]
pub(super) struct Jet<T>(pub [T; 4]);

impl<T: Real> Jet<T> {
    /// `s` and `s²`.
    pub fn variables(s: T) -> (Self, Self) {
        let [zero, one, two] = [0.0, 1.0, 2.0].map(T::rounded);
        (Self([s, one, zero, zero]), Self([s * s, two * s, two, zero]))
    }

    /// A function of this, given that function's `outer` value and derivatives (Faà di Bruno's formula).
    fn inside(self, outer: [T; 4]) -> Self {
        let [_, first, second, third] = self.0;
        let square = chain(first, first);
        Self([
            outer[0],
            chain(outer[1], first),
            chain(outer[2], square) + chain(outer[1], second),
            chain(outer[3], chain(square, first))
                + chain(outer[2], chain(first, second)).times(3.0)
                + chain(outer[1], third),
        ])
    }

    /// By Leibniz's rule.
    fn product(self, right: Self) -> Self {
        let part = |i: usize, j: usize| chain(self.0[i], right.0[j]);
        Self([
            self.0[0].apply(Operator::Multiply, right.0[0]),
            part(1, 0) + part(0, 1),
            part(2, 0) + part(1, 1).times(2.0) + part(0, 2),
            part(3, 0) + (part(2, 1) + part(1, 2)).times(3.0) + part(0, 3),
        ])
    }

    /// By solving Leibniz's rule for one derivative after another. Powers of the divisor would underflow.
    fn quotient(self, Self(below): Self) -> Self {
        let (above, over) = (self.0, |rest: T| chain(rest, reciprocal(below[0])));
        let value = above[0].apply(Operator::Divide, below[0]);
        let first = over(above[1] - chain(value, below[1]));
        let second = over(above[2] - chain(first, below[1]).times(2.0) - chain(value, below[2]));
        let middle = (chain(second, below[1]) + chain(first, below[2])).times(3.0);
        Self([value, first, second, over(above[3] - middle - chain(value, below[3]))])
    }
}

impl<T: Real> Arithmetic for Jet<T> {
    fn constant(self, value: Extended) -> Self {
        Self([value, Extended::ZERO, Extended::ZERO, Extended::ZERO].map(T::rounded))
    }

    fn apply(self, operator: Operator, right: Self) -> Self {
        match operator {
            Operator::Add | Operator::Subtract => {
                Self(std::array::from_fn(|k| self.0[k].apply(operator, right.0[k])))
            }
            Operator::Multiply => self.product(right),
            Operator::Divide => self.quotient(right),
        }
    }

    fn call(self, function: Function) -> Self {
        let (x, one) = (self.0[0], T::rounded(1.0));
        let y = x.call(function);
        let wave = |slope: T, sign: f64| [y, slope, y.times(sign), slope.times(sign)];
        self.inside(match function {
            Function::Exp => [y; 4],
            Function::Sin => wave(x.call(Function::Cos), -1.0),
            Function::Cos => wave(-x.call(Function::Sin), -1.0),
            Function::Sinh => wave(x.call(Function::Cosh), 1.0),
            Function::Cosh => wave(x.call(Function::Sinh), 1.0),
            Function::Ln => {
                let [_, first, second, third] = self.0;
                let [first, second, third, _] =
                    Self([first, second, third, third]).quotient(self).0;
                return Self([y, first, second, third]);
            }
            Function::Sqrt => {
                let halved = |above: T| chain(above, reciprocal(y.times(2.0)));
                let first = halved(self.0[1]);
                let second = halved(self.0[2] - chain(first, first).times(2.0));
                return Self([
                    y,
                    first,
                    second,
                    halved(self.0[3] - chain(first, second).times(6.0)),
                ]);
            }
            Function::Tanh => {
                let slope = one - y * y;
                [y, slope, (y * slope).times(-2.0), (((y * y).times(3.0) - one) * slope).times(2.0)]
            }
            Function::Atan => {
                let slope = reciprocal(one + x * x);
                let third = chain((x * x).times(3.0) - one, slope.power(3)).times(2.0);
                [y, slope, chain(x, slope.power(2)).times(-2.0), third]
            }
            Function::Erf => {
                let slope = (-x * x).call(Function::Exp).times(FRAC_2_SQRT_PI);
                let third = chain((x * x).times(2.0) - one, slope).times(2.0);
                [y, slope, chain(x, slope).times(-2.0), third]
            }
        })
    }

    fn if_less(self, other: Self, then: Self, otherwise: Self) -> Self {
        if self.0[0] < other.0[0] { then } else { otherwise }
    }
}

fn reciprocal<T: Real>(x: T) -> T {
    T::rounded(1.0).apply(Operator::Divide, x)
}
