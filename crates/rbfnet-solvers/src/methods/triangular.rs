//! What Cholesky and QR both end with: a triangle over some of the columns.

use rbfnet_core::Matrix;

use crate::{Algebra, Factorization, Triangle};

/// `R'R = A'A` on the columns in `order`, or `R'R = M`.
pub(super) struct TriangularFactor {
    /// `R'`.
    pub lower: Matrix,
    pub order: Vec<usize>,
    pub solution: Matrix,
    pub condition: f64,
    pub algebra: Algebra,
}

impl Factorization for TriangularFactor {
    fn solution(&self) -> Matrix {
        self.solution.clone()
    }

    fn rank(&self) -> usize {
        self.order.len()
    }

    fn condition(&self) -> f64 {
        self.condition
    }

    fn apply_inverse(&self, right: Matrix) -> Matrix {
        let lower = Triangle::lower(self.lower.view());
        let half = lower.solve(&self.algebra, right.select_rows(&self.order));
        lower.t().solve(&self.algebra, half).scatter_rows(&self.order, right.rows())
    }

    fn inverse_root(&self) -> Option<Matrix> {
        let inverse = Triangle::lower(self.lower.view()).t().inverse(&self.algebra);
        Some(inverse.scatter_rows(&self.order, self.solution.rows()))
    }
}
