//! What turns the sum of a network's components into one of its outputs.

use rbfnet_core::{Sites, vector};
use rbfnet_data::Transform;

use crate::curve::Curve;
use crate::validation::mean;

/// Targets pile up at an end if this share of the sites, and at least this many, lie within this share
/// of the left-out RMSE of it. Nothing but a bound holds them so much closer than they can be predicted.
const PILE_SHARE: f64 = 0.05;
const FEWEST_IN_PILE: usize = 5;
const PILE_WIDTH: f64 = 0.05;
/// A fit whose RMSE is under this share of the targets' range explains any pile, as a grid has at its edge.
const EXACT: f64 = 1e-3;
/// Targets are noisy if their left-out RMSE is at least this share of their standard deviation.
const NOISY: f64 = 1.0 / 3.0;
const NEWTON_STEPS: usize = 8;

/// What turns the sum of a network's components into one output: `exp`, if the sum is a logarithm, and then
/// the bounds.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Link {
    /// If the sum is a logarithm, what its `exp` is multiplied by to give the mean.
    pub log_factor: Option<f64>,
    /// What is added to that logarithm at each of its levels, where the noise changes with the level.
    #[doc(hidden)]
    pub log_curve: Option<Curve>,
    /// A greater sum counts as this one. It is infinite but for the logarithms of noisy targets with no trend.
    pub ceiling: f64,
    /// The least and the greatest output. An open end is infinite.
    pub bounds: [f64; 2],
}

impl Link {
    /// The output for this `sum`.
    pub fn apply(&self, sum: f64) -> f64 {
        self.bounded(self.mean(sum))
    }

    fn mean(&self, sum: f64) -> f64 {
        let sum = self.capped(sum);
        let shift = self.log_curve.as_ref().map_or(0.0, |curve| curve.at(sum));
        self.log_factor.map_or(sum, |factor| factor * (sum + shift).exp())
    }

    fn capped(&self, sum: f64) -> f64 {
        sum.clamp(f64::NEG_INFINITY, self.ceiling)
    }

    fn bounded(&self, value: f64) -> f64 {
        value.clamp(self.bounds[0], self.bounds[1])
    }
}

#[doc(hidden)]
impl Link {
    pub const UNBOUNDED: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];

    pub fn new(log_factor: Option<f64>, log_curve: Option<Curve>, bounds: [f64; 2]) -> Self {
        Self { log_factor, log_curve, ceiling: f64::INFINITY, bounds }
    }

    /// One that only undoes a `transform`.
    pub fn undoing(transform: Transform) -> Self {
        Self::new((transform == Transform::Log).then_some(1.0), None, Self::UNBOUNDED)
    }

    pub fn transform(&self) -> Transform {
        if self.log_factor.is_some() { Transform::Log } else { Transform::None }
    }

    pub fn is_identity(&self) -> bool {
        *self == Self::undoing(Transform::None)
    }

    /// The derivative of the output by the `sum`.
    pub fn slope(&self, sum: f64) -> f64 {
        let mean = self.mean(sum);
        match self.log_factor {
            _ if sum > self.ceiling || mean < self.bounds[0] || mean > self.bounds[1] => 0.0,
            Some(_) => mean * (1.0 + self.log_curve.as_ref().map_or(0.0, |it| it.slope(sum))),
            None => 1.0,
        }
    }

    /// Its second derivative. The curve of a logarithm is straight between its knots.
    pub fn curvature(&self, sum: f64) -> f64 {
        let slope = self.slope(sum);
        if self.log_factor.is_some() && slope != 0.0 {
            slope * (slope / self.mean(sum))
        } else {
            0.0
        }
    }

    /// The target that stands for the quantile which lies so far `above` a `sum`.
    pub fn quantile(&self, sum: f64, above: f64) -> f64 {
        self.bounded(self.transform().undo(self.capped(sum) + above))
    }
}

