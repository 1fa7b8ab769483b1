//! From a table to the columns of a fit or of a model.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum};
use rbfnet::{Column, Dataset, Network};
use rbfnet_core::Values;
use rbfnet_table::Table;

use crate::{output, usage};

/// A numeric target with up to this many whole values, each on several rows, may be meant as classes.
const FEW_VALUES: usize = 10;

/// Reads a file, or standard input for `-`.
pub fn read_table(path: &Path) -> Result<Table> {
    if path == Path::new("-") {
        return Table::read(std::io::stdin().lock()).context("cannot read standard input");
    }
    let read = || anyhow::Ok(Table::read(File::open(path)?)?);
    read().with_context(|| format!("cannot read {path:?}"))
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Task {
    Auto,
    Regression,
    Classification,
}

/// Which columns are what.
#[derive(Args)]
#[command(next_help_heading = "Columns (by name or number; lists take commas)")]
pub struct ColumnOptions {
    /// What to predict [default: the last column]
    #[arg(long, value_name = "COLUMNS")]
    target: Vec<String>,

    /// What to predict it from [default: all others]
    #[arg(long, value_name = "COLUMNS")]
    features: Vec<String>,

    /// Columns to leave out
    #[arg(long, value_name = "COLUMNS")]
    ignore: Vec<String>,

    /// Numeric columns to treat as categories
    #[arg(long, value_name = "COLUMNS")]
    categorical: Vec<String>,

    /// Sample weights: each row counts as this many
    #[arg(long, value_name = "COLUMN")]
    weights: Option<String>,

    /// With auto, a text target is a class
    #[arg(long, value_enum, default_value = "auto")]
    task: Task,
}

/// Columns with their roles.
pub struct Rows {
    pub features: Vec<Column>,
    pub targets: Vec<Column>,
    pub weights: Option<Vec<f64>>,
    /// What keeps related rows together in cross-validation.
    pub groups: Option<Column>,
}

impl ColumnOptions {
    /// `as_classes` is whether another option has already implied classification.
    pub fn select(&self, table: &Table, as_classes: bool, group: Option<&str>) -> Result<Rows> {
        let (ignored, categorical) =
            (find_all(table, &self.ignore)?, find_all(table, &self.categorical)?);
        let group = group.map(|name| table.find(name)).transpose()?;
        let weights = self.weights.as_deref().map(|name| table.find(name)).transpose()?;
        let (mut targets, mut features) =
            (find_all(table, &self.target)?, find_all(table, &self.features)?);
        let available = (0..table.names().len())
            .filter(|j| !ignored.contains(j) && ![weights, group].contains(&Some(*j)));
        if targets.is_empty() {
            targets.extend(available.clone().next_back());
        }
        if let Some(&both) = features.iter().chain(&weights).find(|j| targets.contains(j)) {
            return Err(usage(format!(
                "{:?} is the target, so it cannot be an input too",
                table.names()[both]
            )));
        }
        if features.is_empty() {
            features.extend(available.filter(|j| !targets.contains(j)));
        }
        features.retain(|j| !ignored.contains(j));
        if features.is_empty() || targets.is_empty() {
            bail!(
                "a fit needs a target and at least one other column; found {}",
                rbfnet_core::text::some_of(table.names())
            );
        }

        let is_text = |j: usize| categorical.contains(&j) || !table.is_numeric(j);
        let classify = match self.task {
            Task::Auto => as_classes || targets.iter().any(|&j| is_text(j)),
            task => task == Task::Classification,
        };
        if classify && targets.len() > 1 {
            return Err(usage("classification takes one target"));
        }
        let column = |j: usize, as_text| table.column(j, &table.names()[j], as_text);
        let rows = Rows {
            features: features.iter().map(|&j| column(j, is_text(j))).collect::<Result<_, _>>()?,
            targets: targets.iter().map(|&j| column(j, classify)).collect::<Result<_, _>>()?,
            groups: group.map(|j| column(j, true)).transpose()?,
            weights: weights.map(|j| sample_weights(table, j)).transpose()?,
        };
        if self.task == Task::Auto {
            rows.hint_at_classes();
        }
        Ok(rows)
    }
}

/// The columns in some lists. A name that itself holds commas is taken whole.
fn find_all(table: &Table, lists: &[String]) -> Result<Vec<usize>> {
    let mut found = Vec::new();
    for list in lists {
        let names =
            if table.named(list).is_ok() { vec![&**list] } else { list.split(',').collect() };
        for name in names {
            let column = table.find(name.trim())?;
            if !found.contains(&column) {
                found.push(column);
            }
        }
    }
    Ok(found)
}

fn sample_weights(table: &Table, column: usize) -> Result<Vec<f64>> {
    let weights = table.numbers(column)?;
    match weights.iter().position(|&weight| weight < 0.0) {
        Some(row) => {
            Err(table.bad_cell(row, column, "is negative, which a sample weight cannot be").into())
        }
        None => Ok(weights),
    }
}

/// The columns that `model` predicts from.
pub fn model_features(model: &Network, table: &Table) -> Result<Vec<Column>> {
    let column = |name: &String| {
        Ok(table.column(table.named(name)?, name, model.categories(name).is_some())?)
    };
    model.report().features.iter().map(column).collect()
}

impl Rows {
    /// The features and targets that `model` was fitted on.
    pub fn for_model(model: &Network, table: &Table, weights: Option<&str>) -> Result<Self> {
        let target =
            |name: &String| table.column(table.named(name)?, name, model.classes().is_some());
        Ok(Self {
            features: model_features(model, table)?,
            groups: None,
            targets: model.report().targets.iter().map(target).collect::<Result<_, _>>()?,
            weights: weights.map(|name| sample_weights(table, table.find(name)?)).transpose()?,
        })
    }

    pub fn dataset(&self) -> Dataset<'_> {
        let dataset = match self.targets[0].values() {
            Values::Numbers(_) => Dataset::regression(&self.features, &self.targets),
            Values::Text { .. } => Dataset::classification(&self.features, &self.targets[0]),
        };
        self.weights.as_ref().map_or(dataset, |weights| dataset.weights(weights))
    }

    fn hint_at_classes(&self) {
        let [target] = &self.targets[..] else { return };
        let Values::Numbers(numbers) = target.values() else { return };
        if numbers.iter().any(|number| number.fract() != 0.0) {
            return;
        }
        let values = target.categories().0.len();
        if (2..=FEW_VALUES.min(numbers.len() / 2)).contains(&values) {
            let name = target.name();
            output::tell(
                "note",
                format!(
                    "{name:?} takes only {values} whole values; if they are classes, use --task classification"
                ),
            );
        }
    }
}
