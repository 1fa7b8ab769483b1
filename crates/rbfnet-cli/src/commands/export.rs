//! `rbfnet export`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use rbfnet::export::{c_source, onnx_graph};

use crate::{App, output, usage};

#[derive(Args)]
#[command(after_help = "Examples:
  rbfnet export model.json -o pump.c       # defines pump_predict(features, outputs)
  rbfnet export model.json -o pump.onnx")]
pub struct Export {
    /// A model saved by fit
    model: PathBuf,

    /// NAME.c for C99 source, or NAME.onnx for an ONNX graph
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

impl Export {
    pub fn run(&self, app: &App) -> Result<()> {
        let path = Some(&*self.output);
        let is_c = match &*output::extension(path) {
            "c" => true,
            "onnx" => false,
            _ => return Err(usage("an export's name ends in .c or .onnx")),
        };
        output::check_paths(&[path], [&*self.model])?;
        let model = super::load(app, &self.model)?;
        let stem = self.output.file_stem().unwrap_or_default().to_string_lossy();
        let name = stem.replace(['-', '.', ' '], "_");
        let bytes = if is_c { c_source(&model, &name)?.into() } else { onnx_graph(&model)? };
        output::write_to(path, |out| Ok(out.write_all(&bytes)?))?;
        if is_c && name != stem {
            output::tell("note", format!("the function is called {name}_predict"));
        }
        Ok(())
    }
}
