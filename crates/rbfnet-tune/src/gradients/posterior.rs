//! The likeliest scales and noises of a candidate, given values and derivatives.

use rbfnet_core::{Matrix, Result, Scaling, vector};
use rbfnet_data::Transform;

use super::likelihood::Likelihood;
use super::{Equations, Noise, Observations};
use crate::candidate::{Candidate, Metric};
use crate::descend::unless_broken;
use crate::learn::newton::{Newton, Point};
use crate::left_out::LEAST_SQUARE_RIDGE;
use crate::study::Study;
use crate::validation::mean;

/// The noise of a noisy guess, as a share of the signal's variance.
const FIRST_NOISE: f64 = 1e-4;
/// How many lengths of the kernel the guesses fit into the data's radius.
const FIRST_FACTORS: [f64; 5] = [0.1, 0.3, 1.0, 3.0, 10.0];

/// Its parameters are the logs of the two noises over [`FIRST_NOISE`], unless the ridge is named, and then the log of
/// each group's scale.
pub(super) struct Posterior<'a> {
    study: &'a Study<'a>,
    start: &'a Candidate,
    observations: &'a Observations,
    noises: usize,
    /// The coordinates that share each scale. There are none if the width is not to be learnt.
    groups: Vec<Vec<usize>>,
    /// About the largest value of the kernel among the sites.
    size: f64,
}

impl<'a> Posterior<'a> {
    pub fn new(
        study: &'a Study<'a>,
        start: &'a Candidate,
        observations: &'a Observations,
    ) -> Result<Self> {
        let groups = match start.metric {
            _ if !study.choices.has_open_width() => Vec::new(),
            Metric::Scales => start.frame.scale_groups(),
            _ => vec![(0..start.scaling.factor.len()).collect()],
        };
        let ends = [0.0, observations.reach(&start.probe()?)].map(|s| start.kernel.value(s));
        let noises = if study.choices.fixed_ridge().is_some() { 0 } else { 2 };
        Ok(Self { study, start, observations, noises, groups, size: vector::max_abs(&ends) })
    }

    /// The likeliest guess with a little noise, that with none, and that with exact values and useless derivatives.
    /// Steps lead from none of those to another, so all are returned but the least likely.
    pub fn guesses(&self) -> Result<Vec<Vec<f64>>> {
        let [exact, useless] = [LEAST_SQUARE_RIDGE, 1.0].map(|noise| (noise / FIRST_NOISE).ln());
        let mut guesses = Vec::new();
        for noises in [[0.0; 2], [exact; 2], [exact, useless]].iter().take(self.noises + 1) {
            let mut tried = Vec::new();
            for factor in FIRST_FACTORS {
                let logs = [&noises[..self.noises], &vec![factor.ln(); self.groups.len()]].concat();
                let cost = self
                    .equations(&logs)
                    .and_then(|it| Ok(Likelihood::new(&it, &self.study.algebra)?.cost));
                tried.push((
                    logs,
                    unless_broken(cost)?.filter(|it| it.is_finite()).unwrap_or(f64::MAX),
                ));
            }
            guesses.extend(tried.into_iter().min_by(|a, b| a.1.total_cmp(&b.1)));
        }
        guesses.sort_by(|a, b| a.1.total_cmp(&b.1));
        Ok(guesses.into_iter().take(2).map(|(logs, _)| logs).collect())
    }

    /// Its cost is that of the targets in their own units.
    pub fn minimize(&self, start: Vec<f64>, steps: usize) -> Result<Point> {
        let (Study { algebra, monitor, .. }, sites) = (self.study, &self.observations.sites);
        let newton = Newton {
            noises: self.noises,
            observations: self.observations.count(),
            algebra,
            monitor,
        };
        let mut best = newton.minimize(start, steps, |logs| self.evaluate(logs))?;
        if self.start.transform == Transform::Log {
            // Each density is that of its logarithm over the target. The tail's constant takes one value away.
            let equations = self.equations(&best.logs)?;
            let of_slopes: f64 =
                equations.slopes.points.iter().map(|&site| sites.targets[(site, 0)]).sum();
            best.cost += of_slopes + (sites.len() - 1) as f64 * mean(sites.targets.as_slice());
        }
        Ok(best)
    }

