//! What makes a network's sums into probabilities, or its logarithms into means.
//!
//! For classes this is Platt scaling: one sharpness, and perhaps an offset for each class. Least squares
//! gives a sure row the same score whether its class is common or rare, though a rare class is wrongly
//! predicted more often, and the sharpness alone cannot express that.

use rbfnet_core::{Matrix, Sites, vector};
use rbfnet_data::Transform;

use crate::Link;

/// The sharpness stays positive, so that the most probable class is the one with the best score.
const SHARPNESS: [f64; 2] = [1e-3, 1e3];
const NEWTON_STEPS: usize = 30;
/// The inverse variance of the prior that keeps the intercept of a class with few rows finite.
const PRIOR: f64 = 0.25;

#[doc(hidden)]
#[derive(Debug, Clone)]
pub struct Calibration {
    /// For classes, the factor on the scores under the softmax.
    pub sharpness: f64,
    /// What is added to each class's score.
    pub offsets: Vec<f64>,
    /// One for each output.
    pub links: Vec<Link>,
}

impl Calibration {
    /// One that only undoes a `transform`.
    pub fn neutral(outputs: usize, transform: Transform) -> Self {
        let links = vec![Link::undoing(transform); outputs];
        Self { sharpness: 1.0, offsets: vec![0.0; outputs], links }
    }

    /// The same with these `bounds` on every output.
    pub fn within(mut self, bounds: [f64; 2]) -> Self {
        self.links.iter_mut().for_each(|link| link.bounds = bounds);
        self
    }

    /// The best for what is `predicted` for left-out `sites`, with no offsets for classes.
    pub(crate) fn new(
        sites: &Sites,
        predicted: &Matrix,
        classes: Option<usize>,
        transform: Transform,
    ) -> Self {
        let mut calibration = Self::neutral(predicted.columns(), transform);
        if let Some(classes) = classes {
            calibration.sharpness =
                Platt::new(sites, predicted, classes).solve(5.0, false).0.sharpness;
        } else if transform == Transform::Log {
            let outputs = 0..predicted.columns();
            calibration.links =
                outputs.map(|j| Link::of_logs(sites, &predicted.column(j), j)).collect();
        }
        calibration
    }

    /// The same with an offset for each class, if those gain more than chance would (Akaike, 1974).
    pub(crate) fn with_class_offsets(self, sites: &Sites, scores: &Matrix) -> Self {
        let classes = scores.columns();
        let platt = Platt::new(sites, scores, classes);
        let [(plain, before), (shifted, after)] =
            [false, true].map(|has_offsets| platt.solve(self.sharpness, has_offsets));
        if before - after > (classes - 1) as f64 { shifted } else { plain }
    }

    /// The `sums` with the offsets.
    pub fn shifted(&self, sums: &Matrix) -> Matrix {
        Matrix::from_fn(sums.rows(), sums.columns(), |i, j| sums[(i, j)] + self.offsets[j])
    }

    /// What a network with these `sums` predicts.
    pub(crate) fn outputs(&self, sums: &Matrix) -> Matrix {
        let output = |i, j: usize| self.links[j].apply(sums[(i, j)] + self.offsets[j]);
        Matrix::from_fn(sums.rows(), sums.columns(), output)
    }

    /// That of each site.
    pub(crate) fn log_losses(&self, sites: &Sites, scores: &Matrix, classes: usize) -> Vec<f64> {
        let Platt { mut logits, truth, .. } = Platt::new(sites, &self.shifted(scores), classes);
        logits.scale(self.sharpness);
        let loss = |site: usize| {
            let own = vector::dot(truth.row(site), logits.row(site));
            (softmax(logits.row_mut(site)) - own).max(0.0)
        };
        (0..sites.len()).map(loss).collect()
    }
}

/// The log loss of some scores, as a function of their calibration.
struct Platt {
    logits: Matrix,
    /// Each site's share in each class. Labels are doubted a little, or a perfect fit would be
    /// infinitely sharp.
    truth: Matrix,
    /// Their mean is 1.
    weights: Vec<f64>,
}

impl Platt {
    fn new(sites: &Sites, scores: &Matrix, classes: usize) -> Self {
        let doubt = 1.0 / (sites.len() + 2) as f64;
        let truth = Matrix::from_fn(sites.len(), classes, |site, class| {
            let share = match sites.targets.row(site) {
                targets if targets.len() == classes => targets[class],
                ordinal => f64::from((ordinal[0].round() as usize).clamp(1, classes) == class + 1),
            };
            (1.0 - doubt) * share + doubt / classes as f64
        });
        let mut weights = sites.weights.clone();
        vector::scale(&mut weights, sites.len() as f64 / sites.weights.iter().sum::<f64>());
        Self { logits: logits(scores, classes), truth, weights }
    }

