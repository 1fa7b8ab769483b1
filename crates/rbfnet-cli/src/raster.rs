//! Predictions as a raster: which cell each row is, and what the bands hold.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use rbfnet::Network;
use rbfnet::internal::{Coordinates, NumericColumn, text};
use rbfnet_table::{Content, Crs, Raster, Side, Table};

use crate::feature::Feature;
use crate::grid::{Grid, MAX_POINTS, longitudes};
use crate::results::{Cells, Part};
use crate::{output, usage};

/// The values of all bands are held twice in memory, and a GeoTIFF ends at 4 GiB.
const MAX_VALUES: f64 = 2e8;
/// Rows lie on a grid if each is within this share of a step of a cell's center, and if they fill this share of it.
const OFF_CENTER: f64 = 0.05;
const LEAST_FILLED: f64 = 1e-3;
/// Coordinates that differ by less than this share of their range are one, written with other digits.
const SAME: f64 = 1e-6;
const WGS_84: u16 = 4326;
const WEB_MERCATOR: u16 = 3857;
const UTM_ZONES: std::ops::RangeInclusive<u16> = 32601..=32760;

/// The names and the cells along east and north, and how many steps along each the row of a given number lies.
pub struct Layout {
    pub names: [String; 2],
    pub sides: [Side; 2],
    pub cell: Box<dyn Fn(usize) -> [usize; 2]>,
}

impl Layout {
    /// That of a `grid`. Its first axis runs east, unless the `model`'s coordinates say otherwise.
    pub fn of_grid(grid: &Grid, model: &Network) -> Result<Self> {
        let Some([first, second]) = grid.sides() else {
            return Err(usage(
                "a raster needs a --grid with two axes of even steps; fix any other feature as NAME=VALUE, or predict a table of cells",
            ));
        };
        let features = Feature::all_of(model);
        let is_at = |name: &str, column: usize| {
            features.iter().any(|it| it.name == name && it.column == column)
        };
        let is_swapped =
            model.ground().is_some_and(|it| is_at(&first.0, it.north) || is_at(&second.0, it.east));
        let fast = second.1.count;
        let [east, north] = if is_swapped { [second, first] } else { [first, second] };
        let cell = move |point: usize| {
            if is_swapped { [point % fast, point / fast] } else { [point / fast, point % fast] }
        };
        Ok(Self { names: [east.0, north.0], sides: [east.1, north.1], cell: Box::new(cell) })
    }

    /// That of a `table` whose rows are cells of a grid, in any order.
    pub fn of_cells(table: &Table, model: &Network) -> Result<Self> {
        let columns = coordinates(table, model)?;
        let names = columns.map(|column| table.names()[column].clone());
        let [east, north] = columns.map(|column| table.field(column, Content::Numbers, None));
        let (fields, mut places) = ([east?, north?], [Vec::new(), Vec::new()]);
        table.for_each_batch(|batch| {
            for (field, places) in fields.iter().zip(&mut places) {
                for row in 0..batch.rows() {
                    let place = field.number(&batch, row)?;
                    ensure!(
                        !place.is_nan(),
                        field.error(&batch, row, "is missing, so the row has no cell")
                    );
                    places.push(place);
                }
            }
            Ok(())
        })?;
        let is_longitude = model.ground().is_some_and(|it| it.are_degrees);
        if let Some([west, _]) = longitudes::stretch(places[0].clone()).filter(|_| is_longitude) {
            places[0].iter_mut().filter(|it| **it < west).for_each(|it| *it += 360.0);
        }

        let [mut east, mut north] = places.each_ref().map(|places| side(places));
        // A single row or column of cells is as wide as they are long.
        let step = [east, north].iter().find(|side| side.count > 1).map_or(1.0, |side| side.step);
        [&mut east, &mut north]
            .into_iter()
            .filter(|side| side.count == 1)
            .for_each(|side| side.step = step);
        let (sides, size) = ([east, north], east.count as f64 * north.count as f64);
        let steps = move |axis: usize, place: f64| (place - sides[axis].first) / sides[axis].step;
        let is_even = (0..2).all(|axis| {
            places[axis]
                .iter()
                .all(|&it| (steps(axis, it) - steps(axis, it).round()).abs() < OFF_CENTER)
        });
        if !is_even || (table.rows() as f64) < LEAST_FILLED * size {
            bail!(
                "the rows do not lie on an even grid of {:?} and {:?}, so they make no raster; write a .csv file, or use --grid",
                names[0],
                names[1]
            );
        }
        ensure!(
            size <= MAX_POINTS,
            "the rows span a grid of {size:.1e} cells; the limit is {MAX_POINTS:e}"
        );
        let cell =
            move |row: usize| [0, 1].map(|axis| steps(axis, places[axis][row]).round() as usize);
        let mut taken = HashSet::new();
        if let Some(row) = (0..table.rows()).find(|&row| !taken.insert(cell(row))) {
            bail!(
                "row {} is in the same cell as an earlier row, and a raster has one value there",
                row + 1
            );
        }
        Ok(Self { names, sides, cell: Box::new(cell) })
    }

