//! Choosing all that the options of a fit leave open. `docs/tuning.md` describes it for users, and
//! `search.rs` is the place to start reading.
//!
//! Depend on the `rbfnet` crate, which re-exports what is meant for users.

mod adam;
mod blend;
mod calibration;
mod candidate;
mod centers;
mod choices;
mod cost;
mod curve;
mod descend;
mod frame;
mod gradients;
mod ground;
mod groups;
mod guard;
mod learn;
mod left_out;
mod limits;
mod link;
mod options;
mod parallel;
mod projection;
mod proposers;
mod race;
mod score;
mod search;
mod split;
mod study;
mod unlike;
mod validation;

pub use link::Link;
pub use options::{Bounds, Centers, Loss, Ridge, Scale, Search, Width};
#[doc(hidden)]
pub use {
    calibration::{Calibration, probabilities},
    centers::{Placed, Placement},
    choices::Choices,
    curve::Curve,
    gradients::{Equations as GradientEquations, Gradients, Noise, search_with_gradients},
    groups::Grouping,
    guard::{Guard, Pilot},
    left_out::{Factors, LeftOut, Problem, spectrum::ridge_by_gcv},
    search::{Findings, search},
    study::Arrival,
    unlike::alike_targets,
    validation::{Estimate, Measured, Validation},
};
