//! The adaptive tree of boxes, and which boxes act on which.
//!
//! Each target box has a list of *near* source boxes of its own size: those that its series does not
//! cover yet. While they hold many points, the box and all of them are halved, and the halves that
//! are apart get a translation. So only boxes of one size ever meet, and a leaf sums its list directly.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rayon::prelude::*;
use rbfnet_core::{Matrix, Monitor, PointSet, Profile, Random, Result};

use crate::products::{Pair, canonical};
use crate::translation::{Translation, Translator};
use crate::{Radial, Triple};

/// The points in a leaf at which direct sums and translations cost about the same, in one, two and
/// three dimensions.
const LEAF_POINTS: Triple<f64> = [24.0, 32.0, 48.0];
/// Below this level, the coordinates within a box have too few digits.
const DEEPEST: usize = 44;
/// A box that holds a smaller share of the points may err more, by this power of that share. Errors
/// that add up like noise would allow a half, but an iteration then stumbles over close pairs.
const RELAXATION: f64 = 0.25;
/// Target boxes whose translations are applied together, by one thread.
pub(crate) const CHUNK: usize = 256;
/// The density is measured around this many points, among one point in this many.
const PROBES: usize = 64;
const THINNING: usize = 4;

/// Where the sums can be evaluated.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// Only at the sources.
    Sources,
    /// In and around their bounding box, over four times its size.
    Surroundings,
}

/// The root box.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Frame {
    pub dimension: usize,
    pub origin: Triple<f64>,
    pub side: f64,
}

/// A box that holds sources.
#[derive(Debug)]
pub(crate) struct Source {
    pub cell: Triple<i64>,
    /// Among the sorted points.
    pub points: Range<usize>,
    pub children: Range<usize>,
}

/// A box that gets a series.
#[derive(Debug)]
pub(crate) struct Target {
    pub cell: Triple<i64>,
    pub parent: usize,
    pub children: Range<usize>,
    /// Source boxes of this level. Only a leaf keeps them.
    pub near: Vec<u32>,
}

/// Pairs of boxes that lie at the same offset.
#[derive(Debug)]
pub(crate) struct Batch {
    pub offset: Triple<i64>,
    pub pairs: Vec<Pair>,
}

/// The boxes of one size.
#[derive(Debug, Default)]
pub(crate) struct Level {
    pub sources: Vec<Source>,
    pub targets: Vec<Target>,
    /// For each [`CHUNK`] of targets, the pairs that are translated.
    pub batches: Vec<Vec<Batch>>,
    /// By canonical offset.
    pub translations: BTreeMap<Triple<i64>, Translation>,
}

#[derive(Debug)]
pub(crate) struct Tree {
    pub frame: Frame,
    pub levels: Vec<Level>,
    /// The row of each point, sorted so that each box's points follow each other.
    pub order: Vec<usize>,
}

/// A point in the units of the root box, and its row.
type Placed = (Triple<f64>, usize);

impl Frame {
    /// A box whose halvings give leaves of about [`LEAF_POINTS`] where the points are typically dense.
    fn around(points: &Matrix, reach: Reach) -> Self {
        let dimension = points.columns();
        let (min, max) = Profile::ranges(points.view(), None);
        let extent = min.iter().zip(&max).map(|(min, max)| max - min).fold(0.0, f64::max);
        let extent = if extent.is_normal() { extent * (1.0 + 1e-9) } else { 1.0 };
        let leaf = leaf_side(points).unwrap_or(extent);
        let side = leaf * (extent / leaf).log2().ceil().exp2();
        let (margin, sides) = if reach == Reach::Sources { (0.0, 1.0) } else { (1.5, 4.0) };
        let origin = [0, 1, 2].map(|axis| min.get(axis).map_or(0.0, |min| min - margin * side));
        Self { dimension, origin, side: sides * side }
    }

    /// `point` in the units of the root box, which runs from 0 to 1.
    pub fn unit(&self, point: &[f64]) -> Triple<f64> {
        [0, 1, 2].map(|axis| point.get(axis).map_or(0.0, |x| (x - self.origin[axis]) / self.side))
    }

    /// The coordinates of `point` within a box, which runs from -1 to 1.
    pub fn within(&self, level: usize, cell: Triple<i64>, point: &[f64]) -> Triple<f64> {
        let unit = self.unit(point);
        [0, 1, 2].map(|axis| 2.0 * (unit[axis] * boxes_across(level) - cell[axis] as f64) - 1.0)
    }

