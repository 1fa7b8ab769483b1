//! An export as a file, whose name says its format.

use std::path::Path;

use rbfnet_core::{Error, Result};
use rbfnet_model::Network;

use crate::{c_source, onnx_graph};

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

    /// The file is written whole or not at all.
    pub fn write(&self, model: &Network, path: &Path) -> Result<()> {
        let bytes = match self {
            Self::C(name) => c_source(model, name)?.into(),
            Self::Onnx => onnx_graph(model)?,
        };
        rbfnet_model::write_atomically(path, |out| out.write_all(&bytes))
    }
}
