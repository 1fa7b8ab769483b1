//! The kinds of file, each as a series of batches.

mod delimited;
#[cfg(feature = "parquet")]
mod parquet;
mod tidy;
mod workbook;

use std::fmt;
use std::fs::File;
use std::io::{Read, Seek};
use std::ops::ControlFlow;

use csv::StringRecord;

use crate::batch::Records;
use crate::layout::Layout;
use crate::origin::Origin;
use crate::{Batch, Declared, ReadOptions, Result, TableError};

const MAX_COLUMNS: usize = 20_000;
pub(crate) const MAX_RECORD_BYTES: usize = 16 << 20;
/// What is read of a file to tell its kind, encoding and delimiter.
const SNIFFED_BYTES: u64 = 1 << 16;

pub(crate) type Visit<'a> = &'a mut dyn FnMut(Batch) -> Result<ControlFlow<()>>;
/// Is given the line on which a record starts, and its cells.
type VisitRecord<'a> = &'a mut dyn FnMut(u64, &StringRecord) -> Result<ControlFlow<()>>;

#[derive(Debug)]
pub(crate) enum Format {
    Delimited(delimited::Dialect),
    Workbook(workbook::Sheet),
    #[cfg(feature = "parquet")]
    Parquet,
}

impl Format {
    pub fn of(origin: &Origin, options: &ReadOptions) -> Result<Self> {
        origin.read(|file| Self::of_file(file, options))
    }

    /// By the first bytes, so that standard input and misnamed files work too.
    fn of_file(mut file: File, options: &ReadOptions) -> Result<Self> {
        let mut head = Vec::new();
        (&file).take(SNIFFED_BYTES).read_to_end(&mut head)?;
        file.rewind()?;
        let refuse = |reason: &str| Err(TableError::File(reason.into()));
        match head[..] {
            [b'P', b'K', 3, 4, ..] => {
                Ok(Self::Workbook(workbook::Sheet::find(file, options.sheet.as_deref())?))
            }
            _ if options.sheet.is_some() => {
                refuse("--sheet is for an xlsx workbook, which this is not")
            }
            #[cfg(feature = "parquet")]
            [b'P', b'A', b'R', b'1', ..0x20, ..] => Ok(Self::Parquet),
            #[cfg(not(feature = "parquet"))]
            [b'P', b'A', b'R', b'1', ..0x20, ..] => {
                refuse("this build reads no Parquet: it needs the cargo feature `parquet`")
            }
            [0xd0, 0xcf, 0x11, 0xe0, ..] => {
                refuse("it is an old or encrypted Excel file; save it as xlsx or CSV")
            }
            [0x1f, 0x8b, ..] => refuse("it is compressed; unpack it, or pipe it in with zcat"),
            _ => Ok(Self::Delimited(delimited::Dialect::sniff(
                &head,
                head.len() as u64 == SNIFFED_BYTES,
                options,
            )?)),
        }
    }

    /// Fills in the options that the format itself decides.
    pub fn settle(&self, options: &mut ReadOptions) {
        #[cfg(feature = "parquet")]
        if let Self::Parquet = self {
            (options.header, options.skip_rows) = (Some(true), Some(0));
        }
    }

    /// Visits all records. Once the `layout` is known, a format may use it.
    pub fn read(&self, origin: &Origin, layout: Option<&Layout>, visit: Visit) -> Result<()> {
        origin.read(|file| match self {
            Self::Delimited(dialect) => in_batches(|visit| dialect.records(file, visit), visit),
            Self::Workbook(sheet) => sheet.read(file, layout, visit),
            #[cfg(feature = "parquet")]
            Self::Parquet => in_batches(|visit| parquet::records(file, visit), visit),
        })
    }

    pub fn declared(&self, _column: usize) -> Declared {
        if let Self::Workbook(_) = self { Declared::ByCell } else { Declared::Nothing }
    }

    /// The error for a file with no rows of data.
    pub fn empty(&self) -> TableError {
        if let Self::Workbook(sheet) = self { sheet.empty() } else { TableError::Empty }
    }

    /// Whether a record may leave out its last, empty cells.
    pub fn is_sparse(&self) -> bool {
        matches!(self, Self::Workbook(_))
    }

    pub fn suggests_decimal_commas(&self) -> bool {
        matches!(self, Self::Delimited(dialect) if dialect.delimiter == b';')
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Delimited(dialect) => dialect.fmt(f),
            Self::Workbook(sheet) => sheet.fmt(f),
            #[cfg(feature = "parquet")]
            Self::Parquet => f.write_str("Parquet"),
        }
    }
}

fn in_batches(read: impl FnOnce(VisitRecord) -> Result<()>, visit: Visit) -> Result<()> {
    let mut records = Records::default();
    let mut flow = ControlFlow::Continue(());
    read(&mut |line, record| {
        check_columns(line, record.len())?;
        record.iter().for_each(|cell| records.push(cell));
        records.end_row(line);
        if records.is_full(1) {
            flow = visit(std::mem::take(&mut records).into())?;
        }
        Ok(flow)
    })?;
    if flow.is_break() { Ok(()) } else { visit(records.into()).map(drop) }
}

fn too_long(line: u64) -> TableError {
    TableError::line(line, format!("is longer than the limit of {} MiB", MAX_RECORD_BYTES >> 20))
}

fn check_columns(line: u64, columns: usize) -> Result<()> {
    if columns > MAX_COLUMNS {
        return Err(TableError::line(
            line,
            format!("has {columns} columns; the limit is {MAX_COLUMNS}"),
        ));
    }
    Ok(())
}
