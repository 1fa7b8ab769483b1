//! Choosing a network's kernel, scaling, centers, widths and ridge: by the rules that the user
//! gave, and by searches on the targets for the rest. `docs/tuning.md` describes the searches.
//!
//! Depend on the `rbfnet` crate, which re-exports what is meant for users.

mod choices;
mod cost;
mod exact;
mod forward;
mod geometry;
mod grow;
mod holdout;
mod learn_widths;
mod likelihood;
mod limits;
mod local;
mod loss;
mod move_centers;
mod neighborhoods;
mod options;
mod parallel;
mod path;
mod projection;
mod rare;
mod search;
mod shape;
mod spectrum;
mod tuner;
mod validation;
mod validator;

pub use options::{Centers, Ridge, Scale, Width};
#[doc(hidden)]
pub use {
    choices::Choices,
    geometry::LearntWarp,
    loss::{Estimate, probabilities},
    spectrum::ridge_by_gcv,
    tuner::Found,
    validation::{Measured, Tuned, Validation, tune},
};
