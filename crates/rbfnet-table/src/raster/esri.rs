//! The ESRI ASCII raster format.

use std::io::{self, Write};

use crate::write::spell;

const NO_DATA: f64 = -9999.0;

/// Square cells, placed by the center of the south-western one.
pub struct Raster {
    pub columns: usize,
    pub rows: usize,
    pub west: f64,
    pub south: f64,
    pub cell_size: f64,
}

impl Raster {
    /// Writes `value(steps east, steps north)` for each cell, the northern row first. NaN is no data.
    pub fn write(
        &self,
        out: &mut dyn Write,
        value: impl Fn(usize, usize) -> f64,
    ) -> io::Result<()> {
        let Self { columns, rows, west, south, cell_size } = *self;
        writeln!(out, "ncols {columns}\nnrows {rows}\nxllcenter {west}\nyllcenter {south}")?;
        writeln!(out, "cellsize {cell_size}\nNODATA_value {NO_DATA}")?;
        for north in (0..rows).rev() {
            let mut line = String::new();
            for east in 0..columns {
                let value = Some(value(east, north)).filter(|it| !it.is_nan()).unwrap_or(NO_DATA);
                let digits = &mut zmij::Buffer::new();
                // GDAL reads a file with no decimal point as integers of 32 bits.
                let is_large = value.abs() > i32::MAX.into();
                line.push_str(if is_large { digits.format(value) } else { spell(digits, value) });
                line.push(' ');
            }
            writeln!(out, "{}", line.trim_end())?;
        }
        Ok(())
    }
}
