//! Some rows of a table, with cells of the types that the file gives them.

use std::borrow::Cow;
use std::ops::Range;

use crate::Decimal;
use crate::cell::{self, Cell};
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
    spans: Vec<Span>,
    /// The value of each cell that is not text. Delimited text has no entries.
    typed: Vec<Option<Cell<'static>>>,
}

/// Where a cell lies in the text, which the limits keep far below 4 GiB.
#[derive(Debug, Clone, Copy)]
struct Span {
    start: u32,
    end: u32,
    /// Its value if it was parsed as a number in Rust's notation, or else NaN.
    number: f64,
}

impl Records {
    /// No cells yet, but a `text` that they can be parts of.
    pub fn over(text: &str) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// The cells that no row has taken yet.
    pub fn open_fields(&self) -> usize {
        self.spans.len() - self.rows.last().map_or(0, |row| row.start + row.fields)
    }

    pub fn push(&mut self, text: &str) {
        let start = self.text.len();
        self.text.push_str(cell::trim(text));
        self.push_number(start..self.text.len(), f64::NAN);
    }

    /// Adds a cell that is this `part` of the text.
    #[inline]
    pub fn push_part(&mut self, part: Range<usize>) {
        let text = &self.text[part.clone()];
        let trimmed = cell::trim(text);
        let start = part.start + (trimmed.as_ptr().addr() - text.as_ptr().addr());
        self.push_number(start..start + trimmed.len(), f64::NAN);
    }

    /// Adds a cell that is this `part` of the text, which spells `number` and nothing else.
    #[inline]
    pub fn push_number(&mut self, part: Range<usize>, number: f64) {
        self.spans.push(Span { start: part.start as u32, end: part.end as u32, number });
    }

    /// Adds a cell of a sheet, whose `text` is how it is shown.
    pub fn push_typed(&mut self, text: &str, value: Option<Cell<'static>>) {
        self.push(text);
        self.typed.push(value);
    }

    /// Makes a row of the cells that were added since the last one.
    pub fn end_row(&mut self, line: u64) {
        let fields = self.open_fields();
        self.rows.push(Row { line, start: self.spans.len() - fields, fields });
    }

    /// Whether a batch of a table this wide should end here, which bounds the memory of a pass.
    pub fn is_full(&self, width: usize) -> bool {
        const CELLS: usize = 1 << 17;
        const BYTES: usize = 1 << 23;
        self.spans.len().max(self.rows.len() * width) > CELLS || self.text.len() > BYTES
    }

    #[inline]
    fn text(&self, place: usize) -> &str {
        let Span { start, end, .. } = self.spans[place];
        &self.text[start as usize..end as usize]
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
    pub(crate) fn of_columns(lines: Range<u64>, columns: Vec<TypedColumn>) -> Self {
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
            Cells::ByRows(records) => records.spans[start + self.column].number,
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
}
