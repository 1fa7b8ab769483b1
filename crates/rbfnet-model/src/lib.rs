//! The [`Builder`], the fitted [`Network`], its [`Report`] and its file.
//!
//! Depend on the `rbfnet` crate, which re-exports what is meant for users.

mod assess;
mod builder;
mod file;
mod fit;
mod nearest;
mod network;
mod options;
mod registry;

pub use assess::comparison::{Comparison, Sweep, Trial};
pub use assess::cross_validation::{CrossValidation, Folds};
pub use assess::evaluation::{ClassMetrics, Evaluation, RegressionMetrics, TargetMetrics};
pub use assess::explanation::{Effect, Explanation, Importance};
pub use builder::Builder;
pub use fit::Incremental;
pub use network::Network;
pub use network::Runs;
pub use network::component::Component;
pub use network::component_report::{ComponentReport, Length};
pub use network::formula::Polynomial;
pub use network::left_out::Residual;
pub use network::mask::Mask;
pub use network::predictor::Predictor;
pub use network::report::{HeldOutFit, Report, Requested, SolverReport, TrainingFit};
pub use network::variogram::Variogram;
pub use registry::Registry;
#[doc(hidden)]
pub use {
    assess::{cross_validation::USUAL_INTERVAL, ranking::Curves},
    file::write_atomically,
    nearest::NearestFits,
    network::{
        Classes, NetworkParts, compute::Quantity, input_check::InputCheck, left_out::Predictions,
    },
    options::{MODEL_OPTIONS, ModelOption},
    rbfnet_tune::Link,
};
