//! How well predictions match the truth.

use std::fmt::{self, Display};

use rbfnet_core::text::short;
use serde::Serialize;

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

impl Evaluation {
    #[doc(hidden)]
    pub fn rows(&self) -> usize {
        match self {
            Self::Regression(metrics) => metrics.rows,
            Self::Classification(metrics) => metrics.rows,
        }
    }
}

/// The share of the variance explained, given the spread and the mean of the target.
pub(crate) fn r_squared(rmse: f64, deviation: f64, mean: f64) -> f64 {
    match deviation {
        0.0 => f64::from(rmse <= 1e-12 * mean.abs()),
        _ => (1.0 - (rmse / deviation).powi(2)).max(f64::MIN),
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
