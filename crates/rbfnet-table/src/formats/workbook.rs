//! A sheet of an xlsx workbook.

use std::fmt;
use std::fs::File;
use std::io::BufReader;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};
use csv::StringRecord;
use rbfnet_core::text;
use rbfnet_data::names;

use super::{Visit, check_columns};
use crate::{Result, TableError};

#[derive(Debug)]
pub(crate) struct Sheet {
    name: String,
    among: usize,
}

fn damaged(error: XlsxError) -> TableError {
    TableError::File(format!("it is not a readable xlsx workbook: {error}"))
}

fn open(file: File) -> Result<Xlsx<BufReader<File>>> {
    Xlsx::new(BufReader::new(file)).map_err(damaged)
}

impl Sheet {
    /// The sheet of this name or number, or else the first that is visible.
    pub fn find(file: File, wanted: Option<&str>) -> Result<Self> {
        let workbook = open(file)?;
        let sheets = workbook.sheets_metadata();
        let known = sheets.iter().map(|sheet| &*sheet.name);
        let place = match wanted {
            Some(name) => names::find(name, known.clone())
                .or_else(|| name.parse::<usize>().ok()?.checked_sub(1)),
            None => sheets.iter().position(|sheet| {
                sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible
            }),
        };
        let absent = || {
            TableError::File(format!(
                "it has no such sheet; --sheet takes {}",
                text::some_of(known.clone())
            ))
        };
        Ok(Self {
            name: place.and_then(|place| sheets.get(place)).ok_or_else(absent)?.name.clone(),
            among: sheets.len(),
        })
    }

    /// Goes cell by cell: a range would allocate the whole rectangle up to the farthest one.
    pub fn records(&self, file: File, visit: Visit) -> Result<()> {
        let mut workbook = open(file)?;
        let mut cells = workbook.worksheet_cells_reader(&self.name).map_err(damaged)?;
        let (mut line, mut record) = (0, StringRecord::new());
        while let Some(cell) = cells.next_cell().map_err(damaged)? {
            let ((row, column), text) = (cell.get_position(), spell(cell.get_value()));
            if text.is_empty() {
                continue;
            }
            if u64::from(row) + 1 != line {
                if visit(line, &record)?.is_break() {
                    return Ok(());
                }
                line = u64::from(row) + 1;
                record.clear();
            }
            check_columns(line, column as usize + 1)?;
            (record.len()..column as usize).for_each(|_| record.push_field(""));
            record.push_field(&text);
        }
        visit(line, &record).map(drop)
    }
}

fn spell(value: &DataRef) -> String {
    match value {
        // Below one day there is only a time, which is kept as seconds like a duration.
        DataRef::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => {
            (time.as_f64() * 86_400.0).to_string()
        }
        DataRef::DateTime(moment) => {
            let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
            format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{milli:03}")
                .trim_end_matches(".000")
                .trim_end_matches("T00:00:00")
                .into()
        }
        DataRef::Bool(truth) => if *truth { "TRUE" } else { "FALSE" }.into(),
        other => calamine::Data::from(other.clone()).to_string(),
    }
}

impl fmt::Display for Sheet {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "xlsx, sheet {:?} of {}", self.name, self.among)
    }
}
