//! A plan as equations, and their solution.

use rbfnet_core::{Error, Matrix, Result, Sites};
use rbfnet_design::{Basis, DesignRows, SUMMARY_COPIES, Structure};
use rbfnet_solvers::{
    Algebra, Diagnostics, Layout, LeastSquares, LeastSquaresSolution, Penalty, Solver, Square,
    residual_lengths,
};

use super::{Plan, Training};

/// The equations for the weights: a square system if every site has a center and the penalty is the
/// kernel's, and least squares otherwise.
pub(crate) struct Problem<'a> {
    pub plan: &'a Plan,
    pub training: &'a Training<'a>,
    pub structure: Structure,
    pub kernel_penalty: bool,
    /// What is taken off each target, and given back to the tail's constant.
    pub offsets: Vec<f64>,
}

pub(crate) struct Solved {
    /// A row for each column of the design matrix, for the targets less their offsets.
    pub weights: Matrix,
    pub diagnostics: Diagnostics,
    pub refined: bool,
    /// The weighted training error of each output.
    pub rmse: Vec<f64>,
    pub least_squares: Option<(LeastSquares, LeastSquaresSolution)>,
}

impl<'a> Problem<'a> {
    /// If `center`, the targets' means are taken off where a constant can give them back, which also
    /// fits a constant target exactly.
    pub fn new(
        plan: &'a Plan,
        training: &'a Training,
        structure: Structure,
        center: bool,
    ) -> Result<Self> {
        let means = &training.target_profile.mean;
        let offsets = if center { plan.basis.offsets(means) } else { vec![0.0; means.len()] };
        let kernel_penalty = structure.uses_kernel_penalty(&plan.basis, plan.sites.is_some())?;
        Ok(Self { plan, training, structure, kernel_penalty, offsets })
    }

    /// The sites, if the system is square.
    pub fn square_sites(&self) -> Option<&Sites> {
        self.plan.sites.as_ref().filter(|_| self.kernel_penalty)
    }

    pub fn nuggets(&self, sites: &Sites) -> Vec<f64> {
        sites.weights.iter().map(|weight| self.plan.ridge / weight).collect()
    }

    pub fn solve(&self, solver: &dyn Solver, refine: bool, algebra: &Algebra) -> Result<Solved> {
        let (basis, training) = (&self.plan.basis, self.training);
        let (features, targets) = (training.features(), training.targets());
        let rows = DesignRows {
            basis,
            features,
            targets,
            offsets: &self.offsets,
            weights: training.weights(),
        };
        let total_weight = training.profile.total_weight;

        let Some(sites) = self.square_sites() else {
            let problem =
                equations(basis, self.structure, self.plan.ridge, targets.columns(), algebra)?
                    .tuned(self.plan.ridge_is_tuned);
            return Solved::least_squares(problem, &rows, total_weight, solver, refine, algebra);
        };
        let source = DesignRows {
            features: sites.points.view(),
            targets: sites.targets.view(),
            weights: None,
            ..rows
        };
        let definite = self.structure.has_minimum_tail(&*basis.kernel);
        let square = Square {
            source: &source,
            tail: basis.tail.len(),
            nuggets: &self.nuggets(sites),
            definite,
            algebra,
        };
        let solution = square.solve(solver)?;
        let better = if refine { square.refine(&solution)? } else { None };
        let (refined, weights) = (better.is_some(), better.unwrap_or(solution.weights));
        let rmse = root_means(residual_lengths(&rows, &weights, algebra)?, total_weight)?;
        Ok(Solved {
            weights,
            diagnostics: solution.diagnostics,
            refined,
            rmse,
            least_squares: None,
        })
    }
}

/// The least-squares problem of a basis with fewer centers than rows, if there is memory for it.
pub(super) fn equations(
    basis: &Basis,
    structure: Structure,
    ridge: f64,
    outputs: usize,
    algebra: &Algebra,
) -> Result<LeastSquares> {
    algebra.reserve("a least-squares fit", SUMMARY_COPIES, basis.columns() + outputs)?;
    let penalty = if ridge > 0.0 { structure.penalty(basis)? } else { Penalty::default() };
    let layout = Layout::kernels(basis.centers().rows(), basis.tail.len());
    Ok(LeastSquares::new(layout, ridge, penalty, algebra.clone()))
}

impl Solved {
    pub fn least_squares(
        problem: LeastSquares,
        rows: &dyn rbfnet_core::RowSource,
        total_weight: f64,
        solver: &dyn Solver,
        refine: bool,
        algebra: &Algebra,
    ) -> Result<Self> {
        let solution = problem.solve(rows, solver)?;
        let better = if refine { problem.refine(rows, &solution)? } else { None };
        let (refined, weights) =
            (better.is_some(), better.unwrap_or_else(|| solution.weights.clone()));
        let summarized = solution.summary.residual_lengths(&weights, algebra).into_iter();
        let accurate =
            summarized.map(|(length, accurate)| accurate.then_some(length)).collect::<Option<_>>();
        let lengths = accurate.map_or_else(|| residual_lengths(rows, &weights, algebra), Ok)?;
        let (rmse, diagnostics) =
            (root_means(lengths, total_weight)?, solution.diagnostics.clone());
        Ok(Self { weights, diagnostics, refined, rmse, least_squares: Some((problem, solution)) })
    }
}

pub(super) fn root_means(lengths: Vec<f64>, total_weight: f64) -> Result<Vec<f64>> {
    let root_mean =
        |length: f64| Some(length / total_weight.sqrt()).filter(|rmse| rmse.is_finite());
    let overflow = || Error::Overflow { what: "the training error".into() };
    lengths.into_iter().map(|length| root_mean(length).ok_or_else(overflow)).collect()
}
