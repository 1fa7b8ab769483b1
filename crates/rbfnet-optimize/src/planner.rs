//! Where a minimizer runs next.
//!
//! One model of all runs finds the right basin, but it cannot resolve the last digits there, since the rest of the
//! box sets its scales. So steps on that model take turns with steps in a small box around the best run, on a model
//! of its neighbors alone (as in TREGO: Diouane et al., 2023).

use rayon::prelude::*;
use rbfnet_core::{Error, Result};
use rbfnet_model::Network;

use crate::Space;
use crate::history::{History, Run};
use crate::improvement::Improvement;
use crate::prediction::Demand;
use crate::refit::{Choices, fit_locally};
use crate::space::Values;
use crate::surrogate::Surrogate;

/// The first design ends at this share of the evaluations, local steps begin at this one, and from this one on there
/// are no others.
const DESIGN_SHARE: f64 = 0.25;
const LOCAL_FROM: f64 = 0.5;
const ONLY_LOCAL_FROM: f64 = 0.8;
/// Fewer runs than this make no first design, and more than this for each variable add little to one.
const LEAST_DESIGN: usize = 5;
const RUNS_PER_VARIABLE: usize = 10;
/// A local model has this many runs for each term of a quadratic.
const RUNS_PER_TERM: f64 = 1.5;
/// A shorter local step means that the minimum is found, so the run is spent on the whole box.
const LEAST_STEP: f64 = 1e-6;
/// A model that gains nothing, and still asks for a point this near an earlier run, is too sure of itself. The run
/// then goes where there is none.
const STUCK: f64 = 5e-3;
/// A fit needs this many runs that succeeded.
const FEWEST_RUNS: usize = 3;
/// A run that no model chooses is the loneliest of this many points.
const CANDIDATES: usize = 1024;

#[derive(Debug, Clone)]
pub(crate) struct Planner {
    pub evaluations: usize,
    space: Space,
    design: Vec<Vec<f64>>,
    /// Those of the model of each result over the whole box.
    choices: Vec<Choices>,
    was_local: bool,
    seed: u64,
}

impl Planner {
    pub fn new(space: Space, evaluations: usize, seed: u64) -> Result<Self> {
        space.check()?;
        let categories =
            space.variables.iter().filter(|it| it.is_category()).filter_map(|it| it.levels());
        let usual = ((DESIGN_SHARE * evaluations as f64) as usize)
            .clamp(LEAST_DESIGN.max(space.len() + 2), RUNS_PER_VARIABLE * space.len());
        let count = categories.fold(usual as f64, f64::max).min(space.size()) as usize;
        let design = space.design(count.min(evaluations), seed)?;
        Ok(Self { evaluations, space, design, choices: Vec::new(), was_local: false, seed })
    }

    pub fn check(&self, point: &[f64]) -> Result<()> {
        let (expected, found) = (self.space.len(), point.len());
        if expected != found {
            return Err(Error::Shape { what: "variables", expected, found });
        }
        let is_outside = |j: &usize| {
            let variable = &self.space.variables[*j];
            !point[*j].is_finite()
                || (variable.is_category()
                    && variable.rounded_value(variable.place(point[*j])) != point[*j])
        };
        (0..found).find(is_outside).map_or(Ok(()), |j| {
            Err(Error::invalid(
                "point",
                format!("{:?} cannot be {}", self.space.variables[j].name, point[j]),
            ))
        })
    }

    /// The point to evaluate after these `runs`, in the variables' units.
    pub fn next(&mut self, runs: &[Run]) -> Result<Option<Vec<f64>>> {
        if runs.len() >= self.evaluations {
            return Ok(None);
        }
        let mut next = self.design.get(runs.len()).cloned();
        let succeeded = Vec::from_iter(runs.iter().filter(|run| !run.has_failed()));
        if let Some(best) =
            Run::best(runs).filter(|_| next.is_none() && succeeded.len() >= FEWEST_RUNS)
        {
            let done = runs.len() as f64 / self.evaluations as f64;
            let has_gained = best == runs.len() - 1;
            let has_its_turn = !self.was_local || has_gained;
            self.was_local = done >= ONLY_LOCAL_FROM || (done >= LOCAL_FROM && has_its_turn);
            if self.was_local {
                next = self.local_step(runs, &succeeded, &runs[best])?;
            }
            if next.is_none() {
                let (proposed, made) = (self.global_step(runs, &succeeded)?, self.places(runs));
                let is_stuck = |next: &Vec<f64>| {
                    !has_gained && self.space.square_distance_to(next, &made) < STUCK.powi(2)
                };
                next = proposed.filter(|next| !is_stuck(next));
            }
        }
        let next = next.or_else(|| self.loneliest(runs));
        Ok(next.map(|places| self.space.points(&[places]).values().row(0).into()))
    }

