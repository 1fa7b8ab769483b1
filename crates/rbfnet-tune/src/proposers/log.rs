//! Fitting the logarithm of positive targets.

use rbfnet_data::Transform;

use super::Proposal;
use crate::candidate::Candidate;
use crate::study::{Arrival, Study};

/// Over a smaller ratio of the greatest target to the least, the logarithm is all but a straight line.
const LEAST_RATIO: f64 = 1.5;

pub(super) fn propose(study: &Study, _: &Candidate) -> Vec<Proposal> {
    let in_logs = |it: &Candidate| Candidate {
        transform: Transform::Log,
        ..it.restarted(it.metric, it.frame.clone())
    };
    Vec::from_iter(suits(study).then(|| Proposal::new(in_logs)))
}

/// Whether the log may be tried, and could change much.
pub(crate) fn suits(study: &Study) -> bool {
    let Study { choices, sample, .. } = study;
    // Every row must have a logarithm, also one that the sample lacks, and rows to come may be anything.
    let is_open = study.may_shape()
        && choices.shaping.transform.is_none()
        && sample.classes.is_none()
        && study.arrival != Arrival::Unseen
        && (sample.is_complete || sample.target_ranges.iter().all(|[least, _]| *least > 0.0));
    if !is_open {
        return false;
    }
    let (least, greatest) = rbfnet_core::Profile::ranges(study.rows.targets.view(), None);
    least.iter().all(|&least| least > 0.0)
        && least.iter().zip(greatest).any(|(least, greatest)| greatest > LEAST_RATIO * least)
}
