//! What left-out rows say of a fit: its error, its calibration, and what its user should be told.

use rbfnet_core::{Matrix, Result, remedy, vector};
use rbfnet_data::{Sample, Warning};
use rbfnet_solvers::Algebra;
use rbfnet_tune::{Calibration, Measured, Validation};

use super::left_out::Assessed;
use super::{Fitted, Recipe};
use crate::HeldOutFit;
use crate::network::left_out::{LeftOutRows, Predictions};

/// A model must remove this share of the squared error about the mean...
const LEAST_SKILL: f64 = 0.01;
/// ...and this much more over the number of sites, which luck can give it, up to this share.
const LUCK: f64 = 3.0;
const MOST_LUCK: f64 = 0.1;

#[derive(Debug, Clone)]
pub(crate) struct Validated {
    pub cross_validated: Option<HeldOutFit>,
    pub calibration: Calibration,
    /// For error bars, if a search chose the basis. Its own residuals are then too small to make them from.
    pub bar_targets: Option<BarTargets>,
    pub left_out: LeftOutRows,
    /// The rows that the error is from, with any wild ones among them, which intervals must hold too.
    pub tested: Predictions,
    pub warnings: Vec<Warning>,
}

/// What a fit's error bars must come to on left-out rows.
#[derive(Debug, Clone)]
pub(crate) struct BarTargets {
    /// That of each target.
    pub rmse: Vec<f64>,
    /// The mean of [`Assessed::variances`].
    pub variance: f64,
}

impl Validated {
    /// With no rows to show.
    pub fn of(cross_validated: Option<HeldOutFit>, calibration: Calibration) -> Self {
        let (bar_targets, left_out, tested, warnings) = Default::default();
        Self { cross_validated, calibration, bar_targets, left_out, tested, warnings }
    }

    /// What the search has measured, before the weights are known, or `otherwise` only a calibration.
    pub(super) fn ahead(
        validation: Option<&Validation>,
        sample: &Sample,
        otherwise: Calibration,
    ) -> Self {
        match validation.and_then(|it| Some((it, it.measured.as_ref()?))) {
            Some((validation, measured)) => Self::measured(validation, measured, sample),
            None => Self::of(None, otherwise),
        }
    }

    fn measured(validation: &Validation, measured: &Measured, sample: &Sample) -> Self {
        let is_regression = sample.classes.is_none();
        let error = HeldOutFit::new(measured.estimate, !is_regression, validation.groups.as_ref());
        Self {
            warnings: Vec::from_iter(no_skill(measured, is_regression)),
            ..Self::of(Some(error), measured.calibration.clone())
        }
    }

    /// From what the search measured, and from the final `components`.
    pub(super) fn new(
        recipe: &Recipe,
        sample: &Sample,
        components: &[Fitted],
        algebra: &Algebra,
    ) -> Result<Self> {
        let Some(validation) = &recipe.validation else { return Ok(recipe.validated.clone()) };
        let is_grouped = validation.groups.is_some();
        let (rows, changed) = recipe.treated(sample)?;
        let weighed_down =
            Vec::from_iter(components[0].figures.weighed_down.rows.iter().map(|&(row, _)| row));
        let assessed = match sample.classes.is_none() || !validation.were_seen || is_grouped {
            true => Assessed::new(components, validation, sample, &rows, &weighed_down, algebra)?,
            false => None,
        };
        let of_rows = assessed.as_ref().filter(|_| is_grouped || !validation.were_seen);
        let of_rows = of_rows
            .and_then(|it| validation.measure(&it.sums.view().row_range(0..it.tested).to_matrix()));
        let of_groups = validation.measured.as_ref().filter(|_| is_grouped);
        // Error bars know how far a row lies from the others, so they are scaled on single rows. Probabilities
        // do not, and must hold for a new group.
        let measured = match of_groups {
            Some(_) if sample.classes.is_some() => of_groups.cloned(),
            _ => of_rows.clone().or(validation.measured.clone()),
        };
        let mut validated = match &measured {
            Some(measured) => Self::measured(validation, measured, sample),
            None => recipe.validated.clone(),
        };
        if is_grouped {
            let error = |it: &Measured, groups| {
                HeldOutFit::new(it.estimate, sample.classes.is_some(), groups)
            };
            let new_row = of_rows.as_ref().map(|it| it.estimate.value);
            let of_groups =
                of_groups.map(|it| HeldOutFit { new_row, ..error(it, validation.groups.as_ref()) });
            validated.cross_validated = of_groups.or(of_rows.map(|it| error(&it, None)));
        }
        if let Some(Assessed { sites, sums, .. }) =
            assessed.as_ref().filter(|_| sample.classes.is_none())
        {
            validated.left_out.inspected = by_row(recipe, sample, &sites.members, sums, &[]);
        }
        let Some(measured) = measured else { return Ok(validated) };

        let variances = assessed.as_ref().map_or(&[][..], |it| &it.variances[..it.tested]);
        let in_sample = |positions: &Vec<usize>| {
            Vec::from_iter(
                positions.iter().filter_map(|it| sample.positions.binary_search(it).ok()),
            )
        };
        let members = Vec::from_iter(validation.sites.members.iter().map(in_sample));
        let predictions = |it: &Measured| {
            by_row(recipe, sample, &members, &it.calibration.shifted(&it.sums), variances)
        };
        validated.tested = predictions(&measured);
        let wild =
            Vec::from_iter(changed.iter().filter(|&&(_, share)| share == 0.0).map(|&(row, _)| row));
        validated.left_out.measured = predictions(of_groups.unwrap_or(&measured)).without(&wild);
        if validation.was_searched && !variances.is_empty() {
            let weights = &validation.sites.weights[..variances.len()];
            let variance = vector::dot(variances, weights) / weights.iter().sum::<f64>();
            validated.bar_targets = Some(BarTargets { rmse: measured.rmse, variance });
        }
        Ok(validated)
    }
}

/// The rows of the first of some sites with these `members`, which have these `sums` and any `variances`.
fn by_row(
    recipe: &Recipe,
    sample: &Sample,
    members: &[Vec<usize>],
    sums: &Matrix,
    variances: &[f64],
) -> Predictions {
    let of_site = |site: usize| members[site].iter().map(move |&row| (row, site));
    let (rows, sites): (Vec<_>, Vec<_>) = (0..sums.rows()).flat_map(of_site).unzip();
    // Precision is of the rows as they are, not as balancing has weighed them.
    let factors = recipe.schema.classes.as_ref().and_then(|classes| classes.factors.as_ref());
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
        predicted: sums.select_rows(&sites),
        variances: sites.iter().filter_map(|&site| variances.get(site).copied()).collect(),
        rows: rows.iter().map(|&row| sample.positions[row]).collect(),
    }
}

fn no_skill(measured: &Measured, is_regression: bool) -> Option<Warning> {
    let needed = (LEAST_SKILL + LUCK / measured.sums.rows() as f64).min(MOST_LUCK);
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
