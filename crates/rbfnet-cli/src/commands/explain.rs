//! `rbfnet explain`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use rbfnet::Network;
use rbfnet::internal::text::{printable, short};
use rbfnet::internal::{date, vector};
use rbfnet::results::{Effect, Explanation, Importance};

use crate::input::{Checked, Known, ReadingOptions, Roles};
use crate::{App, output, pictures, progress, render};

#[derive(Args)]
#[command(after_help = "Example:\n  rbfnet explain model.json test.csv --plot effects.png")]
pub struct Explain {
    /// A model saved by fit
    model: PathBuf,

    /// A table with the model's features and targets, best of rows that the fit has not seen; or -
    data: PathBuf,

    /// Sample weights: each row counts as this many
    #[arg(long, value_name = "COLUMN")]
    weights: Option<String>,

    /// Draw the importance and the effect curves, as .svg or .png
    #[arg(long, value_name = "FILE", value_parser = pictures::path)]
    plot: Option<PathBuf>,

    /// Print the importance and the whole effect curves as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    reading: ReadingOptions,
}

impl Explain {
    pub fn run(&self, app: &App) -> Result<()> {
        output::check_paths(&[self.plot.as_deref()], [&*self.model, &*self.data])?;
        let model = super::load(app, &self.model)?;
        let known = Known::from(&model);
        let table = self.reading.open(&self.data, &known)?;
        let roles = Roles::like(&known, table, self.weights.as_deref())?;
        let checked = Checked::new(&roles, &model);
        let explanation = model.explain_under(&checked, &progress::monitor())?;
        output::warn(&checked.warnings());

        let rows = render::rows_of(explanation.rows, &self.data);
        let metric = match (model.classes(), explanation.outputs.len()) {
            (Some(_), _) => "log loss",
            (_, 1) => "RMSE",
            _ => "mean RMSE of all targets",
        };
        if let Some(path) = &self.plot {
            pictures::save(&pictures::explanation(&model, &explanation, &rows, metric), path)?;
        }
        if self.json {
            return output::print_json(&serde_json::json!(explanation));
        }
        // One column of effects has room for one output: the first target, or the last class.
        let shown = model.classes().map_or(0, |classes| classes.len() - 1);
        let name = printable(&explanation.outputs[shown]);
        let name = if model.classes().is_some() {
            format!("probability of {name}")
        } else {
            format!("predicted {name}")
        };
        output::print(format!(
            "On {rows}, the {metric} is {}. Shuffling a feature increases it.\n\
             The feature's effect moves the mean {name} from lowest to highest.\n\n{}",
            short(explanation.error),
            table_of(&model, &explanation, shown),
        ))
    }
}

fn table_of(model: &Network, explanation: &Explanation, output: usize) -> String {
    let line = |(importance, effect): (&Importance, &Effect)| {
        let mut features = model.report().features.iter().zip(model.notations());
        let dates = features.find(|(name, notation)| **name == effect.feature && notation.dates);
        let zone = dates.map(|(_, notation)| notation.zone);
        let predictions = Vec::from_iter(effect.predictions.iter().map(|row| row[output]));
        let mut cells =
            vec![importance.feature.clone(), short(importance.increase), short(importance.std)];
        for place in [vector::smallest(&predictions).0, vector::argmax(&predictions)] {
            cells.push(short(predictions[place]));
            let value = effect.values[place];
            cells.push(match (&effect.categories, zone) {
                (Some(categories), _) => categories[place].clone(),
                (_, Some(zone)) => date::Moment { seconds: value, zone }.to_string(),
                // Five digits would not tell a map's coordinates apart.
                _ if (1e4..1e10).contains(&value.abs()) => format!("{value:.0}"),
                _ => short(value),
            });
        }
        cells
    };
    let header = render::words(&["feature", "increase", "std", "lowest", "at", "highest", "at"]);
    render::table(header, explanation.importance.iter().zip(&explanation.effects).map(line), 1)
}
