//! Learning a candidate's scales, warps and noise from the marginal likelihood of a Gaussian process.
//!
//! A few scales take Newton's steps on a sample of the sites. A geometry has too many parameters for
//! that, and takes small steps on many small batches.

mod axis;
mod geometry;
mod likelihood;
mod map;
mod scales;
mod smoothing;
mod thresholds;

pub(crate) use axis::normal_scores;
use rbfnet_core::Result;
pub(crate) use scales::{STEPS, ScaleSearch};

use crate::candidate::{Candidate, Metric};
use crate::cost::Cost;
use crate::study::Study;

/// Newton's method sees a quarter of the sites, within these bounds. More hardly change a few scales.
const NEWTON_SITES: [usize; 2] = [1000, 2000];

/// How many of a heat's `sites` Newton's method sees. They are fewer where it runs for several searches.
fn newton_sites(study: &Study, sites: usize) -> usize {
    let alone = (study.sites.len() / 4).clamp(NEWTON_SITES[0], NEWTON_SITES[1]);
    sites.min((alone as f64 / (study.split.withheld.len() as f64).sqrt()) as usize)
}

/// Learns from the sites at the places `training`, in a heat of this many `sites`.
pub(crate) fn learn(
    study: &Study,
    start: &Candidate,
    training: &[usize],
    sites: usize,
) -> Result<Candidate> {
    let condensed = |places: &[usize], candidate: &Candidate| {
        study.sites_at(places, candidate).map(|it| study.condensed(it, candidate.transform).0)
    };
    let few = &training[..training.len().min(newton_sites(study, sites))];
    let newton = |candidate: &Candidate| {
        let (sites, are_classes) = (&condensed(few, candidate)?, study.score.classes.is_some());
        let search =
            ScaleSearch { sites, are_classes, algebra: &study.algebra, monitor: &study.monitor };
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
        Metric::Thresholds | Metric::Full { .. } => {
            let learnt = geometry::learn(study, start, &condensed(training, start)?, sites)?;
            // Small batches cannot tell a little noise from none, which a named metric may have to.
            if study.choices.width.is_learn_metric() { newton(&learnt) } else { Ok(learnt) }
        }
        _ => newton(start),
    }
}

/// What [`learn`] typically costs.
pub(crate) fn cost(study: &Study, start: &Candidate, sites: usize) -> Cost {
    let few = newton_sites(study, sites);
    let (evaluations, size) = match start.metric {
        _ if start.seen >= few => return Cost::NONE,
        Metric::Thresholds | Metric::Full { .. } => geometry::extent(sites),
        _ => (
            scales::typical_evaluations(start)
                + study.score.classes.map_or(0, |_| smoothing::TRIALS),
            few,
        ),
    };
    study.searched().likelihood(size).times(evaluations)
}
