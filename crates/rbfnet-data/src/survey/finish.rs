//! What a finished survey gives.

use rayon::prelude::*;
use rbfnet_core::{Column, Error, Profile, Result, Values, text};

use super::ordinary::inspect;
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

/// How a survey's columns are to become numbers.
#[derive(Debug, Clone, Copy)]
pub struct Encoding<'a> {
    pub labels: Labels,
    pub class_weight: ClassWeight,
    /// Whether a missing number is to be told from all others afterwards.
    pub marks_gaps: bool,
    /// The features, if a survey of more rows has settled them.
    pub features: Option<&'a [Feature]>,
}

impl Survey {
    /// The features as they are to be encoded.
    pub fn features(&self, encoding: Encoding) -> Result<Vec<Feature>> {
        if let Some(settled) = encoding.features {
            return Ok(settled.into());
        }
        let features = self.columns[..self.features].par_iter();
        let features = features.map(|column| column.feature(&self.weights, encoding.marks_gaps));
        Vec::from_par_iter(features).into_iter().collect()
    }

    /// Settles the encoding, and encodes the sample.
    pub fn finish(mut self, encoding: Encoding) -> Result<Surveyed> {
        check_counts(self.rows, self.counted)?;
        let classes = self.classes(encoding.labels, encoding.class_weight)?;
        let (features, targets) = (&self.columns[..self.features], self.target_names());
        let outputs = classes.as_ref().map_or(Ok(targets.len()), Classes::outputs)?;
        let width = features.iter().map(|column| column.totals.len().max(1)).sum::<usize>();
        self.reserve_all_rows(width.max(outputs))?;
        // Sites hold each target twice, as a mean and as the scatter about it.
        self.settle(self.sampling.size(width + 2 * outputs));

        let schema = Schema { features: self.features(encoding)?, targets, classes };
        let categories =
            schema.features.iter().filter_map(|it| Some((&it.name, it.categories.as_ref()?)));
        let classes = schema.classes.iter().map(|it| (&schema.targets[0], &it.names));
        let similar =
            |(name, labels): (&String, &Vec<String>)| schema::similar_labels(name, labels);
        let mut warnings = categories.chain(classes).filter_map(similar).collect();
        let rows = self.rows;
        let mut gaps = Vec::new();
        let mut first = 0;
        for (feature, column) in schema.features.iter().zip(&self.columns) {
            let is_marked =
                encoding.marks_gaps && feature.categories.is_none() && column.has_gaps();
            gaps.extend(is_marked.then_some((first, feature.fill)));
            first += feature.width();
        }
        let sample = Sample { gaps, ..self.into_sample(&schema, &mut warnings)? };
        Ok(Surveyed { sample, schema, rows, warnings })
    }

    /// The sample before any encoding, as a picture shows it.
    pub fn into_drawn(mut self) -> Result<Drawn> {
        check_counts(self.rows, self.counted)?;
        self.settle(self.size());
        Ok(self.take_drawn())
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

    /// Takes the rows drawn out of the survey.
    fn take_drawn(&mut self) -> Drawn {
        let column = |column: &mut SurveyedColumn| {
            let values = std::mem::replace(&mut column.drawn, Values::Numbers(Vec::new()));
            Column::new(&column.name, values, column.notation.clone())
        };
        let mut features = Vec::from_iter(self.columns.iter_mut().map(column));
        let targets = features.split_off(self.features);
        Drawn { features, targets, weights: std::mem::take(&mut self.weights) }
    }

    /// Adds to the `warnings` those of wild values.
    fn into_sample(mut self, schema: &Schema, warnings: &mut Vec<Warning>) -> Result<Sample> {
        let drawn = self.take_drawn();
        let dataset = match schema.classes {
            Some(_) => Dataset::classification(&drawn.features, &drawn.targets[0]),
            None => Dataset::regression(&drawn.features, &drawn.targets),
        };
        let Block { features, targets, weights, .. } =
            schema.encode(&dataset.weights(&drawn.weights))?;
        let classes = schema.classes.as_ref();
        let range = |column: &SurveyedColumn| column.extremes.map(|ends| ends.map(|end| end.value));
        let mut sample = Sample {
            profile: Profile::new(features.view(), weights.as_deref()),
            target_profile: Profile::new(targets.view(), weights.as_deref()),
            features: features.into_matrix(),
            targets: targets.into_matrix(),
            weights,
            classes: classes.map(|classes| classes.names.len()),
            row_classes: classes.map(|classes| classes.of_rows(&drawn.targets[0])).transpose()?,
            indicators: Vec::new(),
            dates: Vec::new(),
            gaps: Vec::new(),
            lacking: lacking(&drawn.features),
            groups: (!self.groups.is_empty()).then_some(self.groups),
            target_ranges: self.columns[self.features..].iter().filter_map(range).collect(),
            wild_rows: Vec::new(),
            population: self.counted,
            is_complete: self.positions.len() == self.counted,
            positions: self.positions,
            distinct: Default::default(),
            merged: Default::default(),
        };
        drop(drawn);

        let mut numeric = Vec::new();
        let mut first = 0;
        for (feature, column) in schema.features.iter().zip(&self.columns) {
            match feature.categories {
                Some(_) => sample.indicators.push(first..first + feature.width()),
                None => numeric.push((first, column)),
            }
            sample.dates.extend(feature.notation.dates.then_some(first));
            first += feature.width();
        }
        let weights = sample.weights.as_deref();
        let features = Vec::from_par_iter(
            numeric
                .par_iter()
                .map(|&(j, column)| inspect(column, &sample.features.column(j), weights)),
        );
        let targets = &self.columns[self.features..]
            [..if classes.is_some() { 0 } else { schema.targets.len() }];
        let targets = Vec::from_par_iter(
            targets
                .par_iter()
                .enumerate()
                .map(|(j, column)| inspect(column, &sample.targets.column(j), weights)),
        );
        for (&(j, _), inspected) in numeric.iter().zip(&features) {
            sample.profile.set_column(j, &inspected.profile);
            sample.wild_rows.extend(&inspected.wild_rows);
        }
        sample.wild_rows.sort_unstable();
        sample.wild_rows.dedup();
        let wild = features.into_iter().chain(targets).filter_map(|inspected| inspected.warning);
        warnings.extend(wild.take(text::SHOWN));
        Ok(sample)
    }
}

/// As [`Sample::lacking`].
fn lacking(features: &[Column]) -> Vec<(usize, Vec<bool>)> {
    let rows = |column: &Column| match column.values() {
        Values::Numbers(numbers) => Vec::from_iter(numbers.iter().map(|it| it.is_nan())),
        Values::Text { levels, codes } => codes.iter().map(|&it| levels[it].is_empty()).collect(),
    };
    features.iter().map(rows).enumerate().filter(|(_, rows)| rows.contains(&true)).collect()
}

/// What evens out classes of these total weights.
fn balancing_factors(totals: &[f64]) -> Vec<f64> {
    let present = totals.iter().filter(|&&total| total > 0.0).count();
    let even = totals.iter().sum::<f64>() / present as f64;
    totals.iter().map(|&total| if total > 0.0 { even / total } else { 1.0 }).collect()
}
