//! The choices that shape a network beyond its centers and widths.
//!
//! Depend on the `rbfnet` crate, which re-exports what is meant for users.

mod structure;

pub use structure::{Penalty, Tail};
#[doc(hidden)]
pub use structure::{Structure, independent_terms};
