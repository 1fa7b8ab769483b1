//! The smaller parts of the model file. These structs are the format: they do not follow the model's.

use std::collections::BTreeMap;
use std::sync::Arc;

use rbfnet_core::{Error, Matrix, Notation, Result, Scaling, Zone};
use rbfnet_data::date;
use rbfnet_data::schema::{Feature, NO_CATEGORY};
use rbfnet_design::Basis;
use rbfnet_kernels::{Kernel, Parameters};
use serde::{Deserialize, Serialize};

use super::links::{Knots, curve};
use super::v3::StoredPart;
use crate::Registry;
use crate::network::Classes;
use crate::network::coverage::Coverage;
use crate::network::intervals::{Along, Intervals};
use crate::network::uncertainty::{Shape, Uncertainty};

pub(super) type Rows = Vec<Vec<f64>>;

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase", deny_unknown_fields)]
pub(super) enum StoredFeature {
    Number {
        name: String,
        fill: f64,
        missing: Vec<String>,
    },
    Date {
        name: String,
        fill: f64,
        missing: Vec<String>,
        format: Option<String>,
        zone: Option<Zone>,
    },
    Category {
        name: String,
        fill: Option<String>,
        missing: Vec<String>,
        categories: Vec<String>,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct StoredClasses {
    names: Vec<String>,
    labels: String,
    sharpness: f64,
    are_text: bool,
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
pub(super) struct StoredTail {
    pub scale: StoredScaling,
    pub terms: Vec<Vec<usize>>,
    pub coefficients: Rows,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct StoredCoverage {
    pub min: Vec<f64>,
    pub max: Vec<f64>,
    landmarks: Rows,
    reach: f64,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub(super) enum StoredUncertainty {
    Kriging {
        shares: Vec<f64>,
        noise: Vec<f64>,
        signal: Vec<f64>,
        nuggets: Vec<f64>,
    },
    Linear {
        shares: Vec<f64>,
        noise: Vec<f64>,
        signal: Vec<f64>,
        root: Rows,
        reach: f64,
        fade: f64,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct StoredIntervals {
    embedding: Vec<StoredPart>,
    curves: Vec<StoredCurve>,
    /// Null is no limit.
    usual_variance: Option<f64>,
    widens_std: bool,
    quantiles: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredCurve {
    along: Along,
    knots: Knots,
}

impl From<Intervals> for StoredIntervals {
    fn from(
        Intervals { embedding, curves, usual_variance, widens_std, quantiles }: Intervals,
    ) -> Self {
        let curves = curves.into_iter().map(|(along, it)| StoredCurve { along, knots: it.0 });
        Self {
            embedding: StoredPart::all(&embedding),
            curves: curves.collect(),
            usual_variance: Some(usual_variance).filter(|it| it.is_finite()),
            widens_std,
            quantiles,
        }
    }
}

impl StoredIntervals {
    /// For none or all of this many `targets`, and rows of this many `columns`.
    pub fn restore_all(all: Vec<Self>, targets: usize, columns: usize) -> Result<Vec<Intervals>> {
        require(all.is_empty() || all.len() == targets, "intervals", "each target needs its own")?;
        all.into_iter().map(|stored| stored.restore(columns)).collect()
    }

    fn restore(self, columns: usize) -> Result<Intervals> {
        let Self { embedding, curves, usual_variance, widens_std, quantiles } = self;
        let embedding = StoredPart::restore_all(embedding, columns)?;
        let is_sound =
            quantiles.is_sorted() && quantiles.first().is_some_and(|&least| least >= 0.0);
        require(is_sound, "intervals", "each target needs rising quantiles")?;
        let restore = |StoredCurve { along, knots }| {
            let is_sound = !matches!(along, Along::Coordinate(j) if j >= embedding.width(columns))
                && knots.iter().all(|&[_, factor]| factor > 0.0);
            require(is_sound, "intervals", "a curve needs a coordinate and positive factors")?;
            Ok((along, curve(knots)?))
        };
        let curves = curves.into_iter().map(restore).collect::<Result<_>>()?;
        let usual_variance = usual_variance.unwrap_or(f64::INFINITY);
        Ok(Intervals { embedding, curves, usual_variance, widens_std, quantiles })
    }
}

impl From<Feature> for StoredFeature {
    fn from(Feature { name, categories, fill, notation }: Feature) -> Self {
        let Notation { dates, date_format: format, zone, missing } = notation;
        match categories {
            Some(categories) => Self::Category {
                name,
                fill: (fill != NO_CATEGORY).then(|| categories[fill as usize].clone()),
                missing,
                categories,
            },
            None if dates => Self::Date { name, fill, missing, format, zone: Some(zone) },
            None => Self::Number { name, fill, missing },
        }
    }
}

impl StoredFeature {
    pub fn restore(self) -> Result<Feature> {
        let plain = |missing| Notation { missing, ..Notation::default() };
        let (name, categories, fill, notation) = match self {
            Self::Number { name, fill, missing } => (name, None, fill, plain(missing)),
            Self::Date { name, fill, missing, format, zone } => {
                // Earlier versions say only by the format whether the times had a zone.
                let zone = zone.unwrap_or(match format.as_deref() {
                    None | Some("%s") => Zone::Unknown,
                    Some(format) if date::is_zoned(format) => Zone::Several,
                    Some(_) => Zone::Local,
                });
                (name, None, fill, Notation { dates: true, date_format: format, zone, missing })
            }
            Self::Category { name, fill, missing, categories } => {
                let place = |fill| categories.iter().position(|it| *it == fill).map(|it| it as f64);
                let place =
                    fill.map_or(Some(NO_CATEGORY), place).filter(|_| !categories.is_empty());
                let place = place.ok_or_else(|| {
                    Error::invalid("features", "a fill is none of the categories")
                })?;
                (name, Some(categories), place, plain(missing))
            }
        };
        Ok(Feature { name, categories, fill, notation })
    }
}

impl StoredClasses {
    pub fn restore(self) -> Result<Classes> {
        require(!self.names.is_empty(), "classes", "there are none")?;
        require(self.sharpness > 0.0, "classes", "the sharpness is not positive")?;
        Ok(Classes {
            sharpness: self.sharpness,
            are_text: self.are_text,
            names: self.names,
            labels: self.labels.parse()?,
        })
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
    fn from(Scaling { offset, factor, .. }: Scaling) -> Self {
        Self { offset, factor }
    }
}

impl StoredScaling {
    pub fn restore(self, columns: usize) -> Result<Scaling> {
        self.restore_ignoring(columns, &[])
    }

    /// The `ignored` columns have a factor of zero.
    pub fn restore_ignoring(self, columns: usize, ignored: &[usize]) -> Result<Scaling> {
        Error::check_shape("offsets", columns, self.offset.len())?;
        Error::check_shape("scale factors", columns, self.factor.len())?;
        require(
            self.factor.iter().enumerate().all(|(j, &factor)| factor > 0.0 || ignored.contains(&j)),
            "scale",
            "a factor is not positive",
        )?;
        Ok(Scaling::diagonal(self.offset, self.factor))
    }
}

impl StoredCoverage {
    pub fn restore(self, columns: usize) -> Result<Coverage> {
        Error::check_shape("minima", columns, self.min.len())?;
        Error::check_shape("maxima", columns, self.max.len())?;
        require(!self.landmarks.is_empty(), "coverage", "it has no landmarks")?;
        let landmarks = matrix("coordinates of a landmark", &self.landmarks, columns)?;
        Ok(Coverage { min: self.min, max: self.max, landmarks, reach: self.reach })
    }
}

impl StoredUncertainty {
    pub fn restore(self, basis: &Basis, outputs: usize) -> Result<Uncertainty> {
        let (shares, noise, signal, shape) = match self {
            Self::Kriging { shares, noise, signal, nuggets } => {
                Error::check_shape("nuggets", basis.functions(), nuggets.len())?;
                require(
                    nuggets.iter().all(|&nugget| nugget >= 0.0),
                    "uncertainty",
                    "a nugget is negative",
                )?;
                (shares, noise, signal, Shape::Kriging { nuggets, factors: Default::default() })
            }
            Self::Linear { shares, noise, signal, root, reach, fade } => {
                Error::check_shape("rows of the covariance root", basis.columns(), root.len())?;
                require(fade > 0.0, "uncertainty", "its fade is not positive")?;
                (
                    shares,
                    noise,
                    signal,
                    Shape::Linear { root: Matrix::from_rows(&root)?, reach, fade },
                )
            }
        };
        for variances in [&shares, &noise, &signal] {
            Error::check_shape("variances", outputs, variances.len())?;
            require(
                variances.iter().all(|&variance| variance >= 0.0),
                "uncertainty",
                "a variance is negative",
            )?;
        }
        Ok(Uncertainty { shares, noise, signal, shape })
    }
}

pub(super) fn require(holds: bool, what: &str, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::invalid(what, otherwise)) }
}

pub(super) fn matrix(what: &'static str, rows: &Rows, columns: usize) -> Result<Matrix> {
    rows.iter().try_for_each(|row| Error::check_shape(what, columns, row.len()))?;
    Matrix::from_vec(rows.len(), columns, rows.concat())
}

impl From<Classes> for StoredClasses {
    fn from(Classes { names, labels, sharpness, are_text }: Classes) -> Self {
        Self { names, sharpness, are_text, labels: labels.to_string() }
    }
}

impl From<Coverage> for StoredCoverage {
    fn from(Coverage { min, max, landmarks, reach }: Coverage) -> Self {
        Self { min, max, landmarks: landmarks.to_rows(), reach }
    }
}

impl From<Uncertainty> for StoredUncertainty {
    fn from(Uncertainty { shares, noise, signal, shape }: Uncertainty) -> Self {
        match shape {
            Shape::Kriging { nuggets, .. } => Self::Kriging { shares, noise, signal, nuggets },
            Shape::Linear { root, reach, fade } => {
                Self::Linear { shares, noise, signal, root: root.to_rows(), reach, fade }
            }
        }
    }
}
