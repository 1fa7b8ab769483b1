//! Systems that are too large to store, and the checks around their iterative solution.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use rbfnet_core::{Backend, Error, Matrix, Monitor, Random, Result, sum_over_ranges, vector};

use crate::{Algebra, Solver, Triangle};

/// The tolerance of an iterative solver unless it is given one.
#[doc(hidden)]
pub const DEFAULT_TOLERANCE: f64 = 1e-6;
/// A solution from approximate products is checked on this many random rows, and on as many of those
/// with the largest weights.
const CHECKED_ROWS: usize = 200;
/// Exact sums take the entries in blocks of this many columns.
const BLOCK: usize = 256;

/// A symmetric matrix `K` that is never stored.
pub trait Operator {
    /// The number of rows and of columns.
    fn size(&self) -> usize;

    /// Each row of `vectors` times `K`. Unless the operator [is exact](Self::is_exact), it may save
    /// time by letting its entries be off by about `error`.
    fn multiply(&self, vectors: &Matrix, error: f64) -> Result<Matrix>;

    /// Whether products are exact but for rounding.
    fn is_exact(&self) -> bool {
        true
    }

    /// Its entries, if it is a kernel matrix. Any other is taken to be well conditioned as it is.
    fn entries(&self) -> Option<&dyn Entries> {
        None
    }
}

/// The exact entries of an [`Operator`] that is a kernel matrix, from which a preconditioner is made.
pub trait Entries: Sync {
    /// The point of each row, scaled as the kernel sees it.
    fn points(&self) -> &Matrix;

    /// A small block of the matrix.
    fn block(&self, rows: &[usize], columns: &[usize]) -> Matrix;
}

/// `(K + N) w + P c = y` with `P'w = 0`, where `N` is diagonal and `K + N` is positive definite on
/// such `w`. Vectors are rows here, so that each lies in one piece.
pub struct OperatorSystem<'a> {
    operator: &'a dyn Operator,
    nuggets: &'a [f64],
    tail: Matrix,
    right: Matrix,
    tolerance: f64,
    pub(crate) algebra: &'a Algebra,
}

/// What an iterative solver found.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Iterate {
    /// The name of the method, for the report.
    pub method: String,
    /// `w`, with a row for each target.
    pub weights: Matrix,
    /// `y - (K + N) w`, of which the tail takes what it can.
    pub remainder: Matrix,
    /// The steps taken.
    pub steps: usize,
    /// An estimate of the condition of `K + N`, from below.
    pub condition: f64,
}

impl Iterate {
    /// Weights of zero, for a `method` to improve on.
    pub fn start(method: &str, system: &OperatorSystem) -> Self {
        let remainder = system.right.clone();
        let weights = Matrix::zeros(remainder.rows(), remainder.columns());
        Self { method: method.into(), weights, remainder, steps: 0, condition: 1.0 }
    }
}

impl OperatorSystem<'_> {
    /// `K`.
    pub fn operator(&self) -> &dyn Operator {
        self.operator
    }

    /// The diagonal of `N`.
    pub fn nuggets(&self) -> &[f64] {
        self.nuggets
    }

    /// Orthonormal rows that span the columns of `P`. If there are any, the first is constant.
    pub fn tail(&self) -> &Matrix {
        &self.tail
    }

    /// `y`, with a row for each target, each scaled to a range of about 1.
    pub fn right(&self) -> &Matrix {
        &self.right
    }

    /// The largest residual that any equation may keep.
    pub fn tolerance(&self) -> f64 {
        self.tolerance
    }

    /// The backend that the user chose.
    pub fn backend(&self) -> &Arc<dyn Backend> {
        &self.algebra.backend
    }

    /// For reporting progress and noticing cancellation.
    pub fn monitor(&self) -> &Monitor {
        &self.algebra.monitor
    }

    /// Each row of `vectors` without its part in the span of the tail.
    pub fn project(&self, mut vectors: Matrix) -> Matrix {
        for row in 0..vectors.rows() {
            take_out(vectors.row_mut(row), self.tail.iter_rows());
        }
        vectors
    }

    /// Each row of `vectors` times `K + N`.
    pub fn multiply(&self, vectors: &Matrix, error: f64) -> Result<Matrix> {
        let mut products = self.operator.multiply(vectors, error)?;
        Error::check_shape("products", vectors.as_slice().len(), products.as_slice().len())?;
        for (row, vector) in vectors.iter_rows().enumerate() {
            let entries = products.row_mut(row).iter_mut().zip(vector).zip(self.nuggets);
            entries.for_each(|((product, weight), nugget)| *product += nugget * weight);
        }
        Ok(products)
    }

    /// By how much the remainder of `iterate` is off at these `rows`, going by exact sums.
    pub(crate) fn errors_at(&self, iterate: &Iterate, rows: &[usize]) -> Result<Matrix> {
        let Iterate { weights, remainder, .. } = iterate;
        let sums = match self.operator.entries().filter(|_| !self.operator.is_exact()) {
            Some(entries) => exact_sums(entries, weights, rows, self.monitor())?,
            None => self.operator.multiply(weights, 0.0)?.view().t().select_rows(rows),
        };
        Ok(Matrix::from_fn(weights.rows(), rows.len(), |target, i| {
            let at = (target, rows[i]);
            self.right[at] - self.nuggets[rows[i]] * weights[at] - sums[(i, target)] - remainder[at]
        }))
    }

    /// All rows if products are exact. Otherwise `count` at random, then as many with the largest
    /// `weights`, where approximate sums err most.
    pub(crate) fn rows_to_check(&self, weights: &Matrix, count: usize, seed: u64) -> Vec<usize> {
        let mut all = Vec::from_iter(0..self.operator.size());
        if self.operator.is_exact() || all.len() <= 2 * count {
            return all;
        }
        let sizes = weights.column_squares();
        all.select_nth_unstable_by(count, |&a, &b| sizes[b].total_cmp(&sizes[a]));
        [&Random::new(seed).subset(sizes.len(), count), &all[..count]].concat()
    }
}

