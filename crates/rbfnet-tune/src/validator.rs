//! Scoring a basis on sites that it was not fitted to, by the cheapest way that is exact enough.

use rbfnet_core::{Error, Matrix, Profile, Result, Sites};
use rbfnet_design::{Basis, SUMMARY_COPIES, Structure};
use rbfnet_kernels::Definiteness;
use rbfnet_solvers::{Algebra, Form, Penalty};

use crate::exact::{Exact, LEAST_SQUARE_RIDGE, LeftOut};
use crate::holdout::Holdout;
use crate::limits::FEWEST_SITES;
use crate::loss::{Assessment, Loss};
use crate::path::RidgePath;
use crate::spectrum::{LEAST_RIDGE, MODEST_RIDGE};

/// A change must gain this share of the loss to be worth making.
pub(crate) const WORTHWHILE: f64 = 2e-3;
/// The conditions up to which a solver of each form gives weights without failing or warning.
const GRAM_CONDITION: f64 = 2e6;
const TRIANGULAR_CONDITION: f64 = 4e12;
/// Beyond this many centers a held-out share replaces the eigendecomposition.
pub(crate) const MOST_PATH_CENTERS: usize = 1200;
/// Beyond this many flops for a pass, generalized cross-validation replaces leave-one-out.
const COSTLY_PASS: f64 = 4e10;
/// The loss and the calibration are measured on at most this many sites.
const ASSESSED_SITES: usize = 10_000;
/// Ridges are moved by this factor. One that is too small for the solver is raised this often at most.
pub(crate) const RIDGE_STEP: f64 = 3.0;
const MOST_RAISES: i32 = 12;
/// The weight of the error without a site's neighborhood, beside that without the site alone.
const NEIGHBORHOOD_SHARE: f64 = 0.05;
/// The logarithm of the excess variance at which a fit's wildness counts in full.
const WILDEST: f64 = 4.0;

/// Measures the held-out loss of candidates, under the settings that they all share.
#[derive(Clone)]
pub(crate) struct Validator {
    pub structure: Structure,
    /// The user's ridge, if it is fixed.
    pub ridge: Option<f64>,
    pub loss: Loss,
    /// The neighborhood of each of the search's first sites, if they lie in such.
    pub neighborhoods: Option<Vec<usize>>,
    /// That of the features.
    pub profile: Profile,
    /// The form that the user's solver works in at its most careful.
    pub form: Form,
    /// The rows of the final fit.
    pub rows: usize,
    /// The most centers whose eigendecomposition is within the limits.
    pub affordable_path_centers: usize,
    /// It reports no progress: its steps are inner ones.
    pub algebra: Algebra,
}

impl Validator {
    /// Assesses a basis with its best ridge. `on_sites` says that its centers are the `sites`, which
    /// are the first of the search's.
    pub fn assess(&self, basis: &Basis, sites: &Sites, on_sites: bool) -> Result<Assessment> {
        let count = basis.centers().rows();
        self.algebra.reserve("a least-squares fit", SUMMARY_COPIES, basis.columns())?;
        let square = self.structure.uses_kernel_penalty(basis, on_sites)? && on_sites;
        self.or_none(|| {
            if !square && self.needs_holdout(sites.len(), count) {
                return Ok(Holdout::new(sites)
                    .assess(self, basis, self.typical_ridge(basis, sites))?
                    .assessment);
            }
            let path = match square {
                true => RidgePath::exact(basis, sites, &self.algebra)?,
                false => self.least_squares_path(basis, sites)?,
            };
            let seen: usize = sites.members.iter().map(Vec::len).sum();
            let limit = if self.form == Form::Gram { GRAM_CONDITION } else { TRIANGULAR_CONDITION };
            let is_too_flat = |ridge| path.condition(ridge, self.rows as f64 / seen as f64) > limit;
            let too_costly = 2.0 * (sites.len() * count * count) as f64 > COSTLY_PASS;
            let best = self.ridge.map_or_else(|| path.best_ridge(&self.loss, too_costly), Ok)?;
            let mut ridge = best;
            if self.ridge.is_none() {
                let raised = (0..=MOST_RAISES).map(|raises| ridge * RIDGE_STEP.powi(raises));
                ridge = raised.into_iter().find(|&raised| !is_too_flat(raised)).unwrap_or(ridge);
            }

            let assessed = sites.first(ASSESSED_SITES);
            let resolved = ridge.max(path.least_ridge());
            let left_out = path.left_out(resolved, assessed.len(), self.groups(sites))?;
            let singular = (self.ridge.is_some() && ridge < resolved) || is_too_flat(ridge);
            Ok(Assessment {
                singular,
                raised: ridge > best,
                ..self.score(basis, &assessed, &left_out, ridge)
            })
        })
    }

