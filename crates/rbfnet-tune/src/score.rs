//! How predictions of left-out sites are scored, and when one set of them is clearly the better.

use rbfnet_core::{Matrix, Profile, Scaling, Sites, vector};
use rbfnet_data::Transform;

use crate::calibration::Calibration;
use crate::descend::least_gain;
use crate::study::less;

/// Errors below this share of the targets' variance are rounding, and do not rank candidates.
const LEAST_LOSS: f64 = 1e-22;

/// Squared error for numbers, and calibrated log loss for classes.
#[derive(Debug, Clone)]
pub(crate) struct Score {
    pub classes: Option<usize>,
    /// What each output's residuals are multiplied by, so that all outputs count alike.
    pub factors: Vec<f64>,
}

/// The loss of some predictions, with each site's part in it.
#[derive(Debug, Clone)]
pub(crate) struct Losses {
    /// The logarithm of the mean loss, so that differences are shares. Infinite if there is none.
    pub log: f64,
    /// What each site adds to `log`, to first order. These sum to zero.
    influence: Vec<f64>,
}

impl Score {
    pub fn new(classes: Option<usize>, targets: &Profile) -> Self {
        let mut factors = Scaling::standard(targets).factor;
        if classes.is_some() {
            factors.fill(1.0);
        }
        Self { classes, factors }
    }

    /// The squared error of one site, over its outputs.
    pub fn squared(&self, residuals: impl IntoIterator<Item = f64>) -> f64 {
        let scaled = residuals.into_iter().zip(&self.factors);
        scaled.map(|(residual, factor)| (residual * factor).powi(2)).sum()
    }

    pub fn mean_squared(&self, weights: &[f64], residuals: &Matrix) -> f64 {
        vector::dot(&self.squares(residuals), weights) / weights.iter().sum::<f64>()
    }

    fn squares(&self, residuals: &Matrix) -> Vec<f64> {
        residuals.iter_rows().map(|row| self.squared(row.iter().copied())).collect()
    }

    /// Scores what is `predicted` under a `transform` for `sites` that are in their own units.
    pub fn losses(&self, sites: &Sites, predicted: &Matrix, transform: Transform) -> Losses {
        if !predicted.is_finite() {
            return Losses::none();
        }
        let calibration = Calibration::new(sites, predicted, self.classes, transform);
        let each = match self.classes {
            Some(classes) => calibration.log_losses(sites, predicted, classes),
            None => self.squares(&less(&sites.targets, &calibration.outputs(predicted))),
        };
        Losses::new(&each, &sites.weights)
    }

    /// The logarithm of the loss of these left-out `residuals` of `sites`.
    pub fn log_loss(&self, sites: &Sites, residuals: &Matrix) -> f64 {
        match self.classes {
            Some(_) => self.losses(sites, &less(&sites.targets, residuals), Transform::None).log,
            None => self.of_residuals(sites, residuals).log,
        }
    }

    /// The squared error of these `residuals` of `sites`, whatever the task.
    pub fn of_residuals(&self, sites: &Sites, residuals: &Matrix) -> Losses {
        Losses::new(&self.squares(residuals), &sites.weights)
    }

    /// That of each output on a row. The factors keep the squares of tiny targets from underflowing.
    pub fn rmse(&self, sites: &Sites, predicted: &Matrix) -> Vec<f64> {
        let total: f64 = sites.weights.iter().sum();
        let of_output = |(j, factor): (usize, &f64)| {
            let squares = |site: usize| {
                let residual = sites.targets[(site, j)] - predicted[(site, j)];
                sites.weights[site] * (factor * residual).powi(2)
                    + factor * sites.scatter[(site, j)] * factor
            };
            ((0..sites.len()).map(squares).sum::<f64>() / total).sqrt() / factor
        };
        self.factors.iter().enumerate().map(of_output).collect()
    }
}

impl Losses {
    pub fn none() -> Self {
        Self { log: f64::INFINITY, influence: Vec::new() }
    }

    fn new(each: &[f64], weights: &[f64]) -> Self {
        let total: f64 = weights.iter().sum();
        let mean = vector::dot(each, weights) / total + LEAST_LOSS;
        let part =
            |(loss, weight): (&f64, &f64)| weight / total * ((loss + LEAST_LOSS) / mean - 1.0);
        match mean.is_finite() {
            true => {
                Self { log: mean.ln(), influence: each.iter().zip(weights).map(part).collect() }
            }
            false => Self::none(),
        }
    }

    /// The geometric mean of this loss and another, whose errors count as independent.
    pub fn averaged_with(mut self, other: &Self) -> Self {
        self.influence.extend(&other.influence);
        vector::scale(&mut self.influence, 0.5);
        Self { log: self.log.midpoint(other.log), ..self }
    }

    /// The standard error of the difference between this loss and another of the same sites.
    pub fn error_against(&self, other: &Self) -> f64 {
        let pairs = self.influence.iter().zip(&other.influence);
        pairs.map(|(ours, theirs)| (ours - theirs).powi(2)).sum::<f64>().sqrt()
    }

    /// By how many standard errors this loss is lower than the `other`. A gain that is too small to be worth
    /// a step is less than one, however steady it is.
    pub fn lead_over(&self, other: &Self) -> f64 {
        let error = self.error_against(other);
        let lead = (other.log - self.log) / error.max(least_gain(self.influence.len()));
        if lead.is_nan() { 0.0 } else { lead }
    }
}

/// The place of the simplest of some losses, which are in that order, that no other is clearly ahead of.
pub(crate) fn simplest_of_the_best<'a>(all: impl Iterator<Item = &'a Losses> + Clone) -> usize {
    let Some(best) = all.clone().min_by(|a, b| a.log.total_cmp(&b.log)) else { return 0 };
    all.into_iter().position(|losses| best.lead_over(losses) <= 1.0).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_steady_gain_is_a_lead_and_a_larger_one_at_one_site_is_not() {
        let mut plain = Vec::from_iter((0..100).map(|site| 1.0 + f64::from(site % 7)));
        plain[6] = 40.0;
        let steady = Vec::from_iter(plain.iter().map(|loss| 0.95 * loss));
        let mut lucky = plain.clone();
        (lucky[6], lucky[0]) = (0.0, 6.0);
        let [plain, steady, lucky] = [plain, steady, lucky].map(|it| Losses::new(&it, &[1.0; 100]));
        assert_eq!(simplest_of_the_best([&plain, &steady].into_iter()), 1);
        assert_eq!(simplest_of_the_best([&plain, &lucky].into_iter()), 0);
    }
}
