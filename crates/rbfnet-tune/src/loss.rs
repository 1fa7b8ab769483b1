//! How held-out predictions are scored, and how scores become probabilities.

use rbfnet_core::{Matrix, Scaling, Sites, vector};
use rbfnet_data::Sample;

/// Errors below this share of the targets' variance are rounding, and do not rank candidates.
const LEAST_LOSS: f64 = 1e-22;
/// The sharpness stays positive, so that the most probable class is the one with the best score.
const LEAST_SHARPNESS: f64 = 1e-3;
const MOST_SHARPNESS: f64 = 1e3;
const NEWTON_STEPS: usize = 30;

/// How a candidate did on rows that it was not fitted to.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Assessment {
    pub ridge: f64,
    /// The logarithm of the loss, so that differences are shares. Infinite if there is none.
    pub loss: f64,
    /// What is held against it for swinging far between and beyond the data. It is at most the
    /// noise in the loss.
    pub wildness: f64,
    /// For classes, the factor on the scores that calibrates them.
    pub sharpness: f64,
    /// Whether the final solve would be too ill-conditioned for the user's ridge or solver.
    pub singular: bool,
    /// Whether the ridge is larger than the best one, for the sake of the final solve.
    pub raised: bool,
}

/// The error on rows that were not fitted to, in the user's terms.
#[doc(hidden)]
#[derive(Debug, Clone, Copy)]
pub struct Estimate {
    pub method: &'static str,
    pub rows: usize,
    /// The RMSE as a mean over the targets, or for classes the accuracy.
    pub value: f64,
    /// The same for the mean, or for the most common class.
    pub baseline: f64,
}

impl Assessment {
    pub fn none(ridge: f64) -> Self {
        Self {
            ridge,
            loss: f64::INFINITY,
            wildness: 0.0,
            sharpness: 1.0,
            singular: false,
            raised: false,
        }
    }

    /// What candidates are ordered by: the loss and wildness, with all singular ones after all others.
    pub fn penalized_loss(&self) -> f64 {
        /// More than the logarithms of any two losses differ by.
        const SINGULAR: f64 = 1e3;
        self.loss + self.wildness + f64::from(self.singular) * SINGULAR
    }
}

/// Squared error for numbers, and calibrated log loss for classes.
#[derive(Debug, Clone)]
pub(crate) struct Loss {
    pub classes: Option<usize>,
    /// What each output's residuals are multiplied by, so that all outputs count alike.
    pub factors: Vec<f64>,
}

impl Loss {
    pub fn of(sample: &Sample) -> Self {
        let mut factors = Scaling::standard(&sample.target_profile).factor;
        if sample.classes.is_some() {
            factors.fill(1.0);
        }
        Self { classes: sample.classes, factors }
    }

    /// The squared error of one site, over its outputs.
    pub fn squared(&self, residuals: impl IntoIterator<Item = f64>) -> f64 {
        residuals
            .into_iter()
            .zip(&self.factors)
            .map(|(residual, factor)| (residual * factor).powi(2))
            .sum()
    }

    pub fn mean_squared(&self, weights: &[f64], residuals: &Matrix) -> f64 {
        let errors: Vec<f64> =
            residuals.iter_rows().map(|row| self.squared(row.iter().copied())).collect();
        vector::dot(&errors, weights) / weights.iter().sum::<f64>()
    }

    /// The standard error of that mean, as a share of it. It is at most 1, and large where a few
    /// sites make up most of the error.
    pub fn relative_standard_error(&self, weights: &[f64], residuals: &Matrix) -> f64 {
        let mean = self.mean_squared(weights, residuals);
        let total: f64 = weights.iter().sum();
        let square = |(row, weight): (&[f64], &f64)| {
            (weight / total * (self.squared(row.iter().copied()) / mean - 1.0)).powi(2)
        };
        residuals.iter_rows().zip(weights).map(square).sum::<f64>().sqrt().min(1.0)
    }

