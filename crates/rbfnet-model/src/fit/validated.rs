//! What left-out rows say of a fit: its error, its calibration, and what its user should be told.

use std::collections::HashSet;

use rbfnet_core::{Matrix, Result, remedy};
use rbfnet_data::schema::Schema;
use rbfnet_data::{Embedding, Sample, Warning};
use rbfnet_solvers::Algebra;
use rbfnet_tune::{Calibration, Measured, Validation};

use super::error_bars::{Bars, Tested};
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
    pub left_out: LeftOutRows,
    pub bars: Bars,
    pub warnings: Vec<Warning>,
}

impl Validated {
    /// With no rows to show.
    pub fn of(cross_validated: Option<HeldOutFit>, calibration: Calibration) -> Self {
        let (left_out, bars, warnings) = Default::default();
        Self { cross_validated, calibration, left_out, bars, warnings }
    }

    /// What the search has measured before the weights are known, if anything. It has error bars in this
    /// `geometry` if there is one.
    pub(super) fn ahead(
        validation: &Validation,
        schema: &Schema,
        sample: &Sample,
        changed: &[(usize, f64)],
        geometry: Option<&Embedding>,
    ) -> Option<Self> {
        let measured = validation.measured.as_ref()?;
        let tested = || tested(validation, measured, None, schema, sample, &wild(changed));
        let bars = geometry.map(|geometry| Bars::Ahead {
            rmse: measured.rmse.clone(),
            intervals: tested().intervals_ahead(geometry),
        });
        Some(Self {
            bars: bars.unwrap_or_default(),
            ..Self::measured(validation, measured, sample)
        })
    }

    fn measured(validation: &Validation, measured: &Measured, sample: &Sample) -> Self {
        let is_regression = sample.classes.is_none();
        let error = HeldOutFit::new(measured.estimate, !is_regression, validation.groups.as_ref());
        Self {
            warnings: Vec::from_iter(no_skill(validation, measured, is_regression)),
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
        let measure = |most: usize| {
            let it = assessed.as_ref().filter(|_| is_grouped || !validation.were_seen)?;
            validation.measure(&it.sums.view().row_range(0..it.tested.min(most)).to_matrix())
        };
        let of_rows = measure(validation.reported);
        // A fit to gradients leaves out its groups itself, and then no single rows.
        let has_gradients = components[0].gradients.is_some();
        let of_groups = if has_gradients { &of_rows } else { &validation.measured };
        let of_groups = of_groups.as_ref().filter(|_| is_grouped);
        // Probabilities must hold for a new group. A link is fitted to single rows, whose errors are known better.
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
            let new_row = of_rows.as_ref().filter(|_| !has_gradients).map(|it| it.estimate.value);
            let of_groups =
                of_groups.map(|it| HeldOutFit { new_row, ..error(it, validation.groups.as_ref()) });
            validated.cross_validated = of_groups.or(of_rows.as_ref().map(|it| error(it, None)));
        }
        if let Some(Assessed { sites, sums, .. }) =
            assessed.as_ref().filter(|_| sample.classes.is_none())
        {
            // A site whose rows are in several named groups is tested once for each.
            let (mut members, mut seen) = (sites.members.clone(), HashSet::new());
            members.iter_mut().for_each(|rows| rows.retain(|&row| seen.insert(row)));
            validated.left_out.inspected = by_row(&recipe.schema, sample, &members, sums);
            for &row in members.iter().flatten() {
                let lacking = sample.lacking.iter().filter(|(_, rows)| rows[row]);
                let names =
                    lacking.map(|&(feature, _)| recipe.schema.features[feature].name.clone());
                let names = Some(Vec::from_iter(names)).filter(|it| !it.is_empty());
                validated.left_out.filled.extend(names.map(|it| (sample.positions[row], it)));
            }
        }
        let Some(measured) = measured else { return Ok(validated) };

        let wild = wild(&changed);
        let tested = |measured: &Measured, assessed: Option<&Assessed>| {
            tested(validation, measured, assessed, &recipe.schema, sample, &wild)
        };
        validated.left_out.measured =
            tested(of_groups.unwrap_or(&measured), None).rows.without(&wild);
        if recipe.plans[0].fading.is_none() {
            return Ok(validated);
        }

        let of_all = measure(usize::MAX).filter(|it| it.sums.rows() > validation.reported);
        let measured = of_all.unwrap_or(measured);
        let mut in_holes = None;
        let assessed = match (assessed, of_groups) {
            (Some(near), Some(_)) => {
                Some(near.apart(components, validation, sample, &rows, algebra)?)
            }
            (Some(near), None) => {
                in_holes = near.in_holes(components, &rows, algebra)?;
                Some(near)
            }
            (None, _) => None,
        };
        let in_holes = in_holes
            .and_then(|it| Some(Box::new(tested(&validation.measure(&it.sums)?, Some(&it)))));
        let far = of_groups.unwrap_or(&measured);
        // The rows of a group share that part of their error which knowing the group takes away (Kish, 1965).
        let shared = (1.0 - (measured.estimate.value / far.estimate.value).powi(2)).max(0.0);
        let size = validation
            .groups
            .as_ref()
            .map_or(1.0, |(_, count)| sample.rows() as f64 / *count as f64);
        let own = tested(far, assessed.as_ref());
        validated.bars =
            Bars::Tested(Box::new(Tested { alike: 1.0 + (size - 1.0) * shared, in_holes, ..own }));
        Ok(validated)
    }
}

