//! `rbfnet evaluate`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use rbfnet_core::text;

use crate::input::{Rows, read_table};
use crate::{App, output, render};

#[derive(Args)]
#[command(after_help = "Example:\n  rbfnet evaluate model.json test.csv")]
pub struct Evaluate {
    /// A model saved by fit
    model: PathBuf,

    /// A table with the model's features and targets, or - for standard input
    data: PathBuf,

    /// Sample weights: each row counts as this many
    #[arg(long, value_name = "COLUMN")]
    weights: Option<String>,

    /// Print the errors as JSON
    #[arg(long)]
    json: bool,
}

impl Evaluate {
    pub fn run(&self, app: &App) -> Result<()> {
        let model = super::load(app, &self.model)?;
        let rows = Rows::for_model(&model, &read_table(&self.data)?, self.weights.as_deref())?;
        let evaluation = model.evaluate(&rows.dataset())?;
        output::warn(&model.warnings_for(&rows.features)?);
        if self.json {
            return output::print_json(&serde_json::json!(evaluation));
        }
        output::print(format!(
            "{}: {evaluation}{}",
            text::count(rows.targets[0].rows(), "row"),
            render::details(&evaluation)
        ))
    }
}
