//! Solving for Gaussians in the stable basis: where it is named, and where the kernel basis fails.

use std::sync::Arc;

use rbfnet_core::{Error, Matrix, Profile, Result, RowPasses, RowSource, text};
use rbfnet_data::Sample;
use rbfnet_design::{BasisKind, Combined, DesignRows, Polynomials, StableBasis, Tail, is_gaussian};
use rbfnet_kernels::Gaussian;
use rbfnet_solvers::{Algebra, Layout, LeastSquares, Penalty, Solver, residual_lengths};
use rbfnet_tune::{Factors, Ridge, Search};

use super::passes::DesignPasses;
use super::solved::Unknowns;
use super::{Equations, Folded, Plan, Rows, Solution, Solved, diagnose, solve_least_squares};
use crate::Builder;

/// A tail that was left open is kept unless it raises the condition of an interpolant by more than this
/// factor. On scattered sites it raises it by a few percent at most.
const COST_OF_A_TAIL: f64 = 2.0;

impl Builder {
    /// The one basis of a fit.
    pub(crate) fn chosen_basis(&self) -> Result<BasisKind> {
        match self.bases[..] {
            [] => Ok(BasisKind::Auto),
            [only] => Ok(only),
            _ => Err(Error::invalid("basis", "a fit takes one; only a comparison takes several")),
        }
    }

    /// Where the stable basis is named, it settles the open options of which it has only one value.
    pub(crate) fn suited_to_basis(&self) -> Self {
        let mut builder = self.clone();
        if self.bases.contains(&BasisKind::Stable) {
            let choices = &mut builder.choices;
            choices.kernel.get_or_insert_with(|| Arc::new(Gaussian));
            choices.ridge = Some(Ridge::Fixed(0.0));
            choices.search = Search::Plain;
        }
        builder
    }

    /// Fails if the stable basis is named beside an option that it cannot serve.
    pub(crate) fn check_basis(&self) -> Result<()> {
        let choices = &self.choices;
        let need = if choices.kernel.as_ref().is_some_and(|kernel| !is_gaussian(&**kernel)) {
            "the Gaussian kernel"
        } else if choices.fixed_ridge().is_some_and(|ridge| ridge > 0.0) {
            "a ridge of 0; with a larger one, the kernel basis is stable itself"
        } else if choices.search == Search::Wide {
            "a plain search"
        } else if self.uncertainty {
            "a fit without uncertainty, whose error bars are made in the kernel basis"
        } else {
            return Ok(());
        };
        match self.bases.contains(&BasisKind::Stable) {
            true => Err(Error::invalid("basis", format!("stable needs {need}"))),
            false => Ok(()),
        }
    }
}

/// A plan and its rows as equations in the stable basis.
pub(crate) struct StableEquations<'a> {
    plan: &'a Plan,
    rows: &'a Rows<'a>,
    dropped: Vec<Vec<usize>>,
    pub stable: StableBasis,
}

impl<'a> StableEquations<'a> {
    /// For the Gaussians and the tail of these `unknowns`.
    pub fn new(
        plan: &'a Plan,
        unknowns: &Unknowns,
        sample: &Sample,
        rows: &'a Rows,
        stretch: f64,
        algebra: &Algebra,
    ) -> Result<Self> {
        let sites = plan.square_sites()?;
        let features = plan.embedding.apply(sample.features.view());
        let points = sites.map_or(features.view(), |sites| sites.points.view());
        let stable = StableBasis::new(&unknowns.basis, points, sites.is_some(), stretch, algebra)?;
        Ok(Self { plan, rows, dropped: unknowns.dropped.clone(), stable })
    }

