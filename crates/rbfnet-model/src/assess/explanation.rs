//! What a network's predictions depend on, and how.
//!
//! Effects are not partial dependence, which asks about combinations that never occur, where a network falls back
//! to its tail.

use std::ops::Range;

use rbfnet_core::{Matrix, Monitor, Profile, Random, Result, vector};
use rbfnet_data::{Batches, Part};
use serde::Serialize;

use super::drawn::DrawnRows;
use super::evaluator::surprise;
use crate::{Network, Quantity};

/// Of more rows than this, a sample is explained.
const MOST_ROWS: usize = 5000;
/// A feature is shuffled until this many rows were predicted, within these numbers of times.
const SHUFFLED_ROWS: usize = 10_000;
const FEWEST_SHUFFLES: usize = 3;
const MOST_SHUFFLES: usize = 30;
/// An effect curve has a step for this many rows, within these numbers of steps.
const ROWS_PER_STEP: usize = 20;
const FEWEST_STEPS: usize = 10;
const MOST_STEPS: usize = 40;
/// A date or a periodic feature has up to this many, since a few could all fall into one season.
const SEASONAL_STEPS: usize = 500;
/// The effect of a category is a mean over this many rows.
const CATEGORY_ROWS: usize = 300;

/// The outcome of [`Network::explain`].
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The rows that it is from.
    pub rows: usize,
    /// What the error is: `rmse`, as a mean over the targets, or for classes `log_loss`.
    pub metric: String,
    /// The error on those rows as they are.
    pub error: f64,
    /// For each feature, the largest first.
    pub importance: Vec<Importance>,
    /// What the effects predict: the targets, or the classes' probabilities.
    pub outputs: Vec<String>,
    /// In the order of `importance`.
    pub effects: Vec<Effect>,
}

/// How much the error grows when one feature is shuffled among the rows (Breiman, 2001).
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Importance {
    /// Its name.
    pub feature: String,
    /// The mean over several shuffles.
    pub increase: f64,
    /// The standard deviation among them.
    pub std: f64,
}

/// How the mean prediction changes with one feature.
///
/// For a number, this is the accumulated local effect (Apley and Zhu, 2020): each row is moved only between
/// two neighboring `values`, so that the network is not asked about combinations that never occur. For a
/// category, every row is given that category.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Effect {
    /// Its name.
    pub feature: String,
    /// Quantiles of the feature, from its least value to its greatest; or the places of its `categories`.
    pub values: Vec<f64>,
    /// Those of a text feature.
    pub categories: Option<Vec<String>>,
    /// A row for each value, with an entry for each output.
    pub predictions: Vec<Vec<f64>>,
}

impl Network {
    /// Each feature's importance for the error on some rows, and its effect on their predictions. Rows that
    /// the fit has not seen show what matters on new rows. Of more than 5,000, a sample is used.
    pub fn explain(&self, rows: &(impl Batches + ?Sized)) -> Result<Explanation> {
        self.explain_under(&rows, &Monitor::default())
    }

    #[doc(hidden)]
    pub fn explain_under(&self, batches: &dyn Batches, monitor: &Monitor) -> Result<Explanation> {
        let explainer = Explainer {
            model: self,
            rows: DrawnRows::of(self, batches, MOST_ROWS, monitor)?,
            monitor,
        };
        let predicted = explainer.predict(&explainer.rows.features)?;
        let error = explainer.error(&predicted);
        let mut explained = Vec::new();
        let mut first = 0;
        for (done, feature) in self.features.iter().enumerate() {
            monitor.report("explaining", done, self.features.len())?;
            let columns = first..first + feature.width();
            first = columns.end;
            let effect = match feature.categories {
                Some(_) => explainer.of_categories(columns.clone())?,
                None => explainer.accumulated(columns.start, feature.notation.dates, &predicted)?,
            };
            let (values, predictions) = effect.into_iter().unzip();
            let effect = Effect {
                feature: feature.name.clone(),
                values,
                categories: feature.categories.clone(),
                predictions,
            };
            explained.push((explainer.importance(&feature.name, columns, error)?, effect));
        }
        explained.sort_by(|a, b| b.0.increase.total_cmp(&a.0.increase));
        let (importance, effects) = explained.into_iter().unzip();
        Ok(Explanation {
            rows: predicted.rows(),
            metric: if self.classes.is_some() { "log_loss" } else { "rmse" }.into(),
            error,
            importance,
            outputs: self.classes().unwrap_or(self.outputs()).into(),
            effects,
        })
    }
}

struct Explainer<'a> {
    model: &'a Network,
    rows: DrawnRows,
    monitor: &'a Monitor,
}

/// Values of a feature, each with the prediction of every output.
type Curve = Vec<(f64, Vec<f64>)>;

