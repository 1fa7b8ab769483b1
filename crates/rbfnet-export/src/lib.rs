//! A fitted network as C source or as an ONNX graph, to predict where rbfnet does not run.
//!
//! Both take a number for each feature: a category is its place among the sorted categories, a date is
//! seconds since 1970, and NaN is a missing value. Both give the targets, or the classes' probabilities.
//!
//! All arithmetic is in double precision. A smooth fit has large weights that cancel, so single precision
//! can lose every digit of it.
//!
//! Depend on the `rbfnet` crate, which re-exports what is meant for users.

mod c;
mod derivative;
mod file;
mod formulas;
mod onnx;
mod term;

pub use c::{c_header, c_source};
pub use file::Export;
pub use onnx::onnx_graph;
