//! Looking rows over for reasons to distrust what is predicted for them.

use std::collections::BTreeSet;

use rbfnet_core::{Column, Data, Result, text};
use rbfnet_data::Warning;

use crate::Network;
use rbfnet_data::schema::{self, Feature};

pub(crate) const MISSING_VALUES: &str = "missing-values";

/// Of a feature's unseen categories, this many are remembered.
const REMEMBERED: usize = 1000;

/// What was noticed in the rows so far, which may come in batches.
#[doc(hidden)]
pub struct Scrutiny<'a> {
    model: &'a Network,
    rows: usize,
    far: usize,
    first_far: Vec<usize>,
    oddities: Vec<Oddities>,
}

/// Those of one feature.
#[derive(Clone, Default)]
struct Oddities {
    missing: usize,
    unseen: BTreeSet<String>,
    respelled: BTreeSet<String>,
}

impl<'a> Scrutiny<'a> {
    pub fn new(model: &'a Network) -> Self {
        let oddities = vec![Oddities::default(); model.features.len()];
        Self { model, rows: 0, far: 0, first_far: Vec::new(), oddities }
    }

    pub fn add(&mut self, rows: Data) -> Result<()> {
        let far = self.model.coverage.far_rows(self.model.encode(rows)?.view());
        let room = text::SHOWN - self.first_far.len();
        self.first_far.extend(far.iter().take(room).map(|row| self.rows + row + 1));
        self.far += far.len();
        self.rows += rows.rows()?;
        self.note(rows, |_| true)
    }

    /// Looks only at the values of the rows that count, not at where they lie.
    pub(crate) fn note(&mut self, rows: Data, counts: impl Fn(usize) -> bool) -> Result<()> {
        note_all(&mut self.oddities, &self.model.features, rows, counts)
    }

    pub fn warnings(&self) -> Vec<Warning> {
        let features = &self.model.features;
        let mut warnings = Vec::from_iter(missing_values(features, &self.oddities));
        for (Feature { name, .. }, Oddities { unseen, respelled, .. }) in
            features.iter().zip(&self.oddities)
        {
            let lists = [
                (
                    "unseen-category",
                    unseen,
                    "that the model was not fitted on, and which count as none of the known ones",
                ),
                (
                    "similar-labels",
                    respelled,
                    "that differ from the model's only in case or spacing",
                ),
            ];
            for (code, labels, what) in lists.into_iter().filter(|list| !list.1.is_empty()) {
                warnings.push(Warning::new(
                    code,
                    format!("{name:?} has categories {what}: {}", text::some_of(labels)),
                ));
            }
        }
        let (verb, noun) = if self.far == 1 { ("lies", "row") } else { ("lie", "rows") };
        let message = format!(
            "{} of {} {verb} far outside the training data, where predictions can be wildly wrong: {noun} {}",
            self.far,
            text::count(self.rows, "row"),
            text::first_of(&self.first_far, self.far),
        );
        warnings.extend((self.far > 0).then(|| Warning::new("far-rows", message)));
        warnings
    }
}

/// The warning for the values that are missing in those training rows that `count`.
pub(crate) fn missing_in(
    features: &[Feature],
    rows: Data,
    counts: impl Fn(usize) -> bool,
) -> Result<Option<Warning>> {
    let mut oddities = vec![Oddities::default(); features.len()];
    note_all(&mut oddities, features, rows, counts)?;
    Ok(missing_values(features, &oddities))
}

fn note_all(
    all: &mut [Oddities],
    features: &[Feature],
    rows: Data,
    counts: impl Fn(usize) -> bool,
) -> Result<()> {
    let Err(columns) = rows.matrix() else { return Ok(()) };
    let columns = schema::find_columns(features.iter().map(|feature| &feature.name), columns)?;
    (0..all.len()).try_for_each(|j| all[j].note(&features[j], columns[j], &counts))
}

impl Oddities {
    fn note(
        &mut self,
        feature: &Feature,
        column: &Column,
        counts: impl Fn(usize) -> bool,
    ) -> Result<()> {
        let rows = (0..column.rows()).filter(|&row| counts(row));
        let Some(categories) = &feature.categories else {
            let numbers = feature.numbers(column)?;
            self.missing += rows.filter(|&row| numbers[row].is_nan()).count();
            return Ok(());
        };
        let (levels, codes) = column.categories();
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
                Some(known) if known != level && level.parse::<f64>().is_err() => {
                    self.respelled.insert(format!("{level:?} was taken for {known:?}"));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn missing_values(features: &[Feature], oddities: &[Oddities]) -> Option<Warning> {
    let gaps = features.iter().zip(oddities).filter(|(_, found)| found.missing > 0);
    let gaps = Vec::from_iter(
        gaps.map(|(feature, found)| format!("{} in {:?}", found.missing, feature.name)),
    );
    let message = format!(
        "missing values took the training median or most common category: {}",
        text::some_of(&gaps)
    );
    (!gaps.is_empty()).then(|| Warning::new(MISSING_VALUES, message))
}
