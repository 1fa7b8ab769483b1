//! The dense linear algebra that solvers are written over.

use crate::{Matrix, MatrixView, MatrixViewMut, Result};

/// A linear algebra library.
///
/// A backend returns raw factors. Scaling, rank decisions, threads and the checking of results are
/// shared code, so a backend is given only finite, non-empty matrices, and should work on the
/// calling thread. Check one with `rbfnet::conformance::backend`.
#[auto_impl::auto_impl(Box, Arc)]
pub trait Backend: Send + Sync {
    /// The name shown in reports.
    fn name(&self) -> &str;

    /// Adds `factor * left * right` to `out`.
    fn multiply_add(&self, out: MatrixViewMut, factor: f64, left: MatrixView, right: MatrixView);

    /// As [`multiply_add`](Self::multiply_add) for a square `out` of which only the lower triangle
    /// matters. Override it to save half of the work.
    fn multiply_add_lower(
        &self,
        out: MatrixViewMut,
        factor: f64,
        left: MatrixView,
        right: MatrixView,
    ) {
        self.multiply_add(out, factor, left, right);
    }

    /// The lower triangular `L` with `L L' = symmetric`, or
    /// [`Error::NotPositiveDefinite`](crate::Error::NotPositiveDefinite). What the result holds
    /// above its diagonal is ignored.
    fn cholesky(&self, symmetric: Matrix) -> Result<Matrix>;

    /// The LU factorization with row pivoting. A singular matrix may give an error or useless
    /// factors.
    fn lu(&self, square: Matrix) -> Result<LuFactors>;

    /// The singular value decomposition of a square matrix, in any order.
    fn svd(&self, square: &Matrix) -> Result<SvdFactors>;

    /// The eigendecomposition of a symmetric matrix, in any order.
    fn symmetric_eigen(&self, symmetric: &Matrix) -> Result<EigenFactors>;
}

/// `A[order] = L U`.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct LuFactors {
    /// `U` on and above the diagonal, and below it `L`, whose own diagonal is all ones.
    pub packed: Matrix,
    /// The row of `A` that each row of `L U` is.
    pub order: Vec<usize>,
}

impl LuFactors {
    /// Gathers the factors.
    pub fn new(packed: Matrix, order: Vec<usize>) -> Self {
        Self { packed, order }
    }
}

/// `A = U diag(values) V'`.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SvdFactors {
    /// `U'`: each row is a left singular vector.
    pub left: Matrix,
    /// The singular values.
    pub values: Vec<f64>,
    /// `V'`: each row is a right singular vector.
    pub right: Matrix,
}

impl SvdFactors {
    /// Gathers the factors.
    pub fn new(left: Matrix, values: Vec<f64>, right: Matrix) -> Self {
        Self { left, values, right }
    }
}

/// `A = V diag(values) V'`.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct EigenFactors {
    /// The eigenvalues.
    pub values: Vec<f64>,
    /// `V'`: each row is an eigenvector.
    pub vectors: Matrix,
}

impl EigenFactors {
    /// Gathers the factors.
    pub fn new(values: Vec<f64>, vectors: Matrix) -> Self {
        Self { values, vectors }
    }
}

impl std::fmt::Debug for dyn Backend {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.name())
    }
}
