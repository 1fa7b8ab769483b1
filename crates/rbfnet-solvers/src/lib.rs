//! The [`Solver`] trait and its methods, each written once over any backend.
//!
//! Rows are folded into a summary, the summary and a penalty make a scaled [`System`], and a solver
//! factorizes that. A system too large to store is an [`Operator`], which a solver iterates on. This crate owns the feature flags for methods.
//!
//! Depend on the `rbfnet` crate, which re-exports what is meant for users.

pub mod conformance;
mod dense;
mod extended;
mod kriging;
mod least_squares;
mod methods;
mod operator;
mod penalty;
mod route;
mod solver;
mod square;
mod summary;
mod system;
mod whitened;

pub use methods::Auto;
#[cfg(feature = "cg")]
pub use methods::Cg;
#[cfg(feature = "normal")]
pub use methods::Normal;
#[cfg(feature = "qr")]
pub use methods::Qr;
#[cfg(feature = "svd")]
pub use methods::Svd;
pub use operator::{Entries, Iterate, Operator, OperatorSystem};
pub use solver::{Factorization, Form, Solver};
pub use system::System;
#[doc(hidden)]
pub use {
    dense::{Algebra, DEFAULT_MEMORY, PivotedQr, Triangle},
    kriging::Kriging,
    least_squares::{LeastSquares, LeastSquaresSolution, residual_lengths},
    methods::{METHOD_FEATURES, TextbookInverse, compiled_methods},
    operator::{Convergence, DEFAULT_TOLERANCE, Implicit, ImplicitSolution},
    penalty::Penalty,
    route::{Routes, SQUARE_COPIES, SquareSize, only_iterates},
    solver::Diagnostics,
    square::{Projected, Square, SquareSolution},
    summary::{Layout, Summary},
};
