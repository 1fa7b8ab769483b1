//! Preconditioned conjugate gradients (Hestenes and Stiefel, 1952).

mod iteration;
mod low_rank;
mod ordering;
mod sparse;

use low_rank::LowRank;
use rbfnet_core::{Error, Matrix, Random, Result, vector};
use sparse::{Neighbors, SparseFactor};

use super::triangular::cholesky;
use crate::dense::spectral_radius;
use crate::{Algebra, Entries, Factorization, Form, Iterate, OperatorSystem, Solver, System};

/// Up to this many dimensions, a site's near neighbors tell nearly all that the other sites do.
const FEW_DIMENSIONS: usize = 3;
/// The vectors that the iteration holds for each target.
const VECTORS: usize = 10;
/// The norm of a system is estimated on this many of its sites.
const NORM_SITES: usize = 256;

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
            return matrix.solve(system, &LowRank::new(matrix, system.tail(), system.algebra)?);
        }
        let neighbors = Neighbors::in_dimension(points.columns());
        let block = |sites: &[usize]| matrix.block(sites, sites);
        let factor = SparseFactor::new(points, system.tail(), neighbors, &block, system.monitor())?;
        matrix.solve(system, &factor)
    }
}

/// `K + N`.
#[derive(Clone, Copy)]
struct SystemMatrix<'a> {
    entries: &'a dyn Entries,
    nuggets: &'a [f64],
}

impl SystemMatrix<'_> {
    fn solve(
        self,
        system: &OperatorSystem,
        preconditioner: &dyn Preconditioner,
    ) -> Result<Iterate> {
        let iterate = iteration::solve(system, preconditioner)?;
        Ok(Iterate { condition: self.condition(system.algebra, preconditioner)?, ..iterate })
    }

    /// An estimate from below. The steps tell nothing of it, since they see only the preconditioned system. So
    /// the norm is that of a block, and the inverse's is the growth of a random vector under the preconditioner.
    fn condition(self, algebra: &Algebra, preconditioner: &dyn Preconditioner) -> Result<f64> {
        let (size, mut random) = (self.nuggets.len(), Random::new(0));
        let sites = random.subset(size, NORM_SITES);
        let block = self.block(&sites, &sites)?;
        let norm = spectral_radius(sites.len(), |x| algebra.product(block.view(), x.view()));
        let once = preconditioner.apply(&Vec::from_iter((0..size).map(|_| random.uniform() - 0.5)));
        Ok((norm * vector::norm(&preconditioner.apply(&once)) / vector::norm(&once)).max(1.0))
    }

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
