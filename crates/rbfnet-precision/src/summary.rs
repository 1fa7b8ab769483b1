//! The rows of a least-squares problem and of its penalty, folded as they are made.

use rbfnet_core::{Error, MatrixView, Result, vector};
use rbfnet_design::{Basis, Polynomials};
use rbfnet_kernels::Real;

use crate::dense::{Dense, Qr, cholesky};
use crate::design::terms;
use crate::{Design, Problem, cutoff};

/// Rows that are folded into the summary at a time.
const FOLD_ROWS: usize = 1024;
/// What is added to the diagonal of the kernel penalty, in epsilons of its norm, as in a fit.
const JITTER: f64 = 4.0;
/// Polynomials count as dependent when no more than this share of one is left, as in a fit.
const DEPENDENT_TAIL: f64 = 1e-12;

/// The rows `[A, y]`, each times its `factor`.
pub(crate) fn rows_of<T: Real>(
    design: Design,
    x: MatrixView,
    y: MatrixView,
    factor: impl Fn(usize) -> T,
) -> Dense<T> {
    let entries = design.rows::<T>(x);
    let unknowns = design.columns();
    let factors = Vec::from_iter((0..x.rows()).map(factor));
    Dense::from_fn(x.rows(), unknowns + y.columns(), |i, j| match j.checked_sub(unknowns) {
        None => factors[i] * entries[i * unknowns + j],
        Some(target) => factors[i] * T::rounded(y.get(i, target)),
    })
}

pub(crate) struct Summary<T> {
    /// A square matrix that differs from `[A, y]` by a rotation.
    pub rows: Dense<T>,
    /// `[A, y]'[A, y]`, if it is wanted.
    pub gram: Option<Dense<T>>,
}

impl<T: Real> Summary<T> {
    /// Of all rows, each times `factor` and the root of its weight.
    pub fn of(problem: &Problem, factor: T, with_gram: bool) -> Result<Self> {
        let size = problem.design.columns() + problem.targets;
        let gram = with_gram.then(|| Dense::zeros(size, size));
        let mut summary = Self { rows: Dense::zeros(size, size), gram };
        problem.blocks.for_each(|block| {
            (0..block.rows()).step_by(FOLD_ROWS).try_for_each(|start| {
                problem.monitor.check()?;
                let range = start..block.rows().min(start + FOLD_ROWS);
                let x = block.features.view().row_range(range.clone());
                let y = block.targets.view().row_range(range);
                let weight = |i: usize| block.weights.as_ref().map_or(1.0, |all| all[start + i]);
                let factor = |i: usize| factor * T::rounded(weight(i)).sqrt();
                summary.fold(&rows_of(problem.design, x, y, factor))
            })
        })?;
        Ok(summary)
    }

    /// Adds the rows of the penalty, times the root of the ridge.
    pub fn penalize(&mut self, penalty: &Penalty<T>, factor: T) -> Result<()> {
        if factor.to_f64() == 0.0 {
            return Ok(());
        }
        let Penalty { root, .. } = penalty;
        let entry = |i, j| if j < root.width() { factor * root[(i, j)] } else { T::rounded(0.0) };
        self.fold(&Dense::from_fn(root.rows, self.rows.width(), entry))
    }

    fn fold(&mut self, rows: &Dense<T>) -> Result<()> {
        rows.check_finite("the design matrix")?;
        self.rows = Qr::new(rows.clone().stacked(&self.rows)).summary();
        self.gram = self.gram.take().map(|gram| gram.plus_product(&rows.transposed(), rows));
        Ok(())
    }
}

/// `|root w|²`, on the weights in the span of the columns of `free`.
pub(crate) struct Penalty<T> {
    root: Dense<T>,
    pub free: Dense<T>,
}

impl<T: Real> Penalty<T> {
    pub fn weights(count: usize) -> Self {
        Self { root: Dense::identity(count), free: Dense::identity(count) }
    }

    pub fn kernel(basis: &Basis, side_condition: Option<&Polynomials>) -> Result<Self> {
        let centers = basis.centers().view();
        let count = centers.rows();
        let rows = Design::Basis(basis).rows::<T>(centers);
        let mut matrix = Dense::from_fn(count, count, |i, j| rows[i * basis.columns() + j]);
        let row_sum = |i: usize| matrix.columns[i].iter().map(|entry| entry.to_f64().abs()).sum();
        let norm = (0..count).map(row_sum).fold(f64::from(f32::MIN_POSITIVE).sqrt(), f64::max);
        let jitter = T::rounded(JITTER * T::EPSILON * norm);
        (0..count).for_each(|k| matrix[(k, k)] = matrix[(k, k)] + jitter);

        let free = side_condition.map_or(Dense::identity(count), |polynomials| {
            let rows =
                Vec::from_iter((0..count).map(|k| terms(polynomials, centers.row_range(k..k + 1))));
            Tail::new(Dense::from_fn(count, polynomials.len(), |k, j| rows[k][j])).null_space
        });
        let lower = cholesky(free.transposed().times(&matrix).times(&free));
        Ok(Self { root: free.times(&lower.ok_or(Error::NotPositiveDefinite)?).transposed(), free })
    }
}

/// Polynomials at some points, factorized.
pub(crate) struct Tail<T> {
    pub qr: Qr<T>,
    pub rank: usize,
    /// An orthonormal basis of the weights that are orthogonal to them.
    pub null_space: Dense<T>,
}

impl<T: Real> Tail<T> {
    pub fn new(terms: Dense<T>) -> Self {
        let points = terms.rows;
        let negligible = DEPENDENT_TAIL.max(cutoff::<T>()) * vector::norm(&terms.lengths());
        let qr = Qr::new(terms);
        let rank = qr.rank(negligible);
        let null_space = qr.rotated(Dense::identity(points)).row_range(rank..points).transposed();
        Self { qr, rank, null_space }
    }
}
