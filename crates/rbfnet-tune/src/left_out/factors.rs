//! Leave-one-out residuals, from the factorization that gave a fit's weights.
//!
//! The residual of a site of a square system is its weight over its entry on the diagonal of the
//! inverse (Rippa, 1999). An iteration gives no inverse, so there that entry comes from the neighbors.
//! In least squares, it is the site's residual over one less its leverage.

use rayon::prelude::*;
use rbfnet_core::{Matrix, Result, Sites, vector};
use rbfnet_design::{Basis, Locator};
use rbfnet_solvers::{Algebra, LeastSquares, LeastSquaresSolution, SquareSolution};

use super::alone::{are_alone, count_as_typical};

/// A site whose leverage is this close to 1 has no residual to speak of.
pub(crate) const LEAST_FREEDOM: f64 = 1e-10;
const BLOCK_SITES: usize = 256;
/// Fewer sites than this cannot show how far local precisions fall short of the exact ones.
const FEWEST_TO_CORRECT: usize = 500;

/// What a solve leaves behind, from which left-out residuals and error bars are made.
#[doc(hidden)]
pub enum Factors {
    LeastSquares(Box<(LeastSquares, LeastSquaresSolution)>),
    Square(Box<SquareSolution>),
    /// Of least squares in the stable basis: a `B`, with a row for each column of the design matrix, whose `B B'`
    /// stands for `(A'A)^-1`.
    Root(Matrix),
    /// An interpolant in the stable basis has no weights of its sites, which a left-out residual is made from.
    Lacking,
    /// An iteration on a square system leaves none. It may leave a noisy but unbiased estimate of the
    /// diagonal of the inverse.
    None {
        inverse_diagonal: Option<Vec<f64>>,
    },
}

/// A fit that has been solved.
#[doc(hidden)]
pub struct Problem<'a> {
    pub basis: &'a Basis,
    pub ridge: f64,
    /// What was taken off each target.
    pub offsets: &'a [f64],
    /// A row for each column of the design matrix.
    pub weights: &'a Matrix,
    pub factors: &'a Factors,
}

/// Some sites, each in a fit without it.
#[doc(hidden)]
pub struct LeftOut {
    pub residuals: Matrix,
    /// What the error bars of such a fit would be made of, at each site: the kriging variance of a
    /// square system, or else the leverage.
    pub variances: Vec<f64>,
    /// The share of the exact precisions that those of neighborhoods come to.
    pub local_share: f64,
}

impl Problem<'_> {
    /// For a center on each of `all` sites. Each of the `sites` to leave out is one of the `groups` of them.
    pub fn of_square(
        &self,
        all: &Sites,
        sites: &Sites,
        groups: &[Vec<usize>],
        algebra: &Algebra,
    ) -> Result<LeftOut> {
        let mut precisions = Vec::new();
        if let Factors::Square(solution) = self.factors {
            for block in groups.chunks(2 * BLOCK_SITES) {
                algebra.monitor.report("measuring the error", precisions.len(), groups.len())?;
                precisions.extend(solution.precisions(block));
            }
        } else {
            precisions = self.local_precisions(all, sites, groups, algebra)?;
        }
        let local_share = self.local_share(groups, &precisions);
        let mut residuals = Matrix::from_fn(groups.len(), self.offsets.len(), |i, j| {
            let weight: f64 = groups[i].iter().map(|&site| self.weights[(site, j)]).sum();
            weight * local_share / precisions[i]
        });
        let alone = are_alone(&self.basis.tail, all.points.view(), sites.points.view(), algebra)?;
        count_as_typical(&mut residuals, &alone);
        let variance = |i: usize| match alone[i] {
            true => 0.0,
            false => (local_share / precisions[i] - self.ridge / sites.weights[i]).max(0.0),
        };
        let variances = (0..groups.len()).map(variance).collect();
        Ok(LeftOut { residuals, variances, local_share })
    }

    /// The kriging variance at each of some `sites`, from its nearest among `all` that it is not `apart` from.
    pub fn variances_apart(
        &self,
        all: &Sites,
        sites: &Sites,
        apart: impl Fn(usize, usize) -> bool + Sync,
        algebra: &Algebra,
    ) -> Result<Vec<f64>> {
        algebra.monitor.report("measuring the error", 0, 1)?;
        let locator = Locator::of_centers(self.basis);
        let points = self.basis.scaling().apply(sites.points.view());
        let variance = |i: usize| {
            algebra.monitor.check()?;
            let others = locator.around(points.row(i), locator.enough(), |site| !apart(i, site));
            Ok(others.kriging(&self.basis.radial(), |site| self.ridge / all.weights[site]).variance)
        };
        (0..sites.len()).into_par_iter().map(variance).collect()
    }

    /// Approximates each group's left-out precision from its nearest other sites. The result is slightly
    /// too low.
    fn local_precisions(
        &self,
        all: &Sites,
        sites: &Sites,
        groups: &[Vec<usize>],
        algebra: &Algebra,
    ) -> Result<Vec<f64>> {
        let variances =
            self.variances_apart(all, sites, |i, site| groups[i].contains(&site), algebra)?;
        Ok(variances
            .iter()
            .zip(&sites.weights)
            .map(|(it, weight)| (it + self.ridge / weight).recip())
            .collect())
    }

    /// What share of the exact precisions these are on average, where an iteration has measured that.
    fn local_share(&self, groups: &[Vec<usize>], precisions: &[f64]) -> f64 {
        let Factors::None { inverse_diagonal: Some(diagonal) } = self.factors else { return 1.0 };
        let singles = groups.iter().zip(precisions).filter(|(group, _)| group.len() == 1);
        let ratios =
            Vec::from_iter(singles.map(|(group, precision)| diagonal[group[0]] / precision));
        if ratios.len() < FEWEST_TO_CORRECT {
            return 1.0;
        }
        crate::validation::mean(&ratios).max(1.0).recip()
    }

    /// For fewer centers than sites. `None` if the sites that alone determine a weight are
    /// more than the tail has terms.
    pub fn of_least_squares(&self, sites: &Sites, algebra: &Algebra) -> Result<Option<LeftOut>> {
        let root = match self.factors {
            Factors::LeastSquares(factors) => factors.0.inverse_root(&factors.1)?,
            Factors::Root(root) => root.clone(),
            _ => return Ok(None),
        };
        let mut residuals = Matrix::zeros(sites.len(), self.offsets.len());
        let (mut variances, mut alone) = (Vec::new(), Vec::new());
        for (range, mut band) in residuals.view_mut().into_bands(2 * BLOCK_SITES) {
            algebra.monitor.report("measuring the error", range.start, sites.len())?;
            let design = self.basis.matrix(sites.points.view().row_range(range.clone()));
            let fitted = algebra.product(design.view(), self.weights.view());
            let whitened = algebra.product(design.view(), root.view());
            for (i, site) in range.enumerate() {
                let leverage = vector::dot(whitened.row(i), whitened.row(i));
                let freedom = 1.0 - sites.weights[site] * leverage;
                alone.push(freedom < LEAST_FREEDOM);
                for (j, residual) in band.row_mut(i).iter_mut().enumerate() {
                    *residual =
                        (sites.targets[(site, j)] - self.offsets[j] - fitted[(i, j)]) / freedom;
                }
                variances.push(if alone[site] { 0.0 } else { leverage / freedom });
            }
        }
        count_as_typical(&mut residuals, &alone);
        let is_sound = alone.iter().filter(|&&it| it).count() < self.basis.tail.len().max(1);
        Ok(is_sound.then_some(LeftOut { residuals, variances, local_share: 1.0 }))
    }
}
