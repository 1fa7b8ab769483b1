//! A fit to gradients on centers that the options name.
//!
//! Likelihood has learnt for a function on every observation. What fewer functions cannot follow acts as further noise,
//! above all in the derivatives, so left-out sites adjust the width and both noises. Other scales may suit so few centers
//! too, so those of the values alone compete.

use rbfnet_core::{Error, Matrix, Result};
use rbfnet_kernels::smoothness;
use rbfnet_solvers::{Layout, LeastSquares};

use super::{FEWEST, Noise, Observations, Searcher};
use crate::Factors;
use crate::candidate::Candidate;
use crate::centers::{Placed, Placement, Placer};
use crate::cost::Cost;
use crate::descend::{descend, least_gain};
use crate::race::{self, Entry};
use crate::validation::mean;

/// What one step multiplies a noise by, and the width.
const NOISE_STEP: f64 = 10.0;
const WIDTH_STEP: f64 = 1.5;
const MOST_STEPS: i32 = 12;
const ROUNDS: usize = 2;
/// About how many fits the rounds take, and the products of its design matrix with a square one that each is worth.
const TRIALS: f64 = 30.0;
const PRODUCTS: f64 = 4.0;
/// More observations for each center than this hardly change the choice. With fewer, they are no guide to more.
const OBSERVATIONS_PER_CENTER: [usize; 2] = [4, 40];

#[derive(Clone)]
struct Setting {
    candidate: Candidate,
    noise: Noise,
}

impl Searcher<'_> {
    /// For a `candidate` that has learnt from gradients, and its `noise` for some number of functions.
    pub(super) fn on_named_centers(
        &self,
        candidate: Candidate,
        noise: &dyn Fn(usize) -> Noise,
    ) -> Result<(Placed, Noise)> {
        let study = self.study;
        let place =
            |entry: &Entry| Placer::new(study, entry, study.split.last(), &study.limits)?.run();
        let mut placed = place(&Entry::new(vec![candidate.clone(); study.split.withheld.len()]))?;
        let noise = noise(placed.basis.functions());
        let of_gradients = noise.of_gradients + noise.floor * mean(&self.sites.weights);
        let start = Setting { candidate, noise: Noise { of_gradients, floor: 0.0, ..noise } };
        let (mut best, loss) = self.adjust(start, placed.basis.centers())?;

        if study.choices.needs_race() {
            let rival = place(&race::run(study)?[0])?;
            let noise = Noise { ridge: rival.ridge, of_gradients: rival.ridge, floor: 0.0 };
            let start = Setting { candidate: rival.candidate.clone(), noise };
            if smoothness(&*start.candidate.kernel) == 2 && !rival.is_on_sites() {
                let (other, other_loss) = self.adjust(start, rival.basis.centers())?;
                if other_loss < loss - least_gain(self.sites.len()) {
                    (best, placed) = (other, rival);
                }
            }
        }
        let basis = best.candidate.bare_basis(placed.basis.centers().clone())?;
        let mut own = Placed::new(basis, best.candidate, best.noise.ridge, Placement::Chosen);
        own.wanted_centers = placed.wanted_centers;
        Ok((own, best.noise))
    }

    /// The best setting near the `start`, and its loss. That is infinite if the limits allow no look.
    fn adjust(&self, start: Setting, centers: &Matrix) -> Result<(Setting, f64)> {
        let (choices, all, count) = (self.study.choices, self.count(&self.sites), centers.rows());
        let [fewest, most] =
            OBSERVATIONS_PER_CENTER.map(|each| (each * count).max(FEWEST).min(all));
        let cost = |rows: usize| Cost {
            flops: TRIALS * PRODUCTS * 2.0 * (rows * count * count) as f64,
            floats: 0.0,
        };
        if !self.study.limits.allows(cost(fewest)) {
            return Ok((start, f64::INFINITY));
        }
        let sites = self.first(self.study.limits.take(fewest, most, cost));
        let observations = self.observed(&sites, &start.candidate)?;
        let assess = |setting: Setting| {
            let loss = match self.left_out_on(centers, &setting, &observations) {
                Err(Error::Cancelled) => return Err(Error::Cancelled),
                Ok(Some(predicted)) => {
                    self.study.score.losses(&sites, &predicted, setting.candidate.transform).log
                }
                _ => f64::INFINITY,
            };
            Ok((setting, loss))
        };

        let mut changes: Vec<fn(&mut Setting, i32)> = Vec::new();
        if choices.fixed_ridge().is_none() {
            changes.push(|it, sign| it.noise.of_gradients *= NOISE_STEP.powi(sign));
            changes.push(|it, sign| {
                it.noise.ridge *= NOISE_STEP.powi(sign);
                it.noise.of_gradients *= NOISE_STEP.powi(sign);
            });
        }
        if choices.has_open_width() {
            changes.push(|it, sign| it.candidate.epsilon *= WIDTH_STEP.powi(sign));
        }
        let mut best = assess(start)?;
        for change in std::iter::repeat_n(changes, ROUNDS).flatten() {
            best = descend(
                best,
                MOST_STEPS,
                least_gain(sites.len()),
                |it| it.1,
                |step, (setting, _)| {
                    let mut next = setting.clone();
                    change(&mut next, step.signum());
                    assess(next)
                },
            )?;
        }
        Ok(best)
    }

    /// What each site of the `observations` is predicted to be without it.
    fn left_out_on(
        &self,
        centers: &Matrix,
        setting: &Setting,
        observations: &Observations,
    ) -> Result<Option<Matrix>> {
        let (Setting { candidate, noise }, sites, algebra) =
            (setting, &observations.sites, &self.study.algebra);
        let equations =
            observations.equations(candidate.basis(centers, sites, algebra)?, false, *noise)?;
        let layout = Layout::kernels(centers.rows(), equations.basis.tail.len());
        let problem = LeastSquares::new(
            layout,
            noise.ridge,
            candidate.structure.penalty(&equations.basis)?,
            algebra.clone(),
        );
        let solution = problem.solve(&equations.rows(true), self.study.solver)?;
        let weights = solution.weights.clone();
        let factors = Factors::LeastSquares(Box::new((problem, solution)));
        equations.predicted_without_each(&weights, &factors, algebra)
    }
}
