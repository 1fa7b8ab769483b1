//! A fit to values and their derivatives. It holds all rows, and fits each target on its own.

use rbfnet_core::{Error, Result, Sites};
use rbfnet_data::schema::{self, Feature};
use rbfnet_data::{Batches, GradientsOf, OfTargets, Survey, Surveyed};
use rbfnet_design::{BasisKind, SUMMARY_COPIES};
use rbfnet_solvers::{Algebra, Layout, LeastSquares, SQUARE_COPIES, Square, residual_lengths};
use rbfnet_tune::{
    Arrival, Centers, Factors, GradientEquations, Gradients, LeftOut, Noise, search_with_gradients,
};

use super::passes::DesignPasses;
use super::solved::Unknowns;
use super::{
    Figures, Fitted, Folded, Plan, Recipe, Rows, Solution, Solved, Validated, finish, join, sites,
    solve_least_squares,
};
use crate::{Builder, Network};

/// The copies of each derivative's direction that a fit holds at once.
const DIRECTION_COPIES: f64 = 4.0;

/// What the derivatives add to a component.
pub(super) struct WithGradients {
    pub count: usize,
    pub noise: Noise,
    /// Those of a square system's values and derivatives, and the derivatives' part in its `w'y`.
    pub nuggets: Vec<f64>,
    pub energy: f64,
    /// Each site in a fit without it or its fold of groups, and the site of each row of the sample.
    left_out: Option<(LeftOut, Vec<usize>)>,
}

impl WithGradients {
    pub fn is_measured(&self) -> bool {
        self.left_out.is_some()
    }

    /// For some `sites` of the sample.
    pub fn left_out(&self, sites: &Sites) -> Option<LeftOut> {
        let (all, site_of_row) = self.left_out.as_ref()?;
        let places = Vec::from_iter(sites.members.iter().map(|rows| site_of_row[rows[0]]));
        let variances = places.iter().map(|&place| all.variances[place]).collect();
        Some(LeftOut { residuals: all.residuals.select_rows(&places), variances, local_share: 1.0 })
    }
}

pub(super) fn fit(builder: &Builder, batches: &dyn Batches, survey: Survey) -> Result<Network> {
    if builder.chosen_basis()? == BasisKind::Stable {
        return Err(Error::invalid("gradients", "they need the kernel basis"));
    }
    let (names, features) = (survey.target_names(), survey.features(builder.encoding(None))?);
    drop(survey);
    let mut builder = builder.clone().budget(builder.choices.seconds() / names.len() as f64);
    builder.choices.estimate_error |= builder.uncertainty;
    let of_target =
        |target| Ok((vec![target], fit_target(&builder, batches, &features, &names, target)?));
    let mut sets = (0..names.len()).map(of_target).collect::<Result<Vec<_>>>()?;
    Ok(if sets.len() == 1 { sets.swap_remove(0).1 } else { join::join(sets, &names) })
}

