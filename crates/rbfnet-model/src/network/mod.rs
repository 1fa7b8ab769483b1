//! The fitted model.

pub(crate) mod component;
pub(crate) mod component_report;
pub(crate) mod compute;
pub(crate) mod coverage;
pub(crate) mod footprint;
pub(crate) mod formula;
pub(crate) mod input_check;
pub(crate) mod intervals;
pub(crate) mod left_out;
pub(crate) mod mask;
mod outline;
pub(crate) mod predictor;
pub(crate) mod report;
pub(crate) mod runs;
mod spread;
pub(crate) mod uncertainty;
pub(crate) mod variogram;

use std::collections::BTreeMap;

use component::Component;
use coverage::Coverage;
use intervals::Intervals;
use left_out::{LeftOutRows, Residual};
use rbfnet_core::{Data, Error, Matrix, Notation, Result};
use rbfnet_data::schema::{self, Encoded, Feature};
use rbfnet_data::{Coordinates, Embedding, Labels};
use rbfnet_design::Summation;
use rbfnet_tune::Link;
use uncertainty::Uncertainty;

use crate::Report;

/// A fitted radial basis function network:
/// `f(x) = sum_k w_k phi(epsilon_k |S (x - c_k)|) + p(x)`.
///
/// That is a [plain](Self::is_plain) network. A fit may also give one that measures distances in other
/// coordinates, adds several such sums, takes `exp` of the result, or bounds it. Its [`components`](Self::components)
/// then describe it, and the methods that give the parts of the plain formula fail. One in the stable basis has
/// centers and widths, but no weights `w`.
///
/// Methods take rows in the data's own units: a matrix with the model's
/// [`columns`](Self::columns) in order, or named columns in any order, of which others are ignored.
/// Names match whatever their case, spacing or Unicode form.
///
/// ```
/// use rbfnet::Network;
///
/// let x = Vec::from_iter((0..40).map(|i| f64::from(i) / 8.0));
/// let y = Vec::from_iter(x.iter().map(|x| x.sin()));
/// let model = Network::builder().fit(&x, &y)?;
/// assert!((model.predict(&[1.0])?[(0, 0)] - 1_f64.sin()).abs() < 1e-3);
/// assert!((model.gradient(&[1.0])?[(0, 0)] - 1_f64.cos()).abs() < 1e-2);
///
/// let loaded = Network::from_json(&model.to_json())?;
/// assert_eq!(loaded.predict(&x)?, model.predict(&x)?);
/// # Ok::<(), rbfnet::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Network {
    pub(crate) features: Vec<Feature>,
    pub(crate) classes: Option<Classes>,
    /// Their outputs are added. There is at least one.
    pub(crate) components: Vec<Component>,
    /// What turns that sum into each output.
    pub(crate) links: Vec<Link>,
    /// The least and the greatest training value of each column.
    pub(crate) ranges: Vec<[f64; 2]>,
    /// The columns whose training values are all whole numbers.
    pub(crate) whole_columns: Vec<usize>,
    pub(crate) runs: Option<Runs>,
    pub(crate) footprint: Option<Footprint>,
    pub(crate) coverage: Coverage,
    /// The coordinates that the coverage is in.
    pub(crate) coverage_embedding: Embedding,
    /// For each component, if there are error bars.
    pub(crate) uncertainty: Vec<Uncertainty>,
    /// For each target, if there are error bars and left-out residuals.
    pub(crate) intervals: Vec<Intervals>,
    pub(crate) report: Report,
    pub(crate) left_out: LeftOutRows,
    pub(crate) largest_residuals: Vec<Residual>,
    pub(crate) summation: Summation,
    pub(crate) file_habits: BTreeMap<String, String>,
}

/// What a classifier's outputs mean.
#[derive(Debug, Clone)]
#[doc(hidden)]
pub struct Classes {
    pub names: Vec<String>,
    pub labels: Labels,
    /// The factor on the scores under the softmax.
    pub sharpness: f64,
    /// Whether names that are spelled like numbers or booleans are text all the same.
    pub are_text: bool,
}

/// The rows of a fit in their order, with the runs that failed. See [`Network::runs`].
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Runs {
    /// In the model's [`columns`](Network::columns).
    pub features: Matrix,
    /// A column for each target, with NaN where a run gave none.
    pub targets: Matrix,
}

#[derive(Debug, Clone)]
pub(crate) struct Footprint {
    /// Some of the model's columns, and the values there of some training rows.
    pub columns: Vec<usize>,
    pub places: Matrix,
    /// In each of those columns, every row lies this near to one of the places.
    pub cell: f64,
}

