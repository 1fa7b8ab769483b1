//! From a surrogate to a decision: a first design, what matters, the best point, and the runs to make next.
//!
//! This crate uses only the public API of the others. Depend on the `rbfnet` crate, which re-exports it.

mod design;
mod sensitivity;
mod space;
mod surrogate;

pub use sensitivity::{Sensitivity, SobolIndex};
pub use space::{Points, Space};
