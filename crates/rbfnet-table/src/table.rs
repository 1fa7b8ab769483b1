//! A file of rows and columns, which can be read again and again.

use std::io::Read;
use std::ops::ControlFlow::{Break, Continue};
use std::path::Path;

use rayon::prelude::*;
use rbfnet_core::text;
use rbfnet_data::names;

use crate::cell::{self, Missing};
use crate::formats::{Format, Visit};
use crate::layout::{Layout, Record};
use crate::origin::Origin;
use crate::{Batch, Census, Content, Decimal, ReadOptions, Result, TableError, totals};

/// The layout is found from this many records, or from as many as have this many cells.
const HEAD_RECORDS: usize = 200;
const HEAD_CELLS: usize = 200_000;

#[derive(Debug)]
pub struct Table {
    source: Source,
    layout: Layout,
    pub(crate) missing: Missing,
    censuses: Vec<Census>,
    rows: usize,
}

#[derive(Debug)]
struct Source {
    origin: Origin,
    format: Format,
    options: ReadOptions,
}

impl Source {
    /// Visits the records that are neither blank nor skipped.
    fn records(&self, visit: Visit) -> Result<()> {
        let ReadOptions { skip_rows, drop_lines, .. } = &self.options;
        self.origin.read(|file| {
            self.format.records(file, &mut |line, record| {
                let is_blank = record.iter().all(|cell| cell::trim(cell).is_empty());
                let is_skipped =
                    skip_rows.is_some_and(|lines| line <= lines) || drop_lines.contains(&line);
                if is_blank || is_skipped { Ok(Continue(())) } else { visit(line, record) }
            })
        })
    }

    fn head(&self) -> Result<Vec<Record>> {
        let (mut head, mut cells) = (Vec::new(), 0);
        self.records(&mut |line, record| {
            head.push(Record {
                line,
                cells: record.iter().map(|cell| cell::trim(cell).into()).collect(),
            });
            cells += record.len();
            Ok(if head.len() < HEAD_RECORDS && cells < HEAD_CELLS {
                Continue(())
            } else {
                Break(())
            })
        })?;
        Ok(head)
    }
}

impl Table {
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Self> {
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
        let (format, mut options) =
            (origin.read(|file| Format::of(file, options))?, options.clone());
        format.settle(&mut options);
        let missing = Missing::new(&options.missing);
        let source = Source { origin, format, options };
        let layout =
            Layout::find(&source.head()?, &source.options, &missing, source.format.is_sparse())?;
        let mut censuses = vec![Census::new(&source.options); layout.names.len()];
        let table = Self { source, layout, missing, censuses: Vec::new(), rows: 0 };

        let (mut rows, mut last) = (0, None);
        table.pass(
            |error| error,
            |batch| {
                censuses.par_iter_mut().enumerate().for_each(|(column, census)| {
                    (0..batch.rows()).for_each(|row| {
                        census.count(batch.line(row), batch.cell(row, column), &table.missing)
                    });
                });
                rows += batch.rows();
                last = Some(batch);
                Ok::<_, TableError>(())
            },
        )?;
        totals::check(&last.ok_or(TableError::Empty)?, rows, table.names(), &censuses)?;
        Ok(Self { censuses, rows, ..table })
    }

    /// Visits the rows in order. It fails, with the file's name, if that has changed since it was opened.
    pub fn for_each_batch<E: From<rbfnet_core::Error>>(
        &self,
        visit: impl FnMut(Batch) -> Result<(), E>,
    ) -> Result<(), E> {
        self.pass(|error| self.failure(&error).into(), visit)
    }

    /// `error` as the library's, which names the file.
    pub fn failure(&self, error: &TableError) -> rbfnet_core::Error {
        let path = self.source.origin.path().into();
        rbfnet_core::Error::Io { action: "read", path, reason: error.to_string() }
    }

    /// Given a second thread, it reads one batch while another is visited.
    fn pass<E>(
        &self,
        failure: impl Fn(TableError) -> E,
        mut visit: impl FnMut(Batch) -> Result<(), E>,
    ) -> Result<(), E> {
        if rayon::current_num_threads() == 1 {
            let mut outcome = Ok(());
            self.read_batches(|batch| {
                outcome = visit(batch);
                outcome.is_ok()
            })
            .map_err(failure)?;
            return outcome;
        }
        std::thread::scope(|scope| {
            let (sender, receiver) = std::sync::mpsc::sync_channel(0);
            scope.spawn(move || {
                self.read_batches(|batch| sender.send(Ok(batch)).is_ok())
                    .map_err(|error| sender.send(Err(error)).is_ok())
            });
            receiver.into_iter().try_for_each(|batch| visit(batch.map_err(&failure)?))
        })
    }

    /// Reads batches for as long as `deliver` takes them.
    fn read_batches(&self, mut deliver: impl FnMut(Batch) -> bool) -> Result<()> {
        let Layout { ref names, has_header, first_line, least_fields, .. } = self.layout;
        let mut batch = Batch::new(names.len());
        self.source.records(&mut |line, record| {
            if line < first_line + u64::from(has_header) {
                return Ok(Continue(()));
            }
            let overflows = record.len() > names.len()
                && record.iter().skip(names.len()).any(|cell| !cell::trim(cell).is_empty());
            if record.len() < least_fields || overflows {
                return Err(TableError::Ragged {
                    line,
                    expected: names.len(),
                    found: record.len(),
                });
            }
            batch.push(line, record.iter().map(cell::trim));
            if !batch.is_full() {
                return Ok(Continue(()));
            }
            self.source.origin.check_unchanged()?;
            let goes_on = deliver(std::mem::replace(&mut batch, Batch::new(names.len())));
            Ok(if goes_on { Continue(()) } else { Break(()) })
        })?;
        if batch.rows() > 0 {
            deliver(batch);
        }
        self.source.origin.check_unchanged()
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
                && !self.source.format.suggests_decimal_commas()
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
