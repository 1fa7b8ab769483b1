//! Finding the targets that are better off with a kernel, scales and a ridge of their own, as an exact one is
//! beside a noisy one.

use rbfnet_core::{Matrix, Result, Sites, vector};
use rbfnet_data::Sample;
use rbfnet_data::schema::Schema;
use rbfnet_solvers::{Algebra, Solver};

use crate::Choices;
use crate::candidate::{Candidate, Metric};
use crate::descend::unless_broken;
use crate::learn;
use crate::left_out::SquareFit;
use crate::proposers::PILOT_SITES;
use crate::study::{Arrival, Study};

/// More targets than this are a field, such as the pixels of an image, and share one factorization.
const MOST_APART: usize = 8;
/// A fit of its own must cut a target's squared error by this share, beyond what its parameters would by chance.
const PAYS: f64 = 0.1;

/// The sets of targets that are to share a fit, each by their places.
#[doc(hidden)]
pub fn alike_targets(
    choices: &Choices,
    schema: &Schema,
    sample: &Sample,
    solver: &dyn Solver,
    algebra: &Algebra,
) -> Result<Vec<Vec<usize>>> {
    let all = Vec::from_iter(0..schema.targets.len());
    if !(choices.is_wide() && choices.is_process() && (2..=MOST_APART).contains(&all.len())) {
        return Ok(vec![all]);
    }
    let study = Study::new(choices, schema, sample, Arrival::AtOnce, solver, algebra)?;
    if !study.can_compare() {
        return Ok(vec![all]);
    }
    let metric = if choices.has_open_metric() { Metric::Scales } else { study.start.metric };
    let start = study.start.restarted(metric, study.start.frame.clone());
    let mut places = study.training(study.split.last());
    places.truncate(PILOT_SITES);
    let sites = study.sites_at(&places, &start)?;

    let shared = left_out_errors(&study, &start, &sites)?;
    let needed = PAYS + 2.0 * start.parameters() as f64 / sites.len() as f64;
    let (mut sets, mut together) = (Vec::new(), Vec::new());
    for target in all {
        let only = |all: &Matrix| all.block(0..all.rows(), target..target + 1).to_matrix();
        let alone =
            Sites { targets: only(&sites.targets), scatter: only(&sites.scatter), ..sites.clone() };
        match 2.0 * (shared[target] / left_out_errors(&study, &start, &alone)?[0]).ln() > needed {
            true => sets.push(vec![target]),
            false => together.push(target),
        }
    }
    sets.extend((!together.is_empty()).then_some(together));
    sets.sort();
    Ok(sets)
}

/// The length of each target's leave-one-out residuals, under the likeliest process for all of the `sites`' targets.
fn left_out_errors(study: &Study, start: &Candidate, sites: &Sites) -> Result<Vec<f64>> {
    let candidate = learn::search(study, sites).likeliest(start, &study.kernels)?;
    let fit = SquareFit::new(&candidate, sites, &study.algebra);
    let left_out =
        unless_broken(fit.and_then(|fit| fit.left_out(&Vec::from_iter(0..sites.len()))))?;
    let length = |j: usize| {
        left_out.as_ref().map_or(f64::INFINITY, |it| vector::norm(&it.residuals.column(j)))
    };
    Ok((0..sites.targets.columns()).map(length).collect())
}
