//! Putting features that are named as longitude and latitude on a sphere.

use rbfnet_data::schema::column_names;
use rbfnet_data::{Part, names};

use super::Proposal;
use crate::candidate::Candidate;
use crate::study::Study;

/// A flat map is distorted over this many degrees of longitude, or beyond this latitude.
const WIDE_MAP: f64 = 90.0;
const POLAR: f64 = 70.0;

pub(super) fn propose(study: &Study, leader: &Candidate) -> Vec<Proposal> {
    Vec::from_iter(sphere(study, leader))
}

fn sphere(study: &Study, leader: &Candidate) -> Option<Proposal> {
    if !study.may_shape()
        || study.choices.shaping.sphere.is_some()
        || study.choices.shaping.anisotropy.is_some()
    {
        return None;
    }
    let columns = column_names(&study.schema.features);
    let find = |words: &[&str]| {
        let mut numbers = leader.frame.plain_numbers().into_iter().map(|(column, _)| column);
        numbers.find(|&column| names::has_word(&columns[column], words))
    };
    let (longitude, latitude) = (find(&names::LONGITUDES)?, find(&names::LATITUDES)?);
    let profile = &study.sample.profile;
    let farthest = |j: usize| profile.min[j].abs().max(profile.max[j].abs());
    let are_degrees =
        longitude != latitude && farthest(latitude) <= 90.0 && farthest(longitude) <= 360.0;
    let is_large =
        profile.max[longitude] - profile.min[longitude] > WIDE_MAP || farthest(latitude) > POLAR;
    let frame = (are_degrees && is_large).then(|| {
        leader.frame.replacing(vec![Part::Sphere { longitude, latitude }], study.sample)
    })?;
    study.allows(&frame).then(|| Proposal::in_frame(frame))
}
