//! The likeliest kernel, noise and scales of a candidate.

use std::sync::Arc;

use rbfnet_core::{Matrix, Monitor, Profile, Result, Scaling, Sites, vector};
use rbfnet_kernels::Kernel;
use rbfnet_solvers::Algebra;

use super::likelihood::{Observed, Process};
use super::newton::{Newton, Point};
use crate::candidate::{Candidate, Metric};
use crate::descend::{descend, unless_broken};
use crate::left_out::LEAST_SQUARE_RIDGE;
use crate::validation::mean;

/// The most steps from a guess, and from what fewer sites have taught.
pub(crate) const STEPS: [usize; 2] = [25, 8];
/// Labels are never exact. With no noise, the scales would collapse onto any rounded feature whose
/// values happen to sort the classes.
const LEAST_CLASS_NOISE: f64 = 1e-3;
/// The noise of a guess, as a share of the signal's variance.
const FIRST_NOISE: f64 = 0.03;
/// How many lengths of the kernel the first guesses fit into the data's radius.
const FIRST_FACTORS: [f64; 5] = [0.3, 1.0, 3.0, 10.0, 30.0];

pub(crate) struct ScaleSearch<'a> {
    /// As the candidate sees them.
    pub sites: &'a Sites,
    pub are_classes: bool,
    pub algebra: &'a Algebra,
    pub monitor: &'a Monitor,
}

/// A candidate, and its negative log posterior.
struct Learnt {
    candidate: Candidate,
    cost: f64,
}

/// How often the likelihood is evaluated to learn from `start`.
pub(super) fn typical_evaluations(start: &Candidate) -> usize {
    match (start.ridge > 0.0, start.has_open_kernel) {
        (true, _) => STEPS[1],
        (false, false) => STEPS[0],
        (false, true) => 2 * STEPS[0],
    }
}

