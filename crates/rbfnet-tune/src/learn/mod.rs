//! Learning a candidate's scales, warps and noise from the marginal likelihood of a Gaussian process.
//!
//! A few scales take Newton's steps on a sample of the sites. A geometry has too many parameters for
//! that, and takes small steps on many small batches.

mod axis;
mod geometry;
mod likelihood;
mod map;
pub(crate) mod newton;
mod scales;
mod smoothing;
mod thresholds;
mod turn;

pub(crate) use axis::normal_scores;
pub(crate) use geometry::MOST_MIXED;
use rbfnet_core::{Result, Sites};
use rbfnet_data::Transform;
pub(crate) use scales::{STEPS, ScaleSearch};

use crate::candidate::{Candidate, Metric};
use crate::cost::Cost;
use crate::proposers::PILOT_SITES;
use crate::split::Method;
use crate::study::Study;

/// Newton's method sees a quarter of the sites, within these bounds. More hardly change a few scales.
const NEWTON_SITES: [usize; 2] = [1000, 2000];
/// A fold has missed what all sites show if its evidence on them is lower by this much for each, as a logarithm.
const MISSED: f64 = 0.5;

/// How many of a heat's `sites` Newton's method sees. They are fewer where it runs for several searches. A large
/// table ends with a heat on many sites, so the earlier ones need only pick who runs in that.
fn newton_sites(study: &Study, sites: usize) -> usize {
    let is_large = study.split.method == Method::Holdout;
    let sites = if is_large { sites.min(PILOT_SITES.max(sites / 2)) } else { sites };
    let alone = (study.sites.len() / 4).clamp(NEWTON_SITES[0], NEWTON_SITES[1]);
    sites.min((alone as f64 / (study.split.withheld.len() as f64).sqrt()) as usize)
}

fn condensed(study: &Study, places: &[usize], candidate: &Candidate) -> Result<Sites> {
    study.sites_at(places, candidate).map(|it| study.condensed(it, candidate.transform).0)
}

pub(crate) fn search<'a>(study: &'a Study, sites: &'a Sites) -> ScaleSearch<'a> {
    let are_classes = study.score.classes.is_some();
    ScaleSearch { sites, are_classes, algebra: &study.algebra, monitor: &study.monitor }
}

/// Learns from the sites at the places `training`, in a heat of this many `sites`.
pub(crate) fn learn(
    study: &Study,
    start: &Candidate,
    training: &[usize],
    sites: usize,
) -> Result<Candidate> {
    let few = &training[..training.len().min(newton_sites(study, sites))];
    let newton = |candidate: &Candidate| {
        let sites = &condensed(study, few, candidate)?;
        let (search, are_classes) = (search(study, sites), study.score.classes.is_some());
        // Beyond a first guess, a classifier needs the likelihood only to weigh its features.
        let has_scales = matches!(candidate.metric, Metric::Scales | Metric::Full { .. });
        let likeliest = match are_classes && candidate.ridge > 0.0 && !has_scales {
            true => Candidate { seen: sites.len(), ..candidate.clone() },
            false => search.likeliest(candidate, &study.kernels)?,
        };
        if are_classes { smoothing::by_left_out(study, likeliest, sites) } else { Ok(likeliest) }
    };
    match start.metric {
        _ if start.seen >= few.len() => Ok(start.clone()),
        Metric::TrendAlone => Ok(Candidate { seen: few.len(), ..start.clone() }),
        Metric::Turned => {
            let sites = condensed(study, few, start)?;
            let rounds = if start.scaling.mixing.is_some() { 1 } else { turn::ROUNDS };
            (0..rounds).try_fold(start.clone(), |candidate, _| {
                search(study, &sites).refined(&turn::turned(&candidate, &sites, &study.algebra)?)
            })
        }
        Metric::Thresholds | Metric::Full { .. } => {
            let learnt = geometry::learn(study, start, &condensed(study, training, start)?, sites)?;
            // Small batches cannot tell a little noise from none, which a named metric may have to.
            if study.choices.width.is_learn_metric() { newton(&learnt) } else { Ok(learnt) }
        }
        _ => newton(start),
    }
}

/// What a fold has `learnt`, or else the `model` of all sites, if those reject the other so clearly that no one
/// site could change that. A fold is there to stand in for a search without one site, and four fifths of the
/// sites may take waves for noise that all of them resolve.
pub(crate) fn reconsider(
    study: &Study,
    learnt: &Candidate,
    model: &Candidate,
) -> Result<Candidate> {
    let is_missed = model.ridge < learnt.ridge
        && doubt(study, model)?
            .zip(doubt(study, &Candidate { seen: model.seen, ..learnt.clone() })?)
            .is_some_and(|(best, own)| own - best > MISSED * model.seen as f64);
    Ok(if is_missed { model } else { learnt }.clone())
}

/// Minus the logarithm of the evidence for a `candidate`, in the targets' own units. There is one only for
/// numbers, for parameters that can be counted, and where the sites are so few that likelihood sees them all.
pub(crate) fn doubt(study: &Study, candidate: &Candidate) -> Result<Option<f64>> {
    let training = study.training(study.split.last());
    let has_evidence = study.score.classes.is_none()
        && study.searched().outputs == study.dimensions.outputs
        && !matches!(candidate.metric, Metric::Thresholds | Metric::Full { .. })
        && training.len() <= newton_sites(study, usize::MAX);
    if !has_evidence {
        return Ok(None);
    }
    let sites = condensed(study, &training[..training.len().min(candidate.seen)], candidate)?;
    // The density of a target is that of its logarithm over the target.
    let jacobian = match candidate.transform {
        Transform::Log => {
            (sites.len() - 1) as f64 * crate::validation::mean(sites.targets.as_slice())
        }
        _ => 0.0,
    };
    Ok(search(study, &sites).doubt(candidate)?.map(|doubt| doubt + jacobian))
}

/// What [`learn`] typically costs.
pub(crate) fn cost(study: &Study, start: &Candidate, sites: usize) -> Cost {
    let few = newton_sites(study, sites);
    let (evaluations, size) = match start.metric {
        _ if start.seen >= few => return Cost::NONE,
        Metric::TrendAlone => return Cost::NONE,
        Metric::Turned => (turn::ROUNDS * STEPS[1], few),
        Metric::Thresholds | Metric::Full { .. } => return geometry::cost(study, start, sites),
        _ => (
            scales::typical_evaluations(start)
                + study.score.classes.map_or(0, |_| smoothing::TRIALS),
            few,
        ),
    };
    study.searched().likelihood(size).times(evaluations)
}