impl Link {
    /// The one under which the left-out `logs` of one `output` add up to its targets (Duan, 1983).
    ///
    /// A mean lies above the median by about half the variance of the logarithms, so the correction at each
    /// level is in proportion to that. It is shrunk by its standard error, since an exact fit needs none.
    pub(crate) fn of_logs(sites: &Sites, logs: &[f64], output: usize) -> Self {
        let targets = sites.targets.column(output);
        let sizes = Vec::from_iter(targets.iter().zip(logs).map(|(y, log)| (y.ln() - log).abs()));
        let variance =
            Curve::of_sizes(logs, &sizes, 1, 1.0).map(|(it, _)| it.map(|size| size * size));
        let shape =
            Vec::from_iter(logs.iter().map(|&it| variance.as_ref().map_or(1.0, |of| of.at(it))));

        // In units of the largest target, no sum overflows.
        let largest = vector::max_abs(&targets);
        let actual =
            Vec::from_iter(targets.iter().zip(&sites.weights).map(|(y, w)| w * (y / largest)));
        let total: f64 = actual.iter().sum();
        let means = |shift: f64| {
            let mean =
                |i: usize| sites.weights[i] * (logs[i] - largest.ln() + shift * shape[i]).exp();
            Vec::from_iter((0..logs.len()).map(mean))
        };
        let mut shift = 0.0;
        for _ in 0..NEWTON_STEPS {
            let means = means(shift);
            let sum: f64 = means.iter().sum();
            shift += (total / sum).ln() * sum / vector::dot(&means, &shape);
        }
        let mut misses = means(shift);
        let slope = vector::dot(&misses, &shape);
        vector::add_scaled(&mut misses, -1.0, &actual);
        let shrunk = shift * (1.0 - (vector::norm(&misses) / slope / shift).powi(2)).max(0.0);
        match variance {
            _ if !shrunk.is_normal() => Self::undoing(Transform::Log),
            Some(curve) => Self::new(Some(1.0), Some(curve.map(|it| shrunk * it)), Self::UNBOUNDED),
            None => Self::new(Some(shrunk.exp()), None, Self::UNBOUNDED),
        }
    }
}

/// The ceiling of the left-out `logs` of some `targets`, of which all rows have this `greatest`.
///
/// A kernel carries a rise on into a gap, and `exp` makes a multiple of that. But the greatest of noisy targets
/// has been lifted by its noise, so a function with no trend stays below it.
pub(crate) fn ceiling_of_logs(targets: &[f64], logs: &[f64], greatest: f64) -> f64 {
    let actual = Vec::from_iter(targets.iter().map(|target| target.ln()));
    let middle = mean(&actual);
    let spread: f64 = actual.iter().map(|it| (it - middle).powi(2)).sum();
    let error: f64 = actual.iter().zip(logs).map(|(it, log)| (it - log).powi(2)).sum();
    if error >= NOISY * NOISY * spread { greatest.ln() } else { f64::INFINITY }
}

/// The ends of the `range` of all targets at which those of some sites pile up, given the `rmse` of
/// predicting those.
pub(crate) fn bounds_at_piles(targets: &[f64], range: [f64; 2], rmse: f64) -> [f64; 2] {
    let mut sorted = targets.to_vec();
    sorted.sort_by(f64::total_cmp);
    // Beside a few huge errors, all other targets would seem to be one pile.
    let width = PILE_WIDTH * rmse.min(sorted[9 * sorted.len() / 10] - sorted[sorted.len() / 10]);
    let needed = FEWEST_IN_PILE.max((PILE_SHARE * targets.len() as f64) as usize);
    let mut bounds = Link::UNBOUNDED;
    for (side, end) in
        range.into_iter().enumerate().filter(|_| rmse > EXACT * (range[1] - range[0]))
    {
        let within = |width: f64| targets.iter().filter(|&it| (it - end).abs() <= width).count();
        // Targets that only come near their bound may pass their last value on new rows.
        match (within(0.0) >= needed, within(width) >= needed) {
            (true, _) => bounds[side] = end + 0.0,
            (_, true) if side == 0 => bounds[0] = 0.0 - roundest_above(-end, width),
            (_, true) => bounds[1] = roundest_above(end, width),
            _ => {}
        }
    }
    bounds
}

/// The number with the fewest digits from `least` to `width` above it.
fn roundest_above(least: f64, width: f64) -> f64 {
    let coarsest = (least.abs() + width).log10().ceil() as i32;
    let rounded =
        |power: i32| format!("{}e{power}", (least / 10_f64.powi(power)).ceil()).parse().ok();
    let mut all = (0..17).filter_map(|digits| rounded(coarsest - digits));
    all.find(|it| (least..=least + width).contains(it)).unwrap_or(least) + 0.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_pile_that_the_fit_cannot_explain_is_a_bound() {
        let front = Vec::from_iter((-40..40).map(|x| 1.0 / (1.0 + (0.4 * f64::from(x)).exp())));
        assert_eq!(bounds_at_piles(&front, [front[79], front[0]], 0.05), [0.0, 1.0]);

        let grid = Vec::from_iter((0..80).map(|i| f64::from(i % 5)));
        assert_eq!(bounds_at_piles(&grid, [0.0, 4.0], 1e-9), Link::UNBOUNDED);
        let even = Vec::from_iter((0..400).map(f64::from));
        assert_eq!(bounds_at_piles(&even, [0.0, 399.0], 100.0), Link::UNBOUNDED);
    }
}
