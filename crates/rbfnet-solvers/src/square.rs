//! The square system of a center on every site.
//!
//! `(K + N) w + P c = y` with `P'w = 0`, where the diagonal `N` holds each site's ridge over its
//! weight. Writing `w` in an orthonormal basis of the null space of `P'` leaves a symmetric system
//! that is positive definite for a kernel with its minimum tail, at the condition of `K`.

use rayon::prelude::*;
use rbfnet_core::{Error, Matrix, Result, RowSource, vector};

use crate::extended::{self, Columns, Double};
use crate::penalty::factorize_tail;
use crate::solver::first_success;
use crate::summary::{BLOCK_ROWS, for_each_block};
use crate::system::SystemKind;
use crate::{Algebra, Diagnostics, Factorization, PivotedQr, Solver, System, Triangle};

/// An interpolation or smoothing problem.
#[doc(hidden)]
pub struct Square<'a> {
    /// The rows `[K, P, y]`, one for each site.
    pub source: &'a dyn RowSource,
    /// The number of columns of `P`.
    pub tail: usize,
    /// The diagonal of `N`.
    pub nuggets: &'a [f64],
    /// Whether `K` is positive definite on the null space of `P'`.
    pub definite: bool,
    pub algebra: &'a Algebra,
}

/// The coefficients of a [`Square`] system.
#[doc(hidden)]
pub struct SquareSolution {
    /// `w`, then `c`, with a column for each target.
    pub weights: Matrix,
    pub diagnostics: Diagnostics,
    factorization: Box<dyn Factorization>,
    projected: Projected,
}

/// What is kept of `Q' D (K + N) D Q` beside its definite block. The diagonal `D` evens out the
/// nuggets, and `Q` is from the QR factorization of `D P`.
#[doc(hidden)]
#[derive(Debug, Clone)]
pub struct Projected {
    pub balance: Vec<f64>,
    pub tail: PivotedQr,
    /// The rows that belong to the span of the tail.
    pub border: Matrix,
}

