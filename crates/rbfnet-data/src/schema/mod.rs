//! How raw columns become the numbers that the network sees.

mod encode;
mod matching;

use std::collections::HashSet;

pub use encode::{Encoded, check_targets, encode, find_columns, target_numbers, targets};
pub use matching::{
    Spellings, boolean, categories_among, label_key, marked_numbers, places, similar_labels,
    sort_labels, usual_spellings,
};
use rbfnet_core::{Column, Data, DataCases, Error, Notation, Result};

use crate::{Block, Dataset, Labels, Targets};

/// A feature may have this many categories, and a target this many classes. More are names,
/// identifiers or measurements.
#[doc(hidden)]
pub const MAX_LABELS: usize = 1000;

/// The fill of a text feature whose gaps are a category of their own. They have zeros in all of its columns.
pub const NO_CATEGORY: f64 = -1.0;

/// An input column.
#[derive(Debug, Clone, PartialEq)]
pub struct Feature {
    pub name: String,
    /// For text: the sorted categories, each of which becomes a column of ones and zeros.
    pub categories: Option<Vec<String>>,
    /// What a missing value becomes: about the median, the place of the most common category, or
    /// [`NO_CATEGORY`].
    pub fill: f64,
    pub notation: Notation,
}

impl Feature {
    /// The number of encoded columns.
    pub fn width(&self) -> usize {
        self.categories.as_ref().map_or(1, Vec::len)
    }
}

/// The classes of a target, and how they are fitted.
#[derive(Debug, Clone, PartialEq)]
pub struct Classes {
    /// Sorted.
    pub names: Vec<String>,
    pub labels: Labels,
    /// What the weights of each class's rows are multiplied by, if the classes are balanced.
    pub factors: Option<Vec<f64>>,
}

impl Classes {
    pub fn outputs(&self) -> Result<usize> {
        self.labels.outputs(self.names.len())
    }

    /// The class of each row, counted from 0.
    pub fn of_rows(&self, labels: &Column) -> Result<Vec<usize>> {
        let (levels, codes) = categories_among(labels, &self.names);
        let places = places(&levels, &self.names);
        let unknown = |code: usize| Error::Unknown {
            what: "class",
            name: levels[code].clone(),
            known: self.names.clone(),
        };
        codes.iter().map(|&code| places[code].ok_or_else(|| unknown(code))).collect()
    }
}

/// The columns of a fit, and all that it takes to encode any of its rows alike.
#[derive(Debug, Clone, PartialEq)]
pub struct Schema {
    pub features: Vec<Feature>,
    pub targets: Vec<String>,
    pub classes: Option<Classes>,
}

impl Schema {
    /// The numbers in an encoded row: its features, outputs and weight.
    pub fn row_entries(&self) -> Result<usize> {
        let outputs = self.classes.as_ref().map_or(Ok(self.targets.len()), Classes::outputs)?;
        Ok(self.features.iter().map(Feature::width).sum::<usize>() + outputs + 1)
    }

    /// Encodes the rows of positive weight. A matrix of such rows is borrowed.
    pub fn encode<'a>(&self, rows: &Dataset<'a>) -> Result<Block<'a>> {
        let mut features = encode(&self.features, rows.features)?;
        let mut weights = rows.weights.map(<[f64]>::to_vec);
        let mut outputs = match (rows.targets, &self.classes) {
            (Targets::Numbers(numbers), None) => targets(&self.targets, numbers)?,
            (Targets::Classes(labels), Some(classes)) => {
                let of_rows = classes.of_rows(labels)?;
                if let Some(factors) = &classes.factors {
                    let balanced =
                        |(row, &class): (usize, &usize)| rows.weight(row) * factors[class];
                    weights = Some(of_rows.iter().enumerate().map(balanced).collect());
                }
                Encoded::Owned(classes.labels.encode(&of_rows, classes.names.len())?)
            }
            _ => return Err(wrong_task(self.classes.is_some())),
        };
        let is_counted = |&row: &usize| weights.as_ref().is_none_or(|weights| weights[row] > 0.0);
        let positions = Vec::from_iter((0..rows.rows()).filter(is_counted));
        if let Some(weights) = weights.as_mut().filter(|weights| weights.contains(&0.0)) {
            features = Encoded::Owned(features.view().select_rows(&positions));
            outputs = Encoded::Owned(outputs.view().select_rows(&positions));
            weights.retain(|&weight| weight > 0.0);
        }
        // Only a fit to all rows at once sets apart the targets that have gaps.
        outputs.view().check_finite("targets").map_err(|error| match error {
            Error::NotFinite { what, row, column, value } => {
                Error::NotFinite { what, row: positions[row], column, value }
            }
            other => other,
        })?;
        let weights = weights.filter(|weights| weights.iter().any(|&weight| weight != 1.0));
        Ok(Block { features, targets: outputs, weights, positions })
    }
}

/// The error for targets of the other kind than a model's.
pub fn wrong_task(has_classes: bool) -> Error {
    let task = if has_classes { "classification" } else { "regression" };
    Error::invalid("targets", format!("the model is one of {task}"))
}

/// The names of the columns of `data`. A matrix's are `prefix` and their number.
pub fn names(data: Data, prefix: &str) -> Result<Vec<String>> {
    let names: Vec<String> = match data.cases() {
        DataCases::Matrix(matrix) if matrix.columns() == 1 => vec![prefix.into()],
        DataCases::Matrix(matrix) => {
            (1..=matrix.columns()).map(|j| format!("{prefix}{j}")).collect()
        }
        DataCases::Columns(columns) => columns.iter().map(|column| column.name().into()).collect(),
    };
    let mut seen = HashSet::new();
    match names.iter().find(|&name| !seen.insert(name)) {
        Some(name) => Err(Error::invalid("columns", format!("two are named {name:?}"))),
        None => Ok(names),
    }
}

/// The names of the encoded columns: `NAME`, or `NAME=CATEGORY`.
pub fn column_names(features: &[Feature]) -> Vec<String> {
    let names = |Feature { name, categories, .. }: &Feature| match categories {
        None => vec![name.clone()],
        Some(categories) => {
            categories.iter().map(|category| format!("{name}={category}")).collect()
        }
    };
    features.iter().flat_map(names).collect()
}

/// Whether each encoded column is a number, not a category's indicator.
pub fn numeric_columns(features: &[Feature]) -> Vec<bool> {
    features
        .iter()
        .flat_map(|feature| vec![feature.categories.is_none(); feature.width()])
        .collect()
}
