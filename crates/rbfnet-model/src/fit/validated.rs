//! What left-out rows say of a fit: its error, its calibration, and what its user should be told.

use rbfnet_core::text::short;
use rbfnet_core::{Matrix, Result, remedy, vector};
use rbfnet_data::{Sample, Warning};
use rbfnet_solvers::Algebra;
use rbfnet_tune::{Measured, Validation};

use super::Plan;
use super::equations::Solved;
use super::left_out::{LeftOut, left_out};
use crate::HeldOutFit;
use crate::network::residual::Residual;

const LISTED_RESIDUALS: usize = 5;
/// A model must remove this share of the squared error about the mean...
const LEAST_SKILL: f64 = 0.01;
/// ...and this much more over the number of sites, which luck can give it, up to this share.
const LUCK: f64 = 3.0;
const MOST_LUCK: f64 = 0.1;
/// The error by neighborhoods is told where it is this many times the other...
const MUCH_LARGER: f64 = 1.5;
/// ...and above this share of the targets' spread.
const NEGLIGIBLE: f64 = 1e-3;

#[derive(Debug, Clone)]
pub(crate) struct Validated {
    pub cross_validated: Option<HeldOutFit>,
    /// For classes, what calibrates the scores.
    pub sharpness: f64,
    /// For error bars, if a search chose the basis. Its own residuals are then too small to make them from.
    pub calibration: Option<Calibration>,
    /// Those of the first sites of the plan's validation.
    pub residuals: Option<Matrix>,
    /// For log targets, what `exp` of each output is multiplied by. It is empty if that is not known.
    pub log_factors: Vec<f64>,
    pub largest_residuals: Vec<Residual>,
    pub warnings: Vec<Warning>,
}

/// What a fit's error bars must come to on left-out rows.
#[derive(Debug, Clone)]
pub(crate) struct Calibration {
    /// That of each target.
    pub rmse: Vec<f64>,
    /// The mean of [`LeftOut::variances`].
    pub variance: f64,
}

impl Default for Validated {
    fn default() -> Self {
        Self {
            cross_validated: None,
            sharpness: 1.0,
            calibration: None,
            residuals: None,
            log_factors: Vec::new(),
            largest_residuals: Vec::new(),
            warnings: Vec::new(),
        }
    }
}

impl Validated {
    /// From what the search measured, and from the final model if that is `solved`.
    pub(super) fn new(
        plan: &Plan,
        sample: &Sample,
        solved: Option<&Solved>,
        algebra: &Algebra,
    ) -> Result<Self> {
        let mut validated = plan.validated.clone();
        let Some(validation) = &plan.validation else { return Ok(validated) };
        let is_regression = sample.classes.is_none();
        let left_out = match solved.filter(|_| is_regression || !validation.were_seen) {
            Some(solved) => {
                left_out(plan, solved, &validation.sites, sample.rows(), false, algebra)?
            }
            None => None,
        };
        let left_out = left_out.filter(|left_out| left_out.residuals.is_finite());
        if let Some(LeftOut { residuals, .. }) = left_out.as_ref().filter(|_| is_regression) {
            validated.largest_residuals = largest_residuals(plan, sample, validation, residuals);
        }

        let measured = match &left_out {
            Some(left_out) if !validation.were_seen => {
                validation.measure(left_out.residuals.clone())
            }
            _ => validation.measured.clone(),
        };
        let Some(measured) = measured else { return Ok(validated) };
        let calibration = |LeftOut { variances, .. }: LeftOut| {
            let weights = &validation.sites.weights[..variances.len()];
            let variance = vector::dot(&variances, weights) / weights.iter().sum::<f64>();
            Calibration { rmse: measured.rmse.clone(), variance }
        };
        validated.calibration = left_out.filter(|_| validation.was_searched).map(calibration);
        validated.cross_validated = Some(HeldOutFit::new(measured.estimate, !is_regression));
        validated.sharpness = measured.sharpness;
        validated.warnings.extend(no_skill(&measured, is_regression));
        validated.warnings.extend(clustered_rows(validation, &measured, sample));
        // An interpolant is to pass through its data.
        if plan.ridge > 0.0 || plan.sites.is_none() {
            validated.log_factors = measured.log_factors;
        }
        validated.residuals = Some(measured.residuals);
        Ok(validated)
    }
}

fn largest_residuals(
    plan: &Plan,
    sample: &Sample,
    validation: &Validation,
    residuals: &Matrix,
) -> Vec<Residual> {
    let sites = &validation.sites;
    // Each row has the residual of its site, and its own difference from the site's mean.
    let residual =
        |site, row, j| residuals[(site, j)] + (sample.targets[(row, j)] - sites.targets[(site, j)]);
    let worst_of_row = |site: usize, row: usize| {
        let size = |j| validation.size(j, residual(site, row, j));
        let output = vector::argmax(&Vec::from_iter((0..residuals.columns()).map(size)));
        (size(output), site, row, output)
    };
    let of_site = |site: usize| sites.members[site].iter().map(move |&row| worst_of_row(site, row));
    let mut rows = Vec::from_iter((0..residuals.rows()).flat_map(of_site));
    rows.retain(|&(size, ..)| size > 0.0);
    rows.sort_by(|a, b| b.0.total_cmp(&a.0));
    let own = |value: f64| if sample.has_log_targets { value.exp() } else { value };
    let listed = rows.into_iter().take(LISTED_RESIDUALS).map(|(_, site, row, output)| Residual {
        row: sample.positions[row],
        target: plan.schema.targets[output].clone(),
        actual: own(sample.targets[(row, output)]),
        predicted: own(sample.targets[(row, output)] - residual(site, row, output)),
    });
    listed.collect()
}

fn no_skill(measured: &Measured, is_regression: bool) -> Option<Warning> {
    let needed = (LEAST_SKILL + LUCK / measured.sites as f64).min(MOST_LUCK);
    measured.skill.filter(|&skill| skill < needed)?;
    let baseline = if is_regression { "the mean" } else { "the classes' shares" };
    let cause = format!(
        "on rows that were left out, the model does no better than {baseline}: the features may not \
         determine the target, or the rows may be too few to show how"
    );
    let remedy = remedy!(
        "add rows or features, or to pass through exact data use "[centers = "all"]" with "[ridge]" 0"
    );
    Some(match is_regression {
        true => Warning::with_remedy("no-skill", &cause, remedy),
        false => Warning::new("no-skill", format!("{cause}; add rows or features")),
    })
}

fn clustered_rows(
    validation: &Validation,
    measured: &Measured,
    sample: &Sample,
) -> Option<Warning> {
    let near = measured.rmse.iter().sum::<f64>() / measured.rmse.len() as f64;
    let error = if sample.has_log_targets { "the logarithms' RMSE" } else { "the RMSE" };
    let spreads = &sample.target_profile.deviation;
    let least =
        (MUCH_LARGER * near).max(NEGLIGIBLE * spreads.iter().sum::<f64>() / spreads.len() as f64);
    let far = validation.by_neighborhoods.map(|far| far.value).filter(|&far| far > least)?;
    let (pattern, group, place) = match sample.dates.is_empty() {
        true => ("on tracks or in clusters", "neighborhoods", "between them"),
        false => ("in time", "periods", "across a gap, or ahead in time"),
    };
    let message = format!(
        "the rows lie {pattern}, so {error} of {} holds only beside a row; with whole {group} left \
         out it is {}: expect that {place}, or add rows there",
        short(near),
        short(far),
    );
    Some(Warning::new("clustered-rows", message))
}
