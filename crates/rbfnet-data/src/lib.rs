//! Rows as users have them, and how they become the numbers that a network sees.
//!
//! [`Batches`] are read once by a survey, which gives the schema that encodes them and the sample
//! that searches see. Later passes get them as encoded blocks.
//!
//! Depend on the `rbfnet` crate, which re-exports what is meant for users.
#![allow(missing_docs, reason = "most of it serves only the other crates of rbfnet")]

mod batches;
mod block;
mod blocks;
mod coordinates;
mod dataset;
#[doc(hidden)]
pub mod date;
mod embedding;
mod gradients;
mod holdout;
mod labels;
#[doc(hidden)]
pub mod names;
mod of_targets;
mod repeats;
mod sample;
#[doc(hidden)]
pub mod schema;
mod shaping;
mod substitutions;
mod survey;
mod warning;
#[doc(hidden)]
pub mod zones;

pub use batches::Batches;
pub use coordinates::Anisotropy;
pub use dataset::Dataset;
pub use labels::{ClassWeight, Labels};
pub use shaping::{Transform, Warp};
pub use warning::Warning;
#[doc(hidden)]
pub use {
    batches::for_each_checked,
    block::Block,
    blocks::{Blocks, for_each_slice},
    coordinates::{Coordinates, MOST_ELONGATED, NumericColumn},
    dataset::{Targets, check_counts, classes_of},
    embedding::{Embedding, Part},
    gradients::{GradientsOf, gradient_name},
    holdout::Holdout,
    of_targets::OfTargets,
    sample::{FEW_ROWS, SAMPLE_ROWS, Sample},
    shaping::{Period, Shaping},
    substitutions::Substitutions,
    survey::{Drawn, Encoding, Sampling, Survey, Surveyed, is_mark, ordinary_range},
};