fn fit_target(
    builder: &Builder,
    batches: &dyn Batches,
    features: &[Feature],
    names: &[String],
    target: usize,
) -> Result<Network> {
    let (values, algebra) = (&OfTargets { batches, names, chosen: &[target] }, &builder.algebra()?);
    let survey = builder.clone().centers(Centers::all()).survey(values, 0)?;
    let surveyed = survey.finish(builder.encoding(Some(features)))?;
    let Surveyed { schema, sample, .. } = &surveyed;
    let columns = &schema::column_names(features);
    let given =
        &GradientsOf { target, targets: names, columns }.read(batches, &sample.positions)?;
    let known = given.as_slice().iter().filter(|it| !it.is_nan()).count();
    if known == 0 {
        return super::fit(builder, values, Some(features));
    }
    let floats = DIRECTION_COPIES * known as f64 * columns.len() as f64;
    Error::check_memory(|| format!("a fit to {known} derivatives"), floats, algebra.memory)?;

    let gradients = Gradients { sample, given };
    let (findings, noise) = search_with_gradients(
        &builder.choices,
        schema,
        gradients,
        &*builder.chosen_solver(),
        algebra,
    )?;
    let recipe = Recipe::new(builder, &surveyed, findings, Arrival::AtOnce)?;
    let (plan, (treated, _)) = (&recipe.plans[0], recipe.treated(sample)?);
    let seen = plan.sites.clone().unwrap_or_else(|| {
        sites::seen(&treated, builder.choices.all_sites(sample), &plan.embedding)
    });
    let observations = gradients.at(seen, &treated, &plan.embedding, recipe.transform);

    let mut basis = plan.basis.clone();
    // Derivatives may determine terms of the tail that values leave open, and a square system finds that itself.
    let dropped = match plan.square_sites()? {
        Some(_) => Vec::new(),
        None => plan.structure.complete(&mut basis, observations.sites.points.view(), algebra)?,
    };
    let mut equations = observations.equations(basis, plan.sites.is_some(), noise)?;
    equations.offsets.clone_from(&plan.offsets);
    plan.summation.is_fast(&equations.basis, false)?;
    let rows = recipe.rows(values, surveyed.rows, algebra);
    let solution = solve(builder, plan, &equations, &rows, algebra)?;

    let site_of_row = super::left_out::site_of_each_row(equations.sites, sample.rows());
    let blocks =
        recipe.validation.as_ref().map(|it| blocks(&it.folds, &site_of_row, equations.sites.len()));
    let Solution { weights, factors, diagnostics, .. } = &solution;
    let left_out = blocks.filter(|_| diagnostics.rank == diagnostics.columns);
    let left_out = left_out
        .map(|blocks| equations.left_out(weights, factors, &blocks, algebra))
        .transpose()?;
    let own = WithGradients {
        count: equations.slopes.len(),
        nuggets: equations.nuggets(),
        energy: if plan.sites.is_some() { equations.energy(weights) } else { 0.0 },
        left_out: left_out.flatten().map(|it| (it, site_of_row)),
        noise,
    };
    let components = vec![Fitted {
        figures: Figures::read(&rows, &algebra.monitor, |_| Ok(()))?,
        solved: Solved {
            unknowns: Unknowns { basis: equations.basis, dropped, ridge: plan.ridge },
            solution,
        },
        gradients: Some(own),
        plan,
    }];
    let validated = Validated::new(&recipe, sample, &components, algebra)?;
    finish(builder, &recipe, components, validated, Some(values), algebra)
}

/// Its residuals are those of the values alone.
fn solve(
    builder: &Builder,
    plan: &Plan,
    equations: &GradientEquations,
    rows: &Rows,
    algebra: &Algebra,
) -> Result<Solution> {
    let (basis, solver) = (&equations.basis, &*builder.chosen_solver());
    let mut solution = if plan.square_sites()?.is_some() {
        algebra.reserve(
            "a function for every value and derivative, a system",
            SQUARE_COPIES,
            basis.functions(),
        )?;
        let (source, nuggets) = (&equations.rows(false), &equations.nuggets());
        let definite = plan.structure.has_minimum_tail(&*basis.kernel);
        let square = Square { source, tail: basis.tail.len(), nuggets, definite, algebra };
        let solution = square.solve(solver)?;
        let better = if builder.refine { square.refine(&solution)? } else { None };
        Solution {
            refined: better.is_some(),
            weights: better.unwrap_or_else(|| solution.weights.clone()),
            diagnostics: solution.diagnostics.clone(),
            residuals: Vec::new(),
            factors: Factors::Square(Box::new(solution)),
        }
    } else {
        algebra.reserve("a least-squares fit", SUMMARY_COPIES, basis.columns())?;
        let penalty =
            if plan.ridge > 0.0 { plan.structure.penalty(basis)? } else { Default::default() };
        let layout = Layout::kernels(basis.functions(), basis.tail.len());
        let problem = LeastSquares::new(layout, plan.ridge, penalty, algebra.clone());
        solve_least_squares(
            problem,
            Folded::default(),
            Some(&equations.rows(true)),
            solver,
            builder.refine,
            algebra,
        )?
    };
    let values = DesignPasses { basis, offsets: &plan.offsets, embedding: &plan.embedding, rows };
    solution.residuals = residual_lengths(&values, &solution.weights, algebra)?;
    Ok(solution)
}

/// The sites that are left out together: those of each of the `folds` of rows, and each other one alone.
fn blocks(folds: &[Vec<usize>], site_of_row: &[usize], sites: usize) -> Vec<Vec<usize>> {
    let mut is_taken = vec![false; sites];
    let mut take = |site: &usize| !std::mem::replace(&mut is_taken[*site], true);
    let mut blocks = Vec::new();
    for rows in folds {
        blocks.push(Vec::from_iter(rows.iter().map(|&row| site_of_row[row]).filter(&mut take)));
    }
    blocks.extend((0..sites).filter(take).map(|site| vec![site]));
    blocks.retain(|sites| !sites.is_empty());
    blocks
}
