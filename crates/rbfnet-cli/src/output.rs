//! Where results and messages go.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use rbfnet::Warning;
use rbfnet::internal::text::printable;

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
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let Some(path) = path else {
        let mut out = BufWriter::new(io::stdout().lock());
        write(&mut out)?;
        return Ok(out.flush()?);
    };
    // A failure that is not the file's must abandon it too, and keep its own message.
    let mut other = None;
    let written = rbfnet::internal::write_atomically(path, |out| {
        write(out).map_err(|error| {
            error.downcast().unwrap_or_else(|error| {
                other = Some(error);
                io::ErrorKind::Other.into()
            })
        })
    });
    other.map_or_else(|| Ok(written?), Err)
}

/// Fails, before any work is done, if an output cannot be written, or would replace an input or
/// another output.
pub fn check_paths<'a>(
    outputs: &[Option<&Path>],
    inputs: impl IntoIterator<Item = &'a Path>,
) -> Result<()> {
    let (outputs, inputs) = (Vec::from_iter(outputs.iter().flatten()), Vec::from_iter(inputs));
    if let [first, second] = outputs[..]
        && resolved(first)? == resolved(second)?
    {
        return Err(usage(format!("two outputs are both {first:?}; choose another path")));
    }
    outputs.into_iter().try_for_each(|output| check_path(output, &inputs))
}

/// Where a `path` leads, which need not exist yet.
fn resolved(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let path = path.read_link().map_or(path.clone(), |target| path.with_file_name(target));
    let in_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    Ok(path.canonicalize().ok().or_else(in_folder).unwrap_or(path))
}

fn check_path(output: &Path, inputs: &[&Path]) -> Result<()> {
    let existing = output.canonicalize().ok().filter(|path| path.is_file());
    if existing.is_some()
        && inputs
            .iter()
            .map(|&input| if input == "-" { Path::new("/dev/stdin") } else { input })
            .any(|input| input.canonicalize().ok() == existing)
    {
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
