//! Power series at 0, in double-double.
//!
//! The variable is `t = sqrt(s)`, so that half powers have series too. Powers may be negative.

use super::arithmetic::{Function, Operator};
use super::tree::{Binary, Leaf, Unary};
use crate::{Extended, Real};

/// The powers that a series starts with. Each that cancels takes one away.
const LENGTH: usize = 128;
/// What is left of two coefficients that cancel is rounding below this share of them.
const CANCELLED: f64 = 1e-28;
/// Beyond this power of `t`, a term is out of the range of floats at any distance of interest.
const HIGHEST_ORDER: i32 = 1 << 12;

/// `t^order` times the sum of `coefficients[k] t^k`. The first is not zero, unless there are none: the
/// series is then known only to be of at least this order.
#[derive(Debug, Clone)]
pub(super) struct Series {
    pub order: i32,
    pub coefficients: Vec<Extended>,
}

impl Series {
    fn new(order: i32, mut coefficients: Vec<Extended>) -> Self {
        coefficients.truncate(coefficients.iter().take_while(|it| it.is_finite()).count());
        let zeros = coefficients.iter().take_while(|it| it.0 == 0.0).count();
        Self { order: order + zeros as i32, coefficients: coefficients.split_off(zeros) }
    }

    pub fn of_leaf(leaf: Leaf) -> Self {
        let (order, first) = match leaf {
            Leaf::Number(number) => (0, number),
            Leaf::Distance => (2, Extended::ONE),
            Leaf::Square => (4, Extended::ONE),
        };
        let mut coefficients = vec![Extended::ZERO; LENGTH];
        coefficients[0] = first;
        Self::new(order, coefficients)
    }

    fn number(value: impl Into<Extended>) -> Self {
        Self::of_leaf(Leaf::Number(value.into()))
    }

    /// The first power that is not known.
    fn end(&self) -> i32 {
        self.order + self.coefficients.len() as i32
    }

    pub fn at(&self, power: i32) -> Extended {
        let place = usize::try_from(power - self.order).ok();
        place.and_then(|place| self.coefficients.get(place)).copied().unwrap_or(Extended::ZERO)
    }

    fn is_negative(&self) -> bool {
        self.at(self.order).0 < 0.0
    }

    /// `None` if the result has no series, as a logarithm at 0 has not.
    pub fn binary(&self, binary: Binary, right: &Self) -> Option<Self> {
        let is_less = || self.plus(-1.0, right).is_negative();
        let result = match binary {
            Binary::Apply(Operator::Add) => self.plus(1.0, right),
            Binary::Apply(Operator::Subtract) => self.plus(-1.0, right),
            Binary::Apply(Operator::Multiply) => self.times(right),
            Binary::Apply(Operator::Divide) => self.over(right)?,
            Binary::Min => if is_less() { self } else { right }.clone(),
            Binary::Max => if is_less() { right } else { self }.clone(),
        };
        (result.order.abs() <= HIGHEST_ORDER).then_some(result)
    }

    /// `None` if the result has no series.
    pub fn unary(&self, unary: Unary) -> Option<Self> {
        let multiply = Binary::Apply(Operator::Multiply);
        match unary {
            Unary::Abs => {
                Some(self.times(&Self::number(if self.is_negative() { -1.0 } else { 1.0 })))
            }
            Unary::Power(1) => Some(self.clone()),
            Unary::Power(exponent) => {
                let half = self.unary(Unary::Power(exponent / 2))?;
                let even = half.binary(multiply, &half)?;
                if exponent % 2 == 0 { Some(even) } else { even.binary(multiply, self) }
            }
            Unary::Call(function) => self.call(function),
        }
    }

