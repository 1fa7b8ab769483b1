//! The kernel between two boxes of one size, as a matrix of low rank from moments to a series.
//!
//! With `x` and `y` the coordinates within the boxes, the kernel is a function of `(x - y) / 2`
//! alone. Its Chebyshev series in that one variable shows whether it is smooth there, and to which
//! degree. Expanding each of its terms in `x` and `y` gives the matrix.

use std::f64::consts::PI;

use rbfnet_core::{Matrix, vector};

use crate::series::{self, Terms};
use crate::{Radial, Triple};

/// The highest degree of a box's series in one, two and three dimensions. Boxes that would need more
/// are halved, which doubles their distance.
const MOST_DEGREE: Triple<usize> = [28, 22, 14];
/// No series is held to less than this share of the kernel's size, which is its rounding.
const ROUNDING: f64 = 4.0 * f64::EPSILON;

/// `series = moments right left`, on the first terms of both. Its rank is zero if the kernel is
/// negligible.
#[derive(Debug)]
pub(crate) struct Translation {
    pub degree: usize,
    pub left: Matrix,
    pub right: Matrix,
}

/// What all translations in one dimension are made with.
pub(crate) struct Translator {
    dimension: usize,
    /// One degree beyond the highest, which shows what the highest leaves out.
    degree: usize,
    /// Chebyshev points that include the ends, where a narrow kernel is largest.
    nodes: Vec<f64>,
    /// From values at the nodes to coefficients.
    transform: Matrix,
    /// For each `m`, the coefficients of `T_a(x) T_b(y)` in `T_m((x - y) / 2)`, row after row.
    differences: Vec<Vec<f64>>,
}

/// The part of a series that is left to expand, once the degrees along some axes are fixed.
#[derive(Clone, Copy, Default)]
struct Partial {
    axis: usize,
    target: Triple<u8>,
    source: Triple<u8>,
}

impl Translator {
    pub fn new(dimension: usize) -> Self {
        let degree = MOST_DEGREE[dimension - 1] + 1;
        let last = 2 * degree;
        let cosine = |turns: usize| (PI * (turns % (2 * last)) as f64 / last as f64).cos();
        let halved_at_ends = |k: usize| if k.is_multiple_of(last) { 0.5 } else { 1.0 };
        let transform = Matrix::from_fn(last + 1, last + 1, |m, node| {
            2.0 / last as f64 * halved_at_ends(m) * halved_at_ends(node) * cosine(m * node)
        });
        let size = last + 2;
        let mut one = vec![0.0; size * size];
        one[0] = 1.0;
        let differences = series::compose(last, one, |grid| {
            let by_y = Vec::from_iter(grid.chunks(size).map(series::times_x));
            let column = |b: usize| Vec::from_iter(grid.iter().skip(b).step_by(size).copied());
            let by_x = Vec::from_iter((0..size).map(|b| series::times_x(&column(b))));
            Matrix::from_fn(size, size, |a, b| by_x[b][a] - by_y[a][b]).into_vec()
        });
        Self { dimension, degree, nodes: (0..=last).map(cosine).collect(), transform, differences }
    }

    /// For a target box at this `offset` from a source box, to a typical `error` in the kernel.
    /// `None` if the kernel is not smooth enough between them.
    pub fn translation(
        &self,
        radial: &Radial,
        side: f64,
        offset: Triple<i64>,
        error: f64,
    ) -> Option<Translation> {
        let mut values = self.sample(radial, side, offset);
        let size = vector::max_abs(&values);
        if size <= error {
            let nothing = Matrix::default();
            return Some(Translation { degree: 0, left: nothing.clone(), right: nothing });
        }
        // In units of the kernel's size, no square overflows. A size that is not finite gives NaN.
        vector::scale(&mut values, size.recip());
        let error = (error / size).max(ROUNDING);
        let (coefficients, highest) = self.series(values, error)?;

        let terms = Terms::new(self.dimension, highest.min(self.degree));
        let mut matrix = Matrix::zeros(terms.len(), terms.len());
        self.expand(&coefficients, highest, terms.degree, Partial::default(), &mut matrix);
        let squares = matrix.iter_rows().map(|row| vector::dot(row, row));
        let degrees = terms.powers.iter().map(total);
        let degree = needed_degree(degrees.zip(squares), terms.degree, error);
        if degree == self.degree {
            return None;
        }
        let kept = 0..series::count(self.dimension, degree);
        let (mut left, right) = cross_approximation(matrix.into_block(kept.clone(), kept), error);
        left.scale(size);
        Some(Translation { degree, left, right: right.transposed() })
    }

    /// The kernel on the grid of nodes, whose first axis runs slowest.
    fn sample(&self, radial: &Radial, side: f64, offset: Triple<i64>) -> Vec<f64> {
        let mut squares = vec![0.0];
        for &boxes in &offset[..self.dimension] {
            let along = self.nodes.iter().map(|node| (side * (boxes as f64 + node)).powi(2));
            squares =
                squares.iter().flat_map(|sum| along.clone().map(move |it| sum + it)).collect();
        }
        radial.values(&mut squares);
        squares
    }

