//! Options that the data call for, and that a plain fit does not try.

use std::f64::consts::TAU;

use rbfnet_core::{Profile, text, vector};
use rbfnet_data::date::{DAY, MONTH};
use rbfnet_data::schema::{self, Schema};
use rbfnet_data::{Sample, names};

const SEASONS: [(&str, f64); 3] = [("1d", DAY), ("1w", 7.0 * DAY), ("1y", 12.0 * MONTH)];
/// Fewer rows show no pattern.
const FEWEST_ROWS: usize = 48;
/// A season shows if the dates span this many of it, and one wave explains this share of the variance
/// about a straight line.
const FEWEST_SEASONS: f64 = 2.5;
const EXPLAINED: f64 = 0.2;
/// A flat map is distorted over this many degrees of longitude, or beyond this latitude.
const WIDE_MAP: f64 = 90.0;
const POLAR: f64 = 70.0;
/// A wide search pays on tables of this many rows and features, if one has this skewness or is text.
const TABLE_ROWS: usize = 500;
const TABLE_FEATURES: usize = 4;
const SKEWED: f64 = 2.0;

/// `sample` has the columns of `schema` as they are.
pub(super) fn suggestions(schema: &Schema, sample: &Sample) -> Vec<String> {
    if sample.rows() < FEWEST_ROWS {
        return Vec::new();
    }
    let columns = schema::column_names(&schema.features);
    let found =
        [season(&columns, sample), sphere(&columns, &sample.profile), table(schema, sample)];
    found.into_iter().flatten().collect()
}

fn season(columns: &[String], sample: &Sample) -> Option<String> {
    let &column = sample.dates.first().filter(|_| sample.classes.is_none())?;
    let times = sample.features.column(column);
    let mut target = standardized(sample.targets.column(0));
    let line = standardized(times.clone());
    let slope = mean_product(&target, &line);
    vector::add_scaled(&mut target, -slope, &line);
    let target = standardized(target);

    let span = sample.profile.max[column] - sample.profile.min[column];
    let repeats = |&&(_, period): &&(&str, f64)| {
        let explained = [f64::sin, f64::cos].map(|wave| {
            let wave = times.iter().map(|time| wave(TAU * time.rem_euclid(period) / period));
            mean_product(&target, &standardized(wave.collect())).powi(2)
        });
        span >= FEWEST_SEASONS * period && explained.iter().sum::<f64>() > EXPLAINED
    };
    let periods =
        SEASONS.iter().filter(repeats).map(|(word, _)| format!("{}={word}", columns[column]));
    let periods = Vec::from_iter(periods).join(",");
    (!periods.is_empty())
        .then(|| format!("the target has a season: to forecast it, try --periodic {periods}"))
}

fn sphere(columns: &[String], profile: &Profile) -> Option<String> {
    let find = |words: &[&str]| columns.iter().position(|name| words.contains(&&*names::key(name)));
    let longitude = find(&names::LONGITUDES)?;
    let latitude = find(&names::LATITUDES)?;
    let farthest = |j: usize| profile.min[j].abs().max(profile.max[j].abs());
    let is_large =
        profile.max[longitude] - profile.min[longitude] > WIDE_MAP || farthest(latitude) > POLAR;
    (is_large && farthest(latitude) <= 90.0 && farthest(longitude) <= 360.0).then(|| {
        let [longitude, latitude] = [longitude, latitude].map(|j| &columns[j]);
        format!("the rows cover much of a sphere: try --geographic {longitude},{latitude}")
    })
}

fn table(schema: &Schema, sample: &Sample) -> Option<String> {
    if sample.rows() < TABLE_ROWS || schema.features.len() < TABLE_FEATURES {
        return None;
    }
    let rows = Vec::from_iter((0..sample.rows()).step_by(sample.rows() / TABLE_ROWS));
    let features = sample.features.select_rows(&rows);
    let mut first = 0;
    let is_uneven = |feature: &&schema::Feature| {
        let values = standardized(features.column(first));
        first += feature.width();
        let squares = Vec::from_iter(values.iter().map(|value| value * value));
        feature.categories.is_some() || mean_product(&values, &squares).abs() > SKEWED
    };
    let uneven = Vec::from_iter(schema.features.iter().filter(is_uneven));
    (!uneven.is_empty()).then(|| {
        let count = text::count(uneven.len(), "feature");
        format!("with {count} of text or of skewed numbers, --search wide may do better")
    })
}

/// All zeros if they hardly vary.
fn standardized(mut values: Vec<f64>) -> Vec<f64> {
    let Profile { mean, deviation, .. } = Profile::new((&values).into(), None);
    let varies = deviation[0].is_normal() && deviation[0] > 1e-9 * mean[0].abs();
    values
        .iter_mut()
        .for_each(|it| *it = if varies { (*it - mean[0]) / deviation[0] } else { 0.0 });
    values
}

fn mean_product(left: &[f64], right: &[f64]) -> f64 {
    vector::dot(left, right) / left.len() as f64
}
