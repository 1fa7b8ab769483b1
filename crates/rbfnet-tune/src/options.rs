//! The builder's options for centers, width, scaling, ridge, loss, bounds and search.

use std::fmt::{self, Display};
use std::ops::{RangeFrom, RangeInclusive, RangeToInclusive};
use std::sync::Arc;

use rbfnet_centers::{CenterSelector, WidthRule};
use rbfnet_core::{Error, Matrix, MatrixView, Result, named_options, text};

use crate::Link;

/// Where the centers go. Any [`CenterSelector`] converts into this.
#[derive(Debug, Clone, Default)]
pub struct Centers(pub(crate) CenterChoice);

#[derive(Debug, Clone, Default)]
pub(crate) enum CenterChoice {
    #[default]
    Auto,
    All,
    Given(Matrix),
    Selector(Arc<dyn CenterSelector>),
    Cv,
    Forward(Option<usize>),
    Learn(usize),
}

impl Centers {
    /// Leaves the number and the places to the fit. This is the default.
    pub fn auto() -> Self {
        Self::default()
    }

    /// A center on every distinct row: interpolation with no ridge, smoothing with one.
    pub fn all() -> Self {
        Self(CenterChoice::All)
    }

    /// k-means, with the number of clusters that does best by leave-one-out: a power of two up to
    /// 1,024.
    pub fn cv() -> Self {
        Self(CenterChoice::Cv)
    }

    /// Rows added one at a time, each the one that cuts the error most, which gives small models:
    /// `count` of them, or as many as generalized cross-validation favors.
    pub fn forward(count: Option<usize>) -> Self {
        Self(CenterChoice::Forward(count))
    }

    /// `count` centers that start from k-means, and are then moved to where they cut the error. Each
    /// learns a width of its own too, unless the width is fixed. For at most 1,200 centers.
    pub fn learn(count: usize) -> Self {
        Self(CenterChoice::Learn(count))
    }

    /// Those that were given.
    #[doc(hidden)]
    pub fn points(&self) -> Option<&Matrix> {
        if let CenterChoice::Given(points) = &self.0 { Some(points) } else { None }
    }

    #[doc(hidden)]
    pub fn is_all(&self) -> bool {
        matches!(self.0, CenterChoice::All)
    }

    #[doc(hidden)]
    pub fn is_auto(&self) -> bool {
        matches!(self.0, CenterChoice::Auto)
    }

    /// How many rows the centers are to be chosen on, at least. `None` is every row.
    #[doc(hidden)]
    pub fn sample_rows(&self) -> Option<usize> {
        match &self.0 {
            CenterChoice::All => None,
            CenterChoice::Selector(selector) => Some(selector.sample_size()),
            _ => Some(0),
        }
    }

    /// These centers, a row each, in the data's own units.
    pub fn given<'a>(centers: impl Into<MatrixView<'a>>) -> Self {
        Self(CenterChoice::Given(centers.into().to_matrix()))
    }
}

impl<S: CenterSelector + 'static> From<S> for Centers {
    fn from(selector: S) -> Self {
        Self(CenterChoice::Selector(Arc::new(selector)))
    }
}

impl Display for Centers {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.0 {
            CenterChoice::Auto => f.write_str("auto"),
            CenterChoice::All => f.write_str("all"),
            CenterChoice::Cv => f.write_str("cv"),
            CenterChoice::Forward(None) => f.write_str("forward"),
            CenterChoice::Forward(Some(count)) => write!(f, "forward:{count}"),
            CenterChoice::Learn(count) => write!(f, "learn:{count}"),
            CenterChoice::Given(_) => f.write_str("given"),
            CenterChoice::Selector(selector) => f.write_str(&selector.name()),
        }
    }
}

/// How wide the basis functions are. Any [`WidthRule`] converts into this.
///
/// A number is in the units that [`Scale`] leaves, which by default are then the data's own.
#[derive(Debug, Clone, Default)]
pub struct Width(pub(crate) WidthChoice);

#[derive(Debug, Clone, Default)]
pub(crate) enum WidthChoice {
    #[default]
    Auto,
    Number {
        name: &'static str,
        value: f64,
        epsilon: f64,
    },
    Rule(Arc<dyn WidthRule>),
    Cv,
    Learn,
    LearnCenters,
    LearnFeatures,
    LearnMetric,
}

