//! Version 3 of an incremental fit's bytes. These structs are the format.
//!
//! The recipe is JSON, so it can gain fields that have defaults. The matrices stay binary.

use std::sync::Arc;

use rbfnet_core::{Error, Result};
use rbfnet_data::schema::{Classes, Feature, Schema};
use rbfnet_data::{Substitutions, Warning};
use rbfnet_design::{Basis, Polynomials, Structure};
use rbfnet_solvers::{Form, Summary};
use rbfnet_tune::{Calibration, Guard, Pilot};
use serde::{Deserialize, Serialize};

use super::{StoredMatrix, StoredProfile, damaged};
use crate::file::links::{self, StoredBounds, StoredTransform};
use crate::file::parts::{StoredFeature, StoredIntervals, StoredKernel, StoredScaling};
use crate::file::report::StoredHeldOut;
use crate::file::v3::{StoredComponent, StoredPart};
use crate::fit::{Bars, Fading, Figures, Plan, Recipe, RidgeOrigin, Tally, Validated, WeighedDown};
use crate::network::coverage::Extent;
use crate::{Builder, Component, Incremental, Registry};

pub(super) const VERSION: &str = "rbfnet-incremental-3";

#[derive(Serialize, Deserialize)]
pub(super) struct State {
    version: String,
    recipe: String,
    tallies: Vec<(StoredTally, WeighedDown)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredRecipe {
    features: Vec<StoredFeature>,
    targets: Vec<String>,
    classes: Option<StoredClasses>,
    guard: Option<StoredGuard>,
    transform: StoredTransform,
    bounds: StoredBounds,
    plans: Vec<StoredPlan>,
    geometry: Vec<StoredPart>,
    ranges: Vec<[f64; 2]>,
    whole_columns: Vec<usize>,
    surveyed_rows: usize,
    sharpness: f64,
    calibration_offsets: Vec<f64>,
    cross_validated: Option<StoredHeldOut>,
    /// The left-out RMSE and the intervals of each target, if it has error bars.
    bars: Option<(Vec<f64>, Vec<StoredIntervals>)>,
    warnings: Vec<StoredWarning>,
    /// Those of the left-out rows.
    late_warnings: Vec<StoredWarning>,
}

#[derive(Serialize, Deserialize)]
struct StoredPlan {
    share: f64,
    embedding: Vec<StoredPart>,
    kernel: StoredKernel,
    distance: String,
    scaling: StoredScaling,
    mixing: Option<StoredMatrix>,
    centers: StoredMatrix,
    epsilon: Vec<f64>,
    tail: String,
    tail_scaling: StoredScaling,
    tail_terms: Vec<Vec<usize>>,
    offsets: Vec<f64>,
    ridge: f64,
    /// Null if the ridge was given.
    ridge_tuned_for_rows: Option<usize>,
    scale: String,
    relevance: Option<Vec<f64>>,
    reach_and_fade: Option<[f64; 2]>,
    warnings: Vec<StoredWarning>,
}

#[derive(Serialize, Deserialize)]
struct StoredGuard {
    transform: String,
    middle: Vec<f64>,
    pilot: Option<StoredComponent>,
    wild: Vec<f64>,
    cut: Option<Vec<f64>>,
}

#[derive(Serialize, Deserialize)]
struct StoredClasses {
    names: Vec<String>,
    labels: String,
    factors: Option<Vec<f64>>,
}

#[derive(Serialize, Deserialize)]
struct StoredWarning {
    code: String,
    message: String,
    in_python: String,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredTally {
    rows: usize,
    targets: StoredProfile,
    min: Vec<f64>,
    max: Vec<f64>,
    pool: StoredMatrix,
    cover: f64,
    substitutions: Substitutions,
    is_gram: bool,
    summary: StoredMatrix,
    terms: StoredMatrix,
}

impl From<&Incremental> for State {
    fn from(fit: &Incremental) -> Self {
        let tally = |Tally { figures, summary, terms }: &Tally| {
            let stored = StoredTally {
                rows: figures.rows,
                targets: figures.targets.clone().into(),
                min: figures.extent.min.clone(),
                max: figures.extent.max.clone(),
                pool: (&figures.extent.pool).into(),
                cover: figures.extent.cover,
                substitutions: figures.substitutions.clone(),
                is_gram: summary.form == Form::Gram,
                summary: (&summary.matrix).into(),
                terms: terms.into(),
            };
            (stored, figures.weighed_down.clone())
        };
        Self {
            version: VERSION.into(),
            recipe: StoredRecipe::from(&*fit.recipe).to_json(),
            tallies: fit.tallies.iter().map(tally).collect(),
        }
    }
}

impl State {
    pub fn restore(self, builder: &Builder) -> Result<Incremental> {
        restore(serde_json::from_str(&self.recipe).map_err(damaged)?, self.tallies, builder)
    }
}

pub(super) fn restore(
    recipe: StoredRecipe,
    tallies: Vec<(StoredTally, WeighedDown)>,
    builder: &Builder,
) -> Result<Incremental> {
    let tallies = tallies.into_iter().map(|(tally, weighed_down)| tally.restore(weighed_down));
    Ok(Incremental {
        builder: builder.clone(),
        recipe: Arc::new(recipe.restore(builder)?),
        tallies: tallies.collect::<Result<_>>()?,
    })
}

fn store_warnings(warnings: &[Warning]) -> Vec<StoredWarning> {
    let stored = |warning: &Warning| StoredWarning {
        code: warning.code().into(),
        message: warning.message().into(),
        in_python: warning.in_python(),
    };
    warnings.iter().map(stored).collect()
}

fn restore_warnings(stored: Vec<StoredWarning>) -> Vec<Warning> {
    let warning = |StoredWarning { code, message, in_python }| {
        Warning::new(&code, message).spelled_in_python(in_python)
    };
    stored.into_iter().map(warning).collect()
}

impl From<&Recipe> for StoredRecipe {
    fn from(recipe: &Recipe) -> Self {
        let Recipe { schema, validated, .. } = recipe;
        let classes = |classes: &Classes| StoredClasses {
            names: classes.names.clone(),
            labels: classes.labels.to_string(),
            factors: classes.factors.clone(),
        };
        let pilot = |Pilot { basis, coefficients }| {
            (&Component::new(Default::default(), basis, coefficients)).into()
        };
        let guard = |Guard { transform, middle, pilot: own, wild, cut }| StoredGuard {
            transform: transform.to_string(),
            pilot: own.map(pilot),
            middle,
            wild,
            cut,
        };
        let (transform, bounds) = links::store(&validated.calibration.links);
        Self {
            features: schema.features.iter().cloned().map(Into::into).collect(),
            targets: schema.targets.clone(),
            classes: schema.classes.as_ref().map(classes),
            guard: recipe.guard.clone().map(guard),
            transform,
            bounds,
            plans: recipe.plans.iter().map(Into::into).collect(),
            geometry: StoredPart::all(&recipe.geometry),
            ranges: recipe.ranges.clone(),
            whole_columns: recipe.whole_columns.clone(),
            surveyed_rows: recipe.surveyed_rows,
            sharpness: validated.calibration.sharpness,
            calibration_offsets: validated.calibration.offsets.clone(),
            cross_validated: validated.cross_validated.clone().map(Into::into),
            bars: match validated.bars.clone() {
                Bars::Ahead { rmse, intervals } => {
                    Some((rmse, intervals.into_iter().map(Into::into).collect()))
                }
                _ => None,
            },
            warnings: store_warnings(&recipe.warnings),
            late_warnings: store_warnings(&validated.warnings),
        }
    }
}

impl StoredRecipe {
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("its maps have text keys")
    }

