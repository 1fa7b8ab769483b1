//! Writing a file whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use rbfnet_core::{Error, Result};

/// A longer chain of links is taken for a loop, as Linux takes it.
const MOST_LINKS: usize = 40;

/// Writes beside `path` and then renames, so that a failure or a kill leaves the old file as it was.
#[doc(hidden)]
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let buffered = |file: &mut dyn Write| {
        let mut writer = BufWriter::new(file);
        write(&mut writer)?;
        writer.flush()
    };
    let attempt = || {
        let mut file = match Destination::of(path)? {
            Destination::StandardOutput => return buffered(&mut io::stdout().lock()),
            Destination::Stream => return buffered(&mut File::options().append(true).open(path)?),
            Destination::File(path) => AtomicWriteFile::open(path)?,
        };
        buffered(&mut file)?;
        file.commit()
    };
    attempt().map_err(|error| Error::Io {
        action: "write",
        path: path.into(),
        reason: error.to_string(),
    })
}

/// What a path leads to. A rename would replace a link, a device or a pipe, and would take a
/// redirected output's file away from the shell that opened it.
enum Destination {
    StandardOutput,
    /// A device, a pipe, or a descriptor that the process was given.
    Stream,
    /// An ordinary file at the end of any links, which need not exist yet.
    File(PathBuf),
}

impl Destination {
    fn of(path: &Path) -> io::Result<Self> {
        let descriptors = Path::new("/dev/fd").canonicalize().ok();
        let mut path = std::path::absolute(path)?;
        for _ in 0..MOST_LINKS {
            let directory = path.parent().unwrap_or(&path);
            if descriptors.is_some() && directory.canonicalize().ok() == descriptors {
                return Ok(if path.ends_with("1") { Self::StandardOutput } else { Self::Stream });
            }
            match path.read_link() {
                Ok(target) => path = directory.join(target),
                Err(_) if path.exists() && !path.is_file() => return Ok(Self::Stream),
                Err(_) => return Ok(Self::File(path)),
            }
        }
        Err(io::Error::other("its links form a loop"))
    }
}
