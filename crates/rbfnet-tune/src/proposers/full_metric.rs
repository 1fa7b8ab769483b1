//! A full matrix in place of a scale for each feature, for features that matter in combination.

use std::sync::Arc;

use rbfnet_kernels::{Kernel, Matern12};

use super::Proposal;
use crate::candidate::{Candidate, Metric};
use crate::study::Study;

pub(super) fn propose(study: &Study, leader: &Candidate) -> Vec<Proposal> {
    let choices = study.choices;
    if choices.width.is_learn_metric() {
        let change = |it: &Candidate| Candidate {
            metric: Metric::Full { bends: false },
            seen: 0,
            ..it.clone()
        };
        return vec![Proposal { is_named: true, ..Proposal::new(change) }];
    }
    if !study.may_learn_geometry(leader) {
        return Vec::new();
    }
    let metric = Metric::Full { bends: choices.shaping.warp.is_none() };
    let frame = study.unwarped(leader);
    // A learnt warp has kinks, which a smoother kernel could not make use of.
    let kernel: Arc<dyn Kernel> =
        if choices.kernel.is_some() { leader.kernel.clone() } else { Arc::new(Matern12) };
    vec![Proposal::new(move |it| it.restarted(metric, frame.clone()).with_kernel(&kernel))]
}
