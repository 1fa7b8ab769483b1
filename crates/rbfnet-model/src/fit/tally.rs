//! All that is kept of the rows once they have been read. Tallies of one plan merge.

use rbfnet_core::{Error, Matrix, Monitor, Profile, Result};
use rbfnet_data::{Block, Substitutions};
use rbfnet_design::fold_terms;
use rbfnet_solvers::{Algebra, Form, Summary};

use super::passes::{self, design_rows};
use super::{Plan, Rows, WeighedDown};
use crate::network::coverage::Extent;

/// What the report and the warnings need to know of some rows, of which there is at least one.
#[derive(Debug, Clone)]
pub(crate) struct Figures {
    /// Those of positive weight.
    pub rows: usize,
    pub targets: Profile,
    /// In the recipe's geometry.
    pub extent: Extent,
    pub substitutions: Substitutions,
    pub weighed_down: WeighedDown,
}

impl Figures {
    /// Takes a pass over `rows`, and shows each block to `visit` too.
    pub fn read(
        rows: &Rows,
        monitor: &Monitor,
        mut visit: impl FnMut(&Block) -> Result<()>,
    ) -> Result<Self> {
        let mut figures: Option<Self> = None;
        let mut weighed_down = WeighedDown { among: rows.blocks.rows, ..WeighedDown::default() };
        let substitutions = rows.for_each(|block, changed| {
            weighed_down.add(changed.iter().copied());
            let more = Self {
                rows: block.rows(),
                targets: Profile::new(block.targets.view(), block.weights.as_deref()),
                extent: Extent::of(
                    rows.recipe.geometry.apply(block.features.view()).view(),
                    monitor,
                )?,
                substitutions: Substitutions::default(),
                weighed_down: WeighedDown::default(),
            };
            figures = Some(match figures.take() {
                Some(earlier) => earlier.merge(&more, monitor)?,
                None => more,
            });
            visit(block)
        })?;
        let figures = figures.ok_or(Error::Empty { what: "rows with a weight above zero" })?;
        Ok(Self { substitutions, weighed_down, ..figures })
    }

    fn merge(mut self, other: &Self, monitor: &Monitor) -> Result<Self> {
        self.substitutions.merge(&other.substitutions);
        self.weighed_down.append(&other.weighed_down);
        Ok(Self {
            rows: self.rows + other.rows,
            targets: self.targets.merge(&other.targets),
            extent: self.extent.merge(&other.extent, monitor)?,
            substitutions: self.substitutions,
            weighed_down: self.weighed_down,
        })
    }
}

/// The rows of a least-squares fit, folded.
#[derive(Debug, Clone)]
pub(crate) struct Tally {
    pub figures: Figures,
    /// Of the plan's basis, with all terms of its tail.
    pub summary: Summary,
    /// The triangular factor of [`Plan::all_terms`].
    pub terms: Matrix,
}

impl Tally {
    /// Takes a pass over `rows`, and adds them to any `earlier` rows.
    pub fn read(
        earlier: Option<Self>,
        plan: &Plan,
        rows: &Rows,
        form: Form,
        algebra: &Algebra,
    ) -> Result<Self> {
        plan.reserve_summary(algebra)?;
        let all_terms = plan.all_terms();
        let mut terms = Matrix::zeros(all_terms.len(), all_terms.len());
        let mut summary = None;
        let mut earlier_figures = None;
        if let Some(earlier) = earlier {
            terms = earlier.terms;
            summary = Some(earlier.summary);
            earlier_figures = Some(earlier.figures);
        }

        let mut done = 0;
        let mut figures = Figures::read(rows, &algebra.monitor, |block| {
            let algebra = passes::within_pass(algebra, done, rows.blocks.rows);
            let block = &block.embedded(&plan.embedding);
            let rows = design_rows(&plan.basis, &plan.offsets, block);
            summary = Some(passes::fold(summary.take(), &rows, form, &algebra)?);
            done += block.rows();
            fold_terms(&mut terms, &all_terms, block.features.view(), &algebra)
        })?;
        if let Some(earlier) = earlier_figures {
            figures = earlier.merge(&figures, &algebra.monitor)?;
        }
        Ok(Self { figures, summary: summary.ok_or(Error::Empty { what: "rows" })?, terms })
    }

    pub fn merge(mut self, other: &Self, algebra: &Algebra) -> Result<Self> {
        algebra.fold_rows(&mut self.terms, other.terms.view());
        let summary = self.summary.merge(&other.summary, algebra)?;
        let figures = self.figures.merge(&other.figures, &algebra.monitor)?;
        Ok(Self { figures, summary, terms: self.terms })
    }
}
