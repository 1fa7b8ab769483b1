//! How well predictions match the truth.

use std::fmt::{self, Display};

use rbfnet_core::text::short;
use serde::Serialize;

use super::ranking::Curves;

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
    /// The RMSE of giving every row the mean of these rows, as a mean over the targets.
    pub baseline: f64,
    /// The share of the targets that lie within their [intervals](crate::Network::interval), if that was
    /// measured.
    pub coverage: Option<f64>,
    /// The RMSE, MAE and R² for each target.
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
    /// The accuracy of giving every row the most common class among these rows.
    pub baseline: f64,
    /// For each class that was predicted, the share of those predictions that are right.
    pub precision: Vec<Option<f64>>,
    /// The area under the ROC curve: the chance that a row of a class has a higher probability of it than
    /// another row. With more than two classes it is the mean over those that have rows, each against
    /// the rest. It needs rows of two classes.
    pub auc: Option<f64>,
    #[doc(hidden)]
    #[serde(skip)]
    pub curves: Vec<Curves>,
}

impl Evaluation {
    #[doc(hidden)]
    pub fn rows(&self) -> usize {
        match self {
            Self::Regression(metrics) => metrics.rows,
            Self::Classification(metrics) => metrics.rows,
        }
    }

    /// The RMSE or the accuracy.
    #[doc(hidden)]
    pub fn headline(&self) -> f64 {
        match self {
            Self::Regression(metrics) => metrics.rmse,
            Self::Classification(metrics) => metrics.accuracy,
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

/// An RMSE or an accuracy, beside its `baseline`.
pub(crate) fn against_baseline(value: f64, baseline: Option<f64>, of_classes: bool) -> String {
    let spell =
        |value: f64| if of_classes { format!("{:.2}%", 100.0 * value) } else { short(value) };
    let (name, guess) =
        if of_classes { ("accuracy", "most common class") } else { ("RMSE", "mean") };
    let against = baseline.map(|baseline| format!(", against {} for the {guess}", spell(baseline)));
    format!("{name} {}{}", spell(value), against.unwrap_or_default())
}

impl Display for Evaluation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Regression(RegressionMetrics { rmse, mae, r2, baseline, .. }) => {
                let lead = against_baseline(*rmse, Some(*baseline), false);
                write!(f, "{lead}; MAE {}, R² {}", short(*mae), short(*r2))
            }
            Self::Classification(ClassMetrics { accuracy, baseline, log_loss, auc, .. }) => {
                let lead = against_baseline(*accuracy, Some(*baseline), true);
                write!(f, "{lead}; log loss {}", short(*log_loss))?;
                auc.iter().try_for_each(|auc| write!(f, ", AUC {auc:.3}"))
            }
        }
    }
}
