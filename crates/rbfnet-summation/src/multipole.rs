//! The passes of the method: moments up the tree, series down it, and sums in its leaves.
//!
//! For predictions, even an empty box gets a series. A row's result then does not depend on the rows beside it.

use std::ops::Range;

use rayon::prelude::*;
use rbfnet_core::{Matrix, MatrixView, Monitor, Result, vector};

use crate::boxes::{Batch, CHUNK, Source, Tree, octant};
use crate::direct::BLOCK;
use crate::products::{Translate, canonical, padded};
use crate::series::{LANES, Polynomials, Terms};
use crate::{Order, Radial, Reach};

/// Queries of one leaf that a thread takes at a time.
const TASK_QUERIES: usize = 256;

/// A product is cut into parts of about this many points, but at least this many parts.
const PART_POINTS: usize = 1 << 15;
const FEWEST_PARTS: usize = 16;

/// Sums of a kernel over fixed sources in up to three dimensions, for any weights.
#[derive(Debug)]
pub struct FastSum {
    radial: Radial,
    tree: Tree,
    terms: Terms,
    /// In the order of the tree.
    points: Matrix,
}

/// The sums for some weights, ready to be evaluated.
#[derive(Debug)]
pub struct Field {
    /// A row for each output, in the order of the tree.
    weights: Matrix,
    /// For each output and level, a row for each target box: what all but its near sources give.
    series: Vec<Vec<Matrix>>,
}

/// A target box with no children. A point outside the root box has none, and all sources are near.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Leaf {
    level: usize,
    target: usize,
}

impl FastSum {
    /// For the rows of `points`, with a typical `error` in a value of the kernel. That is an aim and
    /// no bound, so check the sums that matter.
    pub fn new(
        radial: Radial,
        points: &Matrix,
        reach: Reach,
        error: f64,
        monitor: &Monitor,
    ) -> Result<Self> {
        let tree = Tree::new(&radial, points, reach, error, monitor)?;
        let translations = tree.levels.iter().flat_map(|level| level.translations.values());
        let degree = translations.map(|translation| translation.degree).max().unwrap_or(0);
        let terms = Terms::new(points.columns(), degree);
        Ok(Self { radial, terms, points: points.select_rows(&tree.order), tree })
    }

    /// Each row of `weights` times the kernel matrix of the sources.
    pub fn multiply(&self, weights: &Matrix, monitor: &Monitor) -> Result<Matrix> {
        let field = self.field(weights, monitor)?;
        let mut leaves = Vec::new();
        for (level, boxes) in self.tree.levels.iter().enumerate() {
            let own = boxes.targets.iter().map(|target| boxes.source_in(target)).enumerate();
            leaves.extend(
                own.filter_map(|(target, own)| Some((own?.points.clone(), Leaf { level, target }))),
            );
        }
        leaves.sort_unstable_by_key(|(points, _)| points.start);
        let parts = FEWEST_PARTS.max(self.points.rows() / PART_POINTS);
        let parts = leaves.par_chunks(leaves.len().div_ceil(parts)).with_max_len(1);
        let sums: Vec<Matrix> =
            parts.map(|part| self.sums_in_part(&field, part, monitor)).collect::<Result<_>>()?;
        let mut products = Matrix::zeros(weights.rows(), weights.columns());
        for output in 0..weights.rows() {
            let sorted = sums.iter().flat_map(|part| part.row(output));
            sorted.zip(&self.tree.order).for_each(|(&sum, &row)| products[(output, row)] = sum);
        }
        Ok(products)
    }

    /// A row for each output, with its sums at the points of some `leaves` that follow each other. The kernel
    /// between two of those leaves is computed once for both.
    fn sums_in_part(
        &self,
        field: &Field,
        leaves: &[(Range<usize>, Leaf)],
        monitor: &Monitor,
    ) -> Result<Matrix> {
        let first = leaves[0].0.start;
        let mut sums = Matrix::zeros(field.weights.rows(), leaves[leaves.len() - 1].0.end - first);
        for (own, leaf) in leaves {
            monitor.check()?;
            let level = &self.tree.levels[leaf.level];
            let is_partner = |points: &Range<usize>| {
                let found = leaves.binary_search_by_key(&points.start, |(it, _)| it.start);
                points != own && found.is_ok_and(|place| leaves[place].1.level == leaf.level)
            };
            let near = level.targets[leaf.target].near.iter();
            let near = near.map(|&source| level.sources[source as usize].points.clone());
            let (mut partners, others): (Vec<_>, Vec<_>) = near.partition(is_partner);
            partners.retain(|points| points.start > own.start);
            let sources = Vec::from_iter(partners.iter().chain(&others).cloned().flatten());
            let mutual = partners.iter().map(Range::len).sum();

            let queries = self.points.view().row_range(own.clone()).to_matrix();
            let mut far = Matrix::zeros(own.len(), sums.rows());
            self.add_far(field, Order::Value, *leaf, &queries, &mut far);
            let points = (&self.points, &field.weights);
            let [near, back] = self.radial.sums_both_ways(points, own.clone(), &sources);
            for output in 0..sums.rows() {
                let sums = sums.row_mut(output);
                for (i, point) in own.clone().enumerate() {
                    sums[point - first] += near[(output, i)] + far[(i, output)];
                }
                for (source, sum) in sources[..mutual].iter().zip(back.row(output)) {
                    sums[source - first] += sum;
                }
            }
        }
        Ok(sums)
    }