    fn call(&self, function: Function) -> Option<Self> {
        let start = |function: Function| function.on(self.at(0));
        let one_plus = |series: &Self| Self::number(1.0).plus(1.0, series);
        match function {
            Function::Sqrt => {
                let bare =
                    Some(Self { order: 0, ..self.clone() }).filter(|_| self.order % 2 == 0)?;
                let root =
                    bare.call(Function::Ln)?.times(&Self::number(0.5)).call(Function::Exp)?;
                Some(Self { order: root.order + self.order / 2, ..root })
            }
            _ if self.order < 0 || self.end() <= 0 => None,
            Function::Exp => Some(self.wave([start(Function::Exp); 2], 1.0)),
            Function::Sin => Some(self.wave([start(Function::Sin), start(Function::Cos)], -1.0)),
            Function::Cos => Some(self.wave([start(Function::Cos), -start(Function::Sin)], -1.0)),
            Function::Sinh => Some(self.wave([start(Function::Sinh), start(Function::Cosh)], 1.0)),
            Function::Cosh => Some(self.wave([start(Function::Cosh), start(Function::Sinh)], 1.0)),
            Function::Tanh => self.call(Function::Sinh)?.over(&self.call(Function::Cosh)?),
            Function::Ln if self.at(0).0 <= 0.0 => None,
            Function::Ln => Some(self.integral(start(function), &Self::number(1.0).over(self)?)),
            Function::Atan => {
                let slope = Self::number(1.0).over(&one_plus(&self.times(self)))?;
                Some(self.integral(start(function), &slope))
            }
            Function::Erf => {
                let bell = self.times(self).times(&Self::number(-1.0)).call(Function::Exp)?;
                Some(self.integral(
                    start(function),
                    &bell.times(&Self::number(crate::real::erf_slope())),
                ))
            }
        }
    }

    fn plus(&self, sign: f64, right: &Self) -> Self {
        let powers = self.order.min(right.order)..self.end().min(right.end());
        let sum = |power| {
            let (left, right) = (self.at(power), right.at(power) * Extended::from(sign));
            let sum = left + right;
            if sum.0.abs() <= CANCELLED * left.0.abs() { Extended::ZERO } else { sum }
        };
        Self::new(powers.start, powers.map(sum).collect())
    }

    fn times(&self, right: &Self) -> Self {
        let length = self.coefficients.len().min(right.coefficients.len());
        let product = |k| convolution(&self.coefficients[..=k], &right.coefficients[..=k]);
        Self::new(self.order + right.order, (0..length).map(product).collect())
    }

    fn over(&self, right: &Self) -> Option<Self> {
        let (&first, rest) = right.coefficients.split_first()?;
        let mut quotient = Vec::new();
        for (k, &own) in self.coefficients.iter().take(rest.len() + 1).enumerate() {
            quotient.push((own - convolution(&rest[..k], &quotient)) / first);
        }
        Some(Self::new(self.order - right.order, quotient))
    }

    /// Those of the derivative by `t`, from the power 0 on.
    fn slopes(&self) -> Vec<Extended> {
        let powers = 1..self.end().min(LENGTH as i32);
        powers.map(|power| self.at(power) * Extended::from(f64::from(power))).collect()
    }

    /// `y(self)` for the `y` with `y'' = sign y`, from its value and its derivative at the `start`.
    fn wave(&self, start: [Extended; 2], sign: f64) -> Self {
        let slopes = self.slopes();
        let [mut values, mut derivatives] = start.map(|first| vec![first]);
        for k in 1..=slopes.len() {
            let next = |of: &[Extended]| convolution(&slopes[..k], of) / Extended::from(k as f64);
            let (value, derivative) = (next(&derivatives), next(&values) * Extended::from(sign));
            values.push(value);
            derivatives.push(derivative);
        }
        Self::new(0, values)
    }

    /// `y(self)`, from its value at the `start` and its `derivative` at `self`.
    fn integral(&self, start: Extended, derivative: &Self) -> Self {
        let slope = Self::new(0, self.slopes()).times(derivative);
        let term = |power: i32| slope.at(power - 1) / Extended::from(f64::from(power));
        Self::new(0, [start].into_iter().chain((1..=slope.end()).map(term)).collect())
    }
}

/// The sum of the products of `left` with `right` reversed.
fn convolution(left: &[Extended], right: &[Extended]) -> Extended {
    let pairs = left.iter().zip(right.iter().rev()).filter(|(a, b)| a.0 != 0.0 && b.0 != 0.0);
    pairs.fold(Extended::ZERO, |sum, (&a, &b)| sum.plus_product(a, b))
}