    /// The start, with the scales of these `logs`.
    pub fn candidate(&self, logs: &[f64]) -> Candidate {
        let Candidate { scaling, kernel, frame, .. } = self.start;
        if self.groups.is_empty() {
            return self.start.clone();
        }
        let widest = logs[self.noises..].iter().copied().fold(f64::MIN, f64::max);
        let mut shares = vec![1.0; scaling.factor.len()];
        for (group, log) in self.groups.iter().zip(&logs[self.noises..]) {
            group.iter().for_each(|&j| shares[j] = (log - widest).exp());
        }
        let epsilon = kernel.epsilon_for_length(scaling.radius(&frame.profile)) * widest.exp();
        Candidate {
            scaling: Scaling::stretched(scaling.clone(), &shares),
            epsilon,
            ..self.start.clone()
        }
    }

    /// That of these `logs`, for a system of this many `functions`.
    pub fn noise(&self, logs: &[f64], functions: usize) -> Noise {
        let typical = mean(&self.observations.sites.weights);
        let floor = LEAST_SQUARE_RIDGE * functions as f64 * self.size;
        let [of_values, of_gradients] = match self.study.choices.fixed_ridge() {
            Some(ridge) => [ridge; 2],
            None => [0, 1].map(|k| FIRST_NOISE * logs[k].exp() * self.size * typical),
        };
        Noise { ridge: of_values + floor * typical, of_gradients, floor }
    }

    /// The square system of these `logs`.
    pub fn equations(&self, logs: &[f64]) -> Result<Equations<'a>> {
        let (candidate, points) = (self.candidate(logs), &self.observations.sites.points);
        let (profile, mut basis) =
            (&candidate.frame.profile, candidate.bare_basis(points.clone())?);
        let mapping = || Scaling::onto_unit_box(&profile.min, &profile.max);
        basis.tail = candidate.structure.all_terms(&*candidate.kernel, points.columns(), mapping);
        self.observations.equations(basis, true, self.noise(logs, self.observations.count()))
    }

    /// These `logs`, with scales so narrow that their system needs no floor: it stays definite with many times
    /// that taken off.
    pub fn narrowed(&self, mut logs: Vec<f64>) -> Result<Vec<f64>> {
        const MARGIN: f64 = 30.0;
        const STEP: f64 = 0.2;
        const MOST_STEPS: usize = 40;
        for _ in (0..MOST_STEPS).filter(|_| !self.groups.is_empty()) {
            let mut equations = self.equations(&logs)?;
            equations.noise.ridge *= -MARGIN;
            if unless_broken(Likelihood::new(&equations, &self.study.algebra))?.is_some() {
                break;
            }
            logs[self.noises..].iter_mut().for_each(|log| *log += STEP);
        }
        Ok(logs)
    }

    fn evaluate(&self, logs: &[f64]) -> Result<Point> {
        let equations = self.equations(logs)?;
        let likelihood = Likelihood::new(&equations, &self.study.algebra)?;
        let (gradient, root) = likelihood.slope();
        let of_parameter = |row: &[f64], k: usize| match k.checked_sub(self.noises) {
            Some(group) => self.groups[group].iter().map(|&j| row[2 + j]).sum(),
            None => row[k],
        };
        Ok(Point {
            logs: logs.to_vec(),
            cost: likelihood.cost,
            gradient: (0..logs.len()).map(|k| of_parameter(&gradient, k)).collect(),
            information: Matrix::from_fn(root.rows(), logs.len(), |i, k| {
                of_parameter(root.row(i), k)
            }),
        })
    }
}
