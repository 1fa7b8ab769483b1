//! A linear tail, which carries a trend on beyond the rows.

use rbfnet_design::Tail;

use super::Proposal;
use crate::candidate::Candidate;
use crate::study::Study;

/// A linear tail is tried where there are this many sites for each of its terms, and in each category.
const SITES_PER_TERM: usize = 4;

pub(super) fn propose(study: &Study, leader: &Candidate) -> Vec<Proposal> {
    let is_new = is_open(study) && leader.structure.tail != Tail::Linear;
    let linear = |it: &Candidate| it.restarted(it.metric, it.frame.clone()).with_tail(Tail::Linear);
    Vec::from_iter(is_new.then(|| Proposal::new(linear)))
}

/// Whether the options leave the tail open, and the first sites determine a plane well.
pub(super) fn is_open(study: &Study) -> bool {
    let Study { choices, sample, .. } = study;
    let sites = study.sites.first(super::PILOT_SITES);
    let is_common = |column: usize| {
        sites.points.view().column(column).filter(|&it| it > 0.0).count() >= SITES_PER_TERM
    };
    // A plane would follow a wild value to any height.
    let suits = choices.tail == Tail::Auto
        && study.kernels.len() > 1
        && choices.centers.is_auto()
        && sample.classes.is_none()
        && !sample.has_wild_rows()
        && study.can_compare()
        && sites.len() >= SITES_PER_TERM * (sites.points.columns() + 1)
        && sample.indicators.iter().cloned().flatten().all(is_common);
    let undetermined = || {
        let mut basis = study.start.probe().ok()?;
        let points = study.start.frame.embedding.apply(sites.points.view());
        let structure = study.start.clone().with_tail(Tail::Linear).structure;
        structure.complete(&mut basis, points.view(), &study.algebra).ok()
    };
    let is_indicator =
        |term: &Vec<usize>| study.start.frame.indicators.iter().any(|all| all.contains(&term[0]));
    suits && undetermined().is_some_and(|it| it.iter().all(is_indicator))
}
