//! `rbfnet compare`

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use rbfnet::{Comparison, Precision, Sweep};

use crate::input::{Known, Roles};
use crate::model_options::{ModelOptions, Source};
use crate::{App, output, pictures, trials, usage};

#[derive(Args)]
#[command(after_help = "Examples:
  rbfnet compare data.csv --centers 40 --sigma 0.1
  rbfnet compare data.csv --centers 40 --sweep --plot sweep.svg
  rbfnet compare data.csv --centers all --sweep --range 8:0.5:17 --precision double,extended --test new.csv
  rbfnet compare data.csv --centers all --sweep --basis kernel,stable
  rbfnet compare data.csv --centers all --kernel cubic --sweep --over centers
  rbfnet compare matrix.csv --linear --refine")]
pub struct Compare {
    /// A table (CSV, TSV, xlsx, Parquet), or - for standard input
    data: PathBuf,

    /// Take the features themselves as the design matrix: no kernel, scaling or tail
    #[arg(long, conflicts_with_all = ["kernel", "centers", "widths", "normalized"])]
    linear: bool,

    /// Any of single, double and extended (double-double), with commas between
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "double")]
    precision: Vec<Precision>,

    /// Also measure the errors on this table, in each trial's own precision
    #[arg(long, value_name = "FILE")]
    test: Option<PathBuf>,

    /// Repeat the comparison, by default from narrow to flat kernels
    #[arg(long)]
    sweep: bool,

    /// What the sweep changes: epsilon, ridge or centers, which with --centers all is a convergence study [default: epsilon]
    #[arg(long, value_name = "OPTION", requires = "sweep")]
    over: Option<Sweep>,

    /// The sweep's ends and its number of steps, which have equal ratios; epsilon is in the units of --epsilon
    #[arg(long, value_name = "FROM:TO:COUNT", requires = "sweep", value_parser = range)]
    range: Option<Range>,

    /// Also write the table to this CSV file
    #[arg(short, long, value_name = "FILE.csv")]
    output: Option<PathBuf>,

    /// Draw the errors, the correct digits and the singular values, as .svg or .png
    #[arg(long, value_name = "FILE", value_parser = pictures::path)]
    pub plot: Option<PathBuf>,

    /// Print the results, with the weights and the singular values, as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    model: ModelOptions,
}

#[derive(Clone, Copy)]
struct Range {
    from: f64,
    to: f64,
    count: usize,
}

fn range(text: &str) -> Result<Range, &'static str> {
    let parse = || match Vec::from_iter(text.split(':'))[..] {
        [from, to, count] => Some(Range {
            from: from.parse().ok()?,
            to: to.parse().ok()?,
            count: count.parse().ok()?,
        }),
        _ => None,
    };
    parse().ok_or("it takes two numbers and a count of steps, as in 8:0.5:17")
}

impl Compare {
    pub fn run(&self, app: &App) -> Result<()> {
        let inputs = [self.model.centers_file(), self.test.as_deref(), Some(&self.data)];
        output::check_paths(
            &[self.output.as_deref(), self.plot.as_deref()],
            inputs.into_iter().flatten(),
        )?;
        if !matches!(&*output::extension(self.output.as_deref()), "" | "csv") {
            return Err(usage("the table is written as CSV; for pictures use --plot"));
        }
        self.run_on(app, Source::File(&self.data))
    }

    pub fn run_on(&self, app: &App, source: Source) -> Result<()> {
        let sweep = self.sweep.then(|| self.over.unwrap_or_default());
        let comparison = self.comparison(app, sweep);
        comparison
            .check(&self.model.builder(&app.registry, None).map_err(usage)?)
            .map_err(usage)?;
        let (builder, mut roles) = self.model.prepare(&app.registry, None, source)?;
        roles.needs_all_targets = true;
        let rows = roles.all()?;
        let trials = match &self.test {
            None => builder.compare(&rows.dataset(), &comparison)?,
            Some(path) => {
                let known = Known::from(&rows);
                let table = self.model.reading.open(path, &known)?;
                let test = Roles::like(&known, table, None).and_then(|mut roles| {
                    roles.needs_all_targets = true;
                    Ok(roles.all()?)
                });
                let test = test.with_context(|| format!("cannot take test rows from {path:?}"))?;
                builder.compare_with_test(&rows.dataset(), &test.dataset(), &comparison)?
            }
        };

        trials.first().inspect(|trial| output::warn(&trial.warnings));
        if let Some(path) = &self.output {
            output::write_to(Some(path), |out| trials::write_csv(&trials, out))?;
        }
        if let Some(path) = &self.plot {
            pictures::save(&pictures::comparison(&trials, sweep, &rows), path)?;
        }
        match self.json {
            true => output::print_json(&serde_json::json!({ "results": trials }))?,
            false => output::print(trials::table(&trials))?,
        }
        trials::gaps(&trials).for_each(|note| output::tell("note", note));
        Ok(())
    }

    fn comparison(&self, app: &App, sweep: Option<Sweep>) -> Comparison {
        let mut comparison = Comparison::default()
            .linear(self.linear)
            .precisions(self.precision.iter().copied())
            .registry(app.registry.clone());
        if let Some(sweep) = sweep {
            comparison = comparison.over(sweep);
        }
        if let Some(Range { from, to, count }) = self.range {
            comparison = comparison.range(from, to, count);
        }
        comparison
    }
}
