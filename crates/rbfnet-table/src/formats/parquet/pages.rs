//! The bytes of a Parquet file, for readers on several threads.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{ChunkReader, Length};

use super::header;

/// A page's header is rarely longer than this.
const HEADER_BYTES: usize = 256;

/// The library's own readers of a `File` would all move its one position.
#[derive(Clone)]
pub(super) struct Pages {
    file: Arc<Mutex<File>>,
    length: u64,
}

/// Reads the header of a page. The library also asks for one where there is none, but never reads it.
pub(super) struct Cursor {
    pages: Pages,
    start: u64,
    position: u64,
}

impl Pages {
    pub fn new(file: File) -> Self {
        Self { length: file.len(), file: Arc::new(Mutex::new(file)) }
    }

    fn with_file<T>(&self, work: impl FnOnce(&mut File) -> T) -> T {
        work(&mut self.file.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Read for Cursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.pages.with_file(|file| {
            file.seek(SeekFrom::Start(self.position))?;
            file.read(buffer)
        })?;
        if self.position == self.start {
            header::check(&buffer[..read], self.pages.length).map_err(io::Error::other)?;
        }
        self.position += read as u64;
        Ok(read)
    }
}

impl Length for Pages {
    fn len(&self) -> u64 {
        self.length
    }
}

impl ChunkReader for Pages {
    type T = BufReader<Cursor>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        Ok(BufReader::with_capacity(
            HEADER_BYTES,
            Cursor { pages: self.clone(), start, position: start },
        ))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        if start.saturating_add(length as u64) > self.length {
            return Err(ParquetError::EOF("a page ends after the file".into()));
        }
        self.with_file(|file| file.get_bytes(start, length))
    }
}
