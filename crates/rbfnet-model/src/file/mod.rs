//! The model file: versioned JSON. `docs/model-file.md` describes it.

mod atomic;
mod links;
mod migrate;
mod parts;
mod report;
mod state;
mod v3;

use std::io::Write;
use std::path::Path;

pub use atomic::write_atomically;
use rbfnet_core::{Error, Result, text};
use serde::Deserialize;

use crate::{Network, Registry};

const FORMAT: &str = "rbfnet-model";

/// What every version of the file starts with.
#[derive(Deserialize)]
struct Header {
    format: String,
    version: u64,
}

fn write(network: &Network, out: impl Write) -> serde_json::Result<()> {
    serde_json::to_writer(out, &v3::File::from(network))
}

fn damaged(reason: impl ToString) -> Error {
    Error::ModelFile { reason: text::printable(&reason.to_string()) }
}

impl Network {
    /// Writes the model file. Whatever was at `path` stays until the new file is complete.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path.as_ref(), |file| {
            write(self, &mut *file)?;
            writeln!(file)
        })
    }

    /// Reads a model file that uses a built-in kernel. For others, see [`Registry::load`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Registry::default().load(path)
    }

    /// The text of the model file. Its numbers read back exactly.
    pub fn to_json(&self) -> String {
        let mut json = Vec::new();
        write(self, &mut json).expect("the file's maps have text keys");
        String::from_utf8(json).expect("JSON is UTF-8")
    }

    /// The `components`, the `transform` and the `bounds`, as the file has them.
    #[doc(hidden)]
    pub fn formula_as_json(&self) -> [serde_json::Value; 3] {
        let v3::File { components, transform, bounds, .. } = self.into();
        [serde_json::json!(components), serde_json::json!(transform), serde_json::json!(bounds)]
    }

    /// Reads the text of a model file that uses a built-in kernel.
    pub fn from_json(json: &str) -> Result<Self> {
        Registry::default().load_json(json)
    }
}

impl Registry {
    /// Reads a model file whose kernel is in this registry.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Network> {
        let path = path.as_ref();
        let unreadable = |error: std::io::Error| Error::Io {
            action: "read",
            path: path.into(),
            reason: error.to_string(),
        };
        self.load_json(&std::fs::read_to_string(path).map_err(unreadable)?)
    }

    /// Reads the text of a model file whose kernel is in this registry.
    pub fn load_json(&self, json: &str) -> Result<Network> {
        let header: Header = serde_json::from_str(json).map_err(|error| match error.is_eof() {
            true => damaged(format!("it is cut short ({error})")),
            false => damaged(error),
        })?;
        match header.version {
            _ if header.format != FORMAT => {
                Err(damaged(format!("its format is {:?}", header.format)))
            }
            0 => Err(damaged("there is no version 0")),
            earlier @ ..v3::VERSION => {
                let file = serde_json::from_str(json).map_err(damaged)?;
                let file = migrate::to_newest(file, earlier).map_err(damaged)?;
                serde_json::from_value::<v3::File>(file).map_err(damaged)?.restore(self)
            }
            v3::VERSION => serde_json::from_str::<v3::File>(json).map_err(damaged)?.restore(self),
            found => Err(Error::NewerModelFile { found, supported: v3::VERSION }),
        }
    }
}