impl Width {
    /// Leaves the width to the fit. This is the default.
    pub fn auto() -> Self {
        Self::default()
    }

    /// The one width that does best by leave-one-out.
    pub fn cv() -> Self {
        Self(WidthChoice::Cv)
    }

    /// As [`cv`](Self::cv), then improved by alternating between the weights and the width.
    /// Above 1,200 centers, or beyond the fit's limits, a warning says that this was left out.
    pub fn learn() -> Self {
        Self(WidthChoice::Learn)
    }

    /// A width for each center, learnt by that alternation. For at most 1,200 centers.
    pub fn learn_centers() -> Self {
        Self(WidthChoice::LearnCenters)
    }

    /// A scale for each feature, learnt by marginal likelihood and reported as its relevance.
    pub fn learn_features() -> Self {
        Self(WidthChoice::LearnFeatures)
    }

    /// A full matrix in place of those scales, for features that matter in combination.
    pub fn learn_metric() -> Self {
        Self(WidthChoice::LearnMetric)
    }

    #[doc(hidden)]
    pub fn is_learn_metric(&self) -> bool {
        matches!(self.0, WidthChoice::LearnMetric)
    }

    /// Whether it asks for a scale for each feature, or for a full matrix.
    pub(crate) fn names_learnt_scales(&self) -> bool {
        matches!(self.0, WidthChoice::LearnFeatures | WidthChoice::LearnMetric)
    }

    #[doc(hidden)]
    pub fn is_auto(&self) -> bool {
        matches!(self.0, WidthChoice::Auto)
    }

    #[doc(hidden)]
    pub fn is_number(&self) -> bool {
        matches!(self.0, WidthChoice::Number { .. })
    }

    /// Whether the widths follow from the centers, so that those cannot be grown around them.
    pub(crate) fn needs_centers(&self) -> bool {
        matches!(self.0, WidthChoice::Rule(_) | WidthChoice::Learn | WidthChoice::LearnCenters)
    }

    /// The factor on the distance, as in SciPy: `phi(epsilon * r)`. For any kernel.
    pub fn epsilon(epsilon: f64) -> Self {
        Self::number("epsilon", epsilon, epsilon)
    }

    /// The Gaussian `exp(-r² / (2 sigma²))`.
    pub fn sigma(sigma: f64) -> Self {
        Self::number("sigma", sigma, std::f64::consts::FRAC_1_SQRT_2 / sigma)
    }

    /// The Gaussian `exp(-alpha r²)`. scikit-learn calls it gamma.
    #[doc(alias = "gamma")]
    pub fn alpha(alpha: f64) -> Self {
        Self::number("alpha", alpha, alpha.sqrt())
    }

    /// The Gaussian that falls to one half at `r = spread`, as in MATLAB.
    pub fn spread(spread: f64) -> Self {
        Self::number("spread", spread, std::f64::consts::LN_2.sqrt() / spread)
    }

    fn number(name: &'static str, value: f64, epsilon: f64) -> Self {
        Self(WidthChoice::Number { name, value, epsilon })
    }

    /// Fails on a number that is no width, or that is not one of this kernel.
    #[doc(hidden)]
    pub fn check(&self, is_gaussian: bool) -> Result<()> {
        match self.0 {
            WidthChoice::Number { name, value, .. } if !(value > 0.0 && value.is_finite()) => Err(
                Error::invalid("width", format!("{name} must be positive and finite, not {value}")),
            ),
            WidthChoice::Number { name, .. } if name != "epsilon" && !is_gaussian => {
                Err(Error::invalid(
                    "width",
                    format!("{name} belongs to the Gaussian; other kernels take epsilon"),
                ))
            }
            _ => Ok(()),
        }
    }
}

impl<R: WidthRule + 'static> From<R> for Width {
    fn from(rule: R) -> Self {
        Self(WidthChoice::Rule(Arc::new(rule)))
    }
}

impl Display for Width {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.0 {
            WidthChoice::Auto => f.write_str("auto"),
            WidthChoice::Number { name, value, .. } => write!(f, "{name} {}", text::short(*value)),
            WidthChoice::Cv => f.write_str("cv"),
            WidthChoice::Learn => f.write_str("learn"),
            WidthChoice::LearnCenters => f.write_str("learn-centers"),
            WidthChoice::LearnFeatures => f.write_str("learn-features"),
            WidthChoice::LearnMetric => f.write_str("learn-metric"),
            WidthChoice::Rule(rule) => f.write_str(&rule.name()),
        }
    }
}

