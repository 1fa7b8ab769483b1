//! The axes of `--grid auto`, which cover the training rows.

use rbfnet::Network;
use rbfnet::internal::{Coordinates, MOST_ELONGATED};

use super::axis::{Axis, Step};
use super::longitudes;
use crate::feature::Feature;

/// About so many points lie along the longest axis, for one or two axes and for more.
const USUAL_CELLS: [usize; 2] = [200, 20];

/// An axis for each of the `open` features, with east and north first. The cells of a map, and any `for_raster`, are
/// square. Unless the number of `cells` is given, those are of a round size, and are centered on its multiples.
pub fn axes(
    model: &Network,
    mut open: Vec<Feature>,
    cells: Option<usize>,
    for_raster: bool,
) -> Vec<Axis> {
    let ground = model.ground();
    if let Some(Coordinates { east, north, are_degrees, .. }) = ground {
        open.sort_by_key(|it| {
            [east, north].iter().position(|&column| column == it.column).unwrap_or(2)
        });
        for feature in open.iter_mut().filter(|it| are_degrees && it.column == east) {
            feature.range = longitudes::of_training_rows(model).unwrap_or(feature.range);
        }
    }
    let span = |it: &Feature| it.range[1] - it.range[0];
    let is_map = |[first, second]: &[Feature; 2]| {
        let is_even =
            span(first).max(span(second)) < MOST_ELONGATED * span(first).min(span(second));
        for_raster
            || ground
                .as_ref()
                .is_some_and(|it| is_even && [it.east, it.north] == [first.column, second.column])
    };
    let steps = (cells.unwrap_or(USUAL_CELLS[usize::from(open.len() > 2)]) - 1) as f64;
    let length = |span: f64| if span > 0.0 { span / steps } else { 1.0 };
    let Some(both) = open[..].try_into().ok().filter(|both| is_map(both)) else {
        return open.iter().map(|it| over(it, length(span(it)))).collect();
    };
    let size = length(span(&both[0]).max(span(&both[1])));
    let side = |feature: &Feature| {
        let [low, high] = feature.range;
        // A side ends in the cell that holds its last row.
        let (step, mut ends) = match cells {
            Some(_) => (size, [low, high + 0.499 * size]),
            None => (
                rounded(size),
                [low, high].map(|end| (end / rounded(size)).round() * rounded(size)),
            ),
        };
        if ground.as_ref().is_some_and(|it| it.are_degrees && it.north == feature.column) {
            ends = [ends[0].max(-(90.0 / step).floor() * step), ends[1].min(90.0)];
        }
        Axis::new(feature, ends, Step::Fixed(step))
    };
    open.iter().map(side).collect()
}

/// Over a `feature`'s range, in steps of about this `length`.
fn over(feature: &Feature, length: f64) -> Axis {
    if !feature.notation.dates {
        return Axis::new(feature, feature.range, Step::Fixed(length));
    }
    let mut axis = Axis::new(
        feature,
        feature.range,
        Step::between_dates(length, feature.notation, feature.range),
    );
    // The step was rounded, so it may need one more to reach the last row.
    axis.count += usize::from(axis.value(axis.count - 1) < feature.range[1]);
    axis
}

/// The nearest to `size` of 1, 2, 2.5, 5, 10 and so on.
fn rounded(size: f64) -> f64 {
    let power = size.log10().floor();
    let sizes = [1.0, 2.0, 2.5, 5.0, 10.0]
        .map(|digits| format!("{digits}e{power}").parse().unwrap_or(size));
    let off = |round: &f64| (round / size).ln().abs();
    sizes.into_iter().min_by(|a, b| off(a).total_cmp(&off(b))).unwrap_or(size)
}
