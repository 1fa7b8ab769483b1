//! Scaling the features by their ranges, or each by a learnt scale. The three axes of a volume have one unit.

use super::Proposal;
use crate::candidate::{Candidate, Metric};
use crate::study::Study;

pub(super) fn propose(study: &Study, leader: &Candidate) -> Vec<Proposal> {
    let has_several = leader.frame.scale_groups().len() > 1;
    if !(study.choices.has_open_metric() && study.can_compare() && has_several) {
        return Vec::new();
    }
    let under = |metric| Proposal::new(move |it| it.restarted(metric, it.frame.clone()));
    let is_volume = leader
        .frame
        .map()
        .is_some_and(|(_, axes)| axes.len() == 3 && leader.frame.parts.len() == 3);
    vec![under(if is_volume { Metric::Units } else { Metric::Range }), under(Metric::Scales)]
}
