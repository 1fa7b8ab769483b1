//! The options of a model as text. The command makes its flags from this table, and Python passes
//! its keywords through it.

use std::str::FromStr;

use rbfnet_core::{Error, Result};
use rbfnet_tune::{Bounds, Ridge, Width};

use crate::{Builder, Registry};

/// One option, with the builder's method that it calls.
#[doc(hidden)]
pub struct ModelOption {
    /// As the command spells it. Python has underscores for its hyphens.
    pub name: &'static str,
    pub alias: Option<&'static str>,
    /// What help calls its value. A switch has none, and is set by `true` or `false`.
    pub value: Option<&'static str>,
    /// Whether it is one of the ways to give the width, of which a fit takes one.
    pub is_width: bool,
    pub help: &'static str,
    /// The heading of the help's section that starts with it.
    pub heading: Option<&'static str>,
    set: Setter,
}

type Setter = fn(Builder, Given) -> Result<Builder>;

/// An option's value, and where to look it up.
#[derive(Clone, Copy)]
struct Given<'a> {
    option: &'a str,
    text: &'a str,
    registry: &'a Registry,
}

#[doc(hidden)]
#[rustfmt::skip]
pub const MODEL_OPTIONS: &[ModelOption] = &[
    switch("uncertainty", "Give the model error bars, for `predict --std`, `predict --interval` and `optimize --next`",
        |builder, given| Ok(builder.uncertainty(given.switch()?))),
    option("budget", "SECONDS", "About how many seconds the search for the best network may take [default: 60]",
        |builder, given| Ok(builder.budget(given.number()?))),

    option("kernel", "KERNEL", "The radial basis function, as NAME, NAME:key=value,... or formula:EXPR [default: auto]",
        |builder, given| given.registry.set_kernel(builder, given.text))
        .opens("The network (the search chooses what you leave out; `rbfnet list` shows the choices)"),
    option("centers", "CENTERS", "How many centers, and where: K, all, grid:M, file:PATH, ... [default: auto]",
        |builder, given| Ok(builder.centers(given.registry.parse_centers(given.text)?))),
    width("width", "WIDTH", "How to choose the width: spacing, cv, learn-features, ... [default: auto]",
        |builder, given| Ok(builder.width(given.registry.parse_width(given.text)?))),
    width("epsilon", "E", "A fixed width: the factor on the distance, as in SciPy",
        |builder, given| Ok(builder.width(Width::epsilon(given.number()?)))),
    width("sigma", "S", "A fixed Gaussian, exp(-r^2 / (2 S^2))",
        |builder, given| Ok(builder.width(Width::sigma(given.number()?)))),
    width("alpha", "A", "A fixed Gaussian, exp(-A r^2)",
        |builder, given| Ok(builder.width(Width::alpha(given.number()?)))).also("gamma"),
    width("spread", "S", "A fixed Gaussian that is one half at r = S, as in MATLAB",
        |builder, given| Ok(builder.width(Width::spread(given.number()?)))),
    option("tail", "TAIL", "The polynomial added: none, constant, linear, quadratic, cubic, quartic or quintic [default: auto]",
        |builder, given| Ok(builder.tail(given.text.parse()?))),
    option("ridge", "RIDGE", "The factor on the penalty: auto or a number [default: auto; 0 in compare]",
        |builder, given| Ok(builder.ridge(given.text.parse::<Ridge>()?))),
    option("penalty", "PENALTY", "What the ridge multiplies: kernel (w'Kw) or weights (w'w) [default: auto]",
        |builder, given| Ok(builder.penalty(given.text.parse()?))),
    switch("normalized", "Make each row's activations sum to one",
        |builder, given| Ok(builder.normalized(given.switch()?))),

    option("search", "SEARCH", "plain, or wide: also try seasons, warps, the log and blends; auto is wide unless the kernel, centers or width is given [default: auto]",
        |builder, given| Ok(builder.search(given.text.parse()?)))
        .opens("The shape of the data (found by the search unless given)"),
    option("scale", "SCALE", "standard or none; auto standardizes unless the width is a number or the kernel has none [default: auto]",
        |builder, given| Ok(builder.scale(given.text.parse()?))),
    option("warp", "WARP", "none, or quantile: even out the skew of each numeric feature [default: left to the search]",
        |builder, given| Ok(builder.warp(given.text.parse()?))),
    option("distance", "DISTANCE", "euclidean or manhattan [default: left to the search]",
        |builder, given| Ok(builder.distance(given.text.parse()?))),
    option("periodic", "COLUMN=PERIOD,...", "Features that repeat; a period of dates is such as 1d, 1w or 1y. none rules out seasons",
        |mut builder, given| {
            let periods = given.text.split(',').filter(|_| given.text != "none").map(str::parse);
            builder.choices.shaping.periods = Some(periods.collect::<Result<_>>()?);
            Ok(builder)
        }),
    option("geographic", "LON,LAT", "Two features that are degrees on a sphere, or none",
        |builder, given| match given.text.split_once(',') {
            Some((longitude, latitude)) => Ok(builder.geographic(longitude, latitude)),
            None if given.text == "none" => Ok(builder.not_geographic()),
            None => Err(Error::invalid("geographic", format!("{:?} is not LON,LAT", given.text))),
        }),
    option("anisotropy", "AZIMUTH,RATIO", "A map's ellipse: degrees clockwise from north, and minor over major; in a volume AZIMUTH,DIP,PLUNGE,RATIO,RATIO [default: left to the search]",
        |builder, given| Ok(builder.anisotropy(given.text.parse()?))),
    option("transform", "TRANSFORM", "none, or log: fit the logarithm of a positive target [default: left to the search]",
        |builder, given| Ok(builder.transform(given.text.parse()?))),
    option("loss", "LOSS", "squared, or huber; auto weighs down wild targets if the ridge is left open [default: auto]",
        |builder, given| Ok(builder.loss(given.text.parse()?))),
    option("bounds", "LOW:HIGH", "What the target can be, as in 0:1 or 0:, or none; auto finds an end at which the rows pile up [default: auto]",
        |builder, given| Ok(builder.bounds(given.text.parse::<Bounds>()?))),

    option("labels", "LABELS", "How classes are coded: one-hot, or ordinal (1, 2, ... on one output) [default: one-hot]",
        |builder, given| Ok(builder.labels(given.text.parse()?)))
        .opens("Classes"),
    option("class-weight", "CLASS_WEIGHT", "none, or balanced: every class counts alike [default: none]",
        |builder, given| Ok(builder.class_weight(given.text.parse()?))),

    option("solver", "SOLVER", "The least-squares method: normal, qr, svd or cg [default: auto]",
        |builder, given| given.registry.set_solver(builder, given.text))
        .opens("Solving"),
    option("backend", "BACKEND", "The linear algebra library: faer, nalgebra or lapack [default: the first in this build]",
        |builder, given| given.registry.set_backend(builder, given.text)),
    option("basis", "BASIS", "kernel, or stable: the same span of Gaussians, accurate at any width; auto takes it for an interpolant that needs it. compare takes a list [default: auto]",
        |mut builder, given| {
            builder.bases = given.text.split(',').map(str::parse).collect::<Result<_>>()?;
            Ok(builder)
        }),
    switch("refine", "Refine the weights in extended precision",
        |builder, given| Ok(builder.refine(given.switch()?))),
    option("tolerance", "T", "For cg: the largest residual, as a share of the target's range [default: 1e-6]",
        |builder, given| Ok(builder.tolerance(given.number()?))),
    option("summation", "SUMMATION", "How kernels are added up: direct, or fast (multipole, up to 3 columns) [default: auto]",
        |builder, given| Ok(builder.summation(given.text.parse()?))),
    option("memory", "GIB", "The memory that the fit may take, in GiB [default: 4]",
        |builder, given| match given.number()? {
            gibibytes if gibibytes > 0.0 => Ok(builder.memory((gibibytes * f64::from(1 << 30)) as u64)),
            _ => Err(Error::invalid("memory", "it must be positive")),
        }),
    option("seed", "SEED", "The seed of every random choice [default: 0]",
        |builder, given| Ok(builder.seed(given.parse("a whole number from 0 up")?))),
];

