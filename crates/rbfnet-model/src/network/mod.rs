//! The fitted model.

pub(crate) mod coverage;
pub(crate) mod predictor;
pub(crate) mod report;
pub(crate) mod scrutiny;
pub(crate) mod uncertainty;

use rbfnet_core::{Data, Error, Matrix, MatrixView, Notation, Result};
use rbfnet_data::{Dataset, Labels, Targets, Warning, classes_of};
use rbfnet_design::Basis;
use rbfnet_kernels::Kernel;

use crate::network::coverage::Coverage;
use crate::network::uncertainty::Uncertainty;
use crate::{Builder, Report, Scrutiny};
use rbfnet_data::schema::{self, Encoded, Feature};

/// A fitted radial basis function network:
/// `f(x) = sum_k w_k phi(epsilon_k |S (x - c_k)|) + p(x)`.
///
/// Methods take rows in the data's own units: a matrix with the model's
/// [`columns`](Self::columns) in order, or named columns in any order, of which others are ignored.
/// Names match whatever their case, spacing or Unicode form.
#[derive(Debug, Clone)]
pub struct Network {
    pub(crate) features: Vec<Feature>,
    pub(crate) classes: Option<Classes>,
    pub(crate) basis: Basis,
    /// A row for each output: the weights, then the tail's coefficients.
    pub(crate) coefficients: Matrix,
    pub(crate) coverage: Coverage,
    pub(crate) uncertainty: Option<Uncertainty>,
    pub(crate) report: Report,
}

