//! `rbfnet export`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use rbfnet::internal;

use crate::{App, output, usage};

#[derive(Args)]
#[command(after_help = "Examples:
  rbfnet export model.json -o pump.c       # defines pump_predict and pump_gradient, which pump.h declares
  rbfnet export model.json -o pump.onnx")]
pub struct Export {
    /// A model saved by fit
    model: PathBuf,

    /// NAME.c for C99 source and its header NAME.h, or NAME.onnx for an ONNX graph
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

impl Export {
    pub fn run(&self, app: &App) -> Result<()> {
        let export = internal::Export::of(&self.output).map_err(usage)?;
        output::check_paths(&[Some(&self.output)], [&*self.model])?;
        output::warn(export.write(&super::load(app, &self.model)?, &self.output)?.as_slice());
        if let internal::Export::C(name) = export
            && self.output.file_stem() != Some(name.as_ref())
        {
            output::tell("note", format!("the function is called {name}_predict"));
        }
        Ok(())
    }
}