    pub fn solve(&self, solver: &dyn Solver, refine: bool, algebra: &Algebra) -> Result<Solved> {
        let Self { plan, rows, .. } = *self;
        let StableBasis { basis, combinations, condition } = &self.stable;
        let offsets = &basis.offsets(&plan.offsets);
        let all_rows = DesignPasses { basis, offsets, embedding: &plan.embedding, rows };
        let layout = Layout::kernels(0, combinations.columns());
        let problem = LeastSquares::new(layout, 0.0, Penalty::default(), algebra.clone());
        let solve = |rows: &dyn RowPasses| {
            solve_least_squares(problem, Folded::default(), Some(rows), solver, refine, algebra)
        };
        let sites = plan.square_sites()?;
        let mut solution = match sites {
            // Weights do not change an interpolant, and unequal ones would only harm the condition.
            Some(sites) => {
                let rows =
                    DesignRows { weights: None, ..DesignRows::of_sites(basis, sites, offsets) };
                let combined = Combined { rows: &rows as &dyn RowSource, combinations, algebra };
                let mut square = Matrix::zeros(combined.rows(), combined.columns());
                combined.fill(0, square.view_mut())?;
                solve(&square.view())?
            }
            None => solve(&Combined { rows: &all_rows as &dyn RowPasses, combinations, algebra })?,
        };

        let in_series = |matrix: &Matrix| algebra.product(combinations.view(), matrix.view());
        solution.weights = in_series(&solution.weights);
        solution.diagnostics.condition *= condition;
        solution.factors = match solution.least_squares().filter(|_| sites.is_none()) {
            Some((problem, solved)) => Factors::Root(in_series(&problem.inverse_root(solved)?)),
            None => {
                solution.residuals = residual_lengths(&all_rows, &solution.weights, algebra)?;
                Factors::Lacking
            }
        };
        let unknowns = Unknowns { basis: basis.clone(), dropped: self.dropped.clone(), ridge: 0.0 };
        Ok(Solved { unknowns, solution })
    }
}

/// One component of a fit, to be solved in the stable basis.
pub(super) struct Stabilizer<'a> {
    pub builder: &'a Builder,
    pub plan: &'a Plan,
    pub sample: &'a Sample,
    pub rows: &'a Rows<'a>,
    pub algebra: &'a Algebra,
}

impl Stabilizer<'_> {
    pub fn solve(&self) -> Result<Solved> {
        let Self { builder, plan, sample, rows, algebra } = *self;
        let solve = |unknowns: &Unknowns| {
            let equations =
                StableEquations::new(plan, unknowns, sample, rows, StableBasis::STRETCH, algebra)?;
            equations.solve(&*builder.chosen_solver(), builder.refine, algebra)
        };
        let mut unknowns = Equations::unread(plan, sample, rows, algebra)?.unknowns().clone();
        let with_tail = solve(&unknowns);
        let is_settled = match &with_tail {
            Ok(_) => plan.square_sites()?.is_none(),
            Err(error) => *error == Error::Cancelled,
        };
        if is_settled || plan.structure.tail != Tail::Auto {
            return with_tail;
        }
        // On a grid or a line, an interpolant with a tail can grow without bound as it flattens, which shows in
        // its condition. One without never does, and has a shorter series.
        unknowns.basis.tail = Polynomials::none(unknowns.basis.centers().columns());
        let condition = |solved: &Solved| solved.solution.diagnostics.condition;
        match (with_tail, solve(&unknowns)) {
            (_, Err(Error::Cancelled)) => Err(Error::Cancelled),
            (Ok(own), Ok(bare)) if condition(&own) > COST_OF_A_TAIL * condition(&bare) => Ok(bare),
            (Ok(own), _) => Ok(own),
            (Err(_), bare) => bare,
        }
    }

    /// The `outcome` in the kernel basis, unless that is an interpolant which cannot be trusted, and the stable
    /// basis gives one that passes through the sites.
    pub fn mend(&self, outcome: Result<Solved>, targets: &Profile) -> Result<Solved> {
        let Self { builder, plan, .. } = *self;
        let is_open = builder.chosen_basis()? == BasisKind::Auto
            && builder.chosen_solver().name() == "auto"
            && !builder.uncertainty;
        let is_interpolant = plan.ridge == 0.0 && plan.square_sites()?.is_some();
        if !(is_open && is_interpolant && is_gaussian(&*plan.basis.kernel)) {
            return outcome;
        }
        let cause = match &outcome {
            Ok(solved) => match diagnose::inaccuracy(plan, solved, targets) {
                Some(_) => format!(
                    "its condition is {}",
                    text::condition(solved.solution.diagnostics.condition)
                ),
                None => return outcome,
            },
            Err(error @ Error::IllConditioned { .. }) => error.to_string(),
            Err(_) => return outcome,
        };
        let noting = |mut solved: Solved, basis: &str, cause: String| {
            let Solution { diagnostics, .. } = &mut solved.solution;
            diagnostics.passed_over.insert(0, (format!("the {basis} basis"), cause));
            solved
        };
        match self.solve() {
            Ok(solved) if diagnose::inaccuracy(plan, &solved, targets).is_none() => {
                Ok(noting(solved, "kernel", cause))
            }
            Ok(_) => outcome.map(|it| noting(it, "stable", "it misses the sites too".into())),
            Err(Error::Cancelled) => Err(Error::Cancelled),
            Err(Error::Invalid { reason, .. }) => outcome.map(|it| noting(it, "stable", reason)),
            Err(error) => outcome.map(|it| noting(it, "stable", error.to_string())),
        }
    }
}
