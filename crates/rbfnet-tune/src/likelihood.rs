//! A scale for each feature, from the marginal likelihood of a Gaussian process (Rasmussen and
//! Williams, 2006, section 5.4).

use std::cell::RefCell;

use argmin::core::{CostFunction, Executor, Gradient};
use argmin::solver::linesearch::MoreThuenteLineSearch;
use argmin::solver::quasinewton::LBFGS;
use rayon::prelude::*;
use rbfnet_core::{Error, Matrix, Monitor, PointSet, Profile, Result, Scaling, Sites, vector};
use rbfnet_kernels::Kernel;
use rbfnet_solvers::{Algebra, Triangle};

pub(crate) const MAX_EVALUATIONS: usize = 30;
const HISTORY: usize = 10;
/// Rows of the distance matrix that one thread makes at a time.
const BAND_ROWS: usize = 32;
/// The search ends once a step gains less than this log likelihood for each site.
const TOLERANCE: f64 = 2e-4;
/// The standard deviation of the prior that holds the log scales near their mean.
const PRIOR_SPREAD: f64 = 1.5;
/// A far weaker one keeps all logs finite where the data say nothing.
const ANCHOR_SPREAD: f64 = 10.0;
/// Keeps the matrix well within what Cholesky can do.
const LEAST_NOISE: f64 = 1e-8;
const FIRST_NOISE: f64 = 0.03;

/// What to multiply each scaled feature by, for `kernel` at an epsilon of 1. The search starts with
/// `epsilon` for all.
pub(crate) fn feature_scales(
    kernel: &dyn Kernel,
    sites: &Sites,
    scaling: &Scaling,
    epsilon: f64,
    algebra: &Algebra,
    monitor: &Monitor,
) -> Result<Vec<f64>> {
    let centered = |values: &Matrix| {
        let profile = Profile::new(values.view(), Some(&sites.weights));
        Scaling { offset: profile.mean, factor: vec![1.0; values.columns()] }.apply(values.view())
    };
    let mut points = centered(&scaling.apply(sites.points.view()));
    points.scale(epsilon);
    let mut targets = centered(&sites.targets).transposed();
    let sizes: Vec<f64> = targets.iter_rows().map(vector::max_abs).collect();
    targets.scale_rows(&Vec::from_iter(sizes.iter().map(|size| size.recip())));
    let varying: Vec<usize> = (0..sizes.len()).filter(|&j| sizes[j].is_normal()).collect();
    let mean_weight = sites.weights.iter().sum::<f64>() / sites.len() as f64;

    let start = vec![0.0; points.columns() + 1];
    let likelihood = Likelihood {
        kernel,
        points,
        targets: targets.select_rows(&varying).transposed(),
        noise_shares: sites.weights.iter().map(|weight| mean_weight / weight).collect(),
        algebra,
        monitor,
        seen: RefCell::default(),
    };
    if !varying.is_empty() {
        // An error only ends the search: the best point seen so far stands.
        let _ = LBFGS::new(MoreThuenteLineSearch::new(), HISTORY)
            .with_tolerance_cost(TOLERANCE)
            .and_then(|solver| {
                Executor::new(&likelihood, solver)
                    .configure(|state| state.param(start.clone()))
                    .run()
                    .map(drop)
            });
    }
    monitor.check()?;
    let best = likelihood.seen.into_inner().into_iter().min_by(|a, b| a.cost.total_cmp(&b.cost));
    let logs = best.map_or(start, |point| point.logs);
    Ok(logs[1..].iter().map(|log| epsilon * log.exp()).collect())
}

/// Its parameters are the log of the noise over [`FIRST_NOISE`], then the log of each scale.
struct Likelihood<'a> {
    kernel: &'a dyn Kernel,
    points: Matrix,
    targets: Matrix,
    noise_shares: Vec<f64>,
    algebra: &'a Algebra,
    monitor: &'a Monitor,
    seen: RefCell<Vec<Point>>,
}

#[derive(Clone)]
struct Point {
    logs: Vec<f64>,
    cost: f64,
    gradient: Vec<f64>,
}

