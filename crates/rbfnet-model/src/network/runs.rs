//! The rows that a model with error bars keeps, so that the next runs can be chosen from the model alone.

use rbfnet_core::{Matrix, Result};
use rbfnet_data::{Batches, Dataset, Targets, schema};

use super::{Network, Runs};

/// A larger table is no set of costly runs, and its model does not keep it.
const MOST_RUNS: usize = 10_000;

impl Network {
    /// The rows of the fit. A model keeps them if it has error bars, and was fitted to at most 10,000 rows at once.
    pub fn runs(&self) -> Option<&Runs> {
        self.runs.as_ref()
    }

    /// The runs among the `batches` that it was fitted to, if it is to keep them.
    pub(crate) fn read_runs(&self, batches: &dyn Batches) -> Result<Option<Runs>> {
        if !self.has_uncertainty() || self.report.rows > MOST_RUNS {
            return Ok(None);
        }
        let (mut features, mut targets, mut failures) = (Vec::new(), Vec::new(), 0);
        batches.for_each_batch(&mut |batch: &Dataset| {
            let (Targets::Numbers(given), 1..) = (batch.targets, batch.rows()) else {
                return Ok(());
            };
            let points = schema::encode(&self.features, batch.features)?.into_matrix();
            let results = schema::targets(&self.report.targets, given)?.into_matrix();
            for (row, (point, results)) in points.iter_rows().zip(results.iter_rows()).enumerate() {
                let has_failed =
                    batch.failed.is_some_and(|it| it[row]) || results.iter().all(|it| it.is_nan());
                if !has_failed && batch.weight(row) > 0.0 {
                    features.push(point.to_vec());
                    targets.push(results.to_vec());
                } else if has_failed && failures < MOST_RUNS {
                    features.push(point.to_vec());
                    targets.push(vec![f64::NAN; results.len()]);
                    failures += 1;
                }
            }
            Ok(())
        })?;
        let [features, targets] = [features, targets].map(|rows| Matrix::from_rows(&rows));
        Ok(Some(Runs { features: features?, targets: targets? }))
    }
}
