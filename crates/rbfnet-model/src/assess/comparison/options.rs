//! What a comparison is to do, and the problems of a sweep.

use rbfnet_centers::{KMeans, Spacing};
use rbfnet_core::{Error, Result, named_options, text};
use rbfnet_design::BasisKind;
use rbfnet_precision::Precision;
use rbfnet_tune::{Centers, Loss, Ridge, Search, Width};

use crate::{Builder, Registry};

/// Unless told otherwise, a comparison has a center for every four rows, and at most this many.
const DEFAULT_CENTERS: usize = 40;
const MOST_STEPS: usize = 200;

named_options! {
    /// What changes from one problem of a sweep to the next.
    Sweep, "sweep" {
        /// The width. By default it takes 13 steps, from a quarter of the centers' spacing to 16 times it.
        Epsilon = "epsilon",
        /// The ridge. By default it takes 11 steps, from 1 down to 1e-20.
        Ridge = "ridge",
        /// The count that the center selector is given. By default it takes 9 steps, from 4 to 64.
        ///
        /// With a center on every row it is a convergence study: the count is that of the rows, which are
        /// taken ever more densely. By default it then takes 7 steps, from a sixteenth of them to all.
        Centers = "centers",
    }
}

/// What [`Builder::compare`] is to do.
///
/// ```
/// use rbfnet::{Comparison, Dataset, Network, Width, centers::Grid};
///
/// # let x = Vec::from_iter((0..40).map(|i| f64::from(i) / 8.0));
/// # let y = Vec::from_iter(x.iter().map(|x| x.sin()));
/// // These Gaussians are too flat for the normal equations.
/// let builder = Network::builder().centers(Grid::new(14)).width(Width::sigma(1.5));
/// let trials = builder.compare(&Dataset::regression(&x, &y), &Comparison::default())?;
/// let succeeds = |solver| trials.iter().any(|trial| trial.solver == solver && trial.ok);
/// assert!(succeeds("qr") && !succeeds("normal"));
/// # Ok::<(), rbfnet::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Comparison {
    pub(super) sweep: Option<Sweep>,
    pub(super) range: Option<Range>,
    pub(super) linear: bool,
    precisions: Vec<Precision>,
    bases: Vec<BasisKind>,
    pub(super) registry: Registry,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Range {
    pub from: f64,
    pub to: f64,
    pub count: usize,
}

impl Comparison {
    /// Whether to repeat the comparison for 13 widths from narrow to flat, in place of the
    /// builder's. [`over`](Self::over) and [`range`](Self::range) give other sweeps.
    pub fn sweep(self, sweep: bool) -> Self {
        Self { sweep: sweep.then(|| self.sweep.unwrap_or_default()), ..self }
    }

    /// Sweeps over this option, in place of the builder's value of it.
    pub fn over(self, sweep: Sweep) -> Self {
        Self { sweep: Some(sweep), ..self }
    }

    /// Sweeps in `count` steps of equal ratio, at most 200. An epsilon is in the units of
    /// [`Width::epsilon`].
    pub fn range(self, from: f64, to: f64, count: usize) -> Self {
        Self { range: Some(Range { from, to, count }), ..self.sweep(true) }
    }

    /// The precisions to solve in; by default only double. The others need a
    /// kernel with an [`expression`](rbfnet_kernels::Kernel::expression).
    pub fn precisions(self, precisions: impl IntoIterator<Item = Precision>) -> Self {
        let mut distinct = Vec::new();
        for precision in precisions {
            if !distinct.contains(&precision) {
                distinct.push(precision);
            }
        }
        Self { precisions: distinct, ..self }
    }

    /// The bases to solve in, in place of the builder's; by default only the kernel basis.
    pub fn bases(self, bases: impl IntoIterator<Item = BasisKind>) -> Self {
        Self { bases: bases.into_iter().collect(), ..self }
    }

    pub(super) fn with_bases(&self, builder: &Builder) -> Builder {
        let mut builder = builder.clone();
        if !self.bases.is_empty() {
            builder.bases.clone_from(&self.bases);
        }
        builder
    }

    /// Whether the features themselves are the design matrix, with no kernel, scaling or tail.
    pub fn linear(self, linear: bool) -> Self {
        Self { linear, ..self }
    }

    /// Where the solvers and backends come from, if there are more than the built-in ones.
    pub fn registry(self, registry: Registry) -> Self {
        Self { registry, ..self }
    }

    pub(super) fn chosen_precisions(&self) -> &[Precision] {
        if self.precisions.is_empty() { &[Precision::Double] } else { &self.precisions }
    }

