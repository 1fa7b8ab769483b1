//! Groups of rows that give each other away: a patient's scans, a drill hole's samples, a stretch of time.
//!
//! Such a row has a neighbor that all but repeats it, while the model will be used where there is none. So
//! the study's split keeps each group together. The user may name the groups, and otherwise they are looked
//! for in the features.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use rbfnet_core::{Error, Matrix, PointSet, Random, Result, Sites, vector};
use rbfnet_data::Sample;
use rbfnet_data::schema::{Schema, column_names};

use crate::frame::Frame;
use crate::proposers::unskewed;
use crate::split::FOLDS;

/// Fewer sites show no pattern. Of many, so many are looked at, and fewer still are linked one to another.
const FEWEST_SITES: usize = 20;
const EXAMINED_SITES: usize = 16_000;
const LINKED_SITES: usize = 4000;
const PROBES: usize = 256;
/// A map or a volume has up to this many coordinates. There a few lines of rows are plainly tracks.
const MAP_DIMENSIONS: usize = 4;
const FEWEST_TRACKS: usize = 4;
/// Anywhere else, a few clusters are the levels of a feature, or the classes, and new rows fall into them too.
const FEWEST_CLUSTERS: usize = 12;
/// Distances are compared at this quantile.
const QUANTILE: f64 = 0.9;
/// The rows lie apart if a place between them is this many times as far from a row as a row is.
const GAP: f64 = 2.0;
/// A text feature names places if it is the same in this share of nearest neighbors on the map.
const SAME_LABEL: f64 = 0.8;

/// What the groups of a study are.
#[doc(hidden)]
#[derive(Debug, Clone, PartialEq)]
pub enum Grouping {
    /// The user gave a label for each row.
    Named,
    /// The categories of this feature.
    Labels(String),
    /// Stretches of this feature of dates.
    Periods(String),
    /// Rows that lie close together.
    Clusters,
}

pub(crate) struct Groups {
    pub grouping: Grouping,
    /// The places of each group's sites.
    pub members: Vec<Vec<usize>>,
}

/// The `sites`, cut so that each has rows of only one named group.
pub(crate) fn within_named<'a>(sites: &'a Sites, sample: &Sample) -> Cow<'a, Sites> {
    let Some(labels) = &sample.groups else { return Cow::Borrowed(sites) };
    let mut members = Vec::new();
    for rows in &sites.members {
        let parts = gathered(rows.iter().map(|&row| labels[row]));
        members.extend(parts.iter().map(|part| Vec::from_iter(part.iter().map(|&at| rows[at]))));
    }
    Cow::Owned(Sites::from_groups(
        sample.features.view(),
        sample.targets.view(),
        sample.weights.as_deref(),
        members,
    ))
}

/// The groups of some `sites` that are in random order, if they have any.
pub(crate) fn find(
    sites: &Sites,
    sample: &Sample,
    schema: &Schema,
    frame: &Frame,
) -> Result<Option<Groups>> {
    if let Some(labels) = sample.groups.as_ref().filter(|_| !sites.is_empty()) {
        let members = gathered(sites.members.iter().map(|rows| labels[rows[0]]));
        if members.len() < 2 {
            return Err(Error::invalid("groups", "all rows are in one, so none can be left out"));
        }
        return Ok(Some(Groups { grouping: Grouping::Named, members }));
    }
    if sites.len() < FEWEST_SITES {
        return Ok(None);
    }
    let in_time = sample.dates.first().filter(|_| sample.classes.is_none()).and_then(|&date| {
        let grouping = Grouping::Periods(column_names(&schema.features).swap_remove(date));
        Some(Groups { grouping, members: periods(&sites.points.column(date))? })
    });
    Ok(in_time.or_else(|| in_space(sites, sample, schema, frame)))
}

/// The places of equal `labels`, in the order in which those first appear.
fn gathered<T: std::hash::Hash + Eq>(labels: impl Iterator<Item = T>) -> Vec<Vec<usize>> {
    let (mut known, mut members) = (HashMap::new(), Vec::<Vec<usize>>::new());
    for (place, label) in labels.enumerate() {
        let group = *known.entry(label).or_insert(members.len());
        members.resize_with(known.len(), Vec::new);
        members[group].push(place);
    }
    members
}

/// Runs of about as many sites each, which never part equal `times`.
fn periods(times: &[f64]) -> Option<Vec<Vec<usize>>> {
    let mut sorted = times.to_vec();
    sorted.sort_by(f64::total_cmp);
    let period = |time: &f64| sorted.partition_point(|other| other < time) * FOLDS / times.len();
    Some(gathered(times.iter().map(period))).filter(|members| members.len() == FOLDS)
}