impl Square<'_> {
    /// The block of the system on the null space, the targets as given, and the rest.
    pub fn project(&self) -> Result<(Matrix, Matrix, Projected)> {
        let sites = self.source.rows();
        let mut rows = Matrix::zeros(sites, self.source.columns());
        for (range, band) in rows.view_mut().into_bands(BLOCK_ROWS) {
            self.algebra.monitor.report("kernel matrix", range.start, sites)?;
            self.source.fill(range.start, band)?;
        }
        let mut tail = rows.block(0..sites, sites..sites + self.tail).to_matrix();
        let targets = rows.block(0..sites, sites + self.tail..rows.columns()).to_matrix();
        let mut matrix = rows.into_block(0..sites, 0..sites);

        let size = Some(matrix.max_abs()).filter(|&size| size != 0.0).unwrap_or(1.0);
        let balance: Vec<f64> =
            self.nuggets.iter().map(|nugget| (size + nugget).sqrt().recip()).collect();
        matrix.add_to_diagonal(|site| self.nuggets[site]);
        matrix.as_mut_slice().par_chunks_mut(sites).zip(&balance).for_each(|(row, own)| {
            row.iter_mut().zip(&balance).for_each(|(entry, other)| *entry *= own * other);
        });
        tail.scale_rows(&balance);
        let tail = factorize_tail(&tail)?;
        tail.rotate_symmetric(&mut matrix);

        let border = matrix.block(0..tail.rank(), 0..sites).to_matrix();
        let free = tail.rank()..sites;
        Ok((matrix.into_block(free.clone(), free), targets, Projected { balance, tail, border }))
    }

    pub fn solve(&self, solver: &dyn Solver) -> Result<SquareSolution> {
        let mut kept = None;
        // The matrix is made anew for each candidate, so that it can be factorized in place.
        let (factorization, mut diagnostics) = first_success(solver, 0, |_| {
            let (matrix, targets, projected) = self.project()?;
            let (within, right) = projected.split(targets);
            kept = Some((projected, within));
            let kind = if self.definite { SystemKind::Definite } else { SystemKind::Indefinite };
            let scales = vec![1.0; matrix.rows()];
            Ok(Some(System { matrix, right, scales, kind, algebra: self.algebra.clone() }))
        })?;
        let (projected, within) = kept.ok_or(Error::Empty { what: "sites" })?;
        diagnostics.rank += projected.tail.rank();
        diagnostics.columns += projected.tail.rank();
        let weights = self.assemble(&projected, within, factorization.solution());
        if !weights.is_finite() {
            return Err(Error::Overflow { what: "the weights".into() });
        }
        Ok(SquareSolution { weights, diagnostics, factorization, projected })
    }

    /// `w` from its `free` coordinates, and `c` from what they leave of the targets `within` the
    /// span of the tail.
    fn assemble(&self, projected: &Projected, mut within: Matrix, free: Matrix) -> Matrix {
        let Projected { balance, tail, border } = projected;
        let rotated = Matrix::zeros(tail.rank(), free.columns()).stacked(&free);
        self.algebra.multiply_add(within.view_mut(), -1.0, border.view(), rotated.view());
        let independent = Triangle::upper(tail.triangle().view()).solve(self.algebra, within);
        let mut weights = tail.unrotate_columns(&rotated);
        weights.scale_rows(balance);
        weights.stacked(&independent.scatter_rows(tail.order(), self.tail))
    }

    /// The coefficients to full precision. `None` if the system is too ill-conditioned for that.
    pub fn refine(&self, solution: &SquareSolution) -> Result<Option<Matrix>> {
        if solution.diagnostics.rank < solution.diagnostics.columns {
            return Ok(None);
        }
        let mut scales: Vec<f64> = solution.projected.balance.iter().map(|d| d.powi(-2)).collect();
        scales.resize(scales.len() + self.tail, 1.0);
        extended::refine(&solution.weights, &scales, |weights| {
            let (within, free) = solution.projected.split(self.residuals(weights)?);
            Ok(self.assemble(
                &solution.projected,
                within,
                solution.factorization.apply_inverse(free),
            ))
        })
    }

    /// `y - (K + N) w - P c`, computed in double-double.
    fn residuals(&self, weights: &Columns) -> Result<Matrix> {
        let (sites, unknowns) = (self.source.rows(), self.source.rows() + self.tail);
        let mut residuals = Vec::with_capacity(sites * weights.len());
        let mut site = 0;
        for_each_block(self.source, 0..sites, |block| {
            for row in block.iter_rows() {
                for (weights, &target) in weights.iter().zip(&row[unknowns..]) {
                    let mut residual = vector::vectorized(
                        #[inline(always)]
                        || Double::from(target).minus_dot(row, weights),
                    );
                    residual.add_product(-self.nuggets[site], weights[site]);
                    residuals.push(residual.round());
                }
                site += 1;
            }
            self.algebra.monitor.check()
        })?;
        Matrix::from_vec(sites, weights.len(), residuals)
    }
}

impl SquareSolution {
    /// For each of these `groups` of sites, the sum of its block of the inverse system. The sum of the
    /// group's weights over that is its residual in a fit without it (Rippa, 1999).
    pub fn precisions(&self, groups: &[Vec<usize>]) -> Vec<f64> {
        let mut indicators = Matrix::zeros(self.projected.balance.len(), groups.len());
        for (column, group) in groups.iter().enumerate() {
            group.iter().for_each(|&site| indicators[(site, column)] = 1.0);
        }
        let (_, free) = self.projected.split(indicators);
        self.factorization.inverse_forms(free)
    }

    /// The entries of the inverse system between these `rows` of it.
    pub fn inverse_block(&self, rows: &[usize], algebra: &Algebra) -> Matrix {
        let units = Matrix::identity(rows.len()).scatter_rows(rows, self.projected.balance.len());
        let (_, free) = self.projected.split(units);
        algebra.product(free.view().t(), self.factorization.apply_inverse(free.clone()).view())
    }
}

impl Projected {
    /// `Q' D right`: its rows within the span of the tail, and those in the null space.
    pub fn split(&self, mut right: Matrix) -> (Matrix, Matrix) {
        right.scale_rows(&self.balance);
        let rotated = self.tail.rotate_columns(&right);
        let (fixed, columns) = (self.tail.rank(), 0..right.columns());
        let within = rotated.block(0..fixed, columns.clone()).to_matrix();
        (within, rotated.into_block(fixed..right.rows(), columns))
    }
}
