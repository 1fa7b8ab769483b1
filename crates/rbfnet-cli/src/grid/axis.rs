//! Evenly spaced values of one feature.

use rbfnet::internal::date::{self, DAY, MONTH, Moment};
use rbfnet::internal::{Notation, Zone, text, zones};

use crate::feature::Feature;

/// The end of an axis is reached if it is within this share of a step.
const SLACK: f64 = 1e-9;
/// The units of a step between dates.
const UNITS: [(&str, Step); 7] = [
    ("min", Step::Fixed(60.0)),
    ("s", Step::Fixed(1.0)),
    ("h", Step::Fixed(3600.0)),
    ("d", Step::Fixed(DAY)),
    ("w", Step::Fixed(7.0 * DAY)),
    ("mo", Step::Months(1)),
    ("y", Step::Months(12)),
];
/// So many of the first values decide how all are spelled.
const SPELLED: usize = 100;

#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    Fixed(f64),
    /// Of the calendar.
    Months(u32),
}

pub struct Axis {
    pub name: String,
    pub from: f64,
    pub step: Step,
    pub count: usize,
    /// For dates, the format that they are written in.
    pub format: Option<String>,
    /// Whether one value was given for it, and for a text feature that value.
    pub is_fixed: bool,
    pub category: Option<String>,
    /// For a longitude, the range that the model knows.
    pub longitudes: Option<[f64; 2]>,
}

impl Step {
    fn parse(text: &str, of_dates: bool) -> Option<Self> {
        if !of_dates {
            return number(text).map(Self::Fixed);
        }
        UNITS.iter().find_map(|(unit, step)| {
            let count = text.trim().strip_suffix(unit)?;
            match *step {
                Self::Fixed(seconds) => Some(Self::Fixed(number(count)? * seconds)),
                Self::Months(months) => {
                    Some(Self::Months(months.checked_mul(count.trim().parse().ok()?)?))
                }
            }
        })
    }

    fn length(self) -> f64 {
        match self {
            Self::Fixed(length) => length,
            Self::Months(months) => f64::from(months) * MONTH,
        }
    }

    /// The nearest to `length` that the dates of a file can take, which has this `notation` and these `ends`.
    pub fn between_dates(length: f64, notation: &Notation, ends: [f64; 2]) -> Self {
        let format = notation.date_format.as_deref();
        let has_no_day = format.is_some_and(|format| {
            date::spell(ends[0] + DAY, format).is_none() && ends[0] % DAY == 0.0
        });
        let is_month_start = |end: &f64| date::spell(*end, "%Y-%m").is_some();
        match ends.iter().all(|end| end % DAY == 0.0) && ends[1] - ends[0] > 2.0 * DAY {
            true if has_no_day && ends.iter().all(is_month_start) => {
                Self::Months((length / MONTH).round().max(1.0) as u32)
            }
            true => Self::Fixed((length / DAY).round().max(1.0) * DAY),
            false => Self::Fixed(length.round().max(1.0)),
        }
    }
}

fn number(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite())
}

