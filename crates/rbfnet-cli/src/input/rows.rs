//! Typed columns in memory.

use anyhow::Result;
use rayon::prelude::*;
use rbfnet::{Column, Dataset};
use rbfnet_core::Values;
use rbfnet_table::{Batch, Field, Gatherer};

use crate::output;

/// A numeric target with up to this many whole values, each on several rows, may be meant as classes.
const FEW_VALUES: usize = 10;

/// Some or all rows of a table.
pub struct Rows {
    pub features: Vec<Column>,
    pub targets: Vec<Column>,
    /// What keeps related rows together in cross-validation.
    pub groups: Option<Column>,
    /// Zero for a row that has no target, or is set aside.
    pub weights: Vec<f64>,
    /// The weights of the rows that are set aside, and zero for the others.
    pub aside: Vec<f64>,
}

/// These `rows` of each of the `fields`.
pub fn gather(fields: &[Field], batch: &Batch, rows: &[usize]) -> Result<Vec<Column>> {
    let mut gatherers = Vec::from_iter(fields.iter().map(Gatherer::new));
    take(&mut gatherers, batch, rows)?;
    Ok(gatherers.into_iter().map(Gatherer::finish).collect())
}

pub(super) fn take(gatherers: &mut [Gatherer], batch: &Batch, rows: &[usize]) -> Result<()> {
    Ok(gatherers.par_iter_mut().try_for_each(|gatherer| gatherer.take(batch, rows))?)
}

impl Rows {
    /// The rows to fit.
    pub fn dataset(&self) -> Dataset<'_> {
        let dataset = match self.targets[0].values() {
            Values::Numbers(_) => Dataset::regression(&self.features, &self.targets),
            Values::Text { .. } => Dataset::classification(&self.features, &self.targets[0]),
        };
        if self.weights.iter().all(|&weight| weight == 1.0) {
            dataset
        } else {
            dataset.weights(&self.weights)
        }
    }

    /// The rows to fit and those set aside, where there are any.
    pub fn parts(&self) -> [Option<Dataset<'_>>; 2] {
        [&self.weights, &self.aside].map(|weights| {
            weights.iter().any(|&weight| weight > 0.0).then(|| self.dataset().weights(weights))
        })
    }

    pub fn hint_at_classes(&self) {
        let [target] = &self.targets[..] else { return };
        let Values::Numbers(numbers) = target.values() else { return };
        if numbers.iter().any(|number| number.fract() != 0.0) {
            return;
        }
        let (name, values) = (target.name(), target.categories().0.len());
        if (2..=FEW_VALUES.min(numbers.len() / 2)).contains(&values) {
            output::tell(
                "note",
                format!(
                    "{name:?} takes only {values} whole values; if they are classes, use --task classification"
                ),
            );
        }
    }
}
