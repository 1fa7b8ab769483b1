//! Kriging from a point's nearest sites, which stands in for all sites where those are too many.

use rbfnet_core::{KdTree, Matrix, Neighbor, Scaling};
use rbfnet_solvers::Kriging;
use rbfnet_summation::{MOST_DIMENSIONS, Radial};

use crate::{Basis, Polynomials};

/// The sites that stand in for all, in few dimensions and in many.
const FEW_NEIGHBORS: usize = 64;
const MANY_NEIGHBORS: usize = 200;

/// Sites that can be searched.
#[derive(Debug)]
pub struct Locator {
    /// Scaled, as the kernel sees them.
    points: Matrix,
    tree: KdTree,
    terms: Vec<Vec<usize>>,
    /// Sites that determine the tail. They join every neighborhood, whose own sites may lie on a line.
    anchors: Vec<usize>,
}

/// The sites that a point is predicted from.
#[derive(Debug, Clone)]
pub struct Neighborhood {
    pub sites: Vec<usize>,
    /// The scaled distance to the nearest of them.
    pub gap: f64,
    /// Those of the sites, and then the point.
    points: Matrix,
    /// A row for each term.
    tail: Matrix,
}

impl Locator {
    /// For sites at these scaled `points`, and a tail with these `terms`.
    pub fn new(points: Matrix, terms: &[Vec<usize>]) -> Self {
        let anchors = match terms.len() {
            ..=1 => Vec::new(),
            _ => Kriging::anchors(terms_around(terms, &points, points.row(0))),
        };
        Self { tree: KdTree::new(&points), points, terms: terms.to_vec(), anchors }
    }

    pub fn of_centers(basis: &Basis) -> Self {
        Self::new(basis.scaled_centers.clone(), &basis.tail.terms)
    }

    /// How many neighbors tell about as much as all sites.
    pub fn enough(&self) -> usize {
        if self.points.columns() <= MOST_DIMENSIONS { FEW_NEIGHBORS } else { MANY_NEIGHBORS }
    }

    /// The `count` nearest of the sites that are `eligible`, around a scaled `point`.
    pub fn around(
        &self,
        point: &[f64],
        count: usize,
        eligible: impl Fn(usize) -> bool,
    ) -> Neighborhood {
        self.beyond(point, 0.0, count, eligible)
    }

    /// The same of those that lie at least this `radius` away.
    pub fn beyond(
        &self,
        point: &[f64],
        radius: f64,
        count: usize,
        eligible: impl Fn(usize) -> bool,
    ) -> Neighborhood {
        let is_open = |found: Neighbor| found.square >= radius * radius && eligible(found.point);
        let nearest = self.tree.nearest(point, count, is_open);
        let mut sites = Vec::from_iter(nearest.iter().map(|found| found.point));
        let anchors = self.anchors.iter().filter(|&&site| eligible(site) && !sites.contains(&site));
        sites.extend(Vec::from_iter(anchors));
        let own = Matrix::from_fn(1, point.len(), |_, j| point[j]);
        let points = self.points.select_rows(&sites).stacked(&own);
        let gap = nearest.first().map_or(f64::INFINITY, |found| found.square.sqrt());
        Neighborhood { sites, gap, tail: terms_around(&self.terms, &points, point), points }
    }
}

/// A row for each of the `terms`. Measured from a near `origin`, they keep all their digits.
fn terms_around(terms: &[Vec<usize>], points: &Matrix, origin: &[f64]) -> Matrix {
    let mut scaling = Scaling::diagonal(origin.to_vec(), vec![1.0; origin.len()]);
    let extent = scaling.apply(points.view()).max_abs();
    scaling.factor.fill(if extent.is_normal() { extent.recip() } else { 1.0 });
    Polynomials { scaling, terms: terms.to_vec() }.matrix(points.view()).transposed()
}

impl Neighborhood {
    /// The prediction of the function at the point, without any noise there.
    pub fn kriging(&self, radial: &Radial, nugget: impl Fn(usize) -> f64) -> Kriging {
        let mut matrix = radial.matrix(&self.points, &self.points);
        matrix.add_to_diagonal(|i| self.sites.get(i).map_or(0.0, |&site| nugget(site)));
        Kriging::new(&matrix, self.tail.clone())
    }
}
