//! Sites that are left out with a hole around them.
//!
//! Among very many sites each has close neighbors, so leaving out one says nothing of the error under a cloud
//! or in a lake. How fast that grows with the distance is a guess of the kernel's, which holes put to the test.

use rayon::prelude::*;
use rbfnet_core::{Matrix, Random, Result, Sites};
use rbfnet_design::Locator;
use rbfnet_solvers::Algebra;

use super::{LeftOut, Problem};

/// A hole takes about this many sites at most, and at most one in this many of all.
const LARGEST_HOLE: f64 = 10_000.0;
const SITES_PER_HOLE: f64 = 10.0;

impl Problem<'_> {
    /// For a center on each of `all` sites. Each of the `sites` is kriged from those around its hole. The
    /// holes' sizes are spread evenly in their logarithm.
    pub fn in_holes(&self, all: &Sites, sites: &Sites, algebra: &Algebra) -> Result<LeftOut> {
        let locator = Locator::of_centers(self.basis);
        let points = self.basis.scaling().apply(sites.points.view());
        let largest = LARGEST_HOLE.min(all.len() as f64 / SITES_PER_HOLE);
        let mut random = Random::new(0);
        let sizes = Vec::from_iter((0..sites.len()).map(|_| largest.powf(random.uniform())));
        let left_out = |(i, size): (usize, &f64)| {
            algebra.monitor.check()?;
            let is_other =
                |site: usize| all.members[site].iter().all(|row| !sites.members[i].contains(row));
            let spacing = locator.around(points.row(i), 1, is_other).gap;
            let radius = spacing * size.powf(1.0 / points.columns() as f64) / 2.0;
            let rim = locator.beyond(points.row(i), radius, locator.enough(), is_other);
            let kriging = rim.kriging(&self.basis.radial(), |site| self.ridge / all.weights[site]);
            let residual = |(j, offset): (usize, &f64)| {
                let terms = rim.sites.iter().zip(&kriging.weights);
                let terms = terms.map(|(&site, weight)| weight * (all.targets[(site, j)] - offset));
                sites.targets[(i, j)] - offset - terms.sum::<f64>()
            };
            Ok((Vec::from_iter(self.offsets.iter().enumerate().map(residual)), kriging.variance))
        };
        let (residuals, variances): (Vec<_>, _) =
            sizes.par_iter().enumerate().map(left_out).collect::<Result<_>>()?;
        Ok(LeftOut { residuals: Matrix::from_rows(&residuals)?, variances, local_share: 1.0 })
    }
}