    /// A raster with no data yet, and with a band for each column of some `results`.
    pub fn raster(&self, results: &[Part]) -> Result<Raster> {
        let ([east, north], bands) =
            (self.sides, Vec::from_iter(results.iter().flat_map(|it| it.0.clone())));
        let values = east.count as f64 * north.count as f64 * bands.len() as f64;
        if values > MAX_VALUES {
            return Err(usage(format!(
                "the raster has {values:.1e} values in all bands; the limit is {MAX_VALUES:e}"
            )));
        }
        Ok(Raster::new(east, north, bands))
    }

    /// Puts the `results` of a `model` for the `rows` of these numbers into their cells. A class becomes its number, from 1.
    pub fn fill(
        &self,
        raster: &mut Raster,
        rows: std::ops::Range<usize>,
        results: &[Part],
        model: &Network,
    ) {
        let classes = model.classes().unwrap_or_default();
        let number = |class: &str| {
            classes.iter().position(|it| it == class).map_or(f64::NAN, |it| it as f64 + 1.0)
        };
        for (own, row) in rows.enumerate() {
            let mut bands = raster.cell((self.cell)(row)).iter_mut();
            for Part(_, cells) in results {
                match cells {
                    Cells::Numbers(numbers) => numbers
                        .row(own)
                        .iter()
                        .zip(&mut bands)
                        .for_each(|(value, band)| *band = *value),
                    Cells::Texts(texts) => {
                        bands.next().into_iter().for_each(|band| *band = number(&texts[own]))
                    }
                }
            }
        }
    }

    /// Writes the `raster` as its `path` says, and tells what it holds.
    pub fn write(
        &self,
        raster: &Raster,
        model: &Network,
        epsg: Option<u16>,
        path: &Path,
    ) -> Result<()> {
        let ([east, north], [first, second]) = (self.sides, &self.names);
        let [columns, rows] = [(east.count, "column"), (north.count, "row")]
            .map(|(count, noun)| text::count(count, noun));
        let mut notes =
            vec![format!("{first:?} runs east in {columns}, and {second:?} north in {rows}")];
        let numbered = |classes: &[String]| {
            text::some_of((1..).zip(classes).map(|(k, class)| format!("{k} {class}")))
        };
        notes.extend(
            model
                .classes()
                .map(|classes| format!("the classes are numbered: {}", numbered(classes))),
        );
        if output::extension(Some(path)) == "asc" {
            if (east.step / north.step - 1.0).abs() > SAME {
                return Err(usage(
                    "an .asc raster needs two axes with the same step; write a .tif file",
                ));
            }
            output::write_to(Some(path), |out| Ok(raster.write_esri(out)?))?;
        } else {
            let are_degrees = model.ground().is_some_and(|it| it.are_degrees);
            notes.extend(
                (raster.bands.len() > 1)
                    .then(|| format!("the bands are {}", text::some_of(&raster.bands))),
            );
            notes.extend(epsg.is_none().then(|| match are_degrees {
                true => "took the degrees for WGS 84; --crs names another system".into(),
                false => "the raster has no coordinate system; --crs gives it one".into(),
            }));
            let crs = epsg
                .or(are_degrees.then_some(WGS_84))
                .map(|epsg| self.crs(epsg, are_degrees))
                .transpose()?;
            output::write_to(Some(path), |out| Ok(out.write_all(&raster.geotiff(crs)?)?))?;
        }
        notes.into_iter().for_each(|note| output::tell("note", note));
        Ok(())
    }

