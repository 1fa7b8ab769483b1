//! The square system that a solver is given.
//!
//! Kernel columns share one scale. Scaled singly, a center that no row activates would get a huge weight.

use std::sync::Arc;

use rbfnet_core::{Backend, EigenFactors, Matrix, Monitor, Result, SvdFactors};

use crate::dense::RANK_CUTOFF;
use crate::{Algebra, Form, Layout, Summary};

/// A square, finite, non-empty system for a [`Solver`](crate::Solver).
///
/// For least squares, `A` is the design matrix with the penalty's rows under it and its columns
/// scaled. Kernel columns share one scale; each other column has length 1.
#[derive(Debug, Clone)]
pub struct System {
    pub(crate) matrix: Matrix,
    pub(crate) right: Matrix,
    pub(crate) scales: Vec<f64>,
    pub(crate) kind: SystemKind,
    pub(crate) algebra: Algebra,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum SystemKind {
    LeastSquares,
    /// Least squares with a ridge that a search chose.
    Tuned,
    Definite,
    Indefinite,
}

impl System {
    /// The symmetric `A'A`, the upper triangular `R`, or a square system's symmetric `M`.
    pub fn matrix(&self) -> &Matrix {
        &self.matrix
    }

    /// Gives up the [`matrix`](Self::matrix), to be factorized in place.
    pub fn into_matrix(self) -> Matrix {
        self.matrix
    }

    /// `A'y`, `Q'y` or `b`, with a column for each target.
    pub fn right(&self) -> &Matrix {
        &self.right
    }

    /// What each column was divided by. A weight is the solution divided by its scale.
    pub fn scales(&self) -> &[f64] {
        &self.scales
    }

    /// Whether this is a square system whose matrix may have negative eigenvalues.
    pub fn is_indefinite(&self) -> bool {
        self.kind == SystemKind::Indefinite
    }

    /// The share of the largest singular value below which the built-in solvers see zero.
    pub fn rank_cutoff(&self) -> f64 {
        RANK_CUTOFF
    }

    /// The eigendecomposition of a symmetric [`matrix`](Self::matrix), largest size of value first.
    ///
    /// Unlike the backend's own, it is scaled, checked and retried if wrong, keeps to the memory limit,
    /// and can be cancelled.
    pub fn symmetric_eigen(&self) -> Result<EigenFactors> {
        self.algebra.symmetric_eigen(&self.matrix)
    }

    /// The SVD of the [`matrix`](Self::matrix), largest value first, guarded as
    /// [`symmetric_eigen`](Self::symmetric_eigen) is.
    pub fn svd(&self) -> Result<SvdFactors> {
        self.algebra.svd(&self.matrix)
    }

    /// The lower triangular `L` whose `L L'` is a symmetric [`matrix`](Self::matrix), made in parallel
    /// and checked, or [`Error::NotPositiveDefinite`](rbfnet_core::Error::NotPositiveDefinite).
    pub fn cholesky(&self) -> Result<Matrix> {
        self.algebra.cholesky(self.matrix.clone())
    }

    /// The backend that the user chose. Its own factorizations are not checked.
    pub fn backend(&self) -> &Arc<dyn Backend> {
        &self.algebra.backend
    }

    /// For reporting progress and noticing cancellation.
    pub fn monitor(&self) -> &Monitor {
        &self.algebra.monitor
    }

    pub(crate) fn is_square(&self) -> bool {
        matches!(self.kind, SystemKind::Definite | SystemKind::Indefinite)
    }

    /// A square system as the least-squares problem whose design matrix is `M`.
    pub(crate) fn as_least_squares(&self, form: Form) -> Result<Self> {
        let size = self.matrix.rows();
        self.algebra.reserve("a QR factorization", 4, size)?;
        let rows = self.matrix.beside(&self.right);
        let summary = Summary::of(&rows.view(), form, &self.algebra)?;
        drop(rows);
        let (matrix, right) = summary.split(Layout::kernels(size, 0));
        let (scales, algebra) = (self.scales.clone(), self.algebra.clone());
        Ok(Self { matrix, right, scales, kind: SystemKind::LeastSquares, algebra })
    }
}
