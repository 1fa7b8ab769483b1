//! Some rows of a table, with cells of the types that the file gives them.

use std::borrow::Cow;

use crate::Decimal;
use crate::cell::Cell;
use crate::error::Spot;
#[cfg(feature = "parquet")]
use crate::typed_column::TypedColumn;

/// Rows, and the cells that they refer to.
#[derive(Debug)]
pub struct Batch {
    pub(crate) rows: Vec<Row>,
    cells: Cells,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Row {
    /// The line of the file on which it starts.
    pub line: u64,
    /// The place of its first cell among records, or its place in each column.
    start: usize,
    /// How many cells it has. Any others are empty.
    pub fields: usize,
}

#[derive(Debug)]
enum Cells {
    ByRows(Records),
    #[cfg(feature = "parquet")]
    ByColumns(Vec<TypedColumn>),
}

/// The trimmed cells of a text file or a sheet, row after row.
#[derive(Debug, Default)]
pub(crate) struct Records {
    rows: Vec<Row>,
    text: String,
    ends: Vec<usize>,
    /// The value of each cell that is not text. Delimited text has no entries.
    typed: Vec<Option<Cell<'static>>>,
    /// The value of each field of delimited text that is a number in Rust's notation, or else NaN.
    plain: Vec<f64>,
}

impl Records {
    pub fn with_capacity(bytes: usize) -> Self {
        Self { text: String::with_capacity(bytes), ..Self::default() }
    }

    /// The cells that no row has taken yet.
    pub fn open_fields(&self) -> usize {
        self.ends.len() - self.rows.last().map_or(0, |row| row.start + row.fields)
    }

    #[inline]
    pub fn push(&mut self, text: &str) {
        self.text.push_str(crate::cell::trim(text));
        self.ends.push(self.text.len());
    }

    /// Parses the plain numbers, which is most of the work for most files, on the caller's thread.
    pub fn parse_numbers(&mut self) {
        let value = |place| self.text(place).parse().unwrap_or(f64::NAN);
        self.plain = (0..self.ends.len()).map(value).collect();
    }

    /// Adds a cell of a sheet, whose `text` is how it is shown.
    pub fn push_typed(&mut self, text: &str, value: Option<Cell<'static>>) {
        self.push(text);
        self.typed.push(value);
    }

    /// Makes a row of the cells that were added since the last one.
    pub fn end_row(&mut self, line: u64) {
        let fields = self.open_fields();
        self.rows.push(Row { line, start: self.ends.len() - fields, fields });
    }

    /// Whether a batch of a table this wide should end here, which bounds the memory of a pass.
    pub fn is_full(&self, width: usize) -> bool {
        const CELLS: usize = 1 << 17;
        const BYTES: usize = 1 << 23;
        self.ends.len().max(self.rows.len() * width) > CELLS || self.text.len() > BYTES
    }

    #[inline]
    fn text(&self, place: usize) -> &str {
        &self.text[place.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[place]]
    }

    #[inline]
    fn cell(&self, place: usize) -> Cell<'_> {
        self.typed.get(place).copied().flatten().unwrap_or_else(|| Cell::Text(self.text(place)))
    }
}

impl From<Records> for Batch {
    fn from(mut records: Records) -> Self {
        Self { rows: std::mem::take(&mut records.rows), cells: Cells::ByRows(records) }
    }
}

impl Batch {
    #[cfg(feature = "parquet")]
    pub(crate) fn of_columns(lines: std::ops::Range<u64>, columns: Vec<TypedColumn>) -> Self {
        let row = |(start, line)| Row { line, start, fields: columns.len() };
        Self { rows: lines.enumerate().map(row).collect(), cells: Cells::ByColumns(columns) }
    }

    pub fn rows(&self) -> usize {
        self.rows.len()
    }

    /// A cell as it was written, or else in a spelling that reads back as its value.
    pub fn text(&self, row: usize, column: usize) -> Cow<'_, str> {
        let Row { start, fields, .. } = self.rows[row];
        match &self.cells {
            _ if column >= fields => "".into(),
            Cells::ByRows(records) => records.text(start + column).into(),
            #[cfg(feature = "parquet")]
            Cells::ByColumns(columns) => columns[column].text(start),
        }
    }

    #[inline]
    pub(crate) fn at(&self, row: usize, column: usize) -> Place<'_> {
        Place { batch: self, row, column }
    }

    /// Whether a row has nothing in this column or after it.
    pub(crate) fn is_blank_from(&self, row: usize, column: usize) -> bool {
        (column..self.rows[row].fields)
            .all(|column| matches!(self.at(row, column).cell(), Cell::Text("") | Cell::Uncomputed))
    }

    /// Keeps the rows that `keep` accepts, and stops at its first error.
    pub(crate) fn retain<E>(
        &mut self,
        mut keep: impl FnMut(&Self, usize) -> Result<bool, E>,
    ) -> Result<(), E> {
        let mut kept = 0;
        for row in 0..self.rows() {
            if keep(self, row)? {
                self.rows[kept] = self.rows[row];
                kept += 1;
            }
        }
        self.rows.truncate(kept);
        Ok(())
    }
}

/// One cell of a batch.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    batch: &'a Batch,
    row: usize,
    column: usize,
}

impl<'a> Place<'a> {
    #[inline]
    pub fn cell(self) -> Cell<'a> {
        let Row { start, fields, .. } = self.batch.rows[self.row];
        match &self.batch.cells {
            _ if self.column >= fields => Cell::Text(""),
            Cells::ByRows(records) => records.cell(start + self.column),
            #[cfg(feature = "parquet")]
            Cells::ByColumns(columns) => columns[self.column].cell(start),
        }
    }

    /// The cell's number under this `decimal` mark, if that is known with no further parsing.
    #[inline]
    pub fn ready_number(self, decimal: Decimal) -> Option<f64> {
        let Row { start, fields, .. } = self.batch.rows[self.row];
        let number = match &self.batch.cells {
            _ if self.column >= fields => return None,
            Cells::ByRows(_) if decimal != Decimal::Point => return None,
            Cells::ByRows(records) => *records.plain.get(start + self.column)?,
            #[cfg(feature = "parquet")]
            Cells::ByColumns(columns) => match &columns[self.column] {
                TypedColumn::Numbers(values, _) => values[start],
                _ => return None,
            },
        };
        (!number.is_nan()).then_some(number)
    }

    pub fn text(self) -> Cow<'a, str> {
        self.batch.text(self.row, self.column)
    }

    pub fn line(self) -> u64 {
        self.batch.rows[self.row].line
    }

    #[cold]
    pub fn spot(self) -> Spot {
        Spot::new(self.line(), &self.text())
    }
}
