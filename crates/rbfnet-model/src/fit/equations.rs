//! A plan and its rows as equations for the weights, and their solution.

use rbfnet_core::{Error, Matrix, MatrixView, Result, RowPasses, Scaling, Sites};
use rbfnet_data::{Blocks, Sample};
use rbfnet_design::{Basis, DesignRows, Undetermined, independent_terms};
use rbfnet_solvers::{
    Algebra, Diagnostics, Form, Layout, LeastSquares, LeastSquaresSolution, Penalty, Solver,
    Square, SquareSolution, Summary, residual_lengths,
};
use rbfnet_tune::ridge_by_gcv;

use super::passes::{DesignPasses, summarize};
use super::{Figures, Plan, RidgeOrigin, Tally};

/// Of this many times the rows of the sample, a pass costs enough to try a method on the sample first.
const WORTH_A_TRIAL: usize = 4;

#[derive(Clone)]
pub(crate) struct Equations<'a> {
    plan: &'a Plan,
    unknowns: Unknowns,
    system: System<'a>,
}

/// The functions to find weights for, and how those are penalized.
#[derive(Clone)]
pub(crate) struct Unknowns {
    /// The plan's, with those terms of its tail that the rows determine.
    pub basis: Basis,
    pub undetermined: Undetermined,
    pub ridge: f64,
}

#[derive(Clone)]
enum System<'a> {
    /// A center on every site, under the kernel penalty.
    Square { sites: &'a Sites, blocks: &'a Blocks<'a> },
    /// Least squares. The `blocks` are there if the rows can be read again.
    Summary { folded: Folded, blocks: Option<&'a Blocks<'a>> },
}

/// What is known before a least-squares solver is tried.
#[derive(Clone, Default)]
pub(crate) struct Folded {
    summary: Option<Summary>,
    /// Why the fastest method failed on the sample, so that the rows were not folded for it.
    refusal: Option<Error>,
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
    pub least_squares: Option<(LeastSquares, LeastSquaresSolution)>,
    pub square: Option<SquareSolution>,
}

impl<'a> Equations<'a> {
    /// Takes a pass over the rows, which are folded for the first method that may succeed.
    pub fn read(
        plan: &'a Plan,
        sample: &Sample,
        blocks: &'a Blocks,
        solver: &dyn Solver,
        algebra: &Algebra,
    ) -> Result<(Self, Figures)> {
        if plan.square_sites()?.is_some() {
            let figures = Figures::read(blocks, &algebra.monitor, |_| Ok(()))?;
            return Ok((Self::unread(plan, sample, blocks, algebra)?, figures));
        }
        let candidates = solver.candidates();
        let fastest = candidates.first().map_or(solver, |fastest| &**fastest);
        let is_worth_a_trial =
            fastest.form() != solver.form() && sample.population >= WORTH_A_TRIAL * sample.rows();
        let refusal = match is_worth_a_trial.then(|| try_on_sample(plan, sample, fastest, algebra))
        {
            Some(Err(Error::Cancelled)) => return Err(Error::Cancelled),
            trial => trial.and_then(Result::err),
        };

        let form = if refusal.is_some() { solver.form() } else { fastest.form() };
        let Tally { figures, summary, terms } = Tally::read(None, plan, blocks, form, algebra)?;
        let (unknowns, summary) = Unknowns::of_summary(plan, &figures, summary, &terms, algebra)?;
        let folded = Folded { summary: Some(summary), refusal };
        let system = System::Summary { folded, blocks: Some(blocks) };
        Ok((Self { plan, unknowns, system }, figures))
    }

    /// Equations that read their rows only when they are solved. The sample determines the tail.
    pub fn unread(
        plan: &'a Plan,
        sample: &Sample,
        blocks: &'a Blocks,
        algebra: &Algebra,
    ) -> Result<Self> {
        let (points, system) = match plan.square_sites()? {
            Some(sites) => (&sites.points, System::Square { sites, blocks }),
            None => {
                plan.reserve_summary(algebra)?;
                let folded = Folded::default();
                (&sample.features, System::Summary { folded, blocks: Some(blocks) })
            }
        };
        Ok(Self { plan, unknowns: Unknowns::at_points(plan, points.view(), algebra)?, system })
    }

