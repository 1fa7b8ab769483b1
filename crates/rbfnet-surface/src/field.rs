//! A network as a solid in a lattice: where it is below its level, and within the hull of its training rows.
//!
//! Places are measured in cells, so that the nodes of the lattice are the whole numbers.

use std::f64::consts::PI;

use rbfnet_core::Result;
use rbfnet_model::Network;

use crate::{Point, dot};

/// The hull has a face across each axis, and this many more in evenly spread directions.
const DIRECTIONS: usize = 128;
/// The solid is the side above the level if that leaves this share of the hull's faces outside it.
const MOSTLY: f64 = 0.75;

pub(crate) struct Field<'a> {
    pub model: &'a Network,
    pub output: usize,
    pub level: f64,
    /// -1 if the solid is where the network is above the level, and else 1.
    pub sign: f64,
    pub lattice: Lattice,
    /// The outward direction of each face of the hull, and how far along that the face lies.
    pub faces: Vec<(Point, f64)>,
}

#[derive(Clone, Copy)]
pub(crate) struct Lattice {
    pub origin: Point,
    pub cell: Point,
}

impl Lattice {
    pub fn place(&self, point: &[f64]) -> Point {
        [0, 1, 2].map(|j| (point[j] - self.origin[j]) / self.cell[j])
    }

    pub fn point(&self, place: Point) -> Point {
        [0, 1, 2].map(|j| self.origin[j] + place[j] * self.cell[j])
    }
}

impl Field<'_> {
    /// Gives it the hull that lies a `margin` beyond the `sites`, and takes for the solid the side that this encloses.
    pub fn enclose(&mut self, sites: &[Point], margin: f64) -> Result<()> {
        let along_axes =
            (0..6).map(|k| [0, 1, 2].map(|j| f64::from(j == k / 2) * [1.0, -1.0][k % 2]));
        let spiral = (0..DIRECTIONS).map(|k| {
            let height = (2 * k + 1) as f64 / DIRECTIONS as f64 - 1.0;
            let (radius, (sin, cos)) =
                ((1.0 - height * height).sqrt(), (k as f64 * PI * (3.0 - 5_f64.sqrt())).sin_cos());
            [radius * cos, radius * sin, height]
        });
        let mut on_faces = Vec::new();
        for direction in along_axes.chain(spiral) {
            let outermost =
                sites.iter().max_by(|&&a, &&b| dot(a, direction).total_cmp(&dot(b, direction)));
            let place =
                [0, 1, 2].map(|j| outermost.map_or(0.0, |it| it[j]) + margin * direction[j]);
            self.faces.push((direction, dot(place, direction)));
            on_faces.push(place);
        }
        let within = self.values(&on_faces)?.iter().filter(|&&value| value < 0.0).count();
        if within as f64 > MOSTLY * on_faces.len() as f64 {
            self.sign = -self.sign;
        }
        Ok(())
    }

    /// They are negative on the solid's side of the level.
    pub fn values(&self, places: &[Point]) -> Result<Vec<f64>> {
        let points = Vec::from_iter(places.iter().map(|&place| self.lattice.point(place)));
        let predicted = self.model.predict(&points)?;
        Ok(predicted.iter_rows().map(|row| self.sign * (row[self.output] - self.level)).collect())
    }

    /// It is negative within the hull.
    pub fn beyond_hull(&self, place: Point) -> f64 {
        self.faces
            .iter()
            .map(|&(direction, reach)| dot(place, direction) - reach)
            .fold(f64::MIN, f64::max)
    }
}
