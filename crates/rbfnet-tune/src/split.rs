//! The one split of a study's sites, which gives an error that was not used to choose.
//!
//! The error of a site is that of a fit to all other sites, so it describes the final model. But the
//! scales, centers and widths of that fit must not have seen the site. A large table withholds a share
//! of its sites from all learning. A small one cannot spare any, so each candidate is learnt once
//! without each of several folds, and once more on all sites.

use std::ops::Range;

use rbfnet_data::FEW_ROWS;

/// One site in this many is in a fold.
pub(crate) const FOLDS: usize = 5;
/// With fewer sites than this for each feature, a search on four fifths chooses clearly worse, so there
/// are twice as many folds.
const SITES_PER_FEATURE: usize = 3;
/// Folds are run until they hold this many sites, which gives an RMSE to about 4%.
const ENOUGH_SITES: usize = 400;
/// No more sites than this are withheld, or tested at all.
const MOST_TESTED: usize = 4000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Method {
    Nested,
    Holdout,
    /// Nothing but the ridge is chosen, so no site is withheld.
    LeaveOneOut,
}

/// Its ranges are of a study's sites, which are in random order.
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
        let nothing = 0..0;
        if !is_open || sites <= 2 {
            let tested = sites.min(MOST_TESTED);
            return Self { method: Method::LeaveOneOut, tested, withheld: vec![nothing] };
        }
        if sites > FEW_ROWS {
            let fold = 0..Self::withheld_of(sites);
            return Self { method: Method::Holdout, tested: fold.end, withheld: vec![fold] };
        }
        let is_scarce = sites < (SITES_PER_FEATURE * features).min(ENOUGH_SITES);
        let count = if is_scarce { 2 * FOLDS } else { FOLDS }.min(sites);
        let folds = (0..count).map(|fold| fold * sites / count..(fold + 1) * sites / count);
        let mut withheld = Vec::from_iter(folds.take_while(|fold| fold.start < ENOUGH_SITES));
        let tested = withheld[withheld.len() - 1].end;
        withheld.push(nothing);
        Self { method: Method::Nested, tested, withheld }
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
