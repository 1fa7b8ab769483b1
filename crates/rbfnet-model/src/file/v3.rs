//! Version 3 of the model file. These structs are the format.

use std::collections::BTreeMap;
use std::sync::Arc;

use rbfnet_core::{Error, Result};
use rbfnet_data::schema::Feature;
use rbfnet_data::{Embedding, Part};
use rbfnet_design::{Basis, Polynomials, Series, Slopes};
use rbfnet_kernels::Kernel;
use rbfnet_tune::Link;
use serde::{Deserialize, Serialize};

use super::links::{self, StoredBounds, StoredTransform};
use super::parts::*;
use super::report::StoredReport;
use super::{FORMAT, damaged};
use crate::network::Footprint;
use crate::network::component::Component;
use crate::{Network, Registry, Runs};

pub(super) const VERSION: u64 = 3;
/// Far above any tail that can be fitted; it bounds the work that a file can ask for.
const MAX_DEGREE: usize = 32;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct File {
    pub format: String,
    pub version: u64,
    pub features: Vec<StoredFeature>,
    #[serde(default)]
    pub reading: BTreeMap<String, String>,
    pub classes: Option<StoredClasses>,
    pub ranges: Vec<[f64; 2]>,
    #[serde(default)]
    pub whole_columns: Vec<usize>,
    pub transform: StoredTransform,
    pub bounds: StoredBounds,
    pub components: Vec<StoredComponent>,
    pub coverage: StoredCoverage,
    pub coverage_embedding: Vec<StoredPart>,
    pub uncertainty: Vec<StoredUncertainty>,
    pub intervals: Vec<StoredIntervals>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runs: Option<StoredRuns>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub footprint: Option<StoredFootprint>,
    pub report: StoredReport,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct StoredFootprint {
    columns: Vec<usize>,
    places: Rows,
    cell: f64,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct StoredRuns {
    features: Rows,
    targets: Vec<Vec<Option<f64>>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct StoredComponent {
    pub embedding: Vec<StoredPart>,
    pub kernel: StoredKernel,
    pub distance: String,
    pub normalized: bool,
    pub scale: StoredScaling,
    pub mixing: Option<Rows>,
    pub centers: Rows,
    pub epsilon: Vec<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub series: Option<StoredSeries>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slopes: Option<StoredSlopes>,
    pub weights: Rows,
    pub tail: StoredTail,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct StoredSeries {
    scale: StoredScaling,
    decay: Vec<f64>,
    degrees: Vec<Vec<usize>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct StoredSlopes {
    centers: Vec<usize>,
    directions: Rows,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase", deny_unknown_fields)]
pub(super) enum StoredPart {
    Column { column: usize },
    Warp { column: usize, knots: Vec<f64>, scores: Vec<f64> },
    Circle { column: usize, period: f64, calendar: bool },
    Sphere { longitude: usize, latitude: usize },
    Trend { column: usize },
    Gap { column: usize, fill: f64 },
}

impl From<&Network> for File {
    fn from(network: &Network) -> Self {
        let (transform, bounds) = links::store(&network.links);
        Self {
            format: FORMAT.into(),
            version: VERSION,
            features: network.features.iter().cloned().map(Into::into).collect(),
            reading: network.file_habits.clone(),
            classes: network.classes.clone().map(Into::into),
            ranges: network.ranges.clone(),
            whole_columns: network.whole_columns.clone(),
            runs: network.runs.as_ref().map(Into::into),
            footprint: network.footprint.as_ref().map(|it| StoredFootprint {
                columns: it.columns.clone(),
                places: it.places.to_rows(),
                cell: it.cell,
            }),
            transform,
            bounds,
            components: network.components.iter().map(Into::into).collect(),
            coverage: network.coverage.clone().into(),
            uncertainty: network.uncertainty.iter().cloned().map(Into::into).collect(),
            coverage_embedding: StoredPart::all(&network.coverage_embedding),
            intervals: network.intervals.iter().cloned().map(Into::into).collect(),
            report: network.report.clone().into(),
        }
    }
}

impl File {
    /// Checks that the parts fit together, and makes the network.
    pub fn restore(self, registry: &Registry) -> Result<Network> {
        let kernels = self.components.iter().map(|component| component.kernel.restore(registry));
        let kernels = kernels.collect::<Result<_>>()?;
        self.assemble(kernels).map_err(damaged)
    }

    fn assemble(self, kernels: Vec<Arc<dyn Kernel>>) -> Result<Network> {
        let features: Vec<Feature> =
            self.features.into_iter().map(StoredFeature::restore).collect::<Result<_>>()?;
        let report = self.report;
        let names = features.iter().map(|feature| &feature.name);
        require(names.eq(&report.features), "report", "its features are not the model's")?;
        let columns = features.iter().map(Feature::width).sum();

        let classes = self.classes.map(StoredClasses::restore).transpose()?;
        let targets = report.targets.len();
        require(
            targets == 1 || (targets > 1 && classes.is_none()),
            "report",
            "it has the wrong number of targets",
        )?;
        let outputs = classes
            .as_ref()
            .map_or(Ok(targets), |classes| classes.labels.outputs(classes.names.len()))?;

        let intervals = StoredIntervals::restore_all(self.intervals, targets, columns)?;
        let links = links::restore(self.transform, self.bounds, outputs)?;
        let is_sound = classes.is_none() || links.iter().all(Link::is_identity);
        require(is_sound, "transform", "classes have none, and no bounds")?;
        let stored = self.components.into_iter().zip(kernels);
        let components =
            stored.map(|(component, kernel)| component.restore(kernel, columns, outputs));
        let components: Vec<Component> = components.collect::<Result<_>>()?;
        components.first().ok_or(Error::Empty { what: "components" })?;
        require(
            self.uncertainty.len() <= components.len(),
            "uncertainty",
            "it has more than the components",
        )?;
        let has_series = components.iter().any(|component| component.basis.series.is_some());
        require(self.uncertainty.is_empty() || !has_series, "uncertainty", "a series has none")?;
        let bars = self.uncertainty.into_iter().zip(&components);
        let uncertainty =
            bars.map(|(stored, of)| stored.restore(&of.basis, outputs)).collect::<Result<_>>()?;
        let coverage_embedding = StoredPart::restore_all(self.coverage_embedding, columns)?;
        let coverage = self.coverage.restore(coverage_embedding.width(columns))?;
        Error::check_shape("ranges", columns, self.ranges.len())?;
        Ok(Network {
            features,
            classes,
            report: report.restore(&links, components[0].basis.kind()),
            components,
            ranges: self.ranges,
            footprint: self.footprint.map(StoredFootprint::restore).transpose()?,
            whole_columns: self.whole_columns,
            runs: self.runs.map(|runs| runs.restore(columns, targets)).transpose()?,
            coverage,
            coverage_embedding,
            uncertainty,
            links,
            intervals,
            left_out: Default::default(),
            largest_residuals: Vec::new(),
            summation: Default::default(),
            file_habits: self.reading,
        })
    }
}

impl From<&Runs> for StoredRuns {
    fn from(Runs { features, targets }: &Runs) -> Self {
        let known = |row: &[f64]| row.iter().map(|&it| (!it.is_nan()).then_some(it)).collect();
        Self { features: features.to_rows(), targets: targets.iter_rows().map(known).collect() }
    }
}

impl StoredFootprint {
    fn restore(self) -> Result<Footprint> {
        let places = matrix("coordinates of a place", &self.places, self.columns.len())?;
        Ok(Footprint { columns: self.columns, cell: self.cell, places })
    }
}

impl StoredRuns {
    fn restore(self, columns: usize, targets: usize) -> Result<Runs> {
        Error::check_shape("rows of the runs' targets", self.features.len(), self.targets.len())?;
        let with_gaps =
            |row: &Vec<Option<f64>>| row.iter().map(|it| it.unwrap_or(f64::NAN)).collect();
        Ok(Runs {
            features: matrix("features of a run", &self.features, columns)?,
            targets: matrix(
                "targets of a run",
                &self.targets.iter().map(with_gaps).collect(),
                targets,
            )?,
        })
    }
}

impl From<&Component> for StoredComponent {
    fn from(Component { embedding, basis, coefficients, .. }: &Component) -> Self {
        let mut weights = coefficients.transposed().to_rows();
        let coefficients = weights.split_off(basis.functions());
        Self {
            embedding: StoredPart::all(embedding),
            kernel: StoredKernel::of(&*basis.kernel),
            distance: basis.distance().to_string(),
            normalized: basis.normalized,
            scale: basis.scaling().clone().into(),
            mixing: basis.scaling().mixing.as_ref().map(|mixing| mixing.to_rows()),
            centers: basis.centers().to_rows(),
            epsilon: basis.epsilon().to_vec(),
            series: basis.series.as_ref().map(|series| StoredSeries {
                scale: series.scaling.clone().into(),
                decay: series.decay.clone(),
                degrees: series.degrees().to_vec(),
            }),
            slopes: Some(basis.slopes()).filter(|it| !it.is_empty()).map(|slopes| StoredSlopes {
                centers: slopes.points.clone(),
                directions: slopes.directions.to_rows(),
            }),
            weights,
            tail: StoredTail {
                scale: basis.tail.scaling.clone().into(),
                terms: basis.tail.terms.clone(),
                coefficients,
            },
        }
    }
}

impl StoredComponent {
    pub fn restore(
        self,
        kernel: Arc<dyn Kernel>,
        columns: usize,
        outputs: usize,
    ) -> Result<Component> {
        let embedding = StoredPart::restore_all(self.embedding, columns)?;
        let columns = embedding.width(columns);
        let mut scaling =
            self.scale.restore_ignoring(columns, &Vec::from_iter(embedding.trends()))?;
        if let Some(rows) = &self.mixing {
            Error::check_shape("rows of the mixing", columns, rows.len())?;
            scaling.mixing = Some(matrix("columns of the mixing", rows, columns)?);
        }
        let centers = matrix("coordinates of a center", &self.centers, columns)?;
        let mut basis =
            Basis::new(kernel, scaling, centers, self.epsilon)?.measuring(self.distance.parse()?);
        let sound = |term: &Vec<usize>| {
            term.len() <= MAX_DEGREE && term.iter().all(|&column| column < columns)
        };
        require(self.tail.terms.iter().all(sound), "tail", "a term names no column, or too many")?;
        basis.tail =
            Polynomials { scaling: self.tail.scale.restore(columns)?, terms: self.tail.terms };
        basis.normalized = self.normalized;
        basis.series = self.series.map(|series| series.restore(columns)).transpose()?;
        if let Some(StoredSlopes { centers, directions }) = self.slopes {
            let directions = matrix("coordinates of a direction", &directions, columns)?;
            basis = basis.with_slopes(Slopes { points: centers, directions })?;
        }

        Error::check_shape("rows of weights", basis.functions(), self.weights.len())?;
        Error::check_shape(
            "rows of tail coefficients",
            basis.tail.len(),
            self.tail.coefficients.len(),
        )?;
        let coefficients =
            matrix("outputs", &[self.weights, self.tail.coefficients].concat(), outputs)?
                .transposed();
        Ok(Component::new(embedding, basis, coefficients))
    }
}

impl StoredSeries {
    fn restore(self, columns: usize) -> Result<Series> {
        Error::check_shape("decays of the series", columns, self.decay.len())?;
        // A series has the lower degrees too, so none can pass the number of its terms.
        let is_sound = |term: &Vec<usize>| {
            term.len() == columns && term.iter().all(|&degree| degree < self.degrees.len())
        };
        let is_sound = !self.degrees.is_empty() && self.degrees.iter().all(is_sound);
        require(is_sound, "series", "it has no terms, or one with wrong degrees")?;
        Ok(Series::new(self.scale.restore(columns)?, self.decay, self.degrees))
    }
}

impl StoredPart {
    pub fn all(embedding: &Embedding) -> Vec<Self> {
        let stored = |part: Part| match part {
            Part::Column(column) => Self::Column { column },
            Part::Warp { column, knots, scores } => Self::Warp { column, knots, scores },
            Part::Circle { column, period, calendar } => Self::Circle { column, period, calendar },
            Part::Sphere { longitude, latitude } => Self::Sphere { longitude, latitude },
            Part::Trend(column) => Self::Trend { column },
            Part::Gap { column, fill } => Self::Gap { column, fill },
        };
        embedding.parts.iter().cloned().map(stored).collect()
    }

    /// For rows of this many `columns`.
    pub fn restore_all(stored: Vec<Self>, columns: usize) -> Result<Embedding> {
        let live = |stored: Self| match stored {
            Self::Column { column } => Part::Column(column),
            Self::Warp { column, knots, scores } => Part::Warp { column, knots, scores },
            Self::Circle { column, period, calendar } => Part::Circle { column, period, calendar },
            Self::Sphere { longitude, latitude } => Part::Sphere { longitude, latitude },
            Self::Trend { column } => Part::Trend(column),
            Self::Gap { column, fill } => Part::Gap { column, fill },
        };
        let parts = Vec::from_iter(stored.into_iter().map(live));
        for part in &parts {
            let is_sound = match part {
                Part::Warp { knots, scores, .. } => {
                    knots.len() > 1
                        && knots.len() == scores.len()
                        && knots.is_sorted_by(|a, b| a < b)
                }
                Part::Circle { period, .. } => *period > 0.0,
                _ => true,
            };
            let is_known = part.columns().iter().all(|&column| column < columns);
            require(
                is_sound && is_known,
                "embedding",
                "a part has a wrong column, period or knot",
            )?;
        }
        Ok(Embedding { parts })
    }
}
