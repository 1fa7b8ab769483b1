//! The few operations that every formula is reduced to, and their derivatives.
//!
//! All of it is inlined, because it also runs on SIMD vectors.

use std::f64::consts::FRAC_2_SQRT_PI;

use crate::{Extended, Real};

#[derive(Debug, Clone, Copy, PartialEq)]
#[doc(hidden)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
}

#[derive(Debug, Clone, Copy, PartialEq)]
#[doc(hidden)]
pub enum Function {
    Exp,
    Ln,
    Sqrt,
    Sin,
    Cos,
    Tanh,
    Sinh,
    Cosh,
    Atan,
    Erf,
}

/// A kind of number that a program can run on. Infinities and NaN behave as in IEEE 754.
pub(super) trait Arithmetic: Copy {
    /// `value` as a number of this kind. A SIMD vector can only be made from another.
    fn constant(self, value: Extended) -> Self;

    fn apply(self, operator: Operator, right: Self) -> Self;

    fn call(self, function: Function) -> Self;

    fn if_less(self, other: Self, then: Self, otherwise: Self) -> Self;

    #[inline(always)]
    fn times(self, factor: f64) -> Self {
        self.apply(Operator::Multiply, self.constant(factor.into()))
    }

    #[inline(always)]
    fn magnitude(self) -> Self {
        self.if_less(self.constant(Extended::ZERO), self.times(-1.0), self)
    }

    /// A whole power of at least 1, by squaring.
    #[inline(always)]
    fn power(self, exponent: u32) -> Self {
        let mut power = self;
        for bit in (0..exponent.ilog2()).rev() {
            power = power.apply(Operator::Multiply, power);
            if exponent >> bit & 1 == 1 {
                power = power.apply(Operator::Multiply, self);
            }
        }
        power
    }
}

impl<T: Real> Arithmetic for T {
    fn constant(self, value: Extended) -> Self {
        T::rounded(value)
    }

    fn apply(self, operator: Operator, right: Self) -> Self {
        let result = operator.on(self, right);
        // A double-double turns every infinity into NaN, where its leading part alone does not.
        if result.to_f64().is_nan() {
            return T::rounded(operator.on(self.to_f64(), right.to_f64()));
        }
        result
    }

    fn call(self, function: Function) -> Self {
        if !self.to_f64().is_finite() {
            return T::rounded(function.on(self.to_f64()));
        }
        function.on(self)
    }

    fn if_less(self, other: Self, then: Self, otherwise: Self) -> Self {
        if self < other { then } else { otherwise }
    }
}

impl Operator {
    fn on<T: Real>(self, left: T, right: T) -> T {
        match self {
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Divide => left / right,
        }
    }
}

impl Function {
    pub fn on<T: Real>(self, argument: T) -> T {
        match self {
            Self::Exp => argument.exp(),
            Self::Ln => argument.ln(),
            Self::Sqrt => argument.sqrt(),
            Self::Sin => argument.sin(),
            Self::Cos => argument.cos(),
            Self::Tanh => argument.tanh(),
            Self::Sinh => argument.sinh(),
            Self::Cosh => argument.cosh(),
            Self::Atan => argument.atan(),
            Self::Erf => argument.erf(),
        }
    }
}

/// A value with its derivative, which each operation carries on by the chain rule.
#[derive(Clone, Copy)]
pub(super) struct Dual<T> {
    pub value: T,
    pub slope: T,
}

impl<T: Arithmetic> Dual<T> {
    /// `s` and `s²`, with their derivatives by `s`.
    #[inline(always)]
    pub fn variables(s: T, square: T) -> (Self, Self) {
        let distance = Self { value: s, slope: s.constant(Extended::ONE) };
        (distance, Self { value: square, slope: s.times(2.0) })
    }
}

/// A product that is zero if either factor is, though the other be infinite. So `sqrt(max(0, 1-s))`
/// has a slope of 0 beyond its support, and `1/(1+exp(s))` where its `exp` overflows.
#[inline(always)]
pub(super) fn chain<T: Arithmetic>(first: T, second: T) -> T {
    let zero = first.constant(Extended::ZERO);
    let least = first.constant(Extended::MIN_POSITIVE);
    let product = second.magnitude().if_less(least, zero, first.apply(Operator::Multiply, second));
    first.magnitude().if_less(least, zero, product)
}

impl<T: Arithmetic> Arithmetic for Dual<T> {
    #[inline(always)]
    fn constant(self, value: Extended) -> Self {
        Self { value: self.value.constant(value), slope: self.value.constant(Extended::ZERO) }
    }

    #[inline(always)]
    fn apply(self, operator: Operator, right: Self) -> Self {
        let value = self.value.apply(operator, right.value);
        let slope = match operator {
            Operator::Add | Operator::Subtract => self.slope.apply(operator, right.slope),
            Operator::Multiply => {
                chain(self.slope, right.value).apply(Operator::Add, chain(self.value, right.slope))
            }
            Operator::Divide => {
                let above = self.slope.apply(Operator::Subtract, chain(value, right.slope));
                chain(above, value.constant(Extended::ONE).apply(Operator::Divide, right.value))
            }
        };
        Self { value, slope }
    }

    #[inline(always)]
    fn call(self, function: Function) -> Self {
        let value = self.value.call(function);
        let one = value.constant(Extended::ONE);
        let outer = match function {
            Function::Exp => value,
            Function::Ln => one.apply(Operator::Divide, self.value),
            Function::Sqrt => one.apply(Operator::Divide, value.times(2.0)),
            Function::Sin => self.value.call(Function::Cos),
            Function::Cos => self.value.call(Function::Sin).times(-1.0),
            Function::Tanh => one.apply(Operator::Subtract, value.power(2)),
            Function::Sinh => self.value.call(Function::Cosh),
            Function::Cosh => self.value.call(Function::Sinh),
            Function::Atan => {
                one.apply(Operator::Divide, one.apply(Operator::Add, self.value.power(2)))
            }
            Function::Erf => {
                self.value.power(2).times(-1.0).call(Function::Exp).times(FRAC_2_SQRT_PI)
            }
        };
        Self { value, slope: chain(outer, self.slope) }
    }

    #[inline(always)]
    fn if_less(self, other: Self, then: Self, otherwise: Self) -> Self {
        Self {
            value: self.value.if_less(other.value, then.value, otherwise.value),
            slope: self.value.if_less(other.value, then.slope, otherwise.slope),
        }
    }
}
