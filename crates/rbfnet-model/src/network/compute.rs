//! Running a network over rows, a block at a time.

use rbfnet_core::{Data, DataCases, Error, Matrix, MatrixView, Monitor, Result};
use rbfnet_data::for_each_slice;
use rbfnet_design::{Basis, FastNetwork, Order};

use crate::{InputCheck, Network};

/// The activations that are computed between two looks at the monitor.
const ACTIVATIONS_PER_BLOCK: usize = 1 << 27;
/// The numbers that are encoded at a time.
const ENCODED_PER_BLOCK: usize = 1 << 19;
/// Fast sums take this many rows at a time, so that each leaf of their tree gets several.
const FAST_BLOCK_ROWS: usize = 1 << 20;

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
        self.compute_and_check(quantity, rows, None, monitor)
    }

    /// The same, and shows the rows to a `check` while they are encoded anyway.
    #[doc(hidden)]
    pub fn compute_and_check(
        &self,
        quantity: Quantity,
        rows: Data,
        mut check: Option<&mut InputCheck>,
        monitor: &Monitor,
    ) -> Result<Matrix> {
        let mut results: Option<Matrix> = None;
        let fast = match quantity {
            Quantity::Std | Quantity::Activations | Quantity::Design => None,
            Quantity::Gradient => self.fast_sums(Order::Gradient, rows.rows()?, monitor)?,
            _ => self.fast_sums(Order::Value, rows.rows()?, monitor)?,
        };
        let height = match fast {
            Some(_) => FAST_BLOCK_ROWS,
            None => {
                ACTIVATIONS_PER_BLOCK.div_ceil(self.centers().rows()).min(self.encoded_rows(rows))
            }
        };
        for_each_slice(rows, height, |slice| {
            monitor.check()?;
            let encoded = self.encode(slice)?;
            check.iter_mut().try_for_each(|check| check.add_encoded(slice, encoded.view()))?;
            let more = self.compute_block(quantity, encoded.view(), fast, monitor)?;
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
    pub(crate) fn encoded_rows(&self, rows: Data) -> usize {
        match rows.cases() {
            DataCases::Matrix(_) => usize::MAX,
            DataCases::Columns(_) => ENCODED_PER_BLOCK.div_ceil(self.centers().columns()),
        }
    }

    fn compute_block(
        &self,
        quantity: Quantity,
        rows: MatrixView,
        fast: Option<&FastNetwork>,
        monitor: &Monitor,
    ) -> Result<Matrix> {
        let sums = |direct: fn(&Basis, MatrixView, &Matrix) -> Matrix| match fast {
            Some(fast) => fast.evaluate(&self.basis, rows, &self.coefficients, monitor),
            None => Ok(direct(&self.basis, rows, &self.coefficients)),
        };
        let scores = || sums(Basis::evaluate);
        Ok(match quantity {
            Quantity::Scores => scores()?,
            Quantity::Probabilities => self.classifier()?.probabilities(&scores()?),
            Quantity::Classes => {
                let classes = self.classifier()?;
                let scores = scores()?;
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
            Quantity::Gradient => sums(Basis::gradient)?,
            Quantity::Activations => self.basis.activations(rows),
            Quantity::Design => self.basis.matrix(rows),
        })
    }
}

pub(crate) fn check_results(results: &Matrix) -> Result<()> {
    match results.view().check_finite("results") {
        Err(Error::NotFinite { row, .. }) => {
            Err(Error::Overflow { what: format!("the result for row {}", row + 1) })
        }
        other => other,
    }
}
