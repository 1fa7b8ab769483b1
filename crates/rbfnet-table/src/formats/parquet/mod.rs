//! A Parquet file, or a folder of them, read a column at a time. The names count as line 1.

mod folder;
mod guard;
mod header;
mod pages;
mod part;
mod types;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::ControlFlow::{self, Continue};

use rbfnet_core::text;

use super::{Visit, ahead, check_columns};
use crate::batch::{Batch, Records};
use crate::origin::Origin;
use crate::typed_column::TypedColumn;
use crate::{Declared, Result, TableError};
use part::Part;
use types::Described;

/// The columns that all parts of a table have.
#[derive(Debug)]
pub(crate) struct Schema {
    /// Those that the folders' names give come first, so that none is taken for the target.
    columns: Vec<Described>,
    from_folders: usize,
    parts: usize,
}

/// Calls `visit` with each part and its `key=value` folders. An error names the part.
fn for_each_part(
    origin: &Origin,
    mut visit: impl FnMut(&Part, folder::Keys) -> Result<ControlFlow<()>>,
) -> Result<()> {
    for file in origin.files() {
        let path = file.path().strip_prefix(origin.path()).unwrap_or(file.path());
        let outcome = file.read(|file| visit(&Part::open(file)?, folder::keys(path)));
        let name_part = |error| match origin {
            Origin::Folder { .. } => TableError::File(format!("in its part {path:?}, {error}")),
            _ => error,
        };
        if outcome.map_err(name_part)?.is_break() {
            break;
        }
    }
    Ok(())
}

impl Schema {
    pub fn of(origin: &Origin) -> Result<Self> {
        let mut schema: Option<Self> = None;
        for_each_part(origin, |part, keys| {
            let found = Self::of_part(part, keys)?;
            match &mut schema {
                Some(schema) => schema.merge(found)?,
                None => schema = Some(found),
            }
            Ok(Continue(()))
        })?;
        let refuse = |reason: &str| Err(TableError::File(reason.into()));
        let is_unreadable =
            |column: &Described| matches!(column.declared, Some(Declared::Unreadable(_)));
        match schema {
            None => refuse("it is a folder with no Parquet files"),
            // Nothing would bear out the number of rows that such a file states.
            Some(schema) if schema.columns[schema.from_folders..].iter().all(is_unreadable) => {
                refuse("it has no column of numbers, dates, booleans or text")
            }
            Some(schema) => Ok(schema),
        }
    }

    fn of_part(part: &Part, keys: folder::Keys) -> Result<Self> {
        let stored = part.columns();
        let is_new = |(key, _): &(String, String)| stored.iter().all(|column| column.name != *key);
        let describe = |(name, value): (String, String)| Described {
            name,
            declared: folder::declared(&value),
            is_index: false,
        };
        let mut columns = Vec::from_iter(keys.into_iter().filter(is_new).map(describe));
        let from_folders = columns.len();
        columns.extend(stored);
        check_columns(1, columns.len())?;
        Ok(Self { columns, from_folders, parts: 1 })
    }

    fn names(&self) -> impl Iterator<Item = &String> {
        self.columns.iter().map(|column| &column.name)
    }

    /// Columns are matched by name. Only an index may be absent from some parts, since pandas stores none that
    /// counts the rows.
    fn merge(&mut self, later: Self) -> Result<()> {
        let needed = |schema: &Self| {
            let columns = schema.columns.iter().enumerate().filter(|(_, it)| !it.is_index);
            BTreeSet::from_iter(
                columns.map(|(place, it)| (it.name.clone(), place < schema.from_folders)),
            )
        };
        if needed(self) != needed(&later) {
            return Err(TableError::File(format!(
                "the columns are {}, but the first part has {}",
                text::some_of(later.names()),
                text::some_of(self.names())
            )));
        }
        let mut later =
            BTreeMap::from_iter(later.columns.into_iter().map(|it| (it.name, it.declared)));
        for column in &mut self.columns {
            use Declared::{Categories, Nothing, Text, Values};
            column.declared = match (column.declared.take(), later.remove(&column.name).flatten()) {
                (None, only) | (only, None) => only,
                (first, other) if first == other => first,
                (Some(Nothing), Some(Text)) | (Some(Text), Some(Nothing)) => Some(Text),
                (Some(Categories), Some(Text | Values))
                | (Some(Text | Values), Some(Categories)) => Some(Categories),
                _ => {
                    return Err(TableError::File(format!(
                        "the column {:?} has another type than in the parts before",
                        column.name
                    )));
                }
            };
        }
        self.parts += 1;
        Ok(())
    }

    pub fn declared(&self, column: usize) -> Declared {
        self.columns[column].declared.clone().unwrap_or(Declared::Values)
    }

    pub fn is_index(&self, column: usize) -> bool {
        self.columns[column].is_index
    }

    /// The row of names.
    pub fn header(&self) -> Batch {
        let mut records = Records::default();
        self.names().for_each(|name| records.push(name));
        records.end_row(1);
        records.into()
    }

    /// Visits the rows, in which the `unused` columns are empty.
    pub fn read(&self, origin: &Origin, unused: &[bool], visit: Visit) -> Result<()> {
        let is_wanted = |&column: &usize| {
            !unused[column] && !matches!(self.declared(column), Declared::Unreadable(_))
        };
        let wanted = (self.from_folders..self.columns.len()).filter(is_wanted);
        let wanted = BTreeMap::from_iter(wanted.map(|column| (&self.columns[column].name, column)));
        let mut line = 2;
        for_each_part(origin, |part, keys| {
            let in_table =
                |(own, column): (usize, Described)| Some((own, *wanted.get(&column.name)?));
            let (stored, places): (Vec<_>, Vec<_>) =
                part.columns().into_iter().enumerate().filter_map(in_table).unzip();
            let mut reader = part.reader(&stored)?;
            let next = || {
                let Some((rows, read)) = reader.next()? else { return Ok(Vec::new()) };
                let mut columns = vec![TypedColumn::Empty; self.columns.len()];
                for (column, name) in columns.iter_mut().zip(self.names().take(self.from_folders)) {
                    let value = keys.iter().find(|(key, _)| key == name).map(|(_, value)| value);
                    *column = TypedColumn::Constant(value.cloned().unwrap_or_default());
                }
                for (&place, column) in places.iter().zip(read) {
                    columns[place] = column;
                }
                let lines = line..line + rows as u64;
                line = lines.end;
                Ok(vec![Batch::of_columns(lines, columns)])
            };
            ahead(next, visit)
        })
    }
}

impl fmt::Display for Schema {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.parts {
            1 => f.write_str("Parquet"),
            parts => write!(f, "Parquet in {parts} parts"),
        }
    }
}
