//! The options that describe a network.

use std::path::Path;

use anyhow::{Context, Result, bail};
use clap::Args;
use rbfnet::{
    Builder, Centers, ClassWeight, Labels, Matrix, Network, Penalty, Registry, Ridge, Scale, Tail,
    Width,
};
use rbfnet_table::{Content, Field, ReadOptions, Table};

use crate::input::{ColumnOptions, ReadingOptions, Roles, Rows};
use crate::usage;

#[derive(Args)]
#[command(next_help_heading = "Model (the subcommand `list` shows the choices)")]
pub struct ModelOptions {
    /// The radial basis function, as NAME or NAME:key=value,...
    #[arg(long, default_value = "auto")]
    kernel: String,

    /// How many centers, and where: K, all, grid:M, file:PATH, ...
    #[arg(long, default_value = "auto")]
    centers: String,

    /// How to choose the width: spacing, cv, learn-features, ... [default: auto]
    #[arg(long, group = "widths")]
    width: Option<String>,

    /// A fixed width: the factor on the distance, as in SciPy
    #[arg(long, group = "widths", value_name = "E", allow_negative_numbers = true)]
    epsilon: Option<f64>,

    /// A fixed Gaussian, exp(-r^2 / (2 S^2))
    #[arg(long, group = "widths", value_name = "S", allow_negative_numbers = true)]
    sigma: Option<f64>,

    /// A fixed Gaussian, exp(-A r^2)
    #[arg(
        long,
        visible_alias = "gamma",
        group = "widths",
        value_name = "A",
        allow_negative_numbers = true
    )]
    alpha: Option<f64>,

    /// A fixed Gaussian that is one half at r = S, as in MATLAB
    #[arg(long, group = "widths", value_name = "S", allow_negative_numbers = true)]
    spread: Option<f64>,

    /// standard or none; auto standardizes unless the width is a number or the kernel has none
    #[arg(long, default_value = "auto")]
    scale: Scale,

    /// The polynomial added: none, constant, linear, quadratic, cubic, quartic or quintic
    #[arg(long, default_value = "auto")]
    tail: Tail,

    /// The factor on the penalty: auto or a number [default: auto; 0 in compare]
    #[arg(long, allow_negative_numbers = true)]
    ridge: Option<Ridge>,

    /// What the ridge multiplies: kernel (w'Kw) or weights (w'w)
    #[arg(long, default_value = "auto")]
    penalty: Penalty,

    /// Make each row's activations sum to one
    #[arg(long)]
    normalized: bool,

    /// How classes are coded: one-hot, or ordinal (1, 2, ... on one output) [default: one-hot]
    #[arg(long)]
    labels: Option<Labels>,

    /// none, or balanced: every class counts alike
    #[arg(long, default_value = "none")]
    class_weight: ClassWeight,

    /// Keep what `predict --std` needs
    #[arg(long)]
    uncertainty: bool,

    /// The least-squares method: normal, qr or svd [default: auto]
    #[arg(long)]
    solver: Option<String>,

    /// The linear algebra library: faer, nalgebra or lapack [default: the first in this build]
    #[arg(long)]
    backend: Option<String>,

    /// Refine the weights in extended precision
    #[arg(long)]
    refine: bool,

    /// The seed of every random choice
    #[arg(long, default_value_t = 0)]
    pub seed: u64,

    /// About how many seconds the searches may take [default: 60]
    #[arg(long, value_name = "SECONDS")]
    budget: Option<f64>,

    /// The memory that the fit's matrices may take, in GiB [default: 4]
    #[arg(long, value_name = "GIB")]
    memory: Option<f64>,

    #[command(flatten)]
    columns: ColumnOptions,

    #[command(flatten)]
    reading: ReadingOptions,
}

/// Where the table of a fit comes from.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    File(&'a Path),
    Text(&'a str),
}

