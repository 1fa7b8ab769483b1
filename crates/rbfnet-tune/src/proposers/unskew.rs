//! Measuring skewed features by their logarithms, in which their small values are not all one point.

use std::sync::Arc;

use rbfnet_core::{Profile, Sites, vector};
use rbfnet_data::{Part, Sample};

use super::Proposal;
use crate::candidate::{Candidate, Metric};
use crate::frame::Frame;
use crate::study::Study;

/// A feature is skewed if its third standardized moment is beyond this.
const SKEWED: f64 = 1.0;
/// A warp follows a logarithm by this many straight lines.
const SEGMENTS: usize = 128;
/// It goes on by this many more beyond each end of the rows, where new rows fall too.
const MORE_SEGMENTS: usize = 16;

pub(super) fn propose(study: &Study, leader: &Candidate) -> Vec<Proposal> {
    // A warp has no units, so it does not go with distances or widths in the data's own.
    let has_units = leader.metric == Metric::Units || study.choices.width.is_number();
    if !study.may_shape() || study.choices.shaping.warp.is_some() || has_units {
        return Vec::new();
    }
    let sites = study.sites.select(&study.training(study.split.last()));
    Vec::from_iter(unskewed(&leader.frame, &sites, study.sample).map(Proposal::in_frame))
}

/// The `frame` with a warp for each feature that is skewed among the first `sites`, if there is any.
pub(crate) fn unskewed(frame: &Frame, sites: &Sites, sample: &Sample) -> Option<Arc<Frame>> {
    let points = sites.points.view().row_range(0..sites.len().min(super::MORE_SITES));
    let warp = |(column, _)| {
        let range = [sample.profile.min[column], sample.profile.max[column]];
        unskewing(column, &Vec::from_iter(points.column(column)), range)
    };
    let tied = frame.tied();
    let free = frame.plain_numbers().into_iter().filter(|(_, place)| !tied.contains(place));
    let warps = Vec::from_iter(free.filter_map(warp));
    (!warps.is_empty()).then(|| frame.replacing(warps, sample))
}

/// The logarithm of the distance from an origin beyond the short tail of some `values`, if they are
/// skewed. The origin is zero if that evens them out, and else where it leaves the least skew.
fn unskewing(column: usize, values: &[f64], [least, greatest]: [f64; 2]) -> Option<Part> {
    let skew = Some(skewness(values)).filter(|skew| skew.abs() > SKEWED)?;
    let (end, sign, span) =
        (if skew > 0.0 { least } else { greatest }, skew.signum(), greatest - least);
    let distances = Vec::from_iter(values.iter().map(|value| (sign * (value - end)).max(0.0)));
    let nearest = distances.iter().copied().filter(|&it| it > 0.0).fold(span, f64::min);
    if distances.iter().all(|&it| it == 0.0 || it == nearest) {
        return None;
    }
    let skew_at =
        |shift: f64| skewness(&Vec::from_iter(distances.iter().map(|it| (it + shift).ln()))).abs();
    let mut shift = sign * end;
    if !(shift > 0.0 && skew_at(shift) < SKEWED / 2.0) {
        let shifts =
            std::iter::successors(Some(span), |it| Some(it / 2.0).filter(|&it| it >= nearest));
        let shifts = Vec::from_iter(shifts);
        shift = shifts[vector::smallest(&Vec::from_iter(shifts.iter().copied().map(skew_at))).0];
    }

    let length = (span / shift).ln_1p();
    let mut pairs = Vec::from_iter((0..=SEGMENTS + 2 * MORE_SEGMENTS).map(|step| {
        let score = length * (step as f64 - MORE_SEGMENTS as f64) / SEGMENTS as f64;
        (end + sign * shift * score.exp_m1(), sign * score)
    }));
    pairs.sort_by(|a, b| a.1.total_cmp(&b.1));
    pairs.dedup_by_key(|(knot, _)| *knot);
    let (knots, scores): (Vec<f64>, Vec<f64>) = pairs.into_iter().unzip();
    let is_sound = knots.len() > 2 && knots.iter().all(|knot| knot.is_finite());
    is_sound.then_some(Part::Warp { column, knots, scores })
}

/// It is not a number if the `values` do not vary.
fn skewness(values: &[f64]) -> f64 {
    let Profile { mean, deviation, .. } = Profile::new(values.into(), None);
    let cubes = values.iter().map(|value| ((value - mean[0]) / deviation[0]).powi(3));
    cubes.sum::<f64>() / values.len() as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decades_of_either_sign_become_even_steps_and_even_steps_stay() {
        for sign in [1.0, -1.0] {
            let values =
                Vec::from_iter((0..=50).map(|step| sign * 10_f64.powf(f64::from(step) / 10.0)));
            let ends = if sign > 0.0 { [1.0, 1e5] } else { [-1e5, -1.0] };
            let Some(Part::Warp { knots, scores, .. }) = unskewing(0, &values, ends) else {
                panic!()
            };
            for (knot, score) in knots.iter().zip(scores) {
                assert!((knot.abs().ln() - sign * score).abs() < 1e-9, "{knot} {score}");
            }
        }
        assert_eq!(unskewing(0, &Vec::from_iter((0..50).map(f64::from)), [0.0, 49.0]), None);
    }
}
