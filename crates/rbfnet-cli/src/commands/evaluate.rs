//! `rbfnet evaluate`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use rbfnet::internal::USUAL_INTERVAL;

use crate::input::{Checked, Known, ReadingOptions, Roles};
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

    /// Measure the coverage of the intervals for this share [default: 0.9, if the model has intervals]
    #[arg(long, value_name = "SHARE", value_parser = crate::results::share)]
    interval: Option<f64>,

    /// Print the errors as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    reading: ReadingOptions,
}

impl Evaluate {
    pub fn run(&self, app: &App) -> Result<()> {
        let model = super::load(app, &self.model)?;
        let known = Known::from(&model);
        let table = self.reading.open(&self.data, &known)?;
        let roles = Roles::like(&known, table, self.weights.as_deref())?;
        roles.announce("predicting");
        let checked = Checked::new(&roles, &model);
        let usual = model.check_interval(USUAL_INTERVAL).is_ok().then_some(USUAL_INTERVAL);
        let share = self.interval.or(usual);
        let evaluation = model.evaluate_with_interval(&checked, share)?;
        output::warn(&checked.warnings());
        if self.json {
            return output::print_json(&serde_json::json!(evaluation));
        }
        let rows = render::rows_of(evaluation.rows(), &self.data);
        let coverage = render::coverage(&evaluation, share.unwrap_or(USUAL_INTERVAL));
        output::print(format!(
            "{rows}: {evaluation}{coverage}{}",
            render::details(&evaluation, &rows)
        ))
    }
}
