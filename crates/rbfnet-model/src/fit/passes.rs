//! Encoded rows as rows of the design matrix, for the solvers' passes.

use rbfnet_core::{Error, Result, RowPasses, RowSource};
use rbfnet_data::{Block, Blocks, Embedding, Substitutions};
use rbfnet_design::{Basis, DesignRows};
use rbfnet_solvers::{Algebra, Form, Summary};

use super::Recipe;
use super::recipe::treat;

/// The rows of a fit, which its recipe weighs and transforms as they are read.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    pub recipe: &'a Recipe,
    pub blocks: Blocks<'a>,
    /// Whether they came after those that the recipe was made from.
    pub are_unforeseen: bool,
}

impl Rows<'_> {
    /// Visits each block, with the position and the weight of each row that the guard changed. Returns what
    /// encoding them took.
    pub fn for_each(
        &self,
        mut visit: impl FnMut(&Block, &[(usize, f64)]) -> Result<()>,
    ) -> Result<Substitutions> {
        let Recipe { guard, transform, .. } = self.recipe;
        self.blocks.for_each(|block| {
            if guard.is_none() && *transform == Default::default() {
                return visit(block, &[]);
            }
            let own = block.embedded(&Embedding::default());
            let (block, changed) = treat(own, guard.as_ref(), *transform, self.are_unforeseen)?;
            visit(&block, &changed)
        })
    }
}

pub(super) fn design_rows<'a>(
    basis: &'a Basis,
    offsets: &'a [f64],
    block: &'a Block,
) -> DesignRows<'a> {
    DesignRows {
        basis,
        features: block.features.view(),
        targets: block.targets.view(),
        offsets,
        weights: block.weights.as_deref(),
    }
}

/// The design matrix of all blocks.
pub(super) struct DesignPasses<'a> {
    pub basis: &'a Basis,
    pub offsets: &'a [f64],
    pub embedding: &'a Embedding,
    pub rows: &'a Rows<'a>,
}

impl RowPasses for DesignPasses<'_> {
    fn for_each_part(&self, visit: &mut dyn FnMut(&dyn RowSource) -> Result<()>) -> Result<()> {
        let Self { basis, offsets, embedding, rows } = self;
        rows.for_each(|block, _| visit(&design_rows(basis, offsets, &block.embedded(embedding))))
            .map(drop)
    }
}

/// The summary of any `earlier` rows and these.
pub(super) fn fold(
    earlier: Option<Summary>,
    rows: &dyn RowSource,
    form: Form,
    algebra: &Algebra,
) -> Result<Summary> {
    match earlier {
        Some(summary) => summary.extend(rows, algebra),
        None => Summary::of(rows, form, algebra),
    }
}

/// The summary of all rows, by one pass.
pub(super) fn summarize(rows: &dyn RowPasses, form: Form, algebra: &Algebra) -> Result<Summary> {
    let mut summary = None;
    rows.for_each_part(&mut |part| {
        summary = Some(fold(summary.take(), part, form, algebra)?);
        Ok(())
    })?;
    summary.ok_or(Error::Empty { what: "rows" })
}

/// `algebra`, with the progress through one block told as that through all `total` rows.
pub(super) fn within_pass(algebra: &Algebra, done: usize, total: usize) -> Algebra {
    Algebra { monitor: algebra.monitor.as_part(done, total), ..algebra.clone() }
}
