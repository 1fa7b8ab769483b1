//! From rows to a network: `Batches -> Survey -> search -> Recipe -> Equations -> finish`.
//!
//! [`fit`] runs those steps on rows that can be read again. An [`Incremental`] fit runs the same
//! ones, but its user brings the rows of the equations. Targets that have different rows, or that are unlike, go
//! through them in separate sets. A fit to gradients has a search and equations of its own, and the same finish.

mod describe;
mod diagnose;
mod equations;
mod error_bars;
mod fading;
mod features;
mod finish;
mod gradients;
mod incremental;
mod join;
mod left_out;
mod passes;
mod plan;
mod recipe;
mod setup;
mod sites;
mod solved;
mod square;
mod stable;
mod swing;
mod tally;
mod validated;
mod variogram;
mod weighed;

use std::cell::Cell;

pub(crate) use equations::{Equations, Folded, solve_least_squares};
pub(crate) use error_bars::Bars;
pub(crate) use fading::Fading;
use finish::finish;
pub use incremental::Incremental;
pub(crate) use passes::Rows;
pub(crate) use plan::{Plan, RidgeOrigin};
use rbfnet_core::{Error, Result};
use rbfnet_data::schema::Feature;
use rbfnet_data::{Batches, Dataset, Encoding, OfTargets, Sample, Sampling, Survey, Surveyed};
use rbfnet_design::BasisKind;
use rbfnet_solvers::Algebra;
use rbfnet_tune::{Arrival, Centers, alike_targets};
pub(crate) use recipe::Recipe;
pub(crate) use setup::low_tail;
pub(crate) use solved::{Solution, Solved};
use stable::Stabilizer;
pub(crate) use stable::StableEquations;
pub(crate) use swing::between;
pub(crate) use tally::{Figures, Tally};
pub(crate) use validated::Validated;
pub(crate) use weighed::WeighedDown;

use crate::{Builder, Network};

/// The `features` are those of an earlier survey, if these are only some of the targets.
pub(crate) fn fit(
    builder: &Builder,
    batches: &dyn Batches,
    features: Option<&[Feature]>,
) -> Result<Network> {
    let (survey, has_gradients) = builder.survey_any(batches, 0)?;
    if has_gradients {
        return gradients::fit(builder, batches, survey);
    }
    let (names, encoding) = (survey.target_names(), builder.encoding(features));
    if let Some(sets) = survey.targets_by_rows()? {
        let features = survey.features(encoding)?;
        drop(survey);
        return fit_apart(builder, batches, &features, &names, sets);
    }
    let surveyed = survey.finish(encoding)?;
    let Surveyed { schema, sample, .. } = &surveyed;
    let sets = alike_targets(
        &builder.choices,
        schema,
        sample,
        &*builder.chosen_solver(),
        &builder.algebra()?,
    )?;
    if sets.len() == 1 {
        return fit_together(builder, batches, surveyed);
    }
    let features = schema.features.clone();
    drop(surveyed);
    fit_apart(builder, batches, &features, &names, sets)
}

/// Each of the `sets` of the targets with these `names` gets a fit of its own, and an equal part of the budget.
fn fit_apart(
    builder: &Builder,
    batches: &dyn Batches,
    features: &[Feature],
    names: &[String],
    sets: Vec<Vec<usize>>,
) -> Result<Network> {
    let builder = builder.clone().budget(builder.choices.seconds() / sets.len() as f64);
    let of_set = |chosen: Vec<usize>| {
        let network =
            fit(&builder, &OfTargets { batches, names, chosen: &chosen }, Some(features))?;
        Ok((chosen, network))
    };
    let mut sets = sets.into_iter().map(of_set).collect::<Result<Vec<_>>>()?;
    Ok(if sets.len() == 1 { sets.swap_remove(0).1 } else { join::join(sets, names) })
}

fn fit_together(
    builder: &Builder,
    batches: &dyn Batches,
    mut surveyed: Surveyed,
) -> Result<Network> {
    let algebra = builder.algebra()?;
    let findings = builder.findings(&surveyed, Arrival::AtOnce, &algebra)?;
    if findings.wants_all_rows() && !surveyed.sample.is_complete {
        let survey = builder.clone().centers(Centers::all()).survey(batches, 0)?;
        surveyed = survey.finish(builder.encoding(Some(&surveyed.schema.features)))?;
    }
    let recipe = Recipe::new(builder, &surveyed, findings, Arrival::AtOnce)?;

    let rows = recipe.rows(batches, surveyed.rows, &algebra);
    let solved =
        recipe.plans.iter().map(|plan| solve(builder, plan, &surveyed.sample, &rows, &algebra));
    let components = solved.collect::<Result<Vec<_>>>()?;
    let validated = Validated::new(&recipe, &surveyed.sample, &components, &algebra)?;
    drop(surveyed);
    finish(builder, &recipe, components, validated, Some(batches), &algebra)
}

