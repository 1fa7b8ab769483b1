//! Damped Newton steps on the logarithms of some noises and scales, under a weak prior.
//!
//! On exact data the likelihood has a long, curved valley toward flat kernels and no noise, which
//! gradients alone follow slowly.

use rbfnet_core::{Matrix, Monitor, Result, vector};
use rbfnet_solvers::Algebra;

use crate::descend::unless_broken;
use crate::validation::mean;

/// The search ends once a step promises less than this log likelihood for each observation.
const TOLERANCE: f64 = 1e-3;
/// The least damping is about the curvature of the prior.
const LEAST_DAMPING: f64 = 0.3;
/// The standard deviation of the prior that holds the log scales near their mean. One ten times as wide
/// keeps all logs finite where the data say nothing.
const PRIOR_SPREAD: f64 = 2.0;

pub(crate) struct Newton<'a> {
    /// So many of the first logs are those of noises, and the others those of scales.
    pub noises: usize,
    pub observations: usize,
    pub algebra: &'a Algebra,
    pub monitor: &'a Monitor,
}

/// Some logs, and minus the logarithm of their likelihood.
#[derive(Default)]
pub(crate) struct Point {
    pub logs: Vec<f64>,
    pub cost: f64,
    pub gradient: Vec<f64>,
    /// `U`, with a row for each observation, whose `U'U` stands in for the Hessian.
    pub information: Matrix,
}

impl Newton<'_> {
    /// The best point of up to this many `steps` from the `start`, with the prior in its cost.
    pub fn minimize(
        &self,
        start: Vec<f64>,
        steps: usize,
        evaluate: impl Fn(&[f64]) -> Result<Point>,
    ) -> Result<Point> {
        let mut best = Point { logs: start.clone(), cost: f64::INFINITY, ..Point::default() };
        let mut next = start;
        // No log scale moves further than `longest`, and the log of a noise three times as far.
        let (mut damping, mut longest) = (LEAST_DAMPING, 1.0_f64);
        for done in 0..steps {
            self.monitor.report("learning feature scales", done, steps)?;
            let is_better = |point: &Point| point.cost < best.cost && point.information.is_finite();
            match unless_broken(evaluate(&next))?.map(|it| self.with_prior(it)).filter(is_better) {
                Some(point) => {
                    best = point;
                    (damping, longest) =
                        (LEAST_DAMPING.max(damping / 4.0), (2.0 * longest).min(1.0));
                }
                None if done == 0 => break,
                None => (damping, longest) = (4.0 * damping, longest / 2.0),
            }
            let Some(mut step) = unless_broken(best.step(damping, self.algebra))? else { break };
            let (noises, scales) = step.split_at(self.noises);
            let excess =
                (vector::max_abs(scales).max(vector::max_abs(noises) / 3.0) / longest).max(1.0);
            vector::scale(&mut step, excess.recip());
            if -vector::dot(&step, &best.gradient) < TOLERANCE * self.observations as f64 {
                break;
            }
            next = best.logs.iter().zip(step).map(|(log, step)| log + step).collect();
        }
        Ok(best)
    }

    fn with_prior(&self, mut point: Point) -> Point {
        let middle = mean(&point.logs[self.noises..]);
        let anchor = 10.0 * PRIOR_SPREAD;
        for (j, (entry, log)) in point.gradient.iter_mut().zip(&point.logs).enumerate() {
            let apart = if j < self.noises { 0.0 } else { (log - middle) / PRIOR_SPREAD };
            point.cost += (apart * apart + (log / anchor).powi(2)) / 2.0;
            *entry += apart / PRIOR_SPREAD + log / anchor.powi(2);
        }
        point
    }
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
