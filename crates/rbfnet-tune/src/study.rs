//! What all parts of a search share: one sample, one split, one budget and one score.

use std::sync::Arc;

use rbfnet_core::{Matrix, Monitor, Profile, Random, Result, Sites};
use rbfnet_data::schema::Schema;
use rbfnet_data::{Block, Sample, Transform};
use rbfnet_design::{Polynomials, SUMMARY_COPIES};
use rbfnet_kernels::Kernel;
use rbfnet_solvers::{Algebra, Solver};

use crate::Choices;
use crate::candidate::Candidate;
use crate::cost::Dimensions;
use crate::groups::{self, Grouping};
use crate::guard::{self, Guard};
use crate::limits::Limits;
use crate::options::CenterChoice;
use crate::projection::{self, Projection};
use crate::score::Score;
use crate::split::{Method, Split};

/// How the rows of a fit reach its equations.
#[doc(hidden)]
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Arrival {
    /// All at once, and they can be read again.
    AtOnce,
    /// In batches, all of which the survey has seen.
    Surveyed,
    /// In batches, of which the survey has seen only the first.
    Unseen,
}

pub(crate) struct Study<'a> {
    pub choices: &'a Choices,
    pub schema: &'a Schema,
    pub sample: &'a Sample,
    pub arrival: Arrival,
    pub solver: &'a dyn Solver,
    /// It reports no progress, since its steps are inner ones.
    pub algebra: Algebra,
    pub monitor: Monitor,
    /// The candidate that the options give before any search.
    pub start: Candidate,
    /// Those that the model may have, the smoothest first.
    pub kernels: Vec<Arc<dyn Kernel>>,
    pub guard: Option<Guard>,
    /// The sample after the guard.
    pub rows: Block<'a>,
    /// Its distinct rows, in random order and in the data's units. There are none if nothing is to be
    /// chosen or measured.
    pub sites: Sites,
    pub split: Split,
    /// What the split keeps together, and how many of those there are.
    pub groups: Option<(Grouping, usize)>,
    /// In the targets' own units.
    pub score: Score,
    pub limits: Limits,
    /// Those of the final fit.
    pub dimensions: Dimensions,
}

impl<'a> Study<'a> {
    pub fn new(
        choices: &'a Choices,
        schema: &'a Schema,
        sample: &'a Sample,
        arrival: Arrival,
        solver: &'a dyn Solver,
        algebra: &Algebra,
    ) -> Result<Self> {
        choices.check_task(sample)?;
        let (start, kernels) = Candidate::start(choices, schema, sample)?;
        let features = start.frame.profile.min.len();
        let degree = start.structure.degree(&*start.kernel);
        let dimensions = Dimensions {
            features: features as f64,
            outputs: sample.targets.columns() as f64,
            terms: degree.map_or(0.0, |degree| Polynomials::count(features, degree)),
        };
        algebra.reserve("the tail", SUMMARY_COPIES, dimensions.terms as usize)?;
        let limits = Limits::new(algebra.memory, choices.seconds(), sample.population, &dimensions);
        let monitor = algebra.monitor.clone();
        let algebra = Algebra { monitor: monitor.silent(), ..algebra.clone() };

        let mut sites = sample.sorted_sites(Vec::new());
        if choices.needs_validation(sample) {
            let all = groups::within_named(sample.merged_sites(), sample);
            let mut order = Vec::from_iter(0..all.len());
            Random::new(choices.seed).shuffle(&mut order);
            order.truncate(limits.sites);
            Split::put_heavy_sites_last(&mut order, &all.weights);
            sites = all.select(&order);
        }
        let guard = guard::settle(choices, sample, &sites, arrival, &limits, &algebra)?;
        let mut rows = sample.block();
        if let Some(guard) = &guard {
            guard.apply(&mut rows, false)?;
            sites = rows.regroup(&sites);
        }

        let groups = groups::find(&sites, sample, schema, &start.frame)?;
        let mut split =
            Split::new(sites.len(), sample.features.columns(), choices.has_open_basis());
        if let Some(groups) = &groups {
            let order;
            (split, order) = Split::of_groups(&groups.members);
            sites = sites.select(&order);
        }

        let targets = Profile::new(rows.targets.view(), rows.weights.as_deref());
        let study = Self {
            groups: groups.map(|groups| (groups.grouping, groups.members.len())),
            split,
            score: Score::new(sample.classes, &targets),
            choices,
            schema,
            sample,
            arrival,
            solver,
            algebra,
            monitor,
            start,
            kernels,
            guard,
            rows,
            sites,
            limits,
            dimensions,
        };
        Ok(study.with_kernels_for_all_rows())
    }

