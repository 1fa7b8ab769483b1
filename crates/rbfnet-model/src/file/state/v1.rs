//! Version 1 of an incremental fit's bytes, which is read and no longer written.
//!
//! It holds its plan as the model file of a network with no weights, whose constant is the offsets
//! of the targets.

use std::sync::Arc;

use rbfnet_core::Result;
use rbfnet_data::Substitutions;
use rbfnet_data::schema::{Classes, Schema};
use rbfnet_solvers::{Form, Summary};
use rbfnet_tune::{Calibration, Ridge};
use serde::Deserialize;

use super::{StoredMatrix, StoredProfile};
use crate::fit::{Fading, Figures, Plan, Recipe, RidgeOrigin, Tally, Validated};
use crate::network::component::Component;
use crate::network::coverage::Extent;
use crate::{Builder, Incremental, Network};

pub(super) const VERSION: &str = "0.1.0";

#[derive(Deserialize)]
pub(super) struct State {
    _version: String,
    model_file: String,
    reach: f64,
    fade: f64,
    _is_gram: bool,
    tally: Option<StoredTally>,
}

#[derive(Deserialize)]
struct StoredTally {
    rows: usize,
    is_gram: bool,
    features: StoredProfile,
    targets: StoredProfile,
    summary: StoredMatrix,
    terms: StoredMatrix,
    pool: StoredMatrix,
}

impl State {
    pub fn restore(self, builder: &Builder) -> Result<Incremental> {
        let Network { features, classes, mut components, report, .. } =
            Network::from_json(&self.model_file)?;
        let Component { basis, coefficients, .. } = components.swap_remove(0);
        let constant = |row: &[f64]| row.get(basis.centers().rows()).copied().unwrap_or(0.0);
        let plan = Plan {
            summation: Default::default(),
            share: 1.0,
            embedding: Default::default(),
            structure: builder.choices.structure(),
            offsets: coefficients.iter_rows().map(constant).collect(),
            ridge: report.ridge,
            // This version chose an open ridge anew for any number of rows.
            ridge_origin: match builder.choices.ridge {
                Some(Ridge::Fixed(_)) => RidgeOrigin::Given,
                _ => RidgeOrigin::Tuned { rows: 0 },
            },
            sites: None,
            scale: report.scale,
            relevance: report.relevance,
            fallback: None,
            fading: builder.uncertainty.then_some(Fading { reach: self.reach, length: self.fade }),
            warnings: Vec::new(),
            basis,
        };
        let sharpness = classes.as_ref().map_or(1.0, |classes| classes.sharpness);
        let calibration = Calibration {
            sharpness,
            ..Calibration::neutral(plan.offsets.len(), Default::default())
        };
        let classes =
            classes.map(|it| Classes { names: it.names, labels: it.labels, factors: None });
        let recipe = Recipe {
            schema: Schema { features, targets: report.targets, classes },
            guard: None,
            transform: Default::default(),
            plans: vec![plan],
            geometry: Default::default(),
            ranges: Vec::new(),
            whole_columns: Vec::new(),
            surveyed_rows: 0,
            validated: Validated::of(report.cross_validated, calibration),
            validation: None,
            warnings: report.warnings,
        };
        let tallies = Vec::from_iter(self.tally.map(StoredTally::restore).transpose()?);
        Ok(Incremental { builder: builder.clone(), recipe: Arc::new(recipe), tallies })
    }
}

impl StoredTally {
    fn restore(self) -> Result<Tally> {
        let StoredProfile { min, max, .. } = self.features;
        let figures = Figures {
            rows: self.rows,
            targets: self.targets.into(),
            extent: Extent { min, max, pool: self.pool.restore()?, cover: 0.0 },
            substitutions: Substitutions::default(),
            weighed_down: Default::default(),
        };
        let form = if self.is_gram { Form::Gram } else { Form::Triangular };
        let summary = Summary { form, matrix: self.summary.restore()? };
        Ok(Tally { figures, summary, terms: self.terms.restore()? })
    }
}