named_options! {
    /// How the features are scaled before distances are measured.
    Scale, "scale" {
        /// `Standard`, unless the width is given as a number or the kernel has no width. With the
        /// width left to the fit, scaling by range and learnt scales are tried too.
        Auto = "auto",
        /// Each numeric feature is divided by its standard deviation.
        Standard = "standard",
        /// Distances are in the data's own units.
        None = "none",
    }
}

named_options! {
    /// How much a fit tries.
    Search, "search" {
        /// `Wide` if the kernel, the centers and the width are all left open, and `Plain` otherwise.
        Auto = "auto",
        /// Kernels, widths, ridges and a scale for each feature. Unless an option asks for more, the
        /// result is a plain network.
        Plain = "plain",
        /// Also seasons, the sphere, warps, the log of the target, the Manhattan distance, a full metric,
        /// and a blend of up to three of those fits.
        Wide = "wide",
    }
}

named_options! {
    /// What a fit makes small.
    Loss, "loss" {
        /// The squared error. If the ridge is left open, rows with wild targets do not count in it.
        Auto = "auto",
        /// The squared error of all rows.
        Squared = "squared",
        /// As `Auto` with any ridge, and only linear beyond four standard deviations.
        Huber = "huber",
    }
}

/// The factor on the penalty. A number converts into this.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub enum Ridge {
    /// Chosen by the fit.
    #[default]
    Auto,
    /// This value, zero or more, with no factor for the number of rows.
    Fixed(f64),
}

impl From<f64> for Ridge {
    fn from(value: f64) -> Self {
        Self::Fixed(value)
    }
}

impl Display for Ridge {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Auto => f.write_str("auto"),
            Self::Fixed(value) => f.write_str(&text::short(*value)),
        }
    }
}

impl std::str::FromStr for Ridge {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        if word == "auto" {
            return Ok(Self::Auto);
        }
        let invalid = |_| Error::invalid("ridge", format!("{word:?} is neither auto nor a number"));
        word.parse().map(Self::Fixed).map_err(invalid)
    }
}

/// What the targets can be. Predictions, intervals and exports stay within it. The ranges `low..=high`,
/// `low..` and `..=high` convert into this.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub enum Bounds {
    /// A wide search takes an end of a target's range for a bound if the rows pile up there.
    #[default]
    Auto,
    /// Anything.
    None,
    /// From the first number to the second. An open end is infinite.
    Between(f64, f64),
}

impl Bounds {
    /// Those that were given.
    #[doc(hidden)]
    pub fn ends(self) -> [f64; 2] {
        if let Self::Between(low, high) = self { [low, high] } else { Link::UNBOUNDED }
    }
}

impl From<RangeInclusive<f64>> for Bounds {
    fn from(range: RangeInclusive<f64>) -> Self {
        Self::Between(*range.start(), *range.end())
    }
}

impl From<RangeFrom<f64>> for Bounds {
    fn from(range: RangeFrom<f64>) -> Self {
        Self::Between(range.start, f64::INFINITY)
    }
}

impl From<RangeToInclusive<f64>> for Bounds {
    fn from(range: RangeToInclusive<f64>) -> Self {
        Self::Between(f64::NEG_INFINITY, range.end)
    }
}

impl Display for Bounds {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let end = |end: &f64| if end.is_infinite() { String::new() } else { end.to_string() };
        match self {
            Self::Auto => f.write_str("auto"),
            Self::None => f.write_str("none"),
            Self::Between(low, high) => write!(f, "{}:{}", end(low), end(high)),
        }
    }
}

impl std::str::FromStr for Bounds {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let end = |end: &str, open: f64| if end.is_empty() { Some(open) } else { end.parse().ok() };
        let between = |(low, high): (&str, &str)| {
            Some(Self::Between(
                end(low.trim(), f64::NEG_INFINITY)?,
                end(high.trim(), f64::INFINITY)?,
            ))
        };
        let reason = || format!("{text:?} is not auto, none or LOW:HIGH, as in 0:1 or 0:");
        match text {
            "auto" => Ok(Self::Auto),
            "none" => Ok(Self::None),
            _ => text
                .split_once(':')
                .and_then(between)
                .ok_or_else(|| Error::invalid("bounds", reason())),
        }
    }
}
