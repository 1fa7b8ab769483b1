//! `rbfnet compare`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use rbfnet::Comparison;
use rbfnet::internal::text::{self, short};
use rbfnet::results::Trial;

use crate::model_options::{ModelOptions, Source};
use crate::{App, output, pictures, render};

#[derive(Args)]
#[command(after_help = "Examples:
  rbfnet compare data.csv --centers 40 --sigma 0.1
  rbfnet compare data.csv --centers 40 --sweep --plot sweep.svg
  rbfnet compare matrix.csv --linear --refine")]
pub struct Compare {
    /// A table (CSV, TSV, xlsx, Parquet), or - for standard input
    data: PathBuf,

    /// Take the features themselves as the design matrix: no kernel, scaling or tail
    #[arg(long, conflicts_with_all = ["sweep", "kernel", "centers", "widths", "normalized"])]
    linear: bool,

    /// Repeat the comparison from narrow to flat kernels
    #[arg(long)]
    sweep: bool,

    /// Draw the correct digits and the errors, as .svg or .png
    #[arg(long, value_name = "FILE", value_parser = pictures::path)]
    pub plot: Option<PathBuf>,

    /// Print the results, with the weights, as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    model: ModelOptions,
}

impl Compare {
    pub fn run(&self, app: &App) -> Result<()> {
        output::check_paths(
            &[self.plot.as_deref()],
            self.model.centers_file().into_iter().chain([&*self.data]),
        )?;
        self.run_on(app, Source::File(&self.data))
    }

    pub fn run_on(&self, app: &App, source: Source) -> Result<()> {
        let (builder, roles) = self.model.prepare(&app.registry, None, source)?;
        let comparison = Comparison::default()
            .linear(self.linear)
            .sweep(self.sweep)
            .registry(app.registry.clone());
        let trials = builder.compare(&roles.all()?.dataset(), &comparison)?;
        trials.first().inspect(|trial| output::warn(&trial.warnings));
        if let Some(path) = &self.plot {
            pictures::save(&pictures::comparison(&trials), path)?;
        }
        if self.json {
            return output::print_json(&serde_json::json!({ "results": trials }));
        }
        let groups = trials.chunk_by(|a, b| a.epsilon == b.epsilon).map(render_group);
        output::print(Vec::from_iter(groups).join("\n\n"))?;
        if trials.iter().any(|trial| trial.ok && trial.digits.is_none()) {
            output::tell(
                "note",
                "digits are empty where the matrix is too close to singular for a refined solution",
            );
        }
        Ok(())
    }
}

fn render_group(trials: &[Trial]) -> String {
    let name = |trial: &Trial| {
        if trial.refined { format!("{} refined", trial.solver) } else { trial.solver.clone() }
    };
    let row = |trial: &Trial| {
        let bound = if trial.ok { "" } else { ">" };
        let cells = [
            Some(name(trial)),
            Some(trial.backend.clone()),
            Some(format!("{:.4}", trial.seconds)),
            trial.rank.map(|rank| rank.to_string()),
            trial.condition.map(|condition| format!("{bound}{}", text::condition(condition))),
            Some(trial.rmse.map_or("failed".into(), short)),
            trial.weight_norm.map(|norm| format!("{norm:.1e}")),
            trial.digits.map(|digits| format!("{digits:.1}")),
        ];
        cells.map(Option::unwrap_or_default).into()
    };
    let header = render::words(&[
        "solver",
        "backend",
        "seconds",
        "rank",
        "condition",
        "RMSE",
        "|weights|",
        "digits",
    ]);
    let title = trials[0].epsilon.map(|epsilon| format!("epsilon {}", short(epsilon)));
    let message = |trial: &Trial| {
        Some(format!("{} on {}: {}", name(trial), trial.backend, trial.message.as_ref()?))
    };
    let table = render::table(header, trials.iter().map(row), 2);
    Vec::from_iter(title.into_iter().chain([table]).chain(trials.iter().filter_map(message)))
        .join("\n")
}
