//! Where the training data lie.
//!
//! A bounding box is not enough: data along a river leave its corners empty, and a fit is free to
//! do anything there. So the data are also covered by balls around a few of their rows.

use std::ops::Range;

use rbfnet_centers::farthest_points;
use rbfnet_core::{Matrix, MatrixView, Monitor, PointSet, Profile, Result, Scaling, reduce_ranges};

const LANDMARKS: usize = 64;
/// Each landmark is the farthest from those before it, so this many already reach most rows.
const LEADING: usize = 16;
/// The landmarks are picked from at most about this many rows.
const CANDIDATES: usize = 4096;
/// A pool is thinned to this many rows when it has twice as many.
const POOL: usize = 512;
/// A row is far beyond this many times the distance that covers all training rows...
const COVER_MARGIN: f64 = 2.0;
/// ...and this many times the spacing of the landmarks at this quantile...
const WIDE_MARGIN: f64 = 1.75;
const WIDE: f64 = 0.95;
/// ...but never within this share of the bounding box's diagonal.
const LEAST_REACH: f64 = 0.1;
/// Landmarks within this share of it are repeats, and say nothing of the spacing.
const REPEAT: f64 = 1e-3;
/// It is also far if one feature lies outside its range by this share of that range.
const RANGE_MARGIN: f64 = 0.5;
/// The margin is wider where so many features have so few rows that more than one new row in this
/// many would pass it by chance, if their tails fall off as the cube.
const ROWS_PER_ALARM: f64 = 100.0;
const ROWS_PER_TASK: usize = 1024;

/// Distances here are measured with each column's range mapped to `[-1, 1]`.
#[derive(Debug, Clone)]
pub(crate) struct Coverage {
    pub min: Vec<f64>,
    pub max: Vec<f64>,
    /// Some training rows, in the data's units.
    pub landmarks: Matrix,
    /// Farther than this from every landmark is far.
    pub reach: f64,
}

/// What is kept of some rows to make their [`Coverage`]. Extents merge.
#[derive(Debug, Clone)]
pub(crate) struct Extent {
    pub min: Vec<f64>,
    pub max: Vec<f64>,
    /// Rows spread over the data, from which the landmarks come.
    pub pool: Matrix,
    /// About the farthest that a row lies from the pool. Wider ranges only shorten it.
    pub cover: f64,
}

impl Extent {
    pub fn of(rows: MatrixView, monitor: &Monitor) -> Result<Self> {
        let (min, max) = Profile::ranges(rows, None);
        Self { min, max, pool: Matrix::default(), cover: 0.0 }.spread_over(rows, LANDMARKS, monitor)
    }

    pub fn merge(mut self, other: &Self, monitor: &Monitor) -> Result<Self> {
        self.min.iter_mut().zip(&other.min).for_each(|(ours, theirs)| *ours = ours.min(*theirs));
        self.max.iter_mut().zip(&other.max).for_each(|(ours, theirs)| *ours = ours.max(*theirs));
        self.cover = self.cover.max(other.cover);
        self.pool = self.pool.stacked(&other.pool);
        if self.pool.rows() > 2 * POOL {
            return self.spread_over(self.pool.view(), POOL, monitor);
        }
        Ok(self)
    }

    pub fn coverage(&self, monitor: &Monitor) -> Result<Coverage> {
        let Self { min, max, pool: landmarks, cover } =
            self.spread_over(self.pool.view(), LANDMARKS, monitor)?;
        let scaled = Scaling::onto_unit_box(&min, &max).apply(landmarks.view());
        // With few rows each is a landmark, and their spacing tells how far a new one may fall.
        let diagonal = 2.0 * (min.len() as f64).sqrt();
        let mut spacings = PointSet::new(&scaled).map_distances(&scaled, |_, squares| {
            let others = squares.iter().filter(|&&square| square > (REPEAT * diagonal).powi(2));
            others.copied().reduce(f64::min).unwrap_or(0.0).sqrt()
        });
        spacings.sort_by(f64::total_cmp);
        let spacing = spacings.iter().sum::<f64>() / spacings.len() as f64;
        let wide_spacing = spacings[(WIDE * spacings.len() as f64) as usize];
        let reach = (COVER_MARGIN * cover.max(spacing))
            .max(WIDE_MARGIN * wide_spacing)
            .max(LEAST_REACH * diagonal);
        Ok(Coverage { min, max, landmarks, reach })
    }

