//! A scale for each feature, from the marginal likelihood of a Gaussian process (Rasmussen and
//! Williams, 2006, section 5.4).
//!
//! On exact data the likelihood has a long, curved valley toward flat kernels and no noise, which
//! gradients alone follow slowly. So the steps are damped Newton steps with the average information
//! of Gilmour, Thompson and Cullis (1995), which costs little beside the gradient.

use rayon::prelude::*;
use rbfnet_core::{
    Distance, Matrix, Monitor, PointSet, Profile, Random, Result, Scaling, Sites, vector,
};
use rbfnet_kernels::Kernel;
use rbfnet_solvers::{Algebra, Triangle};

use crate::exact::LEAST_SQUARE_RIDGE;
use crate::validator::unless_broken;

/// Rows of the distance matrix that one thread makes at a time.
const BAND_ROWS: usize = 32;
/// The search ends once a step promises less than this log likelihood for each site.
const TOLERANCE: f64 = 5e-4;
/// The least damping, about the curvature of the prior, and the factor by which it changes.
const LEAST_DAMPING: f64 = 0.3;
const DAMPING_STEP: f64 = 4.0;
/// The longest step in the log of a scale. That of the noise may be three times as long.
const LONGEST_STEP: f64 = 1.0;
/// The standard deviation of the prior that holds the log scales near their mean.
const PRIOR_SPREAD: f64 = 2.0;
/// A far weaker one keeps all logs finite where the data say nothing.
const ANCHOR_SPREAD: f64 = 20.0;
/// Labels are never exact. With no noise, the scales would collapse onto any rounded feature whose
/// values happen to sort the classes.
const LEAST_CLASS_NOISE: f64 = 1e-3;
/// The noise at the start of a search, as a share of the signal's variance.
const FIRST_NOISE: f64 = 0.03;

/// The search for the scales of one kernel.
pub(crate) struct ScaleSearch<'a> {
    pub kernel: &'a dyn Kernel,
    pub distance: Distance,
    pub sites: &'a Sites,
    /// The scales are on top of this.
    pub scaling: &'a Scaling,
    /// The scale of every feature at the start.
    pub epsilon: f64,
    pub are_classes: bool,
    /// Whether the noise is held at the least that rounding allows.
    pub is_exact: bool,
    /// The most times that the likelihood is evaluated.
    pub evaluations: usize,
}

/// The likeliest point that a search found.
#[derive(Default)]
pub(crate) struct Learned {
    /// What to multiply each scaled feature by, for the kernel at an epsilon of 1.
    pub scales: Vec<f64>,
    /// The ridge that the noise comes to.
    pub ridge: f64,
    /// The negative log posterior for each site.
    pub cost: f64,
}

impl ScaleSearch<'_> {
    /// Goes on from an `earlier` search on other sites or with another kernel. An empty one stands
    /// for equal scales.
    pub fn run(&self, earlier: &Learned, algebra: &Algebra, monitor: &Monitor) -> Result<Learned> {
        let sites = self.sites;
        let centered = |values: &Matrix| {
            let offset = Profile::new(values.view(), Some(&sites.weights)).mean;
            Scaling::diagonal(offset, vec![1.0; values.columns()]).apply(values.view())
        };
        let mut points = centered(&self.scaling.apply(sites.points.view()));
        points.scale(self.epsilon);
        let mut targets = centered(&sites.targets).transposed();
        let sizes: Vec<f64> = targets.iter_rows().map(vector::max_abs).collect();
        targets.scale_rows(&Vec::from_iter(sizes.iter().map(|size| size.recip())));
        let varying: Vec<usize> = (0..sizes.len()).filter(|&j| sizes[j].is_normal()).collect();
        let mean_weight = sites.weights.iter().sum::<f64>() / sites.len() as f64;
        let least_noise = match self.are_classes {
            true => LEAST_CLASS_NOISE,
            false => LEAST_SQUARE_RIDGE * sites.len() as f64,
        };

        let mut start = vec![0.0; points.columns() + 1];
        for (log, scale) in start[1..].iter_mut().zip(&earlier.scales) {
            *log = (scale / self.epsilon).ln();
        }
        if earlier.ridge > 0.0 && !self.is_exact {
            start[0] = (earlier.ridge / mean_weight / FIRST_NOISE).ln();
        }
        let first_noise = if self.is_exact { 0.0 } else { FIRST_NOISE };
        let likelihood = Likelihood {
            kernel: self.kernel,
            distance: self.distance,
            points,
            targets: targets.select_rows(&varying).transposed(),
            noise_shares: sites.weights.iter().map(|weight| mean_weight / weight).collect(),
            first_noise,
            least_noise,
            algebra,
        };
        let evaluations = if varying.is_empty() { 0 } else { self.evaluations };
        let Point { logs, cost, .. } = likelihood.minimize(start, evaluations, monitor)?;
        Ok(Learned {
            scales: logs[1..].iter().map(|log| self.epsilon * log.exp()).collect(),
            ridge: (first_noise * logs[0].exp() + least_noise) * mean_weight,
            cost: cost / sites.len() as f64,
        })
    }
}

