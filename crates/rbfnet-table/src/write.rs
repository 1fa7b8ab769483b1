//! Writing delimited text.

use std::io::{self, Write};

use rbfnet_core::text::printable;

use crate::number;

/// Writes numbers that read back exactly, and text that stays text.
pub struct Writer<W: Write> {
    csv: csv::Writer<W>,
    for_terminal: bool,
    digits: zmij::Buffer,
}

/// Keeps the kind of an I/O error, by which a closed pipe is known.
fn io_error(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(inner) => io::Error::new(inner.kind(), inner.to_string()),
        _ => error.into(),
    }
}

/// The fewest digits that read back as `value`.
pub(crate) fn spell(digits: &mut zmij::Buffer, value: f64) -> &str {
    digits.format(value).trim_end_matches(".0")
}

impl<W: Write> Writer<W> {
    pub fn new(out: W, delimiter: u8, for_terminal: bool) -> Self {
        let csv = csv::WriterBuilder::new().delimiter(delimiter).from_writer(out);
        Self { csv, for_terminal, digits: zmij::Buffer::new() }
    }

    /// NaN is an empty cell.
    pub fn number(&mut self, value: f64) -> io::Result<()> {
        self.csv
            .write_field(if value.is_nan() { "" } else { spell(&mut self.digits, value) })
            .map_err(io_error)
    }

    /// What a spreadsheet would run as a formula gets an apostrophe in front.
    pub fn text(&mut self, text: &str) -> io::Result<()> {
        let is_number = || number::both_ways(text).into_iter().flatten().any(f64::is_finite);
        // A spreadsheet may trim a cell before it looks for a formula.
        let has_sign = text.trim_start().starts_with(['=', '+', '-', '@']);
        let is_formula =
            (has_sign || text.starts_with(['\t', '\r'])) && text.len() > 1 && !is_number();
        let written = match (self.for_terminal, is_formula) {
            (true, _) => self.csv.write_field(printable(text)),
            (false, true) => self.csv.write_field(format!("'{text}")),
            (false, false) => self.csv.write_field(text),
        };
        written.map_err(io_error)
    }

    pub fn end_row(&mut self) -> io::Result<()> {
        self.csv.write_record(None::<&[u8]>).map_err(io_error)
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.csv.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_stay_text_and_negative_numbers_stay_numbers() {
        let mut bytes = Vec::new();
        let mut writer = Writer::new(&mut bytes, b',', false);
        ["=1+1", " =2", "-2+3", "-1", "a,b"].iter().for_each(|text| writer.text(text).unwrap());
        [-0.1, 1e-300].iter().for_each(|&number| writer.number(number).unwrap());
        writer.end_row().unwrap();
        writer.finish().unwrap();
        assert_eq!(String::from_utf8(bytes).unwrap(), "'=1+1,' =2,'-2+3,-1,\"a,b\",-0.1,1e-300\n");
    }
}