    /// The extent with a pool of `count` of these `rows`, each the farthest from those before it.
    fn spread_over(&self, rows: MatrixView, count: usize, monitor: &Monitor) -> Result<Self> {
        let scaling = Scaling::onto_unit_box(&self.min, &self.max);
        let spread = Vec::from_iter((0..rows.rows()).step_by(rows.rows().div_ceil(CANDIDATES)));
        let candidates = rows.select_rows(&spread);
        let chosen = farthest_points(&scaling.apply(candidates.view()), 0, count, monitor)?;
        let pool = candidates.select_rows(&chosen);

        let scaled = scaling.apply(pool.view());
        let farthest = |range| {
            let nearest = PointSet::scaled(rows.row_range(range), &scaling).nearest(&scaled);
            nearest.iter().map(|&(_, square)| square).fold(0.0, f64::max)
        };
        let cover = reduce_ranges(0..rows.rows(), ROWS_PER_TASK, &farthest, &f64::max).sqrt();
        Ok(Self {
            min: self.min.clone(),
            max: self.max.clone(),
            pool,
            cover: cover.max(self.cover),
        })
    }
}

impl Coverage {
    pub fn ranges(&self) -> Vec<[f64; 2]> {
        self.min.iter().zip(&self.max).map(|(&min, &max)| [min, max]).collect()
    }

    /// Those of the `rows` that are far from this many `training_rows`.
    pub fn far_rows(&self, rows: MatrixView, training_rows: usize) -> Vec<usize> {
        let chance = ROWS_PER_ALARM * self.min.len() as f64 / training_rows as f64;
        let margin = RANGE_MARGIN.max(chance.cbrt() - 1.0);
        let scaling = Scaling::onto_unit_box(&self.min, &self.max);
        let landmarks = scaling.apply(self.landmarks.view());
        let leading = landmarks.view().row_range(0..landmarks.rows().min(LEADING)).to_matrix();
        let out_of_reach = |rows: MatrixView, landmarks: &Matrix| {
            let nearest = PointSet::scaled(rows, &scaling).nearest(landmarks);
            Vec::from_iter(nearest.iter().map(|found| found.1 > self.reach.powi(2)))
        };
        let search = |range: Range<usize>| {
            let block = rows.row_range(range.clone());
            let mut far = out_of_reach(block, &leading);
            let doubtful = Vec::from_iter((0..far.len()).filter(|&row| far[row]));
            let verdicts = out_of_reach(block.select_rows(&doubtful).view(), &landmarks);
            doubtful.into_iter().zip(verdicts).for_each(|(row, verdict)| far[row] = verdict);
            for (j, (middle, factor)) in scaling.offset.iter().zip(&scaling.factor).enumerate() {
                for (far, value) in far.iter_mut().zip(block.column(j)) {
                    *far |= ((value - middle) * factor).abs() > 1.0 + 2.0 * margin;
                }
            }
            Vec::from_iter(range.zip(far).filter(|&(_, far)| far).map(|(row, _)| row))
        };
        reduce_ranges(0..rows.rows(), ROWS_PER_TASK, &search, &|a, b| [a, b].concat())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_empty_corner_of_the_bounding_box_is_far_and_training_rows_are_not() {
        let diagonal = Matrix::from_fn(9000, 2, |i, j| i as f64 * [1.0, 1e6][j]);
        let monitor = Monitor::default();
        let extent = |rows| Extent::of(diagonal.view().row_range(rows), &monitor).unwrap();
        let merged = extent(0..10).merge(&extent(10..9000), &monitor).unwrap();
        let coverage = merged.coverage(&monitor).unwrap();
        assert!(coverage.far_rows(diagonal.view(), 9000).is_empty());
        assert_eq!(coverage.far_rows((&[[9100.0, 9.1e9], [0.0, 8e9]]).into(), 9000), [1]);
    }
}
