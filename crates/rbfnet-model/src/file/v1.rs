//! Version 1 of the model file. These structs are the format: they do not follow the model's.

use std::collections::BTreeMap;
use std::sync::Arc;

use rbfnet_core::{Error, Matrix, Notation, Result, Scaling};
use rbfnet_design::{Basis, Polynomials};
use rbfnet_kernels::{Kernel, Parameters};
use serde::{Deserialize, Serialize};

use super::v1_report::StoredReport;
use super::{FORMAT, VERSION, damaged};
use crate::network::Classes;
use crate::network::coverage::Coverage;
use crate::network::uncertainty::{Shape, Uncertainty};
use crate::{Network, Registry, Report};
use rbfnet_data::schema::Feature;

const DISTANCE: &str = "euclidean";
/// Far above any tail that can be fitted; it bounds the work that a file can ask for.
const MAX_DEGREE: usize = 32;

type Rows = Vec<Vec<f64>>;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct File {
    format: String,
    version: u64,
    features: Vec<StoredFeature>,
    classes: Option<StoredClasses>,
    kernel: StoredKernel,
    distance: String,
    normalized: bool,
    scale: StoredScaling,
    centers: Rows,
    epsilon: Vec<f64>,
    weights: Rows,
    tail: StoredTail,
    coverage: StoredCoverage,
    uncertainty: Option<StoredUncertainty>,
    report: StoredReport,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase", deny_unknown_fields)]
pub(super) enum StoredFeature {
    Number { name: String, fill: f64, missing: Vec<String> },
    Date { name: String, fill: f64, missing: Vec<String>, format: Option<String> },
    Category { name: String, fill: String, missing: Vec<String>, categories: Vec<String> },
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredClasses {
    names: Vec<String>,
    labels: String,
    sharpness: f64,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct StoredKernel {
    name: String,
    parameters: BTreeMap<String, f64>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct StoredScaling {
    offset: Vec<f64>,
    factor: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredTail {
    scale: StoredScaling,
    terms: Vec<Vec<usize>>,
    coefficients: Rows,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredCoverage {
    min: Vec<f64>,
    max: Vec<f64>,
    landmarks: Rows,
    reach: f64,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
enum StoredUncertainty {
    Kriging { noise: Vec<f64>, signal: Vec<f64>, nuggets: Vec<f64> },
    Linear { noise: Vec<f64>, signal: Vec<f64>, root: Rows, reach: f64, fade: f64 },
}

impl From<&Network> for File {
    fn from(network: &Network) -> Self {
        let Network { basis, coverage, .. } = network;
        let mut weights = network.coefficients().to_rows();
        let coefficients = weights.split_off(basis.centers().rows());
        let classes = |Classes { names, labels, sharpness }| StoredClasses {
            names,
            sharpness,
            labels: labels.to_string(),
        };
        let uncertainty = |Uncertainty { noise, signal, shape }| match shape {
            Shape::Kriging { nuggets, .. } => StoredUncertainty::Kriging { noise, signal, nuggets },
            Shape::Linear { root, reach, fade } => {
                StoredUncertainty::Linear { noise, signal, root: root.to_rows(), reach, fade }
            }
        };
        Self {
            format: FORMAT.into(),
            version: VERSION,
            features: network.features.iter().cloned().map(StoredFeature::from).collect(),
            classes: network.classes.clone().map(classes),
            kernel: StoredKernel::of(&*basis.kernel),
            distance: DISTANCE.into(),
            normalized: basis.normalized,
            scale: basis.scaling().clone().into(),
            centers: basis.centers().to_rows(),
            epsilon: basis.epsilon().to_vec(),
            weights,
            tail: StoredTail {
                scale: basis.tail.scaling.clone().into(),
                terms: basis.tail.terms.clone(),
                coefficients,
            },
            coverage: StoredCoverage {
                min: coverage.min.clone(),
                max: coverage.max.clone(),
                landmarks: coverage.landmarks.to_rows(),
                reach: coverage.reach,
            },
            uncertainty: network.uncertainty.clone().map(uncertainty),
            report: network.report.clone().into(),
        }
    }
}

impl File {
    /// Checks that the parts fit together, and makes the network.
    pub fn restore(self, registry: &Registry) -> Result<Network> {
        let kernel = self.kernel.restore(registry)?;
        self.assemble(kernel).map_err(damaged)
    }

    fn assemble(self, kernel: Arc<dyn Kernel>) -> Result<Network> {
        require(self.distance == DISTANCE, "distance", "only euclidean is known")?;
        let features: Vec<Feature> =
            self.features.into_iter().map(StoredFeature::restore).collect::<Result<_>>()?;
        let report = Report::from(self.report);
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

        let centers = matrix("coordinates of a center", &self.centers, columns)?;
        let mut basis = Basis::new(kernel, self.scale.restore(columns)?, centers, self.epsilon)?;
        let sound = |term: &Vec<usize>| {
            term.len() <= MAX_DEGREE && term.iter().all(|&column| column < columns)
        };
        require(self.tail.terms.iter().all(sound), "tail", "a term names no column, or too many")?;
        basis.tail =
            Polynomials { scaling: self.tail.scale.restore(columns)?, terms: self.tail.terms };
        basis.normalized = self.normalized;

        Error::check_shape("rows of weights", basis.centers().rows(), self.weights.len())?;
        Error::check_shape(
            "rows of tail coefficients",
            basis.tail.len(),
            self.tail.coefficients.len(),
        )?;
        let coefficients =
            matrix("outputs", &[self.weights, self.tail.coefficients].concat(), outputs)?
                .transposed();
        let uncertainty =
            self.uncertainty.map(|stored| stored.restore(&basis, outputs)).transpose()?;
        let coverage = self.coverage.restore(columns)?;
        Ok(Network {
            features,
            classes,
            basis,
            coefficients,
            coverage,
            uncertainty,
            report,
            largest_residuals: Vec::new(),
            sums: Default::default(),
        })
    }
}

impl From<Feature> for StoredFeature {
    fn from(Feature { name, categories, fill, notation }: Feature) -> Self {
        let Notation { dates, date_format: format, missing } = notation;
        match categories {
            Some(categories) => Self::Category {
                name,
                fill: categories[fill as usize].clone(),
                missing,
                categories,
            },
            None if dates => Self::Date { name, fill, missing, format },
            None => Self::Number { name, fill, missing },
        }
    }
}

impl StoredFeature {
    pub fn restore(self) -> Result<Feature> {
        let plain = |missing| Notation { missing, ..Notation::default() };
        let (name, categories, fill, notation) = match self {
            Self::Number { name, fill, missing } => (name, None, fill, plain(missing)),
            Self::Date { name, fill, missing, format } => {
                (name, None, fill, Notation { dates: true, date_format: format, missing })
            }
            Self::Category { name, fill, missing, categories } => {
                let place = categories.iter().position(|category| *category == fill);
                let place = place.ok_or_else(|| {
                    Error::invalid("features", "a fill is none of the categories")
                })?;
                (name, Some(categories), place as f64, plain(missing))
            }
        };
        Ok(Feature { name, categories, fill, notation })
    }
}

impl StoredClasses {
    fn restore(self) -> Result<Classes> {
        require(!self.names.is_empty(), "classes", "there are none")?;
        require(self.sharpness > 0.0, "classes", "the sharpness is not positive")?;
        Ok(Classes { sharpness: self.sharpness, names: self.names, labels: self.labels.parse()? })
    }
}

impl StoredKernel {
    pub fn of(kernel: &dyn Kernel) -> Self {
        let parameters = kernel.parameters();
        let parameters = parameters.iter().map(|(key, value)| (key.into(), value)).collect();
        Self { name: kernel.name().into(), parameters }
    }

    pub fn restore(&self, registry: &Registry) -> Result<Arc<dyn Kernel>> {
        let stored = self.parameters.iter();
        let parameters =
            stored.fold(Parameters::default(), |all, (key, &value)| all.with(key, value));
        registry.kernels.make(&self.name, &parameters)
    }
}

impl From<Scaling> for StoredScaling {
    fn from(Scaling { offset, factor }: Scaling) -> Self {
        Self { offset, factor }
    }
}

impl StoredScaling {
    pub fn restore(self, columns: usize) -> Result<Scaling> {
        Error::check_shape("offsets", columns, self.offset.len())?;
        Error::check_shape("scale factors", columns, self.factor.len())?;
        require(
            self.factor.iter().all(|&factor| factor > 0.0),
            "scale",
            "a factor is not positive",
        )?;
        Ok(Scaling { offset: self.offset, factor: self.factor })
    }
}

impl StoredCoverage {
    fn restore(self, columns: usize) -> Result<Coverage> {
        Error::check_shape("minima", columns, self.min.len())?;
        Error::check_shape("maxima", columns, self.max.len())?;
        require(!self.landmarks.is_empty(), "coverage", "it has no landmarks")?;
        let landmarks = matrix("coordinates of a landmark", &self.landmarks, columns)?;
        Ok(Coverage { min: self.min, max: self.max, landmarks, reach: self.reach })
    }
}

impl StoredUncertainty {
    fn restore(self, basis: &Basis, outputs: usize) -> Result<Uncertainty> {
        let (noise, signal, shape) = match self {
            Self::Kriging { noise, signal, nuggets } => {
                Error::check_shape("nuggets", basis.centers().rows(), nuggets.len())?;
                require(
                    nuggets.iter().all(|&nugget| nugget >= 0.0),
                    "uncertainty",
                    "a nugget is negative",
                )?;
                (noise, signal, Shape::Kriging { nuggets, factors: Default::default() })
            }
            Self::Linear { noise, signal, root, reach, fade } => {
                Error::check_shape("rows of the covariance root", basis.columns(), root.len())?;
                require(fade > 0.0, "uncertainty", "its fade is not positive")?;
                (noise, signal, Shape::Linear { root: Matrix::from_rows(&root)?, reach, fade })
            }
        };
        for variances in [&noise, &signal] {
            Error::check_shape("variances", outputs, variances.len())?;
            require(
                variances.iter().all(|&variance| variance >= 0.0),
                "uncertainty",
                "a variance is negative",
            )?;
        }
        Ok(Uncertainty { noise, signal, shape })
    }
}

fn require(holds: bool, what: &str, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::invalid(what, otherwise)) }
}

fn matrix(what: &'static str, rows: &Rows, columns: usize) -> Result<Matrix> {
    rows.iter().try_for_each(|row| Error::check_shape(what, columns, row.len()))?;
    Matrix::from_vec(rows.len(), columns, rows.concat())
}
