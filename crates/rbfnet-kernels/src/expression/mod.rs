//! A profile as a formula in `s`.
//!
//! The text is parsed into a tree, and that is compiled into a [`Program`]. One interpreter runs it
//! on every kind of number: floats of three precisions, SIMD vectors, and either with derivatives.

mod arithmetic;
mod jet;
mod limit;
mod near;
mod parse;
mod program;
mod series;
mod tree;
mod vector;

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use arithmetic::Dual;
use jet::Jet;
use limit::Limit;
use program::Program;
use rbfnet_core::{Error, Result};
use tree::Tree;

use crate::{Extended, Real};

/// Below this `s`, the derivatives of a smooth kernel cancel, so they are computed in double-double.
pub(crate) const CANCELS: f64 = 0.01;

/// The parts of a parsed formula, for writing it in another language.
pub mod syntax {
    pub use super::arithmetic::{Function, Operator};
    pub use super::tree::{Binary, Leaf, Tree, Unary};
}

/// A formula in the scaled distance `s`, made by [`str::parse`].
///
/// It may use numbers, `pi`, `+ - * / ^`, parentheses, `exp ln log sqrt abs sin cos atan sinh cosh tanh erf`, and
/// `min` and `max` of two arguments, in at most 1,000 characters and 32 levels of nesting. Where it has no value
/// at 0, as `(1-cos(s))/s^2`, its limit is taken, and its power series near 0. A clone is cheap.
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

    /// The exact second derivative at `s >= 0`. At 0 it is the limit, if there is one.
    pub fn second_derivative(&self, s: f64) -> f64 {
        /// So near to 0, a derivative that has a limit has reached it.
        const LEAST: f64 = 1e-40;
        if s < CANCELS { self.jet(Extended::from(s.max(LEAST)))[2].0 } else { self.jet(s)[2] }
    }

    /// The value and the first three derivatives at `s > 0`, with every step in that precision.
    pub(crate) fn jet<T: Real>(&self, s: T) -> [T; 4] {
        let (distance, square) = Jet::variables(s);
        self.0.program.run(distance, square).0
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
        let tree = near::mended(parse::parse(text)?);
        let text = String::from_iter(text.split_whitespace());
        let Limit { value: at_zero, reach } =
            limit::at_zero(&Program::compile(&tree)).ok_or_else(|| {
                Error::invalid("formula", format!("{text} has no finite value or limit at s = 0"))
            })?;
        let limit = Tree::Leaf(tree::Leaf::Number(at_zero));
        let tree = if reach > 0.0 { Tree::Near(reach, limit.into(), tree.into()) } else { tree };
        let program = Program::compile(&tree);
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
