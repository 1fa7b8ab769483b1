//! An axis, and where its ticks go.

use std::ops::Range;

use chrono::{DateTime, Datelike, TimeZone, Utc};
use plotters::coord::ranged1d::{
    BoldPoints, KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter,
};
use plotters::prelude::{IntoMonthly, IntoYearly, RangedDateTime};

/// The most ticks on an axis of numbers.
const TICKS: f64 = 7.0;
const DAY: f64 = 86_400.0;
/// The most ticks on an axis of dates, whose labels are longer.
const DATE_TICKS: usize = 6;

#[derive(Debug, Clone)]
pub struct Axis {
    pub label: String,
    pub range: [f64; 2],
    pub ticks: Ticks,
    /// For a coordinate, how long its unit is on the ground. Two such axes are drawn to one scale.
    pub unit: Option<f64>,
}

#[derive(Debug, Clone)]
pub enum Ticks {
    Numbers,
    /// Of ten: the values are logarithms.
    Powers,
    /// The values are seconds since 1970.
    Dates,
    /// At 0, 1, 2 and so on.
    Names(Vec<String>),
}

impl Axis {
    /// Over the finite `values`, and a `margin` of their range beyond. It is never empty.
    pub fn covering(
        label: impl Into<String>,
        values: impl IntoIterator<Item = f64>,
        margin: f64,
    ) -> Self {
        /// Any wider, and differences would overflow.
        const LIMIT: f64 = 1e300;
        let finite = values
            .into_iter()
            .filter(|value| value.is_finite())
            .map(|value| [value.clamp(-LIMIT, LIMIT); 2]);
        let [low, high] =
            finite.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or_default();
        let is_flat = high - low <= 1e-12 * high.abs() + LIMIT.recip();
        let room = if is_flat { (0.1 * high.abs()).max(1.0) } else { margin * (high - low) };
        Self {
            label: label.into(),
            range: [low - room, high + room],
            ticks: Ticks::Numbers,
            unit: None,
        }
    }

    pub fn of_names(label: impl Into<String>, names: Vec<String>) -> Self {
        Self {
            label: label.into(),
            range: [-0.5, names.len() as f64 - 0.5],
            ticks: Ticks::Names(names),
            unit: None,
        }
    }

    pub fn with(self, ticks: Ticks) -> Self {
        Self { ticks, ..self }
    }

    /// `count` even steps from end to end.
    pub fn steps(&self, count: usize) -> Vec<f64> {
        let [low, high] = self.range;
        (0..count).map(|step| low + (high - low) * step as f64 / (count - 1) as f64).collect()
    }

    /// At most about `count` round numbers within the range, each with its text.
    pub fn round_numbers(&self, count: f64) -> Vec<(f64, String)> {
        let step = round_step((self.range[1] - self.range[0]) / count);
        let size = self.range[0].abs().max(self.range[1].abs());
        let digits = |unit: f64| (unit.log10().floor() - step.log10().floor()).max(0.0) as usize;
        let spell = |value: f64| match (1e-3..1e7).contains(&size) || value == 0.0 {
            true => format!("{:.*}", if size < 1e-3 { 0 } else { digits(1.0) }, value + 0.0),
            false => format!("{:.*e}", digits(size), value),
        };
        self.multiples(step).map(|value| (value, spell(value))).collect()
    }

    /// A `value` to about a thousandth of the range.
    pub fn spell(&self, value: f64) -> String {
        let date = DateTime::from_timestamp(value as i64, 0)
            .filter(|_| matches!(self.ticks, Ticks::Dates));
        let decimals =
            (2.0 - (self.range[1] - self.range[0]).log10().floor()).clamp(0.0, 20.0) as usize;
        let rounded = format!("{value:.decimals$}").parse().unwrap_or(value) + 0.0;
        date.map_or(rounded.to_string(), |date| date.format("%Y-%m-%d %H:%M").to_string())
    }

    fn multiples(&self, step: f64) -> impl Iterator<Item = f64> + use<> {
        let [first, last] =
            [(self.range[0] / step).ceil() as i64, (self.range[1] / step).floor() as i64];
        (first..=last).take(100).map(move |multiple| multiple as f64 * step)
    }

    pub(crate) fn labelled_ticks(&self) -> Vec<(f64, String)> {
        let least_step = (self.range[1] - self.range[0]) / TICKS;
        match &self.ticks {
            Ticks::Names(names) => (0..).map(f64::from).zip(names.iter().cloned()).collect(),
            Ticks::Powers if least_step * TICKS > 2.0 => self
                .multiples(round_step(least_step.max(1.0)))
                .map(|power| (power, format!("1e{power}")))
                .collect(),
            Ticks::Powers => {
                let decades = Self { range: [self.range[0] - 1.0, self.range[1]], ..self.clone() }
                    .multiples(1.0);
                let tick = |(power, digit): (f64, f64)| {
                    (power + digit.log10(), format!("{digit}e{power}"))
                };
                let ticks =
                    decades.flat_map(|power| [1.0, 2.0, 5.0].map(|digit| (power, digit))).map(tick);
                ticks.filter(|tick| self.contains(tick.0)).collect()
            }
            Ticks::Dates => self.dates().unwrap_or_else(|| self.round_numbers(TICKS)),
            Ticks::Numbers => self.round_numbers(TICKS),
        }
    }

