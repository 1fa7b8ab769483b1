//! A linear trend, which goes on beyond the rows: under the kernel, or alone.

use rbfnet_data::Transform;
use rbfnet_design::Tail;

use super::{PILOT_SITES, Proposal};
use crate::candidate::{Candidate, Metric};
use crate::study::Study;

/// A trend under a kernel needs this many sites for each of its terms, so that some are left for the kernel.
const SITES_PER_TERM: usize = 2;

pub(super) fn propose(study: &Study, leader: &Candidate) -> Vec<Proposal> {
    let mut proposals = Vec::new();
    // The rows of a map seldom fill its box, and `exp` would blow a plane up in the empty corners.
    if leader.transform == Transform::Log && study.is_map(leader) {
        return proposals;
    }
    // Among very many rows a broad kernel carries the trend, and bridges large holes better than a narrow one
    // on top of a plane. The race's sparse sample has no such holes, and cannot show that.
    if is_open(study, leader) && leader.structure.tail != Tail::Linear && !study.may_iterate(leader)
    {
        // With the trend taken out, a feature may have nothing left for the kernel.
        let has_scales = study.choices.has_open_metric() && leader.frame.scale_groups().len() > 1;
        let metric = if has_scales { Metric::Scales } else { leader.metric };
        proposals.push(Proposal::new(move |it| {
            it.restarted(metric, it.frame.clone()).with_tail(Tail::Linear)
        }));
    }
    let may_be_alone = study.choices.is_wide() && study.choices.fixed_ridge().is_none();
    if may_be_alone && spare_sites(study, leader, 1) {
        proposals.push(Proposal::new(Candidate::trend_alone));
    }
    proposals
}

/// Whether a kernel like the `leader`'s may have a trend under it.
pub(super) fn is_open(study: &Study, leader: &Candidate) -> bool {
    study.can_compare() && spare_sites(study, leader, SITES_PER_TERM)
}

/// Whether the options leave the tail open, and a plane has more than so many sites `per_term`.
fn spare_sites(study: &Study, leader: &Candidate, per_term: usize) -> bool {
    let Study { choices, sample, .. } = study;
    // A plane would follow a wild value to any height.
    choices.tail == Tail::Auto
        && study.kernels.len() > 1
        && choices.centers.is_auto()
        && sample.classes.is_none()
        && !sample.has_wild_rows()
        && study.sites.len().min(PILOT_SITES) > per_term * (leader.frame.profile.min.len() + 1)
}
