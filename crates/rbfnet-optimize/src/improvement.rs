//! The next runs, by expected improvement (Jones, Schonlau and Welch, 1998).
//!
//! A run is worth what it is expected to gain on the best one so far, times the chance that it meets the constraints,
//! times the chance that it does not fail. Each run of a batch is chosen as if those before it had come out as
//! predicted (the kriging believer of Ginsbourger, Le Riche and Carraro, 2010).

use rayon::prelude::*;
use rbfnet_core::{Matrix, Random, Result};

use crate::Space;
use crate::descent::Landscape;
use crate::history::History;
use crate::normal::{log_chance, log_improvement};
use crate::prediction::{Demand, best_points};
use crate::search::search;
use crate::surrogate::Surrogate;

/// The candidates that fill the box, and those that surround its most promising points.
const SCATTERED: usize = 512;
const SURROUNDING: usize = 256;
const STARTS: usize = 4;
/// A run nearer than this to an earlier one repeats it.
const REPEAT: f64 = 1e-4;
/// A run keeps this far from failed ones and, if there is room, from the others of its batch.
const SPACING: f64 = 0.02;
/// No standard deviation counts as less than this share of the largest among the candidates.
const LEAST_STD: f64 = 1e-7;
/// A pending run tells nothing more once the others have left this share of its variance.
const KNOWN: f64 = 1e-6;
/// The step of the central differences, since a network has no gradient of its error bars.
const STEP: f64 = 1e-5;
const BLOCK: usize = 64;

/// A normal distribution of one output, or of its logarithm if the network was fitted to that.
#[derive(Clone, Copy)]
pub(crate) struct Belief {
    mean: f64,
    std: f64,
    is_log: bool,
}

impl Belief {
    /// From the mean and the variance that a network gives.
    fn new(mean: f64, variance: f64, is_log: bool) -> Self {
        if !is_log {
            return Self { mean, std: variance.sqrt(), is_log };
        }
        let mean = mean.max(f64::MIN_POSITIVE);
        let variance = (variance.sqrt() / mean).powi(2).ln_1p();
        Self { mean: mean.ln() - variance / 2.0, std: variance.sqrt(), is_log }
    }

    /// By how many standard deviations the output is expected to meet a `demand`.
    fn lead(&self, demand: &Demand) -> f64 {
        let limit =
            if self.is_log { demand.limit.max(f64::MIN_POSITIVE).ln() } else { demand.limit };
        demand.sign * (limit - self.mean) / self.std.max(f64::MIN_POSITIVE)
    }
}

/// The logarithm of the chance that all `constraints` hold.
pub(crate) fn log_feasibility(beliefs: &[Belief], constraints: &[Demand]) -> f64 {
    constraints.iter().map(|it| log_chance(beliefs[it.output].lead(it))).sum()
}

/// Those of each output at each of the `points`, once the `pending` runs have come out as predicted.
pub(crate) fn beliefs(
    surrogate: &Surrogate,
    points: &[Vec<f64>],
    pending: &[Vec<f64>],
) -> Result<Vec<Vec<Belief>>> {
    let variances = surrogate.each(&[points, pending].concat(), |model, rows| {
        if pending.is_empty() {
            let std = model.function_std(rows)?;
            return Ok(Matrix::from_fn(std.rows(), std.columns(), |i, j| std[(i, j)].powi(2)));
        }
        let left = Vec::from_iter(
            model.covariance(rows)?.into_iter().map(|it| conditioned(it, points.len())),
        );
        Ok(Matrix::from_fn(points.len(), left.len(), |i, j| left[j][i]))
    })?;
    let links = surrogate.models.iter().flat_map(|model| model.links());
    let of_point = |(means, variances): (Vec<f64>, Vec<f64>)| {
        let each = means.into_iter().zip(variances).zip(links.clone());
        each.map(|((mean, variance), link)| Belief::new(mean, variance, link.log_factor.is_some()))
            .collect()
    };
    Ok(surrogate.predict(points)?.into_iter().zip(variances).map(of_point).collect())
}

/// The variances of the first `count` rows of a `covariance`, once the values at its other rows are known.
fn conditioned(mut covariance: Matrix, count: usize) -> Vec<f64> {
    let mut variances = Vec::from_iter((0..covariance.rows()).map(|i| covariance[(i, i)]));
    for known in (count..covariance.rows()).rev() {
        let shared = covariance.row(known)[..=known].to_vec();
        if shared[known] <= KNOWN * variances[known] {
            continue;
        }
        for other in count..known {
            let factor = shared[other] / shared[known];
            covariance
                .row_mut(other)
                .iter_mut()
                .zip(&shared)
                .for_each(|(it, part)| *it -= factor * part);
        }
        variances[..count]
            .iter_mut()
            .zip(&shared)
            .for_each(|(it, part)| *it -= part * part / shared[known]);
    }
    variances[..count].iter().map(|variance| variance.max(0.0)).collect()
}

/// Minus the logarithm of what a run is worth.
pub(crate) struct Improvement<'a> {
    surrogate: &'a Surrogate<'a>,
    /// Its limit is the value to improve on.
    objective: Demand,
    constraints: &'a [Demand],
    history: &'a History,
    pending: Vec<Vec<f64>>,
    /// The best run, and the points that are predicted to be best.
    promising: Vec<Vec<f64>>,
    /// For each output.
    least_std: Vec<f64>,
    seed: u64,
}