/// The kernel matrix of `points`, and for each entry the factor on a coordinate's difference in its
/// derivative by that coordinate. Under the Manhattan distance, it is the factor on the difference's sign.
pub(crate) fn kernel_and_slopes(
    kernel: &dyn Kernel,
    distance: Distance,
    points: &Matrix,
) -> (Matrix, Matrix) {
    let size = points.rows();
    let packed = PointSet::new(points).measuring(distance);
    let mut values = Matrix::zeros(size, size);
    let mut slopes = Matrix::zeros(size, size);
    let bands = points.as_slice().par_chunks(BAND_ROWS * points.columns());
    let [value_bands, slope_bands] =
        [&mut values, &mut slopes].map(|it| it.as_mut_slice().par_chunks_mut(BAND_ROWS * size));
    bands.zip(value_bands.zip(slope_bands)).for_each(|(points, (values, slopes))| {
        packed.squared_distances(points, values);
        slopes.copy_from_slice(values);
        kernel.slopes(slopes);
        if distance == Distance::Manhattan {
            slopes.iter_mut().zip(&*values).for_each(|(slope, square)| *slope *= square.sqrt());
        }
        kernel.values(values);
    });
    (values, slopes)
}

/// Its parameters are the log of the noise over `first_noise`, then the log of each scale.
struct Likelihood<'a> {
    kernel: &'a dyn Kernel,
    distance: Distance,
    points: Matrix,
    targets: Matrix,
    noise_shares: Vec<f64>,
    first_noise: f64,
    least_noise: f64,
    algebra: &'a Algebra,
}

#[derive(Default)]
struct Point {
    logs: Vec<f64>,
    cost: f64,
    gradient: Vec<f64>,
    /// `U`, with a row for each site, whose `U'U` stands in for the Hessian.
    information: Matrix,
}

impl Point {
    /// The solution of `(U'U + damping) step = -gradient`, by the smaller of `U'U` and `U U'`.
    fn step(&self, damping: f64, algebra: &Algebra) -> Result<Vec<f64>> {
        let root = self.information.view();
        let solve = |mut matrix: Matrix, right| {
            matrix.add_to_diagonal(|_| damping);
            algebra.solve_definite(matrix, right)
        };
        let mut downhill = Matrix::from_fn(self.logs.len(), 1, |j, _| -self.gradient[j]);
        if root.columns() <= root.rows() {
            return Ok(solve(algebra.outer(root.t()), downhill)?.column(0));
        }
        let within = solve(algebra.outer(root), algebra.product(root, downhill.view()))?;
        algebra.multiply_add(downhill.view_mut(), -1.0, root.t(), within.view());
        Ok(downhill.as_slice().iter().map(|entry| entry / damping).collect())
    }
}

