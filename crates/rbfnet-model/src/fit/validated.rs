//! What left-out rows say of a fit: its error, its calibration, and what its user should be told.

use rbfnet_core::text::short;
use rbfnet_core::{Matrix, Result, Sites, remedy, vector};
use rbfnet_data::{Sample, Warning};
use rbfnet_solvers::Algebra;
use rbfnet_tune::{Measured, Validation};

use super::Plan;
use super::equations::Solved;
use super::left_out::{LeftOut, left_out, sites_to_leave_out};
use crate::HeldOutFit;
use crate::network::left_out::{LeftOutRows, Predictions};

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
    pub left_out: LeftOutRows,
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
            left_out: LeftOutRows::default(),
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
        let mut assessed = None;
        if let Some(solved) = solved.filter(|_| is_regression || !validation.were_seen) {
            let (sites, count) = sites_to_leave_out(plan, solved, sample, validation)?;
            let all = left_out(plan, solved, &sites, sample.rows(), algebra)?;
            if let Some(mut all) = all.filter(|all| all.residuals.is_finite()) {
                if is_regression {
                    validated.left_out.inspected =
                        by_row(plan, sample, &sites, &all.residuals, &[]);
                }
                all.variances.truncate(count);
                let residuals = all.residuals.view().row_range(0..count).to_matrix();
                assessed = Some(LeftOut { residuals, ..all });
            }
        }
        let measured = match &assessed {
            Some(assessed) if !validation.were_seen => {
                validation.measure(assessed.residuals.clone())
            }
            _ => validation.measured.clone(),
        };
        let Some(measured) = measured else { return Ok(validated) };
        if solved.is_some() {
            let variances = assessed.as_ref().map_or(&[][..], |assessed| &assessed.variances);
            validated.left_out.measured =
                by_row(plan, sample, &validation.sites, &measured.corrected, variances);
        }
        let calibration = |LeftOut { variances, .. }: LeftOut| {
            let weights = &validation.sites.weights[..variances.len()];
            let variance = vector::dot(&variances, weights) / weights.iter().sum::<f64>();
            Calibration { rmse: measured.rmse.clone(), variance }
        };
        validated.calibration = assessed.filter(|_| validation.was_searched).map(calibration);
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

/// Each row of the `sample`, with what a fit without its site predicts there.
pub(super) fn all_left_out(
    plan: &Plan,
    solved: &Solved,
    sample: &Sample,
    algebra: &Algebra,
) -> Result<Option<Predictions>> {
    let sites = sample.merged_sites();
    let all = left_out(plan, solved, sites, sample.rows(), algebra)?;
    let finite = all.filter(|all| all.residuals.is_finite());
    Ok(finite.map(|all| by_row(plan, sample, sites, &all.residuals, &[])))
}

/// The rows of the first `sites`, which have these `residuals` and any `variances`.
fn by_row(
    plan: &Plan,
    sample: &Sample,
    sites: &Sites,
    residuals: &Matrix,
    variances: &[f64],
) -> Predictions {
    let of_site = |site: usize| sites.members[site].iter().map(move |&row| (row, site));
    let (rows, sites_of_rows): (Vec<_>, Vec<_>) = (0..residuals.rows()).flat_map(of_site).unzip();
    let mut predicted = sites.targets.select_rows(&sites_of_rows);
    predicted.add_scaled(-1.0, &residuals.select_rows(&sites_of_rows));
    // Precision is of the rows as they are, not as balancing has weighed them.
    let factors = plan.schema.classes.as_ref().and_then(|classes| classes.factors.as_ref());
    let weight = |&row: &usize| {
        let factor =
            factors.zip(sample.row_classes.as_ref()).map_or(1.0, |(of, classes)| of[classes[row]]);
        sample.weights.as_ref().map_or(1.0, |weights| weights[row]) / factor
    };
    Predictions {
        weights: rows.iter().map(weight).collect(),
        actual: match &sample.row_classes {
            Some(classes) => Matrix::from_fn(rows.len(), 1, |i, _| classes[rows[i]] as f64),
            None => sample.targets.select_rows(&rows),
        },
        predicted,
        variances: sites_of_rows.iter().filter_map(|&site| variances.get(site).copied()).collect(),
        rows: rows.iter().map(|&row| sample.positions[row]).collect(),
    }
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
