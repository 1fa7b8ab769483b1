//! Sums of a radial kernel over many sources: directly, and by a fast multipole method.
//!
//! The method needs only the kernel's values (Fong and Darve, 2009). Space is cut into boxes. The
//! kernel between two boxes that are apart is replaced by a Chebyshev series, so that the sources of
//! one act on the other through a few moments. Boxes that touch are cut again, or summed directly.
//!
//! Depend on the `rbfnet` crate, which re-exports what is meant for users.
#![allow(missing_docs, reason = "internal to rbfnet")]

mod boxes;
mod direct;
mod multipole;
mod products;
mod series;
mod symmetric;
mod translation;

pub use boxes::Reach;
pub use direct::{Order, Radial};
pub use multipole::{FastSum, Field};
pub use symmetric::DirectSum;

/// In more dimensions than this, a box has too many neighbors and a series too many terms.
pub const MOST_DIMENSIONS: usize = 3;

/// A point, or the position of a box. The axes that the data lack hold zero.
type Triple<T> = [T; MOST_DIMENSIONS];
