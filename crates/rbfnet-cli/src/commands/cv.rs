//! `rbfnet cv`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use rbfnet::internal::{USUAL_INTERVAL, text, vector};
use rbfnet::results::CrossValidation;
use rbfnet::{Evaluation, Folds};
use serde_json::json;

use crate::model_options::{ModelOptions, Source};
use crate::{App, output, render};

#[derive(Args)]
#[command(after_help = "Examples:
  rbfnet cv data.csv --centers 100
  rbfnet cv visits.csv --group patient --folds 10")]
pub struct Cv {
    /// A table (CSV, TSV, xlsx, Parquet), or - for standard input
    data: PathBuf,

    /// How many folds; scaling, centers and tuning are redone in each
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(2..))]
    folds: u32,

    /// Keep rows with the same value of this column in one fold; it is no feature then
    #[arg(long, value_name = "COLUMN", conflicts_with = "blocks")]
    group: Option<String>,

    /// Make each fold a run of consecutive rows, as for a time series
    #[arg(long)]
    blocks: bool,

    /// Print the errors as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    model: ModelOptions,
}

impl Cv {
    pub fn run(&self, app: &App) -> Result<()> {
        let (builder, roles) =
            self.model.prepare(&app.registry, self.group.as_deref(), Source::File(&self.data))?;
        let rows = roles.all()?;
        let count = self.folds as usize;
        let folds = match rows.groups.first() {
            Some(groups) => Folds::grouped(count, groups),
            None if self.blocks => Folds::blocks(count),
            None => Folds::shuffled(count),
        };
        let validation = builder.cross_validate(&rows.dataset(), folds)?;
        output::warn(&validation.warnings);
        let CrossValidation { evaluation, folds, .. } = &validation;
        let mean = folds.iter().sum::<f64>() / count as f64;
        let deviations = Vec::from_iter(folds.iter().map(|fold| fold - mean));
        let spread = vector::norm(&deviations) / (count as f64 - 1.0).sqrt();
        if self.json {
            let mut json = json!(evaluation);
            json["folds"] = json!(folds);
            json["spread"] = json!(spread);
            return output::print_json(&json);
        }
        let (name, spell): (_, fn(f64) -> String) = match evaluation {
            Evaluation::Regression(_) => ("RMSE", text::short),
            _ => ("accuracy", render::percent),
        };
        let [least, greatest, spread] =
            [vector::smallest(folds).1, vector::max_abs(folds), spread].map(spell);
        let rows = format!("{}, each left out once", text::count(evaluation.rows(), "row"));
        output::print(format!(
            "{count} folds: {evaluation}\n\
             by fold: {name} from {least} to {greatest}, with a standard deviation of {spread}{}{}",
            render::coverage(evaluation, USUAL_INTERVAL),
            render::details(evaluation, &rows)
        ))
    }
}
