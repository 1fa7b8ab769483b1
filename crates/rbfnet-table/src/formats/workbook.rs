//! A sheet of an xlsx workbook.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::io::BufReader;
use std::ops::ControlFlow::{self, Continue};

use calamine::{DataRef, Dimensions, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};
use rbfnet_core::{Zone, text};
use rbfnet_data::date::{self, DAY, Moment};
use rbfnet_data::names;

use super::{MAX_RECORD_BYTES, Visit, check_columns, too_long};
use crate::batch::Records;
use crate::cell::{self, Cell};
use crate::layout::Layout;
use crate::{Result, TableError};

#[derive(Debug)]
pub(crate) struct Sheet {
    name: String,
    all_names: Vec<String>,
    /// The ranges of merged cells, by the row and column of the first, which holds their value.
    merged: BTreeMap<(u32, u32), Dimensions>,
}

fn damaged(error: impl fmt::Display) -> TableError {
    TableError::File(format!("it is not a readable xlsx workbook: {error}"))
}

fn open(file: File) -> Result<Xlsx<BufReader<File>>> {
    Xlsx::new(BufReader::new(file)).map_err(damaged)
}

impl Sheet {
    /// The sheet of this name or number, or else the first that is visible.
    pub fn find(file: File, wanted: Option<&str>) -> Result<Self> {
        let mut workbook = open(file)?;
        let all_names = workbook.sheet_names();
        let place = match wanted {
            Some(name) => names::find(name, all_names.iter().map(String::as_str))
                .or_else(|| name.parse::<usize>().ok()?.checked_sub(1)),
            None => workbook.sheets_metadata().iter().position(|sheet| {
                sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible
            }),
        };
        let Some(name) = place.and_then(|place| all_names.get(place)).cloned() else {
            let known = text::some_of(&all_names);
            return Err(TableError::File(format!("it has no such sheet; --sheet takes {known}")));
        };
        let ranges = workbook.merge_cells_by_sheet_name(&name).map_err(damaged)?;
        let merged = ranges.into_iter().map(|range| (range.start, range)).collect();
        Ok(Self { name, all_names, merged })
    }

    /// The error for a sheet with no rows of data, which points to any others.
    pub fn empty(&self) -> TableError {
        if self.all_names.len() == 1 {
            return TableError::Empty;
        }
        let others = text::some_of(self.all_names.iter().filter(|&name| *name != self.name));
        TableError::File(format!(
            "its sheet {:?} has no rows of data; --sheet takes another: {others}",
            self.name
        ))
    }

    /// Goes cell by cell: a range would allocate the whole rectangle up to the farthest one.
    pub fn read(&self, file: File, layout: Option<&Layout>, visit: Visit) -> Result<()> {
        let mut workbook = open(file)?;
        let mut cells = workbook.worksheet_cells_reader(&self.name).map_err(damaged)?;
        let mut rows = Rows { layout, ..Rows::default() };
        while let Some(found) = cells.next_cell_with_formula_metadata().map_err(damaged)? {
            let Some(entry) = Entry::new(found.value, found.formula.is_some()) else { continue };
            let (row, column) = found.pos;
            if row < rows.row {
                return Err(damaged(format_args!("row {} is out of order", u64::from(row) + 1)));
            }
            while rows.row < row {
                if rows.end_row(visit)?.is_break() {
                    return Ok(());
                }
            }
            if let Some(&range) = self.merged.get(&found.pos) {
                rows.merged.insert(column, (range, entry.clone()));
            }
            rows.set(column as usize, entry)?;
        }
        if rows.end_row(visit)?.is_break() {
            return Ok(());
        }
        visit(rows.records.into()).map(drop)
    }
}

/// A cell that holds something.
#[derive(Clone)]
struct Entry {
    text: String,
    value: Option<Cell<'static>>,
}

impl Entry {
    fn new(data: DataRef, is_formula: bool) -> Option<Self> {
        let value = match data {
            DataRef::Empty if is_formula => Cell::Uncomputed,
            DataRef::Int(number) => Cell::Number(number as f64),
            DataRef::Float(number) if !number.is_nan() => Cell::Number(number),
            DataRef::Bool(truth) => Cell::Boolean(truth),
            DataRef::DateTime(time) if time.as_f64().is_finite() => time_of(time)?,
            other => {
                let text = calamine::Data::from(other).to_string();
                return (!cell::trim(&text).is_empty()).then_some(Self { text, value: None });
            }
        };
        Some(Self { text: value.spelled().into(), value: Some(value) })
    }
}

