//! How well predictions match the truth.

use std::fmt::{self, Display};

use rbfnet_core::text::short;
use rbfnet_core::{Error, Matrix, MatrixView, Profile, Result, vector};
use serde::Serialize;

use crate::dataset::{Targets, classes_of};
use crate::schema::{self, Feature};
use crate::{Dataset, Network};

const LEAST_CHANCE: f64 = 1e-15;

/// A model's errors on some rows. Sample weights count as that many rows.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Evaluation {
    /// Of a model of numeric targets.
    Regression(RegressionMetrics),
    /// Of a model of classes.
    Classification(ClassMetrics),
}

/// The errors of a regression.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RegressionMetrics {
    /// The rows with a positive weight.
    pub rows: usize,
    /// The root mean squared error, as a mean over the targets.
    pub rmse: f64,
    /// The mean absolute error, as a mean over the targets.
    pub mae: f64,
    /// The share of the variance explained, as a mean over the targets.
    pub r2: f64,
    /// The same for each target.
    pub per_target: Vec<TargetMetrics>,
}

/// The errors on one target.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TargetMetrics {
    /// The target's name.
    pub target: String,
    /// The root mean squared error.
    pub rmse: f64,
    /// The mean absolute error.
    pub mae: f64,
    /// The share of the variance explained. For a constant target, 1 if it is met and 0 if not.
    pub r2: f64,
}

/// The errors of a classifier.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ClassMetrics {
    /// The rows with a positive weight.
    pub rows: usize,
    /// The share of labels that are right.
    pub accuracy: f64,
    /// The model's classes, then any others met in the rows.
    pub classes: Vec<String>,
    /// The weight of the rows of each actual class (outer) given each predicted class (inner).
    pub confusion: Vec<Vec<f64>>,
    /// For each class that has rows, the share of them labelled right.
    pub recall: Vec<Option<f64>>,
    /// The mean of minus the logarithm of the actual class's probability, taken as at least 1e-15.
    pub log_loss: f64,
}

impl Network {
    /// Predicts the rows of `dataset`, and measures the errors.
    pub fn evaluate(&self, dataset: &Dataset) -> Result<Evaluation> {
        dataset.checked_rows()?;
        let scores = self.predict(dataset.features)?;
        let chances = self.classes.as_ref().map(|classes| classes.probabilities(&scores));
        self.judge(dataset, &scores, &chances.unwrap_or_default())
    }

    /// Measures the errors of these `scores` and, for classes, `chances` of the rows of `dataset`.
    pub(crate) fn judge(
        &self,
        dataset: &Dataset,
        scores: &Matrix,
        chances: &Matrix,
    ) -> Result<Evaluation> {
        match (dataset.targets, &self.classes) {
            (Targets::Numbers(targets), None) => {
                let named = |name: &String| Feature { name: name.clone(), categories: None };
                let columns: Vec<Feature> = self.report.targets.iter().map(named).collect();
                let actual = schema::encode(&columns, targets, "targets")?;
                let metrics = RegressionMetrics::new(
                    actual.view(),
                    scores.view(),
                    dataset,
                    &self.report.targets,
                );
                Ok(Evaluation::Regression(metrics))
            }
            (Targets::Classes(labels), Some(classes)) => {
                let (met, actual) = classes_of(labels)?;
                let mut names = classes.names.clone();
                let unseen = met
                    .iter()
                    .zip(schema::places(&met, &names))
                    .filter(|(_, place)| place.is_none());
                names.extend(unseen.map(|(name, _)| name.clone()));
                crate::fit::check_class_count(names.len())?;
                let places = schema::places(&met, &names);
                let actual: Vec<usize> = actual.iter().filter_map(|&class| places[class]).collect();
                let predicted: Vec<usize> =
                    scores.iter_rows().map(|row| classes.decode(row)).collect();
                Ok(Evaluation::Classification(ClassMetrics::new(
                    names, &actual, &predicted, chances, dataset,
                )))
            }
            _ => {
                Err(Error::invalid("targets", format!("the model is one of {}", self.report.task)))
            }
        }
    }
}

fn weighted_rows(dataset: &Dataset, rows: usize) -> usize {
    (0..rows).filter(|&row| dataset.weight(row) > 0.0).count()
}

/// The share of the variance explained, given the spread and the mean of the target.
pub(crate) fn r_squared(rmse: f64, deviation: f64, mean: f64) -> f64 {
    match deviation {
        0.0 => f64::from(rmse <= 1e-12 * mean.abs()),
        _ => (1.0 - (rmse / deviation).powi(2)).max(f64::MIN),
    }
}

