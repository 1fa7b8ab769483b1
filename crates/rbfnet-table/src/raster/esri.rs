//! The ESRI ASCII raster format.

use std::io::{self, Write};

use super::Raster;
use crate::write::spell;

const NO_DATA: f64 = -9999.0;

impl Raster {
    /// For one band of square cells.
    pub fn write_esri(&self, out: &mut dyn Write) -> io::Result<()> {
        let Self { east, north, .. } = self;
        writeln!(out, "ncols {}\nnrows {}", east.count, north.count)?;
        writeln!(out, "xllcenter {}\nyllcenter {}", east.first, north.first)?;
        writeln!(out, "cellsize {}\nNODATA_value {NO_DATA}", east.step)?;
        for row in self.rows() {
            let mut line = String::new();
            for &value in row {
                let value = if value.is_nan() { NO_DATA } else { value };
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