    pub fn side_at(&self, level: usize) -> f64 {
        self.side / boxes_across(level)
    }
}

fn boxes_across(level: usize) -> f64 {
    (1_u64 << level) as f64
}

/// Which child of its parent holds a point at this `level`: a bit for each axis.
pub(crate) fn octant(unit: Triple<f64>, level: usize) -> usize {
    (0..3).map(|axis| ((unit[axis] * boxes_across(level)) as usize & 1) << axis).sum()
}

fn child_cell(parent: Triple<i64>, octant: usize) -> Triple<i64> {
    [0, 1, 2].map(|axis| 2 * parent[axis] + (octant >> axis & 1) as i64)
}

/// The side of a box that holds [`LEAF_POINTS`], as a geometric mean over the points.
fn leaf_side(points: &Matrix) -> Option<f64> {
    let dimension = points.columns();
    let mut random = Random::new(0);
    let thinned = points.select_rows(&random.subset(points.rows(), points.rows() / THINNING));
    let count = LEAF_POINTS[dimension - 1] as usize / THINNING;
    if thinned.rows() <= count {
        return None;
    }
    let probes = thinned.select_rows(&random.subset(thinned.rows(), PROBES));
    let mut squares = PointSet::new(&thinned).map_distances(&probes, |_, squares| {
        *squares.select_nth_unstable_by_key(count, |square| square.to_bits()).1
    });
    squares.retain(|square| square.is_normal());
    let logarithm = squares.iter().map(|square| square.ln()).sum::<f64>() / squares.len() as f64;
    let unit_ball = [2.0, std::f64::consts::PI, 4.0 * std::f64::consts::FRAC_PI_3][dimension - 1];
    let side = (logarithm / 2.0).exp() * unit_ball.powf(1.0 / dimension as f64);
    side.is_normal().then_some(side)
}

impl Tree {
    /// For sums over `points` in which the kernel has a typical `error`.
    pub fn new(
        radial: &Radial,
        points: &Matrix,
        reach: Reach,
        error: f64,
        monitor: &Monitor,
    ) -> Result<Self> {
        let frame = Frame::around(points, reach);
        let translator = Translator::new(frame.dimension);
        let mut placed = Vec::from_iter(points.iter_rows().map(|point| frame.unit(point)).zip(0..));
        let mut levels = vec![Level {
            sources: vec![Source { cell: [0; 3], points: 0..placed.len(), children: 0..0 }],
            targets: vec![Target { cell: [0; 3], parent: 0, children: 0..0, near: vec![0] }],
            ..Level::default()
        }];
        for depth in 1..=DEEPEST {
            monitor.check()?;
            let above = &mut levels[depth - 1];
            let crowded = above.crowded_targets(frame.dimension);
            if crowded.is_empty() {
                break;
            }
            let sources = above.halve_sources(&crowded, &mut placed, depth);
            let targets = above.halve_targets(&crowded, &sources, frame.dimension, reach);
            let mut level = Level { sources, targets, ..Level::default() };
            let error = error / level.typical_share(placed.len()).powf(RELAXATION);
            let side = frame.side_at(depth);
            level.separate(above, |offset| {
                monitor.check().ok()?;
                translator.translation(radial, side, offset, error)
            });
            crowded.iter().for_each(|&target| above.targets[target].near = Vec::new());
            levels.push(level);
        }
        monitor.check()?;
        Ok(Self { frame, levels, order: placed.into_iter().map(|(_, row)| row).collect() })
    }
}

impl Level {
    /// The targets whose near boxes hold so many points that halving them pays.
    fn crowded_targets(&self, dimension: usize) -> Vec<usize> {
        let most = LEAF_POINTS[dimension - 1] * f64::from(1 << dimension).sqrt();
        let is_crowded = |&target: &usize| {
            let near = &self.targets[target].near;
            let points: usize = near.iter().map(|&it| self.sources[it as usize].points.len()).sum();
            points as f64 > most * near.len().max(3_usize.pow(dimension as u32)) as f64
        };
        (0..self.targets.len()).filter(is_crowded).collect()
    }

    /// The share of all `points` that the box of a typical point holds.
    fn typical_share(&self, points: usize) -> f64 {
        let counts = self.sources.iter().map(|source| source.points.len() as f64);
        counts.clone().map(|count| count * count).sum::<f64>() / counts.sum::<f64>() / points as f64
    }

