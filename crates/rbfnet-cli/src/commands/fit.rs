//! `rbfnet fit`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use rbfnet::{Builder, Evaluation, Network};
use rbfnet_model::Evaluator;
use serde_json::json;

use crate::input::{Dealing, Roles, Rows};
use crate::model_options::{ModelOptions, Source};
use crate::{App, output, pictures, render};

/// A table of more rows is not held in memory, but read again for each step.
const ROWS_IN_MEMORY: usize = 250_000;

#[derive(Args)]
#[command(after_help = "Examples:
  rbfnet fit data.csv -o model.json
  rbfnet fit sales.xlsx --target price --holdout 0.2 --plot fit.png
  rbfnet fit data.csv --target price --centers 200 --solver qr
  rbfnet fit heights.csv --kernel thin-plate --centers all --ridge 0 -o surface.json")]
pub struct Fit {
    /// A table (CSV, TSV, xlsx, Parquet), or - for standard input
    data: PathBuf,

    /// Where to save the model
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,

    /// Set this share of the rows aside, fit the others, and report the error on both
    #[arg(long, value_name = "SHARE", value_parser = share)]
    holdout: Option<f64>,

    /// Draw the fit, as .svg or .png
    #[arg(long, value_name = "FILE", value_parser = pictures::path)]
    pub plot: Option<PathBuf>,

    /// Print the report as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    model: ModelOptions,
}

/// A model, its errors on the rows fitted and on any set aside, and those rows or a sample of them.
struct Outcome(Network, Evaluation, Option<Evaluation>, Rows);

impl Fit {
    pub fn run(&self, app: &App) -> Result<()> {
        let inputs = || self.model.centers_file().into_iter().chain([&*self.data]);
        output::check_paths(&[self.output.as_deref(), self.plot.as_deref()], inputs())?;
        self.run_on(app, Source::File(&self.data)).map(drop)
    }

    pub fn run_on(&self, app: &App, source: Source) -> Result<Network> {
        let (builder, roles) = self.model.prepare(&app.registry, None, source)?;
        let builder = builder.estimate_error(true);
        let in_memory = roles.table.rows() <= ROWS_IN_MEMORY || self.model.needs_all_rows();
        let Outcome(model, training, holdout, rows) = if in_memory {
            self.in_memory(&builder, &roles)?
        } else {
            self.streamed(&builder, &roles)?
        };
        if let Some(path) = &self.output {
            model.save(path)?;
        }
        output::warn(&model.report().warnings);
        if let Some(path) = &self.plot {
            pictures::save(&pictures::fit(&model, Some(&rows))?, path)?;
        }

        if self.json {
            let mut report = model.report().to_json();
            report["training"] = json!(training);
            report["holdout"] = json!(holdout);
            output::print_json(&report)?;
        } else {
            let errors = [
                ("training", Some(training.to_string())),
                (
                    "cross-validated",
                    model.report().cross_validated.as_ref().map(ToString::to_string),
                ),
                ("holdout", holdout.as_ref().map(ToString::to_string)),
            ];
            let lines = model
                .report()
                .lines()
                .into_iter()
                .chain(errors.into_iter().filter_map(|(label, line)| Some((label, line?))));
            output::print(
                render::labelled(lines) + &render::details(holdout.as_ref().unwrap_or(&training)),
            )?;
        }
        Ok(model)
    }

    fn in_memory(&self, builder: &Builder, roles: &Roles) -> Result<Outcome> {
        let mut rows = roles.all()?;
        self.model.hint(&rows);
        if let Some(share) = self.holdout {
            [rows.weights, rows.aside] = rows.dataset().split(share, self.model.seed)?;
        }
        let model = builder.fit_dataset(&rows.dataset())?;
        let training = model.evaluate(&rows.dataset())?;
        let holdout = rows.parts()[1].map(|aside| model.evaluate(&aside)).transpose()?;
        Ok(Outcome(model, training, holdout, rows))
    }

    fn streamed(&self, builder: &Builder, roles: &Roles) -> Result<Outcome> {
        let dealing = Dealing { share: self.holdout.unwrap_or(0.0), seed: self.model.seed };
        let sample = roles.sample(dealing)?;
        self.model.hint(&sample);
        let model = builder.fit_stream(&sample.dataset(), roles.table.rows(), &|fit| {
            roles.for_each("fitting", dealing, |rows| {
                Ok(rows.parts()[0].iter().try_for_each(&mut *fit)?)
            })
        })?;
        let mut evaluators = [Evaluator::new(&model), Evaluator::new(&model)];
        roles.for_each("measuring the errors", dealing, |rows| {
            let parts = evaluators.iter_mut().zip(rows.parts());
            Ok(parts
                .filter_map(|(evaluator, part)| Some(evaluator.add(&part?)))
                .collect::<Result<(), _>>()?)
        })?;
        let [training, holdout] = evaluators.map(Evaluator::finish);
        Ok(Outcome(model, training?, self.holdout.map(|_| holdout).transpose()?, sample))
    }
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|&share| share > 0.0 && share < 1.0)
        .ok_or("it must lie between 0 and 1")
}
