//! Features and targets together.

use rbfnet_core::{Column, Data, Error, Result, Values};

use crate::schema::{self, Encoded};

/// Rows to fit or to evaluate on: features, targets or class labels, and any sample weights.
#[derive(Debug, Clone, Copy)]
pub struct Dataset<'a> {
    #[doc(hidden)]
    pub features: Data<'a>,
    #[doc(hidden)]
    pub targets: Targets<'a>,
    #[doc(hidden)]
    pub weights: Option<&'a [f64]>,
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
        Self { features: features.into(), targets: Targets::Numbers(targets.into()), weights: None }
    }

    /// Rows with a class each.
    pub fn classification(features: impl Into<Data<'a>>, labels: &'a Column) -> Self {
        Self { features: features.into(), targets: Targets::Classes(labels), weights: None }
    }

    /// Gives each row a weight of zero or more. A row counts as that many rows.
    #[must_use]
    pub fn weights(self, weights: &'a [f64]) -> Self {
        Self { weights: Some(weights), ..self }
    }

    /// The number of rows, once the parts are seen to agree and some row to have weight.
    #[doc(hidden)]
    pub fn checked_rows(&self) -> Result<usize> {
        let rows = self.features.rows()?;
        if matches!(self.features, Data::Columns([])) {
            return Err(Error::Empty { what: "features" });
        }
        let target_rows = match self.targets {
            Targets::Numbers(targets) => targets.rows()?,
            Targets::Classes(labels) => labels.rows(),
        };
        Error::check_shape("rows of targets", rows, target_rows)?;
        if rows == 0 {
            return Err(Error::Empty { what: "rows" });
        }
        let Some(weights) = self.weights else { return Ok(rows) };
        Error::check_shape("sample weights", rows, weights.len())?;
        rbfnet_core::MatrixView::from(weights).check_finite("sample weights")?;
        if let Some(row) = weights.iter().position(|&weight| weight < 0.0) {
            return Err(Error::NegativeWeight { row, value: weights[row] });
        }
        match weights.iter().sum::<f64>() {
            0.0 => Err(Error::Empty { what: "rows with a weight above zero" }),
            f64::INFINITY => Err(Error::Overflow { what: "the sum of the sample weights".into() }),
            _ => Ok(rows),
        }
    }

    #[doc(hidden)]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }
}

/// Numeric targets as a matrix, with their names.
#[doc(hidden)]
pub fn numeric_targets(targets: Data<'_>) -> Result<(Encoded<'_>, Vec<String>)> {
    let names = schema::names(targets, "y")?;
    if names.is_empty() {
        return Err(Error::Empty { what: "targets" });
    }
    Ok((schema::targets(&names, targets)?, names))
}

/// The sorted classes of `labels`, and which of them each row has.
#[doc(hidden)]
pub fn classes_of(labels: &Column) -> Result<(Vec<String>, Vec<usize>)> {
    if let Values::Numbers(numbers) = labels.values() {
        rbfnet_core::MatrixView::from(numbers).check_finite("labels")?;
    }
    let (levels, codes) = labels.categories();
    if let Some(row) = codes.iter().position(|&code| levels[code].is_empty()) {
        return Err(Error::invalid("labels", format!("row {} has none", row + 1)));
    }
    let mut classes = levels.to_vec();
    schema::sort_labels(&mut classes);
    let places = schema::places(&levels, &classes);
    Ok((classes, codes.iter().filter_map(|&code| places[code]).collect()))
}
