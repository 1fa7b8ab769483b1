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
    let text = str::from_utf8(&bytes)
        .map_err(|error| (line_ends(&bytes[..error.valid_up_to()]), Fault::NotUtf8))?;
    let mut splitter = Splitter::new(text, delimiter);
    let mut lines = 0;
    let mut start = 0;
    while start < bytes.len() {
        let end = splitter.record(start);
        if splitter.records.open_fields() > MAX_COLUMNS {
            return Err((lines, Fault::TooWide));
        }
        if end.unwrap_or(bytes.len()) - start > MAX_RECORD_BYTES {
            return Err((lines, Fault::TooLong));
        }
        let Some(end) = end else { break };
        splitter.records.end_row(lines);
        lines += 1 + std::mem::take(&mut splitter.inner_lines);
        start = end;
    }
    Ok(Split { records: splitter.records, lines, unfinished: bytes[start..].into() })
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

struct Splitter<'a> {
    /// Text that ends in a line feed.
    bytes: &'a [u8],
    delimiter: u8,
    /// Whether the delimiter could be taken for a part of a number.
    is_within_numbers: bool,
    records: Records,
    quotes: csv_core::Reader,
    unquoted: Vec<u8>,
    /// The line ends within the quotes of the current record.
    inner_lines: u64,
}

impl<'a> Splitter<'a> {
    fn new(text: &'a str, delimiter: u8) -> Self {
        let quotes =
            ReaderBuilder::new().delimiter(delimiter).terminator(Terminator::Any(b'\n')).build();
        Self {
            bytes: text.as_bytes(),
            delimiter,
            is_within_numbers: delimiter.is_ascii_alphanumeric() || b"+-.".contains(&delimiter),
            records: Records::over(text),
            quotes,
            unquoted: Vec::new(),
            inner_lines: 0,
        }
    }

    /// Adds the fields of the record at `start`. Returns where the next one starts, unless a quote
    /// stays open or it has too many fields.
    fn record(&mut self, mut start: usize) -> Option<usize> {
        let bytes = self.bytes;
        for field in 0..=MAX_COLUMNS {
            // Spaces before a field would hide its quote. This also makes a run of them one delimiter.
            while *bytes.get(start)? == b' ' {
                start += 1;
            }
            let end = match bytes[start] {
                b'\n' if field == 0 || self.delimiter == b' ' => start,
                b'"' => start + self.quoted(&bytes[start..])?,
                _ => self.bare(start)?,
            };
            start = end + 1;
            if bytes[end] == b'\n' {
                return Some(start);
            }
        }
        None
    }

    /// Adds the field with no quotes at `start`, and returns the place of what ends it. Most are
    /// plain numbers, whose end is found by parsing them.
    #[inline]
    fn bare(&mut self, start: usize) -> Option<usize> {
        let rest = &self.bytes[start..];
        if !self.is_within_numbers
            && let Ok((number, length)) = fast_float2::parse_partial(rest)
            && rest.get(length).is_some_and(|&next| next == self.delimiter || next == b'\n')
        {
            self.records.push_number(start..start + length, number);
            return Some(start + length);
        }
        let end = start + memchr::memchr2(self.delimiter, b'\n', rest)?;
        self.records.push_part(start..end);
        Some(end)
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Batch, Decimal};

    #[test]
    fn a_number_that_is_parsed_on_the_way_is_the_one_that_rust_reads() {
        let fields =
            ["-0.1", "+5.", ".5e-3", "0.30000000000000004", "1e999", "nan", "1e", "2x", "-"];
        let Ok(found) = split(format!("{}\n", fields.join(",")).as_bytes(), b',') else { panic!() };
        let batch = Batch::from(found.records);
        for (column, field) in fields.into_iter().enumerate() {
            let expected = field.parse().ok().filter(|number: &f64| !number.is_nan());
            assert_eq!(batch.at(0, column).ready_number(Decimal::Point), expected, "{field}");
            assert_eq!(batch.text(0, column), field);
        }
    }
}