fn in_space(sites: &Sites, sample: &Sample, schema: &Schema, frame: &Frame) -> Option<Groups> {
    // Along a skewed feature, the many small values would be one cluster.
    let even = unskewed(frame, sites, sample);
    let frame = even.as_deref().unwrap_or(frame);
    let first = |count: usize| frame.embedding.apply(sites.points.view().row_range(0..count));
    let examined = first(sites.len().min(EXAMINED_SITES)).into_matrix();

    // A fit may learn to ignore a category or a switch, so rows that differ only in that are neighbors too.
    let mut scaling = frame.standard_scaling();
    let has_levels = |j: usize, count: usize| {
        let mut levels = Vec::new();
        examined.view().column(j).any(|value| {
            levels.extend((!levels.contains(&value)).then_some(value));
            levels.len() >= count
        })
    };
    let mut used = Vec::from_iter((0..examined.columns()).filter(|&j| has_levels(j, 3)));
    let is_map = used.len() <= MAP_DIMENSIONS;
    used.retain(|&j| is_map || has_levels(j, FEWEST_CLUSTERS));
    (0..examined.columns()).filter(|j| !used.contains(j)).for_each(|j| scaling.factor[j] = 0.0);
    if used.is_empty() {
        return None;
    }
    let points = scaling.apply(examined.view());
    let neighbors = nearest_others(&points);

    let texts = schema.features.iter().filter(|feature| feature.categories.is_some());
    let named_places =
        texts.zip(&sample.indicators).filter(|_| is_map).find_map(|(feature, columns)| {
            let members = places_of_labels(sites, columns.clone(), &neighbors)?;
            Some(Groups { grouping: Grouping::Labels(feature.name.clone()), members })
        });
    named_places.or_else(|| {
        let spacing = quantile(neighbors.iter().map(|&(_, square)| square).collect());
        let places = PointSet::scaled(places_between(&examined, frame).view(), &scaling);
        let gap = quantile(places.nearest(&points).iter().map(|&(_, square)| square).collect());
        let members = (gap > GAP * spacing)
            .then(|| linked(&scaling.apply(first(sites.len()).view()), gap / GAP))?;
        let fewest = match sample.classes {
            None if is_map && spacing > 0.0 => FEWEST_TRACKS,
            classes => FEWEST_CLUSTERS.max(FEWEST_TRACKS * classes.unwrap_or(0)),
        };
        // Exact values that more rows share than there are of them are the levels of an experiment.
        let fewest = if spacing > 0.0 { fewest } else { fewest.max(sites.len().isqrt()) };
        are_many(&members, fewest).then_some(Groups { grouping: Grouping::Clusters, members })
    })
}

/// Whether there are at least so many groups of several sites, and none has over twice its part of that.
fn are_many(members: &[Vec<usize>], fewest: usize) -> bool {
    let sites: usize = members.iter().map(Vec::len).sum();
    members.iter().filter(|group| group.len() > 1).count() >= fewest
        && members.iter().all(|group| group.len() * fewest <= 2 * sites)
}

/// The sites of each category of the feature that has these `columns`, if each keeps to a place of its own.
fn places_of_labels(
    sites: &Sites,
    columns: Range<usize>,
    neighbors: &[(usize, f64)],
) -> Option<Vec<Vec<usize>>> {
    let label = |site: usize| vector::argmax(&sites.points.row(site)[columns.clone()]);
    let same =
        neighbors.iter().enumerate().filter(|&(probe, &(other, _))| label(probe) == label(other));
    let is_by_place = same.count() as f64 >= SAME_LABEL * neighbors.len() as f64;
    is_by_place
        .then(|| gathered((0..sites.len()).map(label)))
        .filter(|it| are_many(it, FEWEST_CLUSTERS))
}

/// For each of the first `points`, the nearest other one and its squared distance.
fn nearest_others(points: &Matrix) -> Vec<(usize, f64)> {
    let probes = points.view().row_range(0..points.rows().min(PROBES)).to_matrix();
    PointSet::new(points).map_distances(&probes, |probe, squares| {
        let others = squares.iter().copied().enumerate().filter(|&(other, _)| other != probe);
        others.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((probe, 0.0))
    })
}

/// The distance at the [`QUANTILE`] of some `squares`.
fn quantile(mut squares: Vec<f64>) -> f64 {
    let place = (QUANTILE * squares.len() as f64) as usize;
    squares.select_nth_unstable_by(place, f64::total_cmp).1.sqrt()
}

/// Places where a model may be asked, on the lines between random pairs of some `points` in a `frame`. A
/// feature with two values has nothing between them.
pub(crate) fn places_between(points: &Matrix, frame: &Frame) -> Matrix {
    let is_switch = |j: usize| {
        let other = points.view().column(j).find(|&value| value != points[(0, j)]);
        points.view().column(j).all(|value| value == points[(0, j)] || Some(value) == other)
    };
    let switches = Vec::from_iter((0..points.columns()).map(is_switch));
    let mut random = Random::new(0);
    let mut between = Matrix::zeros(PROBES, points.columns());
    for probe in 0..PROBES {
        let mut pair = random.subset(points.rows(), 2);
        random.shuffle(&mut pair);
        let share = random.uniform();
        for (j, coordinate) in between.row_mut(probe).iter_mut().enumerate() {
            let step = if switches[j] { 0.0 } else { points[(pair[1], j)] - points[(pair[0], j)] };
            *coordinate = points[(pair[0], j)] + share * step;
        }
        frame.project(between.row_mut(probe));
    }
    between
}

/// The sets of `points` that are joined by steps shorter than `link`. Beyond the first, a point joins the set
/// of the nearest of those.
fn linked(points: &Matrix, link: f64) -> Vec<Vec<usize>> {
    let count = points.rows().min(LINKED_SITES);
    let first = points.view().row_range(0..count).to_matrix();
    let packed = PointSet::new(&first);
    let mut squares = vec![0.0; count];
    let mut roots = vec![None; count];
    for root in 0..count {
        let mut open = Vec::from_iter(roots[root].is_none().then_some(root));
        roots[root].get_or_insert(root);
        while let Some(point) = open.pop() {
            packed.squared_distances(first.row(point), &mut squares);
            for (other, &square) in squares.iter().enumerate() {
                if square < link * link && roots[other].is_none() {
                    roots[other] = Some(root);
                    open.push(other);
                }
            }
        }
    }
    let others = points.view().row_range(count..points.rows()).to_matrix();
    let nearest = packed.map_distances(&others, |_, squares| vector::smallest(squares).0);
    gathered((0..count).chain(nearest).map(|point| roots[point]))
}