    /// The equations of rows that cannot be read again.
    pub fn of_tally(plan: &'a Plan, tally: &Tally, algebra: &Algebra) -> Result<Self> {
        let Tally { figures, summary, terms } = tally;
        let (unknowns, summary) =
            Unknowns::of_summary(plan, figures, summary.clone(), terms, algebra)?;
        let folded = Folded { summary: Some(summary), refusal: None };
        Ok(Self { plan, unknowns, system: System::Summary { folded, blocks: None } })
    }

    /// Weights of zero.
    pub fn unsolved(plan: &Plan) -> Solved {
        let unknowns = Unknowns {
            basis: plan.basis.clone(),
            undetermined: Undetermined::default(),
            ridge: plan.ridge,
        };
        let solution = Solution {
            weights: Matrix::zeros(plan.basis.columns(), plan.offsets.len()),
            diagnostics: Diagnostics::default(),
            refined: false,
            residuals: vec![0.0; plan.offsets.len()],
            least_squares: None,
            square: None,
        };
        Solved { unknowns, solution }
    }

    pub fn unknowns(&self) -> &Unknowns {
        &self.unknowns
    }

    pub fn solve(self, solver: &dyn Solver, refine: bool, algebra: &Algebra) -> Result<Solved> {
        let Self { plan, unknowns, system } = self;
        let basis = &unknowns.basis;
        let passes = |blocks| DesignPasses { basis, offsets: &plan.offsets, blocks };
        let solution = match system {
            System::Square { sites, blocks } => {
                solve_square(plan, sites, &passes(blocks), solver, refine, algebra)?
            }
            System::Summary { folded, blocks } => {
                let problem = unknowns.least_squares(plan, algebra)?;
                let passes = blocks.map(passes);
                let rows = passes.as_ref().map(|passes| passes as &dyn RowPasses);
                solve_least_squares(problem, folded, rows, solver, refine, algebra)?
            }
        };
        Ok(Solved { unknowns, solution })
    }
}

impl Unknowns {
    fn at_points(plan: &Plan, points: MatrixView, algebra: &Algebra) -> Result<Self> {
        let mut basis = plan.basis.clone();
        let undetermined = plan.structure.complete(&mut basis, points, algebra)?;
        Ok(Self { basis, undetermined, ridge: plan.ridge })
    }

    /// Also returns the summary without the columns of the dropped terms.
    fn of_summary(
        plan: &Plan,
        figures: &Figures,
        summary: Summary,
        terms: &Matrix,
        algebra: &Algebra,
    ) -> Result<(Self, Summary)> {
        let undetermined = independent_terms(&mut plan.all_terms(), terms);
        let dropped_terms = &undetermined.dropped;
        let mut basis = plan.basis.clone();
        basis.tail.terms.retain(|term| !dropped_terms.contains(term));
        let is_dropped = |column: usize| {
            let term = column.checked_sub(basis.centers().rows());
            let term = term.and_then(|term| plan.basis.tail.terms.get(term));
            term.is_some_and(|term| dropped_terms.contains(term))
        };
        let kept = Vec::from_iter((0..summary.matrix.rows()).filter(|&column| !is_dropped(column)));
        let summary = summary.select(&kept, algebra);

        // A tuned ridge stands for the rows that it was chosen for. Others need their own.
        let ridge = match plan.ridge_origin {
            RidgeOrigin::Tuned { rows } if rows != figures.rows && summary.form != Form::Gram => {
                let mut factors = Scaling::standard(&figures.targets).factor;
                if plan.schema.classes.is_some() {
                    factors.fill(1.0);
                }
                let penalty = plan.structure.penalty(&basis)?;
                ridge_by_gcv(&basis, &penalty, &summary, figures.rows, factors, algebra)?
            }
            _ => plan.ridge,
        };
        Ok((Self { basis, undetermined, ridge }, summary))
    }

    fn least_squares(&self, plan: &Plan, algebra: &Algebra) -> Result<LeastSquares> {
        let Self { basis, ridge, .. } = self;
        let penalty =
            if *ridge > 0.0 { plan.structure.penalty(basis)? } else { Penalty::default() };
        let layout = Layout::kernels(basis.centers().rows(), basis.tail.len());
        let problem = LeastSquares::new(layout, *ridge, penalty, algebra.clone());
        Ok(problem.tuned(plan.ridge_origin != RidgeOrigin::Given))
    }
}

