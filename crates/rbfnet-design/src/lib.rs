//! A kernel, centers, widths and a tail, turned into rows of the design matrix.
//!
//! Depend on the `rbfnet` crate, which re-exports what is meant for users.
#![allow(missing_docs, reason = "internal to rbfnet")]

mod basis;
mod fast;
mod gradient;
mod hessian;
mod local;
mod normalize;
mod operator;
mod rows;
mod slopes;
mod stable;
mod stencils;
mod strip;
mod structure;
mod tail;

pub use fast::Summation;
pub use stable::BasisKind;
pub use stencils::{Coefficient, DifferentialOperator, SparseMatrix, Stencils};
pub use structure::{Penalty, Tail};
#[doc(hidden)]
pub use {
    basis::Basis,
    fast::FastNetwork,
    local::{Locator, Neighborhood},
    operator::KernelOperator,
    rbfnet_summation::{MOST_DIMENSIONS, Order, Radial},
    rows::DesignRows,
    slopes::{SlopeRows, Slopes},
    stable::{Combined, Series, StableBasis, is_gaussian},
    strip::Strip,
    structure::{SUMMARY_COPIES, Structure, fold_terms, independent_terms},
    tail::Polynomials,
};
