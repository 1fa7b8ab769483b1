//! A file of rows and columns, which can be read again and again.

use std::io::Read;
use std::ops::ControlFlow::{Break, Continue};
use std::path::Path;

use rayon::prelude::*;
use rbfnet_core::text;
use rbfnet_data::names;

use crate::cell::Missing;
use crate::layout::{self, Layout};
use crate::origin::Origin;
use crate::source::Source;
use crate::{
    Batch, Census, Content, Decimal, Field, ReadOptions, Result, TableError, totals, units,
};

#[derive(Debug)]
pub struct Table {
    source: Source,
    layout: Layout,
    pub(crate) missing: Missing,
    censuses: Vec<Census>,
    rows: usize,
}

/// A row that may be the table's last.
#[derive(Default, Clone, Copy)]
struct Last {
    line: u64,
    /// The rows up to it and itself.
    rows: usize,
}

/// Where the rows that have passed end.
#[derive(Default)]
struct End {
    passed: usize,
    /// The last row that is no empty line.
    written: Last,
    /// The last row that holds a value, with its batch and its place there.
    filled: Option<(Last, Batch, usize)>,
}

impl End {
    fn pass(&mut self, batch: Batch) {
        let before = self.passed;
        self.passed += batch.rows();
        let last = |row: usize| Last { line: batch.rows[row].line, rows: before + row + 1 };
        if let Some(row) = batch.rows.iter().rposition(|row| row.fields > 0) {
            self.written = last(row);
        }
        if let Some(row) = (0..batch.rows()).rfind(|&row| !batch.is_blank_from(row, 0)) {
            self.filled = Some((last(row), batch, row));
        }
    }
}

impl Table {
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Self> {
        if path.is_dir() {
            return Self::survey(Origin::folder(path)?, options);
        }
        if !path.metadata()?.is_file() {
            return Self::spool(std::fs::File::open(path)?, options);
        }
        Self::survey(Origin::named(path)?, options)
    }

    /// Copies what can be read only once to a temporary file.
    pub fn spool(stream: impl Read, options: &ReadOptions) -> Result<Self> {
        Self::survey(Origin::copy_of(stream)?, options)
    }

    fn survey(origin: Origin, options: &ReadOptions) -> Result<Self> {
        let source = Source::new(origin, options)?;
        let Source { format, options, .. } = &source;
        let missing = Missing::new(&options.missing);
        let mut head = source.head()?;
        if format.delimiter() == Some(b' ') {
            layout::join_units(&mut head);
            layout::uncomment(&mut head, options, &missing);
        }
        let mut layout = Layout::find(&head, options, &missing, format.is_sparse())
            .map_err(|error| if let TableError::Empty = error { format.empty() } else { error })?;
        let census = |column| Census::new(format.declared(column), options);
        let mut censuses = Vec::from_iter((0..layout.names.len()).map(census));
        let mut end = End::default();
        source.rows(&layout, &mut |batch| {
            censuses.par_iter_mut().enumerate().for_each(|(column, census)| {
                (0..batch.rows()).for_each(|row| census.count(batch.at(row, column), &missing));
            });
            end.pass(batch);
            Ok(Continue(()))
        })?;
        // A spreadsheet that has saved empty columns beside its table saves empty rows below it too.
        let is_padded = layout.has_header
            && layout.unnamed.last() == Some(&true)
            && censuses.last().is_some_and(|census| census.content() == Content::Nothing);
        let last = end.filled.as_ref().filter(|_| is_padded).map_or(end.written, |filled| filled.0);
        if last.rows == 0 {
            return Err(format.empty());
        }
        layout.last_line = last.line;
        if options.is_query {
            units::check(&layout.names, &censuses, options)?;
        }
        if let Some((_, batch, row)) = &end.filled {
            totals::check(batch, *row, &layout.names, &censuses, options)?;
        }
        Ok(Self { source, layout, missing, censuses, rows: last.rows })
    }

