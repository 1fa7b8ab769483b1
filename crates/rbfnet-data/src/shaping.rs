//! The options that reshape a table before a network sees it.

use std::str::FromStr;

use rbfnet_core::{Error, Profile, Result, named_options, text};

use crate::date::{DAY, MONTH};
use crate::embedding::{Embedding, Part};
use crate::schema::Feature;
use crate::{Anisotropy, Sample, names};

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

impl Period {
    /// A period of dates, given in seconds, in the largest unit that divides it.
    pub fn spell(seconds: f64) -> String {
        let whole = UNITS.iter().filter(|(_, unit)| seconds % unit == 0.0);
        let (name, unit) = whole.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or(&("s", 1.0));
        format!("{}{name}", text::short(seconds / unit))
    }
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
    /// An empty list rules out seasons.
    pub periods: Option<Vec<Period>>,
    /// The names of the longitude and the latitude. An empty list rules out the sphere.
    pub sphere: Option<Vec<String>>,
    pub transform: Option<Transform>,
    pub anisotropy: Option<Anisotropy>,
}

#[doc(hidden)]
impl Transform {
    pub fn apply(self, target: f64) -> f64 {
        if self == Self::Log { target.ln() } else { target }
    }

    pub fn undo(self, value: f64) -> f64 {
        if self == Self::Log { value.exp() } else { value }
    }
}

impl Shaping {
    /// The circles and the sphere that were named. An angle comes back to where it was, so the tail sees a
    /// periodic column itself only if it holds dates, or if the user `named_a_tail`.
    pub fn embedding(
        &self,
        features: &[Feature],
        sample: &Sample,
        named_a_tail: bool,
    ) -> Result<Embedding> {
        let circles = self.periods.iter().flatten().map(|period| circle(period, features));
        let mut parts = circles.collect::<Result<Vec<_>>>()?;
        let mut periodic = Vec::from_iter(parts.iter().map(|circle| circle.columns()[0]));
        if let Some([longitude, latitude]) = self.sphere.as_deref() {
            parts.push(sphere([longitude, latitude], features, &parts, &sample.profile)?);
        }
        periodic.retain(|column| named_a_tail || sample.dates.contains(column));
        periodic.sort_unstable();
        periodic.dedup();
        parts.extend(periodic.into_iter().map(Part::Trend));
        Ok(Embedding::default().replacing(parts, sample.features.columns()))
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
    names: [&String; 2],
    features: &[Feature],
    circles: &[Part],
    profile: &Profile,
) -> Result<Part> {
    const WHAT: &str = "geographic columns";
    let longitude = find(names[0], features, WHAT)?.0;
    let latitude = find(names[1], features, WHAT)?.0;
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
