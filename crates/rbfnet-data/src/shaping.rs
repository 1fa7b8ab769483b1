//! The options that reshape a table before a network sees it, and what they make of a survey.

use std::str::FromStr;

use rbfnet_core::{Error, Matrix, MatrixView, Profile, Result, Sites, named_options, text};

use crate::date::{DAY, MONTH};
use crate::embedding::{Embedding, Part};
use crate::schema::{Feature, Schema, numeric_columns};
use crate::{Sample, Surveyed, names};

/// A warp goes through this many quantiles.
const KNOTS: usize = 33;
/// The units of a period of dates.
const UNITS: [(&str, f64); 6] =
    [("min", 60.0), ("s", 1.0), ("h", 3600.0), ("d", DAY), ("w", 7.0 * DAY), ("y", 12.0 * MONTH)];

named_options! {
    /// How each numeric feature is stretched before distances are measured.
    Warp, "warp" {
        /// It is left as it is.
        None = "none",
        /// Its quantiles go to those of a normal distribution, which evens out skew and long tails.
        Quantile = "quantile",
    }
}

named_options! {
    /// What the network is fitted to.
    Transform, "transform" {
        /// The targets themselves.
        None = "none",
        /// Their logarithms. Predictions are still means in the targets' own units, and are positive.
        Log = "log",
    }
}

/// A column that repeats.
#[derive(Debug, Clone, PartialEq)]
pub struct Period {
    pub column: String,
    /// In the column's units, which for dates are seconds.
    pub length: f64,
    /// How it was typed, if it was.
    pub text: Option<String>,
}

impl FromStr for Period {
    type Err = Error;

    fn from_str(given: &str) -> Result<Self> {
        let parsed = given.rsplit_once('=').and_then(|(column, text)| {
            let unit =
                UNITS.iter().find_map(|&(name, unit)| Some((text.strip_suffix(name)?, unit)));
            let (number, unit) = unit.unwrap_or((text, 1.0));
            let length = number.trim().parse::<f64>().ok()? * unit;
            Some(Self { column: column.into(), length, text: Some(text.trim().into()) })
        });
        let reason = || format!("{given:?} is not COLUMN=PERIOD, as in angle=360 or Date=1y");
        parsed.ok_or_else(|| Error::invalid("period", reason()))
    }
}

impl std::fmt::Display for Period {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let plain = || self.length.to_string();
        write!(f, "{}={}", self.column, self.text.clone().unwrap_or_else(plain))
    }
}

/// An option that is `None` was left open.
#[derive(Debug, Clone, Default)]
pub struct Shaping {
    pub warp: Option<Warp>,
    pub periods: Vec<Period>,
    /// The names of the longitude and the latitude.
    pub sphere: Option<[String; 2]>,
    pub transform: Option<Transform>,
}

impl Transform {
    /// Transforms those of the `targets` whose row `counts`, and sets the others to zero.
    pub(crate) fn apply(
        self,
        targets: MatrixView,
        counts: impl Fn(usize) -> bool,
    ) -> Result<Matrix> {
        let mut logs = Matrix::zeros(targets.rows(), targets.columns());
        for row in (0..targets.rows()).filter(|&row| counts(row)) {
            for (column, log) in logs.row_mut(row).iter_mut().enumerate() {
                *log = match targets.get(row, column) {
                    value if value > 0.0 => value.ln(),
                    value => return Err(Error::NotPositive { row, column, value }),
                };
            }
        }
        Ok(logs)
    }
}

impl Shaping {
    pub fn has_embedding(&self) -> bool {
        self.warp == Some(Warp::Quantile) || !self.periods.is_empty() || self.sphere.is_some()
    }

    /// Gives the schema its embedding and transform, and the sample their results.
    pub fn apply(&self, mut surveyed: Surveyed) -> Result<Surveyed> {
        let Surveyed { schema, sample, .. } = &mut surveyed;
        schema.transform = self.transform.unwrap_or_default();
        if schema.transform == Transform::Log && schema.classes.is_some() {
            return Err(Error::invalid("transform", "log is for regression, not for classes"));
        }
        if self.has_embedding() {
            schema.embedding = self.embedding(&schema.features, sample)?;
            schema.ranges = sample.ranges();
        }
        if self.has_embedding() || schema.transform == Transform::Log {
            sample.reshape(schema.transform, &schema.embedding)?;
        }
        Ok(surveyed)
    }