impl Likelihood<'_> {
    /// The cost and the gradient share nearly all of their work, so both are made and kept.
    fn at(&self, logs: &[f64]) -> Result<Point> {
        if let Some(point) = self.seen.borrow().iter().find(|point| point.logs == logs) {
            return Ok(point.clone());
        }
        let done = self.seen.borrow().len();
        self.monitor.report("learning feature scales", done, MAX_EVALUATIONS)?;
        // The optimizer can be stopped only by an error.
        let point = (done < MAX_EVALUATIONS).then(|| self.evaluate(logs)).transpose()?;
        let point = point
            .filter(|point| point.cost.is_finite() && vector::max_abs(&point.gradient).is_finite())
            .ok_or(Error::Cancelled)?;
        self.seen.borrow_mut().push(point.clone());
        Ok(point)
    }

    /// The negative log posterior for each site: `ln det M / 2 + n mean(ln y'M^-1 y) / 2`, in which
    /// each target's amplitude is at its optimum, and the priors.
    fn evaluate(&self, logs: &[f64]) -> Result<Point> {
        let algebra = self.algebra;
        let size = self.points.rows();
        let outputs = self.targets.columns() as f64;
        let noise = FIRST_NOISE * logs[0].exp();
        let mut points = self.points.clone();
        points.scale_columns(&Vec::from_iter(logs[1..].iter().map(|log| log.exp())));
        let packed = PointSet::new(&points);
        let mut slopes = Matrix::zeros(size, size);
        let bands = points.as_slice().par_chunks(BAND_ROWS * points.columns());
        bands
            .zip(slopes.as_mut_slice().par_chunks_mut(BAND_ROWS * size))
            .for_each(|(points, squares)| packed.squared_distances(points, squares));
        let mut matrix = slopes.clone();
        rayon::join(
            || self.kernel.values(matrix.as_mut_slice()),
            || self.kernel.slopes(slopes.as_mut_slice()),
        );
        matrix.add_to_diagonal(|i| noise * self.noise_shares[i] + LEAST_NOISE);

        let lower = algebra.cholesky(matrix)?;
        let mut cost: f64 = (0..size).map(|i| lower[(i, i)].ln()).sum();
        // The derivative of the cost by M is half of `M^-1 - n mean(w w' / y'w)`, with `w = M^-1 y`.
        let mut sensitivity =
            algebra.gram_of_lower(&Triangle::lower(lower.view()).inverse(algebra));
        let mut weights = algebra.product(sensitivity.view(), self.targets.view());
        let energies: Vec<f64> = (0..weights.columns())
            .map(|j| vector::dot(&weights.column(j), &self.targets.column(j)))
            .collect();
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
        // An entry of M changes with a log scale by its slope times that feature's squared difference.
        vector::multiply(sensitivity.as_mut_slice(), slopes.as_slice());
        let pulls = algebra.product(sensitivity.view(), points.view());
        for (i, point) in points.iter_rows().enumerate() {
            let total: f64 = sensitivity.row(i).iter().sum();
            let entries = gradient[1..].iter_mut().zip(point).zip(pulls.row(i));
            entries.for_each(|((entry, x), pull)| *entry += x * (x * total - pull));
        }

        let mean = logs[1..].iter().sum::<f64>() / (logs.len() - 1) as f64;
        for (j, (entry, log)) in gradient.iter_mut().zip(logs).enumerate() {
            let apart = if j == 0 { 0.0 } else { (log - mean) / PRIOR_SPREAD };
            let far = log / ANCHOR_SPREAD;
            cost += (apart * apart + far * far) / 2.0;
            *entry = (*entry + apart / PRIOR_SPREAD + far / ANCHOR_SPREAD) / size as f64;
        }
        Ok(Point { logs: logs.to_vec(), cost: cost / size as f64, gradient })
    }
}

impl CostFunction for &Likelihood<'_> {
    type Param = Vec<f64>;
    type Output = f64;

    fn cost(&self, logs: &Vec<f64>) -> Result<f64, argmin::core::Error> {
        Ok(self.at(logs)?.cost)
    }
}

impl Gradient for &Likelihood<'_> {
    type Param = Vec<f64>;
    type Gradient = Vec<f64>;

    fn gradient(&self, logs: &Vec<f64>) -> Result<Vec<f64>, argmin::core::Error> {
        Ok(self.at(logs)?.gradient)
    }
}

#[cfg(test)]
mod tests {
    use rbfnet_core::Random;
    use rbfnet_solvers::default_backend;

    use super::*;

    #[test]
    fn the_gradient_equals_finite_differences() {
        let mut random = Random::new(1);
        let likelihood = Likelihood {
            kernel: &rbfnet_kernels::Matern32,
            points: Matrix::from_fn(300, 3, |_, _| random.normal()),
            targets: Matrix::from_fn(300, 2, |_, _| random.normal()),
            noise_shares: (0..300).map(|_| 0.5 + random.uniform()).collect(),
            algebra: &Algebra::new(default_backend().unwrap()),
            monitor: &Monitor::default(),
            seen: RefCell::default(),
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
            assert!(((cost(1e-5) - cost(-1e-5)) / 2e-5 - derivative).abs() < 1e-7);
        }
    }
}
