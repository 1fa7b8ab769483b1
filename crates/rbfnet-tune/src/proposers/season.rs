//! Putting dates on a circle for each of the day, the week and the year that shows in the targets.

use rbfnet_core::{Matrix, Sites, vector};
use rbfnet_data::date::{DAY, MONTH};
use rbfnet_data::{Embedding, Part};
use rbfnet_design::Tail;

use super::Proposal;
use crate::candidate::{Candidate, Metric};
use crate::study::Study;

const YEAR: f64 = 12.0 * MONTH;
/// The dates must span this many periods, or a season could not be told from any other curve.
const FEWEST_PERIODS: f64 = 1.5;
/// The share of the variance that a wave explains, times the sites, must pass this. Noise does so once
/// in fifty times.
const SIGNIFICANT: f64 = 8.0;

pub(super) fn propose(study: &Study, leader: &Candidate) -> Vec<Proposal> {
    let Study { choices, sample, .. } = study;
    if !study.may_shape() || choices.shaping.periods.is_some() {
        return Vec::new();
    }
    let mut circles = Vec::new();
    for &column in &sample.dates {
        let span = sample.profile.max[column] - sample.profile.min[column];
        let periods = [DAY, 7.0 * DAY, YEAR].into_iter().filter(|it| span >= FEWEST_PERIODS * it);
        let all = periods.map(|period| Part::Circle { column, period, calendar: period == YEAR });
        circles.extend(all.filter(|circle| shows(circle, &study.sites)));
    }
    let mut columns = Vec::from_iter(circles.iter().map(|circle| circle.columns()[0]));
    columns.dedup();
    let beside = |line: fn(usize) -> Part| {
        let parts = circles.iter().cloned().chain(columns.iter().copied().map(line));
        leader.frame.replacing(parts.collect(), sample)
    };

    // The season may repeat exactly, or on top of a line, or change slowly with the date itself.
    let mut variations =
        vec![(Part::Trend as fn(_) -> _, choices.tail), (Part::Column, choices.tail)];
    if super::trend::is_open(study, leader) {
        variations.insert(1, (Part::Trend, Tail::Linear));
    }
    let proposal = |(line, tail)| {
        let frame = Some(beside(line)).filter(|frame| study.allows(frame))?;
        let metric = if choices.has_open_metric() { Metric::Scales } else { leader.metric };
        Some(Proposal::new(move |it| it.restarted(metric, frame.clone()).with_tail(tail)))
    };
    variations.into_iter().filter(|_| !circles.is_empty()).filter_map(proposal).collect()
}

/// Whether a wave around the `circle` explains more of some target than chance would, beside a line.
fn shows(circle: &Part, sites: &Sites) -> bool {
    let count = sites.len() as f64;
    let line = unit_beside(sites.points.column(circle.columns()[0]), &[]);
    let waves = Embedding { parts: vec![circle.clone()] }.apply(sites.points.view()).into_matrix();
    let waves = [0, 1].map(|j| unit_beside(waves.column(j), &line));
    let explained = |targets: &Matrix, j: usize| {
        let target = unit_beside(targets.column(j), &line);
        waves.iter().map(|wave| vector::dot(wave, &target).powi(2)).sum::<f64>()
    };
    (0..sites.targets.columns()).any(|j| count * explained(&sites.targets, j) > SIGNIFICANT)
}

/// The `values` less their mean and their part along a unit vector `other`, at length 1. They are all
/// zeros if only rounding is left.
fn unit_beside(mut values: Vec<f64>, other: &[f64]) -> Vec<f64> {
    let (size, mean) = (vector::norm(&values), crate::validation::mean(&values));
    values.iter_mut().for_each(|value| *value -= mean);
    if !other.is_empty() {
        let overlap = vector::dot(&values, other);
        vector::add_scaled(&mut values, -overlap, other);
    }
    let length = vector::norm(&values);
    vector::scale(&mut values, if length > 1e-9 * size { length.recip() } else { 0.0 });
    values
}
