//! The rows of a problem in the stable basis, made from those of its series.

use rbfnet_core::{Matrix, MatrixViewMut, Result, RowPasses, RowSource};
use rbfnet_solvers::Algebra;

/// The rows of a series are long, so only this many of their entries are held at a time.
const HELD_ENTRIES: usize = 1 << 20;

/// The rows `[A F, y]`, from `rows` of `[A, y]` and the `combinations` `F`.
pub struct Combined<'a, Rows: ?Sized> {
    pub rows: &'a Rows,
    pub combinations: &'a Matrix,
    pub algebra: &'a Algebra,
}

impl RowSource for Combined<'_, dyn RowSource + '_> {
    fn rows(&self) -> usize {
        self.rows.rows()
    }

    fn columns(&self) -> usize {
        self.rows.columns() - self.combinations.rows() + self.combinations.columns()
    }

    fn fill(&self, start: usize, out: MatrixViewMut) -> Result<()> {
        let (terms, all) = (self.combinations.rows(), self.rows.columns());
        for (range, mut band) in out.into_bands(HELD_ENTRIES.div_ceil(all)) {
            self.algebra.monitor.check()?;
            let mut long = Matrix::zeros(range.len(), all);
            self.rows.fill(start + range.start, long.view_mut())?;
            let design = long.block(0..range.len(), 0..terms);
            let combined = self.algebra.product(design, self.combinations.view());
            let targets = long.block(0..range.len(), terms..all).to_matrix();
            band.copy_from(combined.beside(&targets).view());
        }
        Ok(())
    }
}

impl RowPasses for Combined<'_, dyn RowPasses + '_> {
    fn for_each_part(&self, visit: &mut dyn FnMut(&dyn RowSource) -> Result<()>) -> Result<()> {
        let Self { combinations, algebra, .. } = *self;
        self.rows.for_each_part(&mut |rows| visit(&Combined { rows, combinations, algebra }))
    }
}