impl ScaleSearch<'_> {
    /// Learns from `start`. If that has learnt nothing yet, its kernel moves through the `kernels`, which
    /// are in order of smoothness, while that is likelier.
    pub fn likeliest(&self, start: &Candidate, kernels: &[Arc<dyn Kernel>]) -> Result<Candidate> {
        let is_new = start.ridge == 0.0;
        let steps = STEPS[usize::from(!is_new)];
        // More sites may show detail that fewer took for noise.
        let narrower: &[f64] = if start.seen > 0 { &[4.0, 16.0] } else { &[] };
        let factors = if is_new { &FIRST_FACTORS } else { narrower };
        let mut best = self.refine(&self.guess(start, factors, FIRST_NOISE)?.candidate, steps)?;
        let own = kernels.iter().position(|kernel| kernel.name() == start.kernel.name());
        if let Some(own) = own.filter(|_| is_new && start.has_open_kernel) {
            let smoother = |step: i32, best: &Learnt| {
                let Some(kernel) = kernels.get(own.wrapping_add_signed(-step as isize)) else {
                    return Ok(Learnt { candidate: start.clone(), cost: f64::INFINITY });
                };
                self.refine(&best.candidate.with_kernel(kernel), steps)
            };
            best = descend(best, kernels.len() as i32, 0.0, |it| it.cost, smoother)?;
        }

        // What looks like noise may be a weak feature, or waves a few sites long. A fit with no noise and
        // the smoothest kernel resolves those, but no downhill path leads there.
        if !self.are_classes {
            let smoothest = if start.has_open_kernel { &kernels[0] } else { &start.kernel };
            let fresh = Candidate { ridge: 0.0, ..start.with_kernel(smoothest) };
            let per_axis = (self.sites.len() as f64).powf(1.0 / self.sites.points.columns() as f64);
            let is_quiet =
                is_new && best.candidate.ridge < LEAST_CLASS_NOISE * mean(&self.sites.weights);
            let near_spacing = [per_axis / 12.0, per_axis / 6.0];
            let exact = self.guess(&fresh, if is_quiet { factors } else { &near_spacing }, 0.0)?;
            if is_quiet || exact.cost < best.cost {
                let exact = self.refine(&exact.candidate, STEPS[0])?;
                best = if exact.cost < best.cost { exact } else { best };
            }
        }
        Ok(Candidate { has_open_kernel: start.has_open_kernel, ..best.candidate })
    }

    /// The likeliest of `start` and of some guesses. Those have this `noise`, and scales that are some
    /// `factors` times its own, or times those of the data if it has learnt none.
    fn guess(&self, start: &Candidate, factors: &[f64], noise: f64) -> Result<Learnt> {
        let posterior = Posterior::new(self, start);
        let own = posterior.logs_of(start);
        let guess = |factor: &f64| {
            let mut logs = Vec::from_iter(own.iter().map(|log| log + factor.ln()));
            logs[0] = (noise.max(posterior.least_noise / 10.0) / FIRST_NOISE).ln();
            logs
        };
        let mut starts = Vec::from_iter((start.ridge > 0.0).then(|| own.clone()));
        starts.extend(factors.iter().map(guess));
        let mut costs = vec![f64::MAX; starts.len()];
        if starts.len() > 1 && posterior.observed.varies() {
            let cost = |logs: &Vec<f64>| {
                let cost = unless_broken(posterior.process(logs).cost())?;
                Ok(cost.filter(|cost| cost.is_finite()).unwrap_or(f64::MAX))
            };
            costs = starts.iter().map(cost).collect::<Result<_>>()?;
        }
        let best = vector::argmax(&Vec::from_iter(costs.iter().map(|cost| -cost)));
        Ok(Learnt { candidate: posterior.candidate(&starts[best]), cost: costs[best] })
    }

    /// Minus the logarithm of the evidence for a `candidate`, with what its parameters cost (Schwarz, 1978).
    pub fn doubt(&self, candidate: &Candidate) -> Result<Option<f64>> {
        let posterior = Posterior::new(self, candidate);
        if !posterior.observed.varies() {
            return Ok(None);
        }
        let doubt = unless_broken(posterior.process(&posterior.logs_of(candidate)).doubt())?;
        let cost = candidate.parameters() as f64 * (self.sites.len() as f64).ln() / 2.0;
        Ok(doubt.filter(|doubt| doubt.is_finite()).map(|doubt| doubt + cost))
    }

    /// A few of Newton's steps from a `start` that has been learnt before.
    pub fn refined(&self, start: &Candidate) -> Result<Candidate> {
        Ok(self.refine(start, STEPS[1])?.candidate)
    }

    /// Newton's method from `start`.
    fn refine(&self, start: &Candidate, steps: usize) -> Result<Learnt> {
        let posterior = Posterior::new(self, start);
        let steps = if posterior.observed.varies() { steps } else { 0 };
        let newton = Newton {
            noises: 1,
            observations: self.sites.len(),
            algebra: self.algebra,
            monitor: self.monitor,
        };
        let best =
            newton.minimize(posterior.logs_of(start), steps, |logs| posterior.evaluate(logs))?;
        Ok(Learnt { candidate: posterior.candidate(&best.logs), cost: best.cost })
    }
}

/// Its parameters are the log of the noise over [`FIRST_NOISE`], then the log of each group's scale.
struct Posterior<'a> {
    start: &'a Candidate,
    /// The scales are on top of this, and of an epsilon that suits the data's radius under it.
    scaling: Scaling,
    epsilon: f64,
    /// The scaled coordinates that share each scale.
    groups: Vec<Vec<usize>>,
    points: Matrix,
    observed: Observed,
    least_noise: f64,
    mean_weight: f64,
    algebra: &'a Algebra,
}

