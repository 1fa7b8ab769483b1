//! The ideas that a search tries, and the heats of the race in which they enter.
//!
//! A proposer looks at the options and at the data, and offers changes to the leading candidate. An
//! option that the user gave removes its proposer. A new idea is a new file here and an entry in
//! [`HEATS`], in which a later proposal counts as less simple than an earlier one.

mod full_metric;
mod gaps;
pub(crate) mod log;
mod scales;
mod season;
mod smoothness;
mod sphere;
mod splines;
mod thresholds;
mod trend;
mod turn;
mod unskew;

use std::sync::Arc;

use rbfnet_design::{MOST_DIMENSIONS, Summation};

pub(crate) use unskew::unskewed;

use crate::candidate::Candidate;
use crate::frame::Frame;
use crate::learn::MOST_MIXED;
use crate::study::Study;

/// Fewer sites than this cannot show that a proposal pays.
const FEWEST_TO_COMPARE: usize = 12;
/// Targets count as exact if their noise is under this share of the signal's variance.
const EXACT: f64 = 1e-6;

pub(crate) struct Heat {
    /// The most sites that a candidate has centers on.
    pub sites: usize,
    /// How many of the best entries come along from a heat on fewer sites, beside the simplest.
    pub survivors: usize,
    pub proposers: &'static [Proposer],
}

pub(crate) type Proposer = fn(&Study, &Candidate) -> Vec<Proposal>;

pub(crate) struct Proposal {
    pub change: Box<dyn Fn(&Candidate) -> Candidate>,
    /// Whether the user asked for it, so that it takes the place of all others.
    pub is_named: bool,
}

/// The sites of the first heats, and of the next ones.
pub(crate) const PILOT_SITES: usize = 200;
const MORE_SITES: usize = 1000;

const fn pilot(proposers: &'static [Proposer]) -> Heat {
    Heat { sites: PILOT_SITES, survivors: 1, proposers }
}

pub(crate) const HEATS: &[Heat] = &[
    pilot(&[]),
    pilot(&[scales::propose]),
    pilot(&[gaps::propose]),
    pilot(&[sphere::propose, season::propose]),
    pilot(&[unskew::propose]),
    pilot(&[log::propose]),
    pilot(&[trend::propose, splines::propose]),
    pilot(&[turn::propose]),
    Heat { sites: MORE_SITES, survivors: 2, proposers: &[] },
    Heat { sites: MORE_SITES, survivors: 2, proposers: &[smoothness::propose] },
    Heat { sites: 4000, survivors: 1, proposers: &[thresholds::propose, full_metric::propose] },
];

impl Proposal {
    fn new(change: impl Fn(&Candidate) -> Candidate + 'static) -> Self {
        Self { change: Box::new(change), is_named: false }
    }

    /// To measure distances in another `frame`.
    fn in_frame(frame: Arc<Frame>) -> Self {
        Self::new(move |leader| leader.restarted(leader.metric, frame.clone()))
    }
}

impl Study<'_> {
    /// Whether there are enough sites to tell candidates apart.
    pub(crate) fn can_compare(&self) -> bool {
        self.sites.len() >= FEWEST_TO_COMPARE
    }

    /// Whether the model may be more than a plain network.
    fn may_shape(&self) -> bool {
        self.choices.is_wide() && self.can_compare()
    }

    /// Whether the options that were given can work in a `frame`.
    fn allows(&self, frame: &Frame) -> bool {
        let columns = frame.profile.min.len();
        (self.choices.summation != Summation::Fast || columns <= MOST_DIMENSIONS)
            && self.kernels[0].check_dimension(columns).is_ok()
    }

    /// Whether the `leader` has an ellipse that the user gave, or coordinates that are at least half of its numbers.
    fn is_map(&self, leader: &Candidate) -> bool {
        let numbers = self.start.frame.plain_numbers().len();
        leader
            .frame
            .map()
            .is_some_and(|(ground, places)| ground.ellipse.is_some() || 2 * places.len() >= numbers)
    }

    /// Whether a geometry of many parameters may pay beside the `leader`. Of very many numbers, as in an image, each
    /// says too little to learn a warp from. And a warp of each axis would draw stripes on a map, so
    /// coordinates must be the lesser part of the numbers.
    fn may_learn_geometry(&self, leader: &Candidate) -> bool {
        let is_smooth_and_exact = !leader.has_cusp() && leader.ridge < EXACT * self.mean_weight();
        let numbers = self.start.frame.plain_numbers().len();
        self.may_shape()
            && !self.is_map(leader)
            && self.choices.has_open_metric()
            && self.choices.has_covariance()
            && !is_smooth_and_exact
            && numbers <= MOST_MIXED
            && !self.may_iterate(leader)
    }

    /// The `leader`'s frame without any warps that the search gave it.
    fn unwarped(&self, leader: &Candidate) -> Arc<Frame> {
        let embedding = leader.frame.embedding.unwarped(self.sample.features.columns());
        match embedding == leader.frame.embedding || self.choices.shaping.warp.is_some() {
            true => leader.frame.clone(),
            false => Frame::new(embedding, leader.frame.ground.clone(), self.sample),
        }
    }

    fn mean_weight(&self) -> f64 {
        crate::validation::mean(&self.sites.weights)
    }
}
