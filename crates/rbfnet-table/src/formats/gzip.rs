//! The members of a gzip file, one after another.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::GzDecoder;

/// Tapes and some archivers fill the last block with zeros. gzip skips those, and the library's own reader
/// of several members does not.
pub(super) struct Unpacked(Option<GzDecoder<BufReader<File>>>);

impl Unpacked {
    pub fn new(file: File) -> Self {
        Self(Some(GzDecoder::new(BufReader::new(file))))
    }
}

impl Read for Unpacked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(mut member) = self.0.take_if(|_| !buffer.is_empty()) {
            let read = member.read(buffer)?;
            if read > 0 {
                self.0 = Some(member);
                return Ok(read);
            }
            let mut rest = member.into_inner();
            while rest.fill_buf()?.first() == Some(&0) {
                rest.consume(1);
            }
            self.0 = (!rest.fill_buf()?.is_empty()).then(|| GzDecoder::new(rest));
        }
        Ok(0)
    }
}
