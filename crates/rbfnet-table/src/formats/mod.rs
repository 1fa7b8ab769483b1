//! The kinds of file, each as a series of batches.

mod archive;
mod delimited;
mod foreign;
mod gzip;
#[cfg(feature = "parquet")]
mod parquet;
pub(crate) mod ply;
mod workbook;

use std::fmt;
use std::io::Read;
use std::ops::ControlFlow;

use crate::layout::Layout;
use crate::origin::Origin;
use crate::{Batch, Declared, ReadOptions, Result, TableError};

const MAX_COLUMNS: usize = 20_000;
pub(crate) const MAX_RECORD_BYTES: usize = 16 << 20;
/// What a library unpacks whole may have this many bytes, and this many more for each of its file.
const UNPACKED_BYTES: u64 = 64 << 20;
const UNPACKED_RATIO: u64 = 100;
/// What is read of a file to tell its kind, encoding and delimiter.
const SNIFFED_BYTES: u64 = 1 << 16;

pub(crate) type Visit<'a> = &'a mut dyn FnMut(Batch) -> Result<ControlFlow<()>>;

#[derive(Debug)]
pub(crate) enum Format {
    Delimited(delimited::Dialect),
    Workbook(workbook::Sheet),
    #[cfg(feature = "parquet")]
    Parquet(parquet::Schema),
}

impl Format {
    /// By the first bytes, so that standard input and misnamed files work too.
    pub fn of(origin: &Origin, options: &ReadOptions) -> Result<Self> {
        let is_folder = matches!(origin, Origin::Folder { .. });
        let mut head = if is_folder { Vec::new() } else { origin.read(head_of)? };
        let is_gzip = head.starts_with(&[0x1f, 0x8b]);
        if is_gzip {
            head = origin.read(|file| head_of(gzip::Unpacked::new(file)).map_err(blame_gzip))?;
        }
        foreign::refuse(&head)?;
        let is_zip = head.starts_with(b"PK\x03\x04");
        let is_parquet = is_folder || matches!(head[..], [b'P', b'A', b'R', b'1', ..0x20, ..]);
        let refuse = |reason: &str| Err(TableError::File(reason.into()));
        if is_gzip && (is_zip || is_parquet) {
            refuse("it is compressed with gzip, and no text; unpack it, or pipe it in with zcat")
        } else if is_zip {
            origin.read(archive::check)?;
            let awaits_calculation = origin.read(archive::awaits_calculation)?;
            let find = |file| workbook::Sheet::find(file, options, awaits_calculation);
            origin.read(find).map(Self::Workbook)
        } else if options.sheet.is_some() {
            refuse("--sheet is for an xlsx workbook, which this is not")
        } else if is_parquet {
            Self::parquet(origin)
        } else {
            Ok(Self::Delimited(delimited::Dialect::sniff(&head, is_gzip, options)))
        }
    }

    #[cfg(feature = "parquet")]
    fn parquet(origin: &Origin) -> Result<Self> {
        parquet::Schema::of(origin).map(Self::Parquet)
    }

    #[cfg(not(feature = "parquet"))]
    fn parquet(_: &Origin) -> Result<Self> {
        let reason =
            "this build reads no Parquet file or folder: it needs the cargo feature `parquet`";
        Err(TableError::File(reason.into()))
    }

    /// Fills in the options that the format itself decides.
    pub fn settle(&self, options: &mut ReadOptions) {
        if self.has_schema() {
            (options.header, options.skip_rows) = (Some(true), Some(0));
        }
    }

    /// Whether the file itself says what its columns and rows are.
    pub fn has_schema(&self) -> bool {
        !matches!(self, Self::Delimited(_) | Self::Workbook(_))
    }

    /// Visits the records that the layout is found from, or with the `layout` those of the data.
    pub fn read(&self, origin: &Origin, layout: Option<&Layout>, visit: Visit) -> Result<()> {
        match self {
            Self::Delimited(dialect) => origin.read(|file| dialect.read(file, visit)),
            Self::Workbook(sheet) => origin.read(|file| sheet.read(file, layout, visit)),
            #[cfg(feature = "parquet")]
            Self::Parquet(schema) => match layout {
                Some(layout) => schema.read(origin, &layout.unused, visit),
                None => visit(schema.header()).map(drop),
            },
        }
    }

