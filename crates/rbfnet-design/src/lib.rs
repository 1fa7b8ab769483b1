//! A kernel, centers, widths and a tail, turned into rows of the design matrix.
//!
//! Nothing here is for users: depend on the `rbfnet` crate.
#![allow(missing_docs, reason = "internal to rbfnet")]

mod basis;
mod gradient;
mod normalize;
mod rows;
mod strip;
mod tail;

#[doc(hidden)]
pub use {basis::Basis, rows::DesignRows, strip::Strip, tail::Polynomials};
