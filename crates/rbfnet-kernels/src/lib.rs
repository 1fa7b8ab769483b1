//! The [`Kernel`] trait, the built-in kernels, formulas, and the vector `exp` and `ln` that they run on.
//!
//! Depend on the `rbfnet` crate, which re-exports what is meant for users.

mod builtin;
pub mod conformance;
mod definiteness;
mod derivatives;
mod expression;
mod formula;
mod kernel;
mod lanes;
mod parameters;
mod real;
mod registry;

pub use builtin::{
    Cubic, Gaussian, InverseMultiquadric, InverseQuadratic, Linear, Logistic, Matern12, Matern32,
    Matern52, Multiquadric, Quintic, ThinPlate, Wendland,
};
pub use expression::Expression;
pub use formula::Formula;
pub use kernel::{Definiteness, Kernel};
pub use lanes::{exp_in_place, ln_in_place};
pub use parameters::Parameters;
#[doc(hidden)]
pub use {
    definiteness::{HIGHEST_DIMENSION, first_failure},
    derivatives::{Derivatives, check_smoothness, smoothness},
    expression::syntax,
    kernel::can_be_negative,
    real::{Extended, Real},
    registry::KernelRegistry,
};
