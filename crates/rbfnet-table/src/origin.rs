//! Where a table's bytes are, and the assurance that every pass reads the same ones.

use std::fs::{File, Metadata};
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use crate::{Result, TableError};

#[derive(Debug)]
pub(crate) enum Origin {
    Named {
        path: PathBuf,
        stamp: Stamp,
    },
    /// The copy of a stream. It has no name, so nothing stays behind however the process ends.
    Copy(Mutex<File>),
}

/// What changes when a file is written to or replaced.
#[derive(Debug, PartialEq)]
pub(crate) struct Stamp {
    length: u64,
    modified: Option<SystemTime>,
    #[cfg(unix)]
    inode: u64,
}

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        Self {
            length: metadata.len(),
            modified: metadata.modified().ok(),
            #[cfg(unix)]
            inode: std::os::unix::fs::MetadataExt::ino(metadata),
        }
    }
}

impl Origin {
    pub fn named(path: &Path) -> Result<Self> {
        Ok(Self::Named { path: path.into(), stamp: Stamp::of(&path.metadata()?) })
    }

    pub fn copy_of(mut stream: impl Read) -> Result<Self> {
        let mut copy = tempfile::tempfile()?;
        std::io::copy(&mut stream, &mut copy)?;
        Ok(Self::Copy(Mutex::new(copy)))
    }

    /// Gives `read` the file from its start. A change is reported ahead of any error that it caused.
    pub fn read<T>(&self, read: impl FnOnce(File) -> Result<T>) -> Result<T> {
        self.check_unchanged()?;
        let outcome = match self {
            Self::Named { path, .. } => read(File::open(path)?),
            Self::Copy(copy) => {
                // All handles of the copy share one position, so passes cannot overlap.
                let mut copy = copy
                    .try_lock()
                    .map_err(|_| TableError::File("it is already being read".into()))?;
                copy.rewind()?;
                read(copy.try_clone()?)
            }
        };
        self.check_unchanged().and(outcome)
    }

    /// `-` for a stream.
    pub fn path(&self) -> &Path {
        match self {
            Self::Named { path, .. } => path,
            Self::Copy(_) => Path::new("-"),
        }
    }

    pub fn check_unchanged(&self) -> Result<()> {
        match self {
            Self::Named { path, stamp }
                if !path.metadata().is_ok_and(|now| Stamp::of(&now) == *stamp) =>
            {
                Err(TableError::Changed)
            }
            _ => Ok(()),
        }
    }
}
