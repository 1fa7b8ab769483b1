//! Leaving out sites with all their derivatives, from the factors of a fit to all.
//!
//! The residuals of a block of rows without it are `inv(B) r`. In a square system, `B` is its block of the inverse and
//! `r` are its weights. In least squares, `B` is the identity less its leverages, and `r` are its residuals.

use rbfnet_core::{Matrix, Result, RowSource};
use rbfnet_solvers::Algebra;

use super::Equations;
use crate::descend::unless_broken;
use crate::study::less;
use crate::{Factors, LeftOut};

/// Small blocks are taken together, up to this many rows.
const BATCH_ROWS: usize = 256;
/// A larger block would cost more than the fit.
const MOST_ROWS: usize = 4000;

impl Equations<'_> {
    /// Each site's value in a fit without its block, given the `weights` and `factors` of the fit to all. The `blocks`
    /// hold every site once. `None` if the others do not determine some block, or if one is too large.
    pub fn left_out(
        &self,
        weights: &Matrix,
        factors: &Factors,
        blocks: &[Vec<usize>],
        algebra: &Algebra,
    ) -> Result<Option<LeftOut>> {
        let count = self.sites.len();
        let rows_of = |sites: &[usize]| {
            let slopes =
                sites.iter().flat_map(|&site| self.slopes.at(site)).map(|slope| count + slope);
            Vec::from_iter(sites.iter().copied().chain(slopes))
        };
        let rows = Vec::from_iter(blocks.iter().map(|sites| rows_of(sites)));
        let largest = rows.iter().map(Vec::len).max().unwrap_or(1);
        if largest > MOST_ROWS {
            return Ok(None);
        }
        let root = match factors {
            Factors::LeastSquares(factors) => factors.0.inverse_root(&factors.1)?,
            _ => Matrix::default(),
        };
        let mut all = LeftOut {
            residuals: Matrix::zeros(count, 1),
            variances: vec![0.0; count],
            local_share: 1.0,
        };
        let at_once = BATCH_ROWS.div_ceil(largest);
        for (done, (blocks, rows)) in blocks.chunks(at_once).zip(rows.chunks(at_once)).enumerate() {
            algebra.monitor.report("measuring the error", done * at_once, count)?;
            let batch = rows.concat();
            let (precisions, right) = match factors {
                Factors::Square(solution) => {
                    (solution.inverse_block(&batch, algebra), weights.select_rows(&batch))
                }
                _ => self.of_least_squares(&batch, weights, &root, algebra)?,
            };
            let mut start = 0;
            for (sites, rows) in blocks.iter().zip(rows) {
                let own = start..start + rows.len();
                start = own.end;
                let units = Matrix::from_fn(rows.len(), sites.len(), |i, j| f64::from(i == j));
                let right = right.view().row_range(own.clone()).to_matrix().beside(&units);
                let solved =
                    algebra.solve_definite(precisions.block(own.clone(), own).to_matrix(), right);
                let Some(solved) = unless_broken(solved)? else { return Ok(None) };
                for (i, &site) in sites.iter().enumerate() {
                    let (residual, variance, weight) =
                        (solved[(i, 0)], solved[(i, 1 + i)], self.weights[site]);
                    let (residual, variance) = match factors {
                        Factors::Square(_) => (residual, variance - self.noise.ridge / weight),
                        _ => (residual / weight.sqrt(), (variance - 1.0) / weight),
                    };
                    (all.residuals[(site, 0)], all.variances[site]) = (residual, variance.max(0.0));
                }
            }
        }
        Ok(all.residuals.is_finite().then_some(all))
    }

    /// What each site is predicted to be when it alone is left out.
    pub(super) fn predicted_without_each(
        &self,
        weights: &Matrix,
        factors: &Factors,
        algebra: &Algebra,
    ) -> Result<Option<Matrix>> {
        let each = Vec::from_iter((0..self.sites.len()).map(|site| vec![site]));
        let left_out = self.left_out(weights, factors, &each, algebra)?;
        Ok(left_out.map(|it| less(&self.sites.targets, &it.residuals)))
    }

    /// `B` and `r` of these `rows`, given a `root` of the inverse of the normal equations.
    fn of_least_squares(
        &self,
        rows: &[usize],
        weights: &Matrix,
        root: &Matrix,
        algebra: &Algebra,
    ) -> Result<(Matrix, Matrix)> {
        let (source, unknowns) = (self.rows(true), self.basis.columns());
        let mut filled = Matrix::zeros(rows.len(), unknowns + 1);
        let mut start = 0;
        for run in rows.chunk_by(|a, b| a + 1 == *b) {
            source.fill(run[0], filled.block_mut(start..start + run.len(), 0..unknowns + 1))?;
            start += run.len();
        }
        let design = filled.block(0..rows.len(), 0..unknowns);
        let mut residuals = filled.block(0..rows.len(), unknowns..unknowns + 1).to_matrix();
        algebra.multiply_add(residuals.view_mut(), -1.0, design, weights.view());
        let (whitened, mut freedom) =
            (algebra.product(design, root.view()), Matrix::identity(rows.len()));
        algebra.multiply_add(freedom.view_mut(), -1.0, whitened.view(), whitened.view().t());
        Ok((freedom, residuals))
    }
}
