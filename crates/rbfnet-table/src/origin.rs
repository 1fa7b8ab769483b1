//! Where a table's bytes are, and the assurance that every pass reads the same ones.

use std::fs::{File, Metadata};
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use crate::{Result, TableError};

/// The formats that keep Parquet files beside a folder of this name, which says which of their rows count.
const LOGGED: [(&str, &str); 2] = [("_delta_log", "a Delta"), (".hoodie", "a Hudi")];

#[derive(Debug)]
pub(crate) enum Origin {
    Named {
        path: PathBuf,
        stamp: Stamp,
    },
    /// The copy of a stream. It has no name, so nothing stays behind however the process ends.
    Copy(Mutex<File>),
    /// The parts of one table, in the order of their rows.
    Folder {
        path: PathBuf,
        files: Vec<Origin>,
    },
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

/// A key under which `part.2` comes before `part.10`.
fn counting_order(name: &str) -> Vec<(usize, Vec<u8>)> {
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { 0 }, run.into())).collect()
}

impl Origin {
    pub fn named(path: &Path) -> Result<Self> {
        Ok(Self::Named { path: path.into(), stamp: Stamp::of(&path.metadata()?) })
    }

    /// All files in a folder and below it, but for the hidden and those such as `_SUCCESS`.
    pub fn folder(path: &Path) -> Result<Self> {
        let whole = path.canonicalize()?;
        let has_log = |log: &str| whole.ancestors().any(|folder| folder.join(log).is_dir());
        if let Some((_, format)) = LOGGED.iter().find(|(log, _)| has_log(log)) {
            return Err(TableError::File(format!(
                "it is {format} table, whose files also hold rows that were deleted or replaced; read it with \
                 that format's library, and write it as plain Parquet"
            )));
        }
        let mut paths = Vec::new();
        for entry in path.read_dir()? {
            let entry = entry?;
            if !entry.file_name().to_string_lossy().starts_with(['.', '_']) {
                paths.push(entry.path());
            }
        }
        paths.sort_by_cached_key(|path| counting_order(&path.to_string_lossy()));
        let mut files = Vec::new();
        for path in paths {
            if path.is_file() {
                files.push(Self::named(&path)?);
            } else if let Self::Folder { files: inner, .. } = Self::folder(&path)? {
                files.extend(inner);
            }
        }
        Ok(Self::Folder { path: path.into(), files })
    }

    #[cfg(feature = "parquet")]
    pub fn files(&self) -> &[Self] {
        if let Self::Folder { files, .. } = self { files } else { std::slice::from_ref(self) }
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
            Self::Named { path, .. } | Self::Folder { path, .. } => read(File::open(path)?),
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
            Self::Named { path, .. } | Self::Folder { path, .. } => path,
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
