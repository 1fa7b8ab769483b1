//! Where the surface passes between the training rows.
//!
//! Only those parts are followed. One that passes no row is the network's invention, such as a sheet in empty space.

use rayon::prelude::*;
use rbfnet_core::{Error, KdTree, MatrixView, Random, Result};

use crate::field::Field;
use crate::{Point, between, difference, dot};

/// So many of the sites are probed, and each is compared with this many others.
const MOST_SITES: usize = 20_000;
const NEIGHBORS: usize = 12;
/// Sparse sites may all miss a small body. So the nodes of a grid with this many steps are probed too, where they lie
/// within this many spacings of a site.
const STEPS: usize = 24;
const REACH: f64 = 2.0;

/// The nodes of an even grid over some `ranges`.
pub(crate) fn grid(ranges: [[f64; 2]; 3]) -> Vec<Point> {
    let side = STEPS + 1;
    let node = |number: usize| {
        let steps = [number % side, number / side % side, number / side / side];
        [0, 1, 2]
            .map(|j| ranges[j][0] + (ranges[j][1] - ranges[j][0]) * steps[j] as f64 / STEPS as f64)
    };
    (0..side.pow(3)).map(node).collect()
}

/// The median distance from one of some `sites` to the nearest other.
pub(crate) fn spacing(sites: &[Point]) -> f64 {
    let tree = tree_of(sites);
    let nearest =
        some_of(sites).into_iter().flat_map(|site| tree.nearest(&site, 1, |it| it.square > 0.0));
    let mut squares = Vec::from_iter(nearest.map(|it| it.square));
    squares.sort_by(f64::total_cmp);
    squares.get(squares.len() / 2).map_or(0.0, |square| square.sqrt())
}

/// Places within half a cell of the surface. The `sites` and the nodes of the `grid` are places too.
pub(crate) fn seeds(field: &Field, sites: &[Point], grid: Vec<Point>) -> Result<Vec<Point>> {
    let mut probes = some_of(sites);
    let (tree, square) = (tree_of(&probes), (REACH * spacing(&probes)).powi(2));
    let is_near = |node: &Point| !tree.nearest_within(node, 1, square, |_| true).is_empty();
    probes.extend(grid.into_iter().filter(|node| field.beyond_hull(*node) < 0.0 && is_near(node)));

    let (values, tree) = (field.values(&probes)?, tree_of(&probes));
    let crossing = |own: usize| {
        let mut near =
            tree.nearest(&probes[own], NEIGHBORS, |_| true).into_iter().map(|it| it.point);
        let other = near.find(|&other| (values[other] < 0.0) != (values[own] < 0.0))?;
        Some(if values[own] < 0.0 { [own, other] } else { [other, own] })
    };
    let mut pairs = Vec::from_par_iter((0..probes.len()).into_par_iter().filter_map(crossing));
    if pairs.is_empty() {
        return Err(never_reached(field, &values));
    }
    pairs.sort_unstable();
    pairs.dedup();

    // Each stretch runs from the solid's side to the other, and is halved until it is short.
    let mut stretches =
        Vec::from_iter(pairs.into_iter().map(|pair| pair.map(|probe| probes[probe])));
    let mut found = Vec::new();
    while !stretches.is_empty() {
        let is_short =
            |&mut [a, b]: &mut [Point; 2]| dot(difference(a, b), difference(a, b)) < 0.25;
        found.extend(stretches.extract_if(.., is_short).map(|[a, b]| between(a, b, 0.5)));
        let middles = Vec::from_iter(stretches.iter().map(|&[a, b]| between(a, b, 0.5)));
        for (stretch, (value, middle)) in
            stretches.iter_mut().zip(field.values(&middles)?.into_iter().zip(middles))
        {
            stretch[usize::from(value >= 0.0)] = middle;
        }
    }
    Ok(found)
}

fn some_of(sites: &[Point]) -> Vec<Point> {
    Random::new(0).subset(sites.len(), MOST_SITES).into_iter().map(|site| sites[site]).collect()
}

fn tree_of(places: &[Point]) -> KdTree {
    KdTree::new(&MatrixView::from(places).to_matrix())
}

fn never_reached(field: &Field, values: &[f64]) -> Error {
    let predicted = || values.iter().map(|value| field.level + field.sign * value);
    let [least, greatest] =
        [predicted().fold(f64::MAX, f64::min), predicted().fold(f64::MIN, f64::max)]
            .map(|end| format!("{end:.3e}").parse().unwrap_or(end));
    let reason = format!(
        "the model does not cross {} among its training rows, where it runs from {least} to {greatest}",
        field.level
    );
    Error::invalid("level", reason)
}
