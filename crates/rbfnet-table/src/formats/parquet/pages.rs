//! The bytes of a Parquet file, for readers on several threads.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use parquet::errors::Result;
use parquet::file::reader::{ChunkReader, Length};

/// A page's header is rarely longer than this.
const HEADER_BYTES: usize = 256;

/// The library's own readers of a `File` would all move its one position.
#[derive(Clone)]
pub(super) struct Pages(Arc<Mutex<File>>);

pub(super) struct Cursor {
    pages: Pages,
    position: u64,
}

impl Pages {
    pub fn new(file: File) -> Self {
        Self(Arc::new(Mutex::new(file)))
    }

    fn with_file<T>(&self, work: impl FnOnce(&mut File) -> T) -> T {
        work(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Read for Cursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.pages.with_file(|file| {
            file.seek(SeekFrom::Start(self.position))?;
            file.read(buffer)
        })?;
        self.position += read as u64;
        Ok(read)
    }
}

impl Length for Pages {
    fn len(&self) -> u64 {
        self.with_file(|file| file.len())
    }
}

impl ChunkReader for Pages {
    type T = BufReader<Cursor>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        Ok(BufReader::with_capacity(HEADER_BYTES, Cursor { pages: self.clone(), position: start }))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        self.with_file(|file| file.get_bytes(start, length))
    }
}
