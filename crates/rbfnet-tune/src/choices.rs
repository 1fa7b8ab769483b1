//! The options that a search works under, and what they leave open.

use std::sync::Arc;

use rbfnet_core::Sites;
use rbfnet_data::Sample;
use rbfnet_design::{Structure, Summation};
use rbfnet_kernels::Kernel;

use crate::options::{CenterChoice, WidthChoice};
use crate::{Centers, LearntWarp, Ridge, Scale, Width};

const DEFAULT_BUDGET: f64 = 60.0;

/// The options that decide the basis and the ridge.
#[doc(hidden)]
#[derive(Debug, Clone, Default)]
pub struct Choices {
    pub kernel: Option<Arc<dyn Kernel>>,
    pub centers: Centers,
    pub width: Width,
    pub scale: Scale,
    pub structure: Structure,
    pub ridge: Option<Ridge>,
    pub summation: Summation,
    pub seed: u64,
    /// In seconds.
    pub budget: Option<f64>,
    /// Whether to cross-validate even if nothing is left to choose.
    pub estimate_error: bool,
    /// Whether `--centers auto` must do without the very many centers that only iteration can solve.
    pub avoids_iteration: bool,
    /// For a candidate of the wide search, which has a definite kernel and an open width.
    pub learnt_warp: Option<LearntWarp>,
}

impl Choices {
    /// The budget.
    pub fn seconds(&self) -> f64 {
        self.budget.unwrap_or(DEFAULT_BUDGET)
    }

    pub fn fixed_ridge(&self) -> Option<f64> {
        if let Some(Ridge::Fixed(ridge)) = self.ridge { Some(ridge) } else { None }
    }

    /// The sites that get a center if all do. A search's ridge was chosen with near-repeats as one,
    /// and may be too small for the differences between them.
    pub fn all_sites<'a>(&self, sample: &'a Sample) -> &'a Sites {
        if self.fixed_ridge().is_some() { sample.distinct_sites() } else { sample.merged_sites() }
    }

    /// Whether the targets decide the width, and perhaps the kernel and the scales with it.
    pub(crate) fn has_open_shape(&self) -> bool {
        match self.width.0 {
            WidthChoice::Number { .. } | WidthChoice::Rule(_) => false,
            WidthChoice::LearnFeatures | WidthChoice::LearnMetric => true,
            _ => self.kernel.as_ref().is_none_or(|kernel| !kernel.is_scale_free()),
        }
    }

    /// Whether they decide that, or the centers.
    pub(crate) fn has_open_basis(&self) -> bool {
        self.has_open_shape()
            || matches!(
                self.centers.0,
                CenterChoice::Auto
                    | CenterChoice::Cv
                    | CenterChoice::Forward(_)
                    | CenterChoice::Learn(_)
            )
    }

    /// Whether the fit needs left-out residuals: to choose, to calibrate or to report them.
    pub(crate) fn needs_validation(&self, sample: &Sample) -> bool {
        self.has_open_basis()
            || self.fixed_ridge().is_none()
            || sample.classes.is_some()
            || sample.has_log_targets
            || self.estimate_error
    }
}
