//! A file of rows and columns, which can be read again and again.

use std::io::Read;
use std::ops::ControlFlow::{Break, Continue};
use std::path::Path;
use std::rc::Rc;

use rayon::prelude::*;
use rbfnet_core::text;
use rbfnet_data::{date, names};

use crate::fault::Spot;
use crate::layout::{self, Layout};
use crate::missing::Missing;
use crate::origin::Origin;
use crate::source::Source;
use crate::{
    Batch, Census, Content, Decimal, Fault, Habits, ReadOptions, Result, TableError, totals, units,
};

/// After so many lines that do not fit, the layout itself is wrong, and the survey stops.
const MOST_RAGGED: usize = 20;

#[derive(Debug)]
pub struct Table {
    source: Source,
    pub(crate) layout: Layout,
    pub(crate) missing: Missing,
    censuses: Vec<Census>,
    rows: usize,
    /// The lines that seem to be no data. No pass reads the rows while there are any.
    faults: Vec<Fault>,
    /// The lines of the first row, and of the last above any footnotes.
    span: [u64; 2],
    /// Lines that were left out because the fit was told of such lines.
    pub dropped_by_habit: Vec<u64>,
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
    first_line: Option<u64>,
    /// The last row that is no empty line.
    written: Last,
    /// The last row that holds a value, with its batch and its place there.
    filled: Option<(Last, Rc<Batch>, usize)>,
    /// The last that holds one beyond its first column. Any below it may be footnotes.
    above_notes: Option<(Last, Rc<Batch>, usize)>,
}

impl End {
    fn pass(&mut self, batch: Rc<Batch>) {
        let before = self.passed;
        self.passed += batch.rows();
        self.first_line.get_or_insert(batch.rows[0].line);
        let last = |row: usize| Last { line: batch.rows[row].line, rows: before + row + 1 };
        if let Some(row) = batch.rows.iter().rposition(|row| row.fields > 0) {
            self.written = last(row);
        }
        for (column, end) in [(0, &mut self.filled), (1, &mut self.above_notes)] {
            if let Some(row) = (0..batch.rows()).rfind(|&row| !batch.is_blank_from(row, column)) {
                *end = Some((last(row), batch.clone(), row));
            }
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
        let table = Self::of(Source::new(origin, options)?)?;
        let odd = table.odd_lines().into_iter();
        let known =
            |&line: &u64| table.edge(line).is_some_and(|edge| options.habit(edge).is_some());
        let dropped_by_habit = Vec::from_iter(odd.filter(known));
        if dropped_by_habit.is_empty() {
            return Ok(table);
        }
        let mut source = table.source;
        source.options.drop_lines.extend(&dropped_by_habit);
        Ok(Self { dropped_by_habit, ..Self::of(source)? })
    }

    fn of(source: Source) -> Result<Self> {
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
        let mut faults = Vec::new();
        let mut ragged = |fault| {
            faults.push(fault);
            if faults.len() <= MOST_RAGGED {
                return Ok(());
            }
            Err(TableError::Faults(
                faults.drain(..).map(|it| Fault { fix: None, ..it }).take(1).collect(),
            ))
        };
        source.rows(&layout, &mut ragged, &mut |batch| {
            censuses.par_iter_mut().enumerate().for_each(|(column, census)| {
                (0..batch.rows()).for_each(|row| census.count(batch.at(row, column), &missing));
            });
            end.pass(Rc::new(batch));
            Ok(Continue(()))
        })?;
        // A spreadsheet that has saved empty columns beside its table saves empty rows below it too.
        let is_padded = layout.has_header
            && layout.unnamed.last() == Some(&true)
            && censuses.last().is_some_and(|census| census.content() == Content::Nothing);
        let last = end.filled.as_ref().filter(|_| is_padded).map_or(end.written, |filled| filled.0);
        if last.rows == 0 {
            TableError::check(faults)?;
            return Err(format.empty());
        }
        layout.last_line = last.line;
        if !format.has_schema() || options.is_query {
            faults.extend(units::fault(&layout.names, &censuses, options));
        }
        let mut ends = end.above_notes.iter().chain(&end.filled);
        let last_filled = ends.clone().next().map_or(last.line, |filled| filled.0.line);
        faults.extend(ends.find_map(|(_, batch, row)| {
            totals::fault(batch, *row, &layout.names, &censuses, options)
        }));
        let span = [end.first_line.unwrap_or(0), last_filled];
        Ok(Self {
            source,
            layout,
            missing,
            censuses,
            rows: last.rows,
            faults,
            span,
            dropped_by_habit: Vec::new(),
        })
    }

    pub fn faults(&self) -> &[Fault] {
        &self.faults
    }

    pub(crate) fn odd_lines(&self) -> Vec<u64> {
        self.faults.iter().flat_map(Fault::lines).copied().collect()
    }

    /// The name of the habit of leaving out a `line`, if that is at one end of the rows.
    fn edge(&self, line: u64) -> Option<&'static str> {
        let is_on_top = (self.layout.first_data_line()..=self.span[0]).contains(&line);
        if line >= self.span[1] { Some("footer") } else { is_on_top.then_some("units") }
    }

