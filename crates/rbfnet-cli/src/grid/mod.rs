//! An even grid of points to predict on.

mod axis;

use std::collections::HashMap;
use std::ops::Range;

use anyhow::Result;
use axis::{Axis, Step};
use rbfnet::internal::{date, names, text};
use rbfnet::{Column, MatrixView, Network};
use rbfnet_table::Raster;

use crate::coordinates::{self, Coordinates};
use crate::results::{Cells, Part};
use crate::{output, usage};

const MAX_POINTS: f64 = 5e7;
/// The points along the longest axis of `auto`, for one or two features and for more.
const AUTO_CELLS: [usize; 2] = [200, 20];

/// An axis for each of a model's features. The last runs fastest.
pub struct Grid(Vec<Axis>);

impl Grid {
    /// From `auto`, `auto:CELLS` or `NAME=FROM:TO:STEP,...`. The cells of `auto` are square if it is
    /// `for_raster`, or if the features are coordinates.
    pub fn new(text: &str, model: &Network, for_raster: bool) -> Result<Self> {
        let features = &model.report().features;
        if let Some(name) = features.iter().find(|name| model.categories(name).is_some()) {
            return Err(usage(format!(
                "--grid needs numeric features, and {name:?} holds text; predict a table"
            )));
        }
        let axes = match text.strip_prefix("auto").filter(|rest| !rest.contains('=')) {
            Some("") => Ok(auto(model, AUTO_CELLS[usize::from(features.len() > 2)], for_raster)),
            Some(rest) => match rest.strip_prefix(':').and_then(|cells| cells.parse().ok()) {
                Some(cells @ 2..) => Ok(auto(model, cells, for_raster)),
                _ => Err("auto:CELLS takes a whole number from 2 on".into()),
            },
            None => given(text, model),
        };
        let axes = axes.map_err(|reason: String| usage(format!("invalid --grid: {reason}")))?;
        let points: f64 = axes.iter().map(|axis| axis.count as f64).product();
        if points > MAX_POINTS {
            return Err(usage(format!(
                "the grid has {points:.1e} points; the limit is {MAX_POINTS:e}"
            )));
        }
        Ok(Self(axes))
    }

    pub fn points(&self) -> usize {
        self.0.iter().map(|axis| axis.count).product()
    }

    /// For each axis, its values at these `points`: as a feature, and as they are written.
    pub fn columns(&self, points: Range<usize>) -> (Vec<Column>, Vec<Part<'static>>) {
        let mut repeats = self.points();
        let column = |axis: &Axis| {
            repeats /= axis.count;
            let mut known = HashMap::new();
            let value = |point: usize| {
                *known
                    .entry(point / repeats % axis.count)
                    .or_insert_with_key(|&index| axis.value(index))
            };
            let values = Vec::from_iter(points.clone().map(value));
            let Some(format) = &axis.format else {
                let cells = Cells::Numbers(MatrixView::from(&values).to_matrix());
                return (Column::numbers(&axis.name, values), Part(vec![axis.name.clone()], cells));
            };
            let spelled = |&value: &f64| {
                date::spell(value, format).unwrap_or_else(|| date::show(value)).into()
            };
            let cells = Cells::Texts(values.iter().map(spelled).collect());
            (Column::dates(&axis.name, values), Part(vec![axis.name.clone()], cells))
        };
        self.0.iter().map(column).unzip()
    }

    /// The grid as a raster, with its first axis running east and its second north.
    pub fn raster(&self) -> Result<Raster> {
        let unsuited = || usage("a raster needs a --grid of two axes with the same step");
        let [east, north] = &self.0[..] else { return Err(unsuited()) };
        let (Step::Fixed(cell_size), true) = (east.step, east.step == north.step) else {
            return Err(unsuited());
        };
        let [first, second] = [&east.name, &north.name];
        if coordinates::runs_north(first) {
            let message = format!(
                "a raster's first axis runs east, but that is {first:?}, so the map is mirrored; give {second:?} first"
            );
            output::tell("warning", message);
        } else {
            let [columns, rows] = [(east.count, "column"), (north.count, "row")]
                .map(|(count, noun)| text::count(count, noun));
            output::tell(
                "note",
                format!("{first:?} runs east in {columns}, and {second:?} north in {rows}"),
            );
        }
        Ok(Raster {
            columns: east.count,
            rows: north.count,
            west: east.from,
            south: north.from,
            cell_size,
        })
    }
}

fn given(text: &str, model: &Network) -> Result<Vec<Axis>, String> {
    // A date may have a comma of its own.
    let mut named = Vec::<(&str, String)>::new();
    for piece in text.split(',') {
        match (piece.rsplit_once('='), named.last_mut()) {
            (Some((name, range)), _) => named.push((name.trim(), range.into())),
            (None, Some((_, range))) => *range += &format!(",{piece}"),
            (None, None) => {
                return Err(format!("{piece:?} is not auto, or of the form NAME=FROM:TO:STEP"));
            }
        }
    }
    let features = Vec::from_iter(model.report().features.iter().map(String::as_str));
    let places = names::find_all(&Vec::from_iter(named.iter().map(|(name, _)| *name)), &features);
    let Some(places) = places.ok().filter(|places| places.len() == features.len()) else {
        return Err(format!("it needs one axis for each feature: {}", text::some_of(features)));
    };
    let (notations, ranges) = (Vec::from_iter(model.notations()), model.ranges());
    let axis = |((_, range), j): (&(&str, String), usize)| {
        Axis::parse(features[j], range, notations[j], ranges[j])
    };
    named.iter().zip(places).map(axis).collect()
}

/// Over the ranges of the training rows.
fn auto(model: &Network, cells: usize, for_raster: bool) -> Vec<Axis> {
    let (notations, ranges) = (Vec::from_iter(model.notations()), model.ranges());
    let coordinates = Coordinates::of(model);
    let is_square = for_raster || coordinates.as_ref().is_some_and(|it| it.east_unit.is_some());
    let longest = ranges.iter().map(|[least, greatest]| greatest - least).fold(0.0, f64::max);
    let axis = |j: usize| {
        let [least, greatest] = ranges[j];
        let span = if is_square { longest } else { greatest - least };
        let length = if span > 0.0 { span / (cells - 1) as f64 } else { 1.0 };
        let step = match notations[j].dates && !is_square {
            true => Step::between_dates(length, notations[j], ranges[j]),
            false => Step::Fixed(length),
        };
        // A shorter side ends in the cell that holds its last row.
        let to = greatest + if is_square { 0.499 * length } else { 0.0 };
        let mut axis =
            Axis::new(&model.report().features[j], [least, to], step, notations[j], ranges[j]);
        // A step between dates was rounded, so it may need one more to reach the last row.
        axis.count +=
            usize::from(notations[j].dates && !is_square && axis.value(axis.count - 1) < greatest);
        axis
    };
    coordinates
        .map_or_else(|| Vec::from_iter(0..ranges.len()), |it| it.places.into())
        .into_iter()
        .map(axis)
        .collect()
}
