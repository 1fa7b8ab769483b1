//! An even grid of points to predict on.

use std::collections::HashMap;
use std::ops::Range;
use std::str::FromStr;

use anyhow::Result;
use rbfnet::internal::text;
use rbfnet::internal::{date, names};
use rbfnet::{Column, Network};
use rbfnet_table::Raster;

use crate::usage;

const MAX_POINTS: f64 = 5e7;
/// The end of an axis is reached if it is within this share of a step.
const SLACK: f64 = 1e-9;
/// The units of a step between dates, in seconds.
const UNITS: [(&str, f64); 5] =
    [("min", 60.0), ("s", 1.0), ("h", 3600.0), ("d", 86_400.0), ("w", 604_800.0)];

/// `NAME=FROM:TO:STEP,...`. The last axis runs fastest.
#[derive(Clone)]
pub struct Grid(Vec<Axis>);

#[derive(Clone)]
struct Axis {
    name: String,
    from: f64,
    step: f64,
    count: usize,
    of_dates: bool,
}

impl FromStr for Axis {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let malformed = || format!("{text:?} is not of the form NAME=FROM:TO:STEP");
        let (name, range) = text.rsplit_once('=').ok_or_else(malformed)?;
        let (ends, step) = range.rsplit_once(':').ok_or_else(malformed)?;
        let number =
            |part: &str| part.trim().parse().ok().filter(|number: &f64| number.is_finite());
        // A time of day has colons of its own.
        let both = |read: &dyn Fn(&str) -> Option<f64>| {
            ends.match_indices(':').find_map(|(at, _)| read(&ends[..at]).zip(read(&ends[at + 1..])))
        };
        let ((from, to), step, of_dates) =
            match (both(&number), both(&|part| date::parse(part.trim(), None))) {
                (Some(ends), _) => (ends, number(step).ok_or_else(malformed)?, false),
                (_, Some(ends)) => {
                    let seconds = UNITS.iter().find_map(|(unit, seconds)| {
                        Some(number(step.strip_suffix(unit)?)? * seconds)
                    });
                    (
                        ends,
                        seconds.ok_or(format!(
                            "in {text:?}, STEP needs a unit, as in 1h: s, min, h, d or w"
                        ))?,
                        true,
                    )
                }
                _ => return Err(malformed()),
            };
        if step <= 0.0 || to < from {
            return Err(format!("in {text:?}, STEP must be positive and TO not below FROM"));
        }
        Ok(Self {
            name: name.trim().into(),
            from,
            step,
            count: ((to - from) / step + SLACK + 1.0) as usize,
            of_dates,
        })
    }
}

impl Axis {
    /// Rounded to fifteen digits, so that three steps of 0.1 are 0.3.
    fn value(&self, index: usize) -> f64 {
        let (exact, size) =
            (self.from + index as f64 * self.step, self.from.abs().max(index as f64 * self.step));
        let decimals = (14.0 - size.log10().floor()).clamp(0.0, 300.0) as usize;
        format!("{exact:.decimals$}").parse().unwrap_or(exact) + 0.0
    }
}

impl FromStr for Grid {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let axes: Vec<Axis> = text.split(',').map(str::parse).collect::<Result<_, _>>()?;
        let points: f64 = axes.iter().map(|axis| axis.count as f64).product();
        if points > MAX_POINTS {
            return Err(format!("it has {points:.1e} points; the limit is {MAX_POINTS:e}"));
        }
        Ok(Self(axes))
    }
}

impl Grid {
    pub fn points(&self) -> usize {
        self.0.iter().map(|axis| axis.count).product()
    }

    /// A column for each axis, at these `points`. The axes must be the model's features.
    pub fn columns(&self, model: &Network, points: Range<usize>) -> Result<Vec<Column>> {
        let features = Vec::from_iter(model.report().features.iter().map(String::as_str));
        let places =
            names::find_all(&Vec::from_iter(self.0.iter().map(|axis| &*axis.name)), &features);
        let Some(places) = places.ok().filter(|places| places.len() == features.len()) else {
            return Err(usage(format!(
                "--grid needs one axis for each feature: {}",
                text::some_of(features)
            )));
        };
        let (mut repeats, notations) = (self.points(), Vec::from_iter(model.notations()));
        let column = |(axis, place): (&Axis, usize)| {
            let name = features[place];
            if axis.of_dates != notations[place].dates {
                let form =
                    if axis.of_dates { "0:10:0.5" } else { "2024-01-01:2024-01-31T12:00:6h" };
                let kind = if axis.of_dates { "numbers" } else { "dates" };
                return Err(usage(format!(
                    "{name:?} holds {kind}, so its axis is like {name}={form}"
                )));
            }
            repeats /= axis.count;
            let mut known = HashMap::new();
            let value = |point: usize| {
                *known
                    .entry(point / repeats % axis.count)
                    .or_insert_with_key(|&index| axis.value(index))
            };
            let values = Vec::from_iter(points.clone().map(value));
            Ok(if axis.of_dates {
                Column::dates(name, values)
            } else {
                Column::numbers(name, values)
            })
        };
        self.0.iter().zip(places).map(column).collect()
    }

    /// The grid as a raster, with its first axis running east and its second north.
    pub fn raster(&self) -> Result<Raster> {
        match &self.0[..] {
            [east, north] if east.step == north.step => Ok(Raster {
                columns: east.count,
                rows: north.count,
                west: east.from,
                south: north.from,
                cell_size: east.step,
            }),
            _ => Err(usage("a raster needs a --grid of two axes with the same step")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_axis_reaches_its_end_on_round_numbers() {
        let axis: Axis = "x=-0.3:0.3:0.1".parse().unwrap();
        assert_eq!(
            Vec::from_iter((0..axis.count).map(|i| axis.value(i))),
            [-0.3, -0.2, -0.1, 0.0, 0.1, 0.2, 0.3]
        );
    }

    #[test]
    fn endless_or_backward_grids_are_refused() {
        for text in
            ["x=0:1:0", "x=1:0:1", "x=0:1e300:1e-300", "x=0:1e5:1,y=0:1e5:1", "x=0:1", "0:1:1"]
        {
            assert!(text.parse::<Grid>().is_err(), "{text}");
        }
    }
}
