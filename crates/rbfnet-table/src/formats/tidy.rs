//! Text made ready for the CSV parser.

use std::io::{self, Read};

pub(super) const MAX_RECORD_BYTES: usize = 16 << 20;

/// Makes every line end a line feed, by which the parser counts lines, and drops the spaces before
/// a field, which would hide its quote. With a space as the delimiter, that makes a run of them one.
pub(super) struct Tidy<R> {
    text: R,
    delimiter: u8,
    place: Place,
    after_return: bool,
    /// What was handed over since the user last reset this. Past the limit, reading fails.
    pub record_bytes: usize,
    pub has_ended: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    BeforeField,
    InField,
    InQuotes,
    AfterQuote,
}

impl<R> Tidy<R> {
    pub fn new(text: R, delimiter: u8) -> Self {
        Self {
            text,
            delimiter,
            place: Place::BeforeField,
            after_return: false,
            record_bytes: 0,
            has_ended: false,
        }
    }

    /// What a byte becomes, if anything.
    fn step(&mut self, byte: u8) -> Option<u8> {
        let after_return = std::mem::replace(&mut self.after_return, byte == b'\r');
        let byte = match byte {
            b'\n' if after_return => return None,
            b'\r' => b'\n',
            b'\t' if self.delimiter == b' ' && self.place != Place::InQuotes => b' ',
            other => other,
        };
        self.place = match (self.place, byte) {
            (Place::InQuotes, b'"') => Place::AfterQuote,
            (Place::InQuotes, _) | (Place::BeforeField | Place::AfterQuote, b'"') => {
                Place::InQuotes
            }
            (Place::BeforeField, b' ') => return None,
            _ if byte == self.delimiter || byte == b'\n' => Place::BeforeField,
            _ => Place::InField,
        };
        Some(byte)
    }

    /// Tidies `bytes` in place, and returns how many are left.
    fn tidy(&mut self, bytes: &mut [u8]) -> usize {
        let is_plain = self.delimiter != b' '
            && !self.after_return
            && ![b'\r', b'"', b' '].iter().any(|byte| bytes.contains(byte));
        let start = if is_plain { bytes.len() - 1 } else { 0 };
        let mut kept = start;
        for place in start..bytes.len() {
            if let Some(byte) = self.step(bytes[place]) {
                bytes[kept] = byte;
                kept += 1;
            }
        }
        kept
    }
}

impl<R: Read> Read for Tidy<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let read = self.text.read(buffer)?;
            self.has_ended = read == 0;
            self.record_bytes += read;
            if self.record_bytes > MAX_RECORD_BYTES {
                return Err(io::ErrorKind::InvalidData.into());
            }
            match if self.has_ended { return Ok(0) } else { self.tidy(&mut buffer[..read]) } {
                0 => continue,
                kept => return Ok(kept),
            }
        }
    }
}
