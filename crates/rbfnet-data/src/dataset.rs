//! Features and targets together.

use rbfnet_core::{Column, Data, DataCases, Error, MatrixView, Result, Values};

use crate::schema;

/// Rows to fit or to evaluate on: features, targets or class labels, and any sample weights.
///
/// ```
/// use rbfnet::{Column, Dataset, Network};
///
/// let features = [Column::numbers("petal", vec![1.3, 1.4, 1.5, 4.2, 4.5, 4.7])];
/// let species = Column::text("species", ["setosa"; 3].into_iter().chain(["versicolor"; 3]));
/// let model = Network::builder().fit_dataset(&Dataset::classification(&features, &species))?;
/// assert_eq!(model.classify(&[4.4])?, ["versicolor"]);
/// # Ok::<(), rbfnet::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Dataset<'a> {
    #[doc(hidden)]
    pub features: Data<'a>,
    #[doc(hidden)]
    pub targets: Targets<'a>,
    #[doc(hidden)]
    pub weights: Option<&'a [f64]>,
    #[doc(hidden)]
    pub groups: Option<&'a Column>,
    #[doc(hidden)]
    pub gradients: Option<Data<'a>>,
    #[doc(hidden)]
    pub failed: Option<&'a [bool]>,
}

#[derive(Debug, Clone, Copy)]
#[doc(hidden)]
pub enum Targets<'a> {
    Numbers(Data<'a>),
    Classes(&'a Column),
}

impl<'a> Dataset<'a> {
    /// Rows with one or more numeric targets.
    pub fn regression(features: impl Into<Data<'a>>, targets: impl Into<Data<'a>>) -> Self {
        Self {
            features: features.into(),
            targets: Targets::Numbers(targets.into()),
            weights: None,
            groups: None,
            gradients: None,
            failed: None,
        }
    }

    /// Rows with a class each.
    pub fn classification(features: impl Into<Data<'a>>, labels: &'a Column) -> Self {
        Self {
            features: features.into(),
            targets: Targets::Classes(labels),
            weights: None,
            groups: None,
            gradients: None,
            failed: None,
        }
    }

    /// Gives each row a weight of zero or more. A row counts as that many rows.
    #[must_use]
    pub fn weights(self, weights: &'a [f64]) -> Self {
        Self { weights: Some(weights), ..self }
    }

    /// Gives each row the label of its group, such as its patient. A fit then leaves whole groups out, so that
    /// it chooses for a new group, and reports the error on one. The labels are no feature.
    #[must_use]
    pub fn groups(self, groups: &'a Column) -> Self {
        Self { groups: Some(groups), ..self }
    }

    /// Gives the rows the derivatives of their targets, which a fit then matches too. NaN is one that is not known.
    ///
    /// They are a matrix that is laid out as `Network::gradient` gives it, or any of the columns `d(TARGET)/d(FEATURE)`.
    #[must_use]
    pub fn gradients(self, gradients: impl Into<Data<'a>>) -> Self {
        Self { gradients: Some(gradients.into()), ..self }
    }

    /// Marks the runs that failed, which must have a weight of zero. A model with error bars remembers them, so
    /// that they are not proposed again.
    #[must_use]
    pub fn failed(self, failed: &'a [bool]) -> Self {
        Self { failed: Some(failed), ..self }
    }
}

/// For the other crates of rbfnet.
#[doc(hidden)]
impl Dataset<'_> {
    /// The number of rows, once the parts are seen to agree. Errors count `before` rows above these.
    pub fn check(&self, before: usize) -> Result<usize> {
        let rows = self.features.rows()?;
        if matches!(self.features, Data::Columns([])) {
            return Err(Error::Empty { what: "features" });
        }
        let target_rows = match self.targets {
            Targets::Numbers(targets) => targets.rows()?,
            Targets::Classes(labels) => check_labels(labels, before)?,
        };
        Error::check_shape("rows of targets", rows, target_rows)?;
        self.groups
            .iter()
            .try_for_each(|it| Error::check_shape("rows of groups", rows, it.rows()))?;
        if let Some(gradients) = self.gradients {
            Error::check_shape("rows of gradients", rows, gradients.rows()?)?;
            if let Targets::Classes(_) = self.targets {
                return Err(Error::invalid(
                    "gradients",
                    "they are for regression, not for classes",
                ));
            }
        }
        self.weights
            .iter()
            .try_for_each(|it| Error::check_shape("sample weights", rows, it.len()))?;
        if let Some(failed) = self.failed {
            Error::check_shape("marks of failed runs", rows, failed.len())?;
            if let Some(row) = self.counted_rows().find(|&row| failed[row]) {
                let reason = format!("row {} failed, so its weight must be zero", before + row + 1);
                return Err(Error::invalid("sample weights", reason));
            }
        }
        let Some(weights) = self.weights else { return Ok(rows) };
        MatrixView::from(weights)
            .check_finite("sample weights")
            .map_err(|error| error.after_rows(before))?;
        if let Some(row) = weights.iter().position(|&weight| weight < 0.0) {
            return Err(Error::NegativeWeight { row: before + row, value: weights[row] });
        }
        if weights.iter().sum::<f64>().is_infinite() {
            return Err(Error::Overflow { what: "the sum of the sample weights".into() });
        }
        Ok(rows)
    }

    /// As [`check`](Self::check), for rows of which at least one must have weight.
    pub fn checked_rows(&self) -> Result<usize> {
        let rows = self.check(0)?;
        check_counts(rows, self.counted_rows().count()).map(|()| rows)
    }

    /// The number of rows of a dataset that has passed its check.
    pub fn rows(&self) -> usize {
        match self.features.cases() {
            DataCases::Matrix(matrix) => matrix.rows(),
            DataCases::Columns(columns) => columns.first().map_or(0, Column::rows),
        }
    }

    pub fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    /// The rows of positive weight.
    pub fn counted_rows(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.rows()).filter(|&row| self.weight(row) > 0.0)
    }
}

/// Fails unless there are `rows`, and some of them are `counted` by a positive weight.
pub fn check_counts(rows: usize, counted: usize) -> Result<()> {
    match (rows, counted) {
        (0, _) => Err(Error::Empty { what: "rows" }),
        (_, 0) => Err(Error::Empty { what: "rows with a weight above zero" }),
        _ => Ok(()),
    }
}

fn check_labels(labels: &Column, before: usize) -> Result<usize> {
    match labels.values() {
        Values::Numbers(numbers) => MatrixView::from(numbers)
            .check_finite("labels")
            .map_err(|error| error.after_rows(before))?,
        Values::Text { levels, codes } => {
            if let Some(row) = codes.iter().position(|&code| levels[code].is_empty()) {
                return Err(Error::invalid("labels", format!("row {} has none", before + row + 1)));
            }
        }
    }
    Ok(labels.rows())
}

/// The sorted classes of checked `labels`, and which of them each row has.
pub fn classes_of(labels: &Column) -> (Vec<String>, Vec<usize>) {
    let (levels, codes) = labels.categories();
    let mut classes = levels.to_vec();
    schema::sort_labels(&mut classes);
    let places = schema::places(&levels, &classes);
    (classes, codes.iter().filter_map(|&code| places[code]).collect())
}
