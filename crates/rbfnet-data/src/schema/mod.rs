//! How raw columns become the numbers that the network sees.

mod encode;
mod matching;

use std::collections::HashSet;

use crate::Dataset;
pub use encode::{Encoded, encode, find_columns, targets};
pub use matching::{label_key, places, similar_labels, sort_labels};
use rayon::prelude::*;
use rbfnet_core::{Column, Data, Error, Notation, Random, Result, Values, vector};

/// A feature may have this many categories, and a target this many classes. More are names,
/// identifiers or measurements.
#[doc(hidden)]
pub const MAX_LABELS: usize = 1000;
/// Of more rows than the first, the medians are those of a sample the size of the second.
const EXACT_MEDIAN_ROWS: usize = 1 << 16;
const MEDIAN_SAMPLE: usize = 1 << 14;

/// An input column.
#[derive(Debug, Clone, PartialEq)]
pub struct Feature {
    pub name: String,
    /// For text: the sorted categories, each of which becomes a column of ones and zeros.
    pub categories: Option<Vec<String>>,
    /// What a missing value becomes: the median, or the place of the most common category.
    pub fill: f64,
    pub notation: Notation,
}

impl Feature {
    /// The number of encoded columns.
    pub fn width(&self) -> usize {
        self.categories.as_ref().map_or(1, Vec::len)
    }

    fn of_column(column: &Column, dataset: &Dataset, sample: &[usize]) -> Result<Self> {
        let (name, notation) = (column.name().to_owned(), column.notation().clone());
        let invalid = |reason: &str| Error::invalid("column", format!("{name:?} has {reason}"));
        let (categories, fill) = match column.values() {
            Values::Numbers(numbers) => {
                // A sparse column may have no value in the sample, or in one fold.
                let anywhere = || median(numbers.iter().map(|&number| (number, 1.0)));
                let sampled = median(sample.iter().map(|&row| (numbers[row], dataset.weight(row))));
                (None, sampled.or_else(anywhere).ok_or_else(|| invalid("no values"))?)
            }
            Values::Text { levels, codes } => {
                let mut totals = vec![0.0; levels.len()];
                codes
                    .iter()
                    .enumerate()
                    .for_each(|(row, &code)| totals[code] += dataset.weight(row));
                let met = levels
                    .iter()
                    .zip(&totals)
                    .filter(|&(level, &total)| total > 0.0 && !level.is_empty());
                let mut categories = Vec::from_iter(met.map(|(level, _)| level.clone()));
                match categories.len() {
                    0 => return Err(invalid("no values")),
                    1..=MAX_LABELS => sort_labels(&mut categories),
                    count => {
                        return Err(invalid(&format!(
                            "{count} categories; the limit is {MAX_LABELS}"
                        )));
                    }
                }
                let codes = places(&categories, levels).into_iter().flatten();
                let commonest = vector::argmax(&Vec::from_iter(codes.map(|code| totals[code])));
                (Some(categories), commonest as f64)
            }
        };
        Ok(Self { name, categories, fill, notation })
    }
}

/// The features of `dataset`, as its rows of positive weight show them.
pub fn describe(dataset: &Dataset, rows: usize) -> Result<Vec<Feature>> {
    let names = names(dataset.features, "x")?;
    let sample =
        Random::new(0).subset(rows, if rows > EXACT_MEDIAN_ROWS { MEDIAN_SAMPLE } else { rows });
    match dataset.features.matrix() {
        Err(columns) => columns
            .par_iter()
            .map(|column| Feature::of_column(column, dataset, &sample))
            .collect::<Vec<_>>()
            .into_iter()
            .collect(),
        Ok(matrix) => {
            let feature = |(j, name)| {
                let fill =
                    median(sample.iter().map(|&row| (matrix.get(row, j), dataset.weight(row))));
                Feature {
                    name,
                    categories: None,
                    fill: fill.unwrap_or(0.0),
                    notation: Notation::default(),
                }
            };
            Ok(names.into_par_iter().enumerate().map(feature).collect())
        }
    }
}

/// The names of the columns of `data`. A matrix's are `prefix` and their number.
pub fn names(data: Data, prefix: &str) -> Result<Vec<String>> {
    let names: Vec<String> = match data.matrix() {
        Ok(matrix) if matrix.columns() == 1 => vec![prefix.into()],
        Ok(matrix) => (1..=matrix.columns()).map(|j| format!("{prefix}{j}")).collect(),
        Err(columns) => columns.iter().map(|column| column.name().into()).collect(),
    };
    let mut seen = HashSet::new();
    match names.iter().find(|&name| !seen.insert(name)) {
        Some(name) => Err(Error::invalid("columns", format!("two are named {name:?}"))),
        None => Ok(names),
    }
}

/// The median of finite values, each counting as many times as its weight.
fn median(weighted: impl Iterator<Item = (f64, f64)>) -> Option<f64> {
    let mut pairs =
        Vec::from_iter(weighted.filter(|&(value, weight)| value.is_finite() && weight > 0.0));
    let by_value = |a: &(f64, f64), b: &(f64, f64)| a.0.total_cmp(&b.0);
    let (count, first_weight) = (pairs.len(), pairs.first()?.1);
    if pairs.iter().all(|&(_, weight)| weight == first_weight) {
        let (lower, &mut (middle, _), _) = pairs.select_nth_unstable_by(count / 2, by_value);
        let below = lower.iter().map(|pair| pair.0).reduce(f64::max).filter(|_| count % 2 == 0);
        return Some(below.unwrap_or(middle).midpoint(middle));
    }
    pairs.sort_unstable_by(by_value);
    let mut left = pairs.iter().map(|pair| pair.1).sum::<f64>() / 2.0;
    let middle = pairs.iter().position(|pair| {
        left -= pair.1;
        left <= 0.0
    })?;
    Some(pairs[middle].0.midpoint(pairs[(middle + usize::from(left == 0.0)).min(count - 1)].0))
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

#[cfg(test)]
mod tests {
    use super::median;

    #[test]
    fn a_weight_counts_as_that_many_values_in_the_median() {
        let repeated = [9.0, 1.0, 1.0, f64::NAN, 4.0].map(|value| (value, 1.0));
        assert_eq!(median(repeated.into_iter()), Some(2.5));
        assert_eq!(median([(9.0, 1.0), (1.0, 2.0), (4.0, 1.0)].into_iter()), Some(2.5));
        assert_eq!(median([(9.0, 4.0), (1.0, 2.0), (4.0, 1.0)].into_iter()), Some(9.0));
    }
}
