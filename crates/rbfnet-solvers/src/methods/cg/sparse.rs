//! The sparse inverse Cholesky preconditioner (Faul, Goodsell and Powell, 2005; Schäfer, Katzfuss and
//! Owhadi, 2021).
//!
//! The sites are ordered from coarse to fine, and each is predicted from its nearest earlier ones. The
//! error of that prediction, over its standard deviation, is a column of `L`, and `L L'` is nearly the
//! inverse. Predictions reproduce the tail, so `P'L = 0`.

use std::ops::Range;

use rayon::prelude::*;
use rbfnet_core::{KdTree, Matrix, Monitor, Result, reduce_ranges, vector};

use super::Preconditioner;
use super::ordering::coarse_to_fine;
use crate::Kriging;

/// The first sites are few, and carry the smooth parts of a solution, so they get up to this many
/// neighbors.
const MOST_NEIGHBORS: usize = 300;
/// The neighbors of a site mostly lie within this many times the squared reach of the last one's.
const WIDER: f64 = 1.25;
/// Columns that one thread makes at a time.
const CHUNK: usize = 128;
/// Progress is reported after this many chunks.
const CHUNKS_PER_REPORT: usize = 128;
/// The factor is applied in this many parts, each with a result of its own.
const PARTS: usize = 8;
/// The share of the columns that are at least as coarse as the resolution.
const RESOLVED: f64 = 0.9;

/// How many earlier sites each site is predicted from.
#[derive(Clone, Copy)]
pub(super) struct Neighbors {
    pub finest: usize,
    /// Coarser sites get more, by this power of all sites over those before them.
    pub growth: f64,
}

impl Neighbors {
    /// For up to three dimensions. More neighbors save steps, but cost as much as they save.
    pub fn in_dimension(dimension: usize) -> Self {
        Self { finest: [12, 30, 56][dimension.clamp(1, 3) - 1], growth: 0.15 }
    }

    fn at(self, place: usize, sites: usize) -> usize {
        let grown = self.finest as f64 * (sites as f64 / (place + 1) as f64).powf(self.growth);
        if place < MOST_NEIGHBORS { place } else { MOST_NEIGHBORS.min(grown as usize) }
    }
}

/// The kernel matrix of some sites, with their nuggets.
pub(super) type Block<'a> = dyn Fn(&[usize]) -> Result<Matrix> + Sync + 'a;

pub(super) struct SparseFactor {
    /// The sites from coarse to fine. Columns count their rows in this order.
    order: Vec<usize>,
    chunks: Vec<Columns>,
    resolution: f64,
}

/// Some columns of `L`, end to end.
#[derive(Default)]
struct Columns {
    lengths: Vec<usize>,
    rows: Vec<u32>,
    entries: Vec<f64>,
}

/// What the columns are made from.
struct Factorizer<'a> {
    order: &'a [usize],
    /// In that order.
    points: Matrix,
    tail: &'a Matrix,
    /// So many of the first sites determine the tail. Every column may use them, so it can reproduce
    /// the tail even if its neighbors lie on a line.
    anchors: usize,
    neighbors: Neighbors,
    block: &'a Block<'a>,
}

impl SparseFactor {
    /// The floats that it takes for each site.
    pub fn floats(neighbors: Neighbors) -> usize {
        2 * neighbors.finest + PARTS
    }

    /// For sites at `points`, with a `tail` that has a row for each term.
    pub fn new(
        points: &Matrix,
        tail: &Matrix,
        neighbors: Neighbors,
        block: &Block,
        monitor: &Monitor,
    ) -> Result<Self> {
        let sites = points.rows();
        let anchors = Kriging::anchors(tail.clone());
        let order = coarse_to_fine(points, &anchors, monitor)?;
        let points = points.select_rows(&order);
        let anchors = anchors.len();
        let factorizer = Factorizer { order: &order, points, tail, anchors, neighbors, block };

        // Each stage searches a tree of twice as many sites, so half of those found are earlier.
        let mut chunks = Vec::new();
        let mut start = anchors;
        while start < sites {
            let end = sites.min(2 * start.max(CHUNK));
            let tree = KdTree::new(&factorizer.points.view().row_range(0..end).to_matrix());
            for starts in Vec::from_iter((start..end).step_by(CHUNK)).chunks(CHUNKS_PER_REPORT) {
                monitor.report("preconditioning", starts[0], sites)?;
                let made = starts.par_iter().with_max_len(1).map(|&start| {
                    monitor.check()?;
                    factorizer.columns(&tree, start..end.min(start + CHUNK))
                });
                chunks.extend(made.collect::<Result<Vec<_>>>()?);
            }
            start = end;
        }
        let columns = chunks.iter().flat_map(Columns::iter);
        let mut squares = Vec::from_iter(columns.map(|(_, entries)| vector::dot(entries, entries)));
        squares.sort_unstable_by(f64::total_cmp);
        let typical = squares.get((RESOLVED * squares.len() as f64) as usize);
        Ok(Self { order, chunks, resolution: typical.map_or(0.0, |square| square.recip()) })
    }
}

