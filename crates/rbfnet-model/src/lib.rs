//! The [`Builder`], the fitted [`Network`], its [`Report`] and its file.
//!
//! Depend on the `rbfnet` crate, which re-exports what is meant for users.

mod builder;
mod compare;
mod coverage;
mod cross_validation;
mod evaluation;
mod evaluator;
mod file;
mod fit;
mod network;
mod predictor;
mod registry;
mod report;
mod scrutiny;
mod uncertainty;

pub use builder::Builder;
pub use compare::{Comparison, Trial};
pub use cross_validation::{CrossValidation, Folds};
pub use evaluation::{ClassMetrics, Evaluation, RegressionMetrics, TargetMetrics};
pub use fit::Incremental;
pub use network::Network;
pub use predictor::Predictor;
pub use registry::Registry;
pub use report::{HeldOutFit, Report, Requested, SolverReport, TrainingFit};
#[doc(hidden)]
pub use {evaluator::Evaluator, file::write_atomically, scrutiny::Scrutiny};
