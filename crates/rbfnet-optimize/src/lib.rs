//! From a surrogate to a decision: a first design, what matters, the best point, and the runs to make next.
//!
//! This crate uses only the public API of the others. Depend on the `rbfnet` crate, which re-exports it.

mod descent;
mod design;
mod history;
mod improvement;
mod minimize;
mod normal;
mod optimizer;
mod planner;
mod prediction;
mod refit;
mod search;
mod sensitivity;
mod space;
mod surrogate;

pub use history::Run;
pub use minimize::{Minimizer, Minimum, minimize};
pub use optimizer::{Optimizer, Optimum};
pub use sensitivity::{Sensitivity, SobolIndex};
pub use space::{Points, Space};
