//! A kernel, centers, widths and a tail, turned into rows of the design matrix.
//!
//! Depend on the `rbfnet` crate, which re-exports what is meant for users.
#![allow(missing_docs, reason = "internal to rbfnet")]

mod basis;
mod gradient;
mod normalize;
mod rows;
mod strip;
mod structure;
mod tail;

pub use structure::{Penalty, Tail};
#[doc(hidden)]
pub use {
    basis::Basis,
    rows::DesignRows,
    strip::Strip,
    structure::{
        SQUARE_COPIES, SUMMARY_COPIES, Structure, Undetermined, fold_terms, independent_terms,
    },
    tail::Polynomials,
};
