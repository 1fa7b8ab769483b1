//! Counting the cells that an encoding could not take as they were.

use std::collections::BTreeSet;

use rbfnet_core::{Column, Data, DataCases, Result, text};
use serde::{Deserialize, Serialize};

use crate::Warning;
use crate::schema::{self, Feature};

/// Of a feature's unseen categories, this many are remembered.
const REMEMBERED: usize = 1000;

/// The missing values, unseen categories and other spellings in the rows so far, for each feature.
///
/// An incremental fit stores it as it is, so its fields are part of that format.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Substitutions(Vec<OfFeature>);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct OfFeature {
    missing: usize,
    unseen: BTreeSet<String>,
    respelled: BTreeSet<String>,
}

impl Substitutions {
    /// Counts those of `rows` that have a positive weight.
    pub fn add(&mut self, features: &[Feature], rows: Data, weights: Option<&[f64]>) -> Result<()> {
        let DataCases::Columns(columns) = rows.cases() else { return Ok(()) };
        let columns = schema::find_columns(features.iter().map(|feature| &feature.name), columns)?;
        self.0.resize_with(features.len(), OfFeature::default);
        (0..features.len()).try_for_each(|j| self.0[j].add(&features[j], columns[j], weights))
    }

    pub fn merge(&mut self, other: &Self) {
        self.0.resize_with(self.0.len().max(other.0.len()), OfFeature::default);
        for (ours, theirs) in self.0.iter_mut().zip(&other.0) {
            let room = REMEMBERED.saturating_sub(ours.unseen.len());
            ours.missing += theirs.missing;
            ours.unseen.extend(theirs.unseen.iter().take(room).cloned());
            ours.respelled.extend(theirs.respelled.iter().cloned());
        }
    }

    pub fn warnings(&self, features: &[Feature]) -> Vec<Warning> {
        let found = || features.iter().map(|feature| &feature.name).zip(&self.0);
        let gaps = found().filter(|(_, found)| found.missing > 0);
        let gaps =
            Vec::from_iter(gaps.map(|(name, found)| format!("{} in {name:?}", found.missing)));
        let message = format!(
            "there are missing values: {}; where training rows had gaps too, the model can learn what one means, \
             and otherwise it takes the median or the most common category",
            text::some_of(&gaps)
        );
        let mut warnings =
            Vec::from_iter((!gaps.is_empty()).then(|| Warning::new("missing-values", message)));
        for (name, OfFeature { unseen, respelled, .. }) in found() {
            let mut list = |code: &str, labels: &BTreeSet<String>, what: &str| {
                let message = format!("{name:?} has categories {what}: {}", text::some_of(labels));
                warnings.extend((!labels.is_empty()).then(|| Warning::new(code, message)));
            };
            list(
                "unseen-category",
                unseen,
                "that the model was not fitted on, and which count as none of the known ones",
            );
            list(
                "similar-labels",
                respelled,
                "that differ from the model's only in case or spacing",
            );
        }
        warnings
    }
}

impl OfFeature {
    fn add(&mut self, feature: &Feature, column: &Column, weights: Option<&[f64]>) -> Result<()> {
        let rows =
            (0..column.rows()).filter(|&row| weights.is_none_or(|weights| weights[row] > 0.0));
        let Some(categories) = &feature.categories else {
            let numbers = feature.numbers(column)?;
            self.missing += rows.filter(|&row| numbers[row].is_nan()).count();
            return Ok(());
        };
        let (levels, codes) = schema::categories_among(column, categories);
        let mut totals = vec![0; levels.len()];
        rows.for_each(|row| totals[codes[row]] += 1);
        for ((level, place), total) in
            levels.iter().zip(schema::places(&levels, categories)).zip(totals)
        {
            match place.map(|place| &categories[place]) {
                _ if total == 0 || feature.is_missing(level) => self.missing += total,
                None if self.unseen.len() < REMEMBERED => {
                    self.unseen.extend([format!("{level:?}")]);
                }
                Some(known) if known != level && schema::boolean(level).is_none() => {
                    self.respelled.insert(format!("{level:?} was taken for {known:?}"));
                }
                _ => {}
            }
        }
        Ok(())
    }
}