impl Explainer<'_> {
    /// The targets, or the probabilities.
    fn predict(&self, features: &Matrix) -> Result<Matrix> {
        let quantity =
            if self.model.classes.is_some() { Quantity::Probabilities } else { Quantity::Scores };
        self.model.compute(quantity, features.into(), self.monitor)
    }

    fn error(&self, predicted: &Matrix) -> f64 {
        let DrawnRows { targets, weights, .. } = &self.rows;
        let total: f64 = weights.iter().sum();
        if self.model.classes.is_some() {
            let surprise = |row: usize| surprise(predicted.row(row), targets[(row, 0)] as usize);
            return vector::dot(&Vec::from_iter((0..weights.len()).map(surprise)), weights) / total;
        }
        let rmse = |j: usize| {
            let rows = (0..weights.len()).filter(|&row| !targets[(row, j)].is_nan());
            let total: f64 = rows.clone().map(|row| weights[row]).sum();
            let miss = |row: usize| {
                (weights[row] / total).sqrt() * (predicted[(row, j)] - targets[(row, j)])
            };
            vector::norm(&Vec::from_iter(rows.map(miss)))
        };
        (0..targets.columns()).map(rmse).sum::<f64>() / targets.columns() as f64
    }

    /// All features are shuffled in the same ways, so that their figures compare more closely.
    fn importance(&self, name: &str, columns: Range<usize>, error: f64) -> Result<Importance> {
        let features = &self.rows.features;
        let mut shuffled = features.clone();
        let mut order = Vec::from_iter(0..features.rows());
        let mut random = Random::new(0);
        let mut increases = Vec::new();
        for _ in 0..SHUFFLED_ROWS.div_ceil(order.len()).clamp(FEWEST_SHUFFLES, MOST_SHUFFLES) {
            random.shuffle(&mut order);
            for (row, &other) in order.iter().enumerate() {
                shuffled.row_mut(row)[columns.clone()]
                    .copy_from_slice(&features.row(other)[columns.clone()]);
            }
            increases.push(self.error(&self.predict(&shuffled)?) - error);
        }
        let Profile { mean, deviation, .. } = Profile::new((&increases).into(), None);
        Ok(Importance { feature: name.into(), increase: mean[0], std: deviation[0] })
    }

    fn of_categories(&self, columns: Range<usize>) -> Result<Curve> {
        let some = Random::new(0).subset(self.rows.weights.len(), CATEGORY_ROWS);
        let weights = Vec::from_iter(some.iter().map(|&row| self.rows.weights[row]));
        let mut features = self.rows.features.select_rows(&some);
        let of_category = |place: usize| {
            for row in 0..features.rows() {
                let indicators = &mut features.row_mut(row)[columns.clone()];
                indicators.fill(0.0);
                indicators[place] = 1.0;
            }
            Ok((place as f64, Profile::new(self.predict(&features)?.view(), Some(&weights)).mean))
        };
        (0..columns.len()).map(of_category).collect()
    }

    /// Adds up the mean change over each step, and then shifts the curve to the mean of the `predicted`.
    fn accumulated(&self, column: usize, is_date: bool, predicted: &Matrix) -> Result<Curve> {
        let DrawnRows { features, weights, .. } = &self.rows;
        let own = features.column(column);
        let parts = &self.model.first().embedding.parts;
        let is_own_circle =
            |part: &Part| matches!(part, Part::Circle { column: own, .. } if *own == column);
        let steps = match is_date || parts.iter().any(is_own_circle) {
            true => SEASONAL_STEPS,
            false => (own.len() / ROWS_PER_STEP).clamp(FEWEST_STEPS, MOST_STEPS),
        };
        let values = quantiles(own.clone(), steps);
        // Each row belongs to the step that ends at or above it.
        let end_of =
            |value: &f64| values.partition_point(|end| end < value).max(1).min(values.len() - 1);
        let ends = Vec::from_iter(own.iter().map(end_of));
        let moved = |back: usize| {
            let mut moved = features.clone();
            ends.iter()
                .enumerate()
                .for_each(|(row, end)| moved[(row, column)] = values[end.saturating_sub(back)]);
            self.predict(&moved)
        };
        let mut changes = moved(0)?;
        changes.add_scaled(-1.0, &moved(1)?);

        let mut curve = Matrix::zeros(values.len(), predicted.columns());
        let mut totals = vec![0.0; values.len()];
        ends.iter().zip(weights).for_each(|(&end, weight)| totals[end] += weight);
        for (row, &end) in ends.iter().enumerate() {
            vector::add_scaled(curve.row_mut(end), weights[row] / totals[end], changes.row(row));
        }
        for end in 1..values.len() {
            let before = curve.row(end - 1).to_vec();
            vector::add_scaled(curve.row_mut(end), 1.0, &before);
        }

        let rest = Matrix::from_fn(own.len(), predicted.columns(), |row, j| {
            let (from, to) = (ends[row].saturating_sub(1), ends[row]);
            let share = if to > from {
                (own[row] - values[from]) / (values[to] - values[from])
            } else {
                0.0
            };
            predicted[(row, j)] - (1.0 - share) * curve[(from, j)] - share * curve[(to, j)]
        });
        let shift = Profile::new(rest.view(), Some(weights)).mean;
        (0..values.len()).for_each(|end| vector::add_scaled(curve.row_mut(end), 1.0, &shift));
        Ok(values.iter().copied().zip(curve.to_rows()).collect())
    }
}

/// The distinct ones among evenly spaced ranks of the `values`, both ends included.
fn quantiles(mut values: Vec<f64>, steps: usize) -> Vec<f64> {
    values.sort_by(f64::total_cmp);
    let mut quantiles =
        Vec::from_iter((0..=steps).map(|step| values[step * (values.len() - 1) / steps]));
    quantiles.dedup();
    quantiles
}
