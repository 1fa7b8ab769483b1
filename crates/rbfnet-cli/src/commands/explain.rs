//! `rbfnet explain`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use rbfnet::internal::text::{printable, short};
use rbfnet::internal::{date, vector};
use rbfnet::results::{Effect, Explanation, Importance};
use rbfnet::{Evaluation, Network};

use crate::input::{Checked, Known, ReadingOptions, Roles};
use crate::{App, output, pictures, progress, render, space, targets};

/// Of very many targets, the effects on so many of the worst are drawn.
const WORST_TARGETS: usize = 3;

#[derive(Args)]
#[command(after_help = "Examples:
  rbfnet explain model.json test.csv --plot effects.png
  rbfnet explain model.json --sobol --box speed=1500:2500")]
pub struct Explain {
    /// A model saved by fit
    model: PathBuf,

    /// A table with the model's features and targets, best of rows that the fit has not seen; or -
    #[arg(required_unless_present = "sobol", conflicts_with = "sobol")]
    data: Option<PathBuf>,

    /// Share out the model's variance over a box among the features, by Sobol's indices; this needs no table
    #[arg(long, conflicts_with = "weights")]
    sobol: bool,

    /// The box for --sobol, as for optimize [default: the training rows' box]
    #[arg(long = "box", value_name = "NAME=LOW:HIGH[:STEP]|NAME=A/B,...", conflicts_with = "data")]
    space: Vec<String>,

    /// Sample weights: each row counts as this many
    #[arg(long, value_name = "COLUMN")]
    weights: Option<String>,

    /// Draw the importance and the effect curves, or the indices, as .svg or .png
    #[arg(long, value_name = "FILE", value_parser = pictures::path)]
    plot: Option<PathBuf>,

    /// Print the importance and the whole effect curves, or the indices, as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    reading: ReadingOptions,
}

impl Explain {
    pub fn run(&self, app: &App) -> Result<()> {
        output::check_paths(
            &[self.plot.as_deref()],
            self.data.as_deref().into_iter().chain([&*self.model]),
        )?;
        let model = super::load(app, &self.model)?;
        let Some(data) = &self.data else {
            let within = space::parse(&self.space, Some(&model))?;
            return super::sobol::run(&model, &within, self.plot.as_deref(), self.json);
        };
        let known = Known::from(&model);
        let table = self.reading.open(data, &known)?;
        let roles = Roles::like(&known, table, self.weights.as_deref())?;
        let checked = Checked::new(&roles, &model);
        let explanation = model.explain_under(&checked, &progress::monitor())?;
        output::warn(&checked.warnings());

        let rows = render::rows_of(explanation.rows, data);
        let metric = match (model.classes(), explanation.outputs.len()) {
            (Some(_), _) => "log loss",
            (_, 1) => "RMSE",
            _ => "mean RMSE of all targets",
        };
        let is_field = model.report().targets.len() > pictures::OUTPUTS;
        let errors = is_field.then(|| model.evaluate_batches(&roles)).transpose()?;
        let summary = errors.as_ref().map(|errors| summary(&explanation, errors));
        if let Some(path) = &self.plot {
            let shown = summary.as_ref().unwrap_or(&explanation);
            pictures::save(
                &pictures::explanation(
                    &model,
                    shown,
                    &rows,
                    metric.trim_end_matches(" of all targets"),
                ),
                path,
            )?;
        }
        if self.json {
            return output::print_json(&serde_json::json!(explanation));
        }
        if let Some((summary, errors)) = summary.zip(errors) {
            return output::print(format!(
                "On {rows}, the {metric} is {}. Shuffling a feature increases it.\n\
                 The feature's effect moves the mean of all {} targets from lowest to highest.\n\n{}\n\n{}{}",
                short(summary.error),
                explanation.outputs.len(),
                table_of(&model, &summary, 0),
                most_moved(&explanation),
                render::details(&errors, &rows),
            ));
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

/// The same with the effects on the mean of all targets, and then on those that have the worst `errors`.
fn summary(explanation: &Explanation, errors: &Evaluation) -> Explanation {
    let worst = targets::worst(targets::metrics(errors), WORST_TARGETS);
    let mut summary = explanation.clone();
    for row in summary.effects.iter_mut().flat_map(|effect| &mut effect.predictions) {
        let mean = row.iter().sum::<f64>() / row.len() as f64;
        *row = [mean].into_iter().chain(worst.iter().map(|&j| row[j])).collect();
    }
    let names = worst.iter().map(|&j| explanation.outputs[j].clone());
    summary.outputs = ["mean of all".into()].into_iter().chain(names).collect();
    summary
}

/// For each feature, the target that it moves the most. A mean would hide effects that cancel.
fn most_moved(explanation: &Explanation) -> String {
    let line = |effect: &Effect| {
        let range = |j: usize| {
            let values = Vec::from_iter(effect.predictions.iter().map(|row| row[j]));
            values[vector::argmax(&values)] - vector::smallest(&values).1
        };
        let ranges = Vec::from_iter((0..explanation.outputs.len()).map(range));
        let most = vector::argmax(&ranges);
        vec![effect.feature.clone(), explanation.outputs[most].clone(), short(ranges[most])]
    };
    render::table(
        render::words(&["feature", "moves most", "by"]),
        explanation.effects.iter().map(line),
        2,
    )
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
