//! The options of a fit.

use std::collections::BTreeMap;
use std::sync::Arc;

use rbfnet_backends::default_backend;
use rbfnet_core::{Backend, Column, Data, Distance, Error, Monitor, Result};
use rbfnet_data::{
    Anisotropy, Batches, ClassWeight, Dataset, Holdout, Labels, Period, Shaping, Transform, Warp,
};
use rbfnet_design::{BasisKind, Penalty, Summation, Tail, is_gaussian};
use rbfnet_kernels::{Gaussian, Kernel, Matern12, can_be_negative};
use rbfnet_solvers::{Algebra, Auto, DEFAULT_MEMORY, DEFAULT_TOLERANCE, Solver};
use rbfnet_tune::{Bounds, Centers, Choices, Loss, Ridge, Scale, Search, Width};

use crate::Network;

/// Describes a network, and fits it. [`Network::builder`] makes one.
///
/// Whatever is set stays as set, and the fit chooses the rest. A builder can fit any number of
/// times; the same data, options and seed give the same model.
///
/// ```
/// use rbfnet::{Network, kernels::Matern52, solvers::Qr};
///
/// let x = Vec::from_iter((0..40).map(|i| f64::from(i) / 8.0));
/// let y = Vec::from_iter(x.iter().map(|x| x.sin()));
///
/// // The kernel and the solver are fixed. The fit chooses the centers, the width and the ridge.
/// let model = Network::builder().kernel(Matern52).solver(Qr::default()).fit(&x, &y)?;
/// assert_eq!(model.report().kernel, "matern52");
/// # Ok::<(), rbfnet::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Builder {
    pub(crate) choices: Choices,
    pub(crate) class_weight: ClassWeight,
    pub(crate) labels: Labels,
    pub(crate) solver: Option<Arc<dyn Solver>>,
    pub(crate) backend: Option<Arc<dyn Backend>>,
    /// Only a comparison takes more than one.
    pub(crate) bases: Vec<BasisKind>,
    pub(crate) refine: bool,
    pub(crate) uncertainty: bool,
    pub(crate) file_habits: BTreeMap<String, String>,

    tolerance: Option<f64>,
    memory: Option<u64>,
    monitor: Monitor,
}

impl Builder {
    /// The radial basis function. Once a width is set, the default is the Gaussian.
    pub fn kernel(mut self, kernel: impl Kernel + 'static) -> Self {
        self.choices.kernel = Some(Arc::new(kernel));
        self
    }

    /// Where the centers go: a selector such as `KMeans::new(40)`, or see [`Centers`].
    pub fn centers(mut self, centers: impl Into<Centers>) -> Self {
        self.choices.centers = centers.into();
        self
    }

    /// How wide the basis functions are: a rule such as `Spacing`, or see [`Width`].
    pub fn width(mut self, width: impl Into<Width>) -> Self {
        self.choices.width = width.into();
        self
    }

    /// How the features are scaled before distances are measured.
    pub fn scale(mut self, scale: Scale) -> Self {
        self.choices.scale = scale;
        self
    }

    /// How each numeric feature is stretched before distances are measured.
    pub fn warp(mut self, warp: Warp) -> Self {
        self.choices.shaping.warp = Some(warp);
        self
    }

    /// Makes a feature repeat with this period, which for dates is in seconds. Call it again for another
    /// feature, or for another period of the same. A named tail still sees the feature as it is. Whole
    /// twelfths of 365.2425 days are months of the calendar.
    pub fn periodic(mut self, feature: &str, period: f64) -> Self {
        self.choices.shaping.periods.get_or_insert_default().push(Period {
            column: feature.into(),
            length: period,
            text: None,
        });
        self
    }

    /// Takes two features as degrees on a sphere.
    pub fn geographic(mut self, longitude: &str, latitude: &str) -> Self {
        self.choices.shaping.sphere = Some(vec![longitude.into(), latitude.into()]);
        self
    }

    /// Fixes the directions and the ratios of a map's ranges, but not their size. The coordinates are found by their
    /// names, or else are the only numeric features, in the order east, north and up.
    pub fn anisotropy(mut self, anisotropy: Anisotropy) -> Self {
        self.choices.shaping.anisotropy = Some(anisotropy);
        self
    }

