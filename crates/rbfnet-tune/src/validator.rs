//! Scoring a basis on sites that it was not fitted to, by the cheapest way that is exact enough.

use rbfnet_core::{Error, Result, Sites};
use rbfnet_design::{Basis, SUMMARY_COPIES, Structure};
use rbfnet_solvers::{Algebra, Form, Penalty};

use crate::exact::Exact;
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
pub(crate) const LEAVE_ONE_OUT: &str = "leave-one-out";

/// Measures the held-out loss of candidates, under the settings that they all share.
#[derive(Clone)]
pub(crate) struct Validator {
    pub structure: Structure,
    /// The user's ridge, if it is fixed.
    pub ridge: Option<f64>,
    pub loss: Loss,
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
    /// are in random order.
    pub fn assess(&self, basis: &Basis, sites: &Sites, on_sites: bool) -> Result<Assessment> {
        let count = basis.centers().rows();
        let algebra = &self.algebra;
        algebra.reserve("a least-squares fit", SUMMARY_COPIES, basis.columns())?;
        let square = self.structure.uses_kernel_penalty(basis, on_sites)? && on_sites;
        self.or_none(|| {
            if !square && self.needs_holdout(sites.len(), count) {
                return Ok(Holdout::new(sites)
                    .assess(self, basis, self.typical_ridge(basis, sites))?
                    .assessment);
            }
            let path = match square {
                true => RidgePath::exact(basis, sites, algebra)?,
                false if self.ridge == Some(0.0) => {
                    RidgePath::least_squares(basis, &Penalty::default(), sites, algebra)?
                }
                false => RidgePath::least_squares(
                    basis,
                    &self.structure.penalty(basis)?,
                    sites,
                    algebra,
                )?,
            };
            let too_costly = 2.0 * (sites.len() * count * count) as f64 > COSTLY_PASS;
            let ridge = self.ridge.map_or_else(|| path.best_ridge(&self.loss, too_costly), Ok)?;
            let assessed = sites.first(ASSESSED_SITES);
            let residuals = path.residuals(ridge.max(path.least_ridge()), assessed.len())?;
            let assessment = self.loss.assessment(LEAVE_ONE_OUT, &assessed, &residuals, ridge);
            let seen: usize = sites.members.iter().map(Vec::len).sum();
            let limit = if self.form == Form::Gram { GRAM_CONDITION } else { TRIANGULAR_CONDITION };
            let singular = (self.ridge.is_some() && ridge < path.least_ridge())
                || path.condition(ridge, self.rows as f64 / seen as f64) > limit;
            Ok(Assessment { singular, ..assessment })
        })
    }

    /// Assesses a center on every site at one ridge: the user's, or `near` if that is resolvable.
    pub fn assess_at(&self, basis: &Basis, sites: &Sites, near: f64) -> Result<Assessment> {
        self.or_none(|| {
            let exact = Exact::new(basis, sites)?;
            let floor = LEAST_RIDGE * exact.norm;
            let ridge = self.ridge.unwrap_or(near.max(floor));
            // Taking the floor off makes Cholesky fail on a matrix that is that close to singular.
            let residuals = exact
                .residuals(if ridge < floor { ridge - floor } else { ridge }, &self.algebra)?;
            Ok(self.loss.assessment(LEAVE_ONE_OUT, sites, &residuals, ridge))
        })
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
        match assess() {
            Err(
                Error::NotPositiveDefinite | Error::Overflow { .. } | Error::Factorization { .. },
            ) => Ok(Assessment::none(self.ridge.unwrap_or(MODEST_RIDGE))),
            other => other,
        }
    }
}

/// From `start` at step 0, walks up while the loss falls, or else down, at most `reach` steps.
/// `attempt` is given the step and the best so far.
pub(crate) fn descend<T>(
    start: T,
    reach: i32,
    loss: impl Fn(&T) -> f64,
    attempt: impl Fn(i32, &T) -> Result<T>,
) -> Result<T> {
    let mut best = start;
    for direction in [1, -1] {
        let mut moved = false;
        for step in 1..=reach {
            let next = attempt(direction * step, &best)?;
            if loss(&next) >= loss(&best) - WORTHWHILE {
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
