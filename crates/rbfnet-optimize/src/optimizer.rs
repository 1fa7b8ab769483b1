//! What is asked of a fitted model: its best point, or the runs to make next.

use rbfnet_core::{Error, Monitor, Result};
use rbfnet_model::Network;

use crate::history::History;
use crate::improvement::{Improvement, beliefs, log_feasibility};
use crate::prediction::{Demand, best_points};
use crate::surrogate::Surrogate;
use crate::{Points, Space};

/// The best point is searched from this many starts, which are the best of this many candidates and the runs.
const STARTS: usize = 32;
const CANDIDATES: usize = 4096;
/// The work for each run of a batch grows with the runs before it.
const MOST_NEXT: usize = 100;
/// Constraints count as impossible if their chance is below this, which is that of six standard deviations.
const HOPELESS: f64 = 1e-9;

/// Finds the best point of a model in a box, or the runs that are most likely to improve on those so far.
#[derive(Debug, Clone)]
#[must_use]
pub struct Optimizer<'a> {
    model: &'a Network,
    /// The objective and then each constraint: its target, its sign and its limit.
    demands: Vec<(String, f64, f64)>,
    within: Space,
    seed: u64,
    monitor: Monitor,
}

/// The best point of a model.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Optimum {
    /// One point, with a variable for each feature.
    pub point: Points,
    /// Of each target.
    pub predictions: Vec<f64>,
    /// Their standard deviations without the noise, if the model has error bars.
    pub std: Option<Vec<f64>>,
    /// The chance that the constraints truly hold, if it has error bars. On the edge of one, that is a half.
    pub chance: Option<f64>,
    /// Whether the point lies far from the training rows, where the model is only a guess.
    pub is_far: bool,
    /// The numeric variables that are at an end of their range, so that a wider box may hold a better point.
    pub at_ends: Vec<String>,
}

impl<'a> Optimizer<'a> {
    /// To make a `target` of the `model` as low as it can be.
    pub fn minimize(model: &'a Network, target: &str) -> Self {
        Self::new(model).demanding(target, 1.0, 0.0)
    }

    /// To make it as high as it can be.
    pub fn maximize(model: &'a Network, target: &str) -> Self {
        Self::new(model).demanding(target, -1.0, 0.0)
    }

    /// Requires a `target` to be at most this `limit`.
    pub fn at_most(self, target: &str, limit: f64) -> Self {
        self.demanding(target, 1.0, limit)
    }

    /// Requires a `target` to be at least this `limit`.
    pub fn at_least(self, target: &str, limit: f64) -> Self {
        self.demanding(target, -1.0, limit)
    }

    /// Where to search. A feature that the `space` lacks has the values that [`Space::of`] gives it.
    pub fn within(self, space: Space) -> Self {
        Self { within: space, ..self }
    }

    /// The seed of the starts; 0 by default.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Who is told of progress, and can cancel the work.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// The point with the best prediction, among those whose predictions meet the constraints.
    pub fn optimum(&self) -> Result<Optimum> {
        let (surrogate, demands) = self.prepare()?;
        let (model, space) = (self.model, &surrogate.space);
        let mut pool = space.scattered(CANDIDATES, self.seed);
        pool.extend(self.history(&surrogate).succeeded.iter().map(|run| space.snapped(run)));
        self.monitor.report("searching the box", 0, 1)?;
        let best = best_points(&surrogate, &demands, pool, STARTS)?.swap_remove(0);

        let places = [best.point];
        let point = space.points(&places);
        let predictions = model.predict(&point.columns())?.into_vec();
        if best.violation > 0.0 {
            return Err(self.impossible(
                "the model meets them nowhere in the box",
                &demands,
                &predictions,
            ));
        }
        let (mut std, mut chance) = (None, None);
        if model.has_uncertainty() {
            std = Some(model.function_std(&point.columns())?.into_vec());
            chance =
                Some(log_feasibility(&beliefs(&surrogate, &places, &[])?[0], &demands[1..]).exp());
        }
        let at_ends = space.variables.iter().zip(&places[0]).filter(|&(variable, &place)| {
            let ends = [0.0, 1.0].map(|end| variable.rounded_value(end));
            !variable.is_category()
                && ends[0] < ends[1]
                && ends.contains(&variable.rounded_value(place))
        });
        let at_ends = at_ends.map(|(variable, _)| variable.name.clone()).collect();
        Ok(Optimum {
            is_far: model.are_far(&point.columns())?[0],
            point,
            predictions,
            std,
            chance,
            at_ends,
        })
    }

