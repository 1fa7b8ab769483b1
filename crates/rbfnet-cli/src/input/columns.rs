//! The options that say which columns are what.

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use rbfnet::internal::text;
use rbfnet_table::{Content, Table};

use super::{Fields, Roles, screen};
use crate::usage;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Task {
    Auto,
    Regression,
    Classification,
}

#[derive(Args)]
#[command(next_help_heading = "Columns (by name or number; lists take commas)")]
pub struct ColumnOptions {
    /// What to predict [default: the last column]
    #[arg(long, value_name = "COLUMNS")]
    target: Vec<String>,

    /// What to predict it from [default: all others, but for row names and identifiers]
    #[arg(long, value_name = "COLUMNS")]
    features: Vec<String>,

    /// Columns to leave out
    #[arg(long, value_name = "COLUMNS")]
    ignore: Vec<String>,

    /// Columns to treat as categories, whatever they hold
    #[arg(long, value_name = "COLUMNS")]
    categorical: Vec<String>,

    /// Sample weights: each row counts as this many
    #[arg(long, value_name = "COLUMN")]
    weights: Option<String>,

    /// With auto, a text target is a class
    #[arg(long, value_enum, default_value = "auto")]
    task: Task,
}

impl ColumnOptions {
    /// `as_classes` is whether another option has already implied classification.
    pub fn select(&self, table: Table, as_classes: bool, group: Option<&str>) -> Result<Roles> {
        let (ignored, categorical) =
            (find_all(&table, &self.ignore)?, find_all(&table, &self.categorical)?);
        let group = group.map(|name| table.find(name)).transpose()?;
        let weights = self.weights.as_deref().map(|name| table.find(name)).transpose()?;
        let (mut targets, mut features) =
            (find_all(&table, &self.target)?, find_all(&table, &self.features)?);
        let is_free = |j: &usize| !ignored.contains(j) && ![weights, group].contains(&Some(*j));
        let available = Vec::from_iter(table.columns().filter(is_free));
        let last = available.iter().rfind(|&&j| !table.is_index(j));
        if let (true, Some(&last)) = (targets.is_empty(), last) {
            screen::check_default_target(&table, last)?;
            targets.push(last);
        }
        if let Some(&both) = features.iter().chain(&weights).find(|j| targets.contains(j)) {
            return Err(usage(format!(
                "{:?} is the target, so it cannot be an input too",
                table.names()[both]
            )));
        }
        if features.is_empty() {
            features = screen::useful(
                &table,
                available.into_iter().filter(|j| !targets.contains(j)).collect(),
                &categorical,
            );
        }
        features.retain(|j| !ignored.contains(j));
        if features.is_empty() || targets.is_empty() {
            bail!(
                "a fit needs a target and at least one other column; found {}",
                text::some_of(table.names())
            );
        }

        let content = |j: usize| {
            if categorical.contains(&j) { Content::Text } else { table.census(j).content() }
        };
        let classify = match self.task {
            Task::Auto => {
                let is_label = |&j: &usize| matches!(content(j), Content::Text | Content::Booleans);
                as_classes || targets.iter().any(is_label)
            }
            task => task == Task::Classification,
        };
        if classify && targets.len() > 1 {
            return Err(usage("classification takes one target"));
        }
        let target = |&j: &usize| match content(j) {
            Content::Nothing if table.census(j).obstacle().is_none() => {
                bail!("the target {:?} has no values", table.names()[j])
            }
            _ if classify => Ok(table.classes(j)?),
            Content::Dates => {
                bail!("the target {:?} holds dates; name another with --target", table.names()[j])
            }
            _ => Ok(table.field(j, Content::Numbers, None)?),
        };
        let feature = |&j: &usize| table.field(j, content(j), None);
        let fields = Fields {
            features: features.iter().map(feature).collect::<Result<_, _>>()?,
            targets: targets.iter().map(target).collect::<Result<_>>()?,
            weights: weights.map(|j| table.field(j, Content::Numbers, None)).transpose()?,
            group: group.map(|j| table.field(j, Content::Text, None)).transpose()?,
        };
        screen::remark(&table, &[features, targets].concat());
        screen::remark_on_centuries(&fields.features);
        screen::remark_on_spellings(&fields.targets[0]);
        Ok(Roles::new(table, fields, self.task == Task::Auto))
    }
}

/// The columns in some lists. A name that itself holds commas is taken whole.
fn find_all(table: &Table, lists: &[String]) -> Result<Vec<usize>> {
    let mut found = Vec::new();
    for list in lists {
        let names =
            if table.named(&[list]).is_ok() { vec![&**list] } else { list.split(',').collect() };
        for name in names {
            let column = table.find(name.trim())?;
            if !found.contains(&column) {
                found.push(column);
            }
        }
    }
    Ok(found)
}
