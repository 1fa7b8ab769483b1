//! Rows as users have them, and how they become the numbers that a network sees.
//!
//! Depend on the `rbfnet` crate, which re-exports what is meant for users.

mod dataset;
#[doc(hidden)]
pub mod date;
mod holdout;
mod labels;
#[doc(hidden)]
pub mod names;
#[doc(hidden)]
pub mod schema;
mod warning;

pub use dataset::Dataset;
#[doc(hidden)]
pub use dataset::{Targets, classes_of, numeric_targets};
pub use labels::{ClassWeight, Labels};
pub use warning::Warning;
