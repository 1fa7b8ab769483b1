//! The Manhattan distance, with each feature stretched where the target jumps. It suits targets that
//! follow rules, and sums of one effect for each feature.

use std::sync::Arc;

use rbfnet_core::Distance;
use rbfnet_design::Summation;
use rbfnet_kernels::{Kernel, Matern12};

use super::Proposal;
use crate::candidate::{Candidate, Metric};
use crate::study::Study;

pub(super) fn propose(study: &Study, leader: &Candidate) -> Vec<Proposal> {
    let choices = study.choices;
    let kernel: Arc<dyn Kernel> =
        if choices.kernel.is_some() { leader.kernel.clone() } else { Arc::new(Matern12) };
    let may_be_manhattan =
        kernel.is_definite_under_manhattan() && choices.summation != Summation::Fast;
    let usual = if may_be_manhattan { Distance::Manhattan } else { Distance::Euclidean };
    let distance = choices.distance.unwrap_or(usual);
    let is_new = distance != leader.structure.distance || choices.shaping.warp.is_none();
    if !(is_new && study.may_learn_geometry(leader)) {
        return Vec::new();
    }
    let frame = study.unwarped(leader);
    vec![Proposal::new(move |it| {
        let mut candidate = it.restarted(Metric::Thresholds, frame.clone()).with_kernel(&kernel);
        candidate.structure.distance = distance;
        candidate
    })]
}