    fn global_step(&mut self, runs: &[Run], succeeded: &[&Run]) -> Result<Option<Vec<f64>>> {
        let columns = self.space.points(&self.places(succeeded.iter().copied())).columns();
        let results = results_of(succeeded);
        self.choices.resize_with(results.len(), Choices::default);
        let fits = self.choices.par_iter_mut().zip(results).enumerate();
        let models = fits.map(|(j, (choices, values))| match j {
            0 => choices.fit_objective(&columns, &values),
            _ => choices.fit_constraint(&columns, &values),
        });
        let models = models.collect::<Result<Vec<_>>>()?;
        self.step(&models, self.space.clone(), runs)
    }

    fn local_step(&self, runs: &[Run], succeeded: &[&Run], best: &Run) -> Result<Option<Vec<f64>>> {
        let (space, middle) = (&self.space, self.places([best]).concat());
        let mut neighbors = Vec::from_iter(
            self.places(succeeded.iter().copied()).into_iter().zip(succeeded.iter().copied()),
        );
        neighbors.sort_by(|a, b| {
            space.square_distance(&a.0, &middle).total_cmp(&space.square_distance(&b.0, &middle))
        });
        let terms = (space.len() + 1) * (space.len() + 2) / 2;
        neighbors.truncate((RUNS_PER_TERM * terms as f64) as usize);
        let (places, neighbors): (Vec<_>, Vec<_>) = neighbors.into_iter().unzip();

        // The box's corners lie as far away as the nearest runs that could surround the best one. So a step that
        // gains nothing shrinks the box.
        let outermost = &places[(space.len() + 1).min(places.len() - 1)];
        let radius = (space.square_distance(outermost, &middle) / space.len() as f64).sqrt();
        let mut near = space.clone();
        for (variable, &place) in near.variables.iter_mut().zip(&middle) {
            let reach = radius.max(variable.levels().map_or(0.0, f64::recip));
            let ends = [place - reach, place + reach].map(|end| variable.rounded_value(end));
            if let Values::Numbers { low, high, .. } = &mut variable.values {
                [*low, *high] = ends;
            }
        }
        let columns = space.points(&places).columns();
        let fits =
            results_of(&neighbors).into_par_iter().map(|values| fit_locally(&columns, &values));
        let next = self.step(&fits.collect::<Result<Vec<_>>>()?, near, runs)?;
        Ok(next.filter(|next| space.square_distance_to(next, &places) > LEAST_STEP.powi(2)))
    }

    /// The most promising point of a `part` of the box by these `models`, as places in the whole box.
    fn step(&self, models: &[Network], mut part: Space, runs: &[Run]) -> Result<Option<Vec<f64>>> {
        // A model knows nothing of a category in which it has seen no run.
        for variable in &mut part.variables {
            if let (Values::Categories(all), Some(known)) =
                (&mut variable.values, models[0].categories(&variable.name))
            {
                all.retain(|category| known.contains(category));
            }
        }
        let history = self.history(runs, &part);
        let surrogate = Surrogate::new(models.iter().collect(), &part)?;
        let demands = Vec::from_iter((0..models.len()).map(|output| Demand {
            output,
            sign: 1.0,
            limit: 0.0,
        }));
        let seed = self.seed.wrapping_add(runs.len() as u64);
        let next = Improvement::new(&surrogate, &demands, &history, seed)?.next(1)?;
        Ok(next.map(|places| self.space.translated(&places, &part)))
    }

    fn history(&self, runs: &[Run], part: &Space) -> History {
        let mut history = History::default();
        for (run, places) in runs.iter().zip(self.places(runs)) {
            history.add(part.translated(&places, &self.space), run.has_failed());
        }
        history
    }

    /// A point that lies far from all `runs` and is likely to succeed, unless each point has been run.
    fn loneliest(&self, runs: &[Run]) -> Option<Vec<f64>> {
        let (space, made) = (&self.space, self.places(runs));
        let candidates = space
            .scattered(CANDIDATES, self.seed)
            .into_iter()
            .chain(space.all_points().take(runs.len() + 1));
        let history = self.history(runs, space);
        let worth = |point: Vec<f64>| {
            let square =
                Some(space.square_distance_to(&point, &made)).filter(|&it| it > f64::EPSILON)?;
            Some((square.ln() + history.log_success(space, &point), point))
        };
        candidates.filter_map(worth).max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
    }

    fn places<'a>(&self, runs: impl IntoIterator<Item = &'a Run>) -> Vec<Vec<f64>> {
        let of_run = |run: &Run| {
            self.space
                .variables
                .iter()
                .zip(&run.point)
                .map(|(it, &value)| it.place(value))
                .collect()
        };
        runs.into_iter().map(of_run).collect()
    }
}

/// Each result, at all of these `runs`.
fn results_of(runs: &[&Run]) -> Vec<Vec<f64>> {
    let mut all = vec![Vec::new(); 1 + runs[0].constraints.len()];
    for run in runs {
        all.iter_mut().zip(run.results()).for_each(|(all, result)| all.push(result));
    }
    all
}
