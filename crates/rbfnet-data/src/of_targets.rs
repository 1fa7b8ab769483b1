//! Some of the targets of a table, on the rows that have them.

use rbfnet_core::{Column, Result};

use crate::{Batches, Dataset, Targets, schema};

/// The same batches with only the `chosen` targets, and no gradients. A row that lacks one of those has a weight of zero.
pub struct OfTargets<'a> {
    pub batches: &'a dyn Batches,
    /// Those of all targets.
    pub names: &'a [String],
    pub chosen: &'a [usize],
}

impl Batches for OfTargets<'_> {
    fn for_each_batch(&self, visit: &mut dyn FnMut(&Dataset) -> Result<()>) -> Result<()> {
        self.batches.for_each_batch(&mut |batch| {
            let Targets::Numbers(targets) = batch.targets else {
                return Err(schema::wrong_task(false));
            };
            if batch.check(0)? == 0 {
                return Ok(());
            }
            let all = schema::targets(self.names, targets)?;
            let all = all.view();
            let has_all = |row: usize| self.chosen.iter().all(|&j| !all.get(row, j).is_nan());
            let weights = Vec::from_iter(
                (0..all.rows()).map(|row| if has_all(row) { batch.weight(row) } else { 0.0 }),
            );
            let column = |&j: &usize| {
                let values = all.column(j).map(|value| if value.is_nan() { 0.0 } else { value });
                Column::numbers(&self.names[j], Vec::from_iter(values))
            };
            let columns = Vec::from_iter(self.chosen.iter().map(column));
            visit(&Dataset {
                targets: Targets::Numbers((&columns).into()),
                gradients: None,
                ..batch.weights(&weights)
            })
        })
    }
}
