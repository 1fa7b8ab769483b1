//! Training rows as fits without them predict them. A model file does not keep these.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use rbfnet_core::text::{printable, short, some_of};
use rbfnet_core::{Matrix, Profile, Scaling, vector};
use rbfnet_data::Transform;
use rbfnet_tune::Link;
use serde::Serialize;

pub(crate) const LISTED_RESIDUALS: usize = 5;
/// More targets than this are a field in one unit, where a miss of one that hardly varies is no news.
const FIELD_TARGETS: usize = 12;

#[derive(Debug, Clone, Default)]
pub(crate) struct LeftOutRows {
    /// Those that the reported error is from. No search has seen them.
    pub measured: Predictions,
    /// For a regression: a sample of all rows, and those that the fit misses the most.
    pub inspected: Predictions,
    /// The names of the features that each of those lacks, by its position.
    pub filled: BTreeMap<usize, Vec<String>>,
}

/// Some rows, with what is predicted for them.
#[doc(hidden)]
#[derive(Debug, Clone, Default)]
pub struct Predictions {
    /// Counted from 0 among the rows of the fit.
    pub rows: Vec<usize>,
    pub weights: Vec<f64>,
    /// The targets as they were given, or the place of the class.
    pub actual: Matrix,
    /// The sums of the components.
    pub predicted: Matrix,
}

impl Predictions {
    /// The same without those at these rising `positions`.
    pub(crate) fn without(&self, positions: &[usize]) -> Self {
        let is_kept = |&i: &usize| positions.binary_search(&self.rows[i]).is_err();
        let kept = Vec::from_iter((0..self.rows.len()).filter(is_kept));
        Self {
            rows: kept.iter().map(|&i| self.rows[i]).collect(),
            weights: kept.iter().map(|&i| self.weights[i]).collect(),
            actual: self.actual.select_rows(&kept),
            predicted: self.predicted.select_rows(&kept),
        }
    }

    /// The size of one residual under a `transform`. A wild target may have no logarithm, and is then
    /// taken for the least that has.
    pub(crate) fn miss(&self, row: usize, output: usize, transform: Transform) -> f64 {
        let actual = self.actual[(row, output)];
        let actual =
            if transform == Transform::Log { actual.max(f64::MIN_POSITIVE).ln() } else { actual };
        (actual - self.predicted[(row, output)]).abs()
    }
}

impl LeftOutRows {
    /// Those of the inspected rows that are missed the most, for `targets` of these names and their `links`.
    pub(crate) fn largest_residuals(&self, targets: &[String], links: &[Link]) -> Vec<Residual> {
        let Predictions { rows, actual, predicted, .. } = &self.inspected;
        if rows.is_empty() {
            return Vec::new();
        }
        let spread = Matrix::from_fn(rows.len(), links.len(), |i, j| match links[j].log_factor {
            Some(_) => predicted[(i, j)],
            None => actual[(i, j)],
        });
        let mut factors = Scaling::standard(&Profile::new(spread.view(), None)).factor;
        if factors.len() > FIELD_TARGETS {
            factors.fill(1.0);
        }
        let worst_output = |i: usize| {
            let size = |(j, factor): (usize, &f64)| {
                factor * self.inspected.miss(i, j, links[j].transform())
            };
            let sizes = Vec::from_iter(factors.iter().enumerate().map(size));
            (vector::max_abs(&sizes), i, vector::argmax(&sizes))
        };
        let mut worst = Vec::from_iter((0..rows.len()).map(worst_output).filter(|it| it.0 > 0.0));
        worst.sort_by(|a, b| b.0.total_cmp(&a.0));
        let listed = worst.into_iter().take(LISTED_RESIDUALS).map(|(_, i, output)| Residual {
            row: rows[i],
            target: targets[output].clone(),
            actual: actual[(i, output)],
            predicted: links[output].apply(predicted[(i, output)]),
            filled: self.filled.get(&rows[i]).cloned().unwrap_or_default(),
        });
        listed.collect()
    }
}

/// A training row, and what a fit without it predicts there.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Residual {
    /// Counted from 0 among the rows of the fit. It prints counted from 1, as warnings do.
    pub row: usize,
    /// The target that is missed the most, in units of its spread unless the targets are very many.
    pub target: String,
    /// The row's value of it.
    pub actual: f64,
    /// The prediction.
    pub predicted: f64,
    /// The features that the row lacks, and that were filled in. They may be why it is missed.
    pub filled: Vec<String>,
}

impl Display for Residual {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let target = printable(&self.target);
        let [actual, predicted] = [self.actual, self.predicted].map(short);
        write!(f, "row {}: {target} is {actual}, predicted {predicted}", self.row + 1)?;
        if self.filled.is_empty() {
            Ok(())
        } else {
            write!(f, ", with {} filled in", some_of(&self.filled))
        }
    }
}
