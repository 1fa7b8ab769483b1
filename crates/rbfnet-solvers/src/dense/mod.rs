//! Dense linear algebra that all backends share: blocking, threads, pivoting and checks.
//!
//! Work is cut into pieces by size alone, so results do not depend on the number of threads.

mod checked;
mod cholesky;
mod fold;
mod interruptible;
mod panels;
mod pivoted;
mod triangle;

use std::sync::Arc;

#[cfg(feature = "normal")]
pub use checked::Lu;
pub(crate) use panels::Panels;
pub use pivoted::PivotedQr;
use rayon::prelude::*;
use rbfnet_core::{
    Backend, Error, Matrix, MatrixView, MatrixViewMut, Monitor, Random, Result, vector,
};
pub use triangle::Triangle;

use crate::DEFAULT_TOLERANCE;

/// The memory that a fit may take for its matrices unless told otherwise: 4 GiB.
#[doc(hidden)]
pub const DEFAULT_MEMORY: u64 = 4 << 30;

/// A singular value below this share of the largest counts as zero. Exactly dependent columns leave
/// a few units of roundoff; a cutoff that grew with the rows would discard real information.
pub const RANK_CUTOFF: f64 = 16.0 * f64::EPSILON;

/// Rows of a product that one thread takes at a time. Each band packs the right operand anew, so
/// lower bands would waste time.
const BAND: usize = 256;

/// Rows folded into a summary at a time. Fewer make poor products, and more leave the cache; at 512
/// all columns would compete for the same cache sets.
pub(crate) const FOLD_ROWS: usize = 480;

/// A backend, with the limits that its work runs under.
#[doc(hidden)]
#[derive(Debug, Clone)]
pub struct Algebra {
    pub backend: Arc<dyn Backend>,
    pub monitor: Monitor,
    /// In bytes.
    pub memory: u64,
    /// That of iterative solvers.
    pub tolerance: f64,
}

impl Algebra {
    pub fn new(backend: Arc<dyn Backend>) -> Self {
        Self {
            backend,
            monitor: Monitor::default(),
            memory: DEFAULT_MEMORY,
            tolerance: DEFAULT_TOLERANCE,
        }
    }

    /// Fails if `count` square matrices of this `size` pass the memory limit.
    pub fn reserve(&self, what: &str, count: usize, size: usize) -> Result<()> {
        let floats = count as f64 * (size as f64).powi(2);
        Error::check_memory(|| format!("{what} with {size} columns"), floats, self.memory)
    }

    pub fn product(&self, left: MatrixView, right: MatrixView) -> Matrix {
        let mut out = Matrix::zeros(left.rows(), right.columns());
        self.multiply_add(out.view_mut(), 1.0, left, right);
        out
    }

    /// Adds `factor * left * right` to `out`.
    pub fn multiply_add(
        &self,
        out: MatrixViewMut,
        factor: f64,
        left: MatrixView,
        right: MatrixView,
    ) {
        assert_eq!(
            (out.rows(), left.columns(), out.columns()),
            (left.rows(), right.rows(), right.columns())
        );
        if out.columns() > 0 && left.columns() > 0 {
            bands(out).into_par_iter().for_each(|(rows, band)| {
                self.backend.multiply_add(band, factor, left.row_range(rows), right);
            });
        }
    }

    /// Adds `factor * rows * rows'` to the lower triangle of `out`, and anything to the rest.
    pub fn add_outer(&self, out: MatrixViewMut, factor: f64, rows: MatrixView) {
        if rows.columns() == 0 {
            return;
        }
        // The longest bands go first, so that the threads end together.
        bands(out).into_iter().rev().par_bridge().for_each(|(range, mut band)| {
            let (own, before) = (rows.row_range(range.clone()), 0..range.start);
            if !before.is_empty() {
                let earlier = rows.row_range(before.clone()).t();
                self.backend.multiply_add(band.column_range(before), factor, own, earlier);
            }
            self.backend.multiply_add_lower(band.column_range(range), factor, own, own.t());
        });
    }

    /// `L'L` for a lower triangular `L`, in a third of the work of a full product.
    pub fn gram_of_lower(&self, lower: &Matrix) -> Matrix {
        let size = lower.rows();
        let mut out = Matrix::zeros(size, size);
        for start in (0..size).step_by(stair(size)) {
            let end = size.min(start + stair(size));
            self.add_outer(out.block_mut(0..end, 0..end), 1.0, lower.block(start..end, 0..end).t());
        }
        out.mirror_lower();
        out
    }

    /// The symmetric `rows * rows'`.
    pub fn outer(&self, rows: MatrixView) -> Matrix {
        let mut out = Matrix::zeros(rows.rows(), rows.rows());
        self.add_outer(out.view_mut(), 1.0, rows);
        out.mirror_lower();
        out
    }
}

/// The width of the steps that stand in for the edge of a triangle. Wide ones multiply many zeros, and narrow ones
/// make poor products.
fn stair(size: usize) -> usize {
    (size / 8).next_multiple_of(48).clamp(48, BAND)
}

/// Even bands of one to two times [`BAND`] rows, cut at whole SIMD vectors.
fn bands(out: MatrixViewMut<'_>) -> Vec<(std::ops::Range<usize>, MatrixViewMut<'_>)> {
    let count = (out.rows() / BAND).max(1);
    let height = out.rows().div_ceil(count).next_multiple_of(8).max(8);
    out.into_bands(height)
}

/// Estimates, from below, the largest size of an eigenvalue of a symmetric operator by power
/// iteration. Infinite if the operator overflows.
pub fn spectral_radius(size: usize, apply: impl Fn(Matrix) -> Matrix) -> f64 {
    /// A condition number is read for its exponent, so this close is close enough.
    const SETTLED: f64 = 1.05;
    const MAX_ITERATIONS: usize = 10;
    let mut probe = random_probes(size, 1);
    let (mut length, mut estimate) = (vector::norm(probe.as_slice()), 0.0);
    for iteration in 0..MAX_ITERATIONS {
        probe.scale(length.recip());
        probe = apply(probe);
        length = vector::norm(probe.as_slice());
        if !length.is_finite() {
            return f64::INFINITY;
        }
        if !length.is_normal() || (iteration >= 2 && length < SETTLED * estimate) {
            return length;
        }
        estimate = length;
    }
    estimate
}

/// The same `count` columns of normal numbers every time.
fn random_probes(size: usize, count: usize) -> Matrix {
    let mut random = Random::new(0x5eed);
    Matrix::from_fn(size, count, |_, _| random.normal())
}
