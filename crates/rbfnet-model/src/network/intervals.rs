//! Prediction intervals, from the left-out residuals in units of their error bars.
//!
//! That is normalized conformal prediction (Papadopoulos, Gammerman and Vovk, 2008), which assumes no
//! distribution of the errors. Error bars know where the rows are sparse, but not that noise may grow with
//! the target. So the residuals' typical size at each level of the prediction is a further factor.

use rbfnet_core::{Data, Error, Matrix, Monitor, Result, text};

use rbfnet_data::Transform;

use super::Network;
use super::compute::Quantity;
use super::left_out::Predictions;
use super::uncertainty::Uncertainty;

/// There is a level for this many rows, up to this many levels.
const ROWS_PER_LEVEL: usize = 100;
const MOST_LEVELS: usize = 8;
const MOST_QUANTILES: usize = 999;

/// What makes the intervals of one target. All is under any transform.
#[derive(Debug, Clone)]
pub(crate) struct Intervals {
    /// Rising predictions, and at each the upper quartile of a residual's size over its error bar.
    pub levels: Vec<[f64; 2]>,
    /// Of those sizes over that quartile, rising. Of `n`, the `k`th is passed by all but `k / (n + 1)` of new rows.
    pub quantiles: Vec<f64>,
}

#[derive(Clone, Copy)]
struct Miss {
    predicted: f64,
    size: f64,
    weight: f64,
}

impl Intervals {
    /// For each target, or none if there are no `rows`.
    pub fn of(rows: &Predictions, uncertainty: &Uncertainty, transform: Transform) -> Vec<Self> {
        let of_target = |j: usize| {
            let miss = |i: usize| {
                let std =
                    uncertainty.left_out_std(j, rows.variances.get(i).copied().unwrap_or(0.0));
                let size = rows.miss(i, j, transform) / std;
                // A target that is fitted exactly has neither residuals nor error bars.
                Miss {
                    predicted: rows.predicted[(i, j)],
                    size: if size.is_finite() { size } else { 0.0 },
                    weight: rows.weights[i],
                }
            };
            Self::new((0..rows.rows.len()).map(miss).collect())
        };
        (0..rows.actual.columns()).filter(|_| !rows.rows.is_empty()).map(of_target).collect()
    }

    fn new(mut misses: Vec<Miss>) -> Self {
        let total = |misses: &[Miss]| misses.iter().map(|miss| miss.weight).sum::<f64>();
        misses.sort_by(|a, b| a.predicted.total_cmp(&b.predicted));
        let count = (misses.len() / ROWS_PER_LEVEL).clamp(1, MOST_LEVELS);
        let level = |misses: &[Miss]| {
            let mut sizes = Vec::from_iter(misses.iter().map(|miss| miss.size));
            let typical = *sizes.select_nth_unstable_by(3 * misses.len() / 4, f64::total_cmp).1;
            [misses[misses.len() / 2].predicted, if typical.is_normal() { typical } else { 1.0 }]
        };
        let levels = misses.chunks(misses.len().div_ceil(count)).map(level).collect();
        let mut intervals = Self { levels, quantiles: Vec::new() };

        misses.iter_mut().for_each(|miss| miss.size /= intervals.spread(miss.predicted));
        misses.sort_by(|a, b| a.size.total_cmp(&b.size));
        let count = misses.len().min(MOST_QUANTILES);
        let step = total(&misses) / count as f64;
        let mut below = 0.0;
        for miss in &misses {
            below += miss.weight;
            intervals.quantiles.resize(((below / step).round() as usize).min(count), miss.size);
        }
        intervals
    }

    /// By straight lines between the levels, and constant beyond them.
    fn spread(&self, predicted: f64) -> f64 {
        let above = self.levels.partition_point(|[level, _]| *level <= predicted);
        match (above.checked_sub(1).map(|below| self.levels[below]), self.levels.get(above)) {
            (Some([from, low]), Some([to, high])) => {
                low + (high - low) * (predicted - from) / (to - from)
            }
            (Some([_, spread]), None) | (None, Some(&[_, spread])) => spread,
            (None, None) => 1.0,
        }
    }

    /// The quantile that holds this `share` of new rows.
    fn quantile(&self, share: f64) -> Result<f64> {
        let count = self.quantiles.len();
        // Without the slack, 0.9 x 10 could round up to the tenth.
        let rank = (share * (count + 1) as f64 - 1e-9).ceil().max(1.0) as usize;
        self.quantiles.get(rank - 1).copied().ok_or_else(|| {
            let most = (1e3 * count as f64 / (count + 1) as f64).floor() / 1e3;
            let residuals = text::count(count, "left-out residual");
            Error::invalid(
                "interval",
                format!("the model keeps {residuals}, which bound a share of at most {most}"),
            )
        })
    }
}

impl Network {
    /// The lower and the upper bounds that hold this `share` of new observations, with a column for each
    /// target. They come from the fit's left-out residuals, and go through any transform.
    ///
    /// It needs what [`std`](Self::std) needs, and a fit that was not incremental.
    pub fn interval<'a>(&self, rows: impl Into<Data<'a>>, share: f64) -> Result<[Matrix; 2]> {
        let bounds = self.compute(Quantity::Interval(share), rows.into(), &Monitor::default())?;
        Ok([0, 1].map(|end| {
            Matrix::from_fn(bounds.rows(), bounds.columns() / 2, |i, j| bounds[(i, 2 * j + end)])
        }))
    }

    /// Fails unless the network has intervals for this `share`.
    #[doc(hidden)]
    pub fn check_interval(&self, share: f64) -> Result<()> {
        if !(share > 0.0 && share < 1.0) {
            return Err(Error::invalid(
                "interval",
                format!("its share must lie between 0 and 1, not {share}"),
            ));
        }
        self.error_bars()?;
        rbfnet_solvers::default_backend()?;
        if self.intervals.is_empty() {
            let reason = "the model keeps no left-out residuals: it is from an incremental fit, an earlier \
                          release or a singular system; fit it again to all rows at once";
            return Err(Error::invalid("interval", reason));
        }
        self.intervals.iter().try_for_each(|intervals| intervals.quantile(share).map(drop))
    }

    /// For each target its lower and its upper bound, around the `sums` of the components and by their `std`.
    pub(super) fn bounds(&self, sums: &Matrix, std: &Matrix, share: f64) -> Result<Matrix> {
        let quantiles =
            self.intervals.iter().map(|it| it.quantile(share)).collect::<Result<Vec<_>>>()?;
        Ok(Matrix::from_fn(sums.rows(), 2 * sums.columns(), |i, place| {
            let j = place / 2;
            let half = quantiles[j] * self.intervals[j].spread(sums[(i, j)]) * std[(i, j)];
            self.links[j].quantile(sums[(i, j)] + [-half, half][place % 2])
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn of_nine_residuals_the_eighth_bounds_four_fifths_and_none_bounds_more_than_nine_tenths() {
        let miss = |size: i32| Miss { predicted: 0.0, size: f64::from(size), weight: 0.1 };
        let intervals = Intervals::new((1..=9).rev().map(miss).collect());
        let bound =
            |share| intervals.quantile(share).map(|it| (it * intervals.spread(3.0)).round());
        assert_eq!([bound(0.8), bound(0.9)], [Ok(8.0), Ok(9.0)]);
        assert!(bound(0.91).unwrap_err().to_string().contains("at most 0.9"));
    }
}