impl Likelihood<'_> {
    fn minimize(&self, start: Vec<f64>, evaluations: usize, monitor: &Monitor) -> Result<Point> {
        let mut best = Point { logs: start.clone(), cost: f64::INFINITY, ..Point::default() };
        let mut next = start;
        let mut damping = LEAST_DAMPING;
        let mut longest = LONGEST_STEP;
        for done in 0..evaluations {
            monitor.report("learning feature scales", done, evaluations)?;
            let is_better = |point: &Point| {
                point.cost < best.cost && point.cost.is_finite() && point.information.is_finite()
            };
            match unless_broken(self.evaluate(&next))?.filter(is_better) {
                Some(point) => {
                    best = point;
                    damping = LEAST_DAMPING.max(damping / DAMPING_STEP);
                    longest = LONGEST_STEP.min(2.0 * longest);
                }
                None if done == 0 => break,
                None => {
                    damping *= DAMPING_STEP;
                    longest /= 2.0;
                }
            }
            let Some(mut step) = unless_broken(best.step(damping, self.algebra))? else { break };
            let excess = (vector::max_abs(&step[1..]).max(step[0].abs() / 3.0) / longest).max(1.0);
            vector::scale(&mut step, excess.recip());
            let promised = -vector::dot(&step, &best.gradient);
            if promised < TOLERANCE * self.points.rows() as f64 {
                break;
            }
            next = best.logs.iter().zip(step).map(|(log, step)| log + step).collect();
        }
        Ok(best)
    }

    /// The negative log posterior: `ln det M / 2 + n mean(ln y'M^-1 y) / 2`, in which
    /// each target's amplitude is at its optimum, and the priors.
    fn evaluate(&self, logs: &[f64]) -> Result<Point> {
        let algebra = self.algebra;
        let size = self.points.rows();
        let outputs = self.targets.columns() as f64;
        let noise = self.first_noise * logs[0].exp();
        let mut points = self.points.clone();
        points.scale_columns(&Vec::from_iter(logs[1..].iter().map(|log| log.exp())));
        let (mut matrix, slopes) = kernel_and_slopes(self.kernel, self.distance, &points);
        matrix.add_to_diagonal(|i| (noise + self.least_noise) * self.noise_shares[i]);

        let lower = algebra.cholesky(matrix)?;
        let mut cost: f64 = (0..size).map(|i| lower[(i, i)].ln()).sum();
        // The derivative of the cost by M is half of `M^-1 - n mean(w w' / y'w)`, with `w = M^-1 y`.
        let whitening = Triangle::lower(lower.view()).inverse(algebra);
        drop(lower);
        let mut sensitivity = algebra.gram_of_lower(&whitening);
        let whitened = algebra.product(whitening.view(), self.targets.view());
        let mut weights = algebra.product(whitening.view().t(), whitened.view());
        let energies = whitened.column_squares();
        let information = self.information(&points, &slopes, noise, &whitening, &whitened);
        cost +=
            energies.iter().map(|energy| energy.ln()).sum::<f64>() * size as f64 / (2.0 * outputs);
        weights.scale_columns(&Vec::from_iter(
            energies.iter().map(|energy| (size as f64 / (outputs * energy)).sqrt()),
        ));
        algebra.multiply_add(sensitivity.view_mut(), -1.0, weights.view(), weights.view().t());

        let mut gradient = vec![0.0; logs.len()];
        gradient[0] =
            (0..size).map(|i| sensitivity[(i, i)] * noise * self.noise_shares[i]).sum::<f64>()
                / 2.0;
        // An entry of M changes with a log scale by its slope times that feature's squared
        // difference, or by its size under the Manhattan distance.
        vector::multiply(sensitivity.as_mut_slice(), slopes.as_slice());
        for sums in self.differences(&points, &sensitivity, &vec![1.0; size]).iter_rows() {
            vector::add_scaled(&mut gradient[1..], 0.5, sums);
        }

        let mean = logs[1..].iter().sum::<f64>() / (logs.len() - 1) as f64;
        for (j, (entry, log)) in gradient.iter_mut().zip(logs).enumerate() {
            let apart = if j == 0 { 0.0 } else { (log - mean) / PRIOR_SPREAD };
            let far = log / ANCHOR_SPREAD;
            cost += (apart * apart + far * far) / 2.0;
            *entry += apart / PRIOR_SPREAD + far / ANCHOR_SPREAD;
        }
        Ok(Point { logs: logs.to_vec(), cost, gradient, information })
    }

    /// For each point `i` and feature, the sum over `k` of `matrix[i, k] weights[k]` times the two points'
    /// squared difference, or its size under the Manhattan distance.
    fn differences(&self, points: &Matrix, matrix: &Matrix, weights: &[f64]) -> Matrix {
        let (size, features) = (points.rows(), points.columns());
        if self.distance == Distance::Manhattan {
            let axes = points.transposed();
            let mut sums = Matrix::zeros(size, features);
            sums.as_mut_slice().par_chunks_mut(features).enumerate().for_each(|(i, sums)| {
                let mut own = matrix.row(i).to_vec();
                vector::multiply(&mut own, weights);
                let mut gaps = vec![0.0; size];
                for (sum, axis) in sums.iter_mut().zip(axes.iter_rows()) {
                    let x = axis[i];
                    gaps.iter_mut().zip(axis).for_each(|(gap, other)| *gap = (x - other).abs());
                    *sum = vector::dot(&own, &gaps);
                }
            });
            return sums;
        }
        // A squared difference expands into powers of each point's own coordinate.
        let powers = Matrix::from_fn(size, 2 * features + 1, |i, k| match k.checked_sub(1) {
            Some(k) => weights[i] * points[(i, k / 2)].powi(1 + k as i32 % 2),
            None => weights[i],
        });
        let sums = self.algebra.product(matrix.view(), powers.view());
        Matrix::from_fn(size, features, |i, j| {
            let x = points[(i, j)];
            x * (x * sums[(i, 0)] - 2.0 * sums[(i, 2 * j + 1)]) + sums[(i, 2 * j + 2)]
        })
    }

    /// A column for each parameter: the derivative of `M` by it, times `w`, whitened, and less its
    /// part along the whitened targets, which the amplitude takes up. A random combination of the
    /// targets stands in for all.
    fn information(
        &self,
        points: &Matrix,
        slopes: &Matrix,
        noise: f64,
        whitening: &Matrix,
        whitened: &Matrix,
    ) -> Matrix {
        let algebra = self.algebra;
        let size = points.rows();
        let mut random = Random::new(0);
        let lengths = whitened.column_squares();
        let mix = Matrix::from_fn(lengths.len(), 1, |j, _| random.normal() / lengths[j].sqrt());
        let mut along = algebra.product(whitened.view(), mix.view());
        along.scale(vector::norm(along.as_slice()).recip());
        let mut weights = algebra.product(whitening.view().t(), along.view());
        weights.scale((size as f64 / 2.0).sqrt());

        let by_noise =
            Matrix::from_fn(size, 1, |i, _| noise * self.noise_shares[i] * weights[(i, 0)]);
        let changes = by_noise.beside(&self.differences(points, slopes, weights.as_slice()));
        let mut root = algebra.product(whitening.view(), changes.view());
        let parts = algebra.product(along.view().t(), root.view());
        algebra.multiply_add(root.view_mut(), -1.0, along.view(), parts.view());
        root
    }
}

