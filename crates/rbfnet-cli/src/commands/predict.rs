//! `rbfnet predict`

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use rbfnet::internal::{InputCheck, text};
use rbfnet::{Column, Network, Summation};
use rbfnet_table::{Table, Writer};

use crate::grid::Grid;
use crate::input::{Known, ReadingOptions, features_like, gather};
use crate::results::{Extras, Part, write_parts};
use crate::{App, output, progress, usage};

#[derive(Args)]
#[command(after_help = "Examples:
  rbfnet predict model.json new.csv --append -o predicted.csv
  rbfnet predict surface.json --grid x=0:860:5,y=0:600:5 -o surface.asc
  rbfnet predict surface.json --grid auto --mask -o surface.asc
  rbfnet predict weather.json --grid time=2024-01-01:2024-01-31:6h")]
pub struct Predict {
    /// A model saved by fit
    model: PathBuf,

    /// A table with the model's features, or - for standard input
    #[arg(required_unless_present = "grid", conflicts_with = "grid")]
    data: Option<PathBuf>,

    /// Predict on a grid, ends included, or over the training rows' ranges; between dates, STEP has a
    /// unit: s, min, h, d, w, mo or y
    #[arg(long, value_name = "NAME=FROM:TO:STEP,...|auto[:CELLS]")]
    grid: Option<String>,

    /// Write here, not to standard output: .csv, .tsv, or for a grid an ESRI raster, .asc
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Keep the input's columns
    #[arg(long)]
    append: bool,

    /// How kernels are added up: direct, or fast (multipole, up to 3 columns)
    #[arg(long, default_value = "auto")]
    summation: Summation,

    #[command(flatten)]
    extras: Extras,

    #[command(flatten)]
    reading: ReadingOptions,
}

/// Is given the columns that go before the predictions, and the features, of some rows.
type Visit<'a> = &'a mut dyn FnMut(&[Part], &[Column]) -> Result<()>;

impl Predict {
    pub fn run(&self, app: &App) -> Result<()> {
        let path = self.output.as_deref();
        output::check_paths(&[path], self.data.as_deref().into_iter().chain([&*self.model]))?;
        let model = super::load(app, &self.model)?.with_summation(self.summation)?;
        let extension = output::extension(path);
        let grid = self
            .grid
            .as_ref()
            .map(|text| Grid::new(text, &model, extension == "asc"))
            .transpose()?;
        let delimiter = match &*extension {
            "" | "csv" | "txt" => b',',
            "tsv" => b'\t',
            "asc" => return self.write_raster(&model, grid.as_ref()),
            other => {
                return Err(usage(format!(
                    "predictions cannot be written as {other:?}; use csv, tsv or asc"
                )));
            }
        };
        let table = self
            .data
            .as_deref()
            .map(|path| self.reading.open_query(path, &Known::from(&model)))
            .transpose()?;
        let for_terminal = path.is_none() && io::stdout().is_terminal();
        output::write_to(path, |out| {
            let (mut writer, mut is_first) = (Writer::new(out, delimiter, for_terminal), true);
            self.for_each_piece(
                &model,
                table.as_ref(),
                grid.as_ref(),
                !for_terminal,
                &mut |before, features| {
                    let results = self.extras.results(&model, features, self.append)?;
                    let parts = Vec::from_iter(before.iter().chain(&results));
                    Ok(write_parts(
                        &parts,
                        std::mem::take(&mut is_first),
                        features[0].rows(),
                        &mut writer,
                    )?)
                },
            )?;
            Ok(writer.finish()?)
        })
    }

    /// Visits the table or else the grid, in pieces whose results take little memory, and then warns.
    fn for_each_piece(
        &self,
        model: &Network,
        table: Option<&Table>,
        grid: Option<&Grid>,
        with_bar: bool,
        visit: Visit,
    ) -> Result<()> {
        let (height, mut check, mut done) =
            (self.extras.rows_at_a_time(model), InputCheck::new(model), 0);
        let mut visit = |parts: Vec<Part>, features: &[Column], total: usize| {
            check.add(features.into())?;
            done += features[0].rows();
            if with_bar {
                progress::show("predicting", done, total);
            }
            visit(&parts, features)
        };
        if let Some(table) = table {
            let fields = features_like(&Known::from(model), table)?;
            if self.append {
                warn_of_unreadable(table);
            }
            table.for_each_batch(|batch| {
                Vec::from_iter(0..batch.rows()).chunks(height).try_for_each(|rows| {
                    let input = self.append.then(|| Part::of_input(table, &batch, rows));
                    visit(Vec::from_iter(input), &gather(&fields, &batch, rows)?, table.rows())
                })
            })?;
        } else if let Some(grid) = grid {
            for start in (0..grid.points()).step_by(height) {
                let (features, parts) = grid.columns(start..grid.points().min(start + height));
                visit(parts, &features, grid.points())?;
            }
        }
        let mut warnings = check.warnings();
        if self.extras.mask {
            warnings.retain(|warning| warning.code() != "far-rows");
            let rows = text::count(done, "row");
            output::tell(
                "note",
                format!("masked {} of {rows} as far from the training data", check.far()),
            );
        }
        output::warn(&warnings);
        Ok(())
    }

    fn write_raster(&self, model: &Network, grid: Option<&Grid>) -> Result<()> {
        let raster = grid.ok_or_else(|| usage("a raster needs --grid"))?.raster()?;
        let mut values = Vec::new();
        self.for_each_piece(model, None, grid, true, &mut |_, axes| {
            values.extend(self.extras.for_raster(model, axes)?.as_slice());
            Ok(())
        })?;
        output::write_to(self.output.as_deref(), |out| {
            Ok(raster.write(out, |east, north| values[east * raster.rows + north])?)
        })
    }
}

fn warn_of_unreadable(table: &Table) {
    for (column, name) in table.names().iter().enumerate() {
        if let Some(obstacle) = table.census(column).obstacle() {
            output::tell("warning", format!("{name:?} has {obstacle}; such cells are left empty"));
        }
    }
}
