//! The report in the model file. These structs do not follow [`Report`]: a field that it
//! gains is either not stored, or optional.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{HeldOutFit, Report, Requested, SolverReport, TrainingFit};
use rbfnet_data::Warning;

#[derive(Serialize, Deserialize)]
pub(super) struct StoredReport {
    task: String,
    rows: usize,
    features: Vec<String>,
    targets: Vec<String>,
    kernel: String,
    centers: usize,
    epsilon_range: [f64; 2],
    scale: String,
    relevance: Option<Vec<f64>>,
    tail: String,
    ridge: f64,
    penalty: String,
    normalized: bool,
    requested: StoredRequest,
    solver: StoredSolver,
    training: StoredTraining,
    cross_validated: Option<StoredHeldOut>,
    warnings: Vec<StoredWarning>,
    #[serde(default)]
    notes: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct StoredRequest {
    kernel: String,
    centers: String,
    width: String,
    scale: String,
    tail: String,
    ridge: String,
    penalty: String,
    class_weight: String,
    seed: u64,
    #[serde(default)]
    shaping: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
struct StoredSolver {
    requested: String,
    used: String,
    backend: String,
    rank: usize,
    columns: usize,
    condition: f64,
    refined: bool,
    passed_over: Vec<String>,
    iterations: Option<usize>,
    residual: Option<f64>,
}

#[derive(Serialize, Deserialize)]
struct StoredTraining {
    rmse: f64,
    r2: f64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredHeldOut {
    method: String,
    rows: usize,
    rmse: Option<f64>,
    accuracy: Option<f64>,
    baseline: Option<f64>,
}

#[derive(Serialize, Deserialize)]
struct StoredWarning {
    code: String,
    message: String,
}

/// Converts both ways between a struct and its stored form, which have these fields in common.
macro_rules! stored_as {
    ($live:ident, $stored:ident: $($field:ident),*) => {
        impl From<$live> for $stored {
            fn from(live: $live) -> Self {
                Self { $($field: live.$field),* }
            }
        }

        impl From<$stored> for $live {
            fn from(stored: $stored) -> Self {
                Self { $($field: stored.$field),* }
            }
        }
    };
}

stored_as!(Requested, StoredRequest: kernel, centers, width, scale, tail, ridge, penalty, class_weight, seed, shaping);
stored_as!(SolverReport, StoredSolver: requested, used, backend, rank, columns, condition, refined, passed_over, iterations, residual);
stored_as!(TrainingFit, StoredTraining: rmse, r2);
stored_as!(HeldOutFit, StoredHeldOut: method, rows, rmse, accuracy, baseline);

impl From<Report> for StoredReport {
    fn from(report: Report) -> Self {
        let warning = |warning: &Warning| StoredWarning {
            code: warning.code().into(),
            message: warning.message().into(),
        };
        Self {
            task: report.task,
            rows: report.rows,
            features: report.features,
            targets: report.targets,
            kernel: report.kernel,
            centers: report.centers,
            epsilon_range: report.epsilon_range,
            scale: report.scale,
            relevance: report.relevance,
            tail: report.tail,
            ridge: report.ridge,
            penalty: report.penalty,
            normalized: report.normalized,
            requested: report.requested.into(),
            solver: report.solver.into(),
            training: report.training.into(),
            cross_validated: report.cross_validated.map(Into::into),
            warnings: report.warnings.iter().map(warning).collect(),
            notes: report.notes,
        }
    }
}

impl From<StoredReport> for Report {
    fn from(stored: StoredReport) -> Self {
        let warning = |StoredWarning { code, message }| Warning::new(&code, message);
        Self {
            task: stored.task,
            rows: stored.rows,
            features: stored.features,
            targets: stored.targets,
            kernel: stored.kernel,
            centers: stored.centers,
            epsilon_range: stored.epsilon_range,
            scale: stored.scale,
            relevance: stored.relevance,
            tail: stored.tail,
            ridge: stored.ridge,
            penalty: stored.penalty,
            normalized: stored.normalized,
            requested: stored.requested.into(),
            solver: stored.solver.into(),
            training: stored.training.into(),
            cross_validated: stored.cross_validated.map(Into::into),
            warnings: stored.warnings.into_iter().map(warning).collect(),
            notes: stored.notes,
        }
    }
}