    fn embedding(&self, features: &[Feature], sample: &Sample) -> Result<Embedding> {
        let mut special = Vec::new();
        for period in &self.periods {
            special.push(circle(period, features)?);
        }
        if let Some(names) = &self.sphere {
            special.push(sphere(names, features, &special, &sample.profile)?);
        }
        let mut parts = Vec::new();
        for (column, is_number) in numeric_columns(features).into_iter().enumerate() {
            let own = special.iter().filter(|part| part.columns()[0] == column);
            parts.extend(own.clone().cloned());
            if own.clone().any(|part| matches!(part, Part::Circle { .. })) {
                parts.push(Part::Trend(column));
            } else if special.iter().all(|part| !part.columns().contains(&column)) {
                let is_warped = is_number && self.warp == Some(Warp::Quantile);
                let warped = is_warped.then(|| warp(sample, column)).flatten();
                parts.push(warped.unwrap_or(Part::Column(column)));
            }
        }
        Ok(Embedding { parts })
    }
}

/// The encoded column of a numeric feature, and the feature.
fn find<'a>(name: &str, features: &'a [Feature], option: &str) -> Result<(usize, &'a Feature)> {
    let known = || features.iter().map(|feature| feature.name.as_str());
    let place = names::find(name, known()).ok_or_else(|| Error::Unknown {
        what: "feature",
        name: name.into(),
        known: known().map(Into::into).collect(),
    })?;
    if features[place].categories.is_some() {
        return Err(Error::invalid(option, format!("{name:?} holds text, not numbers")));
    }
    Ok((features[..place].iter().map(Feature::width).sum(), &features[place]))
}

fn circle(period: &Period, features: &[Feature]) -> Result<Part> {
    let (column, feature) = find(&period.column, features, "period")?;
    let has_unit = period.text.as_ref().map(|text| text.ends_with(char::is_alphabetic));
    let reason = match (has_unit, feature.notation.dates) {
        _ if !(period.length > 0.0 && period.length.is_normal()) => "it must be above 0 and finite",
        (Some(false), true) => "a period of dates needs a unit: s, min, h, d, w or y",
        (Some(true), false) => "the column holds numbers, so its period has no unit",
        (_, is_date) => {
            let calendar = is_date && period.length % MONTH == 0.0;
            return Ok(Part::Circle { column, period: period.length, calendar });
        }
    };
    Err(Error::invalid(format!("period {}", text::printable(&period.to_string())), reason))
}

fn sphere(
    names: &[String; 2],
    features: &[Feature],
    circles: &[Part],
    profile: &Profile,
) -> Result<Part> {
    const WHAT: &str = "geographic columns";
    let longitude = find(&names[0], features, WHAT)?.0;
    let latitude = find(&names[1], features, WHAT)?.0;
    let is_periodic = circles.iter().any(|part| [longitude, latitude].contains(&part.columns()[0]));
    let beyond = |column: usize, most: f64| {
        [profile.min[column], profile.max[column]].into_iter().find(|end| end.abs() > most)
    };
    let reason = if longitude == latitude || is_periodic {
        "they must be two different columns, and not periodic too".into()
    } else if let Some(end) = beyond(latitude, 90.0) {
        format!("the latitude {:?} reaches {end}; give degrees, and the longitude first", names[1])
    } else if let Some(end) = beyond(longitude, 360.0) {
        format!("the longitude {:?} reaches {end}; give degrees", names[0])
    } else {
        return Ok(Part::Sphere { longitude, latitude });
    };
    Err(Error::invalid(WHAT, reason))
}