/// The weights of one component, for all `rows`.
fn solve<'a>(
    builder: &Builder,
    plan: &'a Plan,
    sample: &Sample,
    rows: &Rows,
    algebra: &Algebra,
) -> Result<Fitted<'a>> {
    let stabilizer = Stabilizer { builder, plan, sample, rows, algebra };
    if builder.chosen_basis()? == BasisKind::Stable {
        let figures = Figures::read(rows, &algebra.monitor, |_| Ok(()))?;
        return Ok(Fitted { plan, figures, solved: stabilizer.solve()?, gradients: None });
    }
    let solver = builder.chosen_solver();
    let (equations, figures) = Equations::read(plan, sample, rows, &*solver, algebra)?;
    match (equations.solve(&*solver, builder.refine, algebra), &plan.fallback) {
        (Err(Error::NotConverged { .. }), Some(fewer)) => {
            solve(builder, fewer, sample, rows, algebra)
        }
        (solved, _) => Ok(Fitted {
            plan,
            solved: stabilizer.mend(solved, &figures.targets)?,
            figures,
            gradients: None,
        }),
    }
}

/// One component, with its weights and the rows that they are from.
struct Fitted<'a> {
    plan: &'a Plan,
    figures: Figures,
    solved: Solved,
    gradients: Option<gradients::WithGradients>,
}

impl Builder {
    /// The first pass over `batches`, which come after `first_row` rows that are surveyed elsewhere.
    #[doc(hidden)]
    pub fn survey(&self, batches: &dyn Batches, first_row: usize) -> Result<Survey> {
        match self.survey_any(batches, first_row)? {
            (survey, false) => Ok(survey),
            _ => Err(gradients_refused()),
        }
    }

    /// Also returns whether the rows have gradients, which no survey holds.
    fn survey_any(&self, batches: &dyn Batches, first_row: usize) -> Result<(Survey, bool)> {
        self.check()?;
        let algebra = self.algebra()?;
        let sampling = Sampling {
            rows: self.choices.centers.sample_rows(),
            memory: algebra.memory,
            seed: self.choices.seed,
        };
        let watched =
            Watched { batches, monitor: &algebra.monitor, has_gradients: Cell::new(false) };
        Ok((Survey::of(&watched, first_row, sampling)?, watched.has_gradients.get()))
    }

    pub(crate) fn surveyed(&self, batches: &dyn Batches) -> Result<Surveyed> {
        self.survey(batches, 0)?.finish(self.encoding(None))
    }

    fn encoding<'a>(&self, features: Option<&'a [Feature]>) -> Encoding<'a> {
        let Self { labels, class_weight, .. } = *self;
        Encoding { labels, class_weight, marks_gaps: self.choices.is_wide(), features }
    }

    /// The network that a fit would make, but with weights of zero: for its design matrix alone.
    #[doc(hidden)]
    pub fn place(&self, dataset: &Dataset) -> Result<Network> {
        let algebra = self.algebra()?;
        let recipe =
            Recipe::for_batches(self, self.survey(dataset, 0)?, Arrival::Surveyed, &algebra)?;
        let figures = Figures::read(
            &recipe.rows(dataset, dataset.rows(), &algebra),
            &algebra.monitor,
            |_| Ok(()),
        )?;
        let unsolved = |plan| Fitted {
            plan,
            figures: figures.clone(),
            solved: Equations::unsolved(plan),
            gradients: None,
        };
        let components = recipe.plans.iter().map(unsolved).collect();
        finish(self, &recipe, components, recipe.validated.clone(), None, &algebra)
    }
}

fn gradients_refused() -> Error {
    Error::invalid(
        "gradients",
        "a fit to all rows at once takes them, but no comparison or incremental fit",
    )
}

/// Batches whose reading stops when the fit is cancelled, and notes whether they have gradients.
struct Watched<'a> {
    batches: &'a dyn Batches,
    monitor: &'a rbfnet_core::Monitor,
    has_gradients: Cell<bool>,
}

impl Batches for Watched<'_> {
    fn for_each_batch(&self, visit: &mut dyn FnMut(&Dataset) -> Result<()>) -> Result<()> {
        self.batches.for_each_batch(&mut |batch| {
            self.has_gradients.update(|earlier| earlier || batch.gradients.is_some());
            self.monitor.check().and_then(|()| visit(batch))
        })
    }
}
