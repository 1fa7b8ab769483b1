//! Kernels, selectors, width rules, solvers and backends by name.

use std::sync::Arc;

use rbfnet_backends::{BACKEND_FEATURES, compiled_backends};
use rbfnet_centers::{
    Cluster, FarthestPoint, Grid, KMeans, KMeansPerClass, Neighbors, RandomRows, Silhouette,
    Spacing, Uniform,
};
use rbfnet_core::{Backend, Catalog, Error, Listing, Matrix, Result};
use rbfnet_kernels::{Kernel, KernelRegistry, Parameters};
use rbfnet_solvers::{Auto, METHOD_FEATURES, Solver, compiled_methods};
use rbfnet_tune::{Centers, Width};

use crate::Builder;

type Factory<T> = Arc<dyn Fn(Option<&str>) -> Result<T> + Send + Sync>;

/// What model files and command lines can name. The default holds the built-ins.
///
/// Add your own to load a model that uses your kernel, or to build a command that offers them.
/// `usage` is a name, and after a colon any arguments, as `rbfnet list` shows it: `kmeans:K`. An
/// entry replaces one of the same name.
///
/// ```
/// use rbfnet::{Network, Registry};
///
/// # let x = Vec::from_iter((0..40).map(|i| f64::from(i) / 8.0));
/// # let y = Vec::from_iter(x.iter().map(|x| x.sin()));
/// // Options as text, as the command takes them.
/// let builder = Registry::default().configure(Network::builder(), "centers", "grid:8")?;
/// assert_eq!(builder.fit(&x, &y)?.report().centers, 8);
/// # Ok::<(), rbfnet::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Registry {
    pub(crate) kernels: KernelRegistry,
    centers: Catalog<Factory<Centers>>,
    widths: Catalog<Factory<Width>>,
    pub(crate) solvers: Catalog<Arc<dyn Solver>>,
    pub(crate) backends: Catalog<Arc<dyn Backend>>,
}

impl Registry {
    /// Adds a kernel, made from the parameters that were stored or typed.
    pub fn kernel<K: Kernel + 'static>(
        mut self,
        usage: &str,
        summary: &str,
        make: impl Fn(&Parameters) -> Result<K> + Send + Sync + 'static,
    ) -> Self {
        self.kernels.add(usage, summary, make);
        self
    }

    /// Adds a center selector, made from whatever was typed after its name and a colon.
    pub fn centers<C: Into<Centers>>(
        mut self,
        usage: &str,
        summary: &str,
        make: impl Fn(Option<&str>) -> Result<C> + Send + Sync + 'static,
    ) -> Self {
        self.centers.add(usage, summary, Arc::new(move |argument| make(argument).map(C::into)));
        self
    }

    /// Adds a width rule, made from whatever was typed after its name and a colon.
    pub fn width<W: Into<Width>>(
        mut self,
        usage: &str,
        summary: &str,
        make: impl Fn(Option<&str>) -> Result<W> + Send + Sync + 'static,
    ) -> Self {
        self.widths.add(usage, summary, Arc::new(move |argument| make(argument).map(W::into)));
        self
    }

    /// Adds a solver under its own name.
    pub fn solver(mut self, summary: &str, solver: impl Solver + 'static) -> Self {
        self.solvers.add(&String::from(solver.name()), summary, Arc::new(solver));
        self
    }

    /// Adds a backend under its own name.
    pub fn backend(mut self, summary: &str, backend: impl Backend + 'static) -> Self {
        self.backends.add(&String::from(backend.name()), summary, Arc::new(backend));
        self
    }

    #[doc(hidden)]
    pub fn parse_kernel(&self, text: &str) -> Result<Arc<dyn Kernel>> {
        self.kernels.parse(text)
    }

    pub(crate) fn set_kernel(&self, mut builder: Builder, text: &str) -> Result<Builder> {
        builder.choices.kernel = (text != "auto").then(|| self.parse_kernel(text)).transpose()?;
        Ok(builder)
    }

    pub(crate) fn parse_centers(&self, text: &str) -> Result<Centers> {
        if text.starts_with(|c: char| c.is_ascii_digit()) {
            return Ok(KMeans::new(count(Some(text))?).into());
        }
        make(&self.centers, text)
    }

    pub(crate) fn parse_width(&self, text: &str) -> Result<Width> {
        make(&self.widths, text)
    }

    pub(crate) fn set_solver(&self, mut builder: Builder, name: &str) -> Result<Builder> {
        builder.solver = Some(compiled(&self.solvers, name, "solver", METHOD_FEATURES)?);
        Ok(builder)
    }

    pub(crate) fn set_backend(&self, mut builder: Builder, name: &str) -> Result<Builder> {
        builder.backend = Some(compiled(&self.backends, name, "backend", BACKEND_FEATURES)?);
        Ok(builder)
    }

    /// Each option, with the values it can take.
    #[doc(hidden)]
    pub fn listings(&self) -> [(&'static str, Vec<Listing>); 5] {
        [
            ("kernel", self.kernels.0.listings()),
            ("centers", self.centers.listings()),
            ("width", self.widths.listings()),
            ("solver", self.solvers.listings()),
            ("backend", self.backends.listings()),
        ]
    }
}