    /// The sums for each row of `weights`.
    pub fn field(&self, weights: &Matrix, monitor: &Monitor) -> Result<Field> {
        let order = &self.tree.order;
        let weights = Matrix::from_fn(weights.rows(), order.len(), |i, j| weights[(i, order[j])]);
        let series = weights.iter_rows().map(|row| self.series(self.moments(row), monitor));
        Ok(Field { series: series.collect::<Result<_>>()?, weights })
    }

    /// A row for each query, with the sums of each output. It needs [`Reach::Surroundings`]. A query's
    /// result does not depend on the others.
    pub fn evaluate(
        &self,
        field: &Field,
        order: Order,
        queries: &Matrix,
        monitor: &Monitor,
    ) -> Result<Matrix> {
        let rows = (0..queries.rows()).into_par_iter();
        let mut placed = Vec::from_par_iter(rows.map(|row| (self.leaf(queries.row(row)), row)));
        placed.par_sort_unstable();
        let tasks = placed.chunk_by(|a, b| a.0 == b.0).flat_map(|run| run.chunks(TASK_QUERIES));
        let sum = |task: &[(Option<Leaf>, usize)]| {
            let rows = Vec::from_iter(task.iter().map(|&(_, row)| row));
            monitor
                .check()
                .map(|()| self.sums(field, order, task[0].0, &queries.select_rows(&rows)))
        };
        let sums: Vec<Matrix> =
            Vec::from_iter(tasks).into_par_iter().map(sum).collect::<Result<_>>()?;
        let width = field.weights.rows() * order.width(queries.columns());
        let mut results = Matrix::zeros(queries.rows(), width);
        for (&(_, row), sums) in placed.iter().zip(sums.iter().flat_map(Matrix::iter_rows)) {
            results.row_mut(row).copy_from_slice(sums);
        }
        Ok(results)
    }

    fn leaf(&self, point: &[f64]) -> Option<Leaf> {
        let unit = self.tree.frame.unit(point);
        let mut leaf = Leaf { level: 0, target: 0 };
        while let Some(first) =
            self.tree.levels[leaf.level].targets[leaf.target].children.clone().next()
        {
            leaf = Leaf { level: leaf.level + 1, target: first + octant(unit, leaf.level + 1) };
        }
        unit.iter().all(|x| (0.0..1.0).contains(x)).then_some(leaf)
    }

    /// For each level, a row for each source box: its weights times each term at its points.
    fn moments(&self, weights: &[f64]) -> Vec<Matrix> {
        let width = padded(self.terms.len());
        let mut moments = vec![Matrix::default(); self.tree.levels.len()];
        for (depth, level) in self.tree.levels.iter().enumerate().skip(1).rev() {
            let mut own = Matrix::zeros(level.sources.len(), width);
            own.as_mut_slice().par_chunks_mut(width).zip(&level.sources).for_each(
                |(out, source)| {
                    if source.children.is_empty() {
                        self.moments_of_points(depth, source, weights, out);
                    }
                    for child in source.children.clone() {
                        let cell = self.tree.levels[depth + 1].sources[child].cell;
                        let part = self.terms.to_parent(cell, moments[depth + 1].row(child));
                        vector::add_scaled(&mut out[..part.len()], 1.0, &part);
                    }
                },
            );
            moments[depth] = own;
        }
        moments
    }

    fn moments_of_points(&self, level: usize, source: &Source, weights: &[f64], out: &mut [f64]) {
        let mut sums = vec![[0.0; LANES]; self.terms.len()];
        for start in source.points.clone().step_by(LANES) {
            let rows = start..source.points.end.min(start + LANES);
            let mut own = [0.0; LANES];
            own[..rows.len()].copy_from_slice(&weights[rows.clone()]);
            let within = |row| self.tree.frame.within(level, source.cell, self.points.row(row));
            Polynomials::at(&self.terms, rows.map(within)).add_moments(&self.terms, own, &mut sums);
        }
        out.iter_mut().zip(sums).for_each(|(out, lanes)| *out = lanes.iter().sum());
    }

