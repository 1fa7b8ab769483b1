//! A plan and its rows as equations for the weights, and their solution.

use rbfnet_core::{Error, Matrix, MatrixView, Result, RowPasses, Scaling, Sites};
use rbfnet_data::Sample;
use rbfnet_data::schema::Encoded;
use rbfnet_design::independent_terms;
use rbfnet_solvers::{
    Algebra, Diagnostics, Form, Layout, LeastSquares, Penalty, Solver, Summary, only_iterates,
    residual_lengths,
};
use rbfnet_tune::{Factors, ridge_by_gcv};

use super::passes::{DesignPasses, design_rows, summarize};
use super::solved::{Solution, Solved, Unknowns};
use super::{Figures, Plan, Recipe, RidgeOrigin, Rows, Tally, square};

/// Of this many times the rows of the sample, a pass costs enough to try a method on the sample first.
const WORTH_A_TRIAL: usize = 4;

#[derive(Clone)]
pub(crate) struct Equations<'a> {
    plan: &'a Plan,
    unknowns: Unknowns,
    system: System<'a>,
}

#[derive(Clone)]
enum System<'a> {
    /// A center on every site, under the kernel penalty.
    Square { sites: &'a Sites, rows: &'a Rows<'a> },
    /// Least squares. The `rows` are there if the rows can be read again.
    Summary { folded: Folded, rows: Option<&'a Rows<'a>> },
}

/// What is known before a least-squares solver is tried.
#[derive(Clone, Default)]
pub(crate) struct Folded {
    summary: Option<Summary>,
    /// Why the fastest method failed on the sample, so that the rows were not folded for it.
    refusal: Option<Error>,
    /// The summary of a sample, scaled to all rows, for a solver that iterates over those.
    sampled: Option<Summary>,
}

impl<'a> Equations<'a> {
    /// Takes a pass over the rows, which are folded for the first method that may succeed.
    pub fn read(
        plan: &'a Plan,
        sample: &Sample,
        rows: &'a Rows,
        solver: &dyn Solver,
        algebra: &Algebra,
    ) -> Result<(Self, Figures)> {
        if plan.square_sites()?.is_some() {
            let figures = Figures::read(rows, &algebra.monitor, |_| Ok(()))?;
            return Ok((Self::unread(plan, sample, rows, algebra)?, figures));
        }
        // Error bars need the factors of all rows.
        if only_iterates(solver) && !sample.is_complete && plan.fading.is_none() {
            let figures = Figures::read(rows, &algebra.monitor, |_| Ok(()))?;
            return Ok((Self::of_sample(plan, sample, rows, solver.form(), algebra)?, figures));
        }
        let candidates = solver.candidates();
        let fastest = candidates.first().map_or(solver, |fastest| &**fastest);
        let is_worth_a_trial =
            fastest.form() != solver.form() && sample.population >= WORTH_A_TRIAL * sample.rows();
        let refusal =
            match is_worth_a_trial.then(|| try_on_sample(plan, sample, rows, fastest, algebra)) {
                Some(Err(Error::Cancelled)) => return Err(Error::Cancelled),
                trial => trial.and_then(Result::err),
            };

        let form = if refusal.is_some() { solver.form() } else { fastest.form() };
        let Tally { figures, summary, terms } = Tally::read(None, plan, rows, form, algebra)?;
        let (unknowns, summary) =
            Unknowns::of_summary(plan, &figures, summary, &terms, rows.recipe, algebra)?;
        let folded = Folded { summary: Some(summary), refusal, sampled: None };
        let system = System::Summary { folded, rows: Some(rows) };
        Ok((Self { plan, unknowns, system }, figures))
    }

    /// Equations that read their rows only when they are solved. The sample determines the tail.
    pub fn unread(
        plan: &'a Plan,
        sample: &Sample,
        rows: &'a Rows,
        algebra: &Algebra,
    ) -> Result<Self> {
        let (points, system) = match plan.square_sites()? {
            Some(sites) => (Encoded::Borrowed(sites.points.view()), System::Square { sites, rows }),
            None => {
                plan.reserve_summary(algebra)?;
                let folded = Folded::default();
                (
                    plan.embedding.apply(sample.features.view()),
                    System::Summary { folded, rows: Some(rows) },
                )
            }
        };
        Ok(Self { plan, unknowns: Unknowns::at_points(plan, points.view(), algebra)?, system })
    }

    /// Equations that start from the summary of the sample.
    fn of_sample(
        plan: &'a Plan,
        sample: &Sample,
        rows: &'a Rows,
        form: Form,
        algebra: &Algebra,
    ) -> Result<Self> {
        plan.reserve_summary(algebra)?;
        let (treated, _) = rows.recipe.treated(sample)?;
        let block = treated.embedded(&plan.embedding);
        let unknowns = Unknowns::at_points(plan, block.features.view(), algebra)?;
        let mut summary =
            Summary::of(&design_rows(&unknowns.basis, &plan.offsets, &block), form, algebra)?;
        let repeats = sample.population as f64 / sample.rows() as f64;
        summary.matrix.scale(if form == Form::Gram { repeats } else { repeats.sqrt() });
        let folded = Folded { sampled: Some(summary), ..Folded::default() };
        Ok(Self { plan, unknowns, system: System::Summary { folded, rows: Some(rows) } })
    }

