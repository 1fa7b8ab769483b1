//! Points with normals, as rows of their signed distance from the surface (Carr et al., 2001).
//!
//! Each point gives two rows, a little way out and in along its normal. Where the surface is nearly flat, the fit
//! is then zero halfway between them. So only a point at a bend has a row of its own, which saves up to a third of the work.

use rayon::prelude::*;
use rbfnet_core::{Column, Error, KdTree, Matrix, MatrixView, Neighbor, Result};
use rbfnet_data::Dataset;
use rbfnet_design::Tail;
use rbfnet_kernels::Linear;
use rbfnet_model::{Builder, Network};
use rbfnet_tune::Centers;

use crate::{Point, difference, dot};

const NEIGHBORS: usize = 12;
/// The rows lie this share of the distance to the last of those from their point, which is half of the spacing.
const OFFSET: f64 = 0.25;
/// Where another sheet faces a point's, they go no farther than this share of the way there, but at least this
/// share of their usual distance.
const SHARE_OF_GAP: f64 = 0.3;
const LEAST_OFFSET: f64 = 0.05;
/// Two normals face each other if their product is below this.
const OPPOSED: f64 = -0.5;
/// The surface bends where the product of two neighboring normals is below this, which is 18 degrees.
const BENT: f64 = 0.95;
/// This share of the offsets moves the surface by far less than the spacing of its points can tell.
const TOLERANCE: f64 = 1e-3;

/// Points on a surface with their outward normals, ready to be fitted.
#[derive(Debug, Clone)]
pub struct Cloud {
    places: Vec<Column>,
    distances: [Column; 1],
}

impl Cloud {
    /// From a row of three coordinates for each point, and one for its normal. A normal may have any length. A
    /// point whose normal is zero or NaN is only known to lie on the surface.
    pub fn new<'a>(
        points: impl Into<MatrixView<'a>>,
        normals: impl Into<MatrixView<'a>>,
    ) -> Result<Self> {
        Self::named(["x", "y", "z"], points, normals)
    }

    /// The same with other `names` for the coordinates.
    pub fn named<'a>(
        names: [&str; 3],
        points: impl Into<MatrixView<'a>>,
        normals: impl Into<MatrixView<'a>>,
    ) -> Result<Self> {
        let (points, normals) = (points.into(), normals.into());
        Error::check_shape("coordinates of a point", 3, points.columns())?;
        Error::check_shape("coordinates of a normal", 3, normals.columns())?;
        Error::check_shape("normals", points.rows(), normals.rows())?;
        points.check_finite("points")?;
        let (points, normals) = distinct(&points.to_matrix(), &normals.to_matrix());
        if normals.iter().flatten().count() <= NEIGHBORS {
            let reason =
                format!("it needs more than {NEIGHBORS} different points that have a normal");
            return Err(Error::invalid("cloud", reason));
        }

        let tree = KdTree::new(&MatrixView::from(&points).to_matrix());
        let neighbors = |own: usize| tree.nearest(&points[own], NEIGHBORS, |it| it.point != own);
        let turned =
            |own: usize| normals[own].map(|it| with_its_neighbors(it, &neighbors(own), &normals));
        let normals = Vec::from_par_iter((0..points.len()).into_par_iter().map(turned));
        let rows_of = |own: usize| {
            let (point, Some(normal)) = (points[own], normals[own]) else {
                return vec![(points[own], 0.0)];
            };
            let neighbors = neighbors(own);
            let usual = OFFSET * neighbors.last().map_or(0.0, |it| it.square.sqrt());
            let facing = neighbors
                .iter()
                .filter(|it| normals[it.point].is_some_and(|other| dot(normal, other) < OPPOSED));
            let gaps = facing.map(|it| dot(normal, difference(points[it.point], point)).abs());
            let offset =
                gaps.map(|gap| SHARE_OF_GAP * gap).fold(usual, f64::min).max(LEAST_OFFSET * usual);
            let is_bent = neighbors
                .iter()
                .filter_map(|it| normals[it.point])
                .any(|it| dot(normal, it) < BENT);
            let offsets = [offset, -offset].into_iter().chain(is_bent.then_some(0.0));
            offsets
                .map(|offset| ([0, 1, 2].map(|j| point[j] + offset * normal[j]), offset))
                .collect()
        };
        let (places, distances): (Vec<Point>, Vec<f64>) =
            (0..points.len()).into_par_iter().flat_map_iter(rows_of).unzip();
        let coordinate = |j: usize| {
            Column::numbers(names[j], Vec::from_iter(places.iter().map(|place| place[j])))
        };
        Ok(Self {
            places: (0..3).map(coordinate).collect(),
            distances: [Column::numbers("distance", distances)],
        })
    }

    /// The options for a surface through the points: the linear kernel, which in space is the biharmonic spline,
    /// with a center on every row. For noisy points, add a ridge of about their noise.
    pub fn builder() -> Builder {
        Network::builder()
            .kernel(Linear)
            .centers(Centers::all())
            .tail(Tail::Linear)
            .ridge(0.0)
            .tolerance(TOLERANCE)
    }

    /// The rows to fit. Their target, `distance`, is positive outside.
    pub fn dataset(&self) -> Dataset<'_> {
        Dataset::regression(&self.places, &self.distances)
    }

    /// Fits them with the options of [`builder`](Self::builder).
    pub fn fit(&self) -> Result<Network> {
        Self::builder().fit_dataset(&self.dataset())
    }
}

/// Each point once, with the mean direction of its normals. A mesh repeats a vertex for each of its faces.
fn distinct(points: &Matrix, normals: &Matrix) -> (Vec<Point>, Vec<Option<Point>>) {
    let of_row = |matrix: &Matrix, row: usize| [0, 1, 2].map(|j| matrix[(row, j)] + 0.0);
    let mut rows = Vec::from_iter(
        (0..points.rows()).map(|row| (of_row(points, row), unit(of_row(normals, row)))),
    );
    rows.sort_by_key(|(point, _)| point.map(f64::to_bits));
    let merged = |same: &[(Point, Option<Point>)]| {
        (same[0].0, unit([0, 1, 2].map(|j| same.iter().filter_map(|it| Some(it.1?[j])).sum())))
    };
    rows.chunk_by(|a, b| a.0 == b.0).map(merged).unzip()
}

fn unit(vector: Point) -> Option<Point> {
    let length = dot(vector, vector).sqrt();
    length.is_normal().then(|| vector.map(|part| part / length))
}

/// A `normal` that opposes its neighbors' on the whole was estimated with the wrong sign, and is turned over. In a
/// thin part, only half of them would oppose it.
fn with_its_neighbors(normal: Point, neighbors: &[Neighbor], normals: &[Option<Point>]) -> Point {
    let agreement: f64 =
        neighbors.iter().filter_map(|it| Some(dot(normal, normals[it.point]?))).sum();
    if agreement < OPPOSED * neighbors.len() as f64 { normal.map(|part| -part) } else { normal }
}