const fn option(
    name: &'static str,
    value: &'static str,
    help: &'static str,
    set: Setter,
) -> ModelOption {
    ModelOption { value: Some(value), ..switch(name, help, set) }
}

const fn width(
    name: &'static str,
    value: &'static str,
    help: &'static str,
    set: Setter,
) -> ModelOption {
    ModelOption { is_width: true, ..option(name, value, help, set) }
}

const fn switch(name: &'static str, help: &'static str, set: Setter) -> ModelOption {
    ModelOption { name, alias: None, value: None, is_width: false, help, heading: None, set }
}

impl ModelOption {
    const fn also(self, alias: &'static str) -> Self {
        Self { alias: Some(alias), ..self }
    }

    const fn opens(self, heading: &'static str) -> Self {
        Self { heading: Some(heading), ..self }
    }

    /// The option of this name or alias, in either spelling.
    pub fn named(name: &str) -> Result<&'static Self> {
        let flag = name.replace('_', "-");
        let found =
            MODEL_OPTIONS.iter().find(|known| known.name == flag || known.alias == Some(&flag));
        let known = || MODEL_OPTIONS.iter().map(|known| known.name.into()).collect();
        found.ok_or_else(|| Error::Unknown { what: "option", name: name.into(), known: known() })
    }
}

impl Given<'_> {
    fn parse<T: FromStr>(self, wanted: &str) -> Result<T> {
        let invalid = |_| Error::invalid(self.option, format!("{:?} is not {wanted}", self.text));
        self.text.parse().map_err(invalid)
    }

    fn number(self) -> Result<f64> {
        self.parse("a number")
    }

    fn switch(self) -> Result<bool> {
        self.parse("true or false")
    }
}

impl Registry {
    /// Sets one of a builder's options from text, as the command does. `option` is a flag without its
    /// dashes, such as `centers`, and `value` is what would follow it, such as `kmeans:40`. A flag
    /// that takes no value is set by `true`.
    pub fn configure(&self, builder: Builder, option: &str, value: &str) -> Result<Builder> {
        (ModelOption::named(option)?.set)(builder, Given { option, text: value, registry: self })
    }
}