    /// The coefficients of the `values` up to the total degree that the `error` needs, as a grid
    /// of that size, and that degree. `None` if the nodes do not resolve them.
    fn series(&self, mut values: Vec<f64>, error: f64) -> Option<(Vec<f64>, usize)> {
        let nodes = self.nodes.len();
        for _ in 0..self.dimension {
            let mut turned = vec![0.0; values.len()];
            for (out, row) in
                turned.chunks_mut(values.len() / nodes).zip(self.transform.iter_rows())
            {
                vector::dots(&values, row, out);
            }
            values = turned;
        }
        let digits = |index: usize, base: usize| {
            (0..self.dimension as u32).rev().map(move |axis| index / base.pow(axis) % base)
        };
        let squares = values.iter().enumerate().map(|(i, c)| (digits(i, nodes).sum(), c * c));
        let degree = needed_degree(squares, self.dimension * nodes, error / 2.0);
        let coefficient = |index: usize| match digits(index, degree + 1).sum::<usize>() {
            total if total > degree => 0.0,
            _ => values[digits(index, degree + 1).fold(0, |place, digit| place * nodes + digit)],
        };
        let grid = 0..(degree + 1).pow(self.dimension as u32);
        (degree + 1 < nodes).then(|| (grid.map(coefficient).collect(), degree))
    }

    /// Writes the entries of `matrix` whose terms start as `done`. The `coefficients` are a grid over
    /// the other axes, up to a `highest` degree; the matrix has terms up to `degree`.
    fn expand(
        &self,
        coefficients: &[f64],
        highest: usize,
        degree: usize,
        done: Partial,
        matrix: &mut Matrix,
    ) {
        if done.axis == self.dimension {
            let [row, column] = [done.target, done.source].map(|it| series::place(done.axis, it));
            matrix[(row, column)] = coefficients[0];
            return;
        }
        let [of_target, of_source] = [done.target, done.source].map(|term| total(&term));
        let unspent = highest - of_target - of_source;
        let mut reduced = vec![0.0; coefficients.len() / (highest + 1)];
        for a in 0..=unspent.min(degree - of_target) {
            for b in 0..=(unspent - a).min(degree - of_source) {
                reduced.fill(0.0);
                for m in (a + b..=unspent).step_by(2) {
                    let factor = self.differences[m][a * (self.nodes.len() + 1) + b];
                    let slice = &coefficients[m * reduced.len()..];
                    reduced.iter_mut().zip(slice).for_each(|(sum, part)| *sum += factor * part);
                }
                let mut next = Partial { axis: done.axis + 1, ..done };
                next.target[done.axis] = a as u8;
                next.source[done.axis] = b as u8;
                self.expand(&reduced, highest, degree, next, matrix);
            }
        }
    }
}

fn total(powers: &Triple<u8>) -> usize {
    powers.iter().map(|&power| usize::from(power)).sum()
}

/// The least degree beyond which the `squares`, each with its degree, add up to at most `error²`.
fn needed_degree(squares: impl Iterator<Item = (usize, f64)>, most: usize, error: f64) -> usize {
    let mut by_degree = vec![0.0; most + 1];
    squares.for_each(|(degree, square)| by_degree[degree] += square);
    let mut beyond = 0.0;
    let is_needed = |square: &f64| {
        beyond += square;
        beyond > error * error || beyond.is_nan()
    };
    by_degree.iter().rposition(is_needed).unwrap_or(0)
}

/// `left` and `right` whose `left' right` is within `error` of `matrix` in the Frobenius norm, by
/// Gaussian elimination that takes its pivot from the longest row.
fn cross_approximation(mut matrix: Matrix, error: f64) -> (Matrix, Matrix) {
    let size = matrix.rows();
    let mut left = Matrix::zeros(0, size);
    let mut right = Matrix::zeros(0, size);
    let mut squares = Vec::from_iter(matrix.iter_rows().map(|row| vector::dot(row, row)));
    while squares.iter().sum::<f64>() > error * error && left.rows() < size {
        let row = matrix.select_rows(&[vector::argmax(&squares)]);
        let pivot = vector::argmax(&Vec::from_iter(row.as_slice().iter().map(|it| it.abs())));
        let column = Matrix::from_fn(1, size, |_, i| matrix[(i, pivot)] / row[(0, pivot)]);
        for (i, square) in squares.iter_mut().enumerate() {
            vector::add_scaled(matrix.row_mut(i), -column[(0, i)], row.as_slice());
            *square = vector::dot(matrix.row(i), matrix.row(i));
        }
        left = left.stacked(&column);
        right = right.stacked(&row);
    }
    (left, right)
}