    /// Lets later passes leave the columns of all other fields empty, where that saves reading them.
    pub fn read_only<'a>(&mut self, fields: impl IntoIterator<Item = &'a Field>) {
        self.layout.unused.fill(true);
        fields.into_iter().for_each(|field| self.layout.unused[field.column] = false);
    }

    /// Visits the rows in order. It fails, with the file's name, if that has changed since it was opened.
    pub fn for_each_batch<E: From<rbfnet_core::Error>>(
        &self,
        mut visit: impl FnMut(Batch) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut outcome = Ok(());
        let read = self.source.rows(&self.layout, &mut |batch| {
            outcome = visit(batch);
            Ok(if outcome.is_ok() { Continue(()) } else { Break(()) })
        });
        read.map_err(|error| self.failure(&error).into()).and(outcome)
    }

    /// `error` as the library's, which names the file.
    pub fn failure(&self, error: &TableError) -> rbfnet_core::Error {
        let path = self.source.origin.path().into();
        rbfnet_core::Error::Io { action: "read", path, reason: error.to_string() }
    }

    pub fn names(&self) -> &[String] {
        &self.layout.names
    }

    pub fn has_header(&self) -> bool {
        self.layout.has_header
    }

    /// Whether the header gives this column no name.
    pub fn is_unnamed(&self, column: usize) -> bool {
        self.layout.unnamed[column]
    }

    /// Whether the file marks this column as the index of a data frame.
    pub fn is_index(&self, column: usize) -> bool {
        self.source.format.is_index(column)
    }

    /// The columns that have a name or a value. Others are left by stray separators.
    pub fn columns(&self) -> impl DoubleEndedIterator<Item = usize> + Clone {
        (0..self.names().len()).filter(|&column| {
            !self.is_unnamed(column) || self.census(column).content() != Content::Nothing
        })
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn census(&self, column: usize) -> &Census {
        &self.censuses[column]
    }

    /// The columns of these names, whatever their case, spacing or Unicode form.
    pub fn named(&self, wanted: &[impl AsRef<str>]) -> Result<Vec<usize>> {
        let (wanted, known) = (
            Vec::from_iter(wanted.iter().map(AsRef::as_ref)),
            Vec::from_iter(self.names().iter().map(String::as_str)),
        );
        names::find_all(&wanted, &known)
            .map_err(|name| TableError::NoColumn { name: name.into(), known: self.names().into() })
    }

    /// The column of this name, or else of this number, counted from 1.
    pub fn find(&self, name: &str) -> Result<usize> {
        let numbered = name.parse().ok().filter(|number| (1..=self.names().len()).contains(number));
        self.named(&[name])
            .map(|columns| columns[0])
            .or_else(|missing| numbered.map(|number| number - 1).ok_or(missing))
    }

    /// The decimal mark of a column: the user's, or what its own cells show, or what all other
    /// columns agree on. `None` if its numbers read two ways and nothing tells which.
    pub(crate) fn decimal(&self, column: usize) -> Option<Decimal> {
        let census = self.census(column);
        let shown_elsewhere = || {
            let numeric =
                self.censuses.iter().filter(|census| census.content() == Content::Numbers);
            let marks = Vec::from_iter(numeric.filter_map(Census::evident_decimal));
            let is_usual = marks.is_empty()
                && self.source.format.delimiter() != Some(b';')
                && !census.ambiguous.as_ref()?.value.contains(',');
            if is_usual {
                Some(Decimal::Point)
            } else {
                marks.first().copied().filter(|first| marks.iter().all(|mark| mark == first))
            }
        };
        let own = census.evident_decimal().or(census.ambiguous.is_none().then_some(Decimal::Point));
        self.source.options.decimal.or(own).or_else(shown_elsewhere)
    }

    /// One line on how the file was read.
    pub fn describe(&self) -> String {
        let has_commas = |&column: &usize| {
            self.census(column).content() == Content::Numbers
                && self.decimal(column) == Some(Decimal::Comma)
        };
        let header = match self.layout {
            Layout { has_header: true, first_line: ..=1, .. } => "a header".into(),
            Layout { has_header: true, first_line, .. } => format!("a header on line {first_line}"),
            Layout { first_line: ..=1, .. } => "no header".into(),
            Layout { first_line, .. } => format!("no header, from line {first_line}"),
        };
        format!(
            "{} of {} ({}{}, {header})",
            text::count(self.rows, "row"),
            text::count(self.columns().count(), "column"),
            self.source.format,
            if self.columns().any(|column| has_commas(&column)) { ", decimal commas" } else { "" },
        )
    }
}
