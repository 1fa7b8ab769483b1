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

/// The condition reported is that of the Cholesky factor to this `power`.
#[cfg(any(feature = "normal", feature = "cg"))]
pub(super) fn cholesky(
    system: crate::System,
    what: &'static str,
    power: i32,
) -> rbfnet_core::Result<TriangularFactor> {
    use rbfnet_core::Error;

    let crate::System { matrix, right, algebra, .. } = system;
    let limit = crate::dense::RANK_CUTOFF.sqrt().recip().powi(power);
    let lower = algebra.cholesky(matrix).map_err(|error| match error {
        Error::NotPositiveDefinite => Error::IllConditioned { what, condition: limit },
        other => other,
    })?;
    let triangle = Triangle::lower(lower.view());
    let condition = triangle.condition(&algebra).powi(power);
    if condition >= limit {
        return Err(Error::IllConditioned { what, condition });
    }
    let solution = triangle.t().solve(&algebra, triangle.solve(&algebra, right));
    Ok(TriangularFactor { order: (0..lower.rows()).collect(), lower, solution, condition, algebra })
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

    fn inverse_forms(&self, right: Matrix) -> Vec<f64> {
        let lower = Triangle::lower(self.lower.view());
        lower.solve(&self.algebra, right.select_rows(&self.order)).column_squares()
    }

    fn inverse_root(&self) -> Option<Matrix> {
        let inverse = Triangle::lower(self.lower.view()).t().inverse(&self.algebra);
        Some(inverse.scatter_rows(&self.order, self.solution.rows()))
    }
}
