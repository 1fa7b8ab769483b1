//! One feature as a row of segments, each of which can be made longer or shorter.

use rbfnet_core::vector;

use rbfnet_data::Part;

use super::thresholds::Threshold;

/// An axis has knots at this many quantiles, and on both sides of this many thresholds.
const QUANTILES: usize = 64;
const THRESHOLDS: usize = 24;
/// The range of a uniform distribution whose standard deviation is 1.
const RANGE: f64 = 3.46;
/// At the start, this share of a segment's length is from its share of the sites, and the rest is from
/// its own length.
const SHARE_OF_RANKS: f64 = 0.7;
/// Where there are thresholds, they make up this share of the axis, and the ranks the rest.
const SHARE_OF_THRESHOLDS: f64 = 0.9;
/// A threshold's length is this power of its gain. Under the Manhattan distance a jump's variance is in
/// proportion to its length, and a power below 1 allows for the luck in the largest gains.
const GAIN_POWER: f64 = 0.7;

pub(super) struct Axis {
    /// There are at least two. They rise, unless the feature is constant.
    pub knots: Vec<f64>,
    /// The length of each segment at the start of the search.
    pub lengths: Vec<f64>,
}

/// Where on an axis a value lies.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub segment: usize,
    /// How much of that segment lies below it.
    pub share: f64,
}

/// The warp that takes the quantiles of a `column` to those of a normal distribution. Its `values` are
/// sorted. `None` if they are too few to bend.
pub(crate) fn normal_scores(column: usize, values: &[f64]) -> Option<Part> {
    let steps = QUANTILES / 2;
    let knots = quantiles(values, steps);
    let score = |&knot: &f64| {
        // The ends count as a quarter of a step in, or their scores would grow with the rows.
        let share = (steps as f64 * share_below(values, knot) + 0.25) / (steps as f64 + 0.5);
        // Tukey's lambda distribution is within 0.01 of the normal's quantile from 0.5% to 99.5%.
        4.91 * (share.powf(0.14) - (1.0 - share).powf(0.14))
    };
    let scores = knots.iter().map(score).collect();
    (knots.len() > 2).then_some(Part::Warp { column, knots, scores })
}

/// The distinct ends of this many equal `steps` through sorted `values`.
fn quantiles(values: &[f64], steps: usize) -> Vec<f64> {
    let mut knots =
        Vec::from_iter((0..=steps).map(|step| values[step * (values.len() - 1) / steps]));
    knots.dedup();
    knots
}

/// The share of sorted `values` below a `knot`, with half of those at it.
fn share_below(values: &[f64], knot: f64) -> f64 {
    let ends = values.partition_point(|&it| it < knot) + values.partition_point(|&it| it <= knot);
    ends as f64 / (2 * values.len()) as f64
}

impl Axis {
    /// One segment, whose length is in the units that `factor` gives. The `values` are sorted.
    pub fn straight(values: &[f64], factor: f64) -> Self {
        let [least, greatest] = [values[0], values[values.len() - 1]];
        // Standardizing would blow up a switch that is nearly always the same.
        let is_switch = values.iter().all(|&value| value == least || value == greatest);
        let length = if is_switch && factor > 0.0 { 1.0 } else { (greatest - least) * factor };
        Self { knots: vec![least, greatest], lengths: vec![length] }
    }

    /// Segments between quantiles of the sorted `values`, and a long one across each of any `thresholds`.
    pub fn segmented(values: &[f64], factor: f64, thresholds: Option<&[Threshold]>) -> Self {
        let last = values.len() - 1;
        let mut knots = quantiles(values, QUANTILES);
        for threshold in thresholds.unwrap_or_default().iter().take(THRESHOLDS) {
            let above = values.partition_point(|&value| value <= threshold.value).clamp(1, last);
            knots.extend(&values[above - 1..=above]);
        }
        knots.sort_by(f64::total_cmp);
        knots.dedup();
        if knots.len() <= 2 {
            return Self::straight(values, factor);
        }

        let rank = |knot: f64| RANGE * share_below(values, knot);
        let of_ranks = if thresholds.is_some() { 1.0 } else { SHARE_OF_RANKS };
        let length = |ends: &[f64]| {
            of_ranks * (rank(ends[1]) - rank(ends[0]))
                + (1.0 - of_ranks) * factor * (ends[1] - ends[0])
        };
        let mut axis = Self { lengths: knots.windows(2).map(length).collect(), knots };
        if let Some(thresholds) = thresholds.filter(|thresholds| !thresholds.is_empty()) {
            vector::scale(&mut axis.lengths, 1.0 - SHARE_OF_THRESHOLDS);
            let total: f64 =
                thresholds.iter().map(|threshold| threshold.gain.powf(GAIN_POWER)).sum();
            for Threshold { value, gain } in thresholds {
                let segment = axis.place(*value).segment;
                axis.lengths[segment] +=
                    SHARE_OF_THRESHOLDS * RANGE * gain.powf(GAIN_POWER) / total;
            }
        }
        axis
    }

    pub fn place(&self, value: f64) -> Place {
        let above = self.knots.partition_point(|&knot| knot <= value);
        let segment = above.clamp(1, self.lengths.len()) - 1;
        let [from, to] = [self.knots[segment], self.knots[segment + 1]];
        Place { segment, share: if to > from { (value - from) / (to - from) } else { 0.0 } }
    }
}
