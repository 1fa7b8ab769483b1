//! Leave-one-out for a center on every site.
//!
//! With `E E'` the inverse of the weighted square system, the residual of a site left out is its
//! entry of `E E' y` over its diagonal entry of `E E'` (Rippa, 1999). Nothing cancels in that.

use rbfnet_core::{Matrix, Result, Sites};
use rbfnet_design::Basis;
use rbfnet_solvers::{Algebra, Penalty, Triangle};

use crate::neighborhoods::Influence;

/// The least ridge of a square system, as a share of its norm. Cholesky fails not far below it.
pub(crate) const LEAST_SQUARE_RIDGE: f64 = 1e-14;

/// The residuals of some sites in fits without them.
pub(crate) struct LeftOut {
    /// Each without itself.
    pub single: Matrix,
    /// Each without its whole neighborhood, if those were given and the others can make a fit.
    pub grouped: Option<Matrix>,
    /// `E' y` of a square system. Its mean square is the variance of the signal that the kernel implies.
    pub whitened: Option<Matrix>,
}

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

    /// The left-out residuals at one ridge, by Cholesky: many times faster than a whole path.
    pub fn left_out(
        &self,
        ridge: f64,
        groups: Option<&[usize]>,
        algebra: &Algebra,
    ) -> Result<LeftOut> {
        let mut matrix = self.system.matrix().cloned().unwrap_or_default();
        matrix.add_to_diagonal(|_| ridge);
        let root = self
            .system
            .expand_rows(Triangle::lower(algebra.cholesky(matrix)?.view()).inverse(algebra));
        let whitened = algebra.product(root.view(), self.targets.view());
        let mut single = algebra.product(root.view().t(), whitened.view());
        let grouped = groups.and_then(|groups| {
            let influence = Influence { root: root.view().t(), is_square: true, right: &single };
            influence.without_groups(groups, &self.roots, algebra)
        });
        let diagonal = root.column_squares().into_iter().zip(&self.roots);
        single.scale_rows(&Vec::from_iter(diagonal.map(|(entry, root)| (entry * root).recip())));
        Ok(LeftOut { single, grouped, whitened: Some(whitened) })
    }
}
