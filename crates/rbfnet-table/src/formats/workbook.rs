//! A sheet of an xlsx workbook.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::fs::File;
use std::io::BufReader;
use std::ops::ControlFlow::{self, Continue};

use calamine::{DataRef, Dimensions, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};
use rbfnet_core::{Zone, text};
use rbfnet_data::date::{DAY, Moment};
use rbfnet_data::names;

use super::{MAX_RECORD_BYTES, Visit, check_columns, too_long};
use crate::batch::Records;
use crate::cell::{self, Cell};
use crate::layout::Layout;
use crate::{ReadOptions, Result, TableError};

/// The serial number of 1970-01-01, where days count from 1900 and where they count from 1904.
const EPOCHS: [f64; 2] = [25_569.0, 24_107.0];
/// Excel counts a 29 February 1900, so its days before this serial number are one too low.
const FALSE_LEAP_DAY: f64 = 60.0;
/// So many of the first rows show which columns hold times of day.
const SNIFFED_ROWS: u32 = 200;

#[derive(Debug)]
pub(crate) struct Sheet {
    pub name: String,
    all_names: Vec<String>,
    /// The ranges of merged cells, by the row and column of the first, which holds their value.
    merged: BTreeMap<(u32, u32), Dimensions>,
    counts_from_1904: bool,
    /// The columns of times of day, in which the serial number 1 is 24:00 and no date.
    clocks: BTreeSet<u32>,
    /// Whether a formula's result of 0 only stands in for one that nothing has calculated.
    awaits_calculation: bool,
}

fn damaged(error: impl fmt::Display) -> TableError {
    TableError::File(format!("it is not a readable xlsx workbook: {error}"))
}

fn open(file: File) -> Result<Xlsx<BufReader<File>>> {
    Xlsx::new(BufReader::new(file)).map_err(damaged)
}

impl Sheet {
    /// The sheet of this name or number, or else the first that is visible.
    pub fn find(file: File, options: &ReadOptions, awaits_calculation: bool) -> Result<Self> {
        let mut workbook = open(file)?;
        let all_names = workbook.sheet_names();
        let usual = options.habit("sheet").filter(|&name| all_names.iter().any(|it| it == name));
        let place = match options.sheet.as_deref().or(usual) {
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
        let clocks = clocks(&mut workbook, &name)?;
        let counts_from_1904 = workbook.has_1904_epoch();
        Ok(Self { name, all_names, merged, counts_from_1904, clocks, awaits_calculation })
    }

    /// The names of the workbook's other sheets.
    pub fn others(&self) -> impl Iterator<Item = &String> {
        self.all_names.iter().filter(|&name| *name != self.name)
    }

    /// The error for a sheet with no rows of data, which points to any others.
    pub fn empty(&self) -> TableError {
        if self.all_names.len() == 1 {
            return TableError::Empty;
        }
        let others = text::some_of(self.others());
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
            let (row, column) = found.pos;
            let Some(entry) = self.entry(found.value, found.formula.is_some(), column) else {
                continue;
            };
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

impl Sheet {
    fn entry(&self, data: DataRef, is_formula: bool, column: u32) -> Option<Entry> {
        let is_stand_in = match &data {
            DataRef::Int(0) | DataRef::Float(0.0) => self.awaits_calculation,
            DataRef::DateTime(time) => self.awaits_calculation && time.as_f64() == 0.0,
            other => matches!(other, DataRef::Empty),
        };
        let value = match data {
            _ if is_formula && is_stand_in => Cell::Uncomputed,
            DataRef::Int(number) => Cell::Number(number as f64),
            DataRef::Float(number) if !number.is_nan() => Cell::Number(number),
            DataRef::Bool(truth) => Cell::Boolean(truth),
            DataRef::DateTime(time) if time.as_f64().is_finite() => self.time_of(time, column),
            other => {
                let text = calamine::Data::from(other).to_string();
                return (!cell::trim(&text).is_empty()).then_some(Entry { text, value: None });
            }
        };
        Some(Entry { text: value.spelled().into(), value: Some(value) })
    }

    /// A workbook counts in days, and is precise to the millisecond. The library's own conversion starts in 1900.
    fn time_of(&self, time: ExcelDateTime, column: u32) -> Cell<'static> {
        let serial = time.as_f64();
        let seconds =
            |days: f64| days.floor() * DAY + ((days - days.floor()) * DAY * 1e3).round() / 1e3;
        if time.is_duration() {
            return Cell::Number((serial * DAY * 1e3).round() / 1e3);
        }
        let epoch = match serial {
            0.0..1.0 => 0.0,
            1.0..2.0 if self.clocks.contains(&column) => 0.0,
            1.0..FALSE_LEAP_DAY if !self.counts_from_1904 => EPOCHS[0] - 1.0,
            _ => EPOCHS[usize::from(self.counts_from_1904)],
        };
        Cell::Date(Moment { seconds: seconds(serial - epoch), zone: Zone::Local })
    }
}

/// The columns whose first rows hold a time between two midnights, and no date.
fn clocks(workbook: &mut Xlsx<BufReader<File>>, sheet: &str) -> Result<BTreeSet<u32>> {
    let mut cells = workbook.worksheet_cells_reader(sheet).map_err(damaged)?;
    let (mut with_times, mut with_dates) = (BTreeSet::new(), BTreeSet::new());
    while let Some(cell) = cells.next_cell().map_err(damaged)?
        && let (..SNIFFED_ROWS, column) = cell.get_position()
    {
        if let DataRef::DateTime(time) = cell.get_value() {
            let is_early = (0.0..2.0).contains(&time.as_f64());
            with_times.extend((is_early && time.as_f64().fract() > 0.0).then_some(column));
            with_dates.extend((!is_early).then_some(column));
        }
    }
    Ok(&with_times - &with_dates)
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
