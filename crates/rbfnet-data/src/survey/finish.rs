//! What a finished survey gives.

use rayon::prelude::*;
use rbfnet_core::{Column, Error, Profile, Result};

use super::{Survey, SurveyedColumn};
use crate::schema::{self, Classes, Feature, Schema};
use crate::{Block, ClassWeight, Dataset, Labels, Sample, Warning, check_counts};

/// The outcome of a survey.
#[derive(Debug)]
pub struct Surveyed {
    pub schema: Schema,
    pub sample: Sample,
    /// The number of all rows, those of weight zero included.
    pub rows: usize,
    pub warnings: Vec<Warning>,
}

/// The rows of a sample, as they were given.
#[derive(Debug)]
pub struct Drawn {
    pub features: Vec<Column>,
    pub targets: Vec<Column>,
    pub weights: Vec<f64>,
}

impl Survey {
    /// Settles the encoding, and encodes the sample.
    pub fn finish(mut self, labels: Labels, class_weight: ClassWeight) -> Result<Surveyed> {
        check_counts(self.rows, self.counted)?;
        let classes = self.classes(labels, class_weight)?;
        let (features, targets) = self.columns.split_at(self.features);
        let targets = Vec::from_iter(targets.iter().map(|column| column.name.clone()));
        let outputs = classes.as_ref().map_or(Ok(targets.len()), Classes::outputs)?;
        let width = features.iter().map(|column| column.totals.len().max(1)).sum::<usize>();
        self.reserve_all_rows(width.max(outputs))?;
        // Sites hold each target twice, as a mean and as the scatter about it.
        self.settle(self.sampling.size(width + 2 * outputs));

        let features = self.columns[..self.features].par_iter();
        let features = Vec::from_par_iter(features.map(|column| column.feature(&self.weights)));
        let features = features.into_iter().collect::<Result<_>>()?;
        let schema = Schema { features, targets, classes };
        let similar =
            |column: &SurveyedColumn| schema::similar_labels(&column.name, &column.labels());
        let warnings = self.columns.iter().filter_map(similar).collect();
        let rows = self.rows;
        Ok(Surveyed { sample: self.into_sample(&schema)?, schema, rows, warnings })
    }

    /// The sample before any encoding, as a picture shows it.
    pub fn into_drawn(mut self) -> Result<Drawn> {
        check_counts(self.rows, self.counted)?;
        self.settle(self.size());
        Ok(self.into_columns())
    }

    /// Draws the final sample, and corrects its weights for the rows' chances.
    fn settle(&mut self, size: usize) {
        let picks = self.thin(size);
        for (weight, pick) in self.weights.iter_mut().zip(picks) {
            *weight = (*weight * pick.factor).max(weight.min(f64::MIN_POSITIVE));
        }
    }

    fn classes(&self, labels: Labels, class_weight: ClassWeight) -> Result<Option<Classes>> {
        let is_balanced = class_weight == ClassWeight::Balanced;
        if !self.has_classes {
            let no_classes = Error::invalid("class weight", "balanced needs a classification task");
            return if is_balanced { Err(no_classes) } else { Ok(None) };
        }
        let column = &self.columns[self.features];
        let names = column.labels();
        let totals = Vec::from_iter(names.iter().map(|name| column.totals[name]));
        let factors = is_balanced.then(|| balancing_factors(&totals));
        Ok(Some(Classes { names, labels, factors }))
    }

    fn into_columns(self) -> Drawn {
        let column =
            |column: SurveyedColumn| Column::new(column.name, column.drawn, column.notation);
        let mut features = Vec::from_iter(self.columns.into_iter().map(column));
        let targets = features.split_off(self.features);
        Drawn { features, targets, weights: self.weights }
    }

    fn into_sample(mut self, schema: &Schema) -> Result<Sample> {
        let positions = std::mem::take(&mut self.positions);
        let ranges = Vec::from_iter(self.columns.iter().map(|column| column.range));
        let population = self.counted;
        let drawn = self.into_columns();
        let dataset = match schema.classes {
            Some(_) => Dataset::classification(&drawn.features, &drawn.targets[0]),
            None => Dataset::regression(&drawn.features, &drawn.targets),
        };
        let Block { features, targets, weights } =
            schema.encode(&dataset.weights(&drawn.weights))?;
        let classes = schema.classes.as_ref();

        let mut profile = Profile::new(features.view(), weights.as_deref());
        let mut indicators = Vec::new();
        let mut first = 0;
        for (feature, range) in schema.features.iter().zip(ranges) {
            match (feature, range) {
                (Feature { categories: Some(all), .. }, _) => {
                    indicators.push(first..first + all.len())
                }
                (_, Some(range)) => widen(&mut profile, first, range),
                (_, None) => {}
            }
            first += feature.width();
        }
        Ok(Sample {
            profile,
            target_profile: Profile::new(targets.view(), weights.as_deref()),
            features: features.into_matrix(),
            targets: targets.into_matrix(),
            weights,
            classes: classes.map(|classes| classes.names.len()),
            row_classes: classes.map(|classes| classes.of_rows(&drawn.targets[0])).transpose()?,
            indicators,
            population,
            is_complete: positions.len() == population,
            positions,
            distinct: Default::default(),
        })
    }
}

/// Gives a column of a sample's profile the range of all rows. If the sample missed the few rows in
/// which it varies, that range stands in for its spread, which keeps the scaling free of its units.
fn widen(profile: &mut Profile, column: usize, [least, greatest]: [f64; 2]) {
    if profile.min[column] == profile.max[column] {
        profile.deviation[column] = greatest / 2.0 - least / 2.0;
    }
    profile.min[column] = least;
    profile.max[column] = greatest;
}

/// What evens out classes of these total weights.
fn balancing_factors(totals: &[f64]) -> Vec<f64> {
    let present = totals.iter().filter(|&&total| total > 0.0).count();
    let even = totals.iter().sum::<f64>() / present as f64;
    totals.iter().map(|&total| if total > 0.0 { even / total } else { 1.0 }).collect()
}
