//! Where results and messages go.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::{Result, bail};
use rbfnet::Warning;
use rbfnet_core::text::printable;

use crate::usage;

/// Writes one message to standard error.
pub fn tell(kind: &str, message: impl Display) {
    crate::progress::clear();
    // A closed standard error is no reason to stop.
    let _ = writeln!(io::stderr(), "{kind}: {}", printable(&message.to_string()));
}

pub fn warn(warnings: &[Warning]) {
    warnings.iter().for_each(|warning| tell("warning", warning));
}

/// Writes a result to standard output.
pub fn print(text: impl Display) -> Result<()> {
    crate::progress::clear();
    Ok(writeln!(io::stdout(), "{text}")?)
}

pub fn print_json(value: &serde_json::Value) -> Result<()> {
    print(format_args!("{value:#}"))
}

/// Writes to a file, whole or not at all, or else to standard output.
pub fn write_to(
    path: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    match path {
        Some(path) => Ok(rbfnet_model::write_atomically(path, write)?),
        None => {
            let mut out = BufWriter::new(io::stdout().lock());
            write(&mut out)?;
            Ok(out.flush()?)
        }
    }
}

/// Fails, before any work is done, if `output` cannot be written or would replace an input.
pub fn check_path<'a>(
    output: Option<&Path>,
    inputs: impl IntoIterator<Item = &'a Path>,
) -> Result<()> {
    let Some(output) = output else { return Ok(()) };
    let existing = output.canonicalize().ok().filter(|path| path.is_file());
    if existing.is_some() && inputs.into_iter().any(|input| input.canonicalize().ok() == existing) {
        return Err(usage(format!("the output {output:?} is also an input; choose another path")));
    }
    if output.is_dir() {
        bail!("cannot write {output:?}: it is a directory");
    }
    if let Some(directory) =
        output.parent().filter(|path| !path.as_os_str().is_empty() && !path.is_dir())
    {
        bail!("cannot write {output:?}: there is no directory {directory:?}");
    }
    Ok(())
}

/// A path's extension in lower case; empty if it has none.
pub fn extension(path: Option<&Path>) -> String {
    path.and_then(Path::extension).unwrap_or_default().to_string_lossy().to_lowercase()
}
