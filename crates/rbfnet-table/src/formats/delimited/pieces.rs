//! Cutting text at line ends into pieces that are parsed side by side.
//!
//! A line end may lie within quotes. Parsing the piece before it shows that, and the piece after it
//! is then parsed again, with the start of its record. The cuts do not depend on the threads.

use std::io::{self, Read};

use rayon::prelude::*;

use super::split::{Fault, split};
use crate::formats::{MAX_RECORD_BYTES, too_long, too_wide};
use crate::{Batch, Result, TableError};

const PIECE_BYTES: usize = 1 << 19;
/// Twice this many pieces are in memory at most, however many threads there are.
const MOST_PIECES: usize = 64;

pub(super) struct Pieces<R> {
    text: R,
    delimiter: u8,
    /// What follows the last line end that was read.
    leftover: Vec<u8>,
    /// A record whose quote is still open.
    unfinished: Vec<u8>,
    /// The line on which the next record starts.
    line: u64,
}

impl<R: Read> Pieces<R> {
    pub fn new(text: R, delimiter: u8) -> Self {
        Self { text, delimiter, leftover: Vec::new(), unfinished: Vec::new(), line: 1 }
    }

    /// Some batches, or none at the end of the text.
    pub fn next_batches(&mut self) -> Result<Vec<Batch>> {
        let wanted = MOST_PIECES.min(2 * rayon::current_num_threads());
        let pieces = std::iter::from_fn(|| self.next_piece().transpose()).take(wanted);
        let pieces = pieces.collect::<io::Result<Vec<_>>>()?;
        if pieces.is_empty() && !self.unfinished.is_empty() {
            return Err(TableError::line(self.line, "opens a quote that is never closed"));
        }
        let delimiter = self.delimiter;
        let splits = Vec::from_par_iter(pieces.par_iter().map(|piece| split(piece, delimiter)));
        let mut batches = Vec::new();
        for (piece, mut outcome) in pieces.into_iter().zip(splits) {
            if !self.unfinished.is_empty() {
                self.unfinished.extend(piece);
                outcome = split(&self.unfinished, delimiter);
            }
            let found = outcome.map_err(|(line, fault)| error(self.line + line, fault))?;
            let mut batch = Batch::from(found.records);
            batch.rows.iter_mut().for_each(|row| row.line += self.line);
            batches.push(batch);
            self.line += found.lines;
            self.unfinished = found.unfinished;
        }
        Ok(batches)
    }

    /// Whole lines, unless one is longer than the limit.
    fn next_piece(&mut self) -> io::Result<Option<Vec<u8>>> {
        let mut piece = std::mem::take(&mut self.leftover);
        while piece.len() <= MAX_RECORD_BYTES {
            piece.reserve(PIECE_BYTES);
            if self.text.by_ref().take(PIECE_BYTES as u64).read_to_end(&mut piece)? == 0 {
                if piece.is_empty() {
                    return Ok(None);
                }
                piece.push(b'\n');
                break;
            }
            // A line feed may yet follow a carriage return at the very end.
            let certain = piece.strip_suffix(b"\r").unwrap_or(&piece);
            if let Some(end) = memchr::memrchr2(b'\n', b'\r', certain) {
                self.leftover = piece.split_off(end + 1);
                break;
            }
        }
        Ok(Some(piece))
    }
}

fn error(line: u64, fault: Fault) -> TableError {
    match fault {
        Fault::NotUtf8 => TableError::line(
            line,
            "is not UTF-8; name the file's encoding, as in --encoding windows-1252",
        ),
        Fault::TooLong => {
            TableError::File(format!("{}, or opens a quote that is never closed", too_long(line)))
        }
        Fault::TooWide => too_wide(line),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each record has two lines, so about half of the cuts fall within quotes.
    #[test]
    fn records_and_their_lines_do_not_depend_on_where_the_text_is_cut() {
        const ROWS: usize = 120_000;
        for line_end in ["\n", "\r\n", "\r"] {
            let record = |row| format!("{row}, \"a,{line_end}\"\"{row}\"\"\"{line_end}");
            let text = String::from_iter((0..ROWS).map(record));
            let mut pieces = Pieces::new(text.as_bytes(), b',');
            let mut seen = 0;
            while let batches @ [_, ..] = &pieces.next_batches().unwrap()[..] {
                for batch in batches {
                    for (place, row) in batch.rows.iter().enumerate() {
                        assert_eq!((row.line, row.fields), (2 * seen as u64 + 1, 2));
                        assert_eq!(batch.text(place, 0), seen.to_string());
                        assert_eq!(batch.text(place, 1), format!("a,\n\"{seen}\""));
                        seen += 1;
                    }
                }
            }
            assert_eq!(seen, ROWS);
        }
    }
}
