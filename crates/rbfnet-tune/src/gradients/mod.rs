//! The search of a fit to one target's values and derivatives.
//!
//! Likelihood learns the scales and the two noises of each smooth kernel, with and without the log. The likeliest is
//! taken, unless another predicts clearly better at sites that are left out with all their derivatives.
//!
//! The scales are learnt on all rows and not in folds, since each row has several observations and the parameters
//! are few.

mod left_out;
mod likelihood;
mod named_centers;
mod observations;
mod posterior;

use std::sync::Arc;

pub use observations::{Equations, Gradients, Noise, Observations};
use posterior::Posterior;
use rbfnet_core::{Distance, Error, Result, Sites};
use rbfnet_data::schema::Schema;
use rbfnet_data::{FEW_ROWS, Transform};
use rbfnet_design::{Basis, SUMMARY_COPIES, Slopes};
use rbfnet_kernels::{Definiteness, Matern52, check_smoothness, smoothness};
use rbfnet_solvers::{Algebra, SQUARE_COPIES, Solver, Square};

use crate::candidate::{Candidate, Metric};
use crate::centers::{Placed, Placement};
use crate::cost::Cost;
use crate::descend::unless_broken;
use crate::learn::STEPS;
use crate::left_out::square::Cholesky;
use crate::options::{CenterChoice, WidthChoice};
use crate::race::OVERRULING_LEAD;
use crate::score::Losses;
use crate::split::Split;
use crate::study::Study;
use crate::{Arrival, Choices, Factors, Findings, Search, Validation, proposers};

/// The most observations that all candidates learn from, and that the best few then do.
const HEATS: [usize; 2] = [500, 1500];
const SURVIVORS: usize = 2;
/// Under any limits, a search sees this many observations and a model has this many functions.
const FEWEST: usize = 128;

/// A candidate before learning, and what it has learnt.
struct Trial {
    start: Candidate,
    logs: Vec<f64>,
    cost: f64,
    losses: Losses,
}

/// Chooses whatever `choices` leave open, for a sample of one target that holds all rows.
#[doc(hidden)]
pub fn search_with_gradients(
    choices: &Choices,
    schema: &Schema,
    gradients: Gradients,
    solver: &dyn Solver,
    algebra: &Algebra,
) -> Result<(Findings, Noise)> {
    check(choices)?;
    let mut study =
        Study::new(choices, schema, gradients.sample, Arrival::AtOnce, solver, algebra)?;
    // Few numbers are learnt from many, so the final model's left-out sites give an honest error.
    if study.groups.is_none() {
        study.split = Split::new(study.sites.len(), 0, false);
    }
    let sites = match study.sites.is_empty() {
        true => choices.all_sites(study.sample).first(FEW_ROWS),
        false => study.sites.select(&study.training(study.split.last())),
    };
    let (placed, noise) = Searcher { study: &study, gradients, sites }.run()?;
    let (transform, components) = (placed.candidate.transform, vec![(placed, 1.0)]);
    let mut validation = Validation::new(&study, &components, None)?;
    validation.iter_mut().for_each(|it| it.was_searched = true);
    Ok((Findings { guard: study.guard, transform, components, validation }, noise))
}

fn check(choices: &Choices) -> Result<()> {
    choices
        .kernel
        .iter()
        .try_for_each(|kernel| check_smoothness(&**kernel, 2, "a fit to gradients"))?;
    let need = if !matches!(
        choices.width.0,
        WidthChoice::Auto | WidthChoice::LearnFeatures | WidthChoice::Number { .. }
    ) {
        "a width that is auto, learn-features or a number"
    } else if choices.distance == Some(Distance::Manhattan) {
        "the Euclidean distance"
    } else if choices.normalized {
        "a network that is not normalized"
    } else if choices.search == Search::Wide {
        "a search that is auto or plain"
    } else {
        return Ok(());
    };
    Err(Error::invalid("gradients", format!("they need {need}")))
}

struct Searcher<'a> {
    study: &'a Study<'a>,
    gradients: Gradients<'a>,
    /// Those that it may learn from. The first of them are a sample.
    sites: Sites,
}