    /// Assesses a center on every site at one ridge: the user's, or `near` if that is resolvable.
    pub fn assess_at(&self, basis: &Basis, sites: &Sites, near: f64) -> Result<Assessment> {
        self.or_none(|| {
            let exact = Exact::new(basis, sites)?;
            let ridge = self.ridge.unwrap_or(near.max(LEAST_SQUARE_RIDGE * exact.norm));
            // Taking a margin off the user's ridge makes Cholesky fail on a matrix that is that close
            // to singular.
            let margin = LEAST_RIDGE * exact.norm;
            let tried = if self.ridge.is_some() && ridge < margin { ridge - margin } else { ridge };
            let left_out = exact.left_out(tried, self.groups(sites), &self.algebra)?;
            Ok(self.score(basis, sites, &left_out, ridge))
        })
    }

    pub fn least_squares_path<'a>(
        &'a self,
        basis: &'a Basis,
        sites: &'a Sites,
    ) -> Result<RidgePath<'a>> {
        let is_penalized = self.ridge != Some(0.0);
        let penalty =
            if is_penalized { self.structure.penalty(basis)? } else { Penalty::default() };
        RidgePath::least_squares(basis, &penalty, sites, &self.algebra)
    }

    /// The neighborhood of each of the search's first `sites`, if they all have one.
    pub fn groups(&self, sites: &Sites) -> Option<&[usize]> {
        self.neighborhoods.as_ref()?.get(..sites.len())
    }

    fn score(&self, basis: &Basis, sites: &Sites, left_out: &LeftOut, ridge: f64) -> Assessment {
        let mut assessment = self.loss.assessment(sites, &left_out.single, ridge);
        if self.groups(sites).is_some() {
            // Where the others cannot make a fit, their mean stands in for it.
            let grouped = match &left_out.grouped {
                Some(residuals) => self.loss.mean_squared(&sites.weights, residuals),
                None => self.variance(sites),
            };
            let loss = (assessment.loss.exp() + NEIGHBORHOOD_SHARE * grouped).ln();
            assessment.loss = if loss.is_nan() { f64::INFINITY } else { loss };
        }
        if let Some(whitened) = left_out.whitened.as_ref().filter(|_| self.loss.classes.is_none()) {
            let noise = self.loss.relative_standard_error(&sites.weights, &left_out.single);
            assessment.wildness = noise * self.wildness(basis, sites, whitened);
        }
        assessment
    }

    /// A kernel that is a covariance implies how much the function varies across the data. The more
    /// that exceeds the targets' own variance, the farther a fit and its error bars swing where
    /// there are no rows. The result is between 0 and 1.
    fn wildness(&self, basis: &Basis, sites: &Sites, whitened: &Matrix) -> f64 {
        if basis.kernel.definiteness() != Definiteness::Positive {
            return 0.0;
        }
        let across = 2.0 * basis.scaling().radius(&self.profile) * basis.epsilon()[0];
        let semivariance = basis.kernel.value(0.0) - basis.kernel.value(across);
        let signal = self.loss.mean_squared(&vec![1.0; whitened.rows()], whitened);
        let excess = (signal * semivariance / self.variance(sites)).ln() / WILDEST;
        if excess > 0.0 { excess.min(1.0) } else { 0.0 }
    }

    /// The loss of predicting the mean.
    fn variance(&self, sites: &Sites) -> f64 {
        self.loss.squared(Profile::new(sites.targets.view(), Some(&sites.weights)).deviation)
    }

    /// Whether a least-squares candidate is too large for a ridge path.
    pub fn needs_holdout(&self, sites: usize, centers: usize) -> bool {
        (centers > MOST_PATH_CENTERS && sites > centers)
            || (centers > self.affordable_path_centers && sites >= FEWEST_SITES)
    }

    /// A ridge of the right order, for want of a better.
    fn typical_ridge(&self, basis: &Basis, sites: &Sites) -> f64 {
        let size = basis.activations(sites.points.view().row_range(0..1)).max_abs();
        MODEST_RIDGE * size.max(f64::MIN_POSITIVE) * sites.weights.iter().sum::<f64>()
    }

    /// A candidate whose numbers break down has lost; the search goes on.
    fn or_none(&self, assess: impl FnOnce() -> Result<Assessment>) -> Result<Assessment> {
        Ok(unless_broken(assess())?.unwrap_or(Assessment::none(self.ridge.unwrap_or(MODEST_RIDGE))))
    }
}

/// `None` in place of an error that says that the numbers broke down.
pub(crate) fn unless_broken<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::NotPositiveDefinite | Error::Overflow { .. } | Error::Factorization { .. }) => {
            Ok(None)
        }
        other => other.map(Some),
    }
}

/// From `start` at step 0, walks up while the loss falls by more than `gain`, or else down, at most
/// `reach` steps. `attempt` is given the step and the best so far.
pub(crate) fn descend<T>(
    start: T,
    reach: i32,
    gain: f64,
    loss: impl Fn(&T) -> f64,
    attempt: impl Fn(i32, &T) -> Result<T>,
) -> Result<T> {
    let mut best = start;
    for direction in [1, -1] {
        let mut moved = false;
        for step in 1..=reach {
            let next = attempt(direction * step, &best)?;
            if loss(&next) >= loss(&best) - gain {
                break;
            }
            best = next;
            moved = true;
        }
        if moved {
            break;
        }
    }
    Ok(best)
}