/// All that a network's predictions are made from, for exporting it.
#[doc(hidden)]
pub struct NetworkParts<'a> {
    pub features: &'a [Feature],
    pub components: &'a [Component],
    pub links: &'a [Link],
    pub classes: Option<&'a Classes>,
}

impl Classes {
    pub fn probabilities(&self, scores: &Matrix) -> Matrix {
        rbfnet_tune::probabilities(scores, self.names.len(), self.sharpness)
    }

    pub fn decode(&self, scores: &[f64]) -> usize {
        self.labels.decode(scores, self.names.len())
    }
}

impl Network {
    /// The same network, with its basis functions added up in this way. A model file does not hold that.
    pub fn with_summation(self, summation: Summation) -> Result<Self> {
        self.components.iter().try_for_each(|it| summation.is_fast(&it.basis, false).map(drop))?;
        Ok(Self { summation, ..self })
    }

    /// How the basis functions are added up.
    pub fn summation(&self) -> Summation {
        self.summation
    }

    /// What was asked for, what was used, and how it went.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The names of the columns that distances are measured in. A text feature has one for each
    /// category, `NAME=CATEGORY`. A matrix's are `x1`, `x2` and so on, or `x` if it has one.
    pub fn columns(&self) -> Vec<String> {
        schema::column_names(&self.features)
    }

    /// The categories of a text feature.
    pub fn categories(&self, feature: &str) -> Option<&[String]> {
        self.features.iter().find(|known| known.name == feature)?.categories.as_deref()
    }

    /// The sorted classes of a classifier.
    pub fn classes(&self) -> Option<&[String]> {
        self.classes.as_ref().map(|classes| &*classes.names)
    }

    /// The names of the outputs: the targets, or the classes if each has a score.
    pub fn outputs(&self) -> &[String] {
        match &self.classes {
            Some(Classes { names, labels: Labels::OneHot, .. }) => names,
            _ => &self.report.targets,
        }
    }

    /// What the command was told about the training file.
    #[doc(hidden)]
    pub fn file_habits(&self) -> &BTreeMap<String, String> {
        &self.file_habits
    }

    /// Which of its columns run east and north, if that is known.
    #[doc(hidden)]
    pub fn ground(&self) -> Option<Coordinates> {
        let is_fixed = self.report.requested.shaping.contains_key("anisotropy");
        Coordinates::of(&self.features, &self.ranges, &self.coverage_embedding, is_fixed)
    }

    /// How each feature was written.
    #[doc(hidden)]
    pub fn notations(&self) -> impl Iterator<Item = &Notation> {
        self.features.iter().map(|feature| &feature.notation)
    }

    /// The least and the greatest training value of each of the [`columns`](Self::columns).
    pub fn ranges(&self) -> Vec<[f64; 2]> {
        self.ranges.clone()
    }

    /// The places of those [`columns`](Self::columns) whose training values were all whole numbers. Files of
    /// versions 1 and 2 name none.
    pub fn whole_columns(&self) -> &[usize] {
        &self.whole_columns
    }

    /// The same network, with its classes marked as text however they are spelled.
    #[doc(hidden)]
    pub fn with_text_classes(mut self) -> Self {
        self.classes.iter_mut().for_each(|classes| classes.are_text = true);
        self
    }

    /// Whether it has error bars.
    pub fn has_uncertainty(&self) -> bool {
        !self.uncertainty.is_empty()
    }

    #[doc(hidden)]
    pub fn parts(&self) -> NetworkParts<'_> {
        NetworkParts {
            features: &self.features,
            components: &self.components,
            links: &self.links,
            classes: self.classes.as_ref(),
        }
    }

    pub(crate) fn first(&self) -> &Component {
        &self.components[0]
    }

    fn error_bars(&self) -> Result<&[Uncertainty]> {
        self.has_uncertainty().then_some(&self.uncertainty[..]).ok_or_else(|| {
            let reason = match self.classes {
                Some(_) => "a model of classes has probabilities, and no error bars or intervals",
                None => "the model was fitted without --uncertainty, so it has no error bars or intervals; \
                         fit it again with that option",
            };
            Error::invalid("request", reason)
        })
    }

    fn classifier(&self) -> Result<&Classes> {
        self.classes.as_ref().ok_or_else(|| {
            Error::invalid("request", "the model is one of regression, and has no classes")
        })
    }

    pub(crate) fn encode<'a>(&self, rows: impl Into<Data<'a>>) -> Result<Encoded<'a>> {
        let encoded = schema::encode(&self.features, rows.into())?;
        self.coverage_embedding.check(encoded.view()).map(|()| encoded)
    }
}
