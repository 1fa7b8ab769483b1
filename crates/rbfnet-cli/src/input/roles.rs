//! A table whose columns have their roles, and passes over it.

use std::cell::Cell;

use anyhow::Result;
use rbfnet::internal::text;
use rbfnet::{Batches, Dataset, Error};
use rbfnet_table::{Batch, Content, Field, Table, TableError};

use super::Complaint;
use super::known::{self, Known, KnownColumn};
use super::rows::{Rows, gather};
use super::screen::{self, WholeValues};
use crate::{output, progress};

/// What each column of a table is for.
#[derive(Default)]
pub struct Fields {
    pub features: Vec<Field>,
    pub targets: Vec<Field>,
    pub weights: Option<Field>,
    pub group: Option<Field>,
    pub gradients: Vec<Field>,
}

/// The rows of a table as [`Batches`]. A row with no target has a weight of zero. Of several targets, one
/// that a row lacks is NaN.
pub struct Roles {
    table: Table,
    fields: Fields,
    /// Whether to say so if a numeric target looks like classes.
    task_is_open: bool,
    /// Whether a row counts only if it has all targets.
    pub needs_all_targets: bool,
    is_first_pass: Cell<bool>,
    /// What the progress bar calls the next pass, unless the library reports on it.
    next_stage: Cell<Option<&'static str>>,
}

/// The `known` features as fields.
pub fn features_like(known: &Known, table: &Table) -> Result<Vec<Field>> {
    let mut complaint = Complaint::of(table);
    let fields = known_features(known, table, &mut complaint)?;
    complaint.check().map(|()| fields)
}

/// A table with no header has them at the numbers that they had in the fit, or else has nothing but them, in order.
fn known_features(known: &Known, table: &Table, complaint: &mut Complaint) -> Result<Vec<Field>> {
    let names = &known::names(&known.features);
    let columns = match table.named(names) {
        Err(_) if !table.has_header() && table.columns().count() == names.len() => {
            output::tell(
                "note",
                format!("took the columns to be {}, in that order", text::some_of(names)),
            );
            table.columns().collect()
        }
        found => {
            found.map_err(|error| super::on_this_sheet(error.into(), &table.other_sheets()))?
        }
    };
    let fields = fields_like(&known.features, columns, table, complaint)?;
    screen::remark_on_centuries(&fields);
    Ok(fields)
}

fn fields_like(
    known: &[KnownColumn],
    columns: Vec<usize>,
    table: &Table,
    complaint: &mut Complaint,
) -> Result<Vec<Field>> {
    let field = |(KnownColumn { name, notation, labels }, column): (&KnownColumn, usize)| {
        let content = match labels {
            Some(_) => Content::Text,
            None if notation.dates => Content::Dates,
            None => Content::Numbers,
        };
        let field =
            complaint.take(table.field(column, content, notation.date_format.as_deref()), false)?;
        Ok(field.map(|it| it.named(name).among(labels.as_deref().unwrap_or_default())))
    };
    known.iter().zip(columns).map(field).filter_map(Result::transpose).collect()
}

impl Roles {
    pub fn new(mut table: Table, mut fields: Fields, task_is_open: bool) -> Self {
        if fields.targets.len() == 1 {
            fields.targets = vec![table.with_stand_in(fields.targets.remove(0))];
        }
        let Fields { features, targets, weights, group, gradients } = &fields;
        table
            .read_only(features.iter().chain(targets).chain(weights).chain(group).chain(gradients));
        let next_stage = Cell::new(Some("reading"));
        Self {
            table,
            fields,
            task_is_open,
            needs_all_targets: false,
            is_first_pass: Cell::new(true),
            next_stage,
        }
    }

    /// The `known` features and targets.
    pub fn like(known: &Known, table: Table, weights: Option<&str>) -> Result<Self> {
        let mut complaint = Complaint::of(&table);
        let features = known_features(known, &table, &mut complaint)?;
        let columns = table.named(&known::names(&known.targets))?;
        let targets = fields_like(&known.targets, columns, &table, &mut complaint)?;
        let weights = weights.map(|name| table.field(table.find(name)?, Content::Numbers, None));
        let weights = complaint.take(weights.transpose(), false)?.flatten();
        complaint.check()?;
        Ok(Self::new(table, Fields { features, targets, weights, ..Fields::default() }, false))
    }

    pub fn table(&self) -> &Table {
        &self.table
    }

    pub fn features(&self) -> &[Field] {
        &self.fields.features
    }

    /// Shows the next pass on the progress bar.
    pub fn announce(&self, stage: &'static str) {
        self.next_stage.set(Some(stage));
    }

    /// All rows, in memory.
    pub fn all(&self) -> rbfnet::Result<Rows> {
        let mut all = Rows::default();
        self.pass(&mut |rows| all.append(rows))?;
        Ok(all)
    }

    fn pass(&self, visit: &mut dyn FnMut(Rows) -> rbfnet::Result<()>) -> rbfnet::Result<()> {
        let is_first = self.is_first_pass.replace(false);
        let stage = self.next_stage.take();
        let mut whole_values = WholeValues::default();
        let mut done = 0;
        let mut untargeted = 0;
        self.table.for_each_batch(|batch| {
            let rows = self.rows(&batch).map_err(|error| self.table.failure(&error))?;
            untargeted += rows.failed.iter().filter(|&&failed| failed).count();
            if is_first && self.task_is_open {
                whole_values.count(&rows.targets);
            }
            visit(rows)?;
            done += batch.rows();
            stage.inspect(|stage| progress::show(stage, done, self.table.rows()));
            Ok::<_, Error>(())
        })?;
        if is_first && untargeted > 0 {
            output::tell(
                "note",
                format!("left out {} with no target", text::count(untargeted, "row")),
            );
        }
        whole_values.hint_at_classes(&self.fields.targets[0].name);
        Ok(())
    }

    fn rows(&self, batch: &Batch) -> Result<Rows, TableError> {
        let Fields { features, targets, group, gradients, .. } = &self.fields;
        let all = Vec::from_iter(0..batch.rows());
        let lacks_target = |&row: &usize| {
            let lacking = targets.iter().filter(|target| target.is_missing(batch, row)).count();
            lacking == targets.len() || (lacking > 0 && self.needs_all_targets)
        };
        let failed = Vec::from_iter(all.iter().map(lacks_target));
        let weigh = |&row: &usize| if failed[row] { Ok(0.0) } else { self.weight(batch, row) };
        Ok(Rows {
            weights: all.iter().map(weigh).collect::<Result<_, _>>()?,
            features: gather(features, batch, &all)?,
            targets: gather(targets, batch, &all)?,
            groups: gather(group.as_slice(), batch, &all)?,
            gradients: gather(gradients, batch, &all)?,
            failed,
        })
    }

    fn weight(&self, batch: &Batch, row: usize) -> Result<f64, TableError> {
        let Some(field) = &self.fields.weights else { return Ok(1.0) };
        match field.number(batch, row)? {
            weight if weight >= 0.0 => Ok(weight),
            weight if weight < 0.0 => {
                Err(field.error(batch, row, "is negative, which a sample weight cannot be"))
            }
            _ => Err(field.error(batch, row, "is missing, which a sample weight cannot be")),
        }
    }
}

impl Batches for Roles {
    fn for_each_batch(
        &self,
        visit: &mut dyn FnMut(&Dataset) -> rbfnet::Result<()>,
    ) -> rbfnet::Result<()> {
        self.pass(&mut |rows| visit(&rows.dataset()))
    }
}