    /// This many runs to make next, the most promising first. They differ from one another and from the model's
    /// [`runs`](Network::runs), and keep away from those that failed. The model needs error bars.
    pub fn next_runs(&self, count: usize) -> Result<Points> {
        let (surrogate, demands) = self.prepare()?;
        if !(1..=MOST_NEXT).contains(&count) {
            let reason = format!("it must be from 1 to {MOST_NEXT}, not {count}");
            return Err(Error::invalid("number of next runs", reason));
        }
        if self.model.runs().is_none() {
            let reason = match self.model.has_uncertainty() {
                true => {
                    "the model does not keep its runs; fit it again, to at most 10,000 rows at once"
                }
                false => {
                    "the next runs are chosen by error bars; fit the model again with --uncertainty"
                }
            };
            return Err(Error::invalid("request", reason));
        }
        let history = self.history(&surrogate);
        let mut improvement = Improvement::new(&surrogate, &demands, &history, self.seed)?;
        let mut runs = Vec::new();
        while runs.len() < count {
            self.monitor.report("choosing runs", runs.len(), count)?;
            let reason =
                || format!("it is {count}, but only {} of the box's points are new", runs.len());
            let run = improvement
                .next(count)?
                .ok_or_else(|| Error::invalid("number of next runs", reason()))?;
            runs.push(run);
            if runs.len() == 1 {
                self.check_hope(&surrogate, &demands, &runs[0])?;
            }
        }
        Ok(surrogate.space.points(&runs))
    }

    fn new(model: &'a Network) -> Self {
        Self {
            model,
            demands: Vec::new(),
            within: Space::default(),
            seed: 0,
            monitor: Monitor::default(),
        }
    }

    fn demanding(mut self, target: &str, sign: f64, limit: f64) -> Self {
        self.demands.push((target.into(), sign, limit));
        self
    }

    fn prepare(&self) -> Result<(Surrogate<'a>, Vec<Demand>)> {
        if self.model.classes().is_some() {
            return Err(Error::invalid(
                "request",
                "a model of classes has no numeric target to optimize",
            ));
        }
        let targets = self.model.outputs();
        let mut demands = Vec::<Demand>::new();
        for &(ref name, sign, limit) in &self.demands {
            let unknown =
                || Error::Unknown { what: "target", name: name.clone(), known: targets.into() };
            let output = targets.iter().position(|it| it == name).ok_or_else(unknown)?;
            if !limit.is_finite() {
                return Err(Error::invalid(
                    "constraints",
                    format!("the limit of {name:?} is {limit}"),
                ));
            }
            let leaves_no_room = |it: &&Demand| {
                it.output == output && it.sign != sign && sign * (limit - it.limit) <= 0.0
            };
            if let Some(other) = demands.iter().skip(1).find(leaves_no_room) {
                let [least, most] =
                    if sign > 0.0 { [other.limit, limit] } else { [limit, other.limit] };
                let reason = format!(
                    "{name:?} is to be at least {least} and at most {most}, which leaves no room"
                );
                return Err(Error::invalid("constraints", reason));
            }
            demands.push(Demand { output, sign, limit });
        }
        Ok((Surrogate::new(vec![self.model], &self.within)?, demands))
    }

    fn history(&self, surrogate: &Surrogate) -> History {
        let mut history = History::default();
        let runs = self.model.runs().into_iter();
        for (row, targets) in
            runs.flat_map(|it| it.features.iter_rows().zip(it.targets.iter_rows()))
        {
            let lacks = |(name, value): (&String, &f64)| {
                value.is_nan() && self.demands.iter().any(|it| it.0 == *name)
            };
            history.add(surrogate.point(row), self.model.outputs().iter().zip(targets).any(lacks));
        }
        history
    }

    /// Fails if neither the most promising `run` nor the model's best point has a chance to meet the constraints.
    fn check_hope(&self, surrogate: &Surrogate, demands: &[Demand], run: &[f64]) -> Result<()> {
        let pool = surrogate.space.scattered(CANDIDATES, self.seed);
        let is_hopeless = |point: &[f64]| {
            Ok::<_, Error>(
                log_feasibility(&beliefs(surrogate, &[point.into()], &[])?[0], &demands[1..])
                    < HOPELESS.ln(),
            )
        };
        if !is_hopeless(run)? {
            return Ok(());
        }
        let best = best_points(surrogate, demands, pool, STARTS)?.swap_remove(0).point;
        if !is_hopeless(&best)? {
            return Ok(());
        }
        let cause = "no point of the box has a chance to meet them, within the model's error bars";
        Err(self.impossible(cause, demands, &surrogate.predict(&[best])?[0]))
    }

    /// The `predictions` are those of the point that comes nearest.
    fn impossible(&self, cause: &str, demands: &[Demand], predictions: &[f64]) -> Error {
        let missed = demands[1..].iter().filter(|it| it.excess(predictions) > 0.0).map(|it| {
            let (name, side) =
                (&self.model.outputs()[it.output], if it.sign > 0.0 { "most" } else { "least" });
            let value = predictions[it.output];
            let value = format!("{value:.4e}").parse().unwrap_or(value);
            format!("{name:?} is {value}, and should be at {side} {}", it.limit)
        });
        Error::invalid(
            "constraints",
            format!("{cause}; at best, {}", Vec::from_iter(missed).join("; ")),
        )
    }
}