impl Axis {
    /// From `FROM:TO:STEP`, or from one value.
    pub fn parse(feature: &Feature, text: &str) -> Result<Self, String> {
        let Feature { name, notation, categories, .. } = *feature;
        let fixed = |value: f64| Self {
            is_fixed: true,
            ..Self::new(feature, [value; 2], Step::Fixed(1.0))
        };
        if let Some(known) = categories {
            let unknown =
                || format!("{name:?} has no category {text:?}, but {}", text::some_of(known));
            let category = known.iter().find(|it| *it == text.trim()).ok_or_else(unknown)?;
            return Ok(Self { category: Some(category.clone()), ..fixed(0.0) });
        }
        let read = |part: &str| match notation.dates {
            true => date::read(part.trim(), notation.date_format.as_deref()),
            false => number(part).map(|seconds| Moment { seconds, zone: Zone::Unknown }),
        };
        let (kind, form) = if notation.dates {
            ("dates", "2024-01-01:2024-01-31T12:00:6h")
        } else {
            ("numbers", "0:10:0.5")
        };
        let malformed = || {
            format!("{name:?} holds {kind}, so its axis is NAME=FROM:TO:STEP, like {name}={form}")
        };
        let instant = |end: Moment| {
            zones::shift(name, notation.zone, end.zone)
                .map(|shift| end.seconds + shift)
                .map_err(|error| error.to_string())
        };
        if let Some(value) = read(text) {
            return instant(value).map(fixed);
        }
        let (range, step) = text.rsplit_once(':').ok_or_else(malformed)?;
        // A time of day has colons of its own.
        let halves = range
            .match_indices(':')
            .find_map(|(at, _)| read(&range[..at]).zip(read(&range[at + 1..])));
        let (from, to) = halves.ok_or_else(malformed)?;
        let (from, to) = (instant(from)?, instant(to)?);
        let step = Step::parse(step, notation.dates).ok_or_else(|| match notation.dates {
            true => format!(
                "in {text:?}, STEP needs a unit, as in 1h: s, min, h, d, w, or whole mo or y"
            ),
            false => malformed(),
        })?;
        if !(step.length() > 0.0 && step.length().is_finite()) || to < from {
            return Err(format!("in {text:?}, STEP must be positive and TO not below FROM"));
        }
        Ok(Self::new(feature, [from, to], step))
    }

    /// It does not pass `to`.
    pub fn new(feature: &Feature, [from, to]: [f64; 2], step: Step) -> Self {
        let Feature { name, notation, range, is_longitude, .. } = *feature;
        let steps = (to - from) / step.length();
        let mut axis = Self {
            name: name.into(),
            from,
            step,
            count: (steps + SLACK + 1.0) as usize,
            format: None,
            is_fixed: false,
            category: None,
            longitudes: is_longitude.then_some(range),
        };
        if let Step::Months(_) = step {
            let nearest = steps.round() as usize;
            axis.count = nearest + usize::from(axis.value(nearest) <= to);
        }
        axis.format = notation.dates.then(|| axis.date_format(notation, range));
        axis
    }

    /// The file's own if it can spell the first values, else that with a time of day, or else ISO 8601.
    fn date_format(&self, notation: &Notation, ends: [f64; 2]) -> String {
        const ISO: &str = "%Y-%m-%dT%H:%M:%S%.f";
        let formats = match notation.date_format.as_deref() {
            Some(date::ZONED_ISO) => vec![format!("{ISO}Z")],
            Some(own) => ["", " %H:%M", " %H:%M:%S%.f"].map(|clock| format!("{own}{clock}")).into(),
            None => vec!["%Y-%m-%d".into()],
        };
        let values =
            (0..self.count.min(SPELLED)).chain([self.count - 1]).map(|index| self.value(index));
        let values = Vec::from_iter(values.chain(ends));
        let suits =
            |format: &String| values.iter().all(|&value| date::spell(value, format).is_some());
        formats.into_iter().find(suits).unwrap_or(ISO.into())
    }

    /// Rounded to fifteen digits, so that three steps of 0.1 are 0.3. Beyond the calendar it is infinite.
    pub fn value(&self, index: usize) -> f64 {
        let offset = match self.step {
            Step::Fixed(step) => index as f64 * step,
            Step::Months(months) => {
                return date::add_months(self.from, index as i64 * i64::from(months))
                    .unwrap_or(f64::INFINITY);
            }
        };
        let exact = self.from + offset;
        let decimals =
            (14.0 - self.from.abs().max(offset).log10().floor()).clamp(0.0, 300.0) as usize;
        format!("{exact:.decimals$}").parse().unwrap_or(exact) + 0.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_axis_reaches_its_end_on_round_numbers() {
        let notation = &Notation::default();
        let feature = Feature {
            name: "x",
            column: 0,
            range: [0.0; 2],
            notation,
            categories: None,
            is_longitude: false,
        };
        let axis = Axis::parse(&feature, "-0.3:0.3:0.1").unwrap();
        assert_eq!(
            Vec::from_iter((0..axis.count).map(|i| axis.value(i))),
            [-0.3, -0.2, -0.1, 0.0, 0.1, 0.2, 0.3]
        );
    }
}
