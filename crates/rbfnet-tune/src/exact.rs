//! Leave-one-out for a center on every site.
//!
//! With `E E'` the inverse of the weighted square system, the residual of a site left out is its
//! entry of `E E' y` over its diagonal entry of `E E'` (Rippa, 1999). Nothing cancels in that.

use rbfnet_core::{Matrix, Result, Sites};
use rbfnet_design::Basis;
use rbfnet_solvers::{Algebra, Penalty, Triangle};

/// The weighted kernel matrix of some sites, on the null space of their tail.
pub(crate) struct Exact {
    system: Penalty,
    /// The square roots of the sites' weights.
    pub roots: Vec<f64>,
    /// The targets times those.
    pub targets: Matrix,
    /// A bound on the matrix's eigenvalues, to which its rounding errors are in proportion.
    pub norm: f64,
}

impl Exact {
    pub fn new(basis: &Basis, sites: &Sites) -> Result<Self> {
        let roots: Vec<f64> = sites.weights.iter().map(|weight| weight.sqrt()).collect();
        let mut matrix = basis.activations(sites.points.view());
        let mut tail = basis.tail.matrix(sites.points.view());
        let mut targets = sites.targets.clone();
        matrix.scale_columns(&roots);
        [&mut matrix, &mut tail, &mut targets].into_iter().for_each(|rows| rows.scale_rows(&roots));
        let norm = Penalty::norm(&matrix);
        Ok(Self { system: Penalty::kernel(matrix, Some(&tail))?, roots, targets, norm })
    }

    /// The eigenvalues, and the eigenvectors as columns with a row for each site.
    pub fn eigen(&self, algebra: &Algebra) -> Result<(Vec<f64>, Matrix)> {
        match self.system.matrix().filter(|matrix| matrix.rows() > 0) {
            Some(matrix) => algebra
                .symmetric_eigen(matrix)
                .map(|eigen| (eigen.values, self.system.expand_rows(eigen.vectors).transposed())),
            None => Ok((Vec::new(), Matrix::zeros(self.roots.len(), 0))),
        }
    }

    /// The leave-one-out residuals at one ridge, by Cholesky: many times faster than a whole path.
    pub fn residuals(&self, ridge: f64, algebra: &Algebra) -> Result<Matrix> {
        let mut matrix = self.system.matrix().cloned().unwrap_or_default();
        matrix.add_to_diagonal(|_| ridge);
        let root = self
            .system
            .expand_rows(Triangle::lower(algebra.cholesky(matrix)?.view()).inverse(algebra));
        let mut residuals = algebra
            .product(root.view().t(), algebra.product(root.view(), self.targets.view()).view());
        let diagonal = root.column_squares().into_iter().zip(&self.roots);
        residuals.scale_rows(&Vec::from_iter(diagonal.map(|(entry, root)| (entry * root).recip())));
        Ok(residuals)
    }
}
