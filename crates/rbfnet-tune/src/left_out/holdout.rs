//! Assessing a least-squares fit on sites set aside, where an eigendecomposition would cost too much.

use rbfnet_core::{Matrix, Result, Sites};
use rbfnet_design::{Basis, DesignRows};
use rbfnet_solvers::{Form, Layout, LeastSquares, Summary};

use super::validator::{Assessment, RIDGE_REACH, RIDGE_STEP, Validator};
use crate::descend::{WORTHWHILE, descend};
use crate::split::Split;
use crate::study::less;

pub(crate) struct Holdout {
    pub training: Sites,
    pub held_out: Sites,
}

/// A fit to the training sites, and how it did on the others.
pub(crate) struct HoldoutFit {
    pub assessment: Assessment,
    /// A row for each output.
    pub coefficients: Matrix,
    /// What it predicts at the sites set aside.
    pub predicted: Matrix,
}

impl Holdout {
    /// Splits sites that are in random order. The first ones stay in training, since likelihood has seen
    /// them.
    pub fn new(sites: &Sites) -> Self {
        let kept = sites.len() - Split::withheld_of(sites.len());
        Self {
            training: sites.first(kept),
            held_out: sites.select(&Vec::from_iter(kept..sites.len())),
        }
    }

    /// Fits `basis`, with the best ridge `near` the given one unless that is fixed.
    pub fn assess(&self, validator: &Validator, basis: &Basis, near: f64) -> Result<HoldoutFit> {
        let algebra = &validator.algebra;
        let offsets = basis.offsets(&self.training.target_means());
        let rows = DesignRows::of_sites(basis, &self.training, &offsets);
        let summary = Summary::of(&rows, Form::Gram, algebra)?;
        let layout = Layout::kernels(basis.centers().rows(), basis.tail.len());
        let penalty = validator.structure.penalty(basis)?;
        let attempt = |step: i32| {
            let ridge = validator.ridge.unwrap_or(near * RIDGE_STEP.powi(step));
            let problem = LeastSquares::new(layout, ridge, penalty.clone(), algebra.clone());
            let coefficients = basis.coefficients(&problem.solve_damped(&summary)?, &offsets);
            let predicted = basis.evaluate(self.held_out.points.view(), &coefficients);
            let residuals = less(&self.held_out.targets, &predicted);
            let assessment = validator.assessment(&self.held_out, &residuals, ridge);
            Ok(HoldoutFit { assessment, coefficients, predicted })
        };
        let reach = if validator.ridge.is_some() { 0 } else { RIDGE_REACH };
        descend(attempt(0)?, reach, WORTHWHILE, |fit| fit.assessment.loss, |step, _| attempt(step))
    }
}