impl Searcher<'_> {
    fn run(&self) -> Result<(Placed, Noise)> {
        let Study { choices, limits, .. } = self.study;
        let is_open = choices.has_open_width() || choices.fixed_ridge().is_none();
        let mut field = Vec::from_iter(self.starts().into_iter().map(|start| Trial {
            start,
            logs: Vec::new(),
            cost: 0.0,
            losses: Losses::none(),
        }));
        let mut seen = self.sites.first(0);
        for (most, steps) in HEATS.into_iter().zip([2 * STEPS[0], STEPS[1]]) {
            field.truncate(if seen.is_empty() { field.len() } else { SURVIVORS });
            let cost = |count: usize| of_cubes(count, 4.0, 5).times(steps * field.len());
            let sites = self.first(limits.take(FEWEST, most.min(self.count(&self.sites)), cost));
            if sites.len() > seen.len() {
                seen = sites;
                for trial in field.iter_mut().filter(|_| is_open) {
                    self.learn(trial, &seen)?;
                }
                field.sort_by(|a, b| a.cost.total_cmp(&b.cost));
            }
        }
        let stands = |trial: &&Trial| {
            field.iter().all(|other| other.losses.lead_over(&trial.losses) <= OVERRULING_LEAD)
        };
        self.place(field.iter().find(stands).unwrap_or(&field[0]), &seen)
    }

    /// Each smooth kernel under each transform that may pay. A kernel with no likelihood borrows that of a Matern.
    fn starts(&self) -> Vec<Candidate> {
        let Study { choices, start, kernels, .. } = self.study;
        let metric = if choices.has_open_metric() { Metric::Scales } else { start.metric };
        let mut transforms = vec![start.transform];
        transforms.extend(proposers::log::suits(self.study).then_some(Transform::Log));
        let mut starts = Vec::new();
        for kernel in kernels.iter().filter(|&kernel| smoothness(&**kernel) == 2) {
            let is_definite = kernel.definiteness() != Definiteness::Unknown
                && start.structure.has_minimum_tail(&**kernel);
            let kernel = if is_definite { kernel.clone() } else { Arc::new(Matern52) };
            let own = Candidate { kernel, ..start.restarted(metric, start.frame.clone()) };
            starts
                .extend(transforms.iter().map(|&transform| Candidate { transform, ..own.clone() }));
        }
        starts
    }

    fn learn(&self, trial: &mut Trial, sites: &Sites) -> Result<()> {
        let (study, observations) = (self.study, self.observed(sites, &trial.start)?);
        let posterior = Posterior::new(study, &trial.start, &observations)?;
        let (starts, steps) = match trial.logs.is_empty() {
            true => (posterior.guesses()?, STEPS[0]),
            false => (vec![trial.logs.clone()], STEPS[1]),
        };
        for (place, start) in starts.into_iter().enumerate() {
            let best = posterior.minimize(start, steps)?;
            if place == 0 || best.cost < trial.cost {
                (trial.logs, trial.cost) = (best.logs, best.cost);
            }
        }

        let (equations, algebra) = (posterior.equations(&trial.logs)?, &study.algebra);
        let (source, nuggets) = (&equations.rows(false), &equations.nuggets());
        let square =
            Square { source, tail: equations.basis.tail.len(), nuggets, definite: true, algebra };
        let predicted = square.solve(&Cholesky(algebra)).and_then(|solution| {
            let weights = solution.weights.clone();
            equations.predicted_without_each(
                &weights,
                &Factors::Square(Box::new(solution)),
                algebra,
            )
        });
        trial.losses = unless_broken(predicted)?
            .flatten()
            .map_or(Losses::none(), |it| study.score.losses(sites, &it, trial.start.transform));
        Ok(())
    }

    /// Gives centers to a `trial` that has `seen` these sites.
    fn place(&self, trial: &Trial, seen: &Sites) -> Result<(Placed, Noise)> {
        let (study, observations) = (self.study, self.observed(seen, &trial.start)?);
        let posterior = Posterior::new(study, &trial.start, &observations)?;
        let logs = match study.choices.fixed_ridge() {
            Some(0.0) => posterior.narrowed(trial.logs.clone())?,
            _ => trial.logs.clone(),
        };
        let mut candidate = posterior.candidate(&logs);
        if study.kernels.len() == 1 {
            candidate.kernel = study.kernels[0].clone();
        }
        let noise = |functions: usize| match study.choices.fixed_ridge() {
            Some(ridge) => Noise { ridge, of_gradients: ridge, floor: 0.0 },
            None => posterior.noise(&logs, functions),
        };

        let all = study.choices.all_sites(study.sample).in_row_order();
        let count = self.count(&all);
        let (basis, placement) = match study.choices.centers.0 {
            CenterChoice::Auto
                if count > FEWEST && !study.limits.allows(of_cubes(count, 2.0, SQUARE_COPIES)) =>
            {
                (self.affordable_basis(&candidate, count, noise(count))?, Placement::Chosen)
            }
            CenterChoice::Auto | CenterChoice::All => {
                (candidate.bare_basis(study.shaped(&all, &candidate)?.points)?, Placement::OnSites)
            }
            _ => return self.on_named_centers(candidate, &noise),
        };
        let noise =
            noise(if let Placement::OnSites = placement { count } else { basis.functions() });
        Ok((Placed::new(basis, candidate, noise.ridge, placement), noise))
    }

    /// As many functions as the limits allow for least squares on this many `rows`. Centers are worth more than
    /// derivatives of the same centers, so they come first.
    fn affordable_basis(&self, candidate: &Candidate, rows: usize, noise: Noise) -> Result<Basis> {
        let cost = |functions: usize| {
            of_cubes(functions, 4.0 * rows as f64 / functions as f64, SUMMARY_COPIES)
        };
        let functions = self.study.limits.take(FEWEST, rows, cost);
        let observations = self.observed(&self.sites.first(functions), candidate)?;
        let bare = candidate.bare_basis(observations.sites.points.clone())?;
        let Equations { basis, slopes, .. } = observations.equations(bare, false, noise)?;
        let kept = slopes.len().min(functions - basis.functions());
        let directions = slopes.directions.view().row_range(0..kept).to_matrix();
        basis.with_slopes(Slopes { points: slopes.points[..kept].into(), directions })
    }

    fn observed(&self, sites: &Sites, candidate: &Candidate) -> Result<Observations> {
        let seen = self.study.shaped(sites, candidate)?;
        Ok(self.gradients.at(
            seen,
            &self.study.rows,
            &candidate.frame.embedding,
            candidate.transform,
        ))
    }

    /// The observations at some `sites`.
    fn count(&self, sites: &Sites) -> usize {
        sites.members.iter().map(|members| self.gradients.count(members)).sum()
    }

    /// The first sites, with at `most` so many observations. Two are the fewest.
    fn first(&self, most: usize) -> Sites {
        let totals = self.sites.members.iter().scan(0, |total, members| {
            *total += self.gradients.count(members);
            Some(*total)
        });
        self.sites.first(totals.take_while(|&total| total <= most).count().max(2))
    }
}

/// Work of this many `cubes` of a `size`, which holds this many `copies` of its square.
fn of_cubes(size: usize, cubes: f64, copies: usize) -> Cost {
    let size = size as f64;
    Cost { flops: cubes * size.powi(3), floats: copies as f64 * size * size }
}
