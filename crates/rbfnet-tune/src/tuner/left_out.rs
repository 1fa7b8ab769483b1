//! The residuals of sites that are left out of a fit with what a search found.

use std::ops::Range;

use rbfnet_core::{Error, Matrix, Result, Sites};
use rbfnet_design::{Basis, Structure};

use super::{Found, Tuner};
use crate::exact::{Exact, LeftOut};
use crate::holdout::Holdout;
use crate::limits::{FEWEST_SITES, FINAL_SITES};
use crate::loss::{Estimate, Loss};
use crate::validator::{Validator, unless_broken};

/// A search typically has up to this many candidates in progress.
const CANDIDATES_AT_ONCE: usize = 16;
/// The error by neighborhoods is measured on at most this many sites.
const GROUPED_SITES: usize = 1500;

impl Tuner<'_> {
    /// How many searches like this one there is memory for.
    pub(crate) fn searches_at_once(&self) -> usize {
        (self.limits.at_once(self.data.square_path(self.sites.len())) / CANDIDATES_AT_ONCE).max(1)
    }

    /// The residuals of the `tested` ones among `sites`, each in a fit to the others. A large basis
    /// leaves them out all at once, so it tests no more than a fifth of the sites.
    pub(crate) fn left_out_residuals(
        &self,
        found: &Found,
        sites: &Sites,
        tested: Range<usize>,
    ) -> Result<Option<Matrix>> {
        let validator = self.validator_of(found);
        let centers = found.basis.centers().rows();
        if self.is_square_on(found, sites)? || !validator.needs_holdout(sites.len(), centers) {
            let left_out = self.left_out(found, sites, tested.end, None)?;
            return Ok(left_out.map(|all| all.single.view().row_range(tested).to_matrix()));
        }
        let tested = tested.start..tested.end.min(tested.start + sites.len().div_ceil(5));
        let (held_out, training): (Vec<_>, Vec<_>) =
            (0..sites.len()).partition(|site| tested.contains(site));
        let holdout =
            Holdout { training: sites.select(&training), held_out: sites.select(&held_out) };
        let basis = self.completed(&found.basis, &holdout.training)?;
        Ok(unless_broken(holdout.assess(&validator, &basis, found.ridge))?.map(|fit| fit.held_out))
    }

    /// The error with whole neighborhoods left out, if the sites lie in such. `places` are those that
    /// the search was given.
    pub(crate) fn error_by_neighborhoods(
        &self,
        found: &Found,
        places: &[usize],
    ) -> Result<Option<Estimate>> {
        let Some(groups) = &self.validator.neighborhoods else { return Ok(None) };
        let centers = found.basis.centers().rows();
        let cost = |sites| match found.on_all_sites {
            true => self.data.square_inverse(sites).times(2),
            false => self.data.least_squares_path(sites, centers),
        };
        let count = self.limits.largest(FEWEST_SITES, GROUPED_SITES.min(groups.len()), cost);
        let sites = self.sample.merged_sites().select(&places[..count]);
        // Across a gap, a center on each of some sites does what a very large basis does.
        let is_large = self.validator.needs_holdout(usize::MAX, centers);
        let stand_in;
        let found = match is_large && !found.on_all_sites {
            true => {
                let (basis, metric) = (found.basis.clone(), found.metric.clone());
                stand_in =
                    Found { on_all_sites: true, ..self.found(basis, metric, found.assessment) };
                &stand_in
            }
            false => found,
        };
        if is_large && !self.is_square_on(found, &sites)? {
            return Ok(None);
        }
        let left_out = self.left_out(found, &sites, 0, Some(&groups[..count]))?;
        let residuals = left_out.and_then(|left_out| left_out.grouped);
        let loss = Loss::of(self.sample);
        Ok(residuals.and_then(|residuals| loss.estimate("neighborhoods", &sites, &residuals)))
    }

    /// Gives single residuals for at least the first `count` sites.
    fn left_out(
        &self,
        found: &Found,
        sites: &Sites,
        count: usize,
        groups: Option<&[usize]>,
    ) -> Result<Option<LeftOut>> {
        let validator = self.validator_of(found);
        let algebra = &validator.algebra;
        if !self.is_square_on(found, sites)? {
            let basis = self.completed(&found.basis, sites)?;
            let left_out = validator.least_squares_path(&basis, sites).and_then(|path| {
                // A problem that is singular at its ridge has no residuals that describe it.
                if found.ridge < path.least_ridge() && self.validator.ridge.is_some() {
                    return Err(Error::NotPositiveDefinite);
                }
                path.left_out(found.ridge.max(path.least_ridge()), count, groups)
            });
            return unless_broken(left_out);
        }
        let kernel = found.basis.kernel.clone();
        let epsilon = vec![found.basis.epsilon()[0]; sites.len()];
        let scaling = found.basis.scaling().clone();
        let mut basis = Basis::new(kernel, scaling, sites.points.clone(), epsilon)?;
        validator.structure.complete(&mut basis, sites.points.view(), algebra)?;
        let exact = Exact::new(&basis, sites);
        unless_broken(exact.and_then(|exact| exact.left_out(found.ridge, groups, algebra)))
    }

    fn is_square_on(&self, found: &Found, sites: &Sites) -> Result<bool> {
        Ok(found.on_all_sites
            && sites.len() <= FINAL_SITES
            && self.validator.structure.uses_kernel_penalty(&found.basis, true)?)
    }

    /// One with the ridge and the tail fixed, and a loss on the targets themselves.
    fn validator_of(&self, found: &Found) -> Validator {
        Validator {
            structure: Structure { tail: found.tail, ..self.validator.structure },
            ridge: Some(found.ridge),
            loss: Loss::of(self.sample),
            ..self.validator.clone()
        }
    }
}
