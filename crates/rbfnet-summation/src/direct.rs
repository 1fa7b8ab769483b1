//! Sums with a kernel value for every pair of points.

use std::ops::Range;
use std::sync::Arc;

use rbfnet_core::{Distance, Matrix, MatrixView, PointSet, Scaling, vector};
use rbfnet_kernels::Kernel;

use crate::symmetric::{STRIP_ROWS, multiply_both_ways};

/// Sources taken at a time: few enough for their kernel values to stay in the first-level cache.
pub(crate) const BLOCK: usize = 384;
const AT_ONCE: usize = PointSet::QUERIES_AT_ONCE;

/// Which derivative of a sum is wanted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Value,
    Gradient,
}

impl Order {
    /// The numbers that one sum gives at a point.
    pub fn width(self, dimension: usize) -> usize {
        if self == Self::Value { 1 } else { dimension }
    }
}

/// `phi(epsilon |x - c|)`.
#[derive(Debug, Clone)]
pub struct Radial {
    pub kernel: Arc<dyn Kernel>,
    pub epsilon: f64,
    /// Fast sums need the Euclidean one.
    pub distance: Distance,
}

impl Radial {
    /// Replaces each squared distance with the kernel's value.
    pub fn values(&self, squares: &mut [f64]) {
        vector::scale(squares, self.epsilon * self.epsilon);
        self.kernel.values(squares);
    }

    /// The kernel between each of the `rows` and each of the `columns`.
    pub fn matrix(&self, rows: &Matrix, columns: &Matrix) -> Matrix {
        let mut matrix = Matrix::zeros(rows.rows(), columns.rows());
        PointSet::new(columns)
            .measuring(self.distance)
            .squared_distances(rows.as_slice(), matrix.as_mut_slice());
        self.values(matrix.as_mut_slice());
        matrix
    }

    /// For each row of `weights`, what the `others` among the `points` add at its `own`, and what those add at the others.
    pub(crate) fn sums_both_ways(
        &self,
        (points, weights): (&Matrix, &Matrix),
        own: Range<usize>,
        others: &[usize],
    ) -> [Matrix; 2] {
        let dimension = points.columns();
        let scaling =
            Scaling::diagonal(points.row(own.start).to_vec(), vec![self.epsilon; dimension]);
        let queries = scaling.apply(points.view().row_range(own.clone()));
        let padded = own.len().next_multiple_of(STRIP_ROWS);
        let mut forth = Matrix::zeros(weights.rows(), padded);
        let (mut back, mut room) = (Matrix::zeros(weights.rows(), others.len()), Vec::new());
        let left = Matrix::from_fn(weights.rows(), padded, |output, i| {
            weights.row(output)[own.clone()].get(i).copied().unwrap_or(0.0)
        });
        for (start, block) in (0..).step_by(BLOCK).zip(others.chunks(BLOCK)) {
            let axes = Matrix::from_fn(dimension, block.len(), |j, k| {
                points.as_slice()[block[k] * dimension + j]
            });
            let packed = PointSet::scaled(axes.view().t(), &scaling);
            let right = Matrix::from_fn(weights.rows(), block.len(), |output, k| {
                weights[(output, block[k])]
            });
            for (place, queries) in queries.as_slice().chunks(STRIP_ROWS * dimension).enumerate() {
                let strip = self.strips(&packed, queries, block.len(), dimension, &mut room);
                for (output, right) in right.iter_rows().enumerate() {
                    let left = left.row(output).as_chunks().0[place];
                    let back = &mut back.row_mut(output)[start..][..block.len()];
                    let sums = multiply_both_ways(strip, right, left, back);
                    let forth = &mut forth.row_mut(output)[place * STRIP_ROWS..];
                    forth.iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
                }
            }
        }
        [forth, back]
    }

    /// The kernel between some `queries` and the `count` points that are `packed`, with zeros up to a whole strip.
    pub(crate) fn strips<'r>(
        &self,
        packed: &PointSet,
        queries: &[f64],
        count: usize,
        dimension: usize,
        room: &'r mut Vec<f64>,
    ) -> &'r [f64] {
        let rows = queries.len() / dimension;
        let all = vector::aligned(room, rows.next_multiple_of(STRIP_ROWS) * count);
        let (values, padding) = all.split_at_mut(rows * count);
        packed.squared_distances(queries, values);
        self.kernel.values(values);
        padding.fill(0.0);
        all
    }

    /// Adds to each row of `out` the sums at that row of `queries`, for each row of `weights`.
    /// Coordinates are taken from `origin`, which should be near to the queries.
    pub(crate) fn add_sums(
        &self,
        order: Order,
        origin: &[f64],
        sources: MatrixView,
        weights: &[Vec<f64>],
        queries: &Matrix,
        out: &mut Matrix,
    ) {
        let dimension = origin.len();
        let scaling = Scaling::diagonal(origin.to_vec(), vec![self.epsilon; dimension]);
        let packed = PointSet::scaled(sources, &scaling);
        let queries = scaling.apply(queries.view());
        let axes = (order == Order::Gradient).then(|| scaling.apply(sources).transposed());
        let mut room = Vec::new();
        let mut pulls = Vec::new();
        for (strip, points) in queries.as_slice().chunks(AT_ONCE * dimension).enumerate() {
            let count = points.len() / dimension;
            let values = vector::aligned(&mut room, count * sources.rows());
            packed.squared_distances(points, values);
            let Some(axes) = &axes else {
                self.kernel.values(values);
                for (output, weights) in weights.iter().enumerate() {
                    let mut sums = [0.0; AT_ONCE];
                    vector::dots(values, weights, &mut sums[..count]);
                    (0..count).for_each(|i| out[(strip * AT_ONCE + i, output)] += sums[i]);
                }
                continue;
            };
            self.kernel.slopes(values);
            for (row, slopes) in (strip * AT_ONCE..).zip(values.chunks_exact(sources.rows())) {
                for (gradient, weights) in out.row_mut(row).chunks_mut(dimension).zip(weights) {
                    pulls.clone_from(weights);
                    vector::multiply(&mut pulls, slopes);
                    let total = vector::dot(weights, slopes);
                    for (axis, derivative) in gradient.iter_mut().enumerate() {
                        let moment = vector::dot(&pulls, axes.row(axis));
                        *derivative += self.epsilon * (queries[(row, axis)] * total - moment);
                    }
                }
            }
        }
    }
}
