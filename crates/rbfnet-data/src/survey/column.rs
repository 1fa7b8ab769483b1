//! What a survey keeps of one column.

use std::collections::BTreeMap;

use rbfnet_core::{Column, Error, Notation, Result, Values, vector};
use serde::{Deserialize, Serialize};

use crate::schema::{Feature, NO_CATEGORY, sort_labels, usual_spellings};
use crate::{Dataset, zones};

/// A fill that marks a gap lies this share of the way from the median to the next value. It is the golden
/// section, which no rounded value has.
const MARK_SHARE: f64 = 0.381_966_011_250_105;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct SurveyedColumn {
    pub name: String,
    pub notation: Notation,
    /// Its values in the rows of the sample.
    pub drawn: Values,
    /// The least and the greatest number in a row of positive weight.
    pub extremes: Option<[Extreme; 2]>,
    /// A number in any row. A sparse column may have none in the rows of one fold.
    example: Option<f64>,
    /// A hash of the rows of positive weight that lack a number, or 0 if there are none. It is the same for two
    /// columns that have the same gaps.
    pub gaps: u64,
    /// The total weight of each label.
    pub totals: BTreeMap<String, f64>,
}

/// A number, and the first row that holds it, counted from 0.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Extreme {
    pub value: f64,
    pub row: usize,
}

impl SurveyedColumn {
    /// A column of a batch's `numbers`, with no rows drawn yet.
    pub fn of_numbers(
        name: &str,
        numbers: impl Iterator<Item = f64>,
        weights: Option<&[f64]>,
    ) -> Self {
        let (mut example, mut gaps) = (f64::NAN, 0_u64);
        let mut least = Extreme { value: f64::INFINITY, row: 0 };
        let mut greatest = Extreme { value: f64::NEG_INFINITY, row: 0 };
        for (row, number) in numbers.enumerate() {
            if example.is_nan() {
                example = number;
            }
            if weights.is_none_or(|weights| weights[row] > 0.0) {
                if number.is_nan() {
                    gaps = gaps.wrapping_add(super::draw::key(0, row));
                }
                if number < least.value {
                    least = Extreme { value: number, row };
                }
                if number > greatest.value {
                    greatest = Extreme { value: number, row };
                }
            }
        }
        Self {
            name: name.into(),
            notation: Notation::default(),
            drawn: Values::Numbers(Vec::new()),
            extremes: (least.value <= greatest.value).then_some([least, greatest]),
            example: (!example.is_nan()).then_some(example),
            gaps,
            totals: BTreeMap::new(),
        }
    }

    /// A column of `batch`, with no rows drawn yet. A class counts even if its rows have no weight.
    pub fn of_column(column: &Column, batch: &Dataset, is_class: bool) -> Self {
        let mut surveyed = Self::of_numbers(column.name(), std::iter::empty(), None);
        match column.values() {
            Values::Numbers(numbers) => {
                surveyed = Self::of_numbers(column.name(), numbers.iter().copied(), batch.weights);
            }
            Values::Text { levels, codes } => {
                let mut totals = vec![0.0; levels.len()];
                codes.iter().enumerate().for_each(|(row, &code)| totals[code] += batch.weight(row));
                for (level, total) in levels.iter().zip(totals) {
                    if !level.is_empty() && (is_class || total > 0.0) {
                        *surveyed.totals.entry(level.clone()).or_default() += total;
                    }
                }
            }
        }
        Self { notation: column.notation().clone(), ..surveyed }
    }

    fn has_values(&self) -> bool {
        self.example.is_some() || !self.totals.is_empty()
    }

    /// Adds the rows of `later`. A side with no value at all takes the type of the other.
    pub fn merge(&mut self, mut later: Self) -> Result<()> {
        if !self.has_values() {
            self.drawn = later.drawn.missing_like(self.drawn.rows());
            self.notation.clone_from(&later.notation);
        } else if !later.has_values() {
            later.drawn = self.drawn.missing_like(later.drawn.rows());
        }
        self.drawn.append(&later.drawn, &self.name)?;
        self.notation.zone =
            zones::of_parts(&self.name, [self.notation.zone, later.notation.zone])?;
        let widen = |[least, greatest]: [Extreme; 2], [lower, higher]: [Extreme; 2]| {
            [
                if lower.value < least.value { lower } else { least },
                if higher.value > greatest.value { higher } else { greatest },
            ]
        };
        self.extremes = self.extremes.into_iter().chain(later.extremes).reduce(widen);
        self.example = self.example.or(later.example);
        self.gaps = self.gaps.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(later.gaps);
        for (label, total) in later.totals {
            *self.totals.entry(label).or_default() += total;
        }
        Ok(())
    }

    pub fn labels(&self) -> Vec<String> {
        let mut labels = Vec::from_iter(self.totals.keys().cloned());
        sort_labels(&mut labels);
        labels
    }

    /// The labels in their usual spellings, and the total weight of each.
    fn categories(&self) -> (Vec<String>, Vec<f64>) {
        let labels = self.labels();
        let own = Vec::from_iter(labels.iter().map(|label| self.totals[label]));
        let mut totals = BTreeMap::<usize, f64>::new();
        for (usual, total) in usual_spellings(&labels, &own).into_iter().zip(own) {
            *totals.entry(usual).or_default() += total;
        }
        totals.into_iter().map(|(place, total)| (labels[place].clone(), total)).unzip()
    }

    /// Whether some row that was drawn has no value.
    pub fn has_gaps(&self) -> bool {
        match &self.drawn {
            Values::Numbers(numbers) => numbers.iter().any(|number| number.is_nan()),
            Values::Text { levels, codes } => codes.iter().any(|&code| levels[code].is_empty()),
        }
    }

    /// The column as a feature. The `weights` are those of the rows drawn. If it `marks_gaps`, its fill is a
    /// number that no row holds, so that a network can tell a gap from a value.
    pub fn feature(&self, weights: &[f64], marks_gaps: bool) -> Result<Feature> {
        let no_values = || Error::invalid("column", format!("{:?} has no values", self.name));
        let (categories, fill) = match &self.drawn {
            _ if !self.has_values() => return Err(no_values()),
            Values::Numbers(numbers) => {
                let median = median(numbers.iter().copied().zip(weights.iter().copied()));
                let median = median.or(self.example).ok_or_else(no_values)?;
                (None, if marks_gaps && self.has_gaps() { beside(median, numbers) } else { median })
            }
            Values::Text { .. } => {
                let (categories, totals) = self.categories();
                let commonest = vector::argmax(&totals) as f64;
                (Some(categories), if self.has_gaps() { NO_CATEGORY } else { commonest })
            }
        };
        Ok(Feature { name: self.name.clone(), categories, fill, notation: self.notation.clone() })
    }
}

/// A number between the `median` and the nearest other one of the `numbers`.
fn beside(median: f64, numbers: &[f64]) -> f64 {
    let steps = numbers.iter().map(|number| number - median).filter(|step| step.is_normal());
    let step = steps.min_by(|a, b| a.abs().total_cmp(&b.abs()));
    median + MARK_SHARE * step.unwrap_or(median.abs().max(1.0))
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
