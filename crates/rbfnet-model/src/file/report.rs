//! The report in the model file. These structs do not follow [`Report`]: a field that it
//! gains is either not stored, or optional.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::network::report::finite_bounds;
use crate::{
    ComponentReport, HeldOutFit, Length, Report, Requested, SolverReport, TrainingFit, Variogram,
};
use rbfnet_data::Warning;
use rbfnet_design::BasisKind;
use rbfnet_tune::Link;

#[derive(Serialize, Deserialize)]
pub(super) struct StoredReport {
    task: String,
    rows: usize,
    pub features: Vec<String>,
    pub targets: Vec<String>,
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
    #[serde(default)]
    components: Vec<StoredChoice>,
    #[serde(default)]
    weighed_down: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
struct StoredChoice {
    targets: Vec<String>,
    is_log: bool,
    share: f64,
    kernel: String,
    centers: usize,
    distance: String,
    scale: String,
    tail: String,
    ridge: f64,
    #[serde(default)]
    derivatives: usize,
    gradient_ridge: Option<f64>,
    warped: Vec<String>,
    gaps: Vec<String>,
    periodic: Vec<String>,
    geographic: Option<[String; 2]>,
    lengths: Vec<StoredLength>,
    variogram: Option<StoredVariogram>,
}

#[derive(Serialize, Deserialize)]
struct StoredVariogram {
    coordinates: Vec<String>,
    ranges: Vec<f64>,
    angles: Vec<f64>,
    sill: Vec<f64>,
    nugget: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
struct StoredLength {
    feature: String,
    length: f64,
    is_time: bool,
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
    points: Option<Vec<Vec<f64>>>,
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
    groups: Option<String>,
    new_row: Option<f64>,
}

#[derive(Serialize, Deserialize)]
struct StoredWarning {
    code: String,
    message: String,
}

/// Converts both ways between a struct and its stored form, which have these fields in common. Any
/// after a semicolon are a list of other such structs, and one that may be absent.
macro_rules! stored_as {
    ($live:ident, $stored:ident: $($field:ident),* $(; $list:ident, $optional:ident)?) => {
        impl From<$live> for $stored {
            fn from(live: $live) -> Self {
                Self { $($field: live.$field,)* $($list: live.$list.into_iter().map(Into::into).collect(), $optional: live.$optional.map(Into::into))? }
            }
        }

        impl From<$stored> for $live {
            fn from(stored: $stored) -> Self {
                Self { $($field: stored.$field,)* $($list: stored.$list.into_iter().map(Into::into).collect(), $optional: stored.$optional.map(Into::into))? }
            }
        }
    };
}

stored_as!(Requested, StoredRequest: kernel, centers, width, scale, tail, ridge, penalty, class_weight, seed, shaping, points);
stored_as!(SolverReport, StoredSolver: requested, used, backend, rank, columns, condition, refined, passed_over, iterations, residual);
stored_as!(ComponentReport, StoredChoice: targets, is_log, share, kernel, centers, distance, scale, tail, ridge, derivatives, gradient_ridge, warped, gaps, periodic, geographic; lengths, variogram);
stored_as!(Variogram, StoredVariogram: coordinates, ranges, angles, sill, nugget);
stored_as!(Length, StoredLength: feature, length, is_time);
stored_as!(TrainingFit, StoredTraining: rmse, r2);
stored_as!(HeldOutFit, StoredHeldOut: method, rows, rmse, accuracy, baseline, groups, new_row);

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
            components: report.components.into_iter().map(Into::into).collect(),
            weighed_down: report.weighed_down,
        }
    }
}

impl StoredReport {
    /// For a network with these `links`, whose first component has this `basis`.
    pub fn restore(self, links: &[Link], basis: BasisKind) -> Report {
        let transform = match links.iter().filter(|link| link.log_factor.is_some()).count() {
            0 => "none",
            logs if logs == links.len() => "log",
            _ => "mixed",
        };
        let warning = |StoredWarning { code, message }| Warning::new(&code, message);
        Report {
            task: self.task,
            rows: self.rows,
            features: self.features,
            targets: self.targets,
            kernel: self.kernel,
            centers: self.centers,
            epsilon_range: self.epsilon_range,
            scale: self.scale,
            relevance: self.relevance,
            tail: self.tail,
            ridge: self.ridge,
            penalty: self.penalty,
            normalized: self.normalized,
            requested: self.requested.into(),
            solver: self.solver.into(),
            training: self.training.into(),
            cross_validated: self.cross_validated.map(Into::into),
            warnings: self.warnings.into_iter().map(warning).collect(),
            notes: self.notes,
            components: self.components.into_iter().map(Into::into).collect(),
            weighed_down: self.weighed_down,
            basis: basis.to_string(),
            transform: transform.into(),
            bounds: links.iter().map(finite_bounds).collect(),
        }
    }
}
