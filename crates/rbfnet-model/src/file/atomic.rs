//! Writing a file whole or not at all.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use rbfnet_core::{Error, Result};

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
        // A rename would replace a device, a pipe or a link, where the user meant what it leads to.
        if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return buffered(&mut std::fs::File::create(path)?);
        }
        let mut file = AtomicWriteFile::open(path.canonicalize().unwrap_or_else(|_| path.into()))?;
        buffered(&mut file)?;
        file.commit()
    };
    attempt().map_err(|error| Error::Io {
        action: "write",
        path: path.into(),
        reason: error.to_string(),
    })
}