    /// Only a database of all codes could tell each one's kind, so the coordinates say whether it is geographic.
    fn crs(&self, epsg: u16, are_degrees: bool) -> Result<Crs> {
        let is_wrong = match epsg {
            WGS_84 => self.sides[1].first.abs() > 90.0,
            WEB_MERCATOR => are_degrees,
            _ => are_degrees && UTM_ZONES.contains(&epsg),
        };
        if is_wrong {
            return Err(usage(format!(
                "the coordinates are not in the units of EPSG:{epsg}; --crs names the system that they are in, and projects nothing"
            )));
        }
        Ok(Crs { epsg, is_geographic: are_degrees || epsg == WGS_84 })
    }
}

/// The columns of the `table` that run east and north: the `model`'s coordinates, or those named as such, or the
/// model's two features.
fn coordinates(table: &Table, model: &Network) -> Result<[usize; 2]> {
    let features = Feature::all_of(model);
    let named_as = |columns: [usize; 2]| {
        let names = columns
            .map(|column| features.iter().find(|it| it.column == column).map_or("", |it| it.name));
        let found = table.named(&names).or_else(|error| {
            let in_order = !table.has_header() && table.columns().count() == features.len();
            in_order
                .then(|| {
                    names
                        .iter()
                        .filter_map(|name| features.iter().position(|it| it.name == *name))
                        .collect()
                })
                .ok_or(error)
        })?;
        Ok([found[0], found[1]])
    };
    let column =
        |place: usize| NumericColumn { place, name: &table.names()[place], range: [0.0, 1.0] };
    match (
        model.ground(),
        Coordinates::named(&Vec::from_iter(table.columns().map(column))),
        &features[..],
    ) {
        (Some(ground), ..) => named_as([ground.east, ground.north]),
        (_, Some(named), _) => Ok([named.east, named.north]),
        (.., [first, second]) => named_as([first.column, second.column]),
        _ => bail!(
            "a raster needs columns that run east and north; name them x and y, easting and northing, or lon and lat"
        ),
    }
}

/// The cells that some `places` would have if the nearest two are neighbors.
fn side(places: &[f64]) -> Side {
    let mut sorted = places.to_vec();
    sorted.sort_by(f64::total_cmp);
    let (first, span) = (sorted[0], sorted[sorted.len() - 1] - sorted[0]);
    let gaps = Vec::from_iter(
        sorted.windows(2).map(|pair| pair[1] - pair[0]).filter(|&gap| gap > SAME * span),
    );
    let least = gaps.iter().copied().fold(f64::INFINITY, f64::min);
    let steps: f64 = gaps.iter().map(|gap| (gap / least).round()).sum();
    Side { first, step: span / steps, count: steps as usize + 1 }
}

/// Checks the argument of `--crs`.
pub fn epsg(argument: &str) -> Result<u16, &'static str> {
    let lower = argument.trim().to_lowercase();
    let code = lower.strip_prefix("epsg:").unwrap_or(&lower).parse().ok();
    code.filter(|code| (1024..=32766).contains(code))
        .ok_or("write EPSG:CODE, with a code from 1024 to 32766")
}
