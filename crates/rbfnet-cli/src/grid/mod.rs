//! An even grid of points to predict on.

mod auto;
mod axis;
pub mod longitudes;

use std::collections::HashMap;
use std::ops::Range;

use anyhow::Result;
use axis::{Axis, Step};
use rbfnet::internal::{date, names, text};
use rbfnet::{Column, MatrixView, Network};
use rbfnet_table::Side;

use crate::feature::Feature;
use crate::results::{Cells, Part};
use crate::usage;

pub const MAX_POINTS: f64 = 5e7;

/// An axis for each of a model's features. The last runs fastest.
pub struct Grid(Vec<Axis>);

impl Grid {
    /// From `NAME=FROM:TO:STEP` or `NAME=VALUE` for each feature. `auto` or `auto:CELLS` in front stands for those
    /// that are not named.
    pub fn new(text: &str, model: &Network, for_raster: bool) -> Result<Self> {
        let axes = axes(text, model, for_raster)
            .map_err(|reason| usage(format!("invalid --grid: {reason}")))?;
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

    /// The name and the cells of each axis that varies, if those are two and have even steps.
    pub fn sides(&self) -> Option<[(String, Side); 2]> {
        let side = |axis: &Axis| match axis.step {
            Step::Fixed(step) => {
                Some((axis.name.clone(), Side { first: axis.value(0), step, count: axis.count }))
            }
            Step::Months(_) => None,
        };
        let varied = Vec::from_iter(self.0.iter().filter(|axis| !axis.is_fixed));
        let [first, second] = <[_; 2]>::try_from(varied).ok()?;
        Some([side(first)?, side(second)?])
    }

    /// For each axis, its values at these `points`: as a feature, and as they are written.
    pub fn columns(&self, points: Range<usize>) -> (Vec<Column>, Vec<Part<'static>>) {
        let mut repeats = self.points();
        let column = |axis: &Axis| {
            repeats /= axis.count;
            let part = |cells| Part(vec![axis.name.clone()], cells);
            if let Some(category) = &axis.category {
                let cells = Cells::Texts(vec![category.clone().into(); points.len()]);
                return (Column::text(&axis.name, points.clone().map(|_| category)), part(cells));
            }
            let mut known = HashMap::new();
            let value = |point: usize| {
                *known
                    .entry(point / repeats % axis.count)
                    .or_insert_with_key(|&index| axis.value(index))
            };
            let values = Vec::from_iter(points.clone().map(value));
            let Some(format) = &axis.format else {
                let cells = Cells::Numbers(MatrixView::from(&values).to_matrix());
                let near = |it| axis.longitudes.map_or(it, |range| longitudes::near(it, range));
                return (
                    Column::numbers(&axis.name, Vec::from_iter(values.into_iter().map(near))),
                    part(cells),
                );
            };
            let spelled = |&value: &f64| {
                date::spell(value, format).unwrap_or_else(|| date::show(value)).into()
            };
            let cells = Cells::Texts(values.iter().map(spelled).collect());
            (Column::dates(&axis.name, values), part(cells))
        };
        self.0.iter().map(column).unzip()
    }
}

fn axes(text: &str, model: &Network, for_raster: bool) -> Result<Vec<Axis>, String> {
    let (mut named, mut auto) = (Vec::<(&str, String)>::new(), None);
    for piece in text.split(',') {
        match (piece.rsplit_once('='), named.last_mut(), piece.strip_prefix("auto")) {
            (Some((name, range)), ..) => named.push((name.trim(), range.into())),
            // A date or a category may have a comma of its own.
            (None, Some((_, range)), _) => *range += &format!(",{piece}"),
            (None, None, Some("")) => auto = Some(None),
            (None, None, Some(rest)) => {
                match rest.strip_prefix(':').and_then(|cells| cells.parse().ok()) {
                    Some(cells @ 2..) => auto = Some(Some(cells)),
                    _ => return Err("auto:CELLS takes a whole number from 2 on".into()),
                }
            }
            (None, None, None) => {
                return Err(format!(
                    "{piece:?} is not auto, or of the form NAME=FROM:TO:STEP or NAME=VALUE"
                ));
            }
        }
    }
    let features = Feature::all_of(model);
    let all = Vec::from_iter(features.iter().map(|it| it.name));
    let places = names::find_all(&Vec::from_iter(named.iter().map(|(name, _)| *name)), &all);
    let Some(places) = places.ok().filter(|places| auto.is_some() || places.len() == all.len())
    else {
        return Err(format!("it needs one axis for each feature: {}", text::some_of(all)));
    };
    let open = Vec::from_iter((0..all.len()).filter(|j| !places.contains(j)).map(|j| features[j]));
    if let Some(Feature { name, .. }) = open.iter().find(|it| it.categories.is_some()) {
        return Err(format!(
            "{name:?} holds text, so fix it as {name}=CATEGORY, or predict a table"
        ));
    }
    let given = named.iter().zip(places).map(|((_, range), j)| Axis::parse(&features[j], range));
    auto::axes(model, open, auto.flatten(), for_raster).into_iter().map(Ok).chain(given).collect()
}
