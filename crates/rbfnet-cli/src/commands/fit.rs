//! `rbfnet fit`

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use rbfnet::internal::text;
use rbfnet::{Batches, Evaluation, Network, Warning};
use serde_json::json;

use crate::input::COLUMNS;
use crate::model_options::{ModelOptions, Source};
use crate::pictures::Given;
use crate::{App, output, pictures, render};

#[derive(Args)]
#[command(after_help = "Examples:
  rbfnet fit data.csv -o model.json
  rbfnet fit sales.xlsx --target price --holdout 0.2 --plot fit.png
  rbfnet fit data.csv --target price --centers 200 --solver qr
  rbfnet fit heights.csv --kernel thin-plate --centers all --ridge 0 -o surface.json")]
pub struct Fit {
    /// A table (CSV, TSV, xlsx, Parquet, PLY), or - for standard input
    data: PathBuf,

    /// Where to save the model
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,

    /// Set this share of the rows aside, at random or the last ones, and report the error on them
    #[arg(long, value_name = "SHARE|last:SHARE", value_parser = holdout)]
    holdout: Option<Holdout>,

    /// Leave rows with the same value of this column out together, and report the error on a new group; it
    /// is no feature then
    #[arg(long, value_name = "COLUMN", conflicts_with = "holdout", help_heading = COLUMNS)]
    group: Option<String>,

    /// The rows are points on a surface, with their outward normals in these columns; there is no target
    #[arg(long, value_name = "NX,NY,NZ", help_heading = COLUMNS)]
    #[arg(conflicts_with_all = ["holdout", "group", "target", "weights", "gradients", "categorical", "task"])]
    normals: Vec<String>,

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
        if self.normals.is_empty() {
            return self.run_on(app, Source::File(&self.data)).map(drop);
        }
        let (builder, cloud) =
            self.model.prepare_cloud(&app.registry, &self.normals, &self.data)?;
        let rows = cloud.dataset();
        self.conclude(&builder.fit_dataset(&rows)?, &rows, None, &|_| ())
    }

    pub fn run_on(&self, app: &App, source: Source) -> Result<Network> {
        let (builder, roles) = self.model.prepare(&app.registry, self.group.as_deref(), source)?;
        let division =
            self.holdout.map(|it| builder.hold_out(&roles, it.share, it.is_last)).transpose()?;
        output::warn(division.as_ref().map_or(&[], |division| division.warning.as_slice()));
        let kept = division.as_ref().map(|division| division.training());
        let aside = division.as_ref().map(|division| division.set_aside());
        let fitted = kept.as_ref().map_or(&roles as &dyn Batches, |kept| kept);
        let aside = aside.as_ref().map(|aside| aside as &dyn Batches);

        roles.announce("reading");
        let model = builder.estimate_error(true).fit_batches(fitted)?;
        self.conclude(&model, fitted, aside, &|stage| roles.announce(stage)).map(|()| model)
    }

    /// Measures, saves, draws and reports a `model` of the `fitted` rows.
    fn conclude(
        &self,
        model: &Network,
        fitted: &dyn Batches,
        aside: Option<&dyn Batches>,
        announce: &dyn Fn(&'static str),
    ) -> Result<()> {
        let evaluate = |rows: &dyn Batches| {
            announce("measuring the errors");
            model.evaluate_batches(rows)
        };
        let training = evaluate(fitted)?;
        let holdout = aside.map(evaluate).transpose()?;
        if let Some(path) = &self.output {
            model.save(path)?;
        }
        let errors = Errors { left_out: model.left_out_evaluation()?, training, holdout };
        if let Some(path) = &self.plot {
            pictures::save(
                &pictures::fit(model, Some(&Given::Fit { training: fitted, aside }))?,
                path,
            )?;
        }
        match self.json {
            true => print_json(model, &errors),
            false => self.print(model, &errors),
        }
    }

    /// The error to expect, then the warnings, then what was chosen.
    fn print(&self, model: &Network, errors: &Errors) -> Result<()> {
        let report = model.report();
        let which = if self.holdout.is_some_and(|it| it.is_last) { "last " } else { "" };
        let named = |evaluation: &Evaluation, noun| text::count(evaluation.rows(), noun);
        let holdout = errors
            .holdout
            .as_ref()
            .map(|it| (it, format!("the {which}{} set aside", named(it, "row"))));
        let left_out = errors.left_out.as_ref().map(|it| (it, named(it, "left-out row")));

        let mut lead = Vec::from_iter(
            holdout.iter().map(|(it, rows)| ("holdout", format!("{it}  (on {rows})"))),
        );
        lead.push(report.expected_error());
        if let Some((Evaluation::Classification(metrics), _)) = &left_out {
            let auc = metrics.auc.map_or(String::new(), |auc| format!(", AUC {auc:.3}"));
            lead.push((
                "",
                format!("log loss {}{auc}  (on the same rows)", text::short(metrics.log_loss)),
            ));
        }
        // The warnings go to standard error, which a saved report would otherwise not hint at.
        if !report.warnings.is_empty() && !io::stdout().is_terminal() {
            lead.push(("warnings", text::some_of(report.warnings.iter().map(Warning::code))));
        }
        output::print(render::labelled(lead))?;
        output::warn(&report.warnings);

        let mut lines = report.lines();
        let wild = if report.weighed_down.is_empty() { "" } else { "  (with those weighed down)" };
        lines.push(("training rows", format!("{}{wild}", errors.training)));
        let misses = model.largest_residuals().iter().map(ToString::to_string);
        lines.extend(["left-out misses"].into_iter().chain(std::iter::repeat("")).zip(misses));
        let training =
            (&errors.training, format!("the {}", named(&errors.training, "training row")));
        let (evaluation, rows) = holdout.or(left_out).unwrap_or(training);
        output::print(format!(
            "\n{}{}",
            render::labelled(lines),
            render::details(evaluation, &rows)
        ))
    }
}

/// A fit's errors on each kind of rows that it has.
struct Errors {
    training: Evaluation,
    left_out: Option<Evaluation>,
    holdout: Option<Evaluation>,
}

fn print_json(model: &Network, errors: &Errors) -> Result<()> {
    output::warn(&model.report().warnings);
    let mut report = model.report().to_json();
    report["training"] = json!(errors.training);
    report["holdout"] = json!(errors.holdout);
    report["left_out"] = json!(errors.left_out);
    report["largest_residuals"] = json!(model.largest_residuals());
    output::print_json(&report)
}

fn holdout(text: &str) -> Result<Holdout, &'static str> {
    let last = text.strip_prefix("last:");
    Ok(Holdout { share: crate::results::share(last.unwrap_or(text))?, is_last: last.is_some() })
}
