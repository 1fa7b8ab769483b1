//! From rows to a network: `Batches -> Survey -> Plan -> Equations -> finish`.
//!
//! [`fit`] runs those steps on rows that can be read again. An [`Incremental`] fit runs the same
//! ones, but its user brings the rows of the equations.

mod diagnose;
mod equations;
mod error_bars;
mod features;
mod finish;
mod incremental;
mod left_out;
mod passes;
mod plan;
mod sites;
mod square;
mod tally;
mod validated;

pub(crate) use diagnose::low_tail;
pub(crate) use equations::{Equations, Folded, Solution, solve_least_squares};
pub(crate) use error_bars::Fading;
use finish::finish;
pub use incremental::Incremental;
pub(crate) use plan::{Plan, RidgeOrigin};
use rbfnet_core::{Error, Result};
use rbfnet_data::{Batches, Blocks, Dataset, Sample, Sampling, Survey, Surveyed};
use rbfnet_solvers::Algebra;
use rbfnet_tune::Centers;
pub(crate) use tally::{Figures, Tally};
pub(crate) use validated::Validated;

use crate::{Builder, Network};

pub(crate) fn fit(builder: &Builder, batches: &dyn Batches) -> Result<Network> {
    match fit_once(builder, batches) {
        // The search chose more centers than can be solved for, so it must choose again.
        Err(Error::NotConverged { .. }) if builder.choices.centers.is_auto() => {
            let mut builder = builder.clone();
            builder.choices.avoids_iteration = true;
            fit_once(&builder, batches)
        }
        outcome => outcome,
    }
}

fn fit_once(builder: &Builder, batches: &dyn Batches) -> Result<Network> {
    builder.check()?;
    let algebra = builder.algebra()?;
    let solver = builder.chosen_solver();

    let (plan, sample, rows) = survey_and_plan(builder, batches, &algebra)?;
    let blocks = Blocks { batches, schema: &plan.schema, rows, memory: algebra.memory };
    let (equations, figures) = Equations::read(&plan, &sample, &blocks, &*solver, &algebra)?;
    let solved = equations.solve(&*solver, builder.refine, &algebra)?;
    let validated = Validated::new(&plan, &sample, Some(&solved), &algebra)?;
    drop(sample);
    finish(builder, &plan, &figures, solved, validated, &algebra)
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
        self.survey(batches, 0)?.finish(self.labels, self.class_weight)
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