    /// Assesses the held-out `residuals` of `sites`.
    pub fn assessment(&self, sites: &Sites, residuals: &Matrix, ridge: f64) -> Assessment {
        let Calibration { loss, sharpness } = match self.classes {
            Some(classes) if residuals.is_finite() => calibrate(sites, residuals, classes),
            _ => Calibration { loss: self.mean_squared(&sites.weights, residuals), sharpness: 1.0 },
        };
        match loss.is_finite() {
            true => {
                Assessment { loss: (loss + LEAST_LOSS).ln(), sharpness, ..Assessment::none(ridge) }
            }
            false => Assessment::none(ridge),
        }
    }

    /// The same in the user's terms, if they are finite.
    pub fn estimate(
        &self,
        method: &'static str,
        sites: &Sites,
        residuals: &Matrix,
    ) -> Option<Estimate> {
        let mean_rmse =
            |of: &Matrix| self.rmse(sites, of).iter().sum::<f64>() / of.columns() as f64;
        let (value, baseline) = match self.classes {
            Some(classes) => (accuracy(sites, residuals), largest_share(sites, classes)),
            None => (mean_rmse(residuals), mean_rmse(&about_their_mean(sites))),
        };
        let rows = sites.members.iter().map(Vec::len).sum();
        (residuals.is_finite() && value.is_finite()).then_some(Estimate {
            method,
            rows,
            value,
            baseline,
        })
    }

    /// That of each output on a row. The factors keep the squares of tiny targets from underflowing.
    pub fn rmse(&self, sites: &Sites, residuals: &Matrix) -> Vec<f64> {
        let total: f64 = sites.weights.iter().sum();
        let of_output = |(j, factor): (usize, &f64)| {
            let squares = |site: usize| {
                sites.weights[site] * (factor * residuals[(site, j)]).powi(2)
                    + factor * sites.scatter[(site, j)] * factor
            };
            ((0..sites.len()).map(squares).sum::<f64>() / total).sqrt() / factor
        };
        self.factors.iter().enumerate().map(of_output).collect()
    }
}

pub(crate) fn about_their_mean(sites: &Sites) -> Matrix {
    Scaling::diagonal(sites.target_means(), vec![1.0; sites.targets.columns()])
        .apply(sites.targets.view())
}

/// That of one of the `classes` in the weight of the `sites`.
fn largest_share(sites: &Sites, classes: usize) -> f64 {
    if sites.targets.columns() == classes {
        return vector::max_abs(&sites.target_means());
    }
    let mut totals = vec![0.0; classes];
    for (ordinal, weight) in sites.targets.as_slice().iter().zip(&sites.weights) {
        totals[(ordinal.round() as usize).clamp(1, classes) - 1] += weight;
    }
    vector::max_abs(&totals) / totals.iter().sum::<f64>()
}

/// A site's one-hot targets are the shares of its rows in each class.
fn accuracy(sites: &Sites, residuals: &Matrix) -> f64 {
    let mut scores = sites.targets.clone();
    scores.add_scaled(-1.0, residuals);
    let classes = sites.targets.max_abs().ceil();
    let right = |(scores, targets): (&[f64], &[f64])| match scores {
        [ordinal] => {
            f64::from(ordinal.round_ties_even().min(classes).max(1.0) == targets[0].round())
        }
        _ => targets[vector::argmax(scores)],
    };
    let shares = Vec::from_iter(scores.iter_rows().zip(sites.targets.iter_rows()).map(right));
    vector::dot(&shares, &sites.weights) / sites.weights.iter().sum::<f64>()
}

/// A class's score, or for an ordinal output minus its squared distance from the class's number.
fn logit(scores: &[f64], class: usize, classes: usize) -> f64 {
    if scores.len() == classes { scores[class] } else { -(scores[0] - (class + 1) as f64).powi(2) }
}

