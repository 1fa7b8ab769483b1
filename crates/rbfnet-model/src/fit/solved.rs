//! The weights of one component, with what its solver found on the way.

use rbfnet_core::{Error, Matrix, Result};
use rbfnet_design::Basis;
use rbfnet_solvers::{Diagnostics, LeastSquares, LeastSquaresSolution};
use rbfnet_tune::{Factors, Problem};

use super::Plan;

/// The functions to find weights for, and how those are penalized.
#[derive(Clone)]
pub(crate) struct Unknowns {
    /// The plan's, with those terms of its tail that the rows determine.
    pub basis: Basis,
    /// The other terms.
    pub dropped: Vec<Vec<usize>>,
    pub ridge: f64,
}

pub(crate) struct Solved {
    pub unknowns: Unknowns,
    pub solution: Solution,
}

pub(crate) struct Solution {
    /// A row for each column of the design matrix, for the targets less their offsets.
    pub weights: Matrix,
    pub diagnostics: Diagnostics,
    pub refined: bool,
    /// The Euclidean length of each output's weighted residuals.
    pub residuals: Vec<f64>,
    pub factors: Factors,
}

impl Solved {
    /// What left-out residuals are made from.
    pub fn problem<'a>(&'a self, plan: &'a Plan) -> Problem<'a> {
        let Solution { weights, factors, .. } = &self.solution;
        Problem {
            basis: &self.unknowns.basis,
            ridge: plan.ridge,
            offsets: &plan.offsets,
            weights,
            factors,
        }
    }
}

impl Solution {
    pub fn least_squares(&self) -> Option<&(LeastSquares, LeastSquaresSolution)> {
        if let Factors::LeastSquares(factors) = &self.factors { Some(factors) } else { None }
    }

    /// The training error of each output, on rows of this total weight.
    pub fn rmse(&self, total_weight: f64) -> Result<Vec<f64>> {
        let root_mean =
            |length: &f64| Some(length / total_weight.sqrt()).filter(|rmse| rmse.is_finite());
        let overflow = || Error::Overflow { what: "the training error".into() };
        self.residuals.iter().map(|length| root_mean(length).ok_or_else(overflow)).collect()
    }
}
