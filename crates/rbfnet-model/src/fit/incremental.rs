//! A fit that takes its rows a batch at a time.

use std::sync::Arc;

use rbfnet_core::{Error, Result};
use rbfnet_data::{Batches, Blocks, ClassWeight, Dataset, Survey};
use rbfnet_solvers::{Algebra, Form};

use super::{Equations, Plan, Tally, finish};
use crate::{Builder, Network};

/// A fit that takes its rows a batch at a time, in memory that does not grow with them.
///
/// Whatever the builder leaves open of the encoding, the scaling, the centers and the widths is
/// settled when it starts. At a fixed ridge, the [`network`](Self::network) is then that of one fit to
/// all rows. An open ridge is chosen anew, by generalized cross-validation, once the rows are others
/// than those that it started from.
#[derive(Debug, Clone)]
pub struct Incremental {
    pub(crate) builder: Builder,
    pub(crate) plan: Arc<Plan>,
    pub(crate) tally: Option<Tally>,
}

impl Builder {
    /// Starts an [`Incremental`] fit with its first batch, which should be like the rest. It must hold
    /// every class, if only in rows of weight zero.
    pub fn fit_incrementally(&self, first: &Dataset) -> Result<Incremental> {
        if self.class_weight == ClassWeight::Balanced {
            let reason = "balanced needs all rows at once; give sample weights instead";
            return Err(Error::invalid("class weight", reason));
        }
        let mut incremental = self.plan(first)?;
        incremental.add(first).map(|()| incremental)
    }

    /// Settles all but the weights on `batches`, and returns an [`Incremental`] fit that has no rows
    /// yet. Clones of it can each [`add`](Incremental::add) a part of the rows, and then
    /// [`merge`](Incremental::merge).
    pub fn plan(&self, batches: &(impl Batches + ?Sized)) -> Result<Incremental> {
        self.plan_surveyed(self.survey(&batches, 0)?)
    }

    #[doc(hidden)]
    pub fn plan_surveyed(&self, survey: Survey) -> Result<Incremental> {
        if self.refine {
            return Err(Error::invalid("request", "refinement needs all rows at once"));
        }
        let plan = Plan::for_more_rows(self, survey, &self.algebra()?)?;
        Ok(Incremental { builder: self.clone(), plan: Arc::new(plan), tally: None })
    }
}

impl Incremental {
    /// Adds rows. If they are refused, the fit is as it was.
    pub fn add(&mut self, batch: &Dataset) -> Result<()> {
        let rows = batch.check(0)?;
        if batch.counted_rows().next().is_none() {
            return Ok(());
        }
        let algebra = self.builder.algebra()?;
        let algebra = Algebra { monitor: algebra.monitor.silent(), ..algebra };
        let blocks =
            Blocks { batches: batch, schema: &self.plan.schema, rows, memory: algebra.memory };
        // The rows will not come again, and only a triangle serves every method and keeps the digits
        // of a small training error.
        let form = self.tally.as_ref().map_or(Form::Triangular, |tally| tally.summary.form);
        self.tally = Some(Tally::read(self.tally.clone(), &self.plan, &blocks, form, &algebra)?);
        Ok(())
    }

    /// Adds the rows of `other`, which must have started as a clone of this fit or of its origin. If
    /// that is refused, the fit is as it was.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        if !(Arc::ptr_eq(&self.plan, &other.plan) || self.has_plan_of(other)) {
            return Err(Error::invalid("merge", "the two fits have different bases"));
        }
        self.tally = match (self.tally.clone(), &other.tally) {
            (Some(ours), Some(theirs)) => Some(ours.merge(theirs, &self.builder.algebra()?)?),
            (ours, theirs) => ours.or_else(|| theirs.clone()),
        };
        Ok(())
    }

    /// The rows of positive weight so far.
    pub fn rows(&self) -> usize {
        self.tally.as_ref().map_or(0, |tally| tally.figures.rows)
    }

    /// Solves for the rows so far. More can be added afterwards.
    pub fn network(&self) -> Result<Network> {
        let algebra = self.builder.algebra()?;
        let tally = self.tally.as_ref().ok_or(Error::Empty { what: "rows" })?;
        let equations = Equations::of_tally(&self.plan, tally, &algebra)?;
        let solved = equations.solve(&*self.builder.chosen_solver(), false, &algebra)?;
        let validated = self.plan.validated.clone();
        finish(&self.builder, &self.plan, &tally.figures, solved, validated, &algebra)
    }
}
