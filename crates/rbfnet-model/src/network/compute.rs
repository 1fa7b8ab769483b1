//! Running a network over rows, a block at a time.

use rbfnet_core::{Data, DataCases, Error, Matrix, MatrixView, Monitor, Result};
use rbfnet_data::for_each_slice;

use crate::Network;

/// The activations that are computed between two looks at the monitor.
const ACTIVATIONS_PER_BLOCK: usize = 1 << 27;
/// The numbers that are encoded at a time.
const ENCODED_PER_BLOCK: usize = 1 << 19;

/// What a network can give for each row.
#[doc(hidden)]
#[derive(Debug, Clone, Copy)]
pub enum Quantity {
    Scores,
    Probabilities,
    /// The place of the predicted class among the classes.
    Classes,
    Std,
    Gradient,
    Activations,
    Design,
}

impl Network {
    /// A finite result for each of `rows`, unless the `monitor` cancels the work.
    #[doc(hidden)]
    pub fn compute(&self, quantity: Quantity, rows: Data, monitor: &Monitor) -> Result<Matrix> {
        let mut results: Option<Matrix> = None;
        for_each_slice(rows, self.block_rows(rows), |slice| {
            monitor.check()?;
            let more = self.compute_block(quantity, self.encode(slice)?.view(), monitor)?;
            results = Some(match results.take() {
                Some(above) => above.stacked(&more),
                None => more,
            });
            Ok(())
        })?;
        let results = results.unwrap_or_default();
        check_results(&results).map(|()| results)
    }

    /// A matrix is borrowed, while columns are encoded into a block that must stay small.
    pub(crate) fn block_rows(&self, rows: Data) -> usize {
        let height = ACTIVATIONS_PER_BLOCK.div_ceil(self.centers().rows());
        match rows.cases() {
            DataCases::Matrix(_) => height,
            DataCases::Columns(_) => {
                height.min(ENCODED_PER_BLOCK.div_ceil(self.centers().columns()))
            }
        }
    }

    fn compute_block(
        &self,
        quantity: Quantity,
        rows: MatrixView,
        monitor: &Monitor,
    ) -> Result<Matrix> {
        let scores = || self.basis.evaluate(rows, &self.coefficients);
        Ok(match quantity {
            Quantity::Scores => scores(),
            Quantity::Probabilities => self.classifier()?.probabilities(&scores()),
            Quantity::Classes => {
                let classes = self.classifier()?;
                let scores = scores();
                Matrix::from_fn(rows.rows(), 1, |row, _| match scores.row(row) {
                    scores if scores.iter().all(|score| score.is_finite()) => {
                        classes.decode(scores) as f64
                    }
                    _ => f64::NAN,
                })
            }
            Quantity::Std => {
                let reason = "the model was fitted without --uncertainty, so it has no error bars";
                let uncertainty = self.uncertainty.as_ref();
                let uncertainty = uncertainty.ok_or_else(|| Error::invalid("request", reason))?;
                uncertainty.std(&self.basis, rows, monitor)?
            }
            Quantity::Gradient => self.basis.gradient(rows, &self.coefficients),
            Quantity::Activations => self.basis.activations(rows),
            Quantity::Design => self.basis.matrix(rows),
        })
    }
}

pub(super) fn check_results(results: &Matrix) -> Result<()> {
    match results.view().check_finite("results") {
        Err(Error::NotFinite { row, .. }) => {
            Err(Error::Overflow { what: format!("the result for row {}", row + 1) })
        }
        other => other,
    }
}
