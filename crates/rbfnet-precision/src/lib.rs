//! One problem in single and in double-double precision, from the kernel to the weights.
//!
//! Only comparisons use this: for their rows in those precisions, and for the reference that they
//! measure all rows against.
//!
//! Depend on the `rbfnet` crate, which re-exports what is meant for users.
#![allow(missing_docs, reason = "internal to rbfnet")]

mod dense;
mod design;
mod methods;
mod problem;
mod reference;
mod summary;
mod system;

use rbfnet_core::named_options;
use rbfnet_kernels::{Extended, Real};

#[doc(hidden)]
pub use {
    design::Design,
    problem::{Equations, Problem, Solved, TEXTBOOK_INVERSE},
    reference::Reference,
};

named_options! {
    /// The arithmetic of a comparison's kernel, factorization and predictions.
    Precision, "precision" {
        /// `f64`, with 16 digits, as in every fit.
        Double = "double",
        /// `f32`, with 7 digits.
        Single = "single",
        /// Double-double, with 31 digits.
        Extended = "extended",
    }
}

/// In units of a precision's epsilon, as for the solvers of a fit.
const RANK_CUTOFF: f64 = 16.0;
/// What does the algebra in these precisions, in place of a backend.
#[doc(hidden)]
pub const BACKEND: &str = "generic";

fn cutoff<T: Real>() -> f64 {
    RANK_CUTOFF * T::EPSILON
}

#[doc(hidden)]
impl Precision {
    /// The distance from 1 to the next number.
    pub fn epsilon(self) -> f64 {
        match self {
            Self::Single => <f32 as Real>::EPSILON,
            Self::Double => f64::EPSILON,
            Self::Extended => <Extended as Real>::EPSILON,
        }
    }

    /// A singular value below this share of the largest counts as zero.
    pub fn cutoff(self) -> f64 {
        RANK_CUTOFF * self.epsilon()
    }
}
