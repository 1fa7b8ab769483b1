//! Lines of text as records of fields. Quotes are left to `csv-core`.

use std::borrow::Cow;

use csv_core::{ReadFieldResult, ReaderBuilder, Terminator};

use crate::batch::Records;
use crate::formats::{MAX_COLUMNS, MAX_RECORD_BYTES};

/// The records of some text, with their lines counted from 0.
pub(super) struct Split {
    pub records: Records,
    /// The lines that they take.
    pub lines: u64,
    /// The last record, if the text ends within its quotes.
    pub unfinished: Vec<u8>,
}

pub(super) enum Fault {
    NotUtf8,
    TooLong,
    TooWide,
}

/// Splits whole lines. An empty line is a record with no fields. A fault comes with its line.
pub(super) fn split(bytes: &[u8], delimiter: u8) -> Result<Split, (u64, Fault)> {
    let bytes = uniform(bytes, delimiter);
    if bytes.last().is_some_and(|&last| last != b'\n') {
        return Err((0, Fault::TooLong));
    }
    let mut rest = str::from_utf8(&bytes)
        .map_err(|error| (line_ends(&bytes[..error.valid_up_to()]), Fault::NotUtf8))?;
    let mut splitter = Splitter::new(delimiter, rest.len());
    let mut lines = 0;
    while !rest.is_empty() {
        let length = splitter.record(rest);
        if splitter.records.open_fields() > MAX_COLUMNS {
            return Err((lines, Fault::TooWide));
        }
        if length.unwrap_or(rest.len()) > MAX_RECORD_BYTES {
            return Err((lines, Fault::TooLong));
        }
        let Some(length) = length else { break };
        splitter.records.end_row(lines);
        lines += 1 + std::mem::take(&mut splitter.inner_lines);
        rest = &rest[length..];
    }
    splitter.records.parse_numbers();
    Ok(Split { records: splitter.records, lines, unfinished: rest.into() })
}

fn line_ends(bytes: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', bytes).count() as u64
}

/// Makes every line end a line feed and, where spaces separate the fields, every tab a space.
fn uniform(bytes: &[u8], delimiter: u8) -> Cow<'_, [u8]> {
    let tab = if delimiter == b' ' { b'\t' } else { b'\r' };
    let mut changed = Vec::new();
    let mut done = 0;
    for place in memchr::memchr2_iter(b'\r', tab, bytes) {
        changed.extend_from_slice(&bytes[done..place]);
        match bytes[place..] {
            [b'\r', b'\n', ..] => {}
            [b'\r', ..] => changed.push(b'\n'),
            _ => changed.push(b' '),
        }
        done = place + 1;
    }
    if done == 0 {
        return bytes.into();
    }
    changed.extend_from_slice(&bytes[done..]);
    changed.into()
}

struct Splitter {
    delimiter: u8,
    records: Records,
    quotes: csv_core::Reader,
    unquoted: Vec<u8>,
    /// The line ends within the quotes of the current record.
    inner_lines: u64,
}

impl Splitter {
    fn new(delimiter: u8, bytes: usize) -> Self {
        let quotes =
            ReaderBuilder::new().delimiter(delimiter).terminator(Terminator::Any(b'\n')).build();
        let records = Records::with_capacity(bytes);
        Self { delimiter, records, quotes, unquoted: Vec::new(), inner_lines: 0 }
    }

    /// Adds the fields of the first record of `text`, which ends in a line feed. Returns the
    /// record's length, unless a quote stays open or it has too many fields.
    fn record(&mut self, text: &str) -> Option<usize> {
        let bytes = text.as_bytes();
        let mut start = 0;
        for field in 0..=MAX_COLUMNS {
            // Spaces before a field would hide its quote. This also makes a run of them one delimiter.
            start += bytes[start..].iter().position(|&byte| byte != b' ')?;
            let end = match bytes[start] {
                b'\n' if field == 0 => start,
                b'"' => start + self.quoted(&bytes[start..])?,
                _ => {
                    let end = start + memchr::memchr2(self.delimiter, b'\n', &bytes[start..])?;
                    self.records.push(&text[start..end]);
                    end
                }
            };
            start = end + 1;
            if bytes[end] == b'\n' {
                return Some(start);
            }
        }
        None
    }

    /// Adds the quoted field that `bytes` start with, and returns the place of what ends it.
    fn quoted(&mut self, bytes: &[u8]) -> Option<usize> {
        self.unquoted.resize(self.unquoted.len().max(bytes.len()), 0);
        let (outcome, read, written) = self.quotes.read_field(bytes, &mut self.unquoted);
        let ReadFieldResult::Field { .. } = outcome else { return None };
        let field = &self.unquoted[..written];
        self.inner_lines += line_ends(field);
        self.records.push(&String::from_utf8_lossy(field));
        Some(read - 1)
    }
}
