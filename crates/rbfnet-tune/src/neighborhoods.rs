//! Rows that lie on tracks, on curves, at stations or in time, and leaving them out together.
//!
//! Such a row has a neighbor that all but repeats it, while the model will be used where there is
//! none. Leaving out one row then tests little.

use rbfnet_core::{Matrix, MatrixView, PointSet, Random, Sites};
use rbfnet_data::Sample;
use rbfnet_solvers::Algebra;

/// Only so many sites, the first, belong to neighborhoods.
const NEIGHBORHOOD_SITES: usize = 3000;
/// Fewer sites show no pattern.
const FEWEST_SITES: usize = 20;
/// In more dimensions than this all data lie on thin sets, and nobody asks what is between them.
const MOST_DIMENSIONS: usize = 4;
const PROBES: usize = 256;
/// Distances are compared at this quantile.
const QUANTILE: f64 = 0.9;
/// The data have gaps if a point between rows is this many times as far from a row as a row is.
const GAP: f64 = 2.0;
/// A series is cut into this many periods, and no neighborhood is larger than a few of those.
const PERIODS: usize = 16;
const LARGEST: usize = PERIODS / 4;

/// The neighborhood of each of the first sites, if they have gaps between them or lie in time.
pub(crate) fn find(sites: &Sites, sample: &Sample) -> Option<Vec<usize>> {
    if sample.classes.is_some() || sites.len() < FEWEST_SITES {
        return None;
    }
    let count = sites.len().min(NEIGHBORHOOD_SITES);
    if let Some(&date) = sample.dates.first() {
        return Some(periods(&sites.points.column(date)[..count]));
    }
    // A fit may learn to ignore a category, so rows that differ only in that are neighbors too.
    let mut scaling = sample.standard_scaling();
    let indicators = Vec::from_iter(sample.indicators.iter().cloned().flatten());
    indicators.iter().for_each(|&column| scaling.factor[column] = 0.0);
    if sites.points.columns() - indicators.len() > MOST_DIMENSIONS {
        return None;
    }
    let points = scaling.apply(sites.points.view());
    let gap = gap(&points, &scaling.apply(places_between(&sites.points, sample).view()))?;
    Some(connected(&points.view().row_range(0..count).to_matrix(), gap / 2.0))
}

/// Runs of about as many sites each, which never part equal times.
fn periods(times: &[f64]) -> Vec<usize> {
    let mut sorted = times.to_vec();
    sorted.sort_by(f64::total_cmp);
    let earlier = |time: &f64| sorted.partition_point(|other| other < time);
    times.iter().map(|time| earlier(time) * PERIODS / times.len()).collect()
}

/// Places where a model may be asked, between random pairs of the `sample`'s `points`.
pub(crate) fn places_between(points: &Matrix, sample: &Sample) -> Matrix {
    let mut places = between(points);
    (0..places.rows()).for_each(|place| sample.project(places.row_mut(place)));
    places
}

/// Points on the lines between random pairs of `points`. A feature with two values has nothing between
/// them.
fn between(points: &Matrix) -> Matrix {
    let is_switch = |j: usize| {
        let other = points.view().column(j).find(|&value| value != points[(0, j)]);
        points.view().column(j).all(|value| value == points[(0, j)] || Some(value) == other)
    };
    let switches = Vec::from_iter((0..points.columns()).map(is_switch));
    let mut random = Random::new(0);
    let mut between = Matrix::zeros(PROBES, points.columns());
    for probe in 0..PROBES {
        let mut pair = random.subset(points.rows(), 2);
        random.shuffle(&mut pair);
        let share = random.uniform();
        for (j, coordinate) in between.row_mut(probe).iter_mut().enumerate() {
            let step = if switches[j] { 0.0 } else { points[(pair[1], j)] - points[(pair[0], j)] };
            *coordinate = points[(pair[0], j)] + share * step;
        }
    }
    between
}

