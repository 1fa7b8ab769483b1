//! A profile as a formula in `s`.
//!
//! The text is parsed into a tree, and that is compiled into a [`Program`]. One interpreter runs it
//! on every kind of number: floats of three precisions, SIMD vectors, and either with a derivative.

mod arithmetic;
mod limit;
mod parse;
mod program;
mod tree;
mod vector;

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use arithmetic::Dual;
use program::Program;
use rbfnet_core::{Error, Result};
use tree::Tree;

use crate::{Extended, Real};

/// The parts of a parsed formula, for writing it in another language.
pub mod syntax {
    pub use super::arithmetic::{Function, Operator};
    pub use super::tree::{Binary, Leaf, Tree, Unary};
}

/// A formula in the scaled distance `s`, made by [`str::parse`].
///
/// It may use numbers, `+ - * / ^`, parentheses, `exp ln sqrt abs sin cos tanh`, and `min` and `max`
/// of two arguments, in at most 1,000 characters and 32 levels of nesting. Where it has no value at
/// 0, as `s^2*ln(s)`, its limit is taken. A clone is cheap.
///
/// ```
/// # use rbfnet_kernels::Expression;
/// let sinc: Expression = "sin(s) / s".parse()?;
/// assert_eq!(sinc.value(0.0), 1.0);
/// assert_eq!(sinc.to_string(), "sin(s)/s");
/// # Ok::<(), rbfnet_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Expression(Arc<Compiled>);

struct Compiled {
    /// The formula as it was written, less its spaces.
    text: String,
    tree: Tree,
    program: Program,
    at_zero: Extended,
}

impl Expression {
    /// The value at `s >= 0`.
    pub fn value(&self, s: f64) -> f64 {
        if s * s == 0.0 { self.0.at_zero.0 } else { self.0.program.run(s, s * s) }
    }

    /// The exact derivative at `s > 0`.
    pub fn derivative(&self, s: f64) -> f64 {
        let (distance, square) = Dual::variables(s, s * s);
        self.0.program.run(distance, square).slope
    }

    /// The value where `s²` is `square`, with every step in that precision.
    #[doc(hidden)]
    pub fn value_in<T: Real>(&self, square: T) -> T {
        if square.to_f64() == 0.0 {
            return T::rounded(self.0.at_zero);
        }
        self.0.program.run(square.sqrt(), square)
    }

    #[doc(hidden)]
    pub fn tree(&self) -> &Tree {
        &self.0.tree
    }

    /// As [`Kernel::values`](crate::Kernel::values), by SIMD.
    pub(crate) fn values(&self, squares: &mut [f64]) {
        vector::values(&self.0.program, self.0.at_zero.0, squares);
    }

    /// As [`Kernel::slopes`](crate::Kernel::slopes), by SIMD.
    pub(crate) fn slopes(&self, squares: &mut [f64]) {
        vector::slopes(&self.0.program, squares);
    }
}

impl FromStr for Expression {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let tree = parse::parse(text)?;
        let program = Program::compile(&tree);
        let text = String::from_iter(text.split_whitespace());
        let at_zero = limit::at_zero(&program).ok_or_else(|| {
            Error::invalid("formula", format!("{text} has no finite value or limit at s = 0"))
        })?;
        Ok(Self(Arc::new(Compiled { text, tree, program, at_zero })))
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.text)
    }
}

impl fmt::Debug for Expression {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Expression").field(&self.0.text).finish()
    }
}