impl<'a> Improvement<'a> {
    /// The first of the `demands` is the objective.
    pub fn new(
        surrogate: &'a Surrogate,
        demands: &'a [Demand],
        history: &'a History,
        seed: u64,
    ) -> Result<Self> {
        let (space, objective) = (&surrogate.space, demands[0]);
        let runs =
            Vec::from_iter(history.succeeded.iter().filter(|run| space.contains(run)).cloned());
        let scattered = space.scattered(SCATTERED, seed);
        let best = best_points(surrogate, demands, [&runs[..], &scattered].concat(), STARTS)?;

        // Until a run meets the constraints, any run that does is a gain.
        let predicted = surrogate.predict(&scattered)?;
        let worst = predicted
            .iter()
            .map(|it| objective.sign * it[objective.output])
            .fold(f64::MIN, f64::max);
        let unknown = beliefs(surrogate, &scattered[..BLOCK], &[])?;
        let least_std = |j: usize| {
            LEAST_STD * unknown.iter().map(|it| it[j].std).fold(f64::MIN_POSITIVE, f64::max)
        };
        let mut improvement = Self {
            objective: Demand { limit: objective.sign * worst, ..objective },
            constraints: &demands[1..],
            pending: Vec::new(),
            promising: vec![best[0].point.clone()],
            least_std: (0..predicted[0].len()).map(least_std).collect(),
            surrogate,
            history,
            seed,
        };
        improvement.believe(&runs)?;
        Ok(improvement)
    }

    /// Takes the predictions at some `runs` for their results, which leaves any noise out of the value to improve on.
    fn believe(&mut self, runs: &[Vec<f64>]) -> Result<()> {
        let mut best = None;
        for (run, outputs) in runs.iter().zip(self.surrogate.predict(runs)?) {
            if self.objective.excess(&outputs) < 0.0
                && self.constraints.iter().all(|it| it.excess(&outputs) <= 0.0)
            {
                self.objective.limit = outputs[self.objective.output];
                best = Some(run.clone());
            }
        }
        self.promising.extend(best);
        Ok(())
    }

    /// The next run of a batch of this `size`, or `None` if all candidates have been run.
    pub fn next(&mut self, size: usize) -> Result<Option<Vec<f64>>> {
        let space = &self.surrogate.space;
        let spacing = SPACING.min(0.25 / (size + self.history.failed.len()) as f64);
        let is_new = |point: &Vec<f64>| {
            let others = [
                (&self.history.succeeded, REPEAT),
                (&self.history.failed, spacing),
                (&self.pending, spacing),
            ];
            others
                .iter()
                .all(|(runs, least)| space.square_distance_to(point, runs) >= least * least)
        };
        let spots = search(self, self.candidates(), STARTS)?;
        let Some(run) = spots.into_iter().map(|spot| spot.point).find(is_new) else {
            return Ok(None);
        };
        self.believe(std::slice::from_ref(&run))?;
        self.pending.push(run.clone());
        Ok(Some(run))
    }

    /// The worth has a narrow peak beside each promising point, so those are surrounded at all distances.
    fn candidates(&self) -> Vec<Vec<f64>> {
        let (space, seed) =
            (&self.surrogate.space, self.seed.wrapping_add(self.pending.len() as u64));
        if space.size() <= (SCATTERED + SURROUNDING) as f64 {
            return space.all_points().collect();
        }
        let mut random = Random::new(seed);
        let surrounding = self.promising.iter().cycle().take(SURROUNDING).map(|middle| {
            let radius = REPEAT.powf(random.uniform()) / 2.0;
            space.snapped(&Vec::from_iter(
                middle.iter().map(|place| place + radius * random.normal()),
            ))
        });
        surrounding.chain(self.promising.clone()).chain(space.scattered(SCATTERED, seed)).collect()
    }

    fn log_worth(&self, point: &[f64], mut beliefs: Vec<Belief>) -> f64 {
        beliefs
            .iter_mut()
            .zip(&self.least_std)
            .for_each(|(belief, least)| belief.std = belief.std.max(*least));
        let objective = beliefs[self.objective.output];
        let gain = objective.std.ln() + log_improvement(objective.lead(&self.objective));
        (gain
            + log_feasibility(&beliefs, self.constraints)
            + self.history.log_success(self.space(), point))
        .max(-1e300)
    }
}

impl Landscape for Improvement<'_> {
    fn space(&self) -> &Space {
        &self.surrogate.space
    }

    fn heights(&self, points: &[Vec<f64>]) -> Result<Vec<Vec<f64>>> {
        let of_block = |points: &[Vec<f64>]| {
            let each = points.iter().zip(beliefs(self.surrogate, points, &self.pending)?);
            Ok(Vec::from_iter(each.map(|(point, beliefs)| vec![-self.log_worth(point, beliefs)])))
        };
        Ok(points.par_chunks(BLOCK).map(of_block).collect::<Result<Vec<_>>>()?.concat())
    }

    fn slopes(&self, point: &[f64]) -> Result<Vec<Vec<f64>>> {
        let moved = |j: usize, step: f64| {
            let mut moved = point.to_vec();
            moved[j] = (moved[j] + step).clamp(0.0, 1.0);
            moved
        };
        let points =
            Vec::from_iter((0..point.len()).flat_map(|j| [moved(j, STEP), moved(j, -STEP)]));
        let heights = self.heights(&points)?.concat();
        let slope = |j: usize| {
            (heights[2 * j] - heights[2 * j + 1]) / (points[2 * j][j] - points[2 * j + 1][j])
        };
        Ok(vec![(0..point.len()).map(slope).collect()])
    }

    fn constraints(&self) -> usize {
        0
    }

    fn accuracy(&self) -> f64 {
        1e-3
    }
}
