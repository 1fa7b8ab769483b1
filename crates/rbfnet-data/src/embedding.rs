//! The coordinates that a network measures distances in, as functions of a row's columns.

use std::f64::consts::TAU;
use std::ops::Range;

use rayon::prelude::*;
use rbfnet_core::{Error, Matrix, MatrixView, Result};

use crate::date;
use crate::schema::Encoded;

/// The sphere's radius, at which a short distance on it is an angle in degrees.
const RADIUS: f64 = 360.0 / TAU;
/// Rows that one thread takes at a time.
const BAND_ROWS: usize = 256;

/// With no parts, the coordinates are the columns themselves.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Embedding {
    pub parts: Vec<Part>,
}

/// One to three coordinates.
#[derive(Debug, Clone, PartialEq)]
pub enum Part {
    Column(usize),
    /// Straight lines through rising `knots` and `scores`, which go on at their mean slope.
    Warp {
        column: usize,
        knots: Vec<f64>,
        scores: Vec<f64>,
    },
    /// A point on a circle whose circumference is the `period`. By the `calendar`, all months are
    /// equally long, so that a date has the same point in every year.
    Circle {
        column: usize,
        period: f64,
        calendar: bool,
    },
    /// A point on a sphere, from degrees.
    Sphere {
        longitude: usize,
        latitude: usize,
    },
    /// A column that only the tail sees.
    Trend(usize),
    /// It is 1 where the column holds the `fill` that stands for a missing value, and 0 elsewhere.
    Gap {
        column: usize,
        fill: f64,
    },
}

impl Part {
    pub fn width(&self) -> usize {
        match self {
            Self::Circle { .. } => 2,
            Self::Sphere { .. } => 3,
            _ => 1,
        }
    }

    /// The columns that it is made from. The two are the same unless it is a sphere.
    pub fn columns(&self) -> [usize; 2] {
        match *self {
            Self::Sphere { longitude, latitude } => [longitude, latitude],
            Self::Column(column)
            | Self::Trend(column)
            | Self::Gap { column, .. }
            | Self::Warp { column, .. }
            | Self::Circle { column, .. } => [column; 2],
        }
    }

    /// Writes its coordinates of one of the `rows` into `out`.
    #[inline]
    fn write(&self, rows: MatrixView, row: usize, out: &mut [f64]) {
        let [first, second] = self.columns();
        let (point, _) = self.at([rows.get(row, first), rows.get(row, second)]);
        out.iter_mut().zip(point).for_each(|(out, x)| *out = x);
    }

    pub fn is_gap(&self) -> bool {
        matches!(self, Self::Gap { .. })
    }

    /// That of a circle or of the sphere.
    pub fn radius(&self) -> Option<f64> {
        match self {
            Self::Circle { period, .. } => Some(period / TAU),
            Self::Sphere { .. } => Some(RADIUS),
            _ => None,
        }
    }

    /// Its coordinates for these values of its [`columns`](Self::columns), and their derivatives by each.
    fn at(&self, [x, y]: [f64; 2]) -> ([f64; 3], [[f64; 3]; 2]) {
        const NONE: [f64; 3] = [0.0; 3];
        match self {
            Self::Column(_) | Self::Trend(_) => ([x, 0.0, 0.0], [[1.0, 0.0, 0.0], NONE]),
            Self::Gap { fill, .. } => ([f64::from(x == *fill), 0.0, 0.0], [NONE, NONE]),
            Self::Warp { knots, scores, .. } => {
                let last = knots.len() - 1;
                let (from, to) = match knots.partition_point(|&knot| knot <= x) {
                    0 => (0, last),
                    above if above > last => (last, 0),
                    above => (above - 1, above),
                };
                let slope = (scores[to] - scores[from]) / (knots[to] - knots[from]);
                ([scores[from] + slope * (x - knots[from]), 0.0, 0.0], [[slope, 0.0, 0.0], NONE])
            }
            Self::Circle { period, calendar, .. } => {
                let (x, slope) = if *calendar { date::in_equal_months(x) } else { (x, 1.0) };
                let (sin, cos) = turn(x, *period);
                let point = [period / TAU * cos, period / TAU * sin, 0.0];
                (point, [[-slope * sin, slope * cos, 0.0], NONE])
            }
            Self::Sphere { .. } => {
                let (sin, cos) = turn(x, 360.0);
                // Measured from the pole, the ring there has a radius of exactly zero.
                let (ring, height) = turn(90.0 - y.abs(), 360.0);
                let height = height * y.signum();
                let point = [ring * cos, ring * sin, height].map(|unit| RADIUS * unit);
                (point, [[-ring * sin, ring * cos, 0.0], [-height * cos, -height * sin, ring]])
            }
        }
    }

