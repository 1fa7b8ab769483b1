//! Values on an even grid, as the files that a GIS opens.

mod esri;
mod geotiff;

pub use geotiff::Crs;

/// Evenly spaced centers of cells.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Side {
    pub first: f64,
    pub step: f64,
    pub count: usize,
}

pub struct Raster {
    pub east: Side,
    pub north: Side,
    /// What each band holds.
    pub bands: Vec<String>,
    /// The bands of each cell, row by row from the north-west. NaN is no data.
    values: Vec<f64>,
}

impl Raster {
    /// One that has no data yet.
    pub fn new(east: Side, north: Side, bands: Vec<String>) -> Self {
        Self { values: vec![f64::NAN; east.count * north.count * bands.len()], east, north, bands }
    }

    /// The bands of the cell that lies so many steps east and north of the first.
    pub fn cell(&mut self, [east, north]: [usize; 2]) -> &mut [f64] {
        let (place, bands) =
            ((self.north.count - 1 - north) * self.east.count + east, self.bands.len());
        &mut self.values[place * bands..][..bands]
    }

    fn rows(&self) -> impl Iterator<Item = &[f64]> {
        self.values.chunks(self.east.count * self.bands.len())
    }
}