fn try_on_sample(
    plan: &Plan,
    sample: &Sample,
    solver: &dyn Solver,
    algebra: &Algebra,
) -> Result<()> {
    plan.reserve_summary(algebra)?;
    let algebra = Algebra { monitor: algebra.monitor.silent(), ..algebra.clone() };
    let unknowns = Unknowns::at_points(plan, sample.features.view(), &algebra)?;
    let rows = DesignRows {
        basis: &unknowns.basis,
        features: sample.features.view(),
        targets: sample.targets.view(),
        offsets: &plan.offsets,
        weights: sample.weights.as_deref(),
    };
    unknowns.least_squares(plan, &algebra)?.solve(&rows, solver).map(drop)
}

/// Falls back from candidate to candidate of `solver`, with a pass over the `rows` for each form of
/// summary that is not at hand.
pub(crate) fn solve_least_squares(
    problem: LeastSquares,
    mut folded: Folded,
    rows: Option<&dyn RowPasses>,
    solver: &dyn Solver,
    refine: bool,
    algebra: &Algebra,
) -> Result<Solution> {
    let solution = problem.solve_with(solver, |form| {
        if let Some(refusal) = folded.refusal.take() {
            return Err(refusal);
        }
        match (folded.summary.take_if(|summary| summary.form == form), rows) {
            (Some(summary), _) => Ok(Some(summary)),
            (None, Some(rows)) => summarize(rows, form, algebra).map(Some),
            // From a triangle the normal equations save nothing, so only a solver that has no other
            // form gets them.
            (None, None) if form == Form::Gram && solver.form() == form => {
                Ok(folded.summary.as_ref().map(|summary| summary.to_gram(algebra)))
            }
            (None, None) => Ok(None),
        }
    })?;
    let better = match rows {
        Some(rows) if refine => problem.refine(rows, &solution)?,
        _ => None,
    };
    let refined = better.is_some();
    let weights = better.unwrap_or_else(|| solution.weights.clone());

    // A triangle that was not used up keeps more digits than the Gram matrix made from it.
    let summarized =
        folded.summary.as_ref().unwrap_or(&solution.summary).residual_lengths(&weights, algebra);
    let residuals = match rows {
        Some(rows) if summarized.iter().any(|&(_, is_accurate)| !is_accurate) => {
            residual_lengths(rows, &weights, algebra)?
        }
        _ => summarized.into_iter().map(|(length, _)| length).collect(),
    };
    let diagnostics = solution.diagnostics.clone();
    Ok(Solution {
        weights,
        diagnostics,
        refined,
        residuals,
        least_squares: Some((problem, solution)),
        square: None,
    })
}

fn solve_square(
    plan: &Plan,
    sites: &Sites,
    rows: &DesignPasses,
    solver: &dyn Solver,
    refine: bool,
    algebra: &Algebra,
) -> Result<Solution> {
    let basis = rows.basis;
    let square = Square {
        source: &DesignRows { weights: None, ..DesignRows::of_sites(basis, sites, &plan.offsets) },
        tail: basis.tail.len(),
        nuggets: &plan.nuggets(sites),
        definite: plan.structure.has_minimum_tail(&*basis.kernel),
        algebra,
    };
    let solution = square.solve(solver)?;
    let better = if refine { square.refine(&solution)? } else { None };
    let refined = better.is_some();
    let weights = better.unwrap_or_else(|| solution.weights.clone());
    let residuals = residual_lengths(rows, &weights, algebra)?;
    Ok(Solution {
        weights,
        diagnostics: solution.diagnostics.clone(),
        refined,
        residuals,
        least_squares: None,
        square: Some(solution),
    })
}

impl Solution {
    /// The training error of each output, on rows of this total weight.
    pub fn rmse(&self, total_weight: f64) -> Result<Vec<f64>> {
        let root_mean =
            |length: &f64| Some(length / total_weight.sqrt()).filter(|rmse| rmse.is_finite());
        let overflow = || Error::Overflow { what: "the training error".into() };
        self.residuals.iter().map(|length| root_mean(length).ok_or_else(overflow)).collect()
    }
}
