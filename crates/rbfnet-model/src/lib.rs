//! The [`Builder`], the fitted [`Network`], its [`Report`] and its file.
//!
//! Depend on the `rbfnet` crate, which re-exports what is meant for users.

mod builder;
mod compare;
mod coverage;
mod dataset;
mod evaluation;
mod file;
mod fit;
mod labels;
mod network;
mod options;
mod registry;
mod report;
mod schema;
mod uncertainty;
mod warning;

pub use builder::Builder;
pub use compare::{Comparison, Trial};
pub use dataset::Dataset;
pub use evaluation::{ClassMetrics, Evaluation, RegressionMetrics, TargetMetrics};
#[doc(hidden)]
pub use file::write_atomically;
pub use labels::Labels;
pub use network::Network;
pub use options::{Centers, Ridge, Scale, Width};
pub use registry::Registry;
pub use report::{Report, Requested, SolverReport, TrainingFit};
pub use warning::Warning;