/// A row for each of these `rows` of the matrix, with its product with each row of `weights`.
fn exact_sums(
    entries: &dyn Entries,
    weights: &Matrix,
    rows: &[usize],
    monitor: &Monitor,
) -> Result<Matrix> {
    let sum = |range: Range<usize>| {
        monitor.check()?;
        let block = entries.block(rows, &Vec::from_iter(range.clone()));
        Ok(Matrix::from_fn(rows.len(), weights.rows(), |i, target| {
            vector::dot(block.row(i), &weights.row(target)[range.clone()])
        }))
    };
    sum_over_ranges(0..weights.columns(), BLOCK, &sum)
}

/// Removes from `vector` its parts along some orthonormal `directions`, and returns those.
fn take_out<'a>(vector: &mut [f64], directions: impl Iterator<Item = &'a [f64]>) -> Vec<f64> {
    let remove = |direction| {
        let part = vector::dot(vector, direction);
        vector::add_scaled(vector, -part, direction);
        part
    };
    directions.map(remove).collect()
}

/// The equations of an [`OperatorSystem`], as a fit poses them.
#[doc(hidden)]
pub struct Implicit<'a> {
    pub operator: &'a dyn Operator,
    pub nuggets: &'a [f64],
    /// `P'`, whose rows are independent.
    pub tail: Matrix,
    /// A row for each target.
    pub right: Matrix,
    /// What the residuals of each target are measured against. They are positive.
    pub ranges: &'a [f64],
    pub algebra: &'a Algebra,
}

/// A solution that has passed its check.
#[doc(hidden)]
pub struct ImplicitSolution {
    /// `w`, then `c`, with a row for each target.
    pub weights: Matrix,
    /// Those of the equations, exact on the rows that were checked.
    pub residuals: Matrix,
    pub method: String,
    pub condition: f64,
    pub convergence: Convergence,
}

/// How an iteration ended.
#[doc(hidden)]
#[derive(Debug, Clone, Copy)]
pub struct Convergence {
    pub steps: usize,
    /// The largest residual, as a share of its target's range.
    pub residual: f64,
}

impl Implicit<'_> {
    /// Runs `solver`, and holds its answer to the tolerance by sums that owe it nothing.
    pub fn solve(self, solver: &dyn Solver) -> Result<ImplicitSolution> {
        let Self { operator, nuggets, mut tail, mut right, ranges, algebra } = self;
        let triangle = orthonormalize(&mut tail);
        right.scale_rows(&Vec::from_iter(ranges.iter().map(|range| range.recip())));
        if !(right.is_finite() && tail.is_finite()) {
            return Err(Error::Overflow { what: "the system of equations".into() });
        }
        let tolerance = algebra.tolerance;
        let system = OperatorSystem { operator, nuggets, tail, right, tolerance, algebra };
        let iterate = solver.solve_operator(&system)?;
        for part in [&iterate.weights, &iterate.remainder] {
            Error::check_shape("rows in the solver's solution", ranges.len(), part.rows())?;
            Error::check_shape("columns in the solver's solution", nuggets.len(), part.columns())?;
        }

        let rows = system.rows_to_check(&iterate.weights, CHECKED_ROWS, 1);
        let errors = system.errors_at(&iterate, &rows)?;
        let Iterate { method, weights, remainder: mut residuals, steps, condition } = iterate;
        let mut within = Matrix::zeros(ranges.len(), system.tail.rows());
        for (target, errors) in errors.iter_rows().enumerate() {
            let residuals = residuals.row_mut(target);
            within.row_mut(target).copy_from_slice(&take_out(residuals, system.tail.iter_rows()));
            let exact = Vec::from_iter(rows.iter().zip(errors).map(|(&i, it)| residuals[i] + it));
            rows.iter().zip(exact).for_each(|(&row, exact)| residuals[row] = exact);
        }
        let residual = residuals.max_abs();
        if residual.is_nan() || residual > tolerance {
            return Err(Error::NotConverged { steps, residual, tolerance });
        }
        let coefficients = Triangle::upper(triangle.view()).solve(algebra, within.transposed());
        let mut weights = weights.beside(&coefficients.transposed());
        weights.scale_rows(ranges);
        residuals.scale_rows(ranges);
        if !weights.is_finite() {
            return Err(Error::Overflow { what: "the weights".into() });
        }
        let convergence = Convergence { steps, residual };
        Ok(ImplicitSolution { weights, residuals, method, condition, convergence })
    }
}

/// Gram-Schmidt on the rows, twice over. Returns the `R` by which `given = R' rows`.
fn orthonormalize(rows: &mut Matrix) -> Matrix {
    let mut triangle = Matrix::zeros(rows.rows(), rows.rows());
    for row in 0..rows.rows() {
        let mut own = rows.row(row).to_vec();
        for _ in 0..2 {
            let parts = take_out(&mut own, rows.iter_rows().take(row));
            parts.into_iter().enumerate().for_each(|(i, part)| triangle[(i, row)] += part);
        }
        let length = vector::norm(&own);
        triangle[(row, row)] = length;
        rows.row_mut(row).par_iter_mut().zip(own).for_each(|(unit, own)| *unit = own / length);
    }
    triangle
}
