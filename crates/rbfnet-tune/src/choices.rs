//! The options that a search works under, and what they leave open.

use std::sync::Arc;

use rbfnet_core::{Distance, Error, Result, Sites};
use rbfnet_data::{Sample, Shaping, Transform};
use rbfnet_design::{Penalty, Structure, Summation, Tail};
use rbfnet_kernels::{Definiteness, Kernel};

use crate::options::{CenterChoice, WidthChoice};
use crate::{Bounds, Centers, Loss, Ridge, Scale, Search, Width};

const DEFAULT_BUDGET: f64 = 60.0;

/// The options that decide the model. One that is `None` was left open.
#[doc(hidden)]
#[derive(Debug, Clone, Default)]
pub struct Choices {
    pub kernel: Option<Arc<dyn Kernel>>,
    pub centers: Centers,
    pub width: Width,
    pub scale: Scale,
    pub shaping: Shaping,
    pub distance: Option<Distance>,
    pub tail: Tail,
    pub penalty: Penalty,
    pub normalized: bool,
    pub ridge: Option<Ridge>,
    pub loss: Loss,
    pub bounds: Bounds,
    pub search: Search,
    pub summation: Summation,
    pub seed: u64,
    /// In seconds.
    pub budget: Option<f64>,
    /// Whether to cross-validate even if nothing is left to choose.
    pub estimate_error: bool,
}

impl Choices {
    /// The budget.
    pub fn seconds(&self) -> f64 {
        self.budget.unwrap_or(DEFAULT_BUDGET)
    }

    pub fn fixed_ridge(&self) -> Option<f64> {
        if let Some(Ridge::Fixed(ridge)) = self.ridge { Some(ridge) } else { None }
    }

    /// The form of the problem, before a search changes its tail or its distance.
    pub fn structure(&self) -> Structure {
        let Self { tail, penalty, normalized, distance, .. } = *self;
        Structure { tail, penalty, normalized, distance: distance.unwrap_or_default() }
    }

    /// The sites that get a center if all do. A search's ridge was chosen with near-repeats as one,
    /// and may be too small for the differences between them.
    pub fn all_sites<'a>(&self, sample: &'a Sample) -> &'a Sites {
        if self.fixed_ridge().is_some() { sample.distinct_sites() } else { sample.merged_sites() }
    }

    /// Whether the model may be more than a plain network where no option asks for that.
    pub fn is_wide(&self) -> bool {
        match self.search {
            Search::Auto => self.kernel.is_none() && self.centers.is_auto() && self.width.is_auto(),
            search => search == Search::Wide,
        }
    }

    /// Whether there is a width to search for.
    pub(crate) fn has_open_width(&self) -> bool {
        !matches!(self.width.0, WidthChoice::Number { .. } | WidthChoice::Rule(_))
            && self.kernel.as_ref().is_none_or(|kernel| !kernel.is_scale_free())
    }

    /// Whether the search may choose among metrics.
    pub(crate) fn has_open_metric(&self) -> bool {
        self.scale == Scale::Auto && self.width.is_auto() && self.has_open_width()
    }

    /// Whether likelihood has anything to learn or to compare.
    pub(crate) fn needs_race(&self) -> bool {
        let is_learnt = self.width.is_auto() && self.has_open_width();
        is_learnt || self.width.names_learnt_scales() || self.is_wide()
    }

    /// Whether the kernel is a covariance, as a likelihood needs.
    pub(crate) fn has_covariance(&self) -> bool {
        self.kernel.as_ref().is_none_or(|kernel| kernel.definiteness() == Definiteness::Positive)
    }

    /// Whether the model with a center on every site is the Gaussian process that the race learns.
    pub(crate) fn is_process(&self) -> bool {
        (self.width.is_auto() || self.width.names_learnt_scales())
            && self.has_open_width()
            && self.has_covariance()
            && !self.normalized
            && self.penalty != Penalty::Weights
    }

    /// Whether the targets decide more than the ridge.
    pub(crate) fn has_open_basis(&self) -> bool {
        use CenterChoice::{Auto, Cv, Forward, Learn};
        self.needs_race()
            || self.has_open_width()
            || matches!(self.centers.0, Auto | Cv | Forward(_) | Learn(_))
    }

    /// Whether the fit needs left-out residuals: to choose, to calibrate or to report them.
    pub(crate) fn needs_validation(&self, sample: &Sample) -> bool {
        self.has_open_basis()
            || self.fixed_ridge().is_none()
            || sample.classes.is_some()
            || self.shaping.transform == Some(Transform::Log)
            || self.loss == Loss::Huber
            || self.estimate_error
    }

    /// Fails on options that do not suit the targets of the `sample`.
    pub(crate) fn check_task(&self, sample: &Sample) -> Result<()> {
        let is_log = self.shaping.transform == Some(Transform::Log);
        match sample.classes {
            Some(_) if is_log => {
                Err(Error::invalid("transform", "log is for regression, not for classes"))
            }
            Some(_) if self.loss == Loss::Huber => {
                Err(Error::invalid("loss", "huber is for regression, not for classes"))
            }
            Some(_) if matches!(self.bounds, Bounds::Between(..)) => {
                Err(Error::invalid("bounds", "they are for regression, not for classes"))
            }
            None if is_log => sample.block().transform(Transform::Log),
            _ => Ok(()),
        }
    }
}