/// What a classifier's outputs mean.
#[derive(Debug, Clone)]
pub(crate) struct Classes {
    pub names: Vec<String>,
    pub labels: Labels,
    /// The factor on the scores under the softmax.
    pub sharpness: f64,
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
    /// Starts to describe a network.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// The outputs for each row: a column for each target, or for classes the scores.
    pub fn predict<'a>(&self, rows: impl Into<Data<'a>>) -> Result<Matrix> {
        finite(self.basis.evaluate(self.encode(rows)?.view(), &self.coefficients))
    }

    /// The class of each row.
    pub fn classify<'a>(&self, rows: impl Into<Data<'a>>) -> Result<Vec<&str>> {
        let classes = self.classifier()?;
        Ok(self
            .predict(rows)?
            .iter_rows()
            .map(|scores| &*classes.names[classes.decode(scores)])
            .collect())
    }

    /// The probability of each of the [`classes`](Self::classes), calibrated on held-out scores. The
    /// most probable is the one that [`classify`](Self::classify) gives.
    pub fn probabilities<'a>(&self, rows: impl Into<Data<'a>>) -> Result<Matrix> {
        finite(self.classifier()?.probabilities(&self.predict(rows)?))
    }

    /// The derivatives of the outputs by the [`columns`](Self::columns), in the data's units. Each
    /// row holds those of the first output, then those of the second, and so on. Exactly on a
    /// center, that center adds nothing.
    pub fn gradient<'a>(&self, rows: impl Into<Data<'a>>) -> Result<Matrix> {
        finite(self.basis.gradient(self.encode(rows)?.view(), &self.coefficients))
    }

    /// The standard deviation of a new observation at each row, noise included, with a column for
    /// each target. It needs a model fitted with [`Builder::uncertainty`], and a compiled backend.
    pub fn std<'a>(&self, rows: impl Into<Data<'a>>) -> Result<Matrix> {
        let absent = || {
            Error::invalid(
                "request",
                "the model was fitted without --uncertainty, so it has no error bars",
            )
        };
        finite(
            self.uncertainty
                .as_ref()
                .ok_or_else(absent)?
                .std(&self.basis, self.encode(rows)?.view())?,
        )
    }

    /// The value of each center's basis function at each row.
    pub fn activations<'a>(&self, rows: impl Into<Data<'a>>) -> Result<Matrix> {
        finite(self.basis.activations(self.encode(rows)?.view()))
    }

    /// The [`activations`](Self::activations), then the terms of the tail. Times the
    /// [`coefficients`](Self::coefficients), it gives the predictions.
    pub fn design_matrix<'a>(&self, rows: impl Into<Data<'a>>) -> Result<Matrix> {
        finite(self.basis.matrix(self.encode(rows)?.view()))
    }

    /// Reasons to distrust predictions on these rows: some lie far from the training data, have
    /// categories that were not among it, or lack values.
    pub fn warnings_for<'a>(&self, rows: impl Into<Data<'a>>) -> Result<Vec<Warning>> {
        let mut scrutiny = Scrutiny::new(self);
        scrutiny.add(rows.into())?;
        Ok(scrutiny.warnings())
    }

    /// What was asked for, what was used, and how it went.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The kernel `phi`.
    pub fn kernel(&self) -> &dyn Kernel {
        &*self.basis.kernel
    }

    /// The centers `c`, a row each, in the data's own units.
    pub fn centers(&self) -> &Matrix {
        self.basis.centers()
    }

    /// The epsilon of each center.
    pub fn epsilon(&self) -> &[f64] {
        self.basis.epsilon()
    }

    /// The diagonal of `S`: what differences in each column are multiplied by.
    pub fn scale(&self) -> &[f64] {
        &self.basis.scaling().factor
    }

    /// The weights `w`: a row for each center, a column for each output.
    pub fn weights(&self) -> Matrix {
        self.coefficients().into_block(0..self.centers().rows(), 0..self.coefficients.rows())
    }

    /// The [`weights`](Self::weights), then a row for each term of the tail.
    pub fn coefficients(&self) -> Matrix {
        self.coefficients.transposed()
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

    #[doc(hidden)]
    pub fn tail(&self) -> &rbfnet_design::Polynomials {
        &self.basis.tail
    }

    /// How each feature was written.
    #[doc(hidden)]
    pub fn notations(&self) -> impl Iterator<Item = &Notation> {
        self.features.iter().map(|feature| &feature.notation)
    }

    /// The least and the greatest training value of each of the [`columns`](Self::columns).
    #[doc(hidden)]
    pub fn ranges(&self) -> Vec<[f64; 2]> {
        self.coverage.min.iter().zip(&self.coverage.max).map(|(&min, &max)| [min, max]).collect()
    }

    /// Calls `work` with the rows as a finite matrix of the [`columns`](Self::columns).
    #[doc(hidden)]
    pub fn with_encoded<T>(
        &self,
        rows: Data,
        work: impl FnOnce(MatrixView) -> Result<T>,
    ) -> Result<T> {
        work(self.encode(rows)?.view())
    }

    #[doc(hidden)]
    pub fn has_uncertainty(&self) -> bool {
        self.uncertainty.is_some()
    }

    fn classifier(&self) -> Result<&Classes> {
        self.classes.as_ref().ok_or_else(|| {
            Error::invalid("request", "the model is one of regression, and has no classes")
        })
    }

    pub(crate) fn encode<'a>(&self, rows: impl Into<Data<'a>>) -> Result<Encoded<'a>> {
        schema::encode(&self.features, rows.into())
    }

    /// The targets of more training rows as outputs, and for classes which one each row has.
    pub(crate) fn encode_targets<'a>(
        &self,
        dataset: &Dataset<'a>,
    ) -> Result<(Encoded<'a>, Vec<usize>)> {
        match (dataset.targets, &self.classes) {
            (Targets::Numbers(targets), None) => {
                Ok((schema::targets(&self.report.targets, targets)?, Vec::new()))
            }
            (Targets::Classes(labels), Some(Classes { names, labels: coding, .. })) => {
                let (met, rows) = classes_of(labels)?;
                let places = schema::places(&met, names);
                let unknown = |class: usize| Error::Unknown {
                    what: "class",
                    name: met[class].clone(),
                    known: names.clone(),
                };
                let rows: Vec<usize> = rows
                    .into_iter()
                    .map(|class| places[class].ok_or_else(|| unknown(class)))
                    .collect::<Result<_>>()?;
                Ok((Encoded::Owned(coding.encode(&rows, names.len())?), rows))
            }
            _ => Err(self.wrong_task()),
        }
    }

    pub(crate) fn wrong_task(&self) -> Error {
        Error::invalid("targets", format!("the model is one of {}", self.report.task))
    }
}

fn finite(results: Matrix) -> Result<Matrix> {
    check_results(&results).map(|()| results)
}

pub(crate) fn check_results(results: &Matrix) -> Result<()> {
    match results.view().check_finite("results") {
        Err(Error::NotFinite { row, .. }) => {
            Err(Error::Overflow { what: format!("the result for row {}", row + 1) })
        }
        other => other,
    }
}