/// The positions of the rows that the guard `changed` to no weight at all.
fn wild(changed: &[(usize, f64)]) -> Vec<usize> {
    changed.iter().filter(|&&(_, share)| share == 0.0).map(|&(row, _)| row).collect()
}

/// The rows that an error was `measured` on, with what the final components were `assessed` to have there.
fn tested(
    validation: &Validation,
    measured: &Measured,
    assessed: Option<&Assessed>,
    schema: &Schema,
    sample: &Sample,
    wild: &[usize],
) -> Tested {
    let in_sample = |positions: &Vec<usize>| {
        Vec::from_iter(positions.iter().filter_map(|it| sample.positions.binary_search(it).ok()))
    };
    let members =
        Vec::from_iter(validation.sites.members[..measured.sums.rows()].iter().map(in_sample));
    let sites =
        Vec::from_iter(members.iter().enumerate().flat_map(|(site, rows)| vec![site; rows.len()]));
    let rows = by_row(schema, sample, &members, &measured.calibration.shifted(&measured.sums));
    Tested {
        tame: (0..rows.rows.len())
            .filter(|&i| wild.binary_search(&rows.rows[i]).is_err())
            .collect(),
        rows,
        features: sample.features.select_rows(&members.concat()),
        weights: sites
            .iter()
            .map(|&site| validation.sites.weights[site] / members[site].len() as f64)
            .collect(),
        alike: 1.0,
        in_holes: None,
        transform: measured.calibration.links[0].transform(),
        rmse: measured.rmse.clone(),
        was_searched: validation.was_searched || validation.groups.is_some(),
        expected: assessed
            .map(|it| [&it.variances, &it.disagreements].map(|all| all.select_rows(&sites))),
    }
}

/// The rows of the first of some sites with these `members`, which have these `sums`.
fn by_row(schema: &Schema, sample: &Sample, members: &[Vec<usize>], sums: &Matrix) -> Predictions {
    let of_site = |site: usize| members[site].iter().map(move |&row| (row, site));
    let (rows, sites): (Vec<_>, Vec<_>) = (0..sums.rows()).flat_map(of_site).unzip();
    // Precision is of the rows as they are, not as balancing has weighed them.
    let factors = schema.classes.as_ref().and_then(|classes| classes.factors.as_ref());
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
        rows: rows.iter().map(|&row| sample.positions[row]).collect(),
    }
}

fn no_skill(validation: &Validation, measured: &Measured, is_regression: bool) -> Option<Warning> {
    let needed = (LEAST_SKILL + LUCK / measured.sums.rows() as f64).min(MOST_LUCK);
    measured.skill.filter(|&skill| skill < needed)?;
    let baseline = if is_regression { "the mean" } else { "the classes' shares" };
    if validation.is_too_narrow {
        let cause = format!(
            "on rows that were left out, the model does no better than {baseline}: the kernel is too narrow \
             to reach from one center to the next"
        );
        return Some(Warning::with_remedy(
            "no-skill",
            &cause,
            remedy!("widen it, or use "[width = "auto"]),
        ));
    }
    let cause = format!(
        "on rows that were left out, the model does no better than {baseline}: the features may not \
         determine the target, or the rows may be too few to show how"
    );
    let remedy = remedy!(
        "add rows or features, or to pass through exact data use "[centers = "all"]" with "[ridge]" 0"
    );
    Some(match is_regression && !validation.is_interpolant {
        true => Warning::with_remedy("no-skill", &cause, remedy),
        false => Warning::new("no-skill", format!("{cause}; add rows or features")),
    })
}
