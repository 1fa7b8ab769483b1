//! Version 2 of an incremental fit's bytes. These structs are the format.
//!
//! The plan is JSON, so it can gain fields that have defaults. The matrices stay binary.

use std::sync::Arc;

use rbfnet_core::Result;
use rbfnet_data::schema::{Classes, Schema};
use rbfnet_data::{Substitutions, Transform, Warning};
use rbfnet_design::{Basis, Polynomials, Structure};
use rbfnet_solvers::{Form, Summary};
use serde::{Deserialize, Serialize};

use super::{StoredMatrix, StoredProfile, damaged};
use crate::file::parts::{StoredFeature, StoredKernel, StoredScaling};
use crate::file::report::StoredHeldOut;
use crate::file::v3::StoredPart;
use crate::fit::{Fading, Figures, Plan, RidgeOrigin, Tally, Validated};
use crate::network::coverage::Extent;
use crate::{Builder, Incremental, Registry};

pub(super) const VERSION: &str = "rbfnet-incremental-2";

#[derive(Serialize, Deserialize)]
pub(super) struct State {
    version: String,
    plan: String,
    tally: Option<StoredTally>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredPlan {
    features: Vec<StoredFeature>,
    targets: Vec<String>,
    classes: Option<StoredClasses>,
    kernel: StoredKernel,
    scaling: StoredScaling,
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
    sharpness: f64,
    cross_validated: Option<StoredHeldOut>,
    reach_and_fade: Option<[f64; 2]>,
    warnings: Vec<StoredWarning>,
    #[serde(default)]
    embedding: Vec<StoredPart>,
    #[serde(default)]
    ranges: Vec<[f64; 2]>,
    #[serde(default)]
    mixing: Option<StoredMatrix>,
    /// Null unless the targets are logarithms.
    #[serde(default)]
    log_factors: Option<Vec<f64>>,
    #[serde(default)]
    notes: Vec<String>,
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
struct StoredTally {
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
        let tally = |Tally { figures, summary, terms }: &Tally| StoredTally {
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
        Self {
            version: VERSION.into(),
            plan: StoredPlan::from(&*fit.plan).to_json(),
            tally: fit.tally.as_ref().map(tally),
        }
    }
}

impl State {
    pub fn restore(self, builder: &Builder) -> Result<Incremental> {
        let plan = serde_json::from_str::<StoredPlan>(&self.plan).map_err(damaged)?;
        Ok(Incremental {
            builder: builder.clone(),
            plan: Arc::new(plan.restore(builder)?),
            tally: self.tally.map(StoredTally::restore).transpose()?,
        })
    }
}

impl From<&Plan> for StoredPlan {
    fn from(plan: &Plan) -> Self {
        let Plan { schema, basis, .. } = plan;
        let classes = |classes: &Classes| StoredClasses {
            names: classes.names.clone(),
            labels: classes.labels.to_string(),
            factors: classes.factors.clone(),
        };
        let warning = |warning: &Warning| StoredWarning {
            code: warning.code().into(),
            message: warning.message().into(),
            in_python: warning.in_python(),
        };
        Self {
            features: schema.features.iter().cloned().map(Into::into).collect(),
            targets: schema.targets.clone(),
            classes: schema.classes.as_ref().map(classes),
            kernel: StoredKernel::of(&*basis.kernel),
            scaling: basis.scaling().clone().into(),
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
            sharpness: plan.validated.sharpness,
            cross_validated: plan.validated.cross_validated.clone().map(Into::into),
            reach_and_fade: plan.fading.map(|fading| [fading.reach, fading.length]),
            warnings: plan.warnings.iter().map(warning).collect(),
            embedding: StoredPart::all(&schema.embedding),
            ranges: schema.ranges.clone(),
            mixing: basis.scaling().mixing.as_ref().map(Into::into),
            log_factors: (schema.transform == Transform::Log)
                .then(|| plan.validated.log_factors.clone()),
            notes: plan.notes.clone(),
        }
    }
}

impl StoredPlan {
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("its maps have text keys")
    }

    fn restore(self, builder: &Builder) -> Result<Plan> {
        let structure = Structure { tail: self.tail.parse()?, ..builder.choices.structure };
        let columns = self.centers.columns;
        let kernel = self.kernel.restore(&Registry::default())?;
        let embedding = StoredPart::restore_all(self.embedding, self.ranges.len())?;
        let mut scaling =
            self.scaling.restore_ignoring(columns, &Vec::from_iter(embedding.trends()))?;
        scaling.mixing = self.mixing.map(StoredMatrix::restore).transpose()?;
        let mut basis = Basis::new(kernel, scaling, self.centers.restore()?, self.epsilon)?
            .measuring(structure.distance);
        basis.tail =
            Polynomials { scaling: self.tail_scaling.restore(columns)?, terms: self.tail_terms };
        basis.normalized = structure.normalized;

        let classes = |StoredClasses { names, labels, factors }| {
            labels.parse().map(|labels| Classes { names, labels, factors })
        };
        let warning = |StoredWarning { code, message, in_python }| {
            Warning::new(&code, message).spelled_in_python(in_python)
        };
        let features = self.features.into_iter().map(StoredFeature::restore);
        Ok(Plan {
            summation: Default::default(),
            wants_all_rows: false,
            warps: Default::default(),
            schema: Schema {
                features: features.collect::<Result<_>>()?,
                targets: self.targets,
                classes: self.classes.map(classes).transpose()?,
                embedding,
                ranges: self.ranges,
                transform: if self.log_factors.is_some() {
                    Transform::Log
                } else {
                    Transform::None
                },
            },
            structure,
            basis,
            offsets: self.offsets,
            ridge: self.ridge,
            ridge_origin: self
                .ridge_tuned_for_rows
                .map_or(RidgeOrigin::Given, |rows| RidgeOrigin::Tuned { rows }),
            sites: None,
            scale: self.scale,
            relevance: self.relevance,
            validated: Validated {
                sharpness: self.sharpness,
                cross_validated: self.cross_validated.map(Into::into),
                log_factors: self.log_factors.unwrap_or_default(),
                ..Validated::default()
            },
            validation: None,
            notes: self.notes,
            fading: self.reach_and_fade.map(|[reach, length]| Fading { reach, length }),
            warnings: self.warnings.into_iter().map(warning).collect(),
        })
    }
}

impl StoredTally {
    fn restore(self) -> Result<Tally> {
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
        };
        let form = if self.is_gram { Form::Gram } else { Form::Triangular };
        let summary = Summary { form, matrix: self.summary.restore()? };
        Ok(Tally { figures, summary, terms: self.terms.restore()? })
    }
}
