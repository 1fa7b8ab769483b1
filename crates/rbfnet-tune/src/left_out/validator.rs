//! Scoring a basis on sites that it was not fitted to, by the cheapest way that is exact enough.

use rbfnet_core::{Matrix, Result, Sites};
use rbfnet_design::{Basis, SUMMARY_COPIES, Structure};
use rbfnet_solvers::{Algebra, Form, Penalty};

use super::holdout::Holdout;
use super::path::RidgePath;
use super::spectrum::{LEAST_RIDGE, MODEST_RIDGE};
use super::square::{self, LEAST_SQUARE_RIDGE, SquareFit};
use crate::candidate::Candidate;
use crate::descend::{WORTHWHILE, descend, unless_broken};
use crate::limits::FEWEST_SITES;
use crate::score::Score;

/// The conditions up to which a solver of each form gives weights without failing or warning.
const GRAM_CONDITION: f64 = 2e6;
const TRIANGULAR_CONDITION: f64 = 4e12;
/// Beyond this many centers a held-out share replaces the eigendecomposition.
pub(crate) const MOST_PATH_CENTERS: usize = 1200;
/// Beyond this many flops for a pass, generalized cross-validation replaces leave-one-out.
const COSTLY_PASS: f64 = 4e10;
/// A least-squares fit is scored on at most this many sites, and a square system on a tenth as many.
const ASSESSED_SITES: usize = 10_000;
/// Ridges are moved by this factor, this many times at most.
pub(crate) const RIDGE_STEP: f64 = 3.0;
pub(crate) const RIDGE_REACH: i32 = 12;

/// How a basis did on sites that it was not fitted to.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Assessment {
    pub ridge: f64,
    /// The logarithm of the loss, so that differences are shares. Infinite if there is none.
    pub loss: f64,
    /// Whether the final solve would be too ill-conditioned for the user's ridge or solver.
    pub singular: bool,
    /// Whether the ridge is larger than the best one, for the sake of the final solve.
    pub raised: bool,
}

impl Assessment {
    pub fn none(ridge: f64) -> Self {
        Self { ridge, loss: f64::INFINITY, singular: false, raised: false }
    }

    /// What bases are ordered by: the loss, with all singular ones after all others. No two logarithms of
    /// losses differ by a thousand.
    pub fn rank(&self) -> f64 {
        self.loss + f64::from(self.singular) * 1e3
    }
}

/// The settings under which the bases of one candidate are assessed.
#[derive(Clone)]
pub(crate) struct Validator {
    pub structure: Structure,
    /// The user's ridge, if it is fixed.
    pub ridge: Option<f64>,
    pub score: Score,
    /// The form that the user's solver works in at its most careful.
    pub form: Form,
    /// The rows of the final fit.
    pub rows: usize,
    /// The most centers whose eigendecomposition is within the limits.
    pub affordable_path_centers: usize,
    pub algebra: Algebra,
}

impl Validator {
    /// Assesses these left-out `residuals` of `sites`.
    pub fn assessment(&self, sites: &Sites, residuals: &Matrix, ridge: f64) -> Assessment {
        Assessment { loss: self.score.log_loss(sites, residuals), ..Assessment::none(ridge) }
    }

