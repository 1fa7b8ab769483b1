//! Doubling the number of centers while it pays, with the new ones where the errors are.

use std::ops::Range;

use rbfnet_core::{Matrix, Monitor, PointSet, Random, Result, Sites, vector};
use rbfnet_design::SUMMARY_COPIES;
use rbfnet_solvers::SQUARE_COPIES;

use crate::cost::Dimensions;
use crate::holdout::{Holdout, HoldoutFit};
use crate::limits::Limits;
use crate::loss::Assessment;
use crate::rare::for_rare_categories;
use crate::shape::Shape;
use crate::validator::Validator;

pub(crate) const FIRST_CENTERS: usize = 250;
/// From this many centers on, another doubling costs about what iterating for all rows does.
const MANY_CENTERS: usize = 1000;
/// A doubling must cut the held-out loss by this share: half a percent of an RMSE.
const PAYS: f64 = 0.01;
/// Or else this many held-out sites must share the sign of their error with their nearest training
/// site in this share of cases, which chance exceeds once in a million.
const PROBES: usize = 500;
const AGREEMENT: f64 = 0.62;
/// Every site keeps a chance to become a center, as if it had this share of the mean error too.
const FAIR_SHARE: f64 = 0.25;

/// The growth of a network's centers, and the limits that it runs under.
pub(crate) struct Growth<'a> {
    pub validator: &'a Validator,
    pub limits: &'a Limits,
    /// The dimensions of the sites that growth sees.
    pub searched: Dimensions,
    /// The dimensions of the final fit.
    pub data: Dimensions,
    /// The columns that are the indicators of each text feature.
    pub indicators: &'a [Range<usize>],
    /// The sites of the final fit, if a center on each is an option.
    pub all_sites: Option<usize>,
    /// The loss above which a center on every row, by iteration, is the better model.
    pub loss_on_all_rows: &'a dyn Fn() -> Result<Option<f64>>,
    pub monitor: &'a Monitor,
}

/// Where growth ended.
pub(crate) struct Grown {
    pub centers: Placed,
    pub assessment: Assessment,
}

pub(crate) enum Placed {
    At(Matrix),
    /// On each of the sample's sites, which are few enough to factorize.
    OnAllSites,
    /// On each row, by iteration.
    OnAllRows,
}

impl Growth<'_> {
    pub fn run(&self, shape: &Shape, sites: &Sites, random: &mut Random) -> Result<Grown> {
        let Self { validator, limits, searched, data, .. } = self;
        let holdout = Holdout::new(sites);
        let training = &holdout.training;
        let fits = |copies, size| validator.algebra.reserve("", copies, size).is_ok();
        // The steps decide what the final fit costs, so they and it must fit into one budget.
        let mut flops = limits.budget;

        let mut chosen = random.weighted_subset(&training.weights, FIRST_CENTERS);
        let reserved = for_rare_categories(sites, &chosen, self.indicators, validator);
        let mut best: Option<Grown> = None;
        loop {
            self.monitor.report("adding centers", chosen.len(), sites.len())?;
            let centers =
                training.points.select_rows(&chosen).stacked(&sites.points.select_rows(&reserved));
            let ridge = best.as_ref().map_or(shape.assessment.ridge, |best| best.assessment.ridge);
            let fit =
                holdout.assess(validator, &shape.basis(&centers, training, validator)?, ridge)?;
            let step = searched.holdout(training.len(), centers.rows());
            limits.spend(step);
            flops -= step.flops;
            let assessment = fit.assessment;
            let is_first = best.is_none();
            let grown = match best.take_if(|best| assessment.loss >= best.assessment.loss - PAYS) {
                // A class's errors have one sign, however noisy it is.
                Some(best) if validator.loss.classes.is_some() => return Ok(best),
                Some(best) if !errors_are_local(&holdout, &fit, shape) => return Ok(best),
                Some(best) => best,
                None => Grown { centers: Placed::At(centers), assessment },
            };

            let next = 2 * chosen.len() + reserved.len();
            // From a quarter of the sites on, another step and its final fit cost about what all do.
            let all_are_due = |all: usize| {
                let cost = data.square_fit(all);
                4 * next >= all
                    && cost.flops <= flops
                    && limits.holds(cost)
                    && fits(SQUARE_COPIES, all)
            };
            if !is_first && self.all_sites.is_some_and(all_are_due) {
                return Ok(Grown { centers: Placed::OnAllSites, assessment });
            }
            let is_outdone = |loss: f64| assessment.loss > loss;
            if chosen.len() >= MANY_CENTERS && (self.loss_on_all_rows)()?.is_some_and(is_outdone) {
                return Ok(Grown { centers: Placed::OnAllRows, assessment });
            }
            let step = searched.holdout(training.len(), next);
            let room = next <= training.len()
                && fits(SUMMARY_COPIES, next + (data.outputs + data.terms) as usize);
            let with_final_fit = step.then(data.least_squares_fit(validator.rows, next));
            if !room || !limits.allows(step) || with_final_fit.flops > flops {
                return Ok(grown);
            }
            let weights = sampling_weights(
                training,
                &fit.residuals,
                &[&chosen[..], &reserved].concat(),
                validator,
            );
            chosen.extend(random.weighted_subset(&weights, chosen.len()));
            best = Some(grown);
        }
    }
}

/// Whether held-out sites err like their nearest training sites. Then the errors are detail that more
/// centers can resolve, and not noise, even if the last doubling was too few to show it.
fn errors_are_local(holdout: &Holdout, fit: &HoldoutFit, shape: &Shape) -> bool {
    if holdout.held_out.len() < PROBES {
        return false;
    }
    let scaling = &shape.metric.scaling;
    let probes = PointSet::scaled(holdout.held_out.points.view().row_range(0..PROBES), scaling);
    let nearest = probes.nearest(&scaling.apply(holdout.training.points.view()));
    let agrees = |&(probe, (site, _)): &(usize, (usize, f64))| {
        vector::dot(fit.held_out.row(probe), fit.residuals.row(site)) > 0.0
    };
    nearest.into_iter().enumerate().filter(agrees).count() as f64 > AGREEMENT * PROBES as f64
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
    taken.iter().filter(|&&site| site < sites.len()).for_each(|&site| sampling_weights[site] = 0.0);
    sampling_weights
}
