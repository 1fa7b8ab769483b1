//! The marginal likelihood of a few sites, differentiated by their coordinates.

use rayon::prelude::*;
use rbfnet_core::{Distance, Matrix, Result, vector};
use rbfnet_kernels::Kernel;
use rbfnet_solvers::{Algebra, Triangle};

use crate::likelihood::kernel_and_slopes;

/// Sites in the coordinates in which the kernel has an epsilon of 1.
pub(super) struct Batch {
    pub points: Matrix,
    /// About their mean.
    pub targets: Matrix,
    /// The noise of each, as a share of the signal's variance.
    pub noise: Vec<f64>,
}

pub(super) struct Gradient {
    pub by_points: Matrix,
    /// By the logarithm of a factor on all noise.
    pub by_noise: f64,
}

impl Batch {
    /// That of `ln det M / 2 + n ln(trace(Y' M^-1 Y)) / 2`, in which the amplitude is at its optimum.
    pub fn gradient(
        &self,
        kernel: &dyn Kernel,
        distance: Distance,
        algebra: &Algebra,
    ) -> Result<Gradient> {
        let Self { points, targets, noise } = self;
        let size = points.rows();
        let (mut matrix, slopes) = kernel_and_slopes(kernel, distance, points);
        matrix.add_to_diagonal(|i| noise[i]);
        let whitening = Triangle::lower(algebra.cholesky(matrix)?.view()).inverse(algebra);

        // The derivative by M is half of `M^-1 - n W W' / trace(Y' W)`, with `W = M^-1 Y`.
        let mut sensitivity = algebra.gram_of_lower(&whitening);
        let weights = algebra.product(sensitivity.view(), targets.view());
        let energy = vector::dot(weights.as_slice(), targets.as_slice());
        algebra.multiply_add(
            sensitivity.view_mut(),
            -(size as f64) / energy,
            weights.view(),
            weights.view().t(),
        );
        let by_noise = (0..size).map(|i| sensitivity[(i, i)] * noise[i]).sum::<f64>() / 2.0;

        vector::multiply(sensitivity.as_mut_slice(), slopes.as_slice());
        let by_points = match distance {
            Distance::Manhattan => signed_sums(&sensitivity, points),
            _ => {
                let mut sums = points.clone();
                sums.scale_rows(&Vec::from_iter(
                    sensitivity.iter_rows().map(|row| row.iter().sum()),
                ));
                algebra.multiply_add(sums.view_mut(), -1.0, sensitivity.view(), points.view());
                sums
            }
        };
        Ok(Gradient { by_points, by_noise })
    }
}

/// For each point `i` and coordinate, the sum over `k` of `matrix[i, k]` times the sign of their difference.
fn signed_sums(matrix: &Matrix, points: &Matrix) -> Matrix {
    let axes = points.transposed();
    let mut sums = Matrix::zeros(points.rows(), points.columns());
    sums.as_mut_slice().par_chunks_mut(points.columns()).enumerate().for_each(|(i, sums)| {
        let mut signs = vec![0.0; points.rows()];
        for (sum, axis) in sums.iter_mut().zip(axes.iter_rows()) {
            let own = axis[i];
            let sign = |other: f64| f64::from(own > other) - f64::from(own < other);
            signs.iter_mut().zip(axis).for_each(|(out, &other)| *out = sign(other));
            *sum = vector::dot(matrix.row(i), &signs);
        }
    });
    sums
}

#[cfg(test)]
mod tests {
    use rbfnet_core::Random;
    use rbfnet_kernels::Matern12;
    use rbfnet_solvers::default_backend;

    use super::*;

    #[test]
    fn the_gradient_equals_finite_differences_under_either_distance() {
        let algebra = Algebra::new(default_backend().unwrap());
        let mut random = Random::new(1);
        let [points, targets] =
            [3, 2].map(|columns| Matrix::from_fn(20, columns, |_, _| random.normal()));
        let batch = Batch { points, targets, noise: vec![0.1; 20] };
        for distance in [Distance::Euclidean, Distance::Manhattan] {
            let cost = |shift: f64, log_noise: f64| {
                let mut points = batch.points.clone();
                points[(7, 1)] += shift;
                let (mut matrix, _) = kernel_and_slopes(&Matern12, distance, &points);
                matrix.add_to_diagonal(|_| 0.1 * log_noise.exp());
                let weights =
                    algebra.solve_definite(matrix.clone(), batch.targets.clone()).unwrap();
                let lower = algebra.cholesky(matrix).unwrap();
                (0..20).map(|i| lower[(i, i)].ln()).sum::<f64>()
                    + 10.0 * vector::dot(weights.as_slice(), batch.targets.as_slice()).ln()
            };
            let gradient = batch.gradient(&Matern12, distance, &algebra).unwrap();
            assert!(
                ((cost(1e-6, 0.0) - cost(-1e-6, 0.0)) / 2e-6 - gradient.by_points[(7, 1)]).abs()
                    < 1e-6
            );
            assert!(((cost(0.0, 1e-6) - cost(0.0, -1e-6)) / 2e-6 - gradient.by_noise).abs() < 1e-6);
        }
    }
}