    /// `None` for a range that is under a few seconds, or beyond the calendar.
    fn dates(&self) -> Option<Vec<(f64, String)>> {
        let span = Some(self.range[1] - self.range[0]).filter(|&span| span > DATE_TICKS as f64)?;
        let moment = |seconds: f64| {
            DateTime::from_timestamp(seconds as i64, 0).filter(|it| it.year().abs() < 10_000)
        };
        let range = moment(self.range[0])?..moment(self.range[1])?;
        // Plotters counts years from the month that a range starts in.
        let new_year = Utc.with_ymd_and_hms(range.start.year() + 1, 1, 1, 0, 0, 0).single()?;
        let (moments, format) = match span / DAY {
            1100.0.. => ((new_year..range.end).yearly().key_points(BoldPoints(DATE_TICKS)), "%Y"),
            92.0.. => (range.monthly().key_points(BoldPoints(DATE_TICKS)), "%Y-%m"),
            6.0.. => (RangedDateTime::from(range).key_points(DATE_TICKS - 1), "%Y-%m-%d"),
            0.005.. => (RangedDateTime::from(range).key_points(DATE_TICKS), "%m-%d %H:%M"),
            _ => (RangedDateTime::from(range).key_points(DATE_TICKS), "%H:%M:%S"),
        };
        let tick =
            |moment: &DateTime<Utc>| (moment.timestamp() as f64, moment.format(format).to_string());
        Some(moments.iter().map(tick).filter(|tick| self.contains(tick.0)).collect())
    }

    pub(crate) fn contains(&self, value: f64) -> bool {
        let slack = 1e-9 * (self.range[1] - self.range[0]);
        (self.range[0] - slack..=self.range[1] + slack).contains(&value)
    }
}

/// The first of 1, 2, 5, 10 and so on that is no less than `least`.
fn round_step(least: f64) -> f64 {
    let unit = 10_f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0]
        .into_iter()
        .map(|digit| digit * unit)
        .find(|&step| step >= least)
        .unwrap_or(10.0 * unit)
}

/// An axis as plotters takes it.
pub(crate) struct Scale {
    pub range: [f64; 2],
    pub ticks: Vec<(f64, String)>,
}

impl Scale {
    /// Drops ticks until each has its `room` along an axis of this `length`.
    pub fn thin_to(&mut self, length: f64, room: f64) {
        let every = (room * self.ticks.len() as f64 / length).ceil().max(1.0) as usize;
        self.ticks = self.ticks.drain(..).step_by(every).collect();
    }
}

impl Ranged for Scale {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (from, to): (i32, i32)) -> i32 {
        let share = ((value - self.range[0]) / (self.range[1] - self.range[0])).clamp(0.0, 1.0);
        from + (share * f64::from(to - from)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        self.ticks
            .iter()
            .map(|tick| tick.0)
            .filter(|_| !hint.weight().allow_light_points())
            .collect()
    }

    fn range(&self) -> Range<f64> {
        self.range[0]..self.range[1]
    }
}

impl ValueFormatter<f64> for Scale {
    fn format_ext(&self, value: &f64) -> String {
        self.ticks
            .iter()
            .find(|tick| tick.0 == *value)
            .map_or_else(String::new, |tick| tick.1.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: &Axis) -> Vec<String> {
        axis.labelled_ticks().into_iter().map(|tick| tick.1).collect()
    }

    #[test]
    fn ticks_are_round_and_differ() {
        assert_eq!(
            labels(&Axis::covering("", [-0.25, 0.75], 0.0)),
            ["-0.2", "0.0", "0.2", "0.4", "0.6"]
        );
        assert_eq!(labels(&Axis::covering("", [1.7e9, 1.7e9 + 2.0], 0.0))[1], "1.7000000005e9");
        // 1981-01-01 to 1990-12-31.
        let decade = Axis::covering("", [347_155_200.0, 662_601_600.0], 0.0).with(Ticks::Dates);
        assert_eq!(labels(&decade), ["1982", "1984", "1986", "1988", "1990"]);
    }

    #[test]
    fn dates_of_any_span_get_a_few_ticks_that_differ() {
        for (start, step) in [-3e9, 0.0, 1.7e9 + 4321.0]
            .into_iter()
            .flat_map(|it| (0..130).map(move |step| (it, step)))
        {
            let range = [start, start + 1.25_f64.powi(step)];
            let labels = labels(&Axis::covering("", range, 0.0).with(Ticks::Dates));
            let differ = labels.windows(2).all(|pair| pair[0] != pair[1]);
            assert!((1..=8).contains(&labels.len()) && differ, "{range:?}: {labels:?}");
        }
    }
}
