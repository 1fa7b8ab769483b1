//! The Cholesky factorization, in place and in parallel.
//!
//! Unlike a backend's own, it gives the same bits on any number of threads, and can be cancelled.

use rayon::prelude::*;
use rbfnet_core::{Error, Matrix, Result};

use super::{Algebra, BAND, Triangle, random_probes};

/// The backend factorizes diagonal blocks of this size; products do the rest.
const BLOCK: usize = 256;

impl Algebra {
    /// The lower triangular `L` with `L L' = matrix`, of which only the lower triangle is read.
    pub fn cholesky(&self, mut matrix: Matrix) -> Result<Matrix> {
        let size = matrix.rows();
        for start in (0..size).step_by(BLOCK) {
            self.monitor.report("Cholesky factorization", start, size)?;
            let (block, below) = (start..size.min(start + BLOCK), size.min(start + BLOCK)..size);
            let corner =
                self.cholesky_block(matrix.block(block.clone(), block.clone()).to_matrix())?;
            matrix.block_mut(block.clone(), block.clone()).copy_from(corner.view());

            let panel = matrix.block_mut(below.clone(), block.clone());
            panel.into_bands(BAND).into_par_iter().for_each(|(_, mut band)| {
                let solved =
                    Triangle::lower(corner.view()).solve(self, band.view().t().to_matrix());
                band.copy_from(solved.view().t());
            });

            // The panel waits in its mirror image above the diagonal, which saves the memory of a copy.
            let (above, mut rest) = matrix.view_mut().split_rows(block.end);
            let mut mirror = above.into_block(block.clone(), below.clone());
            mirror.copy_from(rest.column_range(block.clone()).view().t());
            self.add_outer(rest.column_range(below), -1.0, mirror.view().t());
            (0..block.len()).for_each(|row| mirror.row_mut(row).fill(0.0));
        }
        Ok(matrix)
    }

    /// `matrix^-1 right`, for a positive definite `matrix`.
    pub fn solve_definite(&self, matrix: Matrix, right: Matrix) -> Result<Matrix> {
        let lower = self.cholesky(matrix)?;
        let lower = Triangle::lower(lower.view());
        Ok(lower.t().solve(self, lower.solve(self, right)))
    }

    fn cholesky_block(&self, mut block: Matrix) -> Result<Matrix> {
        block.mirror_lower();
        if !block.is_finite() {
            return Err(Error::NotPositiveDefinite);
        }
        let mut lower = self.backend.cholesky(block.clone())?;
        let size = block.rows();
        self.verify("Cholesky factorization", (lower.rows(), lower.columns()) == (size, size))?;
        (0..size).for_each(|row| lower.row_mut(row)[row + 1..].fill(0.0));

        let probes = random_probes(size, 1);
        let rebuilt =
            self.product(lower.view(), self.product(lower.view().t(), probes.view()).view());
        let scale = block.max_abs() * (size as f64).sqrt();
        self.verify("Cholesky factorization", self.reproduces(&block, &probes, rebuilt, scale))?;
        Ok(lower)
    }
}
