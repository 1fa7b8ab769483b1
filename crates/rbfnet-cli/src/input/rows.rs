//! Typed columns in memory.

use rayon::prelude::*;
use rbfnet::internal::{Drawn, Sampling, Survey, Values};
use rbfnet::{Batches, Column, Dataset, Result};
use rbfnet_table::{Batch, Field, Gatherer, TableError};

/// Some or all rows of a table.
#[derive(Default)]
pub struct Rows {
    pub features: Vec<Column>,
    pub targets: Vec<Column>,
    /// What keeps related rows together when they are left out: one column, or none.
    pub groups: Vec<Column>,
    pub gradients: Vec<Column>,
    pub weights: Vec<f64>,
    /// Whether each row lacks its target. A sample has no such rows, and leaves this empty.
    pub failed: Vec<bool>,
}

/// These `rows` of each of the `fields`.
pub fn gather(fields: &[Field], batch: &Batch, rows: &[usize]) -> Result<Vec<Column>, TableError> {
    let column = |field| {
        let mut gatherer = Gatherer::new(field);
        gatherer.take(batch, rows).map(|()| gatherer.finish())
    };
    fields.par_iter().map(column).collect()
}

impl Rows {
    /// All rows of positive weight if they are few, and otherwise a sample.
    pub fn sample(batches: &dyn Batches) -> Result<Self> {
        let sampling = Sampling { rows: Some(0), memory: u64::MAX, seed: 0 };
        let Drawn { features, targets, weights } =
            Survey::of(batches, 0, sampling)?.into_drawn()?;
        Ok(Self { features, targets, weights, ..Self::default() })
    }

    pub fn append(&mut self, below: Self) -> Result<()> {
        if self.weights.is_empty() {
            *self = below;
            return Ok(());
        }
        let ours = self
            .features
            .iter_mut()
            .chain(&mut self.targets)
            .chain(&mut self.groups)
            .chain(&mut self.gradients);
        let theirs = below
            .features
            .iter()
            .chain(&below.targets)
            .chain(&below.groups)
            .chain(&below.gradients);
        self.weights.extend(below.weights);
        self.failed.extend(below.failed);
        ours.zip(theirs).try_for_each(|(column, below)| column.append(below))
    }

    pub fn dataset(&self) -> Dataset<'_> {
        let dataset = match self.targets[0].values() {
            Values::Numbers(_) => Dataset::regression(&self.features, &self.targets),
            Values::Text { .. } => Dataset::classification(&self.features, &self.targets[0]),
        };
        let dataset =
            if self.gradients.is_empty() { dataset } else { dataset.gradients(&self.gradients) };
        let dataset = if self.failed.is_empty() { dataset } else { dataset.failed(&self.failed) };
        self.groups.iter().fold(dataset, Dataset::groups).weights(&self.weights)
    }
}
