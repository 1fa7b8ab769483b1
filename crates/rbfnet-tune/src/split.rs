//! The one split of a study's sites, which gives an error that was not used to choose.
//!
//! The error of a site is that of a fit to all other sites, so it describes the final model. But the
//! scales, centers and widths of that fit must not have seen the site. A large table withholds a share
//! of its sites from all learning. A small one cannot spare any, so each candidate is learnt once
//! without each of several folds, and once more on all sites.
//!
//! Where the sites come in groups, each fold holds whole groups, and is predicted by a fit to the other folds.
//! The tested sites depend on the table and the seed alone, so the errors of any two fits compare.

use std::ops::Range;

use rbfnet_core::vector;
use rbfnet_data::FEW_ROWS;

/// One site in this many is in a fold.
pub(crate) const FOLDS: usize = 5;
/// With fewer sites than this, or than this for each feature, a search on four fifths chooses clearly worse, so there
/// are twice as many folds.
const SCARCE_SITES: usize = 100;
const SITES_PER_FEATURE: usize = 3;
/// Folds are run until they hold this many sites, which gives an RMSE to about 4%.
const ENOUGH_SITES: usize = 400;
/// No more sites than this are withheld, or tested at all.
const MOST_TESTED: usize = 4000;
/// Leaving a site out of a large square system costs a solve. So the error is reported on one site in this
/// many, which costs less than half of the factorization, but on no fewer than this.
const SITES_PER_REPORTED: usize = 15;
const FEWEST_REPORTED: usize = 1000;
/// A site is heavy if it has this share of the weight of those that are tested.
const HEAVY: f64 = 0.1;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Method {
    Nested,
    Holdout,
    /// Nothing but the ridge is chosen, so no site is withheld.
    LeaveOneOut,
}

/// Its ranges are of a study's sites, which are in random order within each.
pub(crate) struct Split {
    pub method: Method,
    /// The error is measured on this many of the first sites.
    pub tested: usize,
    /// What each search withholds. The last search gives the model.
    pub withheld: Vec<Range<usize>>,
}

impl Method {
    pub fn name(self) -> &'static str {
        match self {
            Self::Nested => "nested",
            Self::Holdout => "holdout",
            Self::LeaveOneOut => "leave-one-out",
        }
    }
}

impl Split {
    /// For a search that chooses more than the ridge, if it `is_open`.
    pub fn new(sites: usize, features: usize, is_open: bool) -> Self {
        let is_scarce = sites < (SITES_PER_FEATURE * features).clamp(SCARCE_SITES, ENOUGH_SITES);
        let count = if is_scarce { 2 * FOLDS } else { FOLDS }.min(sites);
        let folds = (0..count).map(|fold| fold * sites / count..(fold + 1) * sites / count);
        let split = match sites > FEW_ROWS {
            true => Self::holdout(Self::withheld_of(sites)),
            false => Self::nested(folds.take_while(|fold| fold.start < ENOUGH_SITES).collect()),
        };
        match is_open && sites > 2 {
            true => split,
            false => Self { method: Method::LeaveOneOut, withheld: Vec::from([0..0; 1]), ..split },
        }
    }

    /// For sites in groups with these `members`. Also returns the order that the sites must then have.
    pub fn of_groups(members: &[Vec<usize>]) -> (Self, Vec<usize>) {
        let sites: usize = members.iter().map(Vec::len).sum();
        // With few groups, a fit without two of them would be much worse than one without a single one.
        let count = if sites <= ENOUGH_SITES { 2 * FOLDS } else { FOLDS.max(sites / MOST_TESTED) };
        let mut folds = vec![Vec::new(); count.min(members.len())];
        for group in members {
            let sizes = Vec::from_iter(folds.iter().map(|fold| fold.len() as f64));
            folds[vector::smallest(&sizes).0].extend(group);
        }
        if sites > FEW_ROWS {
            folds = vec![folds[0].clone(), folds[1..].concat()];
        }
        folds.iter_mut().for_each(|fold| fold.sort_unstable());
        let ranges = folds.iter().scan(0, |end, fold| {
            *end += fold.len();
            Some(*end - fold.len()..*end)
        });
        let split = match sites > FEW_ROWS {
            true => Self::holdout(folds[0].len()),
            // Groups differ more than rows do, so it takes more of their sites to know the error.
            false => Self::nested(ranges.take_while(|fold| fold.start < FEWEST_REPORTED).collect()),
        };
        (split, folds.concat())
    }

    /// Of a large table only the first sites in the `order` are tested. One with a great share of the `weights`
    /// would then decide the error alone, and the search would miss it.
    pub fn put_heavy_sites_last(order: &mut [usize], weights: &[f64]) {
        let total: f64 = order.iter().map(|&site| weights[site]).sum();
        let tested = total * Self::withheld_of(order.len()) as f64 / order.len() as f64;
        if order.len() > FEW_ROWS {
            order.sort_by_key(|&site| weights[site] > HEAVY * tested);
        }
    }

    fn holdout(tested: usize) -> Self {
        Self { method: Method::Holdout, tested, withheld: Vec::from([0..tested; 1]) }
    }

    fn nested(mut folds: Vec<Range<usize>>) -> Self {
        let tested = folds.last().map_or(0, |fold| fold.end);
        folds.push(0..0);
        Self { method: Method::Nested, tested, withheld: folds }
    }

    /// On how many of the first of all these `sites` the error is reported.
    pub fn reported(&self, sites: usize) -> usize {
        self.tested.min(FEWEST_REPORTED.max(sites / SITES_PER_REPORTED))
    }

    /// How many of a large number of `sites` are set aside.
    pub fn withheld_of(sites: usize) -> usize {
        (sites / FOLDS).min(MOST_TESTED)
    }

    /// The search that gives the model.
    pub fn last(&self) -> usize {
        self.withheld.len() - 1
    }

    /// The sites that one `search` predicts.
    pub fn tested_by(&self, search: usize) -> Range<usize> {
        match self.method {
            Method::LeaveOneOut => 0..self.tested,
            _ => self.withheld[search].clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tested_site_is_withheld_from_exactly_one_search() {
        for sites in [3, 7, 199, 800, 2500, 2501, 65_536] {
            let split = Split::new(sites, 4, true);
            let withheld = Vec::from_iter(split.withheld.iter().cloned().flatten());
            assert_eq!(withheld, Vec::from_iter(0..split.tested));
            assert!(split.tested >= sites.min(400), "{sites}");
        }
    }
}
