//! Assessing a large basis on sites set aside, where an eigendecomposition would cost too much.

use rbfnet_core::{Matrix, Result, Sites};
use rbfnet_design::{Basis, DesignRows};
use rbfnet_solvers::{Form, Layout, LeastSquares, Summary};

use crate::loss::Assessment;
use crate::validator::{Validator, WORTHWHILE, descend};

/// A fifth of the sites is set aside, but no more than this many.
const MOST_HELD_OUT: usize = 4000;
/// Ridges are tried in steps of this factor, this many times at most.
const RIDGE_STEP: f64 = 4.0;
const RIDGE_STEPS: i32 = 8;

pub(crate) struct Holdout {
    pub training: Sites,
    pub held_out: Sites,
}

/// A fit to the training sites, and how it did on the others.
pub(crate) struct HoldoutFit {
    pub assessment: Assessment,
    /// Those of the training sites.
    pub residuals: Matrix,
    /// Those of the others.
    pub held_out: Matrix,
}

/// The fit at one ridge.
struct Trial {
    assessment: Assessment,
    coefficients: Matrix,
    held_out: Matrix,
}

impl Holdout {
    /// Splits sites that are in random order. The first ones stay in training, since other searches
    /// have seen them.
    pub fn new(sites: &Sites) -> Self {
        let kept = sites.len() - (sites.len() / 5).min(MOST_HELD_OUT);
        Self {
            training: sites.first(kept),
            held_out: sites.select(&Vec::from_iter(kept..sites.len())),
        }
    }

    /// Fits `basis`, with the best ridge `near` the given one unless that is fixed.
    pub fn assess(&self, validator: &Validator, basis: &Basis, near: f64) -> Result<HoldoutFit> {
        let algebra = &validator.algebra;
        let offsets = basis.offsets(&self.training.target_means());
        let summary = Summary::of(
            &DesignRows::of_sites(basis, &self.training, &offsets),
            Form::Gram,
            algebra,
        )?;
        let layout = Layout::kernels(basis.centers().rows(), basis.tail.len());
        let penalty = validator.structure.penalty(basis)?;
        let residuals = |sites: &Sites, coefficients: &Matrix| {
            let fitted = basis.evaluate(sites.points.view(), coefficients);
            Matrix::from_fn(sites.len(), offsets.len(), |i, j| {
                sites.targets[(i, j)] - offsets[j] - fitted[(i, j)]
            })
        };
        let attempt = |step: i32| {
            let ridge = validator.ridge.unwrap_or(near * RIDGE_STEP.powi(step));
            let problem = LeastSquares::new(layout, ridge, penalty.clone(), algebra.clone());
            let coefficients = problem.solve_damped(&summary)?.transposed();
            let held_out = residuals(&self.held_out, &coefficients);
            let assessment = validator.loss.assessment(&self.held_out, &held_out, ridge);
            Ok(Trial { assessment, coefficients, held_out })
        };
        let reach = if validator.ridge.is_some() { 0 } else { RIDGE_STEPS };
        let loss = |trial: &Trial| trial.assessment.loss;
        let Trial { assessment, coefficients, held_out } =
            descend(attempt(0)?, reach, WORTHWHILE, loss, |step, _| attempt(step))?;
        Ok(HoldoutFit { assessment, residuals: residuals(&self.training, &coefficients), held_out })
    }
}
