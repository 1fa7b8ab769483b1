//! Training rows as fits without them predict them. A model file does not keep these.

use std::collections::HashMap;
use std::fmt::{self, Display};

use rbfnet_core::text::{printable, short};
use rbfnet_core::{Column, Matrix, Profile, Result, Scaling, vector};
use rbfnet_data::Dataset;
use serde::Serialize;

use super::Network;
use super::intervals::Intervals;
use crate::Evaluation;
use crate::assess::evaluator::Evaluator;

const LISTED_RESIDUALS: usize = 5;

#[derive(Debug, Clone, Default)]
pub(crate) struct LeftOutRows {
    /// Those that the reported error is from. No search has seen them.
    pub measured: Predictions,
    /// For a regression: a sample of all rows, and those that the fit misses the most.
    pub inspected: Predictions,
}

/// Some rows, with what is predicted for them.
#[doc(hidden)]
#[derive(Debug, Clone, Default)]
pub struct Predictions {
    /// Counted from 0 among the rows of the fit.
    pub rows: Vec<usize>,
    pub weights: Vec<f64>,
    /// The targets under any transform, or the place of the class.
    pub actual: Matrix,
    /// The sums of the components.
    pub predicted: Matrix,
    /// What each row's error bar is made from: a kriging variance, or a leverage. It may be empty.
    pub variances: Vec<f64>,
}

impl Predictions {
    /// The rows of the first of some `parts`, with the mean of those that predict each, by their shares.
    pub(crate) fn blend(parts: &[(&Self, f64)]) -> Self {
        let mut blend = parts[0].0.clone();
        let places: HashMap<usize, usize> = blend.rows.iter().copied().zip(0..).collect();
        let mut totals = vec![0.0; blend.rows.len()];
        blend.predicted.scale(0.0);
        for (part, share) in parts {
            for (row, predicted) in part.rows.iter().zip(part.predicted.iter_rows()) {
                let Some(&place) = places.get(row) else { continue };
                vector::add_scaled(blend.predicted.row_mut(place), *share, predicted);
                totals[place] += share;
            }
        }
        blend.predicted.scale_rows(&Vec::from_iter(totals.iter().map(|total| total.recip())));
        blend
    }
}

/// A training row, and what a fit without it predicts there.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Residual {
    /// Counted from 0 among the rows of the fit. It prints counted from 1, as warnings do.
    pub row: usize,
    /// The target that is missed the most, in units of its spread.
    pub target: String,
    /// The row's value of it.
    pub actual: f64,
    /// The prediction.
    pub predicted: f64,
}

impl Display for Residual {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let target = printable(&self.target);
        let [actual, predicted] = [self.actual, self.predicted].map(short);
        write!(f, "row {}: {target} is {actual}, predicted {predicted}", self.row + 1)
    }
}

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
        self.undo_transform(own.predicted.as_mut_slice());
        if self.log_factors.is_some() {
            own.actual.as_mut_slice().iter_mut().for_each(|log| *log = log.exp());
        }
        own
    }

    /// Keeps the `left_out` rows, and what follows from them.
    pub(crate) fn with_left_out(mut self, left_out: LeftOutRows) -> Self {
        let intervals = |uncertainty| Intervals::of(&left_out.measured, uncertainty);
        self.intervals = self.uncertainty.as_ref().map(intervals).unwrap_or_default();
        self.left_out = left_out;
        self.largest_residuals = self.find_largest_residuals();
        self
    }

    fn find_largest_residuals(&self) -> Vec<Residual> {
        let Predictions { rows, actual, predicted, .. } = &self.left_out.inspected;
        if rows.is_empty() {
            return Vec::new();
        }
        let factors = Scaling::standard(&Profile::new(actual.view(), None)).factor;
        let worst_output = |i: usize| {
            let size =
                |(j, factor): (usize, &f64)| factor * (actual[(i, j)] - predicted[(i, j)]).abs();
            let sizes = Vec::from_iter(factors.iter().enumerate().map(size));
            (vector::max_abs(&sizes), i, vector::argmax(&sizes))
        };
        let mut worst = Vec::from_iter((0..rows.len()).map(worst_output).filter(|it| it.0 > 0.0));
        worst.sort_by(|a, b| b.0.total_cmp(&a.0));
        let own = self.left_out_predictions();
        let listed = worst.into_iter().take(LISTED_RESIDUALS).map(|(_, i, output)| Residual {
            row: rows[i],
            target: self.report.targets[output].clone(),
            actual: own.actual[(i, output)],
            predicted: own.predicted[(i, output)],
        });
        listed.collect()
    }
}