    /// For each level, the series of each target box: that of its parent, and its own translations.
    fn series(&self, moments: Vec<Matrix>, monitor: &Monitor) -> Result<Vec<Matrix>> {
        let width = padded(self.terms.len());
        let mut all = vec![Matrix::zeros(1, width)];
        for (level, moments) in self.tree.levels.iter().zip(moments).skip(1) {
            let above = &all[all.len() - 1];
            let mut own = Matrix::zeros(level.targets.len(), width);
            let chunks = own.as_mut_slice().par_chunks_mut(CHUNK * width);
            let chunks = (chunks, level.targets.par_chunks(CHUNK), &level.batches).into_par_iter();
            chunks.with_max_len(1).try_for_each(|(series, targets, batches)| {
                for (out, target) in series.chunks_mut(width).zip(targets) {
                    let inherited = self.terms.to_child(target.cell, above.row(target.parent));
                    out[..inherited.len()].copy_from_slice(&inherited);
                }
                for &Batch { offset, ref pairs } in batches {
                    let translation = &level.translations[&canonical(offset)];
                    let terms = &self.terms;
                    Translate { terms, translation, offset, pairs, moments: &moments, series }
                        .run();
                }
                monitor.check()
            })?;
            all.push(own);
        }
        Ok(all)
    }

    /// The sums at `queries` that lie in one `leaf`.
    fn sums(&self, field: &Field, order: Order, leaf: Option<Leaf>, queries: &Matrix) -> Matrix {
        let dimension = queries.columns();
        let mut out = Matrix::zeros(queries.rows(), field.weights.rows() * order.width(dimension));
        let frame = &self.tree.frame;
        let Some(leaf) = leaf else {
            let all = std::iter::once(0..self.points.rows());
            self.add_near(field, order, &frame.origin[..dimension], all, queries, &mut out);
            return out;
        };
        let level = &self.tree.levels[leaf.level];
        let target = &level.targets[leaf.target];
        let corner = |j: usize| frame.origin[j] + frame.side_at(leaf.level) * target.cell[j] as f64;
        let corner = Vec::from_iter((0..dimension).map(corner));
        let near = target.near.iter().map(|&source| level.sources[source as usize].points.clone());
        self.add_near(field, order, &corner, near, queries, &mut out);
        self.add_far(field, order, leaf, queries, &mut out);
        out
    }

    /// Gathers the `near` ranges of sources into full blocks, and sums those directly.
    fn add_near(
        &self,
        field: &Field,
        order: Order,
        origin: &[f64],
        near: impl Iterator<Item = Range<usize>>,
        queries: &Matrix,
        out: &mut Matrix,
    ) {
        let dimension = origin.len();
        let mut points = Vec::with_capacity(BLOCK * dimension);
        let mut weights =
            Vec::from_iter(field.weights.iter_rows().map(|_| Vec::with_capacity(BLOCK)));
        let mut near = near.peekable();
        while let Some(range) = near.peek_mut() {
            let taken = range.start..range.end.min(range.start + BLOCK - points.len() / dimension);
            range.start = taken.end;
            near.next_if(|range| range.start == range.end);
            points.extend(&self.points.as_slice()[taken.start * dimension..taken.end * dimension]);
            for (gathered, all) in weights.iter_mut().zip(field.weights.iter_rows()) {
                gathered.extend(&all[taken.clone()]);
            }
            if points.len() == BLOCK * dimension || near.peek().is_none() {
                let sources = MatrixView::new(&points, points.len() / dimension, dimension);
                self.radial.add_sums(order, origin, sources, &weights, queries, out);
                points.clear();
                weights.iter_mut().for_each(Vec::clear);
            }
        }
    }

    fn add_far(&self, field: &Field, order: Order, leaf: Leaf, queries: &Matrix, out: &mut Matrix) {
        let frame = &self.tree.frame;
        let cell = self.tree.levels[leaf.level].targets[leaf.target].cell;
        let width = order.width(frame.dimension);
        for start in (0..queries.rows()).step_by(LANES) {
            let rows = start..queries.rows().min(start + LANES);
            let within = rows.clone().map(|row| frame.within(leaf.level, cell, queries.row(row)));
            let plain = Polynomials::at(&self.terms, within);
            for axis in 0..width {
                let (polynomials, factor) = match order {
                    Order::Value => (&plain, 1.0),
                    Order::Gradient => {
                        (&plain.differentiated(axis), 2.0 / frame.side_at(leaf.level))
                    }
                };
                for (output, series) in field.series.iter().enumerate() {
                    let sums =
                        polynomials.evaluate(&self.terms, series[leaf.level].row(leaf.target));
                    for (row, sum) in rows.clone().zip(sums) {
                        out[(row, output * width + axis)] += factor * sum;
                    }
                }
            }
        }
    }
}