impl RegressionMetrics {
    pub(crate) fn new(
        actual: MatrixView,
        predicted: MatrixView,
        dataset: &Dataset,
        names: &[String],
    ) -> Self {
        let profile = Profile::new(actual, dataset.weights);
        let rows = 0..actual.rows();
        let roots: Vec<f64> =
            rows.clone().map(|row| (dataset.weight(row) / profile.total_weight).sqrt()).collect();
        let measure = |(j, name): (usize, &String)| {
            let error = |row| roots[row] * (predicted.get(row, j) - actual.get(row, j)).abs();
            let errors: Vec<f64> = rows.clone().map(error).collect();
            let (rmse, mae) = (vector::norm(&errors), vector::dot(&errors, &roots));
            TargetMetrics {
                target: name.clone(),
                rmse,
                mae,
                r2: r_squared(rmse, profile.deviation[j], profile.mean[j]),
            }
        };
        let per_target: Vec<_> = names.iter().enumerate().map(measure).collect();
        let mean = |metric: fn(&TargetMetrics) -> f64| {
            per_target.iter().map(metric).sum::<f64>() / names.len() as f64
        };
        let (rmse, mae, r2) = (mean(|t| t.rmse), mean(|t| t.mae), mean(|t| t.r2));
        Self { rows: weighted_rows(dataset, actual.rows()), rmse, mae, r2, per_target }
    }
}

impl ClassMetrics {
    pub(crate) fn new(
        classes: Vec<String>,
        actual: &[usize],
        predicted: &[usize],
        chances: &Matrix,
        dataset: &Dataset,
    ) -> Self {
        let mut confusion = vec![vec![0.0; classes.len()]; classes.len()];
        for (row, (&actual, &predicted)) in actual.iter().zip(predicted).enumerate() {
            confusion[actual][predicted] += dataset.weight(row);
        }
        let totals: Vec<f64> = confusion.iter().map(|row| row.iter().sum()).collect();
        let right: Vec<f64> = (0..classes.len()).map(|class| confusion[class][class]).collect();
        let chance = |row: usize| {
            chances.row(row).get(actual[row]).map_or(LEAST_CHANCE, |p| p.max(LEAST_CHANCE))
        };
        let surprise: f64 =
            (0..actual.len()).map(|row| dataset.weight(row) * chance(row).recip().ln()).sum();
        Self {
            log_loss: surprise / totals.iter().sum::<f64>(),
            rows: weighted_rows(dataset, actual.len()),
            accuracy: right.iter().sum::<f64>() / totals.iter().sum::<f64>(),
            recall: right
                .iter()
                .zip(&totals)
                .map(|(right, &total)| (total > 0.0).then(|| right / total))
                .collect(),
            classes,
            confusion,
        }
    }
}

impl Display for Evaluation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Regression(RegressionMetrics { rmse, mae, r2, .. }) => {
                write!(f, "RMSE {}, MAE {}, R² {}", short(*rmse), short(*mae), short(*r2))
            }
            Self::Classification(metrics) => write!(
                f,
                "accuracy {:.2}%, log loss {}",
                100.0 * metrics.accuracy,
                short(metrics.log_loss)
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn regression_errors_count_a_weight_as_rows() {
        // Errors 1, 1, 1, -3 on targets 0, 0, 0, 4, whose variance is 3.
        let (actual, predicted) = ([0.0, 4.0, 9.0], [1.0, 1.0, 0.0]);
        let dataset = Dataset::regression(&actual, &actual).weights(&[3.0, 1.0, 0.0]);
        let metrics =
            RegressionMetrics::new((&actual).into(), (&predicted).into(), &dataset, &["y".into()]);
        assert_eq!(metrics.rows, 2);
        for (got, expected) in [(metrics.rmse, 3_f64.sqrt()), (metrics.mae, 1.5), (metrics.r2, 0.0)]
        {
            assert!((got - expected).abs() < 1e-14);
        }
    }

    #[test]
    fn confusion_rows_are_the_actual_classes() {
        let dataset = Dataset::regression(&[0.0; 4], &[0.0; 4]);
        let classes = ["a", "b", "c"].map(String::from).into();
        let chances = Matrix::from_fn(4, 2, |_, _| 0.5);
        let metrics = ClassMetrics::new(classes, &[0, 0, 1, 1], &[0, 1, 1, 1], &chances, &dataset);
        assert!((metrics.log_loss - 2_f64.ln()).abs() < 1e-15);
        assert_eq!(metrics.confusion[0], [1.0, 1.0, 0.0]);
        assert_eq!((metrics.accuracy, metrics.recall), (0.75, vec![Some(0.5), Some(1.0), None]));
    }
}
