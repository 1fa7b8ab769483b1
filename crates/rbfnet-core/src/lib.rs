//! What every part of rbfnet shares: matrices, errors, the [`Backend`] trait, sources of rows,
//! SIMD distances, a k-d tree, progress and cancellation.
//!
//! Depend on the `rbfnet` crate, which re-exports what is meant for users.

mod backend;
mod catalog;
mod column;
mod convert;
mod data;
mod distance;
mod error;
mod matrix;
mod monitor;
mod named;
mod random;
mod remedy;
mod rows;
mod scaling;
mod sites;
#[doc(hidden)]
pub mod text;
mod tree;
#[doc(hidden)]
pub mod vector;
mod view;
mod violation;

pub use backend::{Backend, EigenFactors, LuFactors, SvdFactors};
pub use column::Column;
pub use data::Data;
pub use distance::Distance;
pub use error::{Error, Result};
pub use matrix::Matrix;
pub use monitor::{Monitor, Progress};
pub use random::Random;
pub use view::{MatrixView, MatrixViewMut};
pub use violation::Violation;
#[doc(hidden)]
pub use {
    catalog::{Catalog, Listing},
    column::{Notation, Values, Zone},
    data::DataCases,
    distance::PointSet,
    remedy::Remedy,
    rows::{RowPasses, RowSource, reduce_ranges, sum_over_ranges},
    scaling::{Profile, Scaling},
    sites::Sites,
    tree::{KdTree, Neighbor},
};
