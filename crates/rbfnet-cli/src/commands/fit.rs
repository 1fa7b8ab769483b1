//! `rbfnet fit`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use rbfnet::{Batches, Network};
use serde_json::json;

use crate::model_options::{ModelOptions, Source};
use crate::pictures::Shown;
use crate::{App, output, pictures, render};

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

    /// Set this share of the rows aside, at random or the last ones, and report the error on them
    #[arg(long, value_name = "SHARE|last:SHARE", value_parser = holdout)]
    holdout: Option<Holdout>,

    /// Draw the fit, as .svg or .png
    #[arg(long, value_name = "FILE", value_parser = pictures::path)]
    pub plot: Option<PathBuf>,

    /// Print the report as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    model: ModelOptions,
}

#[derive(Clone, Copy)]
struct Holdout {
    share: f64,
    is_last: bool,
}

impl Fit {
    pub fn run(&self, app: &App) -> Result<()> {
        let inputs = || self.model.centers_file().into_iter().chain([&*self.data]);
        output::check_paths(&[self.output.as_deref(), self.plot.as_deref()], inputs())?;
        self.run_on(app, Source::File(&self.data)).map(drop)
    }

    pub fn run_on(&self, app: &App, source: Source) -> Result<Network> {
        let (builder, roles) = self.model.prepare(&app.registry, None, source)?;
        let division =
            self.holdout.map(|it| builder.hold_out(&roles, it.share, it.is_last)).transpose()?;
        output::warn(division.as_ref().map_or(&[], |division| division.warning.as_slice()));
        let kept = division.as_ref().map(|division| division.training());
        let aside = division.as_ref().map(|division| division.set_aside());
        let fitted = kept.as_ref().map_or(&roles as &dyn Batches, |kept| kept);
        let aside = aside.as_ref().map(|aside| aside as &dyn Batches);

        roles.announce("reading");
        let model = builder.estimate_error(true).fit_batches(fitted)?;
        let evaluate = |rows: &dyn Batches| {
            roles.announce("measuring the errors");
            model.evaluate_batches(rows)
        };
        let training = evaluate(fitted)?;
        let holdout = aside.map(evaluate).transpose()?;
        if let Some(path) = &self.output {
            model.save(path)?;
        }
        output::warn(&model.report().warnings);
        if let Some(path) = &self.plot {
            pictures::save(&pictures::fit(&model, Some(&Shown::new(fitted, aside)?))?, path)?;
        }

        if self.json {
            let mut report = model.report().to_json();
            report["training"] = json!(training);
            report["holdout"] = json!(holdout);
            report["largest_residuals"] = json!(model.largest_residuals());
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
                .chain(errors.into_iter().filter_map(|(label, line)| Some((label, line?))))
                .chain(model.largest_residuals().iter().enumerate().map(|(place, residual)| {
                    (if place == 0 { "largest misses" } else { "" }, residual.to_string())
                }));
            output::print(
                render::labelled(lines)
                    + &render::details(
                        holdout.as_ref().unwrap_or(&training),
                        if holdout.is_some() { "the rows set aside" } else { "the training rows" },
                    ),
            )?;
        }
        Ok(model)
    }
}

fn holdout(text: &str) -> Result<Holdout, &'static str> {
    let last = text.strip_prefix("last:");
    Ok(Holdout { share: super::share(last.unwrap_or(text))?, is_last: last.is_some() })
}