    fn restore(self, builder: &Builder) -> Result<Recipe> {
        let features = self.features.into_iter().map(StoredFeature::restore);
        let features: Vec<Feature> = features.collect::<Result<_>>()?;
        let columns = features.iter().map(Feature::width).sum();
        let classes = |StoredClasses { names, labels, factors }| {
            labels.parse().map(|labels| Classes { names, labels, factors })
        };
        let plans = self.plans.into_iter().map(|plan| plan.restore(builder, columns));
        let plans: Vec<Plan> = plans.collect::<Result<_>>()?;
        if plans.is_empty() {
            return Err(Error::Empty { what: "components" });
        }
        let links = links::restore(self.transform, self.bounds, self.calibration_offsets.len())?;
        let transform = links.first().ok_or(Error::Empty { what: "targets" })?.transform();
        let calibration =
            Calibration { sharpness: self.sharpness, offsets: self.calibration_offsets, links };
        let validated = Validated::of(self.cross_validated.map(Into::into), calibration);
        let mut bars = Bars::Unknown;
        if let Some((rmse, stored)) = self.bars {
            bars = Bars::Ahead {
                intervals: StoredIntervals::restore_all(stored, rmse.len(), columns)?,
                rmse,
            };
        }
        Ok(Recipe {
            guard: self.guard.map(|guard| guard.restore(columns)).transpose()?,
            schema: Schema {
                features,
                targets: self.targets,
                classes: self.classes.map(classes).transpose()?,
            },
            transform,
            geometry: StoredPart::restore_all(self.geometry, columns)?,
            ranges: self.ranges,
            whole_columns: self.whole_columns,
            surveyed_rows: self.surveyed_rows,
            validated: Validated {
                warnings: restore_warnings(self.late_warnings),
                bars,
                ..validated
            },
            validation: None,
            warnings: restore_warnings(self.warnings),
            plans,
        })
    }
}

impl StoredGuard {
    fn restore(self, columns: usize) -> Result<Guard> {
        let Self { transform, middle, pilot, wild, cut } = self;
        let restore = |stored: StoredComponent| {
            let kernel = stored.kernel.restore(&Registry::default())?;
            let Component { basis, coefficients, .. } =
                stored.restore(kernel, columns, middle.len())?;
            Ok::<_, Error>(Pilot { basis, coefficients })
        };
        Ok(Guard {
            transform: transform.parse()?,
            pilot: pilot.map(restore).transpose()?,
            middle,
            wild,
            cut,
        })
    }
}

impl From<&Plan> for StoredPlan {
    fn from(plan: &Plan) -> Self {
        let basis = &plan.basis;
        Self {
            share: plan.share,
            embedding: StoredPart::all(&plan.embedding),
            kernel: StoredKernel::of(&*basis.kernel),
            distance: basis.distance().to_string(),
            scaling: basis.scaling().clone().into(),
            mixing: basis.scaling().mixing.as_ref().map(Into::into),
            centers: basis.centers().into(),
            epsilon: basis.epsilon().into(),
            tail: plan.structure.tail.to_string(),
            tail_scaling: basis.tail.scaling.clone().into(),
            tail_terms: basis.tail.terms.clone(),
            offsets: plan.offsets.clone(),
            ridge: plan.ridge,
            ridge_tuned_for_rows: match plan.ridge_origin {
                RidgeOrigin::Given => None,
                RidgeOrigin::Tuned { rows } => Some(rows),
            },
            scale: plan.scale.clone(),
            relevance: plan.relevance.clone(),
            reach_and_fade: plan.fading.map(|fading| [fading.reach, fading.length]),
            warnings: store_warnings(&plan.warnings),
        }
    }
}

impl StoredPlan {
    /// For encoded rows of this many `columns`.
    fn restore(self, builder: &Builder, columns: usize) -> Result<Plan> {
        let (tail, distance) = (self.tail.parse()?, self.distance.parse()?);
        let structure = Structure { tail, distance, ..builder.choices.structure() };
        let embedding = StoredPart::restore_all(self.embedding, columns)?;
        let columns = embedding.width(columns);
        let kernel = self.kernel.restore(&Registry::default())?;
        let mut scaling =
            self.scaling.restore_ignoring(columns, &Vec::from_iter(embedding.trends()))?;
        scaling.mixing = self.mixing.map(StoredMatrix::restore).transpose()?;
        let mut basis =
            Basis::new(kernel, scaling, self.centers.restore()?, self.epsilon)?.measuring(distance);
        basis.tail =
            Polynomials { scaling: self.tail_scaling.restore(columns)?, terms: self.tail_terms };
        basis.normalized = structure.normalized;
        Ok(Plan {
            share: self.share,
            summation: Default::default(),
            offsets: self.offsets,
            ridge: self.ridge,
            ridge_origin: self
                .ridge_tuned_for_rows
                .map_or(RidgeOrigin::Given, |rows| RidgeOrigin::Tuned { rows }),
            sites: None,
            fallback: None,
            scale: self.scale,
            relevance: self.relevance,
            fading: self.reach_and_fade.map(|[reach, length]| Fading { reach, length }),
            warnings: restore_warnings(self.warnings),
            embedding,
            structure,
            basis,
        })
    }
}

impl StoredTally {
    fn restore(self, weighed_down: WeighedDown) -> Result<Tally> {
        let figures = Figures {
            rows: self.rows,
            targets: self.targets.into(),
            extent: Extent {
                min: self.min,
                max: self.max,
                pool: self.pool.restore()?,
                cover: self.cover,
            },
            substitutions: self.substitutions,
            weighed_down,
        };
        let form = if self.is_gram { Form::Gram } else { Form::Triangular };
        let summary = Summary { form, matrix: self.summary.restore()? };
        Ok(Tally { figures, summary, terms: self.terms.restore()? })
    }
}
