//! An even grid of points to predict on.

use std::str::FromStr;

use anyhow::Result;
use rbfnet::{Column, Network};
use rbfnet_table::Raster;

use crate::usage;

const MAX_POINTS: f64 = 5e7;
/// The end of an axis is reached if it is within this share of a step.
const SLACK: f64 = 1e-9;

/// `NAME=FROM:TO:STEP,...`. The last axis runs fastest.
#[derive(Clone)]
pub struct Grid(Vec<Axis>);

#[derive(Clone)]
struct Axis {
    name: String,
    from: f64,
    step: f64,
    count: usize,
}

impl FromStr for Axis {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let malformed = || format!("{text:?} is not of the form NAME=FROM:TO:STEP");
        let (name, range) = text.rsplit_once('=').ok_or_else(malformed)?;
        let number =
            |part: &str| part.trim().parse().ok().filter(|number: &f64| number.is_finite());
        let numbers: Option<Vec<f64>> = range.split(':').map(number).collect();
        let Some(&[from, to, step]) = numbers.as_deref() else { return Err(malformed()) };
        if step <= 0.0 || to < from {
            return Err(format!("in {text:?}, STEP must be positive and TO not below FROM"));
        }
        Ok(Self {
            name: name.trim().into(),
            from,
            step,
            count: ((to - from) / step + SLACK + 1.0) as usize,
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
    /// A column for each axis. The axes must be the model's features.
    pub fn columns(&self, model: &Network) -> Result<Vec<Column>> {
        let features = &model.report().features;
        if self.0.len() != features.len()
            || !features.iter().all(|name| self.0.iter().any(|axis| axis.name == *name))
        {
            return Err(usage(format!(
                "--grid needs one axis for each feature: {}",
                rbfnet_core::text::some_of(features)
            )));
        }
        let points: usize = self.0.iter().map(|axis| axis.count).product();
        let mut repeats = points;
        let column = |axis: &Axis| {
            repeats /= axis.count;
            let values: Vec<f64> = (0..axis.count).map(|index| axis.value(index)).collect();
            Column::numbers(
                &axis.name,
                Vec::from_iter((0..points).map(|point| values[point / repeats % axis.count])),
            )
        };
        Ok(self.0.iter().map(column).collect())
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
