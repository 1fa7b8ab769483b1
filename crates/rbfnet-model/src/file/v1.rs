//! Version 1 of the model file, which holds a plain network. It is read and written by way of version 2.

use rbfnet_core::Result;
use serde::{Deserialize, Serialize};

use super::parts::*;
use super::v1_report::StoredReport;
use super::v2;

pub(super) const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct File {
    format: String,
    version: u64,
    features: Vec<StoredFeature>,
    classes: Option<StoredClasses>,
    kernel: StoredKernel,
    distance: String,
    normalized: bool,
    scale: StoredScaling,
    centers: Rows,
    epsilon: Vec<f64>,
    weights: Rows,
    tail: StoredTail,
    coverage: StoredCoverage,
    uncertainty: Option<StoredUncertainty>,
    report: StoredReport,
}

impl File {
    /// The `file` must hold a plain network.
    pub fn of_plain(mut file: v2::File) -> Self {
        let only = file.components.swap_remove(0);
        Self {
            format: file.format,
            version: VERSION,
            features: file.features,
            classes: file.classes,
            kernel: only.kernel,
            distance: only.distance,
            normalized: only.normalized,
            scale: only.scale,
            centers: only.centers,
            epsilon: only.epsilon,
            weights: only.weights,
            tail: only.tail,
            coverage: file.coverage,
            uncertainty: file.uncertainty,
            report: file.report,
        }
    }

    pub fn migrate(self) -> Result<v2::File> {
        require(self.distance == "euclidean", "distance", "only euclidean is known")?;
        let only = v2::StoredComponent {
            embedding: Vec::new(),
            kernel: self.kernel,
            distance: self.distance,
            normalized: self.normalized,
            scale: self.scale,
            mixing: None,
            centers: self.centers,
            epsilon: self.epsilon,
            weights: self.weights,
            tail: self.tail,
        };
        let ends = self.coverage.min.iter().zip(&self.coverage.max);
        Ok(v2::File {
            format: self.format,
            version: v2::VERSION,
            features: self.features,
            classes: self.classes,
            ranges: ends.map(|(&min, &max)| [min, max]).collect(),
            transform: v2::StoredTransform::None,
            components: vec![only],
            coverage: self.coverage,
            uncertainty: self.uncertainty,
            report: self.report,
        })
    }
}
