//! A constant for each class's score, which is the intercept of Platt scaling.
//!
//! Least squares gives a sure row the same score whether its class is common or rare, though a rare class
//! is wrongly predicted more often. One sharpness cannot express that.

use rbfnet_core::{Matrix, vector};
use rbfnet_data::{ClassWeight, Labels};
use rbfnet_tune::probabilities;

use crate::Builder;
use crate::network::left_out::Predictions;

const STEPS: usize = 30;
/// The standard deviation of the prior of each offset, on the scale of the log odds.
const SPREAD: f64 = 1.0;
/// The offsets must raise the log likelihood by this much for each that is free (Akaike, 1974).
const LEAST_GAIN: f64 = 1.0;

/// Offsets need a score for each class, and would undo a balancing of the classes.
pub(super) fn allows_offsets(builder: &Builder) -> bool {
    builder.labels != Labels::Ordinal && builder.class_weight == ClassWeight::None
}

/// What to add to the scores of these left-out `rows` for the least log loss at this `sharpness`, if that pays.
pub(super) fn class_offsets(rows: &Predictions, sharpness: f64) -> Option<Vec<f64>> {
    let classes = rows.predicted.columns();
    let class = |row: usize| rows.actual[(row, 0)] as usize;
    let mut weights = rows.weights.clone();
    vector::scale(&mut weights, rows.weights.len() as f64 / rows.weights.iter().sum::<f64>());
    let shares =
        |offsets: &[f64]| probabilities(&shifted(&rows.predicted, offsets), classes, sharpness);

    let mut offsets = vec![0.0; classes];
    for _ in 0..STEPS {
        let mut slopes = Vec::from_iter(offsets.iter().map(|it| sharpness * it / SPREAD.powi(2)));
        let mut curvatures = vec![SPREAD.powi(-2); classes];
        for (row, (shares, weight)) in shares(&offsets).iter_rows().zip(&weights).enumerate() {
            vector::add_scaled(&mut slopes, *weight, shares);
            slopes[class(row)] -= weight;
            curvatures.iter_mut().zip(shares).for_each(|(sum, p)| *sum += weight * p * (1.0 - p));
        }
        // The Hessian is at most twice its diagonal, and within a step of 1 it changes little.
        for (offset, (slope, curvature)) in offsets.iter_mut().zip(slopes.iter().zip(curvatures)) {
            *offset -= (slope / (2.0 * curvature)).clamp(-1.0, 1.0) / sharpness;
        }
    }

    let log_likelihood = |offsets: &[f64]| {
        let shares = shares(offsets);
        let own = |row: usize| shares[(row, class(row))].max(f64::MIN_POSITIVE).ln();
        weights.iter().enumerate().map(|(row, weight)| weight * own(row)).sum::<f64>()
    };
    let gain = log_likelihood(&offsets) - log_likelihood(&vec![0.0; classes]);
    (gain > LEAST_GAIN * (classes - 1) as f64).then_some(offsets)
}

pub(super) fn shifted(scores: &Matrix, offsets: &[f64]) -> Matrix {
    Matrix::from_fn(scores.rows(), scores.columns(), |i, j| scores[(i, j)] + offsets[j])
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Equal scores for 10,000 rows, of which one in every `period` is of the second class.
    fn undecided(period: usize) -> Predictions {
        Predictions {
            weights: vec![1e-3; 10_000],
            actual: Matrix::from_fn(10_000, 1, |i, _| f64::from(i % period == 0)),
            predicted: Matrix::zeros(10_000, 2),
            ..Predictions::default()
        }
    }

    #[test]
    fn offsets_give_equal_scores_the_odds_of_their_classes() {
        let offsets = class_offsets(&undecided(10), 4.0).unwrap();
        assert!(((4.0 * (offsets[0] - offsets[1])).exp() - 9.0).abs() < 0.05);
    }

    #[test]
    fn scores_that_are_calibrated_get_none() {
        assert_eq!(class_offsets(&undecided(2), 4.0), None);
    }
}
