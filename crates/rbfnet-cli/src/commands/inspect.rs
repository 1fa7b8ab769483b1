//! `rbfnet inspect`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use rbfnet::Network;
use rbfnet::internal::date;
use rbfnet::internal::text::short;
use serde_json::{Value, json};

use crate::{App, output, render};

/// More centers or columns than this are for `--json`.
const SHOWN_CENTERS: usize = 20;
const SHOWN_COLUMNS: usize = 8;

/// These describe only a plain network.
const PLAIN_KEYS: [&str; 6] = ["kernel", "scale", "centers", "epsilon", "weights", "tail"];

#[derive(Args)]
#[command(after_help = "Example:\n  rbfnet inspect model.json --json")]
pub struct Inspect {
    /// A model saved by fit
    model: PathBuf,

    /// Print all that it takes to rebuild the function, as JSON
    #[arg(long)]
    json: bool,
}

impl Inspect {
    pub fn run(&self, app: &App) -> Result<()> {
        let model = super::load(app, &self.model)?;
        if self.json {
            return output::print_json(&describe(&model));
        }
        output::print(format!("{}\n\n{}", model.report(), centers_table(&model)))
    }
}

fn describe(model: &Network) -> Value {
    let report = model.report();
    let first = &model.components()[0];
    let tail = first.tail();
    let [components, transform, bounds] = model.formula_as_json();
    let mut description = json!({
        "task": report.task,
        "features": report.features,
        "targets": report.targets,
        "classes": model.classes(),
        "outputs": model.outputs(),
        "kernel": report.kernel,
        "normalized": report.normalized,
        "columns": model.columns(),
        "scale": first.scale(),
        "centers": first.centers().to_rows(),
        "epsilon": first.epsilon(),
        "weights": first.weights().to_rows(),
        "tail": {
            "kind": report.tail,
            "offset": tail.offset,
            "factor": tail.factor,
            "powers": tail.powers,
            "coefficients": tail.coefficients.to_rows(),
        },
        "ridge": report.ridge,
        "penalty": report.penalty,
        "components": components,
        "transform": transform,
        "bounds": bounds,
        "report": report.to_json(),
    });
    for key in PLAIN_KEYS.into_iter().filter(|_| !model.is_plain()) {
        description[key] = Value::Null;
    }
    description
}

/// The first centers, with their widths and weights.
pub fn centers_table(model: &Network) -> String {
    let (Ok(centers), Ok(epsilon), Ok(weights)) =
        (model.centers(), model.epsilon(), model.weights())
    else {
        return "(--json shows the centers and weights of each component)".into();
    };
    let (columns, outputs) =
        (centers.columns().min(SHOWN_COLUMNS), weights.columns().min(SHOWN_COLUMNS));
    let mut header = render::words(&["center"]);
    header.extend(model.columns().into_iter().take(columns));
    header.push("epsilon".into());
    header.extend(model.outputs()[..outputs].iter().map(|output| format!("weight({output})")));
    let width = |name: &String| model.categories(name).map_or(1, <[String]>::len);
    let dates = Vec::from_iter(
        model
            .report()
            .features
            .iter()
            .zip(model.notations())
            .flat_map(|(name, notation)| vec![notation.dates; width(name)]),
    );
    let row = |k: usize| {
        let numbers = [&[epsilon[k]], &weights.row(k)[..outputs]].concat();
        let place = centers.row(k)[..columns]
            .iter()
            .zip(&dates)
            .map(|(&x, &is_date)| if is_date { date::show(x.round()) } else { short(x) });
        std::iter::once((k + 1).to_string())
            .chain(place)
            .chain(numbers.into_iter().map(short))
            .collect()
    };
    let table = render::table(header, (0..centers.rows().min(SHOWN_CENTERS)).map(row), 0);
    let whole = centers.rows() <= SHOWN_CENTERS
        && columns == centers.columns()
        && outputs == weights.columns();
    if whole { table } else { table + "\n(this is a part; --json shows all)" }
}
