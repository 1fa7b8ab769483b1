//! A parsed formula, simplified as it is built.

use super::arithmetic::{Arithmetic, Function, Operator};
use crate::Extended;

#[derive(Debug, Clone)]
#[doc(hidden)]
pub enum Tree {
    Leaf(Leaf),
    Unary(Unary, Box<Tree>),
    Binary(Binary, Box<Tree>, Box<Tree>),
    /// The first tree where `s²` is below the number, and otherwise the second.
    Near(f64, Box<Tree>, Box<Tree>),
}

#[derive(Debug, Clone, Copy, PartialEq)]
#[doc(hidden)]
pub enum Leaf {
    Number(Extended),
    Distance,
    /// `s²`, which is what a kernel is given. A formula in it alone takes no square root.
    Square,
}

#[derive(Debug, Clone, Copy, PartialEq)]
#[doc(hidden)]
pub enum Unary {
    Call(Function),
    Abs,
    /// Of at least 1.
    Power(u32),
}

#[derive(Debug, Clone, Copy, PartialEq)]
#[doc(hidden)]
pub enum Binary {
    Apply(Operator),
    Min,
    Max,
}

impl Unary {
    #[inline(always)]
    pub(super) fn on<T: Arithmetic>(self, argument: T) -> T {
        match self {
            Self::Call(function) => argument.call(function),
            Self::Abs => argument.magnitude(),
            Self::Power(exponent) => argument.power(exponent),
        }
    }
}

impl Binary {
    #[inline(always)]
    pub(super) fn on<T: Arithmetic>(self, left: T, right: T) -> T {
        match self {
            Self::Apply(operator) => left.apply(operator, right),
            Self::Min => left.if_less(right, left, right.if_less(left, right, mean(left, right))),
            Self::Max => left.if_less(right, right, right.if_less(left, left, mean(left, right))),
        }
    }
}

/// The least and the greatest of two numbers of which neither is less: they are equal, or one is NaN.
#[inline(always)]
fn mean<T: Arithmetic>(left: T, right: T) -> T {
    left.apply(Operator::Add, right).times(0.5)
}

impl Tree {
    pub fn number(value: f64) -> Self {
        Self::Leaf(Leaf::Number(value.into()))
    }

    /// Parts with no `s` are computed here, in double-double, so `sqrt(3)` serves every precision.
    pub fn unary(self, unary: Unary) -> Self {
        match (unary, self) {
            (_, Self::Leaf(Leaf::Number(number))) => Self::Leaf(Leaf::Number(unary.on(number))),
            (Unary::Power(1), base) => base,
            (Unary::Power(exponent), Self::Leaf(Leaf::Distance)) if exponent % 2 == 0 => {
                Self::Leaf(Leaf::Square).unary(Unary::Power(exponent / 2))
            }
            (Unary::Call(Function::Ln), Self::Leaf(Leaf::Distance)) => {
                Self::Leaf(Leaf::Square).unary(unary).apply(Operator::Multiply, Self::number(0.5))
            }
            (_, argument) => Self::Unary(unary, Box::new(argument)),
        }
    }

    pub fn binary(self, binary: Binary, right: Self) -> Self {
        match (self, right) {
            (Self::Leaf(Leaf::Number(left)), Self::Leaf(Leaf::Number(right))) => {
                Self::Leaf(Leaf::Number(binary.on(left, right)))
            }
            (left, right) => Self::Binary(binary, Box::new(left), Box::new(right)),
        }
    }

    pub fn apply(self, operator: Operator, right: Self) -> Self {
        self.binary(Binary::Apply(operator), right)
    }

    /// Whole and half powers are products, and any other is `exp(exponent ln(base))`.
    pub fn raised(self, exponent: Self) -> Self {
        let halves = match exponent {
            Self::Leaf(Leaf::Number(number)) if number.1 == 0.0 => 2.0 * number.0,
            _ => f64::NAN,
        };
        let count = halves.abs() as u32;
        if f64::from(count) != halves.abs() {
            let logarithm = self.unary(Unary::Call(Function::Ln));
            return logarithm.apply(Operator::Multiply, exponent).unary(Unary::Call(Function::Exp));
        }
        let power = match count {
            0 => Self::number(1.0),
            _ if count.is_multiple_of(2) => self.unary(Unary::Power(count / 2)),
            _ => self.unary(Unary::Call(Function::Sqrt)).unary(Unary::Power(count)),
        };
        if halves < 0.0 { Self::number(1.0).apply(Operator::Divide, power) } else { power }
    }
}