    /// The equations of rows that cannot be read again.
    pub fn of_tally(
        recipe: &Recipe,
        plan: &'a Plan,
        tally: &Tally,
        algebra: &Algebra,
    ) -> Result<Self> {
        let Tally { figures, summary, terms } = tally;
        let (unknowns, summary) =
            Unknowns::of_summary(plan, figures, summary.clone(), terms, recipe, algebra)?;
        let folded = Folded { summary: Some(summary), ..Folded::default() };
        Ok(Self { plan, unknowns, system: System::Summary { folded, rows: None } })
    }

    /// Weights of zero.
    pub fn unsolved(plan: &Plan) -> Solved {
        let unknowns =
            Unknowns { basis: plan.basis.clone(), dropped: Vec::new(), ridge: plan.ridge };
        let solution = Solution {
            weights: Matrix::zeros(plan.basis.columns(), plan.offsets.len()),
            diagnostics: Diagnostics::default(),
            refined: false,
            residuals: vec![0.0; plan.offsets.len()],
            factors: Factors::None { inverse_diagonal: None },
        };
        Solved { unknowns, solution }
    }

    pub fn unknowns(&self) -> &Unknowns {
        &self.unknowns
    }

    pub fn solve(self, solver: &dyn Solver, refine: bool, algebra: &Algebra) -> Result<Solved> {
        let Self { plan, unknowns, system } = self;
        let basis = &unknowns.basis;
        let passes =
            |rows| DesignPasses { basis, offsets: &plan.offsets, embedding: &plan.embedding, rows };
        let solution = match system {
            System::Square { sites, rows } => {
                square::solve(plan, sites, &passes(rows), solver, refine, algebra)?
            }
            System::Summary { folded, rows } => {
                let problem = unknowns.least_squares(plan, algebra)?;
                let passes = rows.map(passes);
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
        let dropped = plan.structure.complete(&mut basis, points, algebra)?;
        Ok(Self { basis, dropped, ridge: plan.ridge })
    }

    /// Also returns the summary without the columns of the dropped terms.
    fn of_summary(
        plan: &Plan,
        figures: &Figures,
        summary: Summary,
        terms: &Matrix,
        recipe: &Recipe,
        algebra: &Algebra,
    ) -> Result<(Self, Summary)> {
        let dropped = independent_terms(&mut plan.all_terms(), terms);
        let mut basis = plan.basis.clone();
        basis.tail.terms.retain(|term| !dropped.contains(term));
        let is_dropped = |column: usize| {
            let term = column.checked_sub(basis.centers().rows());
            let term = term.and_then(|term| plan.basis.tail.terms.get(term));
            term.is_some_and(|term| dropped.contains(term))
        };
        let kept = Vec::from_iter((0..summary.matrix.rows()).filter(|&column| !is_dropped(column)));
        let summary = summary.select(&kept, algebra);

        // A tuned ridge stands for the rows that it was chosen for. Others need their own.
        let ridge = match plan.ridge_origin {
            RidgeOrigin::Tuned { rows } if rows != figures.rows && summary.form != Form::Gram => {
                let mut factors = Scaling::standard(&figures.targets).factor;
                if recipe.schema.classes.is_some() {
                    factors.fill(1.0);
                }
                let penalty = plan.structure.penalty(&basis)?;
                ridge_by_gcv(&basis, &penalty, &summary, figures.rows, factors, algebra)?
            }
            _ => plan.ridge,
        };
        Ok((Self { basis, dropped, ridge }, summary))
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
    rows: &Rows,
    solver: &dyn Solver,
    algebra: &Algebra,
) -> Result<()> {
    plan.reserve_summary(algebra)?;
    let algebra = Algebra { monitor: algebra.monitor.silent(), ..algebra.clone() };
    let (treated, _) = rows.recipe.treated(sample)?;
    let block = treated.embedded(&plan.embedding);
    let unknowns = Unknowns::at_points(plan, block.features.view(), &algebra)?;
    let rows = design_rows(&unknowns.basis, &plan.offsets, &block);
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
    let iterate = |solution| match rows {
        Some(rows) if only_iterates(solver) => problem.iterate(rows, solution, solver),
        _ => Ok(solution),
    };
    let from_sample = folded
        .sampled
        .take()
        .map(|summary| problem.solve_with(solver, |_| Ok(Some(summary.clone()))).and_then(iterate));
    // A sample may miss the rows that determine some weight. Then all rows are folded after all.
    let from_sample =
        from_sample.filter(|outcome| matches!(outcome, Ok(_) | Err(Error::Cancelled)));
    let is_sampled = from_sample.is_some();
    let summary_in = |form| {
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
    };
    let solution =
        from_sample.unwrap_or_else(|| problem.solve_with(solver, summary_in).and_then(iterate))?;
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
        Some(rows) if is_sampled || summarized.iter().any(|&(_, is_accurate)| !is_accurate) => {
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
        factors: Factors::LeastSquares(Box::new((problem, solution))),
    })
}