    /// What the options say of this kind of file.
    pub fn habits(&self) -> Habits {
        let ReadOptions { delimiter, decimal, header, encoding, sheet, drop_lines, .. } =
            &self.source.options;
        let given = [
            ("delimiter", delimiter.map(|it| char::from(it).to_string())),
            (
                "decimal",
                decimal.map(|it| if it == Decimal::Point { "point" } else { "comma" }.into()),
            ),
            (
                "header",
                header
                    .filter(|_| !self.source.format.has_schema())
                    .map(|it| if it { "yes" } else { "no" }.into()),
            ),
            ("encoding", encoding.map(|it| it.name().into())),
            ("sheet", sheet.as_ref().and(self.source.format.sheets().next()).cloned()),
        ];
        let edges =
            drop_lines.iter().filter_map(|&line| Some((self.edge(line)?, Some("drop".into()))));
        given
            .into_iter()
            .chain(edges)
            .filter_map(|(name, value)| Some((name.into(), value?)))
            .collect()
    }

    /// Those of a workbook beside the one that was read.
    pub fn other_sheets(&self) -> Vec<String> {
        self.source.format.sheets().skip(1).cloned().collect()
    }

    /// There is one if the user's format of dates reads no cell, while some column may be meant by it.
    pub fn unused_date_format(&self) -> Option<Fault> {
        let format = self.source.options.date_format.as_deref()?;
        let firsts = || self.censuses.iter().filter_map(|it| Some((it, &it.first.as_ref()?.value)));
        let is_read = firsts()
            .any(|(it, first)| it.dates.needs_format() || date::read_as(first, format).is_some());
        let has_digits = |text: &str| text.contains(|it: char| it.is_ascii_digit());
        let suspect =
            firsts().find(|(it, first)| it.content() == Content::Text && has_digits(first));
        let has_dates = self.censuses.iter().any(|it| it.content() == Content::Dates);
        let example = suspect.map_or(String::new(), |(_, first)| {
            format!(", such as {:?}", Spot::new(0, first).value)
        });
        let problem = format!("--date-format {format:?} reads no cell{example}");
        (!is_read && (suspect.is_some() || !has_dates))
            .then(|| Fault::new(problem, "correct it, or leave it out", None))
    }

    /// Visits the rows in order. It fails, with the file's name, if that has changed since it was opened.
    pub fn for_each_batch<E: From<rbfnet_core::Error>>(
        &self,
        mut visit: impl FnMut(Batch) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut outcome = Ok(());
        TableError::check(self.faults.clone()).map_err(|error| self.failure(&error))?;
        let read = self.source.rows(&self.layout, &mut |fault| Err(fault.into()), &mut |batch| {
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
            if let Some(mark) = self.source.options.habit("decimal").filter(|_| marks.is_empty()) {
                return Some(if mark == "comma" { Decimal::Comma } else { Decimal::Point });
            }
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
        let commas =
            if self.columns().any(|column| has_commas(&column)) { ", decimal commas" } else { "" };
        let how = match self.source.is_ply {
            true => "the vertices of a PLY file".into(),
            false => format!("{}{commas}, {header}", self.source.format),
        };
        let [rows, columns] = [(self.rows, "row"), (self.columns().count(), "column")]
            .map(|(count, noun)| text::count(count, noun));
        format!("{rows} of {columns} ({how})")
    }
}
