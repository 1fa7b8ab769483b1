//! A fit that takes its rows a batch at a time.

use std::sync::Arc;

use rbfnet_core::{Error, Result};
use rbfnet_data::{Batches, ClassWeight, Dataset, Survey};
use rbfnet_design::BasisKind;
use rbfnet_solvers::{Algebra, Form};
use rbfnet_tune::Arrival;

use super::{Equations, Fitted, Recipe, Rows, Tally, finish};
use crate::{Builder, Network};

/// A fit that takes its rows a batch at a time, in memory that does not grow with them.
///
/// Whatever the builder leaves open is settled when it starts, by the search that any fit runs. At a
/// fixed ridge, the [`network`](Self::network) is then that of one fit to all rows. An open ridge is
/// chosen anew, by generalized cross-validation, once the rows are others than those that it started from.
///
/// ```
/// use rbfnet::{Dataset, Network, centers::Grid};
///
/// # let x = Vec::from_iter((0..40).map(|i| f64::from(i) / 8.0));
/// # let y = Vec::from_iter(x.iter().map(|x| x.sin()));
/// let mut fit = Network::builder().centers(Grid::new(10)).fit_incrementally(&Dataset::regression(&x, &y))?;
/// fit.add(&Dataset::regression(&[0.3, 2.9], &[0.2955, 0.2392]))?;
/// assert_eq!(fit.network()?.report().rows, x.len() + 2);
/// # Ok::<(), rbfnet::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Incremental {
    pub(crate) builder: Builder,
    pub(crate) recipe: Arc<Recipe>,
    /// One for each component, or none before the first row.
    pub(crate) tallies: Vec<Tally>,
}

impl Builder {
    /// Starts an [`Incremental`] fit with its first batch, which should be like the rest. It must hold
    /// every class, if only in rows of weight zero. Later targets may have any sign, so the fit takes their
    /// logarithm only if that is asked for.
    pub fn fit_incrementally(&self, first: &Dataset) -> Result<Incremental> {
        if self.class_weight == ClassWeight::Balanced {
            let reason = "balanced needs all rows at once; give sample weights instead";
            return Err(Error::invalid("class weight", reason));
        }
        let mut incremental = self.plan_surveyed(self.survey(first, 0)?, false)?;
        incremental.add(first).map(|()| incremental)
    }

    /// Settles all but the weights on `batches`, and returns an [`Incremental`] fit that has no rows
    /// yet. Clones of it can each [`add`](Incremental::add) a part of the rows, and then
    /// [`merge`](Incremental::merge).
    pub fn plan(&self, batches: &(impl Batches + ?Sized)) -> Result<Incremental> {
        self.plan_surveyed(self.survey(&batches, 0)?, true)
    }

    /// The `survey` may be of the first rows alone, unless it `has_seen_all`.
    #[doc(hidden)]
    pub fn plan_surveyed(&self, survey: Survey, has_seen_all: bool) -> Result<Incremental> {
        if self.refine {
            return Err(Error::invalid("request", "refinement needs all rows at once"));
        }
        if self.chosen_basis()? == BasisKind::Stable {
            return Err(Error::invalid("basis", "stable needs all rows at once"));
        }
        let arrival = if has_seen_all { Arrival::Surveyed } else { Arrival::Unseen };
        let recipe = Arc::new(Recipe::for_batches(self, survey, arrival, &self.algebra()?)?);
        Ok(Incremental { builder: self.clone(), recipe, tallies: Vec::new() })
    }
}

impl Incremental {
    /// Adds rows. If they are refused, the fit is as it was.
    pub fn add(&mut self, batch: &Dataset) -> Result<()> {
        let rows = batch.check(0)?;
        if batch.gradients.is_some() {
            return Err(super::gradients_refused());
        }
        if batch.counted_rows().next().is_none() {
            return Ok(());
        }
        let algebra = self.builder.algebra()?;
        let algebra = Algebra { monitor: algebra.monitor.silent(), ..algebra };
        let are_unforeseen = self.rows() >= self.recipe.surveyed_rows;
        let rows = Rows { are_unforeseen, ..self.recipe.rows(batch, rows, &algebra) };
        // The rows will not come again, and only a triangle serves every method and keeps the digits
        // of a small training error.
        let form = self.tallies.first().map_or(Form::Triangular, |tally| tally.summary.form);
        let read = |(place, plan)| {
            Tally::read(self.tallies.get(place).cloned(), plan, &rows, form, &algebra)
        };
        self.tallies = self.recipe.plans.iter().enumerate().map(read).collect::<Result<_>>()?;
        Ok(())
    }

    /// Adds the rows of `other`, which must have started as a clone of this fit or of its origin. If
    /// that is refused, the fit is as it was.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        if !(Arc::ptr_eq(&self.recipe, &other.recipe) || self.has_recipe_of(other)) {
            return Err(Error::invalid("merge", "the two fits have different bases"));
        }
        if self.tallies.is_empty() {
            self.tallies.clone_from(&other.tallies);
        } else if !other.tallies.is_empty() {
            let algebra = self.builder.algebra()?;
            let pairs = self.tallies.iter().cloned().zip(&other.tallies);
            self.tallies =
                pairs.map(|(ours, theirs)| ours.merge(theirs, &algebra)).collect::<Result<_>>()?;
        }
        Ok(())
    }

    /// The rows of positive weight so far.
    pub fn rows(&self) -> usize {
        self.tallies.first().map_or(0, |tally| tally.figures.rows)
    }

    /// Solves for the rows so far. More can be added afterwards.
    pub fn network(&self) -> Result<Network> {
        let algebra = self.builder.algebra()?;
        if self.tallies.is_empty() {
            return Err(Error::Empty { what: "rows" });
        }
        let solve = |(plan, tally): (_, &Tally)| {
            let equations = Equations::of_tally(&self.recipe, plan, tally, &algebra)?;
            let solved = equations.solve(&*self.builder.chosen_solver(), false, &algebra)?;
            Ok(Fitted { plan, figures: tally.figures.clone(), solved, gradients: None })
        };
        let components =
            self.recipe.plans.iter().zip(&self.tallies).map(solve).collect::<Result<_>>()?;
        finish(
            &self.builder,
            &self.recipe,
            components,
            self.recipe.validated.clone(),
            None,
            &algebra,
        )
    }
}
