//! How raw columns become the numbers that the network sees.

use std::collections::{HashMap, HashSet};

use rbfnet_core::{Column, Data, Error, Matrix, MatrixView, Result, Values, text};

use crate::Warning;

/// A text feature may have this many categories. More are names or identifiers.
const MAX_CATEGORIES: usize = 1000;

/// An input column.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Feature {
    pub name: String,
    /// For text: the sorted categories, each of which becomes a column of ones and zeros.
    pub categories: Option<Vec<String>>,
}

impl Feature {
    /// The number of encoded columns.
    pub fn width(&self) -> usize {
        self.categories.as_ref().map_or(1, Vec::len)
    }
}

/// Numbers that are borrowed if they needed no encoding.
#[derive(Debug)]
pub(crate) enum Encoded<'a> {
    Borrowed(MatrixView<'a>),
    Owned(Matrix),
}

impl Encoded<'_> {
    pub fn view(&self) -> MatrixView<'_> {
        match self {
            Self::Borrowed(view) => *view,
            Self::Owned(matrix) => matrix.view(),
        }
    }
}

/// The features of `data`, with the categories met in the rows that `count`. A matrix's columns are
/// named by `prefix` and their number.
pub(crate) fn describe(
    data: Data,
    prefix: &str,
    counts: impl Fn(usize) -> bool,
) -> Result<Vec<Feature>> {
    let columns = match data.matrix() {
        Ok(matrix) => {
            let name =
                |j| if matrix.columns() == 1 { prefix.into() } else { format!("{prefix}{j}") };
            return Ok((1..=matrix.columns())
                .map(|j| Feature { name: name(j), categories: None })
                .collect());
        }
        Err(columns) => columns,
    };
    let mut names = HashSet::new();
    let describe_column = |column: &Column| {
        let name = column.name().to_owned();
        if !names.insert(name.clone()) {
            return Err(Error::invalid("columns", format!("two are named {name:?}")));
        }
        let Values::Text { levels, codes } = column.values() else {
            return Ok(Feature { name, categories: None });
        };
        let met: HashSet<usize> =
            (0..codes.len()).filter(|&row| counts(row)).map(|row| codes[row]).collect();
        if met.len() > MAX_CATEGORIES {
            let reason =
                format!("{name:?} has {} categories; the limit is {MAX_CATEGORIES}", met.len());
            return Err(Error::invalid("column", reason));
        }
        let mut categories: Vec<String> =
            met.into_iter().map(|code| levels[code].clone()).collect();
        sort_labels(&mut categories);
        Ok(Feature { name, categories: Some(categories) })
    };
    columns.iter().map(describe_column).collect()
}

/// The finite matrix of `features` in `data`. An unseen category has zeros in all of its columns.
pub(crate) fn encode<'a>(
    features: &[Feature],
    data: Data<'a>,
    what: &'static str,
) -> Result<Encoded<'a>> {
    let width = features.iter().map(Feature::width).sum();
    let encoded = match data.matrix() {
        Ok(matrix) => {
            Error::check_shape("columns", width, matrix.columns())?;
            Encoded::Borrowed(matrix)
        }
        Err(columns) => {
            let mut matrix = Matrix::zeros(data.rows()?, width);
            let mut first = 0;
            for feature in features {
                encode_column(feature, find(columns, &feature.name)?, first, &mut matrix)?;
                first += feature.width();
            }
            Encoded::Owned(matrix)
        }
    };
    encoded.view().check_finite(what)?;
    Ok(encoded)
}

fn encode_column(feature: &Feature, column: &Column, first: usize, out: &mut Matrix) -> Result<()> {
    match (&feature.categories, column.values()) {
        (None, Values::Numbers(numbers)) => {
            numbers.iter().enumerate().for_each(|(row, &number)| out[(row, first)] = number);
        }
        (None, Values::Text { .. }) => {
            return Err(Error::invalid(
                "column",
                format!("{:?} holds text, not numbers", feature.name),
            ));
        }
        (Some(categories), _) => {
            let (levels, codes) = column.categories();
            let places = places(&levels, categories);
            for (row, place) in
                codes.iter().enumerate().filter_map(|(row, &code)| Some((row, places[code]?)))
            {
                out[(row, first + place)] = 1.0;
            }
        }
    }
    Ok(())
}