    /// Rules out the seasons that a wide search would try, as `--periodic none` does.
    pub fn not_periodic(mut self) -> Self {
        self.choices.shaping.periods = Some(Vec::new());
        self
    }

    /// Rules out the sphere that a wide search would try, as `--geographic none` does.
    pub fn not_geographic(mut self) -> Self {
        self.choices.shaping.sphere = Some(Vec::new());
        self
    }

    /// How differences add up to a distance. Under Manhattan, the default kernel is Matern 1/2.
    pub fn distance(mut self, distance: Distance) -> Self {
        self.choices.distance = Some(distance);
        self
    }

    /// What the network is fitted to. For regression only.
    pub fn transform(mut self, transform: Transform) -> Self {
        self.choices.shaping.transform = Some(transform);
        self
    }

    /// What the fit makes small. Huber's loss is for regression only.
    pub fn loss(mut self, loss: Loss) -> Self {
        self.choices.loss = loss;
        self
    }

    /// What the targets can be, such as `0.0..=1.0` or `0.0..`. For regression only.
    pub fn bounds(mut self, bounds: impl Into<Bounds>) -> Self {
        self.choices.bounds = bounds.into();
        self
    }

    /// How much the fit tries. A wide search keeps whatever is set.
    pub fn search(mut self, search: Search) -> Self {
        self.choices.search = search;
        self
    }

    /// The polynomial added to the basis functions.
    pub fn tail(mut self, tail: Tail) -> Self {
        self.choices.tail = tail;
        self
    }

    /// The factor on the penalty: a number, or [`Ridge::Auto`], which is the default.
    pub fn ridge(mut self, ridge: impl Into<Ridge>) -> Self {
        self.choices.ridge = Some(ridge.into());
        self
    }

    /// What the ridge multiplies.
    pub fn penalty(mut self, penalty: Penalty) -> Self {
        self.choices.penalty = penalty;
        self
    }

    /// Whether the activations of a row are divided by their sum. They then span a constant, so the
    /// tail leaves that out. The kernel must never be negative.
    pub fn normalized(mut self, normalized: bool) -> Self {
        self.choices.normalized = normalized;
        self
    }

    /// How classes become numbers to fit.
    pub fn labels(self, labels: Labels) -> Self {
        Self { labels, ..self }
    }

    /// How much each class counts.
    pub fn class_weight(self, class_weight: ClassWeight) -> Self {
        Self { class_weight, ..self }
    }

    /// About how long, in seconds on two cores, a fit may spend on its searches; 60 by
    /// default. It is counted in arithmetic, not by a clock, so fits stay repeatable.
    pub fn budget(mut self, seconds: f64) -> Self {
        self.choices.budget = Some(seconds);
        self
    }

    /// The least-squares method. One that is named is used, or the fit fails with the cause.
    pub fn solver(self, solver: impl Solver + 'static) -> Self {
        Self { solver: Some(Arc::new(solver)), ..self }
    }

    /// The functions in which Gaussians are solved for. [`BasisKind::Stable`] makes the kernel Gaussian and the
    /// ridge 0, where those are left open.
    pub fn basis(self, basis: BasisKind) -> Self {
        Self { bases: vec![basis], ..self }
    }