/// `None` for a column with too few values to bend.
fn warp(sample: &Sample, column: usize) -> Option<Part> {
    let weight = |row: usize| sample.weights.as_ref().map_or(1.0, |weights| weights[row]);
    let mut rows = Vec::from_iter(sample.features.view().column(column).zip((0..).map(weight)));
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    let total = sample.profile.total_weight;
    // The ends count as half a step in, or their scores would grow with the rows.
    let step = 1.0 / (KNOTS - 1) as f64;
    let (mut knots, mut scores) = (Vec::new(), Vec::new());
    let mut below = 0.0;
    for ties in rows.chunk_by(|a, b| a.0 == b.0) {
        let share = ties.iter().map(|(_, weight)| weight / total).sum::<f64>();
        let is_last = ties[0].0 == rows[rows.len() - 1].0;
        if below == 0.0 || is_last || (below / step).floor() < ((below + share) / step).floor() {
            knots.push(ties[0].0);
            scores.push(normal_score((below + share / 2.0 + step / 4.0) / (1.0 + step / 2.0)));
        }
        below += share;
    }
    (knots.len() > 2).then_some(Part::Warp { column, knots, scores })
}

/// Tukey's lambda distribution, which is within 0.01 of the normal's quantile from 0.5% to 99.5%.
fn normal_score(share: f64) -> f64 {
    4.91 * (share.powf(0.14) - (1.0 - share).powf(0.14))
}

impl Schema {
    /// Adds `warps` of some coordinates, which must so far be columns as they are in the `sample`.
    pub fn warp(&mut self, warps: &Embedding, sample: &Sample) {
        if self.embedding.is_identity() && !warps.is_identity() {
            self.ranges = sample.ranges();
            self.embedding = warps.clone();
            return;
        }
        let starts = Vec::from_iter(self.embedding.places().map(|(_, places)| places.start));
        for (part, start) in self.embedding.parts.iter_mut().zip(starts) {
            if let Some(Part::Warp { knots, scores, .. }) = warps.parts.get(start).cloned() {
                *part = Part::Warp { column: part.columns()[0], knots, scores };
            }
        }
    }
}

impl Sample {
    /// The same rows and sites, after `warps` that leave each column in its place.
    pub fn warped(&self, warps: &Embedding) -> Self {
        let mut warped = self.clone();
        warped.reshape(Transform::None, warps).expect("only a logarithm can fail");
        warped
    }

    fn ranges(&self) -> Vec<[f64; 2]> {
        self.profile.min.iter().zip(&self.profile.max).map(|(&min, &max)| [min, max]).collect()
    }

    /// Embeds the features and transforms the targets. The rows stay grouped into the same sites, in
    /// the same order, so that searches under different shapes leave out the same ones.
    fn reshape(&mut self, transform: Transform, embedding: &Embedding) -> Result<()> {
        let members = |sites: &Sites| sites.members.clone();
        let distinct = members(self.distinct_sites());
        let merged =
            (self.merged_sites().len() < distinct.len()).then(|| members(self.merged_sites()));
        if transform == Transform::Log {
            let at_its_row = |error: Error| match error {
                Error::NotPositive { row, column, value } => {
                    Error::NotPositive { row: self.positions[row], column, value }
                }
                other => other,
            };
            self.targets =
                Transform::Log.apply(self.targets.view(), |_| true).map_err(at_its_row)?;
            self.target_profile = Profile::new(self.targets.view(), self.weights.as_deref());
            self.has_log_targets = true;
        }
        if !embedding.is_identity() {
            self.embed(embedding);
        }
        let (features, targets, weights) =
            (self.features.view(), self.targets.view(), self.weights.as_deref());
        let sites = |members| Sites::from_groups(features, targets, weights, members);
        self.distinct = sites(distinct).into();
        self.merged = merged.map(sites).into();
        Ok(())
    }

    fn embed(&mut self, embedding: &Embedding) {
        self.features = embedding.apply(self.features.view()).into_matrix();
        let mut profile = Profile::new(self.features.view(), self.weights.as_deref());
        let mut place_of = vec![0; self.profile.min.len()];
        for (part, places) in embedding.places() {
            let column = part.columns()[0];
            place_of[column] = places.start;
            match part {
                // These keep the figures that leave out wild values, and the ranges of all rows.
                Part::Column(_) | Part::Trend(_) => {
                    profile.set_column(places.start, &self.profile.column(column))
                }
                Part::Circle { .. } | Part::Sphere { .. } => self.tied.push(places),
                Part::Warp { .. } => {}
            }
        }
        self.profile = profile;
        self.trends.extend(embedding.trends());
        self.dates.iter_mut().for_each(|column| *column = place_of[*column]);
        for columns in &mut self.indicators {
            *columns = place_of[columns.start]..place_of[columns.start] + columns.len();
        }
    }
}