impl Factorizer<'_> {
    fn columns(&self, tree: &KdTree, places: Range<usize>) -> Result<Columns> {
        let mut columns = Columns::default();
        let mut reach = f64::INFINITY;
        for place in places {
            let count = self.neighbors.at(place, self.order.len());
            let rows = self.rows(tree, place, count, &mut reach);
            let Kriging { weights, variance, .. } = self.kriging(&rows)?;
            let own = variance.sqrt().recip();
            columns.lengths.push(rows.len());
            columns.rows.extend(rows.iter().map(|&row| row as u32));
            columns.entries.extend(weights.iter().map(|weight| -weight * own).chain([own]));
        }
        columns.rows.shrink_to_fit();
        columns.entries.shrink_to_fit();
        Ok(columns)
    }

    /// The `count` nearest earlier sites, the anchors, and the site at `place` itself. The search starts
    /// within the squared `reach` of the last site's neighbors, and updates it.
    fn rows(&self, tree: &KdTree, place: usize, count: usize, reach: &mut f64) -> Vec<usize> {
        let within = |square| {
            tree.nearest_within(self.points.row(place), count, square, |other| other.point < place)
        };
        let nearest = Some(within(WIDER * *reach)).filter(|found| found.len() == count);
        let nearest = nearest.unwrap_or_else(|| within(f64::INFINITY));
        *reach = nearest.last().map_or(f64::INFINITY, |farthest| farthest.square);
        let mut rows = Vec::from_iter(nearest.iter().map(|other| other.point));
        // Any one neighbor determines a constant.
        if self.anchors > 1 {
            rows.extend(Vec::from_iter((0..self.anchors).filter(|anchor| !rows.contains(anchor))));
        }
        rows.push(place);
        rows
    }

    fn kriging(&self, rows: &[usize]) -> Result<Kriging> {
        let sites = Vec::from_iter(rows.iter().map(|&row| self.order[row]));
        let tail = Matrix::from_fn(self.tail.rows(), sites.len(), |i, j| self.tail[(i, sites[j])]);
        Ok(Kriging::new(&(self.block)(&sites)?, tail))
    }
}

impl Columns {
    fn iter(&self) -> impl Iterator<Item = (&[u32], &[f64])> {
        self.lengths.iter().scan(0, |end, length| {
            let range = *end..*end + length;
            *end = range.end;
            Some((&self.rows[range.clone()], &self.entries[range]))
        })
    }
}

impl Preconditioner for SparseFactor {
    fn apply(&self, residual: &[f64]) -> Vec<f64> {
        let ordered = Vec::from_par_iter(self.order.par_iter().map(|&site| residual[site]));
        let apply_part = |part: Range<usize>| {
            let mut sums = vec![0.0; ordered.len()];
            for (rows, entries) in self.chunks[part].iter().flat_map(Columns::iter) {
                let column = || rows.iter().map(|&row| row as usize).zip(entries);
                let overlap: f64 = column().map(|(row, entry)| entry * ordered[row]).sum();
                column().for_each(|(row, entry)| sums[row] += overlap * entry);
            }
            sums
        };
        let chunks = self.chunks.len();
        let sums = reduce_ranges(0..chunks, chunks.div_ceil(PARTS), &apply_part, &vector::sum);
        let mut weights = vec![0.0; residual.len()];
        self.order.iter().zip(sums).for_each(|(&site, sum)| weights[site] = sum);
        weights
    }

    fn resolution(&self) -> f64 {
        self.resolution
    }
}
