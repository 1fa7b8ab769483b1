//! Householder QR.

use rbfnet_core::{Error, Result};

use super::triangular::TriangularFactor;
use crate::dense::RANK_CUTOFF;
use crate::{Factorization, Form, PivotedQr, Solver, System, Triangle};

/// Solves `R w = Q'y`, in `2 N K²` flops for `N` rows and `K` columns (Golub, 1965).
///
/// If the columns are dependent, pivoting picks an independent set and the others get weight zero:
/// a basic solution.
#[derive(Debug, Clone, Copy, Default)]
pub struct Qr {
    pub(super) needs_full_rank: bool,
}

impl Solver for Qr {
    fn name(&self) -> &str {
        "qr"
    }

    fn form(&self) -> Form {
        Form::Triangular
    }

    fn factorize(&self, system: System) -> Result<Box<dyn Factorization>> {
        let System { mut matrix, mut right, algebra, .. } = system;
        let columns = matrix.rows();
        let condition = Triangle::upper(matrix.view()).condition(&algebra);
        let mut order: Vec<usize> = (0..columns).collect();

        // Pivoting is slow, and changes nothing at full rank.
        if condition * RANK_CUTOFF >= 1.0 {
            if self.needs_full_rank {
                return Err(Error::IllConditioned { what: "QR at full rank", condition });
            }
            let negligible = RANK_CUTOFF * Triangle::upper(matrix.view()).norm(&algebra);
            let pivoted = PivotedQr::new(matrix.transposed(), negligible, &algebra.monitor)?;
            right =
                pivoted.rotate_columns(&right).into_block(0..pivoted.rank(), 0..right.columns());
            (matrix, order) = (pivoted.triangle(), pivoted.order().to_vec());
        }

        let solution =
            Triangle::upper(matrix.view()).solve(&algebra, right).scatter_rows(&order, columns);
        matrix.transpose_square();
        Ok(Box::new(TriangularFactor { lower: matrix, order, solution, condition, algebra }))
    }
}
