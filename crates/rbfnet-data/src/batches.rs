//! Rows that come a batch at a time.

use rbfnet_core::Result;

use crate::Dataset;

/// A source of rows that can be read again and again, a batch at a time: a file, a query, or
/// datasets in memory. A [`Dataset`] is one batch, and a slice of them is many.
///
/// A fit to batches holds only a sample and one block of rows, and gives the same model however the
/// rows are cut.
pub trait Batches {
    /// Calls `visit` with each batch in turn, and stops at its first error.
    ///
    /// Every call must give the same rows in the same order. All batches have the same columns, but
    /// a batch may be empty, and need not hold every class or category.
    fn for_each_batch(&self, visit: &mut dyn FnMut(&Dataset) -> Result<()>) -> Result<()>;
}

impl Batches for Dataset<'_> {
    fn for_each_batch(&self, visit: &mut dyn FnMut(&Dataset) -> Result<()>) -> Result<()> {
        visit(self)
    }
}

impl Batches for [Dataset<'_>] {
    fn for_each_batch(&self, visit: &mut dyn FnMut(&Dataset) -> Result<()>) -> Result<()> {
        self.iter().try_for_each(visit)
    }
}

impl<B: Batches + ?Sized> Batches for &B {
    fn for_each_batch(&self, visit: &mut dyn FnMut(&Dataset) -> Result<()>) -> Result<()> {
        (**self).for_each_batch(visit)
    }
}

/// Visits each batch that has rows, once its parts are seen to agree, with the number of rows before
/// it. Errors count rows from the first batch on. Returns the number of all rows.
#[doc(hidden)]
pub fn for_each_checked(
    batches: &dyn Batches,
    mut visit: impl FnMut(&Dataset, usize) -> Result<()>,
) -> Result<usize> {
    let mut before = 0;
    batches.for_each_batch(&mut |batch| {
        let rows = batch.check(before)?;
        if rows > 0 {
            visit(batch, before).map_err(|error| error.after_rows(before))?;
        }
        before += rows;
        Ok(())
    })?;
    Ok(before)
}
