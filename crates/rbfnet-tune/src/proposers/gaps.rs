//! An indicator for each numeric feature with gaps, since a gap may say something: a house with no garage
//! has no year for it.

use rbfnet_data::Part;

use super::Proposal;
use crate::candidate::{Candidate, Metric};
use crate::study::Study;

/// Fewer gaps than this cannot show what a gap means.
const FEWEST_GAPS: usize = 3;

pub(super) fn propose(study: &Study, leader: &Candidate) -> Vec<Proposal> {
    let is_common = |&&(column, fill): &&(usize, f64)| {
        study.sites.points.view().column(column).filter(|&it| it == fill).count() >= FEWEST_GAPS
    };
    let gaps = study.sample.gaps.iter().filter(is_common);
    let gaps = Vec::from_iter(gaps.map(|&(column, fill)| Part::Gap { column, fill }));
    if gaps.is_empty() || !study.may_shape() {
        return Vec::new();
    }
    let frame = leader.frame.replacing(gaps, study.sample);
    let metric = if study.choices.has_open_metric() { Metric::Scales } else { leader.metric };
    let is_allowed = study.allows(&frame);
    Vec::from_iter(is_allowed.then(|| Proposal::new(move |it| it.restarted(metric, frame.clone()))))
}
