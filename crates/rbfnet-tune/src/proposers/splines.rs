//! The polyharmonic splines. They have no width, so they bridge a gap without a swing, and go on in a line.

use std::sync::Arc;

use rbfnet_data::Transform;
use rbfnet_design::{MOST_DIMENSIONS, Tail};
use rbfnet_kernels::{Cubic, Kernel, ThinPlate};

use super::{Proposal, trend};
use crate::candidate::Candidate;
use crate::study::Study;

/// The linear spline is not among them, since a wide Matern 1/2 is the same.
pub(super) fn propose(study: &Study, leader: &Candidate) -> Vec<Proposal> {
    // A spline keeps the slope that it has at the edge of the rows, and `exp` would blow that up within their box.
    let suits = study.may_shape()
        && leader.transform == Transform::None
        && trend::is_open(study, leader)
        && study.is_small_and_complete()
        && leader.frame.profile.min.len() <= MOST_DIMENSIONS
        && leader.frame.embedding.trends().next().is_none();
    let splines: [Arc<dyn Kernel>; 2] = [Arc::new(ThinPlate), Arc::new(Cubic)];
    let proposal = |kernel: Arc<dyn Kernel>| {
        Proposal::new(move |it| {
            it.restarted(it.metric, it.frame.clone()).with_kernel(&kernel).with_tail(Tail::Auto)
        })
    };
    splines.into_iter().filter(|_| suits).map(proposal).collect()
}
