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

    /// Set this share of the rows aside, fit the others, and report the error on both
    #[arg(long, value_name = "SHARE", value_parser = share)]
    holdout: Option<f64>,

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
        let (builder, rows) = self.model.prepare(&app.registry, None, table)?;
        let all = rows.dataset();
        let split = self.holdout.map(|share| all.split(share, self.model.seed)).transpose()?;
        let fitted = split.as_ref().map_or(all, |[kept, _]| all.weights(kept));
        let model = builder.fit_dataset(&fitted)?;
        let training = model.evaluate(&fitted)?;
        let holdout =
            split.as_ref().map(|[_, aside]| model.evaluate(&all.weights(aside))).transpose()?;
        if let Some(path) = &self.output {
            model.save(path)?;
        }

        output::warn(&model.report().warnings);
        if self.json {
            let mut report = report_json(model.report());
            report["training"] = json!(training);
            report["holdout"] = json!(holdout);
            output::print_json(&report)?;
        } else {
            let lines =
                model.report().lines().into_iter().chain([("training", training.to_string())]);
            let lines = lines.chain(holdout.iter().map(|holdout| ("holdout", holdout.to_string())));
            output::print(
                render::labelled(lines) + &render::details(holdout.as_ref().unwrap_or(&training)),
            )?;
        }
        Ok(model)
    }
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|&share| share > 0.0 && share < 1.0)
        .ok_or("it must lie between 0 and 1")
}

/// The report, with its warnings as text and their codes beside them.
pub fn report_json(report: &Report) -> Value {
    let mut json = json!(report);
    json["warnings"] = report.warnings.iter().map(ToString::to_string).collect();
    json["warning_codes"] = report.warnings.iter().map(rbfnet::Warning::code).collect();
    json
}