impl ModelOptions {
    /// Checks the options, and only then opens the table.
    pub fn prepare(
        &self,
        registry: &Registry,
        group: Option<&str>,
        source: Source,
    ) -> Result<(Builder, Roles)> {
        let mut builder = self.builder(registry).map_err(usage)?;
        let table = match source {
            Source::File(path) => self.reading.open(path, None)?,
            Source::Text(text) => Table::spool(text.as_bytes(), &ReadOptions::default())?,
        };
        let as_classes = self.labels.is_some() || self.class_weight != ClassWeight::None;
        let roles = self.columns.select(table, as_classes, group)?;
        if let Some(path) = self.centers_file() {
            let centers =
                centers_in(&ReadingOptions::default().open(path, None)?, roles.features())
                    .with_context(|| format!("cannot take centers from {path:?}"))?;
            builder = builder.centers(Centers::given(&centers));
        }
        Ok((builder, roles))
    }

    /// Says so if the numeric target of `rows` looks like classes.
    pub fn hint(&self, rows: &Rows) {
        if self.columns.leaves_task_open() {
            rows.hint_at_classes();
        }
    }

    /// Whether the fit needs all rows in memory.
    pub fn needs_all_rows(&self) -> bool {
        self.refine || self.centers == "all"
    }

    pub fn centers_file(&self) -> Option<&Path> {
        self.centers.strip_prefix("file:").map(Path::new)
    }

    fn builder(&self, registry: &Registry) -> rbfnet::Result<Builder> {
        let mut builder = Network::builder()
            .scale(self.scale)
            .tail(self.tail)
            .penalty(self.penalty)
            .normalized(self.normalized)
            .labels(self.labels.unwrap_or_default())
            .uncertainty(self.uncertainty)
            .refine(self.refine)
            .class_weight(self.class_weight)
            .monitor(crate::progress::monitor())
            .seed(self.seed);
        builder = self.budget.into_iter().fold(builder, Builder::budget);
        let named = [
            ("kernel", Some(&self.kernel)),
            ("centers", self.centers_file().is_none().then_some(&self.centers)),
            ("width", self.width.as_ref()),
            ("solver", self.solver.as_ref()),
            ("backend", self.backend.as_ref()),
        ];
        for (option, value) in
            named.into_iter().filter_map(|(option, value)| Some((option, value?)))
        {
            builder = registry.configure(builder, option, value)?;
        }
        let widths = [
            self.epsilon.map(Width::epsilon),
            self.sigma.map(Width::sigma),
            self.alpha.map(Width::alpha),
            self.spread.map(Width::spread),
        ];
        builder = widths.into_iter().flatten().fold(builder, Builder::width);
        builder = self.ridge.into_iter().fold(builder, Builder::ridge);
        if let Some(gibibytes) = self.memory {
            if gibibytes.is_nan() || gibibytes <= 0.0 {
                return Err(rbfnet::Error::invalid("memory", "it must be positive"));
            }
            builder = builder.memory((gibibytes * f64::from(1 << 30)) as u64);
        }
        builder.check().map(|()| builder)
    }
}

/// The features' columns of a table: by name, or in order if it has no header.
fn centers_in(table: &Table, features: &[Field]) -> Result<Matrix> {
    if let Some(text) = features.iter().find(|feature| feature.is_text()) {
        bail!("the feature {:?} is text, and centers in a file need numeric features", text.name);
    }
    let columns = match table.has_header() {
        true => table.named(&Vec::from_iter(features.iter().map(|feature| &feature.name)))?,
        false => table.columns().collect(),
    };
    if columns.len() != features.len() {
        bail!("it has {} columns, but there are {} features", columns.len(), features.len());
    }
    let content = |column| {
        if table.census(column).content() == Content::Dates {
            Content::Dates
        } else {
            Content::Numbers
        }
    };
    let fields: Vec<Field> = columns
        .into_iter()
        .map(|column| table.field(column, content(column), None))
        .collect::<Result<_, _>>()?;
    let mut entries = Vec::new();
    table.for_each_batch(|batch| {
        let cells = (0..batch.rows()).flat_map(|row| fields.iter().map(move |field| (row, field)));
        cells.into_iter().try_for_each(|(row, field)| {
            field.number(&batch, row).map(|number| entries.push(number))
        })
    })?;
    Ok(Matrix::from_vec(table.rows(), fields.len(), entries)?)
}
