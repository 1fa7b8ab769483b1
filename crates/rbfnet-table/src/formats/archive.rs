//! The zip archive that holds the parts of a workbook.

use std::fs::File;
use std::io::{BufReader, read_to_string};

use zip::ZipArchive;

use super::check_unpacked;
use crate::{Result, TableError};

/// Fails, with what the archive is instead, unless it may be an xlsx workbook within the limit.
pub(super) fn check(file: File) -> Result<()> {
    let file_bytes = file.metadata()?.len();
    let mut archive = ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
    let parts = archive.len();
    let has = |part: &str| archive.index_for_name(part).is_some();
    let reason = if has("mimetype") && has("content.xml") {
        "it is an OpenDocument file, such as ods; save it as xlsx or CSV"
    } else if has("xl/workbook.bin") {
        "it is a binary workbook, xlsb; save it as xlsx or CSV"
    } else if !archive.file_names_raw().any(|name| name.ends_with(b".rels")) {
        "it is a zip archive, and no workbook; unpack it, or pipe it in with unzip -p"
    } else {
        // The library stops unpacking a part at the size that it states.
        let size = |part| archive.by_index_raw(part).map_or(0, |part| part.size());
        let unpacked = (0..parts).map(size).fold(0, u64::saturating_add);
        return check_unpacked("it", unpacked, file_bytes).map_err(TableError::File);
    };
    Err(TableError::File(reason.into()))
}

/// Whether the workbook asks to be calculated when it is opened, as programs that cannot calculate write it.
pub(super) fn awaits_calculation(file: File) -> Result<bool> {
    let mut archive = ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
    let Ok(part) = archive.by_name("xl/workbook.xml") else { return Ok(false) };
    let text = read_to_string(part).unwrap_or_default();
    Ok(["1", "true"].iter().any(|yes| text.contains(&format!("fullCalcOnLoad=\"{yes}\""))))
}

fn damaged(error: zip::result::ZipError) -> TableError {
    TableError::File(format!("it is not a readable xlsx workbook or zip archive: {error}"))
}
