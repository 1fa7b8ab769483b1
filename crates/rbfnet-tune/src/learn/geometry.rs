//! Learning a warp of each feature and a metric together.
//!
//! Each step follows the gradient of the marginal likelihood of a small random batch (Chen and others,
//! 2020), so every site counts at the cost of a few.

use rbfnet_core::{Distance, Random, Result, Scaling, Sites, vector};
use rbfnet_data::Part;

use super::axis::Axis;
use super::likelihood::{Observed, Process};
use super::map::{LOG_RATE, Map, TINY_GRADIENT};
use super::thresholds::{self, Threshold};
use crate::adam::Adam;
use crate::candidate::{Candidate, Metric};
use crate::cost::Cost;
use crate::descend::unless_broken;
use crate::study::Study;
use crate::validation::mean;

/// The fewest and the most sites of a batch. More would cost much, and teach little more.
const BATCH_SITES: [usize; 2] = [128, 400];
/// Each site is in about this many batches, in at least so many steps.
const EPOCHS: usize = 12;
const FEWEST_STEPS: usize = 60;
/// The noise at the start and at its least, as a share of the signal's variance.
const NOISE: [f64; 2] = [0.08, 1e-4];
/// More columns than this get no mixing, whose entries would outnumber any table's sites.
pub(crate) const MOST_MIXED: usize = 128;
/// Thresholds come from this many trees for each of up to three outputs, on at most this many sites.
const TREES: usize = 80;
const TREE_SITES: usize = 10_000;
/// A feature that no tree has split starts with this share of the typical scale.
const UNSPLIT: f64 = 0.1;

/// The number of steps in a heat of this many `sites`, and the sites of each step. A batch is half of them,
/// within its bounds.
fn extent(sites: usize) -> (usize, usize) {
    let size = (sites / 2).clamp(BATCH_SITES[0], BATCH_SITES[1]).min(sites);
    ((EPOCHS * sites / size).max(FEWEST_STEPS), size)
}

/// What [`learn`] costs.
pub(super) fn cost(study: &Study, start: &Candidate, heat_sites: usize) -> Cost {
    let (searched, (steps, size)) = (study.searched(), extent(heat_sites));
    let sites = study.sites.len().min(TREE_SITES);
    let trees = if start.metric == Metric::Thresholds { trees(study) } else { 0 };
    searched.likelihood(size).times(steps).then(thresholds::cost(sites, searched.features, trees))
}

fn trees(study: &Study) -> usize {
    let outputs =
        if study.score.classes == Some(2) { 1 } else { study.searched().outputs as usize };
    TREES * outputs.min(3)
}

/// Learns from `sites`, which are in random order, in a heat of `heat_sites`.
pub(super) fn learn(
    study: &Study,
    start: &Candidate,
    sites: &Sites,
    heat_sites: usize,
) -> Result<Candidate> {
    let algebra = &study.algebra;
    let mean_weight = mean(&sites.weights);
    let observed = Observed::new(sites, start, mean_weight, study.score.classes.is_some());
    let (steps, size) = extent(heat_sites.min(sites.len()));
    let mut map = first_map(study, start, sites)?;
    let mut log_noise = Adam::new(vec![NOISE[0].ln()], LOG_RATE, TINY_GRADIENT);
    let noise = |log: &Adam| log.values[0].exp() + NOISE[1];

    let mut random = Random::new(study.choices.seed);
    for step in (0..steps).filter(|_| observed.varies()) {
        study.monitor.report("learning the geometry", step, steps)?;
        let drawn = random.subset(sites.len(), size);
        let points = sites.points.select_rows(&drawn);
        let stretched = map.stretch(&points);
        let process = Process {
            kernel: &*start.kernel,
            distance: start.structure.distance,
            points: map.mix(&stretched, algebra),
            noise: noise(&log_noise),
            observed: &observed.select(&drawn),
            algebra,
        };
        let slope = unless_broken(process.slope())?.filter(|it| it.by_points.is_finite());
        let Some(mut slope) = slope else { continue };
        slope.by_points.scale(sites.len() as f64 / size as f64);
        // The steps shorten in the second half, so that the batches' noise averages out.
        let share = (2.0 - 2.0 * step as f64 / steps as f64).min(1.0);
        map.step(&points, &stretched, slope.by_points, share, algebra);
        log_noise.step(&[slope.by_noise], share);
    }

    let (curves, scaling) = map.finish(algebra)?;
    let warp = |(column, place): (usize, usize)| {
        curves[place].clone().map(|[knots, scores]| Part::Warp { column, knots, scores })
    };
    let warps = Vec::from_iter(start.frame.plain_numbers().into_iter().filter_map(warp));
    let frame = if warps.is_empty() {
        start.frame.clone()
    } else {
        start.frame.replacing(warps, study.sample)
    };
    Ok(Candidate {
        scaling: frame.constrained(scaling),
        epsilon: 1.0,
        ridge: noise(&log_noise) * mean_weight,
        seen: sites.len(),
        frame,
        ..start.clone()
    })
}

fn first_map(study: &Study, start: &Candidate, sites: &Sites) -> Result<Map> {
    let columns = sites.points.columns();
    let may_warp =
        study.choices.shaping.warp.is_none() && start.metric != Metric::Full { bends: false };
    let thresholds = (start.metric == Metric::Thresholds).then(|| find_thresholds(study, sites));
    let thresholds = thresholds.transpose()?;
    let standard = start.frame.standard_scaling();
    let numbers = start.frame.plain_numbers();
    let axis = |j: usize| {
        let mut values = sites.points.column(j);
        values.sort_by(f64::total_cmp);
        match may_warp && numbers.iter().any(|&(_, place)| place == j) {
            true => Axis::segmented(
                &values,
                standard.factor[j],
                thresholds.as_ref().map(|all| &*all[j]),
            ),
            false => Axis::straight(&values, standard.factor[j]),
        }
    };

    let gain = |j: usize| thresholds.iter().flat_map(|all| &all[j]).map(|it| it.gain).sum::<f64>();
    let typical = mean(&Vec::from_iter((0..columns).map(gain))).max(f64::MIN_POSITIVE);
    let mut scales = Vec::from_iter((0..columns).map(|j| (gain(j) / typical).sqrt() + UNSPLIT));
    let is_euclidean = start.structure.distance == Distance::Euclidean;
    let size = if is_euclidean { vector::norm(&scales) } else { scales.iter().sum() };
    vector::scale(&mut scales, size.recip());
    let mixes = thresholds.is_none() && is_euclidean && (2..=MOST_MIXED).contains(&columns);
    Ok(Map::new((0..columns).map(axis).collect(), &scales, mixes))
}

fn find_thresholds(study: &Study, sites: &Sites) -> Result<Vec<Vec<Threshold>>> {
    let some = sites.first(TREE_SITES);
    let profile = rbfnet_core::Profile::new(some.targets.view(), Some(&some.weights));
    let factors = crate::score::Score::new(study.score.classes, &profile).factors;
    let mut targets = Scaling::diagonal(profile.mean, factors).apply(some.targets.view());
    // The second of two classes says nothing new.
    if study.score.classes == Some(2) {
        targets = targets.into_block(0..some.len(), 0..1);
    }
    thresholds::find(&some.points, &targets, &some.weights, trees(study), &study.algebra.monitor)
}