#[cfg(test)]
mod tests {
    use rbfnet_core::Random;
    use rbfnet_solvers::default_backend;

    use super::*;

    #[test]
    fn the_gradient_equals_finite_differences_under_either_distance() {
        check_gradient(&rbfnet_kernels::Matern32, Distance::Euclidean);
        check_gradient(&rbfnet_kernels::Matern12, Distance::Manhattan);
    }

    fn check_gradient(kernel: &dyn Kernel, distance: Distance) {
        let mut random = Random::new(1);
        let likelihood = Likelihood {
            kernel,
            distance,
            points: Matrix::from_fn(300, 3, |_, _| random.normal()),
            targets: Matrix::from_fn(300, 2, |_, _| random.normal()),
            noise_shares: (0..300).map(|_| 0.5 + random.uniform()).collect(),
            first_noise: FIRST_NOISE,
            least_noise: 0.0,
            algebra: &Algebra::new(default_backend().unwrap()),
        };
        let logs = [0.7, -0.3, 0.2, -1.0];
        let gradient = likelihood.evaluate(&logs).unwrap().gradient;
        for (j, derivative) in gradient.iter().enumerate() {
            let cost = |by: f64| {
                likelihood
                    .evaluate(&[0, 1, 2, 3].map(|k| logs[k] + by * f64::from(k == j)))
                    .unwrap()
                    .cost
            };
            assert!(((cost(1e-5) - cost(-1e-5)) / 2e-5 - derivative).abs() < 1e-5);
        }
    }
}