/// How far `places` between the sites lie from any of them, if that is far beyond the sites' spacing.
/// The `points` are in random order.
fn gap(points: &Matrix, places: &Matrix) -> Option<f64> {
    let packed = PointSet::new(points);
    let typical_distance = |queries: &Matrix| {
        let mut nearest = packed.map_distances(queries, |_, squares| {
            squares.iter().copied().filter(|&square| square > 0.0).fold(f64::INFINITY, f64::min)
        });
        nearest.sort_by(f64::total_cmp);
        nearest[(QUANTILE * nearest.len() as f64) as usize].sqrt()
    };
    let spacing =
        typical_distance(&points.view().row_range(0..points.rows().min(PROBES)).to_matrix());
    Some(typical_distance(places)).filter(|&gap| gap > GAP * spacing)
}

/// Groups of points that are joined by steps shorter than `link`. A group grows breadth first and
/// stops at a size, which cuts tracks that cross into compact pieces.
fn connected(points: &Matrix, link: f64) -> Vec<usize> {
    let largest = (points.rows() * LARGEST).div_ceil(PERIODS);
    let packed = PointSet::new(points);
    let mut squares = vec![0.0; points.rows()];
    let mut groups = vec![None; points.rows()];
    for first in 0..points.rows() {
        let mut members = Vec::from_iter(groups[first].is_none().then_some(first));
        groups[first].get_or_insert(first);
        let mut visited = 0;
        while visited < members.len() {
            packed.squared_distances(points.row(members[visited]), &mut squares);
            for (other, &square) in squares.iter().enumerate() {
                if square < link * link && groups[other].is_none() && members.len() < largest {
                    groups[other] = Some(first);
                    members.push(other);
                }
            }
            visited += 1;
        }
    }
    groups.into_iter().flatten().collect()
}

/// How a linear fit answers to its targets, with each site's row times the root of its weight.
///
/// The residuals of a group that is left out solve `M r = z`, with the group's block of `M`.
pub(crate) struct Influence<'a> {
    /// A row for each site. `M` is this times its transpose for a square system, and the identity
    /// less that for least squares.
    pub root: MatrixView<'a>,
    pub is_square: bool,
    pub right: &'a Matrix,
}

impl Influence<'_> {
    /// Each site's residual in a fit without its group. `None` if the others cannot make a fit.
    /// The `roots` are those of the sites' weights.
    pub fn without_groups(
        &self,
        groups: &[usize],
        roots: &[f64],
        algebra: &Algebra,
    ) -> Option<Matrix> {
        let mut order = Vec::from_iter(0..roots.len());
        order.sort_by_key(|&site| groups[site]);
        let mut residuals = Matrix::zeros(0, self.right.columns());
        for group in order.chunk_by(|&a, &b| groups[a] == groups[b]) {
            let mut block = algebra.outer(self.root.select_rows(group).view());
            if !self.is_square {
                block.scale(-1.0);
                block.add_to_diagonal(|_| 1.0);
            }
            residuals = residuals
                .stacked(&algebra.solve_definite(block, self.right.select_rows(group)).ok()?);
        }
        let mut residuals = residuals.scatter_rows(&order, roots.len());
        residuals.scale_rows(&Vec::from_iter(roots.iter().map(|root| root.recip())));
        Some(residuals)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tracks_have_gaps_and_scattered_points_do_not() {
        let gap = |points: &Matrix| gap(points, &between(points));
        let mut random = Random::new(1);
        for columns in 1..=MOST_DIMENSIONS {
            assert_eq!(gap(&Matrix::from_fn(300, columns, |_, _| random.uniform())), None);
            assert_eq!(gap(&Matrix::from_fn(300, columns, |_, _| random.normal())), None);
        }
        let tracks = Matrix::from_fn(600, 2, |i, j| [(i % 5) as f64 / 4.0, random.uniform()][j]);
        let groups = connected(&tracks, gap(&tracks).unwrap() / 2.0);
        assert!((0..600).all(|i| tracks[(groups[i], 0)] == tracks[(i, 0)]));
        assert!(groups.iter().collect::<std::collections::HashSet<_>>().len() < 15);
    }
}
