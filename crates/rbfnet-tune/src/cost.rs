//! What each step of a search costs in arithmetic and in memory, from its sizes alone.
//!
//! A flop here is one of a large matrix product. Work that runs slower than that counts as more.

use crate::left_out::path::RIDGE_COLUMNS;
use crate::left_out::spectrum::RIDGES;

/// What one kernel value costs, with the passes that scale and copy it.
const KERNEL_VALUE: f64 = 60.0;
/// What a distance costs, and what each feature adds to that.
const DISTANCE: f64 = 16.0;
const COORDINATE: f64 = 3.0;
/// An eigendecomposition of size `n` costs this many times `n³`.
const EIGENDECOMPOSITION: f64 = 12.0;
/// What an entry costs in a pass that is not a matrix product.
const SCALAR_PASS: f64 = 30.0;
/// The copies of a center's coordinates that a basis and its maker hold.
const CENTER_COPIES: f64 = 5.0;
/// The passes over its rows that k-means typically makes, and the rows that it takes for a center.
const K_MEANS_PASSES: f64 = 10.0;
const K_MEANS_ROWS: f64 = 512.0;

/// The price of some work.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Cost {
    pub flops: f64,
    /// The most numbers that it holds at once.
    pub floats: f64,
}

impl Cost {
    pub const NONE: Self = Self { flops: 0.0, floats: 0.0 };

    /// The same work `count` times over, each in the memory of the last.
    pub fn times(self, count: usize) -> Self {
        Self { flops: self.flops * count as f64, ..self }
    }

    /// This work, and then the other.
    pub fn then(self, other: Self) -> Self {
        Self { flops: self.flops + other.flops, floats: self.floats.max(other.floats) }
    }

    /// The same work, where its memory is bounded by other means.
    pub fn in_any_memory(self) -> Self {
        Self { floats: 0.0, ..self }
    }
}

/// The sizes that all steps of a search share. In the formulas, `n` counts sites and `k` centers.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Dimensions {
    pub features: f64,
    pub outputs: f64,
    /// The terms of the tail.
    pub terms: f64,
}

impl Dimensions {
    /// One value, gradient and step of the marginal likelihood.
    pub fn likelihood(&self, sites: usize) -> Cost {
        let n = sites as f64;
        Cost {
            flops: n * n * (n + 4.0 * (SCALAR_PASS + self.outputs)) + 2.0 * self.activations(n, n),
            floats: 5.0 * n * n + 2.0 * self.basis(n) + 4.0 * n * self.outputs,
        }
    }

    /// Leave-one-out at one ridge, with a center on each site.
    pub fn square_inverse(&self, sites: usize) -> Cost {
        let n = sites as f64;
        Cost {
            flops: n * n * (n + 4.0 * (self.outputs + self.terms)) + self.activations(n, n),
            floats: 4.0 * n * n + self.basis(n) + 4.0 * n * self.outputs,
        }
    }

    /// The weights of a center on each site, and their training error.
    pub fn square_fit(&self, sites: usize) -> Cost {
        let n = sites as f64;
        Cost {
            flops: n.powi(3) / 3.0 + 2.0 * self.distances(n, n),
            floats: n * (n + 4.0 * (self.outputs + self.terms)) + self.basis(n),
        }
    }

    /// Leave-one-out at every ridge, for any basis. All sites count as in flight at once.
    pub fn least_squares_path(&self, sites: usize, centers: usize) -> Cost {
        let n = sites as f64;
        let k = centers as f64 + self.terms;
        let summary = (k + self.outputs).powi(2);
        let passes = 2.0 * n * summary + 4.0 * n * k * k + 3.0 * self.activations(n, k);
        let blocks = 2.0 * n * (k + self.ridge_columns()) + k * self.ridge_columns();
        Cost {
            flops: passes + (EIGENDECOMPOSITION + 4.0) * k.powi(3) + self.all_ridges(n, k),
            floats: 12.0 * summary + blocks + self.basis(k),
        }
    }

    /// A Gram matrix, and about three Cholesky factorizations of it.
    pub fn holdout(&self, sites: usize, centers: usize) -> Cost {
        let n = sites as f64;
        let k = centers as f64;
        let summary = (k + self.terms + self.outputs).powi(2);
        Cost {
            flops: (n + k) * summary + 2.0 * self.distances(n, k),
            floats: 4.0 * summary + self.basis(k),
        }
    }

    /// The weights of a least-squares fit, which may need QR.
    pub fn least_squares_fit(&self, rows: usize, centers: usize) -> Cost {
        let gram = self.holdout(rows, centers);
        Cost { flops: 2.0 * gram.flops - 3.0 * self.distances(rows as f64, centers as f64), ..gram }
    }

    /// Forward selection of up to `steps` centers from a pool.
    pub fn forward_selection(&self, sites: usize, pool: usize, steps: usize) -> Cost {
        let gram = self.holdout(sites, pool);
        let eliminations = steps as f64 * (pool as f64 + self.outputs).powi(2) * SCALAR_PASS / 2.0;
        Cost { flops: gram.flops + eliminations, floats: 1.5 * gram.floats }
    }

    /// One step in the widths, for which the design matrix is stored, and its assessment.
    pub fn width_round(&self, sites: usize, centers: usize) -> Cost {
        let n = sites as f64;
        let k = centers as f64 + self.terms;
        let path = self.least_squares_path(sites, centers);
        Cost {
            flops: path.flops + 7.0 * n * k * k + 4.0 * self.activations(n, k),
            floats: path.floats + n * k,
        }
    }

    /// Placing centers by k-means, which works in the memory of the sample.
    pub fn k_means(&self, sites: usize, centers: usize) -> Cost {
        let k = centers as f64;
        let n = (K_MEANS_ROWS * k).min(sites as f64);
        Cost { flops: K_MEANS_PASSES * self.distances(n, k), floats: 0.0 }
    }

    fn distances(&self, n: f64, k: f64) -> f64 {
        n * k * (DISTANCE + COORDINATE * self.features)
    }

    fn activations(&self, n: f64, k: f64) -> f64 {
        self.distances(n, k) + n * k * KERNEL_VALUE
    }

    /// The flops of each site's residuals at every ridge.
    fn all_ridges(&self, n: f64, k: f64) -> f64 {
        RIDGES as f64 * self.outputs * (n + k) * (2.0 * k + 4.0 * SCALAR_PASS)
    }

    /// The residuals of a site that are held at once.
    fn ridge_columns(&self) -> f64 {
        (RIDGES as f64 * self.outputs).min(self.outputs.max(RIDGE_COLUMNS as f64))
    }

    /// The floats that `k` centers take.
    fn basis(&self, k: f64) -> f64 {
        CENTER_COPIES * k * self.features
    }
}