    /// The second derivatives of its coordinates by each pair of its [`columns`](Self::columns). A warp is
    /// straight between its knots.
    fn bends(&self, values: [f64; 2]) -> [[[f64; 3]; 2]; 2] {
        const NONE: [f64; 3] = [0.0; 3];
        let (point, [first, second]) = self.at(values);
        match self {
            Self::Circle { period, .. } => {
                let speed = first[0].hypot(first[1]) * TAU / period;
                [[point.map(|it| -speed * speed * it), NONE], [NONE; 2]]
            }
            Self::Sphere { .. } => {
                let inward = point.map(|it| -it / (RADIUS * RADIUS));
                let mixed = [-second[1] / RADIUS, second[0] / RADIUS, 0.0];
                [[[inward[0], inward[1], 0.0], mixed], [mixed, inward]]
            }
            _ => [[NONE; 2]; 2],
        }
    }
}

/// The sine and cosine of `x`. The remainder is exact, so a whole `period` changes no bit.
fn turn(x: f64, period: f64) -> (f64, f64) {
    (TAU * x.rem_euclid(period) / period).sin_cos()
}

impl Embedding {
    pub fn is_identity(&self) -> bool {
        self.parts.is_empty()
    }

    /// The coordinates of a row with this many `columns`.
    pub fn width(&self, columns: usize) -> usize {
        if self.is_identity() { columns } else { self.parts.iter().map(Part::width).sum() }
    }

    /// Its parts for a row with this many `columns`, spelled out even where it is the identity.
    pub fn parts_of(&self, columns: usize) -> Vec<Part> {
        if self.is_identity() {
            (0..columns).map(Part::Column).collect()
        } else {
            self.parts.clone()
        }
    }

    /// The embedding in which `new` parts take the place of whatever was made from their columns, of
    /// this many `columns` in all. The indicator of a gap stands beside the other parts of its column.
    pub fn replacing(&self, new: Vec<Part>, columns: usize) -> Self {
        let mut is_replaced = vec![false; columns];
        new.iter()
            .filter(|part| !part.is_gap())
            .flat_map(Part::columns)
            .for_each(|column| is_replaced[column] = true);
        let mut parts = self.parts_of(columns);
        parts.retain(|part| part.is_gap() || !is_replaced[part.columns()[0]]);
        parts.extend(new);
        parts.sort_by_key(|part| (part.columns()[0], part.is_gap()));
        let is_identity = parts.iter().all(|part| matches!(part, Part::Column(_)));
        Self { parts: if is_identity { Vec::new() } else { parts } }
    }

    /// The same with each warped column as it is.
    pub fn unwarped(&self, columns: usize) -> Self {
        let warped = self.parts.iter().filter(|part| matches!(part, Part::Warp { .. }));
        self.replacing(warped.map(|part| Part::Column(part.columns()[0])).collect(), columns)
    }

    /// The data's own geometry: its circles and its sphere, and all other columns as they are. A season is
    /// meant to be forecast, so only its place on the circle counts.
    pub fn geometry(&self, columns: usize) -> Self {
        let round = self.parts.iter().filter(|part| part.radius().is_some());
        Self::default().replacing(round.cloned().collect(), columns)
    }

    /// Fails if one of the `rows` has a latitude beyond a pole.
    pub fn check(&self, rows: MatrixView) -> Result<()> {
        for part in &self.parts {
            if let Part::Sphere { latitude, .. } = *part
                && let Some((row, value)) =
                    rows.column(latitude).enumerate().find(|it| it.1.abs() > 90.0)
            {
                return Err(Error::BeyondPole { row, value });
            }
        }
        Ok(())
    }

    /// That of the first coordinate of a `part`, if it has that part.
    pub fn place_of(&self, part: &Part) -> Option<usize> {
        match *part {
            Part::Column(column) if self.is_identity() => Some(column),
            _ => self.places().find(|(own, _)| *own == part).map(|(_, places)| places.start),
        }
    }

    /// Each part, with the places of its coordinates.
    pub fn places(&self) -> impl Iterator<Item = (&Part, Range<usize>)> {
        self.parts.iter().scan(0, |end, part| {
            *end += part.width();
            Some((part, *end - part.width()..*end))
        })
    }

