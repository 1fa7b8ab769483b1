//! A random sample of some rows, as a network sees them.

use rbfnet_core::{Matrix, Monitor, Random, Result};
use rbfnet_data::{Batches, Dataset, Targets, check_counts, classes_of, for_each_checked, schema};

use crate::Network;

pub(super) struct DrawnRows {
    pub features: Matrix,
    /// For classes, the place among the network's. One that it does not know lies beyond them.
    pub targets: Matrix,
    pub weights: Vec<f64>,
}

impl DrawnRows {
    /// At most `most` of the rows of positive weight, by reservoir sampling.
    pub fn of(
        model: &Network,
        batches: &dyn Batches,
        most: usize,
        monitor: &Monitor,
    ) -> Result<Self> {
        let mut drawn = Vec::new();
        let mut random = Random::new(0);
        let mut counted = 0;
        let mut draw = |slice: &Dataset| {
            monitor.check()?;
            let features = model.encode(slice.features)?;
            let targets = targets(model, slice)?;
            for row in slice.counted_rows() {
                counted += 1;
                let own = || {
                    (
                        Vec::from_iter(features.view().t().column(row)),
                        targets.row(row).to_vec(),
                        slice.weight(row),
                    )
                };
                if drawn.len() < most {
                    drawn.push(own());
                } else if let Some(replaced) =
                    drawn.get_mut((random.uniform() * counted as f64) as usize)
                {
                    *replaced = own();
                }
            }
            Ok(())
        };
        let rows = for_each_checked(batches, |batch, _| batch.for_each_slice(most, &mut draw))?;
        check_counts(rows, counted)?;
        let (features, targets, weights): (Vec<_>, Vec<_>, _) = drawn.into_iter().collect();
        Ok(Self {
            features: Matrix::from_rows(&features)?,
            targets: Matrix::from_rows(&targets)?,
            weights,
        })
    }
}

fn targets(model: &Network, rows: &Dataset) -> Result<Matrix> {
    match (rows.targets, model.classes()) {
        (Targets::Numbers(targets), None) => {
            Ok(schema::targets(&model.report.targets, targets)?.into_matrix())
        }
        (Targets::Classes(labels), Some(classes)) => {
            let (met, actual) = classes_of(labels);
            let places = schema::places(&met, classes);
            Ok(Matrix::from_fn(actual.len(), 1, |row, _| {
                places[actual[row]].unwrap_or(classes.len()) as f64
            }))
        }
        (_, classes) => Err(schema::wrong_task(classes.is_some())),
    }
}