    /// The children, at this `depth`, of the sources that are near to a `crowded` target.
    fn halve_sources(
        &mut self,
        crowded: &[usize],
        placed: &mut [Placed],
        depth: usize,
    ) -> Vec<Source> {
        let mut is_halved = vec![false; self.sources.len()];
        for &source in crowded.iter().flat_map(|&target| &self.targets[target].near) {
            is_halved[source as usize] = true;
        }
        let mut children = Vec::new();
        for (source, _) in self.sources.iter_mut().zip(is_halved).filter(|(_, halved)| *halved) {
            let mut parts: [Vec<Placed>; 8] = Default::default();
            for &point in &placed[source.points.clone()] {
                parts[octant(point.0, depth)].push(point);
            }
            let first = children.len();
            let mut start = source.points.start;
            for (octant, part) in parts.iter().enumerate().filter(|(_, part)| !part.is_empty()) {
                let points = start..start + part.len();
                start = points.end;
                placed[points.clone()].copy_from_slice(part);
                let cell = child_cell(source.cell, octant);
                children.push(Source { cell, points, children: 0..0 });
            }
            source.children = first..children.len();
        }
        children
    }

    /// The children of the `crowded` targets: those that hold `sources`, or else all.
    fn halve_targets(
        &mut self,
        crowded: &[usize],
        sources: &[Source],
        dimension: usize,
        reach: Reach,
    ) -> Vec<Target> {
        let mut children = Vec::new();
        for &parent in crowded {
            let target = &self.targets[parent];
            let own = self.source_in(target).map_or(0..0, |source| source.children.clone());
            let is_wanted = |cell: &Triple<i64>| {
                reach != Reach::Sources || sources[own.clone()].iter().any(|it| it.cell == *cell)
            };
            let first = children.len();
            let cells = (0..1 << dimension).map(|octant| child_cell(target.cell, octant));
            let child = |cell| Target { cell, parent, children: 0..0, near: Vec::new() };
            children.extend(cells.filter(is_wanted).map(child));
            self.targets[parent].children = first..children.len();
        }
        children
    }

    /// The sources within a target that still has its list.
    pub fn source_in(&self, target: &Target) -> Option<&Source> {
        let mut near = target.near.iter().map(|&source| &self.sources[source as usize]);
        near.find(|source| source.cell == target.cell)
    }

    /// Of the children of what was near in the level `above`, translates those that can be, skips
    /// those that add nothing, and keeps the others as near.
    fn separate(
        &mut self,
        above: &Self,
        translate: impl Fn(Triple<i64>) -> Option<Translation> + Sync,
    ) {
        let chunks = self.targets.par_chunks(CHUNK);
        self.batches = chunks.map(|targets| self.candidates(targets, above)).collect();
        let offsets = self.batches.iter().flatten().map(|batch| canonical(batch.offset));
        let apart = Vec::from_iter(BTreeSet::from_iter(offsets.filter(|offset| offset[0] > 1)));
        let made = apart.into_par_iter().with_max_len(1);
        self.translations = made.filter_map(|offset| Some((offset, translate(offset)?))).collect();

        for (batches, targets) in self.batches.iter_mut().zip(self.targets.chunks_mut(CHUNK)) {
            batches.retain(|Batch { offset, pairs }| {
                let translation = self.translations.get(&canonical(*offset));
                for pair in pairs.iter().filter(|_| translation.is_none()) {
                    targets[pair.target as usize].near.push(pair.source);
                }
                translation.is_some_and(|translation| translation.left.rows() > 0)
            });
        }
    }

    /// All pairs of these `targets` with the children of what was near to their parents.
    fn candidates(&self, targets: &[Target], above: &Self) -> Vec<Batch> {
        let mut by_offset = BTreeMap::<Triple<i64>, Vec<Pair>>::new();
        for (index, target) in (0..).zip(targets) {
            let near = above.targets[target.parent].near.iter();
            for source in near.flat_map(|&near| above.sources[near as usize].children.clone()) {
                let offset = [0, 1, 2].map(|j| target.cell[j] - self.sources[source].cell[j]);
                let pair = Pair { target: index, source: source as u32 };
                by_offset.entry(offset).or_default().push(pair);
            }
        }
        by_offset.values_mut().for_each(Vec::shrink_to_fit);
        by_offset.into_iter().map(|(offset, pairs)| Batch { offset, pairs }).collect()
    }
}
