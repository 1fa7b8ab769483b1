//! Measuring a network's errors, and comparing solvers.

pub(crate) mod comparison;
pub(crate) mod cross_validation;
mod drawn;
pub(crate) mod evaluation;
pub(crate) mod evaluator;
pub(crate) mod explanation;
mod left_out;
pub(crate) mod ranking;
