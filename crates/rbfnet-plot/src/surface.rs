//! Contours of values on a grid.

use contour::ContourBuilder;

use crate::{Axis, Mark, Point};

/// A function's values at the [`points`](Self::points) that span two axes.
pub struct Surface<'a> {
    pub x: &'a Axis,
    pub y: &'a Axis,
    pub values: Vec<f64>,
}

impl Surface<'_> {
    const SIDE: usize = 160;

    /// Row by row, from the bottom.
    pub fn points(x: &Axis, y: &Axis) -> Vec<[f64; 2]> {
        let across = x.steps(Self::SIDE);
        y.steps(Self::SIDE).into_iter().flat_map(|y| across.iter().map(move |&x| [x, y])).collect()
    }

    /// Where the function is at least `level`.
    pub fn above(&self, level: f64) -> Mark {
        // A slit of no width joins each hole to the outline around it.
        let join = |rings: Vec<Vec<Point>>| {
            rings.iter().flat_map(|ring| ring.iter().chain(&rings[0][..1])).copied().collect()
        };
        Mark::Areas(self.polygons(level).into_iter().map(join).collect())
    }

    /// The lines on which it is `level`. Where they close, it is outside the axes.
    pub fn outlines(&self, level: f64) -> Vec<Vec<Point>> {
        self.polygons(level).concat()
    }

    /// Each as its outline, and then its holes.
    fn polygons(&self, level: f64) -> Vec<Vec<Vec<Point>>> {
        // The library puts the first value at one half.
        let place = |axis: &Axis, cell: f64| {
            axis.range[0] + (axis.range[1] - axis.range[0]) * (cell - 0.5) / (Self::SIDE - 1) as f64
        };
        let contours = ContourBuilder::new(Self::SIDE, Self::SIDE, true)
            .contours(&self.values, &[level])
            .unwrap_or_default();
        let polygons = contours.iter().flat_map(|contour| contour.geometry()).map(|polygon| {
            let rings = std::iter::once(polygon.exterior()).chain(polygon.interiors());
            rings
                .map(|ring| {
                    ring.coords().map(|at| (place(self.x, at.x), place(self.y, at.y))).collect()
                })
                .collect()
        });
        polygons.collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cone_has_circles_for_contours() {
        let (x, y) = (Axis::covering("", [-2.0, 3.0], 0.0), Axis::covering("", [8.0, 12.0], 0.0));
        let values = Surface::points(&x, &y).iter().map(|[x, y]| -x.hypot(y - 10.0)).collect();
        let rings = Surface { x: &x, y: &y, values }.outlines(-1.0);
        assert_eq!(rings.len(), 1);
        assert!(rings[0].iter().all(|(x, y)| (x.hypot(y - 10.0) - 1.0).abs() < 1e-3));
    }
}
