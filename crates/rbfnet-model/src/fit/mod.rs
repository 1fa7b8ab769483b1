//! From rows to a network: `Batches -> Survey -> Plan -> Equations -> finish`.
//!
//! [`fit`] runs those steps on rows that can be read again. An [`Incremental`] fit runs the same
//! ones, but its user brings the rows of the equations. Huber's loss and the wide search run them
//! several times.

mod diagnose;
mod equations;
mod error_bars;
mod features;
mod finish;
mod huber;
mod incremental;
mod left_out;
mod passes;
mod plan;
mod sites;
mod square;
mod suggest;
mod tally;
mod validated;
mod wide;

pub(crate) use diagnose::low_tail;
pub(crate) use equations::{Equations, Folded, Solution, solve_least_squares};
pub(crate) use error_bars::Fading;
use finish::finish;
pub use huber::Loss;
pub use incremental::Incremental;
pub(crate) use plan::{Plan, RidgeOrigin};
use rbfnet_core::{Error, Matrix, Result};
use rbfnet_data::{Batches, Blocks, Dataset, Sample, Sampling, Survey, Surveyed};
use rbfnet_solvers::Algebra;
use rbfnet_tune::{Centers, Validation};
pub(crate) use tally::{Figures, Tally};
pub(crate) use validated::Validated;

pub use wide::Search;

use crate::network::left_out::Predictions;
use crate::{Builder, Evaluation, Network, TrainingFit};

pub(crate) fn fit(builder: &Builder, batches: &dyn Batches) -> Result<Network> {
    builder.check()?;
    let mut network = match builder.search {
        Search::Wide => wide::fit(builder, batches)?,
        _ => fit_with_loss(builder, batches, Wanted::Network)?.network,
    };
    network.report.requested = finish::requested(builder);
    // The equations of these fits hold other targets than the rows do.
    let is_indirect = network.log_factors.is_some()
        || network.components.len() > 1
        || builder.loss != Loss::Squared;
    if is_indirect && let Evaluation::Regression(errors) = network.evaluate_batches(batches)? {
        network.report.training = TrainingFit { rmse: errors.rmse, r2: errors.r2 };
    }
    Ok(network)
}

/// A network of one component, and what is known of its errors.
struct Fitted {
    network: Network,
    /// The sites that its error was measured on, and their residuals.
    measured: Option<(Validation, Matrix)>,
    /// For each row of positive weight, what a fit without it predicts, under any transform.
    left_out: Option<Predictions>,
}

#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    Network,
    /// Also [`Fitted::left_out`], if the sample holds all rows.
    AllResiduals,
}

fn fit_with_loss(builder: &Builder, batches: &dyn Batches, wanted: Wanted) -> Result<Fitted> {
    match builder.loss {
        Loss::Huber => huber::fit(builder, batches),
        _ => fit_component(builder, batches, wanted),
    }
}

fn fit_component(builder: &Builder, batches: &dyn Batches, wanted: Wanted) -> Result<Fitted> {
    match run_pipeline(builder, batches, wanted) {
        // The search chose more centers than can be solved for, so it must choose again.
        Err(Error::NotConverged { .. }) if builder.choices.centers.is_auto() => {
            let mut builder = builder.clone();
            builder.choices.avoids_iteration = true;
            run_pipeline(&builder, batches, wanted)
        }
        outcome => outcome,
    }
}

fn run_pipeline(builder: &Builder, batches: &dyn Batches, wanted: Wanted) -> Result<Fitted> {
    let algebra = builder.algebra()?;
    let solver = builder.chosen_solver();

    let (mut plan, sample, rows) = survey_and_plan(builder, batches, &algebra)?;
    let blocks = Blocks { batches, schema: &plan.schema, rows, memory: algebra.memory };
    let (equations, figures) = Equations::read(&plan, &sample, &blocks, &*solver, &algebra)?;
    let solved = equations.solve(&*solver, builder.refine, &algebra)?;
    let mut validated = Validated::new(&plan, &sample, Some(&solved), &algebra)?;
    let left_out = match wanted == Wanted::AllResiduals && sample.is_complete {
        true => validated::all_left_out(&plan, &solved, &sample, &algebra)?,
        false => None,
    };
    drop(sample);
    let measured = plan.validation.take().zip(validated.residuals.take());
    let network = finish(builder, &plan, &figures, solved, validated, &algebra)?;
    Ok(Fitted { network, measured, left_out })
}

/// Also returns the sample and the number of all rows. Where the search asks for a center on every
/// row, they are surveyed again, so that the sample holds them all.
fn survey_and_plan(
    builder: &Builder,
    batches: &dyn Batches,
    algebra: &Algebra,
) -> Result<(Plan, Sample, usize)> {
    let Surveyed { schema, sample, rows, warnings } = builder.surveyed(batches)?;
    let plan = Plan::new(builder, schema, &sample, warnings, algebra)?;
    if !plan.wants_all_rows {
        let sample = if plan.warps.is_identity() { sample } else { sample.warped(&plan.warps) };
        return Ok((plan, sample, rows));
    }
    drop((plan, sample));
    survey_and_plan(&builder.clone().centers(Centers::all()), batches, algebra)
}

impl Builder {
    /// The first pass over `batches`, which come after `first_row` rows that are surveyed elsewhere.
    #[doc(hidden)]
    pub fn survey(&self, batches: &dyn Batches, first_row: usize) -> Result<Survey> {
        self.check()?;
        let algebra = self.algebra()?;
        let sampling = Sampling {
            rows: self.choices.centers.sample_rows(),
            memory: algebra.memory,
            seed: self.choices.seed,
        };
        Survey::of(&Cancellable { batches, monitor: &algebra.monitor }, first_row, sampling)
    }

    pub(crate) fn surveyed(&self, batches: &dyn Batches) -> Result<Surveyed> {
        self.shaped(self.survey(batches, 0)?)
    }

    /// What `survey` has found, embedded and transformed.
    fn shaped(&self, survey: Survey) -> Result<Surveyed> {
        let mut surveyed = survey.finish(self.labels, self.class_weight)?;
        // A plan looks for these too, but cannot once the columns are embedded.
        if self.shaping.has_embedding() {
            let found = features::warnings(&surveyed.schema, &surveyed.sample).into_iter();
            surveyed.warnings.extend(found.filter(|warning| warning.code() != "many-decades"));
        }
        self.shaping.apply(surveyed)
    }

    /// The network that a fit would make, but with weights of zero: for its design matrix alone.
    #[doc(hidden)]
    pub fn place(&self, dataset: &Dataset) -> Result<Network> {
        let algebra = self.algebra()?;
        let plan = Plan::for_more_rows(self, self.survey(dataset, 0)?, &algebra)?;
        let rows = dataset.rows();
        let blocks =
            Blocks { batches: dataset, schema: &plan.schema, rows, memory: algebra.memory };
        let figures = Figures::read(&blocks, &algebra.monitor, |_| Ok(()))?;
        finish(self, &plan, &figures, Equations::unsolved(&plan), plan.validated.clone(), &algebra)
    }
}

/// Batches whose reading stops when the fit is cancelled.
struct Cancellable<'a> {
    batches: &'a dyn Batches,
    monitor: &'a rbfnet_core::Monitor,
}

impl Batches for Cancellable<'_> {
    fn for_each_batch(&self, visit: &mut dyn FnMut(&Dataset) -> Result<()>) -> Result<()> {
        self.batches.for_each_batch(&mut |batch| self.monitor.check().and_then(|()| visit(batch)))
    }
}
