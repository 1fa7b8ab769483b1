//! What a network that was just fitted knows of its left-out rows.

use rbfnet_core::{Column, Matrix, Result};
use rbfnet_data::Dataset;

use super::evaluator::Evaluator;
use crate::network::left_out::{Predictions, Residual};
use crate::{Evaluation, Network};

impl Network {
    /// The few training rows with the largest left-out residuals, the largest first: the ones to check
    /// for mistakes. Of a table that is too large for the fit's sample, only that sample is looked
    /// at.
    ///
    /// It is empty for classes, for an incremental fit, where no error was measured, and after
    /// loading, since a model file does not hold it.
    pub fn largest_residuals(&self) -> &[Residual] {
        &self.largest_residuals
    }

    /// The errors of the rows that [`Report::cross_validated`](crate::Report::cross_validated) is from.
    #[doc(hidden)]
    pub fn left_out_evaluation(&self) -> Result<Option<Evaluation>> {
        let Predictions { rows, weights, actual, predicted, .. } =
            self.in_own_units(&self.left_out.measured);
        if rows.is_empty() {
            return Ok(None);
        }
        let mut evaluator = Evaluator::new(self);
        if let Some(classes) = &self.classes {
            let labels = Column::text(
                "",
                actual.as_slice().iter().map(|&place| &classes.names[place as usize]),
            );
            let dataset = Dataset::classification(&actual, &labels).weights(&weights);
            evaluator.add_predicted(&dataset, &predicted, &classes.probabilities(&predicted))?;
        } else {
            let dataset = Dataset::regression(&actual, &actual).weights(&weights);
            evaluator.add_predicted(&dataset, &predicted, &Matrix::default())?;
        }
        Ok(Some(evaluator.finish()))
    }

    /// For a regression, a sample of the rows and those that are missed the most, in the targets' units.
    #[doc(hidden)]
    pub fn left_out_predictions(&self) -> Predictions {
        self.in_own_units(&self.left_out.inspected)
    }

    fn in_own_units(&self, rows: &Predictions) -> Predictions {
        let mut own = rows.clone();
        self.apply_links(own.predicted.as_mut_slice());
        own
    }
}
