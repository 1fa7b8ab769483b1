//! `rbfnet evaluate`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use rbfnet_core::text;
use rbfnet_model::{Evaluator, Scrutiny};

use crate::input::{Dealing, ReadingOptions, Roles};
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

    #[command(flatten)]
    reading: ReadingOptions,
}

impl Evaluate {
    pub fn run(&self, app: &App) -> Result<()> {
        let model = super::load(app, &self.model)?;
        let roles = Roles::for_model(
            &model,
            self.reading.open(&self.data, Some(&model))?,
            self.weights.as_deref(),
        )?;
        let (mut evaluator, mut scrutiny) = (Evaluator::new(&model), Scrutiny::new(&model));
        roles.for_each("predicting", Dealing::default(), |rows| {
            scrutiny.add((&rows.features).into())?;
            Ok(rows.parts()[0].iter().try_for_each(|dataset| evaluator.add(dataset))?)
        })?;
        let (rows, evaluation) = (evaluator.rows(), evaluator.finish()?);
        output::warn(&scrutiny.warnings());
        if self.json {
            return output::print_json(&serde_json::json!(evaluation));
        }
        output::print(format!(
            "{}: {evaluation}{}",
            text::count(rows, "row"),
            render::details(&evaluation)
        ))
    }
}