    /// The race cannot see the fine detail that a center on each of very many rows resolves, and the smoothest
    /// kernel would take that for noise. Only in few dimensions can neighborhoods choose again.
    fn with_kernels_for_all_rows(mut self) -> Self {
        let rows = self.sample.population;
        if matches!(self.choices.centers.0, CenterChoice::All)
            && self.kernels.len() > 1
            && self.routes(&self.start, rows).is_ok_and(|routes| !routes.factorizes)
            && !self.is_local(&self.start, rows)
        {
            self.kernels.remove(0);
            self.start = self.start.with_kernel(&self.kernels[0]);
        }
        self
    }

    /// The places among the sites that one `search` may learn from. A few rows with a wild feature would
    /// set its scales and drown its losses, so they are not among them.
    pub fn training(&self, search: usize) -> Vec<usize> {
        let withheld = &self.split.withheld[search];
        let all = (0..self.sites.len()).filter(|place| !withheld.contains(place));
        let is_ordinary = |&place: &usize| !self.sample.is_stray(self.sites.members[place][0]);
        let ordinary = Vec::from_iter(all.clone().filter(is_ordinary));
        let mut places = if ordinary.is_empty() { all.collect() } else { ordinary };
        if self.groups.is_some() {
            Random::new(self.choices.seed).shuffle(&mut places);
        }
        places
    }

    /// Whether the groups were only found. New rows may then lie in a known group as well as in a new one.
    pub fn has_found_groups(&self) -> bool {
        self.groups.as_ref().is_some_and(|(grouping, _)| *grouping != Grouping::Named)
    }

    /// The sites at these `places`, as a `candidate` sees them.
    pub fn sites_at(&self, places: &[usize], candidate: &Candidate) -> Result<Sites> {
        self.shaped(&self.sites.select(places), candidate)
    }

    /// Some `sites` of the sample, with the coordinates and the targets that a `candidate` sees.
    pub fn shaped(&self, sites: &Sites, candidate: &Candidate) -> Result<Sites> {
        let mut shaped = self.rows.regroup_as(sites, candidate.transform)?;
        if !candidate.frame.embedding.is_identity() {
            shaped.points = candidate.frame.embedding.apply(sites.points.view()).into_matrix();
        }
        Ok(shaped)
    }

    /// The same sites for learning from, with a few combinations in place of very many targets, and
    /// the score of their residuals.
    pub fn condensed(&self, sites: Sites, transform: Transform) -> (Sites, Score) {
        let score = match transform {
            Transform::None => self.score.clone(),
            _ if sites.is_empty() => self.score.clone(),
            _ => Score::new(None, &Profile::new(sites.targets.view(), Some(&sites.weights))),
        };
        match Projection::of(&score, self.choices.seed).filter(|_| !sites.is_empty()) {
            Some(projection) => (projection.apply(sites, &self.algebra), projection.score()),
            None => (sites, score),
        }
    }

    /// The dimensions of [`condensed`](Self::condensed) sites.
    pub fn searched(&self) -> Dimensions {
        Dimensions { outputs: projection::outputs(&self.score) as f64, ..self.dimensions }
    }

    /// Whether the sample holds all rows of the fit, so that each can have a center in a square system.
    pub fn is_complete(&self) -> bool {
        self.sample.is_complete && self.arrival == Arrival::AtOnce
    }

    /// Whether those rows are so few that each gets one.
    pub fn is_small_and_complete(&self) -> bool {
        self.split.method == Method::Nested && self.is_complete()
    }

    /// Whether the error is known before the weights are, since the final model cannot measure it.
    pub fn is_measured_ahead(&self) -> bool {
        self.split.method == Method::Nested
            || self.arrival != Arrival::AtOnce
            || self.groups.is_some()
    }

    /// Whether a race on this many `sites` has tried the very models that the fit may return.
    pub fn race_is_final(&self, sites: usize) -> bool {
        self.choices.is_process()
            && self.choices.fixed_ridge().is_none()
            && matches!(self.choices.centers.0, CenterChoice::Auto | CenterChoice::All)
            && self.is_small_and_complete()
            && sites == self.sites.len()
    }

    /// The first sites, on which the error is measured.
    pub fn tested(&self) -> Sites {
        self.sites.first(self.split.tested)
    }
}

/// The `targets` less their `residuals`.
pub(crate) fn less(targets: &Matrix, residuals: &Matrix) -> Matrix {
    let mut predicted = targets.view().row_range(0..residuals.rows()).to_matrix();
    predicted.add_scaled(-1.0, residuals);
    predicted
}
