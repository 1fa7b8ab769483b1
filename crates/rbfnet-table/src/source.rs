//! A file, and the rows of it that the user's options and its layout leave.

use std::ops::ControlFlow::{Break, Continue};

use crate::formats::{Format, MAX_RECORD_BYTES, Visit, ply};
use crate::layout::{Layout, Record};
use crate::origin::Origin;
use crate::{Batch, Fault, ReadOptions, Result, TableError};

/// The layout is found from this many records, or from as many as have this many cells.
const HEAD_RECORDS: usize = 200;
const HEAD_CELLS: usize = 200_000;

#[derive(Debug)]
pub(crate) struct Source {
    pub origin: Origin,
    pub format: Format,
    pub options: ReadOptions,
    /// Whether the origin is a copy, as text, of the vertices of a PLY file.
    pub is_ply: bool,
}

impl Source {
    pub fn new(origin: Origin, options: &ReadOptions) -> Result<Self> {
        let vertices = ply::as_text(&origin)?;
        let (is_ply, origin) = (vertices.is_some(), vertices.unwrap_or(origin));
        let format = Format::of(&origin, options)?;
        let mut options = options.clone();
        format.settle(&mut options);
        Ok(Self { origin, format, options, is_ply })
    }

    fn is_skipped(&self, line: u64) -> bool {
        let ReadOptions { skip_rows, drop_lines, .. } = &self.options;
        skip_rows.is_some_and(|lines| line <= lines) || drop_lines.contains(&line)
    }

    /// The first records that are neither blank nor skipped.
    pub fn head(&self) -> Result<Vec<Record>> {
        let mut head = Vec::new();
        let mut all_cells = 0;
        let mut all_bytes = 0;
        self.format.read(&self.origin, None, &mut |batch| {
            for (place, row) in batch.rows.iter().enumerate() {
                if self.is_skipped(row.line) || batch.is_blank_from(place, 0) {
                    continue;
                }
                let cells = (0..row.fields).map(|column| batch.text(place, column).into_owned());
                let record = Record { line: row.line, cells: cells.collect() };
                all_cells += row.fields;
                all_bytes += record.cells.iter().map(String::len).sum::<usize>();
                head.push(record);
                let is_large = all_cells >= HEAD_CELLS || all_bytes > MAX_RECORD_BYTES;
                if is_large || head.len() == HEAD_RECORDS {
                    return Ok(Break(()));
                }
            }
            Ok(Continue(()))
        })?;
        let has_nul = |record: &&Record| record.cells.iter().any(|cell| cell.contains('\0'));
        let may_be_binary =
            matches!(self.format, Format::Delimited(_)) && self.options.encoding.is_none();
        if let Some(record) = head.iter().find(has_nul).filter(|_| may_be_binary) {
            let problem = "has a NUL within a cell, so the file is not text; if it is UTF-16 with \
                           no byte-order mark, use --encoding utf-16le";
            return Err(TableError::line(record.line, problem));
        }
        Ok(head)
    }

    /// Visits the rows of data, in batches that are not empty. A line that does not fit goes to `ragged`.
    pub fn rows(
        &self,
        layout: &Layout,
        ragged: &mut dyn FnMut(Fault) -> Result<()>,
        visit: Visit,
    ) -> Result<()> {
        self.format.read(&self.origin, Some(layout), &mut |mut batch| {
            self.origin.check_unchanged()?;
            batch.retain(|batch, row| {
                self.is_data(layout, batch, row).or_else(|fault| ragged(fault).map(|()| false))
            })?;
            if batch.rows() == 0 { Ok(Continue(())) } else { visit(batch) }
        })
    }

    fn is_data(&self, layout: &Layout, batch: &Batch, row: usize) -> Result<bool, Fault> {
        let line = batch.rows[row].line;
        let found = batch.rows[row].fields;
        let expected = layout.names.len();
        let is_above = line < layout.first_data_line();
        if self.is_skipped(line) || (is_above && !layout.is_bare) {
            return Ok(false);
        }
        if self.format.has_schema() {
            return Ok(true);
        }
        if batch.is_blank_from(row, 0) {
            let is_written_out = found >= layout.least_fields.max(1);
            let is_row = is_written_out || (layout.has_gaps && !is_above);
            return Ok(self.options.is_query && is_row && line <= layout.last_line);
        }
        if is_above {
            return Ok(false);
        }
        if found < layout.least_fields || !batch.is_blank_from(row, expected) {
            return Err(Fault::ragged(line, expected, found));
        }
        Ok(true)
    }
}
