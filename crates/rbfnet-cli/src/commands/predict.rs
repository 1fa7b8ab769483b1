//! `rbfnet predict`

use std::io::{self, IsTerminal};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use rbfnet::internal::{InputCheck, text};
use rbfnet::{Column, Network, Summation};
use rbfnet_table::{Table, Writer};

use crate::grid::Grid;
use crate::input::{Known, ReadingOptions, features_like, gather};
use crate::raster::{self, Layout};
use crate::results::{Extras, Part, write_parts};
use crate::{App, output, progress, usage};

#[derive(Args)]
#[command(after_help = "Examples:
  rbfnet predict model.json new.csv --append -o predicted.csv
  rbfnet predict surface.json --grid x=0:860:5,y=0:600:5 -o surface.asc
  rbfnet predict surface.json --grid auto,depth=10 --mask --crs EPSG:32632 -o surface.tif
  rbfnet predict weather.json --grid time=2024-01-01:2024-01-31:6h")]
pub struct Predict {
    /// A model saved by fit
    model: PathBuf,

    /// A table with the model's features, or - for standard input
    #[arg(required_unless_present = "grid", conflicts_with = "grid")]
    data: Option<PathBuf>,

    /// Predict on a grid, ends included, or over the training rows' ranges; NAME=VALUE fixes a feature. Between dates, STEP has a
    /// unit: s, min, h, d, w, mo or y
    #[arg(long, value_name = "NAME=FROM:TO:STEP,...|auto[:CELLS]")]
    grid: Option<String>,

    /// Write here, not to standard output: .csv, .tsv, or for rows on a grid a raster, .tif or .asc
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// The coordinate system of a .tif [default: WGS 84 for longitudes and latitudes, and else none]
    #[arg(long, value_name = "EPSG:CODE", value_parser = raster::epsg)]
    crs: Option<u16>,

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

/// Is given the columns that go before the predictions, the results, and the numbers of their rows.
type Visit<'a> = &'a mut dyn FnMut(&[Part], Vec<Part>, Range<usize>) -> Result<()>;

enum Rows {
    Table(Box<Table>),
    Grid(Grid),
}

impl Predict {
    pub fn run(&self, app: &App) -> Result<()> {
        let path = self.output.as_deref();
        output::check_paths(&[path], self.data.as_deref().into_iter().chain([&*self.model]))?;
        let extension = output::extension(path);
        let delimiter = match &*extension {
            "" | "csv" | "txt" => Some(b','),
            "tsv" => Some(b'\t'),
            "tif" | "tiff" | "asc" => None,
            other => {
                return Err(usage(format!(
                    "predictions cannot be written as {other:?}; use csv, tsv, tif or asc"
                )));
            }
        };
        if self.crs.is_some() && !extension.starts_with("tif") {
            return Err(usage(
                "--crs is for a .tif file, since no other output holds a coordinate system",
            ));
        }
        let model = super::load(app, &self.model)?.with_summation(self.summation)?;
        let rows = match (&self.data, self.grid.as_deref()) {
            (Some(path), _) => {
                Rows::Table(self.reading.open_query(path, &Known::from(&model))?.into())
            }
            (None, grid) => {
                Rows::Grid(Grid::new(grid.unwrap_or_default(), &model, delimiter.is_none())?)
            }
        };
        match (delimiter, path) {
            (None, Some(path)) => self.write_raster(&model, &rows, path),
            _ => self.write_table(&model, &rows, delimiter.unwrap_or(b',')),
        }
    }

    fn write_table(&self, model: &Network, rows: &Rows, delimiter: u8) -> Result<()> {
        let for_terminal = self.output.is_none() && io::stdout().is_terminal();
        output::write_to(self.output.as_deref(), |out| {
            let mut writer = Writer::new(out, delimiter, for_terminal);
            self.for_each_piece(model, rows, !for_terminal, &mut |before, results, rows| {
                let parts = Vec::from_iter(before.iter().chain(&results));
                Ok(write_parts(&parts, rows.start == 0, rows.len(), &mut writer)?)
            })?;
            Ok(writer.finish()?)
        })
    }

    fn write_raster(&self, model: &Network, rows: &Rows, path: &Path) -> Result<()> {
        let layout = match rows {
            Rows::Table(table) => Layout::of_cells(table, model)?,
            Rows::Grid(grid) => Layout::of_grid(grid, model)?,
        };
        let (mut raster, is_esri) = (None, output::extension(Some(path)) == "asc");
        self.for_each_piece(model, rows, true, &mut |_, results, rows| {
            let results = if is_esri { self.extras.one_band(results)? } else { results };
            let raster = match &mut raster {
                Some(raster) => raster,
                none => none.insert(layout.raster(&results)?),
            };
            layout.fill(raster, rows, &results, model);
            Ok(())
        })?;
        raster.iter().try_for_each(|raster| layout.write(raster, model, self.crs, path))
    }

    /// Visits the results in pieces that take little memory, and then warns.
    fn for_each_piece(
        &self,
        model: &Network,
        rows: &Rows,
        with_bar: bool,
        visit: Visit,
    ) -> Result<()> {
        let (height, mask) = (self.extras.rows_at_a_time(model), self.extras.mask(model)?);
        let (mut check, mut done, mut hidden) = (InputCheck::new(model), 0, 0);
        let mut visit = |before: Vec<Part>, features: &[Column], total: usize| {
            check.add(features.into())?;
            let are_hidden = mask.as_ref().map_or(Ok(Vec::new()), |mask| mask.hides(features))?;
            hidden += are_hidden.iter().filter(|&&is_hidden| is_hidden).count();
            let rows = done..done + features[0].rows();
            done = rows.end;
            if with_bar {
                progress::show("predicting", done, total);
            }
            visit(&before, self.extras.results(model, features, &are_hidden, self.append)?, rows)
        };
        match rows {
            Rows::Table(table) => {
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
            }
            Rows::Grid(grid) => {
                for start in (0..grid.points()).step_by(height) {
                    let (features, parts) = grid.columns(start..grid.points().min(start + height));
                    visit(parts, &features, grid.points())?;
                }
            }
        }
        let mut warnings = check.warnings();
        if mask.is_some() {
            warnings.retain(|warning| warning.code() != "far-rows");
            let rows = text::count(done, "row");
            output::tell(
                "note",
                format!("masked {hidden} of {rows} as far from the training data"),
            );
        }
        output::warn(&warnings);
        Ok(())
    }
}

fn warn_of_unreadable(table: &Table) {
    for (column, name) in table.names().iter().enumerate() {
        if let Some(obstacle) = table.census(column).obstacle() {
            output::tell("warning", format!("{name:?} has {obstacle}; such cells are left empty"));
        }
    }
}