    /// The places of the coordinates that only the tail sees.
    pub fn trends(&self) -> impl Iterator<Item = usize> {
        self.places().filter(|(part, _)| matches!(part, Part::Trend(_))).map(|(_, at)| at.start)
    }

    pub fn apply<'a>(&self, rows: MatrixView<'a>) -> Encoded<'a> {
        if self.is_identity() {
            return Encoded::Borrowed(rows);
        }
        let mut points = Matrix::zeros(rows.rows(), self.width(rows.columns()));
        // A part takes all rows of a band in turn, so that the knots of a warp stay in the cache.
        points.view_mut().into_bands(BAND_ROWS).into_par_iter().for_each(|(range, mut band)| {
            let rows = rows.row_range(range);
            for (part, places) in self.places() {
                for row in 0..rows.rows() {
                    part.write(rows, row, &mut band.row_mut(row)[places.clone()]);
                }
            }
        });
        Encoded::Owned(points)
    }

    /// Writes the coordinates of one of the `rows` into `out`.
    pub fn apply_to_row(&self, rows: MatrixView, row: usize, out: &mut [f64]) {
        if self.is_identity() {
            out.iter_mut().enumerate().for_each(|(j, out)| *out = rows.get(row, j));
        }
        for (part, places) in self.places() {
            part.write(rows, row, &mut out[places]);
        }
    }

    /// The derivatives of the coordinates at one of the `rows`, each as a coordinate, a column and a slope. Those
    /// that are not listed are zero.
    pub fn jacobian(&self, rows: MatrixView, row: usize) -> Vec<(usize, usize, f64)> {
        if self.is_identity() {
            return (0..rows.columns()).map(|j| (j, j, 1.0)).collect();
        }
        let mut entries = Vec::new();
        for (part, places) in self.places() {
            let (_, slopes) = part.at(part.columns().map(|column| rows.get(row, column)));
            for (column, slopes) in part.columns().into_iter().zip(slopes) {
                let own = places.clone().zip(slopes).filter(|&(_, slope)| slope != 0.0);
                entries.extend(own.map(|(coordinate, slope)| (coordinate, column, slope)));
            }
        }
        entries
    }

    /// Turns derivatives by the coordinates into those by the columns of `rows`. Each row of
    /// `gradients` holds those of one output after another.
    pub fn pull_back(&self, rows: MatrixView, gradients: Matrix) -> Matrix {
        if self.is_identity() {
            return gradients;
        }
        let width = self.width(rows.columns());
        let mut pulled = Matrix::zeros(rows.rows(), gradients.columns() / width * rows.columns());
        for row in 0..rows.rows() {
            let jacobian = self.jacobian(rows, row);
            let outputs = pulled.row_mut(row).chunks_mut(rows.columns());
            for (out, gradient) in outputs.zip(gradients.row(row).chunks(width)) {
                for &(coordinate, column, slope) in &jacobian {
                    out[column] += gradient[coordinate] * slope;
                }
            }
        }
        pulled
    }

    /// The same for `hessians`, to which the `gradients` by the coordinates add where those are curved.
    pub fn pull_back_hessians(
        &self,
        rows: MatrixView,
        gradients: &Matrix,
        hessians: &Matrix,
    ) -> Matrix {
        let (width, columns) = (self.width(rows.columns()), rows.columns());
        let mut pulled =
            Matrix::zeros(rows.rows(), gradients.columns() / width * columns * columns);
        for row in 0..rows.rows() {
            let jacobian = self.jacobian(rows, row);
            let given =
                gradients.row(row).chunks(width).zip(hessians.row(row).chunks(width * width));
            for (out, (gradient, hessian)) in
                pulled.row_mut(row).chunks_mut(columns * columns).zip(given)
            {
                for &(i, a, left) in &jacobian {
                    for &(j, b, right) in &jacobian {
                        out[a * columns + b] += left * hessian[i * width + j] * right;
                    }
                }
                for (part, places) in self.places() {
                    let own = part.columns();
                    let bends = part.bends(own.map(|column| rows.get(row, column)));
                    for (a, b) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
                        let terms = gradient[places.clone()].iter().zip(bends[a][b]);
                        out[own[a] * columns + own[b]] += terms.map(|(x, y)| x * y).sum::<f64>();
                    }
                }
            }
        }
        pulled
    }
}
