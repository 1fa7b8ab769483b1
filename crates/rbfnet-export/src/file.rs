//! An export as a file, whose name says its format.

use std::path::Path;

use rbfnet_core::{Error, Result};
use rbfnet_data::Warning;
use rbfnet_model::Network;

use crate::c::SIGNATURE;
use crate::{c_header, c_source, onnx_graph};

/// What a file's name asks for.
#[doc(hidden)]
pub enum Export {
    /// With the name that its function starts with.
    C(String),
    Onnx,
}

impl Export {
    pub fn of(path: &Path) -> Result<Self> {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        match &*path.extension().unwrap_or_default().to_string_lossy().to_lowercase() {
            "c" => Ok(Self::C(stem.replace(['-', '.', ' '], "_"))),
            "onnx" => Ok(Self::Onnx),
            _ => Err(Error::invalid("path", "an export's name ends in .c or .onnx")),
        }
    }

    /// Each file is written whole or not at all. C source gets its header beside it, unless a file of that name is
    /// there that is no export's: then this says so.
    pub fn write(&self, model: &Network, path: &Path) -> Result<Option<Warning>> {
        let write = |path: &Path, bytes: &[u8]| {
            rbfnet_model::write_atomically(path, |out| out.write_all(bytes))
        };
        let Self::C(name) = self else { return write(path, &onnx_graph(model)?).map(|()| None) };
        write(path, c_source(model, name)?.as_bytes())?;

        let header = path.with_extension("h");
        let is_ours = |bytes: Vec<u8>| bytes.starts_with(SIGNATURE.as_bytes());
        if header.exists() && !std::fs::read(&header).is_ok_and(is_ours) {
            let message = format!(
                "{header:?} was not written by an export, so it was left as it is; remove it to get the header"
            );
            return Ok(Some(Warning::new("kept-header", message)));
        }
        write(&header, c_header(model, name)?.as_bytes()).map(|()| None)
    }
}
