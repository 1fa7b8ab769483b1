//! Scales along turned axes, for layers and ridges that lie at a slant to two or three features.

use super::Proposal;
use crate::candidate::{Candidate, Metric};
use crate::study::Study;

pub(super) fn propose(study: &Study, leader: &Candidate) -> Vec<Proposal> {
    let frame = &leader.frame;
    let suits = study.may_shape()
        && study.choices.has_open_metric()
        && study.sample.classes.is_none()
        && leader.metric != Metric::TrendAlone
        && frame.turnable().len() > 1
        && frame.parts.iter().all(|(part, _)| part.radius().is_none());
    let turned = |it: &Candidate| Candidate { metric: Metric::Turned, seen: 0, ..it.clone() };
    Vec::from_iter(suits.then(|| Proposal::new(turned)))
}