    /// Newton's method in the sharpness and in any intercepts, which have a normal prior. The
    /// intercepts' Hessian is at most twice its diagonal, which stands in for it. Also returns the loss.
    fn solve(&self, mut sharpness: f64, has_offsets: bool) -> (Calibration, f64) {
        let classes = self.logits.columns();
        let mut intercepts = vec![0.0; classes];
        let mut best = (Calibration::neutral(classes, Transform::None), f64::INFINITY);
        let mut shares = vec![0.0; classes];
        for _ in 0..NEWTON_STEPS {
            let mut loss = PRIOR * vector::dot(&intercepts, &intercepts) / 2.0;
            let (mut slope, mut curvature) = (0.0, f64::MIN_POSITIVE);
            let mut slopes = Vec::from_iter(intercepts.iter().map(|it| PRIOR * it));
            let (mut curvatures, mut couplings) = (vec![PRIOR; classes], vec![0.0; classes]);
            for (site, weight) in self.weights.iter().enumerate() {
                let (logits, truth) = (self.logits.row(site), self.truth.row(site));
                shares.copy_from_slice(&intercepts);
                vector::add_scaled(&mut shares, sharpness, logits);
                let own = vector::dot(truth, &shares);
                loss += weight * (softmax(&mut shares) - own);
                let mean = vector::dot(&shares, logits);
                slope += weight * (mean - vector::dot(truth, logits));
                for (class, (share, logit)) in shares.iter().zip(logits).enumerate() {
                    curvature += weight * share * (logit - mean).powi(2);
                    slopes[class] += weight * (share - truth[class]);
                    curvatures[class] += 2.0 * weight * share * (1.0 - share);
                    couplings[class] += weight * share * (logit - mean);
                }
            }
            let gain = best.1 - loss;
            if gain > 0.0 {
                let offsets = intercepts.iter().map(|it| it / sharpness).collect();
                best = (Calibration { sharpness, offsets, ..best.0 }, loss);
            }
            if gain.abs() < 1e-5 * loss {
                break;
            }

            let free = 0..if has_offsets { classes } else { 0 };
            for class in free.clone() {
                slope -= couplings[class] * slopes[class] / curvatures[class];
                curvature -= couplings[class].powi(2) / curvatures[class];
            }
            let next = (sharpness - slope / curvature).max(sharpness / 2.0).min(sharpness * 3.0);
            let next = next.clamp(SHARPNESS[0], SHARPNESS[1]);
            for class in free {
                let pull = slopes[class] + couplings[class] * (next - sharpness);
                intercepts[class] -= (pull / curvatures[class]).clamp(-1.0, 1.0);
            }
            sharpness = next;
        }
        best
    }
}

/// Each class's score, or for an ordinal output minus its squared distance from the class's number.
fn logits(scores: &Matrix, classes: usize) -> Matrix {
    match scores.columns() == classes {
        true => scores.clone(),
        false => Matrix::from_fn(scores.rows(), classes, |row, class| {
            -(scores[(row, 0)] - (class + 1) as f64).powi(2)
        }),
    }
}

/// Turns `logits` into their softmax, and returns the log of its divisor.
fn softmax(logits: &mut [f64]) -> f64 {
    let largest = logits[vector::argmax(logits)];
    logits.iter_mut().for_each(|logit| *logit = (*logit - largest).exp());
    let sum: f64 = logits.iter().sum();
    logits.iter_mut().for_each(|share| *share /= sum);
    largest + sum.ln()
}

/// The probability of each class, for each row of `scores`.
#[doc(hidden)]
pub fn probabilities(scores: &Matrix, classes: usize, sharpness: f64) -> Matrix {
    let mut shares = logits(scores, classes);
    shares.scale(sharpness);
    for row in 0..shares.rows() {
        softmax(shares.row_mut(row));
    }
    shares
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The probability of the first class, for 10,000 equal `scores` of which one in every `period` is
    /// of the second class.
    fn calibrated(scores: [f64; 2], period: usize) -> (f64, Calibration) {
        let points = Matrix::from_fn(10_000, 1, |i, _| i as f64);
        let targets =
            Matrix::from_fn(10_000, 2, |i, class| f64::from((i % period == 0) == (class == 1)));
        let sites = Sites::sorted(points.view(), targets.view(), None, (0..10_000).collect());
        let scores = Matrix::from_fn(10_000, 2, |_, class| scores[class]);
        let calibration = Calibration::new(&sites, &scores, Some(2), Transform::None)
            .with_class_offsets(&sites, &scores);
        let shares = probabilities(&calibration.shifted(&scores), 2, calibration.sharpness);
        (shares[(0, 0)], calibration)
    }

    #[test]
    fn scores_that_are_right_nine_times_in_ten_get_that_probability_with_no_offsets() {
        let (share, calibration) = calibrated([0.6, 0.4], 10);
        assert!((share - 0.9).abs() < 1e-3 && calibration.offsets == [0.0; 2], "{calibration:?}");
    }

    #[test]
    fn offsets_give_equal_scores_the_odds_of_their_classes() {
        assert!((calibrated([0.0; 2], 10).0 - 0.9).abs() < 1e-3);
    }
}
