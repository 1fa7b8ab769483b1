//! One search of a fit, which sees only some of the sites.

use rbfnet_core::{Error, Result};
use rbfnet_data::Sample;
use rbfnet_solvers::{Algebra, Solver};

use crate::Choices;
use crate::geometry::{Geometry, GeometrySearch};
use crate::tuner::{Scope, Tuner};

/// A search on some of a sample's merged sites, with any geometry that was learnt from those alone.
pub(crate) struct Search<'a> {
    choices: &'a Choices,
    given: &'a Sample,
    pub places: Vec<usize>,
    scope: Scope,
    solver: &'a dyn Solver,
    algebra: &'a Algebra,
    /// With the sample under its warps.
    pub learnt: Option<(Geometry, Sample)>,
}

impl<'a> Search<'a> {
    pub fn new(
        choices: &'a Choices,
        sample: &'a Sample,
        places: &[usize],
        scope: Scope,
        solver: &'a dyn Solver,
        algebra: &'a Algebra,
    ) -> Result<Self> {
        let places = visible(places, sample);
        let learn = |(warp, kernel)| {
            let monitor = if let Scope::Fold { .. } = scope {
                algebra.monitor.silent()
            } else {
                algebra.monitor.clone()
            };
            let algebra = &Algebra { monitor, ..algebra.clone() };
            let search = GeometrySearch { warp, kernel, choices, sample, algebra };
            let geometry = search.run(
                &sample.merged_sites().select(&places),
                choices.seconds() * scope.share_of_budget(),
            )?;
            let warped = sample.warped(&geometry.warps);
            Ok::<_, Error>((geometry, warped))
        };
        let learnt = choices.learnt_warp.zip(choices.kernel.as_deref()).map(learn).transpose()?;
        Ok(Self { choices, given: sample, places, scope, solver, algebra, learnt })
    }

    pub fn sample(&self) -> &Sample {
        self.learnt.as_ref().map_or(self.given, |(_, warped)| warped)
    }

    pub fn tuner(&self) -> Tuner<'_> {
        let Self { choices, places, scope, solver, algebra, .. } = self;
        let tuner = Tuner::new(choices, self.sample(), places, *scope, *solver, algebra);
        match &self.learnt {
            Some((geometry, _)) => tuner.under(geometry),
            None => tuner,
        }
    }
}

/// Those of the merged sites at these `places` that a search may see: all but the stray ones.
fn visible(places: &[usize], sample: &Sample) -> Vec<usize> {
    let is_visible = |&place: &usize| !sample.is_stray(sample.merged_sites().members[place][0]);
    let kept = Vec::from_iter(places.iter().copied().filter(is_visible));
    if kept.is_empty() { places.to_vec() } else { kept }
}