/// Turns `logits` into the softmax of `sharpness` times them, and returns the log of its divisor.
fn softmax(logits: &mut [f64], sharpness: f64) -> f64 {
    let largest = logits[vector::argmax(logits)];
    logits.iter_mut().for_each(|logit| *logit = (sharpness * (*logit - largest)).exp());
    let sum: f64 = logits.iter().sum();
    logits.iter_mut().for_each(|share| *share /= sum);
    sharpness * largest + sum.ln()
}

/// The probability of each class, for each row of `scores`.
#[doc(hidden)]
pub fn probabilities(scores: &Matrix, classes: usize, sharpness: f64) -> Matrix {
    let mut shares =
        Matrix::from_fn(scores.rows(), classes, |i, class| logit(scores.row(i), class, classes));
    for row in 0..shares.rows() {
        softmax(shares.row_mut(row), sharpness);
    }
    shares
}

/// A sharpness, and the loss that it gives.
struct Calibration {
    loss: f64,
    sharpness: f64,
}

/// The least log loss over the sharpness, which is convex in it, and that sharpness.
fn calibrate(sites: &Sites, residuals: &Matrix, classes: usize) -> Calibration {
    let mut scores = sites.targets.clone();
    scores.add_scaled(-1.0, residuals);
    let logits =
        Matrix::from_fn(sites.len(), classes, |i, class| logit(scores.row(i), class, classes));
    // As in Platt scaling, labels are doubted a little, or a perfect fit would be infinitely sharp.
    let doubt = 1.0 / (sites.len() + 2) as f64;
    let true_logit = |(targets, logits): (&[f64], &[f64])| {
        let own = match targets.len() == classes {
            true => vector::dot(targets, logits),
            false => logits[(targets[0].round() as usize).clamp(1, classes) - 1],
        };
        (1.0 - doubt) * own + doubt * logits.iter().sum::<f64>() / classes as f64
    };
    let truths: Vec<f64> =
        sites.targets.iter_rows().zip(logits.iter_rows()).map(true_logit).collect();

    let (mut sharpness, mut shares) = (5.0_f64, vec![0.0; classes]);
    let mut best = Calibration { loss: f64::INFINITY, sharpness };
    for _ in 0..NEWTON_STEPS {
        let mut loss = 0.0;
        let mut slope = 0.0;
        let mut curvature = f64::MIN_POSITIVE;
        for ((logits, truth), weight) in logits.iter_rows().zip(&truths).zip(&sites.weights) {
            shares.copy_from_slice(logits);
            loss += weight * (softmax(&mut shares, sharpness) - sharpness * truth);
            let mean = vector::dot(&shares, logits);
            slope += weight * (mean - truth);
            curvature += weight
                * shares.iter().zip(logits).map(|(p, z)| p * (z - mean).powi(2)).sum::<f64>();
        }
        if loss < best.loss {
            best = Calibration { loss, sharpness };
        }
        let next = (sharpness - slope / curvature)
            .max(sharpness / 2.0)
            .min(sharpness * 3.0)
            .clamp(LEAST_SHARPNESS, MOST_SHARPNESS);
        if (next / sharpness - 1.0).abs() < 1e-4 {
            break;
        }
        sharpness = next;
    }
    Calibration { loss: best.loss.max(0.0) / sites.weights.iter().sum::<f64>(), ..best }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_that_are_right_nine_times_in_ten_get_that_probability() {
        let points = Matrix::from_fn(10_000, 1, |i, _| i as f64);
        let targets =
            Matrix::from_fn(10_000, 2, |i, class| f64::from((i % 10 == 0) == (class == 1)));
        let sites = Sites::sorted(points.view(), targets.view(), None, (0..10_000).collect());
        let residuals =
            Matrix::from_fn(10_000, 2, |i, class| targets[(i, class)] - [0.6, 0.4][class]);
        let sharpness = calibrate(&sites, &residuals, 2).sharpness;
        let shares = probabilities(&Matrix::from_rows(&[[0.6, 0.4]]).unwrap(), 2, sharpness);
        assert!((shares[(0, 0)] - 0.9).abs() < 1e-3);
    }
}
