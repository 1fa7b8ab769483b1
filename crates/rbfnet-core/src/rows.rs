//! Rows that are made on demand, and passes over them.

use std::ops::Range;

use crate::{Matrix, MatrixView, MatrixViewMut, Result};

/// A matrix too large to store, whose rows can be made again and again, a block at a time.
#[doc(hidden)]
pub trait RowSource: Sync {
    fn rows(&self) -> usize;

    fn columns(&self) -> usize;

    /// Fills `out` with the rows from `start` on.
    fn fill(&self, start: usize, out: MatrixViewMut) -> Result<()>;

    /// Fills `out` with the first column of some `rows`, then the second, and so on.
    fn fill_columns(&self, rows: Range<usize>, out: &mut [f64]) -> Result<()> {
        let mut block = Matrix::zeros(rows.len(), self.columns());
        self.fill(rows.start, block.view_mut())?;
        MatrixViewMut::new(out, self.columns(), rows.len()).copy_from(block.view().t());
        Ok(())
    }
}

impl RowSource for MatrixView<'_> {
    fn rows(&self) -> usize {
        MatrixView::rows(self)
    }

    fn columns(&self) -> usize {
        MatrixView::columns(self)
    }

    fn fill(&self, start: usize, mut out: MatrixViewMut) -> Result<()> {
        out.copy_from(self.row_range(start..start + out.rows()));
        Ok(())
    }
}

/// Rows that can be gone through again and again, in parts that exist one at a time.
#[doc(hidden)]
pub trait RowPasses {
    fn for_each_part(&self, visit: &mut dyn FnMut(&dyn RowSource) -> Result<()>) -> Result<()>;
}

impl<S: RowSource> RowPasses for S {
    fn for_each_part(&self, visit: &mut dyn FnMut(&dyn RowSource) -> Result<()>) -> Result<()> {
        visit(self)
    }
}

/// Halves `range` until no part is longer than `leaf`, maps the parts in parallel, and merges them
/// back up. The tree depends on the lengths alone, so sums round alike on any number of threads.
#[doc(hidden)]
pub fn reduce_ranges<T: Send>(
    range: Range<usize>,
    leaf: usize,
    map: &(impl Fn(Range<usize>) -> T + Sync),
    merge: &(impl Fn(T, T) -> T + Sync),
) -> T {
    if range.len() <= leaf.max(1) {
        return map(range);
    }
    let middle = range.start + range.len() / 2;
    let (first, second) = rayon::join(
        || reduce_ranges(range.start..middle, leaf, map, merge),
        || reduce_ranges(middle..range.end, leaf, map, merge),
    );
    merge(first, second)
}

/// The sum of the matrices that `map` gives for the parts of `range`, as in [`reduce_ranges`].
#[doc(hidden)]
pub fn sum_over_ranges(
    range: Range<usize>,
    leaf: usize,
    map: &(impl Fn(Range<usize>) -> Result<Matrix> + Sync),
) -> Result<Matrix> {
    reduce_ranges(range, leaf, map, &|first, second| {
        let mut sum = first?;
        sum.add_scaled(1.0, &second?);
        Ok(sum)
    })
}
