//! The options that say which columns are what.

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use rbfnet::internal::{gradient_name, text};
use rbfnet::surface::Cloud;
use rbfnet_table::{Content, Fault, Table};

use super::derivatives::{self, Derivative};
use super::{Complaint, Fields, Roles, screen};
use crate::{output, usage};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Task {
    Auto,
    Regression,
    Classification,
}

/// The heading of these options in the help.
pub const COLUMNS: &str = "Columns (by name or number; lists take commas, and FIRST:LAST)";

#[derive(Args)]
#[command(next_help_heading = COLUMNS)]
pub struct ColumnOptions {
    /// The columns to predict, by name or number [default: the last one]
    #[arg(long, value_name = "COLUMNS", help_heading = None, display_order = 0)]
    target: Vec<String>,

    /// What to predict the target from [default: all others, but for row names and identifiers]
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

    /// Fit to the columns d(TARGET)/d(FEATURE) too; an empty cell is unknown. They name the default targets
    #[arg(long)]
    gradients: bool,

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
        let mut available = Vec::from_iter(table.columns().filter(is_free));
        let derivatives = self.derivatives(&table, &available)?;
        available.retain(|&j| derivatives.iter().all(|it| ![it.column, it.target].contains(&j)));
        if targets.is_empty() {
            targets.extend(
                table
                    .columns()
                    .filter(|j| is_free(j) && derivatives.iter().any(|it| it.target == *j)),
            );
        }
        let mut complaint = Complaint::of(&table);
        let candidates = Vec::from_iter(available.iter().copied().filter(|&j| !table.is_index(j)));
        if targets.is_empty()
            && let Some((target, fault)) = screen::default_target(&table, &candidates)
        {
            targets.push(target);
            if let Some(fault) = fault {
                let has_no_other = fault.fix.is_none() || features.contains(&target);
                complaint.add(Fault { fix: fault.fix.filter(|_| !has_no_other), ..fault });
                if has_no_other {
                    return Err(complaint.into());
                }
            }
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
            complaint.check()?;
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
        let mut fields = Fields::default();
        for &j in &features {
            fields.features.extend(complaint.take(table.field(j, content(j), None), true)?);
        }
        for &j in &targets {
            let name = &table.names()[j];
            let field = match content(j) {
                Content::Nothing if table.census(j).obstacle().is_none() => {
                    bail!("the target {name:?} has no values")
                }
                _ if classify => table.classes(j),
                Content::Dates => {
                    bail!("the target {name:?} holds dates; name another with --target")
                }
                _ => table.field(j, Content::Numbers, None),
            };
            fields.targets.extend(complaint.take(field, false)?);
        }
        for Derivative { column, target, feature } in derivatives {
            if targets.contains(&target) && features.contains(&feature) {
                let name = gradient_name(&table.names()[target], &table.names()[feature]);
                let field = complaint.take(table.field(column, Content::Numbers, None), true)?;
                fields.gradients.extend(field.map(|it| it.named(&name)));
            }
        }
        let [weights, group] = [(weights, Content::Numbers), (group, Content::Text)]
            .map(|(j, content)| j.map(|j| table.field(j, content, None)).transpose());
        fields.weights = complaint.take(weights, false)?.flatten();
        fields.group = complaint.take(group, false)?.flatten();
        complaint.check()?;
        if self.gradients && fields.gradients.is_empty() {
            let example = gradient_name(&table.names()[targets[0]], &table.names()[features[0]]);
            bail!(
                "--gradients needs a target's derivative by a feature, in a column such as {example:?}"
            );
        }
        screen::remark(&table, &[features, targets].concat());
        screen::remark_on_centuries(&fields.features);
        screen::remark_on_spellings(&fields.targets[0]);
        Ok(Roles::new(table, fields, self.task == Task::Auto))
    }

    /// The points of a `table` that has these columns of `normals`.
    pub fn cloud(&self, table: &Table, normals: &[String]) -> Result<Cloud> {
        let (normals, ignored) = (find_all(table, normals)?, find_all(table, &self.ignore)?);
        let mut others = find_all(table, &self.features)?;
        if others.is_empty() {
            let free = table.columns().filter(|j| !normals.contains(j) && !ignored.contains(j));
            others = screen::useful(table, free.collect(), &[]);
        }
        super::cloud::read(table, &normals, &others)
    }

    /// Those of the `available` columns that `--gradients` takes. Without that option, they get a note.
    fn derivatives(&self, table: &Table, available: &[usize]) -> Result<Vec<Derivative>> {
        let found = derivatives::among(table, available);
        if self.gradients {
            return found;
        }
        if let Some(first) =
            found.ok().filter(|_| self.features.is_empty()).and_then(|it| it.first().copied())
        {
            let name = &table.names()[first.column];
            output::tell(
                "note",
                format!(
                    "{name:?} is taken as an ordinary column; to fit to derivatives, use --gradients"
                ),
            );
        }
        Ok(Vec::new())
    }
}

/// The columns in some lists. A name that itself holds commas or a colon is taken whole.
fn find_all(table: &Table, lists: &[String]) -> Result<Vec<usize>> {
    let (mut found, mut is_found) = (Vec::new(), vec![false; table.names().len()]);
    for list in lists {
        let names =
            if table.named(&[list]).is_ok() { vec![&**list] } else { list.split(',').collect() };
        for name in names {
            let columns = find_range(table, name.trim())?;
            found.extend(
                columns.into_iter().filter(|&j| !std::mem::replace(&mut is_found[j], true)),
            );
        }
    }
    Ok(found)
}

/// One column, or those from `FIRST:LAST`.
fn find_range(table: &Table, name: &str) -> Result<Vec<usize>> {
    let unknown = match table.find(name) {
        Ok(column) => return Ok(vec![column]),
        Err(unknown) => unknown,
    };
    let ends = |(at, _): (usize, &str)| {
        Ok((table.find(name[..at].trim())?, table.find(name[at + 1..].trim())?))
    };
    match name.match_indices(':').map(ends).reduce(Result::or).unwrap_or(Err(unknown))? {
        (first, last) if first > last => {
            Err(usage(format!("the range {name:?} ends before it starts")))
        }
        (first, last) => Ok(table.columns().filter(|j| (first..=last).contains(j)).collect()),
    }
}
