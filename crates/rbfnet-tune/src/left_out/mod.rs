//! What a fit predicts at sites that it was not fitted to.
//!
//! There are two ways to leave sites out. One at a time, they come from the [`Factors`] of a fit to all,
//! in the search and in the final model alike. Many at once are simply predicted by a fit to the others.
//! A [`Validator`] uses these to score a basis, and to find its ridge.

mod alone;
mod factors;
pub(crate) mod holdout;
mod holes;
pub(crate) mod local;
pub(crate) mod path;
pub(crate) mod spectrum;
pub(crate) mod square;
pub(crate) mod validator;

pub use factors::{Factors, LeftOut, Problem};
use rbfnet_core::{Matrix, Result};
pub(crate) use square::{LEAST_SQUARE_RIDGE, SquareFit};

use crate::candidate::Candidate;
use crate::descend::unless_broken;
use crate::score::Losses;
use crate::split::Method;
use crate::study::{Study, less};

/// What a `candidate` with a center on each of this many `sites` predicts at those that one `search`
/// tests. Where a small table's sites are all there and in no groups, each is left out alone, as from the
/// final model.
pub(crate) fn predict_tested(
    study: &Study,
    candidate: &Candidate,
    search: usize,
    sites: usize,
) -> Result<Option<Matrix>> {
    let (training, tested) = (study.training(search), study.split.tested_by(search));
    let algebra = &study.algebra;
    let predicted = if study.split.method != Method::Holdout
        && study.groups.is_none()
        && training.len() <= sites
    {
        let all = study.shaped(&study.sites, candidate)?;
        let tested = Vec::from_iter(tested);
        SquareFit::new(candidate, &all, algebra).and_then(|fit| {
            Ok(less(&all.targets.select_rows(&tested), &fit.left_out(&tested)?.residuals))
        })
    } else {
        let training = study.sites_at(&training[..sites.min(training.len())], candidate)?;
        let points = study.sites.points.view().row_range(tested);
        let points = candidate.frame.embedding.apply(points);
        SquareFit::new(candidate, &training, algebra).map(|fit| fit.predict(points.view()))
    };
    Ok(unless_broken(predicted)?.filter(Matrix::is_finite))
}

/// The loss of a `candidate` on up to this many `sites`, each left out alone while its group stays.
pub(crate) fn losses_within_groups(
    study: &Study,
    candidate: &Candidate,
    sites: usize,
) -> Result<Losses> {
    /// More sites would cost much, and tell the candidates little better apart.
    const MOST_SITES: usize = 1000;
    let mut places = study.training(study.split.last());
    places.truncate(sites.min(MOST_SITES));
    let (own, shaped) = (study.sites.select(&places), study.sites_at(&places, candidate)?);
    let fit = SquareFit::new(candidate, &shaped, &study.algebra);
    let left_out = unless_broken(fit.and_then(|fit| fit.left_out(&Vec::from_iter(0..own.len()))))?;
    let predicted = left_out.map(|it| less(&shaped.targets, &it.residuals));
    Ok(predicted.map_or(Losses::none(), |it| study.score.losses(&own, &it, candidate.transform)))
}
