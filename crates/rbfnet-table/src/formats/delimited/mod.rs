//! Text with commas, semicolons, tabs, bars or spaces between its fields.

mod delimiter;
mod pieces;
mod split;

use std::fmt;
use std::fs::File;
use std::io::Read;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::gzip::Unpacked;
use super::{SNIFFED_BYTES, Visit, ahead, blame_gzip};
use crate::{ReadOptions, Result};
use pieces::Pieces;

#[derive(Debug)]
pub(crate) struct Dialect {
    is_gzip: bool,
    encoding: &'static Encoding,
    /// Whether the encoding is one of the many that the same bytes could be in.
    is_guess: bool,
    pub delimiter: u8,
}

impl Dialect {
    /// From the `head` of the text, which may end in the middle of a line or a character.
    pub fn sniff(head: &[u8], is_gzip: bool, options: &ReadOptions) -> Self {
        let is_whole = (head.len() as u64) < SNIFFED_BYTES;
        let named = options.encoding.unwrap_or_else(|| {
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            detector.feed(head, is_whole);
            let guess = detector.guess(None, Utf8Detection::Allow);
            let usual =
                options.habit("encoding").and_then(|name| Encoding::for_label(name.as_bytes()));
            // UTF-16 has zeros in any table, and other encodings have none.
            let suits = |it: &&'static Encoding| match it.is_ascii_compatible() {
                true => guess != UTF_8,
                false => head.contains(&0),
            };
            usual.filter(suits).unwrap_or(guess)
        });
        // A byte-order mark overrules the name.
        let (text, encoding, _) = named.decode(head);
        let end = text.rfind(['\n', '\r']).filter(|_| !is_whole).unwrap_or(text.len());
        Self {
            is_gzip,
            encoding,
            is_guess: options.encoding.is_none() && encoding.output_encoding() != UTF_8,
            delimiter: options.delimiter.unwrap_or_else(|| delimiter::find(&text[..end], options)),
        }
    }

    pub fn read(&self, file: File, visit: Visit) -> Result<()> {
        if self.is_gzip {
            self.read_text(Unpacked::new(file), visit).map_err(blame_gzip)
        } else {
            self.read_text(file, visit)
        }
    }

    fn read_text(&self, bytes: impl Read + Send, visit: Visit) -> Result<()> {
        // Invalid UTF-8 is passed on, to be refused with its line rather than replaced.
        let text = DecodeReaderBytesBuilder::new()
            .encoding(Some(self.encoding).filter(|&encoding| encoding != UTF_8))
            .utf8_passthru(true)
            .strip_bom(true)
            .build(bytes);
        let mut pieces = Pieces::new(text, self.delimiter);
        ahead(|| pieces.next_batches(), visit).map(drop)
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.is_gzip {
            f.write_str("gzip, ")?;
        }
        f.write_str(self.encoding.name())?;
        if self.is_guess {
            f.write_str(" by a guess that --encoding overrules")?;
        }
        match delimiter::USUAL.iter().find(|(delimiter, _)| *delimiter == self.delimiter) {
            Some((_, name)) => write!(f, ", {name}"),
            None => write!(f, ", separated by {:?}", char::from(self.delimiter)),
        }
    }
}
