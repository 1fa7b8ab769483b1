//! Where the centers go and how wide they are: the [`CenterSelector`] and [`WidthRule`] traits,
//! and the built-in ones.
//!
//! Depend on the `rbfnet` crate, which re-exports what is meant for users.

pub mod conformance;
mod context;
mod selectors;
mod widths;

pub use context::{Context, Selection};
pub use selectors::{
    CenterSelector, FarthestPoint, Grid, KMeans, KMeansPerClass, RandomRows, Silhouette, Uniform,
};
pub use widths::{Cluster, Lengths, Neighbors, Spacing, WidthRule};
#[doc(hidden)]
pub use {selectors::farthest_points, widths::neighbor_distances};
