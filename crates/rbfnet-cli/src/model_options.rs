//! The options that describe a network.

use std::path::Path;

use anyhow::{Context, Result, bail};
use clap::Args;
use rbfnet::surface::Cloud;
use rbfnet::{Builder, Centers, Matrix, Network, Registry};
use rbfnet_table::{Content, Field, ReadOptions, Table};

use crate::flags::ModelFlags;
use crate::input::{ColumnOptions, Known, ReadingOptions, Roles, on_this_sheet};
use crate::usage;

#[derive(Args)]
pub struct ModelOptions {
    #[command(flatten)]
    columns: ColumnOptions,

    #[command(flatten)]
    flags: ModelFlags,

    #[command(flatten)]
    pub reading: ReadingOptions,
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
        self.builder(registry, None).map(drop).map_err(usage)?;
        let table = match source {
            Source::File(path) => self.reading.open(path, &Known::default())?,
            Source::Text(text) => Table::spool(text.as_bytes(), &ReadOptions::default())?,
        };
        let as_classes = self.flags.get("labels").is_some()
            || self.flags.get("class-weight") == Some("balanced");
        let others = table.other_sheets();
        let roles = self
            .columns
            .select(table, as_classes, group)
            .map_err(|error| on_this_sheet(error, &others))?;
        let builder = self.builder(registry, Some(roles.table())).map_err(usage)?;
        let mut builder = builder.file_habits(roles.table().habits()).within_available_memory();
        if let Some(path) = self.centers_file() {
            let centers = centers_in(
                &ReadingOptions::default().open(path, &Known::default())?,
                roles.features(),
            )
            .with_context(|| format!("cannot take centers from {path:?}"))?;
            builder = builder.centers(Centers::given(&centers));
        }
        Ok((builder, roles))
    }

    /// The same for points on a surface, whose `normals` are in these columns.
    pub fn prepare_cloud(
        &self,
        registry: &Registry,
        normals: &[String],
        path: &Path,
    ) -> Result<(Builder, Cloud)> {
        let builder = self.configure(Cloud::builder(), registry, None).map_err(usage)?;
        if self.centers_file().is_some() {
            return Err(usage("--normals takes no centers from a file"));
        }
        let cloud = self.columns.cloud(&self.reading.open(path, &Known::default())?, normals)?;
        Ok((builder.within_available_memory(), cloud))
    }

    pub fn centers_file(&self) -> Option<&Path> {
        self.flags.get("centers")?.strip_prefix("file:").map(Path::new)
    }

    /// With the `table`, options may name a column by its number.
    pub fn builder(&self, registry: &Registry, table: Option<&Table>) -> rbfnet::Result<Builder> {
        self.configure(Network::builder(), registry, table)
    }

    fn configure(
        &self,
        start: Builder,
        registry: &Registry,
        table: Option<&Table>,
    ) -> rbfnet::Result<Builder> {
        let mut builder = start.monitor(crate::progress::monitor());
        for (option, value) in self.flags.iter() {
            let named = table
                .filter(|_| matches!(option, "periodic" | "geographic"))
                .map(|it| with_names(value, it));
            if option != "centers" || self.centers_file().is_none() {
                builder = registry.configure(builder, option, named.as_deref().unwrap_or(value))?;
            }
        }
        builder.check().map(|()| builder)
    }
}

/// A `list` of columns, each with any `=VALUE`, in which the `table`'s names stand for numbers.
fn with_names(list: &str, table: &Table) -> String {
    let named = |item: &str| {
        let (column, rest) = item.split_at(item.rfind('=').unwrap_or(item.len()));
        let found = column.parse::<usize>().ok().and_then(|_| table.find(column).ok());
        format!("{}{rest}", found.map_or(column, |j| &table.names()[j]))
    };
    Vec::from_iter(list.split(',').map(named)).join(",")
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
        cells
            .into_iter()
            .try_for_each(|(row, field)| {
                field.number(&batch, row).map(|number| entries.push(number))
            })
            .map_err(|error| table.failure(&error))
    })?;
    Ok(Matrix::from_vec(table.rows(), fields.len(), entries)?)
}
