//! `rbfnet fit`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use rbfnet::{Network, Report};
use rbfnet_table::Table;
use serde_json::{Value, json};

use crate::input::read_table;
use crate::model_options::ModelOptions;
use crate::{App, output, render};

#[derive(Args)]
#[command(after_help = "Examples:
  rbfnet fit data.csv -o model.json
  rbfnet fit data.csv --target price --centers 200 --solver qr
  rbfnet fit heights.csv --kernel thin-plate --centers all --ridge 0 -o surface.json")]
pub struct Fit {
    /// A CSV file, or - for standard input
    data: PathBuf,

    /// Where to save the model
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,

    /// Print the report as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    model: ModelOptions,
}

impl Fit {
    pub fn run(&self, app: &App) -> Result<()> {
        output::check_path(
            self.output.as_deref(),
            self.model.centers_file().into_iter().chain([&*self.data]),
        )?;
        self.run_on(app, || read_table(&self.data)).map(drop)
    }

    pub fn run_on(&self, app: &App, table: impl FnOnce() -> Result<Table>) -> Result<Network> {
        let (builder, rows) = self.model.prepare(&app.registry, table)?;
        let model = builder.fit_dataset(&rows.dataset())?;
        let training = model.evaluate(&rows.dataset())?;
        if let Some(path) = &self.output {
            model.save(path)?;
        }

        output::warn(&model.report().warnings);
        if self.json {
            let mut report = report_json(model.report());
            report["training"] = json!(training);
            output::print_json(&report)?;
        } else {
            let lines =
                model.report().lines().into_iter().chain([("training", training.to_string())]);
            output::print(render::labelled(lines) + &render::details(&training))?;
        }
        Ok(model)
    }
}

/// The report, with its warnings as text and their codes beside them.
pub fn report_json(report: &Report) -> Value {
    let mut json = json!(report);
    json["warnings"] = report.warnings.iter().map(ToString::to_string).collect();
    json["warning_codes"] = report.warnings.iter().map(rbfnet::Warning::code).collect();
    json
}