/// A warning for each feature that has categories in `data` which it was not fitted on.
pub(crate) fn unseen_categories(features: &[Feature], data: Data) -> Vec<Warning> {
    let Err(columns) = data.matrix() else { return Vec::new() };
    let check = |feature: &Feature| {
        let categories = feature.categories.as_ref()?;
        let (levels, _) = find(columns, &feature.name).ok()?.categories();
        let known = places(&levels, categories);
        let unseen: Vec<_> =
            levels.iter().zip(known).filter(|(_, place)| place.is_none()).collect();
        let names = text::some_of(unseen.iter().map(|(level, _)| format!("{level:?}")));
        let message = format!(
            "{:?} has categories that the model was not fitted on, and which count as none of the \
             known ones: {names}",
            feature.name
        );
        (!unseen.is_empty()).then(|| Warning::new("unseen-category", message))
    };
    features.iter().filter_map(check).collect()
}

/// The names of the encoded columns: `NAME`, or `NAME=CATEGORY`.
pub(crate) fn column_names(features: &[Feature]) -> Vec<String> {
    let names = |Feature { name, categories }: &Feature| match categories {
        None => vec![name.clone()],
        Some(categories) => {
            categories.iter().map(|category| format!("{name}={category}")).collect()
        }
    };
    features.iter().flat_map(names).collect()
}

/// Whether each encoded column is a number, not a category's indicator.
pub(crate) fn numeric_columns(features: &[Feature]) -> Vec<bool> {
    features
        .iter()
        .flat_map(|feature| vec![feature.categories.is_none(); feature.width()])
        .collect()
}

fn find<'a>(columns: &'a [Column], name: &str) -> Result<&'a Column> {
    columns.iter().find(|column| column.name() == name).ok_or_else(|| Error::Unknown {
        what: "column",
        name: name.into(),
        known: columns.iter().map(|column| column.name().into()).collect(),
    })
}

/// Sorts by value if all labels are numbers, so that 10 follows 9, and otherwise as text.
pub(crate) fn sort_labels(labels: &mut [String]) {
    labels.sort();
    if labels.iter().all(|label| label.parse::<f64>().is_ok()) {
        let value = |label: &String| label.parse().unwrap_or(f64::NAN);
        labels.sort_by(|a, b| value(a).total_cmp(&value(b)));
    }
}

/// Where each of `labels` stands in `known`.
pub(crate) fn places(labels: &[String], known: &[String]) -> Vec<Option<usize>> {
    let index: HashMap<&String, usize> = known.iter().zip(0..).collect();
    labels.iter().map(|label| index.get(label).copied()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_are_found_by_name_and_categories_by_text() {
        let training =
            [Column::text("sex", ["M", "F", "M"]), Column::numbers("age", [1.0, 2.0, 3.0])];
        let features = describe((&training).into(), "x", |_| true).unwrap();
        assert_eq!(column_names(&features), ["sex=F", "sex=M", "age"]);

        let new = [Column::numbers("age", [7.0, 8.0]), Column::text("sex", ["M", "I"])];
        let encoded = encode(&features, (&new).into(), "features").unwrap();
        assert_eq!(encoded.view().to_matrix().as_slice(), [0.0, 1.0, 7.0, 0.0, 0.0, 8.0]);
        assert!(unseen_categories(&features, (&new).into())[0].to_string().ends_with("\"I\""));
    }

    #[test]
    fn numeric_labels_sort_by_value() {
        let mut labels = ["10", "9", "-1"].map(String::from);
        sort_labels(&mut labels);
        assert_eq!(labels, ["-1", "9", "10"]);
    }
}