    /// Assesses a least-squares basis with its best ridge.
    pub fn assess(&self, basis: &Basis, sites: &Sites) -> Result<Assessment> {
        let count = basis.centers().rows();
        self.algebra.reserve("a least-squares fit", SUMMARY_COPIES, basis.columns())?;
        self.or_none(|| {
            if self.needs_holdout(sites.len(), count) {
                let size = basis.activations(sites.points.view().row_range(0..1)).max_abs();
                let near =
                    MODEST_RIDGE * size.max(f64::MIN_POSITIVE) * sites.weights.iter().sum::<f64>();
                return Ok(Holdout::new(sites).assess(self, basis, near)?.assessment);
            }
            let path = self.ridge_path(basis, sites)?;
            let seen: usize = sites.members.iter().map(Vec::len).sum();
            let limit = if self.form == Form::Gram { GRAM_CONDITION } else { TRIANGULAR_CONDITION };
            let is_too_flat = |ridge| path.condition(ridge, self.rows as f64 / seen as f64) > limit;
            let too_costly = 2.0 * (sites.len() * count * count) as f64 > COSTLY_PASS;
            let best = self.ridge.map_or_else(|| path.best_ridge(&self.score, too_costly), Ok)?;
            let mut ridge = best;
            if self.ridge.is_none() {
                let mut raised = (0..=RIDGE_REACH).map(|raises| best * RIDGE_STEP.powi(raises));
                ridge = raised.find(|&raised| !is_too_flat(raised)).unwrap_or(best);
            }
            let assessed = sites.first(ASSESSED_SITES);
            let resolved = ridge.max(path.least_ridge());
            let residuals = path.left_out(resolved, assessed.len())?;
            Ok(Assessment {
                singular: (self.ridge.is_some() && ridge < resolved) || is_too_flat(ridge),
                raised: ridge > best,
                ..self.assessment(&assessed, &residuals, ridge)
            })
        })
    }

    /// Assesses a center on every site with its best ridge, from a scan of all that rounding allows.
    pub fn assess_square(&self, candidate: &Candidate, sites: &Sites) -> Result<Assessment> {
        let at = |ridge: f64| self.assess_square_at(candidate, sites, ridge);
        if let Some(ridge) = self.ridge {
            return at(ridge);
        }
        let norm = square::norm(candidate, sites)?;
        let mut best = at(MODEST_RIDGE * norm)?;
        for share in [1.0, 1e-2, 1e-6, 1e-9, LEAST_RIDGE] {
            let next = at(share * norm)?;
            best = if next.loss < best.loss - WORTHWHILE { next } else { best };
        }
        let near = best.ridge;
        descend(
            best,
            RIDGE_REACH,
            WORTHWHILE,
            |it| it.loss,
            |step, _| at(near * RIDGE_STEP.powi(-step)),
        )
    }

    /// Assesses a center on every site at one ridge: the user's, or `near` if that is resolvable.
    pub fn assess_square_at(
        &self,
        candidate: &Candidate,
        sites: &Sites,
        near: f64,
    ) -> Result<Assessment> {
        self.or_none(|| {
            let norm = square::norm(candidate, sites)?;
            let ridge = self.ridge.unwrap_or(near.max(LEAST_SQUARE_RIDGE * norm));
            // Taking a margin off the user's ridge makes Cholesky fail on a matrix that is that close
            // to singular.
            let margin = LEAST_RIDGE * norm;
            let tried = if self.ridge.is_some() && ridge < margin { ridge - margin } else { ridge };
            let fit = SquareFit::new(
                &Candidate { ridge: tried, ..candidate.clone() },
                sites,
                &self.algebra,
            )?;
            let assessed = sites.first(ASSESSED_SITES / 10);
            let residuals = fit.left_out(&Vec::from_iter(0..assessed.len()))?.residuals;
            Ok(self.assessment(&assessed, &residuals, ridge))
        })
    }

    pub fn ridge_path<'a>(&'a self, basis: &'a Basis, sites: &'a Sites) -> Result<RidgePath<'a>> {
        let is_penalized = self.ridge != Some(0.0);
        let penalty =
            if is_penalized { self.structure.penalty(basis)? } else { Penalty::default() };
        RidgePath::new(basis, &penalty, sites, &self.algebra)
    }

    /// Whether a least-squares basis is too large for a ridge path.
    pub fn needs_holdout(&self, sites: usize, centers: usize) -> bool {
        (centers > MOST_PATH_CENTERS && sites > centers)
            || (centers > self.affordable_path_centers && sites >= FEWEST_SITES)
    }

    /// A basis whose numbers break down has lost, and the search goes on.
    fn or_none(&self, assess: impl FnOnce() -> Result<Assessment>) -> Result<Assessment> {
        Ok(unless_broken(assess())?.unwrap_or(Assessment::none(self.ridge.unwrap_or(MODEST_RIDGE))))
    }
}
