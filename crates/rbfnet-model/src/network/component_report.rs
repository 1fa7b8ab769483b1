//! What a fit chose for one component, for people and for scripts.

use std::fmt::{self, Display};

use rbfnet_core::text::{self, short, some_of};
use rbfnet_data::date::DAY;
use serde::{Deserialize, Serialize};

use crate::Variogram;

/// What a fit chose for one [`Component`](crate::Component). It prints as one line.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ComponentReport {
    /// The targets that it adds to, or none if it adds to all.
    pub targets: Vec<String>,
    /// Whether it adds to their logarithms.
    pub is_log: bool,
    /// Its part in a blend. The shares of each target sum to one.
    pub share: f64,
    /// The kernel, with any parameters.
    pub kernel: String,
    /// The number of centers.
    pub centers: usize,
    /// `euclidean` or `manhattan`.
    pub distance: String,
    /// As [`Report::scale`](crate::Report::scale).
    pub scale: String,
    /// The tail's degree, by name.
    pub tail: String,
    /// The factor on the penalty.
    pub ridge: f64,
    /// How many derivatives it was fitted to.
    #[serde(default)]
    pub derivatives: usize,
    /// What the ridge is to a value, this is to a derivative times its feature's standard deviation.
    pub gradient_ridge: Option<f64>,
    /// The features that are stretched unevenly before distances are measured.
    pub warped: Vec<String>,
    /// The numeric features for which it matters whether a value is missing.
    pub gaps: Vec<String>,
    /// Each feature that repeats with its period, as `--periodic` takes them.
    pub periodic: Vec<String>,
    /// The longitude and the latitude, if they are on a sphere.
    pub geographic: Option<[String; 2]>,
    /// Of the numeric features, with the one that the target changes fastest with first. There are none
    /// if the kernel has no width, or if each center has its own.
    pub lengths: Vec<Length>,
    /// If the features have coordinates, and the kernel is a covariance of one width.
    pub variogram: Option<Variogram>,
}

/// The step along a feature over which a basis function falls as its kernel does from 0 to 1.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Length {
    /// Its name, and for a circle its period.
    pub feature: String,
    /// In the feature's own units. For a warped feature it holds around the middle of its values.
    pub length: f64,
    /// Whether the feature holds dates, so that the length is in seconds.
    pub is_time: bool,
}

impl Display for Length {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (length, unit) = match self.length {
            days if self.is_time && days >= DAY => (days / DAY, " days"),
            hours if self.is_time => (hours / 3600.0, " hours"),
            own => (own, ""),
        };
        let rounded = format!("{length:.2e}").parse().unwrap_or(length);
        write!(f, "{} {}{unit}", self.feature, short(rounded))
    }
}

pub(crate) const TREND_ALONE: &str = "a linear trend alone";

impl ComponentReport {
    /// Whether its tail is all of it. It then has one center, whose weight is next to nothing.
    pub(crate) fn is_trend_alone(&self) -> bool {
        self.scale == "trend-alone"
    }

    /// The derivatives that it was fitted to, if any.
    pub(crate) fn gradients(&self) -> Option<String> {
        let ridge = short(self.gradient_ridge?);
        Some(format!("{}, with a ridge of {ridge}", text::count(self.derivatives, "derivative")))
    }

    /// All that makes it more than a plain network, each in a few words.
    pub(crate) fn shape(&self) -> Vec<String> {
        let listed = |what: &str, all: &[String]| {
            (!all.is_empty()).then(|| format!("{what} {}", some_of(all)))
        };
        let shapes = [
            listed("seasons", &self.periodic),
            listed("what a gap means in", &self.gaps),
            self.geographic
                .as_ref()
                .map(|[longitude, latitude]| format!("{longitude} and {latitude} on a sphere")),
            (self.distance == "manhattan").then(|| "the Manhattan distance".into()),
            (self.scale == "learned-metric" && self.variogram.is_none())
                .then(|| "features mixed by a full metric".into()),
            match self.warped.len() {
                ..=3 => listed("warps of", &self.warped),
                many => Some(format!("warps of {many} features")),
            },
        ];
        shapes.into_iter().flatten().collect()
    }
}

impl Display for ComponentReport {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let what = match self.is_trend_alone() {
            true => TREND_ALONE.into(),
            false => format!("{} of {}", text::count(self.centers, "center"), self.kernel),
        };
        let whose = match (&self.targets[..], self.is_log) {
            ([], _) => String::new(),
            (targets, false) => format!(" of {}", some_of(targets)),
            (targets, true) => format!(" of the logarithm of {}", some_of(targets)),
        };
        let mut parts = vec![format!("{:.0}%{whose}: {what}", 100.0 * self.share)];
        parts.extend(self.gradients());
        parts.extend(self.shape());
        parts.extend(
            (self.tail != "constant" && !self.is_trend_alone())
                .then(|| format!("tail {}", self.tail)),
        );
        let first = &self.lengths[..self.lengths.len().min(3)];
        parts.extend(
            (!first.is_empty())
                .then(|| format!("lengths {}", text::first_of(first, self.lengths.len()))),
        );
        f.write_str(&text::printable(&parts.join("; ")))
    }
}
