//! Preconditioned conjugate gradients (Hestenes and Stiefel, 1952).

mod iteration;
mod low_rank;
mod ordering;
mod sparse;

use low_rank::LowRank;
use rbfnet_core::{Error, Matrix, Result};
use sparse::{Neighbors, SparseFactor};

use super::triangular::cholesky;
use crate::{Entries, Factorization, Form, Iterate, OperatorSystem, Solver, System};

/// Up to this many dimensions, a site's near neighbors tell nearly all that the other sites do.
const FEW_DIMENSIONS: usize = 3;
/// The vectors that the iteration holds for each target.
const VECTORS: usize = 10;

/// Conjugate gradients, which need only products with the matrix.
///
/// With a center on every row it takes memory in proportion to the rows, and in up to three
/// dimensions about such time too. With fewer centers it factorizes the normal equations of a sample,
/// and iterates over all rows with that as its preconditioner, as Falkon does (Rudi, Carratino and
/// Rosasco, 2017). It stops at the fit's tolerance, and needs a kernel that is definite with its tail.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Cg;

/// An approximation of the inverse of a system.
trait Preconditioner {
    /// The weights that about cancel this residual.
    fn apply(&self, residual: &[f64]) -> Vec<f64>;

    /// The variance that is typically left of a site, given its neighbors. Errors in the kernel must
    /// be well below that. Where it is not known, the first steps take whatever products are quickest.
    fn resolution(&self) -> f64 {
        f64::INFINITY
    }
}

/// For a system that is well conditioned as it is.
struct Identity;

impl Preconditioner for Identity {
    fn apply(&self, residual: &[f64]) -> Vec<f64> {
        residual.to_vec()
    }
}

impl Solver for Cg {
    fn name(&self) -> &str {
        "cg"
    }

    fn form(&self) -> Form {
        Form::Gram
    }

    fn factorize(&self, system: System) -> Result<Box<dyn Factorization>> {
        Ok(Box::new(cholesky(system, "the normal equations", 1)?))
    }

    fn operator_memory(&self, size: usize, dimension: usize, targets: usize) -> Option<u64> {
        let preconditioner = match dimension {
            ..=FEW_DIMENSIONS => SparseFactor::floats(Neighbors::in_dimension(dimension)),
            _ => LowRank::least_floats(),
        };
        let floats = (preconditioner + 2 * dimension + VECTORS * targets) as f64 * size as f64;
        Some((floats * size_of::<f64>() as f64) as u64)
    }

    fn solve_operator(&self, system: &OperatorSystem) -> Result<Iterate> {
        let Some(entries) = system.operator().entries() else {
            return iteration::solve(system, &Identity);
        };
        let matrix = SystemMatrix { entries, nuggets: system.nuggets() };
        let points = entries.points();
        if points.columns() > FEW_DIMENSIONS {
            return iteration::solve(system, &LowRank::new(matrix, system.tail(), system.algebra)?);
        }
        let neighbors = Neighbors::in_dimension(points.columns());
        let block = |sites: &[usize]| matrix.block(sites, sites);
        let factor = SparseFactor::new(points, system.tail(), neighbors, &block, system.monitor())?;
        iteration::solve(system, &factor)
    }
}

/// `K + N`.
#[derive(Clone, Copy)]
struct SystemMatrix<'a> {
    entries: &'a dyn Entries,
    nuggets: &'a [f64],
}

impl SystemMatrix<'_> {
    /// The `rows` and the `columns` are the same sites, or have none in common.
    fn block(self, rows: &[usize], columns: &[usize]) -> Result<Matrix> {
        let mut block = self.entries.block(rows, columns);
        if rows == columns {
            block.add_to_diagonal(|i| self.nuggets[rows[i]]);
        }
        let overflow = || Error::Overflow { what: "the system of equations".into() };
        Some(block).filter(Matrix::is_finite).ok_or_else(overflow)
    }
}
