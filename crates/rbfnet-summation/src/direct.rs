//! Sums with a kernel value for every pair of points.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use rbfnet_core::{
    Distance, Matrix, MatrixView, Monitor, PointSet, Result, Scaling, sum_over_ranges, vector,
};
use rbfnet_kernels::Kernel;

/// Sources taken at a time: few enough for their kernel values to stay in the first-level cache.
pub(crate) const BLOCK: usize = 384;
const AT_ONCE: usize = PointSet::QUERIES_AT_ONCE;
/// A symmetric product is cut into this many parts, each with sums of its own.
const PARTS: usize = 32;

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

    /// Each row of `weights` times the kernel matrix of the `points`, of which half is computed.
    pub fn multiply(&self, points: &Matrix, weights: &Matrix, monitor: &Monitor) -> Result<Matrix> {
        let starts = (0..points.rows()).step_by(BLOCK);
        let ranges = Vec::from_iter(starts.map(|start| start..points.rows().min(start + BLOCK)));
        let factors = vec![self.epsilon * self.epsilon; BLOCK];
        let identity = Scaling::identity(points.columns());
        let pack = |range: &Range<usize>| {
            PointSet::scaled(points.view().row_range(range.clone()), &identity)
                .with_factors(&factors)
                .measuring(self.distance)
        };
        let blocks = Vec::from_par_iter(ranges.par_iter().map(pack));

        let sum_part = |part: Range<usize>| {
            let mut sums = Matrix::zeros(weights.rows(), points.rows());
            for own in (part.start..ranges.len()).step_by(PARTS) {
                for (block, columns) in blocks.iter().zip(&ranges).skip(own) {
                    monitor.check()?;
                    let rows = ranges[own].clone();
                    self.add_tile(points, rows, block, columns.clone(), weights, &mut sums);
                }
            }
            Ok(sums)
        };
        sum_over_ranges(0..PARTS.min(ranges.len()), 1, &sum_part)
    }

    /// Adds what a tile of the matrix and its mirror image give. `block` holds the `columns`.
    fn add_tile(
        &self,
        points: &Matrix,
        rows: Range<usize>,
        block: &PointSet,
        columns: Range<usize>,
        weights: &Matrix,
        sums: &mut Matrix,
    ) {
        let mut room = Vec::new();
        for start in rows.clone().step_by(AT_ONCE) {
            let count = AT_ONCE.min(rows.end - start);
            let values = vector::aligned(&mut room, count * columns.len());
            let queries = &points.as_slice()[start * points.columns()..];
            block.squared_distances(&queries[..count * points.columns()], values);
            self.kernel.values(values);
            for (output, weights) in weights.iter_rows().enumerate() {
                let sums = sums.row_mut(output);
                for (row, values) in (start..).zip(values.chunks_exact(columns.len())) {
                    sums[row] += vector::dot(values, &weights[columns.clone()]);
                    if rows != columns {
                        vector::add_scaled(&mut sums[columns.clone()], weights[row], values);
                    }
                }
            }
        }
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
