//! A backend's factorizations, guarded: scaled before, probed after, and retried if wrong.
//!
//! Libraries do return wrong factors with no error, mostly on matrices with tiny entries, which
//! narrow kernels are full of. A few products with random vectors catch that in O(n²).

use std::sync::Arc;

use rbfnet_core::{EigenFactors, Error, Matrix, Random, Result, SvdFactors, vector};

use super::{Algebra, Triangle, random_probes};

/// Entries below this share of the largest cannot affect a result, and their products underflow.
const NEGLIGIBLE: f64 = 1e-24;
/// The error allowed in a probe, in units of roundoff times the square root of the size.
const PROBE_TOLERANCE: f64 = 100.0;
const PROBES: usize = 3;
const ATTEMPTS: u64 = 4;

impl Algebra {
    /// The SVD of a square matrix, largest value first.
    pub fn svd(&self, matrix: &Matrix) -> Result<SvdFactors> {
        self.reserve("an SVD", 6, matrix.rows())?;
        let (svd, scale) = self.guarded(matrix, |matrix| {
            let matrix = &Arc::new(matrix);
            let svd = self.interruptibly(matrix, |backend, matrix| backend.svd(matrix))?;
            let right = svd.values.iter().all(|&value| value >= 0.0)
                && self.is_decomposition(matrix, &svd.left, &svd.values, &svd.right);
            self.verify("SVD", right).map(|()| svd)
        })?;
        let order = largest_first(&svd.values);
        let values = order.iter().map(|&i| svd.values[i] * scale).collect();
        Ok(SvdFactors::new(svd.left.select_rows(&order), values, svd.right.select_rows(&order)))
    }

    /// The eigendecomposition of a symmetric matrix, largest size of value first.
    pub fn symmetric_eigen(&self, matrix: &Matrix) -> Result<EigenFactors> {
        self.reserve("an eigendecomposition", 5, matrix.rows())?;
        if matrix.rows() == 0 {
            return Ok(EigenFactors::new(Vec::new(), Matrix::default()));
        }
        let (eigen, scale) = self.guarded(matrix, |mut matrix| {
            matrix.mirror_lower();
            let matrix = &Arc::new(matrix);
            let eigen =
                self.interruptibly(matrix, |backend, matrix| backend.symmetric_eigen(matrix))?;
            let right =
                self.is_decomposition(matrix, &eigen.vectors, &eigen.values, &eigen.vectors);
            self.verify("eigendecomposition", right).map(|()| eigen)
        })?;
        let order = largest_first(&eigen.values);
        let values = order.iter().map(|&i| eigen.values[i] * scale).collect();
        Ok(EigenFactors::new(values, eigen.vectors.select_rows(&order)))
    }

    /// The LU factorization of a square matrix.
    pub fn lu(&self, matrix: &Matrix) -> Result<Lu> {
        let size = matrix.rows();
        let factors = self.backend.lu(matrix.clone())?;
        let (packed, order) = (factors.packed, factors.order);
        let shaped = (packed.rows(), packed.columns(), order.len()) == (size, size, size);
        self.verify("LU factorization", shaped && order.iter().all(|&row| row < size))?;

        let probes = random_probes(size, 1);
        let upper = |i| vector::dot(&packed.row(i)[i..], &probes.as_slice()[i..]);
        let half: Vec<f64> = (0..size).map(upper).collect();
        let mut rebuilt = Matrix::zeros(size, 1);
        for (i, &row) in order.iter().enumerate() {
            rebuilt[(row, 0)] = half[i] + vector::dot(&packed.row(i)[..i], &half[..i]);
        }
        let scale = (0..size).map(|i| vector::max_abs(&packed.row(i)[i..])).fold(0.0, f64::max);
        let right = self.reproduces(matrix, &probes, rebuilt, scale * (size as f64).sqrt());
        self.verify("LU factorization", right)?;
        Ok(Lu { packed, order })
    }