impl<'a> Posterior<'a> {
    fn new(search: &ScaleSearch<'a>, start: &'a Candidate) -> Self {
        let (sites, frame) = (search.sites, &start.frame);
        let all = 0..sites.points.columns();
        let (scaling, groups) = match start.metric {
            Metric::Scales => (frame.standard_scaling(), frame.scale_groups()),
            Metric::Turned | Metric::Full { .. } => {
                (start.scaling.clone(), all.map(|j| vec![j]).collect())
            }
            _ => (start.scaling.clone(), vec![all.collect()]),
        };
        let points = scaling.apply(sites.points.view());
        let middle = Profile::new(points.view(), Some(&sites.weights)).mean;
        let mean_weight = mean(&sites.weights);
        Self {
            epsilon: start.kernel.epsilon_for_length(scaling.radius(&frame.profile)),
            points: Scaling::diagonal(middle, vec![1.0; points.columns()]).apply(points.view()),
            observed: Observed::new(sites, start, mean_weight, search.are_classes),
            least_noise: match search.are_classes {
                true => LEAST_CLASS_NOISE,
                false => LEAST_SQUARE_RIDGE * sites.len() as f64,
            },
            algebra: search.algebra,
            start,
            scaling,
            groups,
            mean_weight,
        }
    }

    /// All zeros for a `candidate` that has learnt nothing.
    fn logs_of(&self, candidate: &Candidate) -> Vec<f64> {
        if candidate.ridge == 0.0 {
            return vec![0.0; 1 + self.groups.len()];
        }
        let size = |scaling: &Scaling, j: usize| {
            scaling.factor[j] * scaling.mixing.as_ref().map_or(1.0, |it| vector::norm(it.row(j)))
        };
        let log = |group: &Vec<usize>| {
            let stretch = size(&candidate.scaling, group[0]) / size(&self.scaling, group[0]);
            let stretch = if stretch.is_normal() { stretch } else { 1.0 };
            (stretch * candidate.epsilon / self.epsilon).ln()
        };
        let noise =
            (candidate.ridge / self.mean_weight - self.least_noise).max(self.least_noise / 10.0);
        std::iter::once((noise / FIRST_NOISE).ln()).chain(self.groups.iter().map(log)).collect()
    }

    /// The factor on each scaled coordinate, for the kernel at an epsilon of 1.
    fn scales(&self, logs: &[f64]) -> Vec<f64> {
        let mut scales = vec![0.0; self.points.columns()];
        for (group, log) in self.groups.iter().zip(&logs[1..]) {
            group.iter().for_each(|&j| scales[j] = self.epsilon * log.exp());
        }
        scales
    }

    fn noise(&self, logs: &[f64]) -> f64 {
        FIRST_NOISE * logs[0].exp() + self.least_noise
    }

    fn candidate(&self, logs: &[f64]) -> Candidate {
        let scales = self.scales(logs);
        let epsilon = vector::max_abs(&scales);
        let shares = Vec::from_iter(scales.iter().map(|scale| scale / epsilon));
        Candidate {
            scaling: self.scaling.clone().stretched(&shares),
            ridge: self.noise(logs) * self.mean_weight,
            seen: self.points.rows(),
            epsilon,
            ..self.start.clone()
        }
    }

    fn process(&self, logs: &[f64]) -> Process<'_> {
        let mut points = self.points.clone();
        points.scale_columns(&self.scales(logs));
        Process {
            kernel: &*self.start.kernel,
            distance: self.start.structure.distance,
            noise: self.noise(logs),
            observed: &self.observed,
            algebra: self.algebra,
            points,
        }
    }

    fn evaluate(&self, logs: &[f64]) -> Result<Point> {
        let process = self.process(logs);
        let slope = process.slope()?;
        let (cost, by_noise) = (slope.cost, slope.by_noise);
        let mut by_scales = slope.by_points.clone();
        vector::multiply(by_scales.as_mut_slice(), process.points.as_slice());
        let by_each = process.information(slope);

        // The parameters move only the noise above the least, and each group's coordinates together.
        let moved = 1.0 - self.least_noise / process.noise;
        let information =
            Matrix::from_fn(by_each.rows(), logs.len(), |i, j| match j.checked_sub(1) {
                Some(group) => self.groups[group].iter().map(|&j| by_each[(i, 1 + j)]).sum(),
                None => moved * by_each[(i, 0)],
            });
        let of_group = |group: &Vec<usize>| {
            by_scales.iter_rows().flat_map(|row| group.iter().map(|&j| row[j])).sum::<f64>()
        };
        let mut gradient = vec![moved * by_noise];
        gradient.extend(self.groups.iter().map(of_group));
        Ok(Point { logs: logs.to_vec(), cost, gradient, information })
    }
}
