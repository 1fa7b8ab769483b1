//! The other kernels. A few sites cannot show how rough the fine detail is.
//!
//! No smoother kernel is tried under a learnt geometry, where it does not pay for its time.

use std::sync::Arc;

use rbfnet_kernels::Kernel;

use super::{PILOT_SITES, Proposal};
use crate::candidate::{Candidate, Metric};
use crate::study::Study;

pub(super) fn propose(study: &Study, leader: &Candidate) -> Vec<Proposal> {
    let is_other = |kernel: &&Arc<dyn Kernel>| kernel.name() != leader.kernel.name();
    let proposal = |kernel: Arc<dyn Kernel>| {
        Proposal::new(move |it| Candidate { seen: 0, ..it.with_kernel(&kernel) })
    };
    let is_open = study.kernels.len() > 1
        && leader.metric != Metric::TrendAlone
        && study.sites.len() > PILOT_SITES;
    study.kernels.iter().filter(|_| is_open).filter(is_other).cloned().map(proposal).collect()
}