/// A workbook counts in days, and is precise to the millisecond.
fn time_of(time: ExcelDateTime) -> Option<Cell<'static>> {
    let elapsed = (time.as_f64() * DAY * 1e3).round() / 1e3;
    if time.is_duration() {
        return Some(Cell::Number(elapsed));
    }
    // Below one day there is only a time.
    let seconds = if time.as_f64() < 1.0 {
        elapsed
    } else {
        let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
        let months = (i64::from(year) - 1970) * 12 + i64::from(month) - 1;
        let midnight = date::start_of_month(months)? + (f64::from(day) - 1.0) * DAY;
        let clock = f64::from(hour) * 3600.0 + f64::from(minute) * 60.0 + f64::from(second);
        midnight + clock + f64::from(milli) / 1e3
    };
    Some(Cell::Date(Moment { seconds, zone: Zone::Local }))
}

/// Puts cells together as rows, and rows as batches.
#[derive(Default)]
struct Rows<'a> {
    layout: Option<&'a Layout>,
    records: Records,
    /// The row that is being filled, counted from 0, and what it holds so far.
    row: u32,
    entries: Vec<Option<Entry>>,
    bytes: usize,
    /// The merged ranges that may reach this row, with their values, by their first column.
    merged: BTreeMap<u32, (Dimensions, Entry)>,
}

impl Rows<'_> {
    fn line(&self) -> u64 {
        u64::from(self.row) + 1
    }

    /// Fills a cell, unless it holds something already.
    fn set(&mut self, column: usize, entry: Entry) -> Result<()> {
        check_columns(self.line(), column + 1)?;
        self.bytes += entry.text.len();
        if self.bytes > MAX_RECORD_BYTES {
            return Err(too_long(self.line()));
        }
        self.entries.resize(self.entries.len().max(column + 1), None);
        self.entries[column].get_or_insert(entry);
        Ok(())
    }

    /// A merged cell repeats in each row that has another cell, so that a tall row counts once. It
    /// repeats sideways only under the header's names, so that a wide title or column stays one.
    fn repeat_merged(&mut self) -> Result<()> {
        let own_cells = self.entries.iter().flatten().count();
        if own_cells == 0 {
            return Ok(());
        }
        let mut merged = std::mem::take(&mut self.merged);
        merged.retain(|_, (range, _)| range.end.0 >= self.row);
        let body = self.layout.filter(|layout| self.line() >= layout.first_data_line());
        let unnamed = body.map_or(&[][..], |layout| &layout.unnamed);
        let mut free = 0;
        for (range, entry) in merged.values() {
            let first = range.start.1 as usize;
            let is_alone = own_cells == 1 && range.start.0 == self.row;
            if first < free || is_alone {
                continue;
            }
            free = range.end.1 as usize + 1;
            let beside = (first + 1..free.min(unnamed.len())).filter(|&column| !unnamed[column]);
            for column in std::iter::once(first).chain(beside) {
                self.set(column, entry.clone())?;
            }
        }
        self.merged = merged;
        Ok(())
    }

    fn end_row(&mut self, visit: Visit) -> Result<ControlFlow<()>> {
        self.repeat_merged()?;
        for entry in self.entries.drain(..) {
            match entry {
                Some(Entry { text, value }) => self.records.push_typed(&text, value),
                None => self.records.push_typed("", None),
            }
        }
        let is_covered = || self.merged.values().any(|(range, _)| range.end.0 >= self.row);
        if self.records.open_fields() > 0 || !is_covered() {
            self.records.end_row(self.line());
        }
        self.row = self.row.saturating_add(1);
        self.bytes = 0;
        if !self.records.is_full(self.layout.map_or(1, |layout| layout.names.len())) {
            return Ok(Continue(()));
        }
        visit(std::mem::take(&mut self.records).into())
    }
}

impl fmt::Display for Sheet {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "xlsx, sheet {:?} of {}", self.name, self.all_names.len())
    }
}