    #[cfg_attr(not(feature = "parquet"), expect(unused_variables, reason = "only Parquet asks"))]
    pub fn declared(&self, column: usize) -> Declared {
        match self {
            Self::Delimited(_) => Declared::Nothing,
            Self::Workbook(_) => Declared::ByCell,
            #[cfg(feature = "parquet")]
            Self::Parquet(schema) => schema.declared(column),
        }
    }

    /// Whether the file marks this column as the index of a data frame.
    #[cfg_attr(not(feature = "parquet"), expect(unused_variables, reason = "only Parquet asks"))]
    pub fn is_index(&self, column: usize) -> bool {
        match self {
            #[cfg(feature = "parquet")]
            Self::Parquet(schema) => schema.is_index(column),
            _ => false,
        }
    }

    /// The error for a file with no rows of data.
    pub fn empty(&self) -> TableError {
        if let Self::Workbook(sheet) = self { sheet.empty() } else { TableError::Empty }
    }

    /// The sheet that is read, and then the others.
    pub fn sheets(&self) -> impl Iterator<Item = &String> {
        let sheet = if let Self::Workbook(sheet) = self { Some(sheet) } else { None };
        sheet.into_iter().flat_map(|sheet| [&sheet.name].into_iter().chain(sheet.others()))
    }

    /// Whether a record may leave out its last, empty cells.
    pub fn is_sparse(&self) -> bool {
        matches!(self, Self::Workbook(_))
    }

    pub fn delimiter(&self) -> Option<u8> {
        if let Self::Delimited(dialect) = self { Some(dialect.delimiter) } else { None }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Delimited(dialect) => dialect.fmt(f),
            Self::Workbook(sheet) => sheet.fmt(f),
            #[cfg(feature = "parquet")]
            Self::Parquet(schema) => schema.fmt(f),
        }
    }
}

fn head_of(bytes: impl Read) -> Result<Vec<u8>> {
    let mut head = Vec::new();
    bytes.take(SNIFFED_BYTES).read_to_end(&mut head)?;
    Ok(head)
}

fn blame_gzip(error: TableError) -> TableError {
    let TableError::Io(cause) = error else { return error };
    TableError::File(format!("it is not a readable gzip file: {cause}"))
}

/// Visits batches until `next` gives none. Other threads read the next ones meanwhile.
fn ahead(
    mut next: impl FnMut() -> Result<Vec<Batch>> + Send,
    visit: Visit,
) -> Result<ControlFlow<()>> {
    let mut ready = next()?;
    while !ready.is_empty() {
        let mut following = Ok(Vec::new());
        let flow = rayon::in_place_scope(|scope| {
            scope.spawn(|_| following = next());
            for batch in ready {
                if visit(batch)?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
            Ok::<_, TableError>(ControlFlow::Continue(()))
        })?;
        if flow.is_break() {
            return Ok(flow);
        }
        ready = following?;
    }
    Ok(ControlFlow::Continue(()))
}

fn check_unpacked(what: &str, bytes: u64, file_bytes: u64) -> Result<(), String> {
    if bytes <= file_bytes.saturating_mul(UNPACKED_RATIO).saturating_add(UNPACKED_BYTES) {
        return Ok(());
    }
    Err(format!(
        "{what} unpacks to more than the limit of {} MiB plus {UNPACKED_RATIO} times the file's size",
        UNPACKED_BYTES >> 20
    ))
}

fn too_long(line: u64) -> TableError {
    TableError::line(line, format!("is longer than the limit of {} MiB", MAX_RECORD_BYTES >> 20))
}

fn too_wide(line: u64) -> TableError {
    TableError::line(line, format!("has too many columns; the limit is {MAX_COLUMNS}"))
}

fn check_columns(line: u64, columns: usize) -> Result<()> {
    if columns > MAX_COLUMNS { Err(too_wide(line)) } else { Ok(()) }
}