impl Default for Registry {
    fn default() -> Self {
        let mut registry = Self {
            kernels: KernelRegistry::default(),
            centers: Catalog::new("center selector"),
            widths: Catalog::new("width rule"),
            solvers: Catalog::new("solver"),
            backends: Catalog::new("backend"),
        }
        .centers("auto", "chosen by the fit", bare(Centers::auto))
        .centers("all", "one on every distinct row", bare(Centers::all))
        .centers("kmeans:K", "the means of K clusters; K alone says the same", counted(KMeans::new))
        .centers(
            "kmeans-per-class:K",
            "K cluster means in each class",
            counted(KMeansPerClass::new),
        )
        .centers("random:K", "K random rows", counted(RandomRows::new))
        .centers("uniform:K", "K random points in the bounding box", counted(Uniform::new))
        .centers("grid:M", "M even steps along each feature, ends included", counted(Grid::new))
        .centers(
            "farthest:K",
            "K rows, each the farthest from those before",
            counted(FarthestPoint::new),
        )
        .centers("silhouette", "k-means, with the K that clusters best", bare(Silhouette::default))
        .centers("cv", "k-means, with the K that predicts best", bare(Centers::cv))
        .centers("forward[:K]", "rows added one by one while they pay, or up to K", |argument| {
            argument.map(|_| count(argument)).transpose().map(Centers::forward)
        })
        .centers("learn:K", "K centers, moved to where they cut the error", counted(Centers::learn))
        .centers("at:X,Y/X,Y", "these points, in the data's units", points)
        .width("auto", "chosen by the fit", bare(Width::auto))
        .width(
            "spacing",
            "sigma is the mean distance from a center to the nearest other",
            bare(|| Spacing),
        )
        .width(
            "cluster",
            "a sigma for each center: the mean distance to its rows",
            bare(|| Cluster),
        )
        .width(
            "neighbors:P",
            "a sigma for each center: the RMS distance to P others",
            counted(Neighbors::new),
        )
        .width("cv", "the one width that predicts best", bare(Width::cv))
        .width("learn", "one width, learnt in turn with the weights", bare(Width::learn))
        .width(
            "learn-centers",
            "a width for each center, learnt likewise",
            bare(Width::learn_centers),
        )
        .width(
            "learn-features",
            "a scale for each feature, learnt by likelihood",
            bare(Width::learn_features),
        )
        .width("learn-metric", "a full matrix in place of those scales", bare(Width::learn_metric))
        .solver("the fastest method that is accurate enough", Auto::default());
        for (method, summary) in compiled_methods() {
            registry.solvers.add(method.name(), summary, method.clone());
        }
        for (backend, summary) in compiled_backends() {
            registry.backends.add(backend.name(), summary, backend.clone());
        }
        registry
    }
}

/// Makes what `NAME` or `NAME:ARGUMENT` stands for.
fn make<T>(catalog: &Catalog<Factory<T>>, text: &str) -> Result<T> {
    match text.split_once(':') {
        Some((name, argument)) => catalog.get(name)?(Some(argument)),
        None => catalog.get(text)?(None),
    }
}

/// Looks up `name`. If it is a built-in that was left out of the build, names its feature.
fn compiled<T: Clone, const N: usize>(
    catalog: &Catalog<T>,
    name: &str,
    kind: &str,
    features: [&'static str; N],
) -> Result<T> {
    catalog.get(name).cloned().map_err(|unknown| {
        match features.iter().find(|&&feature| feature == name) {
            Some(feature) => Error::MissingFeature { what: format!("{name} {kind}"), feature },
            None => unknown,
        }
    })
}

fn count(argument: Option<&str>) -> Result<usize> {
    match argument.map(|text| (text, text.parse())) {
        Some((_, Ok(count @ 1..))) => Ok(count),
        Some((text, _)) => {
            Err(Error::invalid("count", format!("{text:?} is not a whole number above 0")))
        }
        None => {
            Err(Error::invalid("count", "it is missing: write it after a colon, as in kmeans:40"))
        }
    }
}

/// Reads `X,Y/X,Y/...`.
fn points(argument: Option<&str>) -> Result<Centers> {
    let number = |text: &str| {
        text.trim()
            .parse()
            .map_err(|_| Error::invalid("center", format!("{text:?} is not a number")))
    };
    let rows =
        argument.unwrap_or_default().split('/').map(|point| point.split(',').map(number).collect());
    Ok(Centers::given(&Matrix::from_rows(&rows.collect::<Result<Vec<Vec<f64>>>>()?)?))
}

fn counted<T>(make: fn(usize) -> T) -> impl Fn(Option<&str>) -> Result<T> {
    move |argument| count(argument).map(make)
}

fn bare<T>(make: fn() -> T) -> impl Fn(Option<&str>) -> Result<T> {
    move |argument| match argument {
        None => Ok(make()),
        Some(text) => {
            Err(Error::invalid("argument", format!("this choice takes none, but got {text:?}")))
        }
    }
}
