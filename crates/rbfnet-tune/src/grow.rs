//! Doubling the number of centers while it pays, with the new ones where the errors are.

use rbfnet_core::{Matrix, Monitor, Random, Result, Sites};

use crate::holdout::{Holdout, HoldoutFit};
use crate::loss::Assessment;
use crate::shape::Shape;
use crate::validator::Validator;
use rbfnet_design::{SQUARE_COPIES, SUMMARY_COPIES};

const FIRST_CENTERS: usize = 250;
/// A doubling must cut the held-out loss by this share: half a percent of an RMSE.
const PAYS: f64 = 0.01;
/// Every site keeps a chance to become a center, as if it had this share of the mean error too.
const FAIR_SHARE: f64 = 0.25;
/// The flops that a second of budget stands for. A clock would make fits unrepeatable.
const FLOPS_PER_SECOND: f64 = 5e10;

/// What growth may spend, and on how many rows the final fit will run.
pub(crate) struct Allowance {
    pub seconds: f64,
    pub rows: usize,
    /// Whether a center on every site is an option.
    pub may_use_all: bool,
}

/// The centers to use, or `None` for one on every site, and the last assessment.
pub(crate) fn grow(
    shape: &Shape,
    sites: &Sites,
    allowance: &Allowance,
    validator: &Validator,
    random: &mut Random,
    monitor: &Monitor,
) -> Result<(Option<Matrix>, Assessment)> {
    let holdout = Holdout::new(sites);
    let training = &holdout.training;
    let total = sites.len() as f64;
    // A step is a Gram matrix and about three Cholesky factorizations; the final fit may need QR.
    let step_cost = |count: f64| (training.len() as f64 + count) * count * count;
    let final_cost = |count: f64| 2.0 * (allowance.rows as f64 + count) * count * count;
    let fits = |copies, size| validator.algebra.reserve("", copies, size).is_ok();
    let mut flops = allowance.seconds * FLOPS_PER_SECOND;

    let mut chosen = random.weighted_subset(&training.weights, FIRST_CENTERS);
    let mut best: Option<(Matrix, Assessment)> = None;
    loop {
        monitor.report("adding centers", chosen.len(), sites.len())?;
        let centers = training.points.select_rows(&chosen);
        let ridge =
            best.as_ref().map_or(shape.assessment.ridge, |(_, assessment)| assessment.ridge);
        let HoldoutFit { assessment, residuals } =
            holdout.assess(validator, &shape.basis(&centers, training, validator)?, ridge)?;
        flops -= step_cost(chosen.len() as f64);
        if let Some((centers, assessment)) =
            best.take_if(|(_, before)| assessment.loss >= before.loss - PAYS)
        {
            return Ok((Some(centers), assessment));
        }

        let next = (2 * chosen.len()) as f64;
        // From a quarter of the sites on, another step and its final fit cost about what all do.
        let all_is_affordable = total.powi(3) / 3.0 <= flops && fits(SQUARE_COPIES, sites.len());
        if allowance.may_use_all && best.is_some() && 4.0 * next >= total && all_is_affordable {
            return Ok((None, assessment));
        }
        let room = 2 * chosen.len() <= training.len()
            && fits(SUMMARY_COPIES, 2 * chosen.len() + sites.targets.columns() + 1);
        if !room || step_cost(next) + final_cost(next) > flops {
            return Ok((Some(centers), assessment));
        }
        chosen.extend(random.weighted_subset(
            &sampling_weights(training, &residuals, &chosen, validator),
            chosen.len(),
        ));
        best = Some((centers, assessment));
    }
}

/// Each site's chance to become a center.
fn sampling_weights(
    sites: &Sites,
    residuals: &Matrix,
    taken: &[usize],
    validator: &Validator,
) -> Vec<f64> {
    let floor = FAIR_SHARE * validator.loss.mean_squared(&sites.weights, residuals)
        + f64::MIN_POSITIVE.sqrt();
    let errors =
        residuals.iter_rows().map(|row| validator.loss.squared(row.iter().copied()) + floor);
    let mut sampling_weights: Vec<f64> =
        errors.zip(&sites.weights).map(|(error, weight)| error * weight).collect();
    taken.iter().for_each(|&site| sampling_weights[site] = 0.0);
    sampling_weights
}