    /// Fails on what cannot work with any data.
    #[doc(hidden)]
    pub fn check(&self, builder: &Builder) -> Result<()> {
        let metric = builder.choices.width.is_learn_metric().then(|| "width learn-metric".into());
        let is_plain = |value: &str| ["none", "plain", "squared", "euclidean"].contains(&value);
        let shaping = builder.shaping_options().into_iter().find(|(_, value)| !is_plain(value));
        if let Some(option) = shaping.map(|(option, _)| option).or(metric) {
            let reason = format!("it solves one plain network, so it does not take {option}");
            return Err(Error::invalid("comparison", reason));
        }
        let kernel = builder.choices.kernel.as_ref().filter(|_| !self.linear);
        let has_no_width = kernel.is_some_and(|kernel| kernel.is_scale_free());
        let has_no_expression = kernel.is_some_and(|kernel| kernel.expression().is_none());
        let is_double = self.chosen_precisions() == [Precision::Double];
        let obstacle = match self.sweep {
            Some(Sweep::Epsilon) if self.linear => "a linear one has no width to sweep",
            Some(Sweep::Centers) if self.linear => "a linear one has no centers to sweep",
            Some(Sweep::Epsilon) if has_no_width => "this kernel has no width to sweep",
            Some(Sweep::Ridge) if builder.bases.contains(&BasisKind::Stable) => {
                "the stable basis has no ridge to sweep"
            }
            _ if !is_double && builder.bases == [BasisKind::Stable] => {
                "the stable basis is in double precision; add the kernel basis for the others"
            }
            _ if !is_double && has_no_expression => {
                "this kernel gives no expression, so it can only be evaluated in double precision"
            }
            _ => return self.range.map_or(Ok(()), Range::check),
        };
        Err(Error::invalid("comparison", obstacle))
    }

    /// The builder with what a comparison takes for the options that are left open.
    pub(super) fn with_defaults(&self, builder: &Builder, rows: usize) -> Builder {
        let mut builder = builder.clone();
        let choices = &mut builder.choices;
        choices.ridge.get_or_insert(Ridge::Fixed(0.0));
        (choices.search, choices.loss) = (Search::Plain, Loss::Squared);
        if self.linear {
            return builder;
        }
        if choices.centers.is_auto() {
            choices.centers = KMeans::new((rows / 4).clamp(1, DEFAULT_CENTERS)).into();
        }
        let has_width = choices.kernel.as_ref().is_none_or(|kernel| !kernel.is_scale_free());
        if self.sweep == Some(Sweep::Epsilon) || (choices.width.is_auto() && has_width) {
            choices.width = Spacing.into();
        }
        builder
    }

    /// A builder for each step. Each is what a user gets by giving that step's value as an option.
    pub(super) fn steps(&self, base: &Builder, sweep: Sweep, range: Range) -> Result<Vec<Builder>> {
        let mut values = range.values();
        if sweep == Sweep::Centers {
            values.iter_mut().for_each(|count| *count = count.round().max(1.0));
        }
        values.dedup();
        let step = |value: f64| match sweep {
            Sweep::Epsilon => Ok(base.clone().width(Width::epsilon(value))),
            Sweep::Ridge => Ok(base.clone().ridge(value)),
            Sweep::Centers => {
                Ok(base.clone().centers(self.recounted(&base.choices.centers, value)?))
            }
        };
        values.into_iter().map(step).collect()
    }

    fn recounted(&self, centers: &Centers, count: f64) -> Result<Centers> {
        let centers = centers.to_string();
        let name = centers.split(':').next().unwrap_or_default();
        self.registry.parse_centers(&format!("{name}:{count}")).map_err(|_| {
            let reason =
                format!("the centers {centers:?} cannot be given the count {count}; try kmeans:K");
            Error::invalid("sweep", reason)
        })
    }
}

impl Range {
    pub const RIDGES: Self = Self { from: 1.0, to: 1e-20, count: 11 };
    pub const CENTERS: Self = Self { from: 4.0, to: 64.0, count: 9 };

    /// Around the epsilon of a kernel that is as wide as the spacing of the centers.
    pub fn epsilons(spacing: f64) -> Self {
        Self { from: to_five_digits(4.0 * spacing), to: to_five_digits(spacing / 16.0), count: 13 }
    }

    fn check(self) -> Result<()> {
        let Self { from, to, count } = self;
        let reason = if ![from, to].iter().all(|end| *end > 0.0 && end.is_finite()) {
            format!("its steps have equal ratios, so its ends must be above 0, not {from} and {to}")
        } else if !(1..=MOST_STEPS).contains(&count) {
            format!("it takes 1 to {MOST_STEPS} steps, not {count}")
        } else {
            return Ok(());
        };
        Err(Error::invalid("range", reason))
    }

    /// Those between the ends are rounded, so that they are short to print and to type.
    pub fn values(self) -> Vec<f64> {
        let last = self.count - 1;
        let value = |step: usize| match step as f64 / last as f64 {
            _ if step == 0 => self.from,
            _ if step == last => self.to,
            share => to_five_digits(self.from.powf(1.0 - share) * self.to.powf(share)),
        };
        (0..self.count).map(value).collect()
    }
}

fn to_five_digits(value: f64) -> f64 {
    text::short(value).parse().unwrap_or(value)
}
