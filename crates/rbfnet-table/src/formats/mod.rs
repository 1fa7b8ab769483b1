//! The kinds of file, each as a series of records of text.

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

use crate::{Decimal, ReadOptions, Result, TableError};

const MAX_COLUMNS: usize = 20_000;
/// What is read of a file to tell its kind, encoding and delimiter.
const SNIFFED_BYTES: u64 = 1 << 16;

/// Is given the line on which a record starts, and its cells.
pub(crate) type Visit<'a> = &'a mut dyn FnMut(u64, &StringRecord) -> Result<ControlFlow<()>>;

#[derive(Debug)]
pub(crate) enum Format {
    Delimited(delimited::Dialect),
    Workbook(workbook::Sheet),
    #[cfg(feature = "parquet")]
    Parquet,
}

impl Format {
    /// By the first bytes, so that standard input and misnamed files work too.
    pub fn of(mut file: File, options: &ReadOptions) -> Result<Self> {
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
        if !matches!(self, Self::Delimited(_)) {
            options.decimal = Some(Decimal::Point);
        }
    }

    pub fn records(&self, file: File, visit: Visit) -> Result<()> {
        let visit: Visit = &mut |line, record| {
            check_columns(line, record.len()).and_then(|()| visit(line, record))
        };
        match self {
            Self::Delimited(dialect) => dialect.records(file, visit),
            Self::Workbook(sheet) => sheet.records(file, visit),
            #[cfg(feature = "parquet")]
            Self::Parquet => parquet::records(file, visit),
        }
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

fn check_columns(line: u64, columns: usize) -> Result<()> {
    if columns > MAX_COLUMNS {
        return Err(TableError::line(
            line,
            format!("has {columns} columns; the limit is {MAX_COLUMNS}"),
        ));
    }
    Ok(())
}