    /// Runs `factorize` on the matrix scaled to a largest entry of 1, and returns that scale too. A
    /// retry adds noise below the roundoff, which breaks up whatever structure tripped the backend.
    fn guarded<T>(
        &self,
        matrix: &Matrix,
        factorize: impl Fn(Matrix) -> Result<T>,
    ) -> Result<(T, f64)> {
        let scale = match matrix.max_abs() {
            0.0 => 1.0,
            largest if largest.is_finite() => largest,
            _ => return Err(Error::Overflow { what: "the matrix to factorize".into() }),
        };
        let mut attempt = 0;
        loop {
            self.monitor.check()?;
            let mut scaled = matrix.clone();
            let mut random = Random::new(attempt);
            let noise = f64::EPSILON / (matrix.rows() as f64).sqrt();
            for entry in scaled.as_mut_slice() {
                *entry = if entry.abs() < NEGLIGIBLE * scale { 0.0 } else { *entry / scale };
                if attempt > 0 {
                    *entry += noise * (random.uniform() - 0.5);
                }
            }
            attempt += 1;
            match factorize(scaled) {
                Err(_) if attempt < ATTEMPTS => {}
                result => return result.map(|factors| (factors, scale)),
            }
        }
    }

    /// Whether `left` and `right` are orthogonal and `matrix = left' diag(values) right`.
    fn is_decomposition(
        &self,
        matrix: &Matrix,
        left: &Matrix,
        values: &[f64],
        right: &Matrix,
    ) -> bool {
        let size = matrix.rows();
        if [left.rows(), left.columns(), values.len(), right.rows(), right.columns()] != [size; 5] {
            return false;
        }
        let probes = random_probes(size, PROBES);
        let orthogonal = |factor: &Matrix| {
            let back =
                self.product(factor.view().t(), self.product(factor.view(), probes.view()).view());
            agree(back, &probes, &probes, 1.0)
        };
        let mut half = self.product(right.view(), probes.view());
        half.scale_rows(values);
        let rebuilt = self.product(left.view().t(), half.view());
        let scale = vector::max_abs(values);
        scale.is_finite()
            && orthogonal(left)
            && orthogonal(right)
            && self.reproduces(matrix, &probes, rebuilt, scale)
    }

    /// Whether `rebuilt` is `matrix * probes`, to the roundoff of a matrix whose norm is `scale`.
    pub(super) fn reproduces(
        &self,
        matrix: &Matrix,
        probes: &Matrix,
        rebuilt: Matrix,
        scale: f64,
    ) -> bool {
        agree(rebuilt, &self.product(matrix.view(), probes.view()), probes, scale)
    }

    pub(super) fn verify(&self, what: &'static str, right: bool) -> Result<()> {
        let (backend, reason) =
            (self.backend.name(), "its factors do not multiply back to the matrix");
        right.then_some(()).ok_or_else(|| Error::Factorization {
            what,
            backend: backend.into(),
            reason: reason.into(),
        })
    }
}

fn agree(mut got: Matrix, expected: &Matrix, probes: &Matrix, scale: f64) -> bool {
    got.add_scaled(-1.0, expected);
    let roundoff = f64::EPSILON * (probes.rows() as f64).sqrt() * vector::norm(probes.as_slice());
    vector::norm(got.as_slice()) <= PROBE_TOLERANCE * roundoff * scale
}

fn largest_first(values: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by(|&a, &b| values[b].abs().total_cmp(&values[a].abs()));
    order
}

/// Checked LU factors.
#[doc(hidden)]
pub struct Lu {
    packed: Matrix,
    order: Vec<usize>,
}

impl Lu {
    /// `A^-1 right`; not finite if `A` is singular.
    pub fn solve(&self, algebra: &Algebra, right: &Matrix) -> Matrix {
        let half =
            Triangle::unit_lower(self.packed.view()).solve(algebra, right.select_rows(&self.order));
        Triangle::upper(self.packed.view()).solve(algebra, half)
    }
}
