//! `rbfnet predict`

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use rbfnet::{Column, Error, Matrix, Network};
use rbfnet_core::Values;
use rbfnet_table::{Table, Writer};

use crate::grid::Grid;
use crate::input::{model_features, read_table};
use crate::{App, output, usage};

/// The bytes that gradients or activations may take.
const MEMORY: u64 = 4 << 30;

#[derive(Args)]
#[command(after_help = "Examples:
  rbfnet predict model.json new.csv --append -o predicted.csv
  rbfnet predict surface.json --grid x=0:860:5,y=0:600:5 -o surface.asc")]
pub struct Predict {
    /// A model saved by fit
    model: PathBuf,

    /// A table with the model's features, or - for standard input
    #[arg(required_unless_present = "grid", conflicts_with = "grid")]
    data: Option<PathBuf>,

    /// Predict on a grid, ends included
    #[arg(long, value_name = "NAME=FROM:TO:STEP,...")]
    grid: Option<Grid>,

    /// Write here, not to standard output: .csv, .tsv, or for a grid an ESRI raster, .asc
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Keep the input's columns
    #[arg(long)]
    append: bool,

    /// Add each class's score
    #[arg(long)]
    scores: bool,

    /// Add each class's probability
    #[arg(long)]
    proba: bool,

    /// Add the standard deviation of a new observation (fit with --uncertainty)
    #[arg(long)]
    std: bool,

    /// Add the derivative by each numeric feature
    #[arg(long)]
    gradient: bool,

    /// Add the value of each basis function
    #[arg(long)]
    activations: bool,
}

/// Columns of the output, with their names.
struct Part<'a>(Vec<String>, Cells<'a>);

enum Cells<'a> {
    Input(&'a Table),
    Labels(Vec<&'a str>),
    Numbers(Matrix),
}

impl Predict {
    pub fn run(&self, app: &App) -> Result<()> {
        let path = self.output.as_deref();
        output::check_path(path, self.data.as_deref().into_iter().chain([&*self.model]))?;
        let model = super::load(app, &self.model)?;
        let delimiter = match &*output::extension(path) {
            "" | "csv" | "txt" => b',',
            "tsv" => b'\t',
            "asc" => return self.write_raster(&model),
            other => {
                return Err(usage(format!(
                    "predictions cannot be written as {other:?}; use csv, tsv or asc"
                )));
            }
        };

        let table = self.data.as_deref().map(read_table).transpose()?;
        let (features, mut parts) = match (&table, &self.grid) {
            (Some(table), _) => {
                let input = self.append.then(|| Part(table.names().into(), Cells::Input(table)));
                (model_features(&model, table)?, Vec::from_iter(input))
            }
            (_, Some(grid)) => grid
                .columns(&model)
                .map(|axes| (axes.clone(), axes.iter().filter_map(Part::of_axis).collect()))?,
            _ => return Err(usage("give a table or --grid")),
        };
        parts.extend(self.results(&model, &features)?);
        output::warn(&model.warnings_for(&features)?);
        let for_terminal = path.is_none() && io::stdout().is_terminal();
        output::write_to(path, |out| {
            write_parts(&parts, features[0].rows(), Writer::new(out, delimiter, for_terminal))
        })
    }

    /// The predictions, and whatever else was asked for.
    fn results<'a>(&self, model: &'a Network, features: &[Column]) -> Result<Vec<Part<'a>>> {
        let (targets, outputs, rows) =
            (&model.report().targets, model.outputs(), features[0].rows());
        let each = |function: &str, names: &[String]| {
            Vec::from_iter(names.iter().map(|name| format!("{function}({name})")))
        };
        let reserve = |columns: usize| {
            Error::check_memory(
                || format!("{rows} rows of {columns} results"),
                rows as f64 * columns as f64,
                MEMORY,
            )
        };
        reserve(outputs.len())?;

        let names = if self.append { each("predicted", targets) } else { targets.clone() };
        let mut parts = vec![match model.classes() {
            Some(_) => Part(names, Cells::Labels(model.classify(features)?)),
            None => Part(names, Cells::Numbers(model.predict(features)?)),
        }];
        if self.scores {
            model.classes().ok_or_else(|| usage("--scores is for a model of classes"))?;
            parts.push(Part(each("score", outputs), Cells::Numbers(model.predict(features)?)));
        }
        if self.proba {
            let classes =
                model.classes().ok_or_else(|| usage("--proba is for a model of classes"))?;
            parts.push(Part(each("p", classes), Cells::Numbers(model.probabilities(features)?)));
        }
        if self.std {
            parts.push(Part(each("std", targets), Cells::Numbers(model.std(features)?)));
        }
        if self.gradient {
            reserve(outputs.len() * model.centers().columns())?;
            parts.push(Part::of_gradient(model, &model.gradient(features)?));
        }
        if self.activations {
            reserve(model.centers().rows())?;
            let numbers = Vec::from_iter((1..=model.centers().rows()).map(|k| k.to_string()));
            parts.push(Part(each("phi", &numbers), Cells::Numbers(model.activations(features)?)));
        }
        Ok(parts)
    }

    fn write_raster(&self, model: &Network) -> Result<()> {
        let grid = self.grid.as_ref().ok_or_else(|| usage("a raster needs --grid"))?;
        let (raster, axes) = (grid.raster()?, grid.columns(model)?);
        let parts = self.results(model, &axes)?;
        let values = match &parts[..] {
            [Part(_, Cells::Numbers(values))] if values.columns() == 1 => values,
            _ => {
                return Err(usage(
                    "a raster holds one numeric target and nothing else; write a .csv file instead",
                ));
            }
        };
        output::warn(&model.warnings_for(&axes)?);
        output::write_to(self.output.as_deref(), |out| {
            raster.write(out, |east, north| values[(east * raster.rows + north, 0)])
        })
    }
}

impl Part<'_> {
    fn of_axis(axis: &Column) -> Option<Self> {
        let Values::Numbers(values) = axis.values() else { return None };
        Some(Self(
            vec![axis.name().into()],
            Cells::Numbers(rbfnet::MatrixView::from(values).to_matrix()),
        ))
    }

    /// The derivatives by the numeric features; those by a category's indicators mean nothing.
    fn of_gradient(model: &Network, gradient: &Matrix) -> Self {
        let (mut names, mut places, mut place) = (Vec::new(), Vec::new(), 0);
        for output in model.outputs() {
            for feature in &model.report().features {
                let categories = model.categories(feature);
                if categories.is_none() {
                    names.push(format!("d({output})/d({feature})"));
                    places.push(place);
                }
                place += categories.map_or(1, <[String]>::len);
            }
        }
        Self(
            names,
            Cells::Numbers(Matrix::from_fn(gradient.rows(), places.len(), |i, j| {
                gradient[(i, places[j])]
            })),
        )
    }
}

fn write_parts(parts: &[Part], rows: usize, mut writer: Writer<impl Write>) -> io::Result<()> {
    parts.iter().flat_map(|part| &part.0).try_for_each(|name| writer.text(name))?;
    writer.end_row()?;
    for row in 0..rows {
        for Part(names, cells) in parts {
            match cells {
                Cells::Input(table) => {
                    (0..names.len()).try_for_each(|column| writer.text(table.cell(row, column)))?
                }
                Cells::Labels(labels) => writer.text(labels[row])?,
                Cells::Numbers(numbers) => {
                    numbers.row(row).iter().try_for_each(|&number| writer.number(number))?
                }
            }
        }
        writer.end_row()?;
    }
    writer.finish()
}