    /// For an iterative solver: the largest residual of the equations, as a share of the target's
    /// range; 1e-6 by default.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance: Some(tolerance), ..self }
    }

    /// How an iterative solver, and then the network, add up the basis functions.
    pub fn summation(mut self, summation: Summation) -> Self {
        self.choices.summation = summation;
        self
    }

    /// The linear algebra library. The default is the first compiled of faer, nalgebra and LAPACK.
    pub fn backend(self, backend: impl Backend + 'static) -> Self {
        Self { backend: Some(Arc::new(backend)), ..self }
    }

    /// Whether to bring the weights to full precision by further passes over the rows, with
    /// residuals in double-double arithmetic.
    pub fn refine(self, refine: bool) -> Self {
        Self { refine, ..self }
    }

    /// Whether to keep what [`Network::std`] and [`Network::interval`] need, and the [`Network::runs`]. For
    /// regression only.
    pub fn uncertainty(self, uncertainty: bool) -> Self {
        Self { uncertainty, ..self }
    }

    /// Whether to measure [`Report::cross_validated`](crate::Report::cross_validated) even if the fit
    /// has nothing to choose by it. That takes up to a few seconds, and changes no weight.
    pub fn estimate_error(mut self, estimate: bool) -> Self {
        self.choices.estimate_error = estimate;
        self
    }

    /// The seed of every random choice; 0 by default.
    pub fn seed(mut self, seed: u64) -> Self {
        self.choices.seed = seed;
        self
    }

    /// The bytes that the fit may take; 4 GiB by default. A fit that would need more is
    /// refused before it allocates them.
    pub fn memory(self, bytes: u64) -> Self {
        Self { memory: Some(bytes), ..self }
    }

    /// Who is told of progress, and can cancel the fit.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Fits numeric targets, a column each. Of several, one is NaN in a row that lacks it, and each is fitted to
    /// all rows that have it.
    pub fn fit<'a>(
        &self,
        features: impl Into<Data<'a>>,
        targets: impl Into<Data<'a>>,
    ) -> Result<Network> {
        self.fit_dataset(&Dataset::regression(features, targets))
    }

    /// Fits classes, given a label for each row.
    pub fn fit_classes<'a>(
        &self,
        features: impl Into<Data<'a>>,
        labels: impl IntoIterator<Item: ToString>,
    ) -> Result<Network> {
        let labels = Column::text("class", labels.into_iter().map(|label| label.to_string()));
        self.fit_dataset(&Dataset::classification(features.into(), &labels))
    }

    /// Fits a [`Dataset`], which can carry sample weights.
    pub fn fit_dataset(&self, dataset: &Dataset) -> Result<Network> {
        self.fit_batches(dataset)
    }

    /// Fits rows that come in [`Batches`], and need not fit in memory together. They are read once
    /// for a sample and once for each component's weights, and again if the solver, refinement or the
    /// training error of a blend needs it.
    pub fn fit_batches(&self, batches: &(impl Batches + ?Sized)) -> Result<Network> {
        self.check()?;
        self.chosen_basis()?;
        let network = crate::fit::fit(&self.suited_to_basis(), &batches, None)?;
        let network = Network { runs: network.read_runs(&batches)?, ..network };
        Ok(Network { footprint: network.read_footprint(&batches)?, ..network })
    }

    /// Fails on options that cannot work with any data. Every fit starts with this.
    pub fn check(&self) -> Result<()> {
        let is_manhattan = self.choices.distance == Some(Distance::Manhattan);
        let usual: &dyn Kernel = if is_manhattan { &Matern12 } else { &Gaussian };
        let kernel = self.choices.kernel.as_deref().unwrap_or(usual);
        if is_manhattan && !kernel.is_definite_under_manhattan() {
            let name = kernel.name();
            let reason = format!(
                "{name} is not definite under the Manhattan distance; use matern12 or linear"
            );
            return Err(Error::invalid("kernel", reason));
        }
        self.choices.width.check(is_gaussian(kernel))?;
        self.check_basis()?;
        if let Some(anisotropy) = &self.choices.shaping.anisotropy {
            anisotropy.check()?;
            if self.choices.width.is_learn_metric() || self.choices.scale == Scale::Standard {
                let reason = "it fixes the scales of the coordinates, which learn-metric and a standard scale would change";
                return Err(Error::invalid("anisotropy", reason));
            }
        }
        if let Some(Ridge::Fixed(ridge)) = self.choices.ridge
            && !(ridge >= 0.0 && ridge.is_finite())
        {
            return Err(Error::invalid(
                "ridge",
                format!("it must be finite and not negative, not {ridge}"),
            ));
        }
        let [low, high] = self.choices.bounds.ends();
        if low.partial_cmp(&high).is_none_or(|order| order.is_ge()) {
            let reason = format!("the lower one, {low}, must lie below the upper one, {high}");
            return Err(Error::invalid("bounds", reason));
        }
        if self.choices.budget.is_some_and(|seconds| seconds.is_nan() || seconds < 0.0) {
            return Err(Error::invalid("budget", "it must be zero or more seconds"));
        }
        if let Some(tolerance) = self.tolerance.filter(|share| !(f64::EPSILON..1.0).contains(share))
        {
            let reason = format!("it must lie between 2.3e-16 and 1, not {tolerance}");
            return Err(Error::invalid("tolerance", reason));
        }
        if self.choices.normalized && can_be_negative(kernel) {
            let reason = format!(
                "{} can be negative, so a network of it cannot be normalized",
                kernel.name()
            );
            return Err(Error::invalid("kernel", reason));
        }
        Ok(())
    }

    /// Sets a `share` of the rows aside: the `last` ones, or else some by the seed of the fit.
    #[doc(hidden)]
    pub fn hold_out<'a>(
        &self,
        batches: &'a dyn Batches,
        share: f64,
        last: bool,
    ) -> Result<Holdout<'a>> {
        Holdout::new(batches, share, (!last).then_some(self.choices.seed))
    }

    /// Those options that were given of the ones that decide whether the network is plain, and of the loss.
    pub(crate) fn shaping_options(&self) -> BTreeMap<String, String> {
        let Choices { shaping, distance, loss, bounds, search, .. } = &self.choices;
        let Shaping { warp, periods, sphere, transform, anisotropy } = shaping;
        let listed = |all: Vec<String>| if all.is_empty() { "none".into() } else { all.join(",") };
        let given = [
            ("warp", warp.map(|warp| warp.to_string())),
            (
                "periodic",
                periods.as_ref().map(|all| listed(all.iter().map(Period::to_string).collect())),
            ),
            ("geographic", sphere.clone().map(listed)),
            ("anisotropy", anisotropy.as_ref().map(Anisotropy::to_string)),
            ("distance", distance.map(|distance| distance.to_string())),
            ("transform", transform.map(|transform| transform.to_string())),
            ("loss", (*loss != Loss::Auto).then(|| loss.to_string())),
            ("bounds", (*bounds != Bounds::Auto).then(|| bounds.to_string())),
            ("search", (*search != Search::Auto).then(|| search.to_string())),
        ];
        given.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect()
    }

    /// Lowers the memory to what the process can be given, as under `ulimit -v`. A failed allocation would end it.
    #[doc(hidden)]
    pub fn within_available_memory(self) -> Self {
        // The reservation is never touched, so it costs no pages. A fit may pass its limit by a quarter.
        let is_available = |&bytes: &u64| {
            let mut probe = Vec::<u8>::new();
            let bytes = usize::try_from(bytes.saturating_add(bytes / 4)).unwrap_or(usize::MAX);
            std::hint::black_box(&mut probe).try_reserve_exact(bytes).is_ok()
        };
        let wanted = self.memory.unwrap_or(DEFAULT_MEMORY);
        let mut ever_less = std::iter::successors(Some(wanted), |bytes| Some(bytes / 4 * 3));
        match ever_less.find(is_available) {
            Some(bytes) if bytes < wanted => self.memory(bytes),
            _ => self,
        }
    }

    /// What the command was told about the file of the rows, which the model keeps for later files.
    #[doc(hidden)]
    pub fn file_habits(self, file_habits: BTreeMap<String, String>) -> Self {
        Self { file_habits, ..self }
    }

    pub(crate) fn algebra(&self) -> Result<Algebra> {
        Ok(Algebra {
            backend: self.backend.clone().map_or_else(default_backend, Ok)?,
            monitor: self.monitor.clone(),
            memory: self.memory.unwrap_or(DEFAULT_MEMORY),
            tolerance: self.tolerance.unwrap_or(DEFAULT_TOLERANCE),
        })
    }

    pub(crate) fn chosen_solver(&self) -> Arc<dyn Solver> {
        self.solver.clone().unwrap_or_else(|| Arc::new(Auto::default()))
    }
}

impl Network {
    /// Starts to describe a network.
    pub fn builder() -> Builder {
        Builder::default()
    }
}
