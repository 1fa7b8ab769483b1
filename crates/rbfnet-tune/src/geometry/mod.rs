//! Learning a warp of each feature and a full metric together, for the wide search.
//!
//! They have too many parameters for the Newton steps of `likelihood.rs`, and need many sites. So each
//! step follows the gradient of the marginal likelihood of a small random batch (Chen and others, 2020).

mod adam;
mod axis;
mod batch;
mod map;
mod thresholds;

use adam::Adam;
use axis::Axis;
use batch::Batch;
use map::{LOG_RATE, Map, TINY_GRADIENT};
use rbfnet_core::{Distance, Matrix, Random, Result, Scaling, Sites, vector};
use rbfnet_data::{Embedding, Sample};
use rbfnet_kernels::Kernel;
use rbfnet_solvers::Algebra;

use crate::Choices;
use crate::cost::Dimensions;
use crate::limits::{FEWEST_SITES, Limits};
use crate::loss::Loss;
use crate::validator::unless_broken;

/// A batch holds half of the sites, up to this many.
const BATCH_SITES: usize = 400;
/// Each site is in about this many batches, but the steps are no fewer and no more than these.
const EPOCHS: usize = 12;
const FEWEST_STEPS: usize = 100;
const MOST_STEPS: usize = 400;
/// The noise at the start and at its least, as a share of the signal's variance.
const FIRST_NOISE: f64 = 0.08;
const LEAST_NOISE: f64 = 1e-4;
/// More columns than this get no mixing, whose entries would outnumber any table's sites.
const MOST_MIXED: usize = 128;
/// Thresholds come from this many trees for each output, on at most this many sites and outputs.
const TREES: usize = 40;
const TREE_SITES: usize = 10_000;
const TREE_OUTPUTS: usize = 3;
/// A feature that no tree has split starts with this share of the typical scale.
const UNSPLIT: f64 = 0.1;

/// How the numeric features are warped. Under the Euclidean distance, all are then mixed too.
#[doc(hidden)]
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum LearntWarp {
    /// They are only scaled.
    None,
    /// Each stretch between two quantiles learns its length.
    Gradual,
    /// The stretches at which the target jumps are made long. There is no mixing.
    Thresholds,
}

pub(crate) struct Geometry {
    pub warps: Embedding,
    /// Of the warped columns, for the kernel at an epsilon of 1.
    pub scaling: Scaling,
    pub ridge: f64,
    /// How many sites it was learnt from.
    pub sites: usize,
}

/// The search for a geometry.
pub(crate) struct GeometrySearch<'a> {
    pub warp: LearntWarp,
    pub kernel: &'a dyn Kernel,
    pub choices: &'a Choices,
    pub sample: &'a Sample,
    pub algebra: &'a Algebra,
}

impl GeometrySearch<'_> {
    /// Learns from `sites`, which are in random order, within these `seconds` of budget.
    pub fn run(&self, sites: &Sites, seconds: f64) -> Result<Geometry> {
        let Self { kernel, algebra, .. } = *self;
        let centering = Scaling::diagonal(sites.target_means(), Loss::of(self.sample).factors);
        let targets = centering.apply(sites.targets.view());
        let mean_weight = sites.weights.iter().sum::<f64>() / sites.len() as f64;
        let (steps, size) = self.extent(sites, seconds);

        let mut map = self.start(sites, &targets)?;
        let mut log_noise = Adam::new(vec![FIRST_NOISE.ln()], LOG_RATE, TINY_GRADIENT);
        let noise = |log: &Adam| (log.values[0].exp() + LEAST_NOISE) * mean_weight;
        let mut random = Random::new(self.choices.seed);
        for step in 0..steps {
            algebra.monitor.report("learning the geometry", step, steps)?;
            let drawn = random.subset(sites.len(), size);
            let points = sites.points.select_rows(&drawn);
            let stretched = map.stretch(&points);
            let batch = Batch {
                points: map.mix(&stretched, algebra),
                targets: targets.select_rows(&drawn),
                noise: drawn.iter().map(|&site| noise(&log_noise) / sites.weights[site]).collect(),
            };
            let quiet = Algebra { monitor: algebra.monitor.silent(), ..algebra.clone() };
            let gradient =
                unless_broken(batch.gradient(kernel, self.choices.structure.distance, &quiet))?;
            let Some(mut gradient) = gradient.filter(|it| it.by_points.is_finite()) else {
                continue;
            };
            gradient.by_points.scale(sites.len() as f64 / size as f64);
            // The steps shorten in the second half, so that the batches' noise averages out.
            let share = (2.0 - 2.0 * step as f64 / steps as f64).min(1.0);
            map.step(&points, &stretched, gradient.by_points, share, algebra);
            log_noise.step(&[gradient.by_noise], share);
        }
        let (warps, scaling) = map.finish(algebra)?;
        Ok(Geometry { warps, scaling, ridge: noise(&log_noise), sites: sites.len() })
    }

    /// The number of steps, and the sites in each.
    fn extent(&self, sites: &Sites, seconds: f64) -> (usize, usize) {
        let features = sites.points.columns() as f64;
        let data = Dimensions { features, outputs: sites.targets.columns() as f64, terms: 0.0 };
        let limits = Limits::new(self.algebra.memory, seconds, sites.len(), &data);
        let most = (sites.len() / 2).clamp(FEWEST_SITES, BATCH_SITES).min(sites.len());
        let cost = |steps, size| data.likelihood(size).times(steps);
        let size = limits.largest(FEWEST_SITES, most, |size| cost(FEWEST_STEPS, size));
        let wanted = (EPOCHS * sites.len() / size).clamp(FEWEST_STEPS, MOST_STEPS);
        (limits.largest(FEWEST_STEPS, wanted, |steps| cost(steps, size)), size)
    }

    fn start(&self, sites: &Sites, targets: &Matrix) -> Result<Map> {
        let columns = sites.points.columns();
        let thresholds = match self.warp {
            LearntWarp::Thresholds => {
                let some = sites.first(TREE_SITES);
                let targets = targets.view().row_range(0..some.len()).to_matrix();
                let trees = TREES * targets.columns().min(TREE_OUTPUTS);
                Some(thresholds::find(
                    &some.points,
                    &targets,
                    &some.weights,
                    trees,
                    &self.algebra.monitor,
                )?)
            }
            _ => None,
        };
        let standard = self.sample.standard_scaling();
        let axis = |j: usize| {
            let mut values = sites.points.column(j);
            values.sort_by(f64::total_cmp);
            match self.warp != LearntWarp::None && self.sample.can_warp(j) {
                true => Axis::segmented(
                    &values,
                    standard.factor[j],
                    thresholds.as_ref().map(|all| &*all[j]),
                ),
                false => Axis::straight(&values, standard.factor[j]),
            }
        };

        let gain =
            |j: usize| thresholds.iter().flat_map(|all| &all[j]).map(|it| it.gain).sum::<f64>();
        let mean = ((0..columns).map(gain).sum::<f64>() / columns as f64).max(f64::MIN_POSITIVE);
        let mut scales = Vec::from_iter((0..columns).map(|j| (gain(j) / mean).sqrt() + UNSPLIT));
        let is_euclidean = self.choices.structure.distance == Distance::Euclidean;
        let size = if is_euclidean { vector::norm(&scales) } else { scales.iter().sum() };
        vector::scale(&mut scales, size.recip());
        let mixes = is_euclidean && thresholds.is_none() && (2..=MOST_MIXED).contains(&columns);
        Ok(Map::new(
            (0..columns).map(axis).collect(),
            &scales,
            self.warp == LearntWarp::Gradual,
            mixes,
        ))
    }
}
