//! Weighted k-means.
//!
//! The first steps run on a subsample, and each update is over-relaxed. Most steps are then cheap, and there are
//! fewer of them.

use std::borrow::Cow;

use rayon::prelude::*;
use rbfnet_core::{Error, Matrix, Monitor, PointSet, Random, Result, vector};

use crate::{CenterSelector, Context, Selection};

/// Rows for each center that large data are sampled down to.
const SAMPLE_PER_CENTER: usize = 512;
/// The start sees this many rows for each center, and at least this many in all.
const START_PER_CENTER: usize = 16;
const START_ROWS: usize = 1 << 13;
/// Each stage of Lloyd's iteration sees this many times the rows of the one before.
const STAGE_GROWTH: usize = 4;
/// A stage ends once a step gains less than this share of the inertia.
const TOLERANCE: f64 = 3e-4;
/// A step that takes more differences of coordinates than this must gain more.
const DEAR_STEP: usize = 1 << 31;
const DEAR_TOLERANCE: f64 = 2e-3;
const MAX_ITERATIONS: usize = 100;
/// Centers move this many times the way to their means. Any factor under 2 lowers the inertia, and
/// one near 2 takes fewer steps than 1.
const OVERSHOOT: f64 = 1.8;
/// Below this many coordinates in all, candidate centers are measured faster than a thread wakes.
const PARALLEL_COORDINATES: usize = 1 << 14;

/// The means of `count` clusters, by Lloyd's iteration from a greedy k-means++ start (Arthur and
/// Vassilvitskii, 2007), with sample weights. Of many rows, the start and the first steps see only a
/// part.
#[derive(Debug, Clone, Copy)]
pub struct KMeans {
    count: usize,
}

impl KMeans {
    /// Finds `count` clusters.
    pub fn new(count: usize) -> Self {
        Self { count }
    }

    /// The cluster means of distinct `points`; the points themselves if there are too few.
    #[doc(hidden)]
    pub fn cluster(
        self,
        points: &Matrix,
        weights: &[f64],
        random: &mut Random,
        monitor: &Monitor,
    ) -> Result<Matrix> {
        if self.count == 0 {
            return Err(Error::Empty { what: "centers" });
        }
        if self.count >= points.rows() {
            return Ok(points.clone());
        }
        let mut size = START_ROWS.max(START_PER_CENTER * self.count);
        let mut part = Weighted::new(points, weights, size);
        if part.points.rows() < self.count {
            // A few rows hold nearly all of the weight.
            part = Weighted::new(points, weights, points.rows());
        }
        let mut centers = part.points.select_rows(&part.start(self.count, random, monitor)?);
        part.settle(&mut centers, monitor)?;
        while !part.is_whole() {
            size *= STAGE_GROWTH;
            part = Weighted::new(points, weights, size);
            part.settle(&mut centers, monitor)?;
        }
        Ok(centers)
    }
}

impl CenterSelector for KMeans {
    fn name(&self) -> String {
        format!("kmeans:{}", self.count)
    }

    fn select(&self, context: &Context) -> Result<Selection> {
        let rows = context.rows();
        if self.count >= rows.rows() {
            return context.select_rows(&Vec::from_iter(0..rows.rows()));
        }
        let mut random = context.random();
        context.select_points(&self.cluster(
            rows,
            context.weights(),
            &mut random,
            context.monitor(),
        )?)
    }

    fn count(&self, _: &Context) -> Option<usize> {
        Some(self.count)
    }

    fn sample_size(&self) -> usize {
        self.count.saturating_mul(SAMPLE_PER_CENTER)
    }
}

/// The points that one stage works on.
struct Weighted<'a> {
    points: Cow<'a, Matrix>,
    weights: Cow<'a, [f64]>,
    packed: PointSet,
}

impl<'a> Weighted<'a> {
    /// All points unless they are well over `size`, and else those at even steps of their summed
    /// weight, each weighted by the steps that it covers.
    fn new(points: &'a Matrix, weights: &'a [f64], size: usize) -> Self {
        if points.rows() <= 2 * size {
            return Self {
                points: Cow::Borrowed(points),
                weights: weights.into(),
                packed: PointSet::new(points),
            };
        }
        let (total, mut passed) = (weights.iter().sum::<f64>(), 0.5_f64);
        let steps = weights.iter().map(|weight| {
            let before = passed.floor();
            passed += weight / total * size as f64;
            passed.floor() - before
        });
        let (rows, weights): (Vec<usize>, Vec<f64>) =
            steps.enumerate().filter(|&(_, steps)| steps > 0.0).unzip();
        let points = points.select_rows(&rows);
        Self { packed: PointSet::new(&points), points: Cow::Owned(points), weights: weights.into() }
    }

    fn is_whole(&self) -> bool {
        matches!(self.points, Cow::Borrowed(_))
    }

    /// Greedy k-means++: draws a few candidates in proportion to the inertia they hold, and keeps
    /// the one that removes the most.
    fn start(&self, count: usize, random: &mut Random, monitor: &Monitor) -> Result<Vec<usize>> {
        const AT_ONCE: usize = PointSet::QUERIES_AT_ONCE;
        let Self { points, weights, packed } = self;
        let (len, trials) =
            (points.rows(), (2 + (count as f64).ln() as usize).next_multiple_of(AT_ONCE));
        let per_task = (PARALLEL_COORDINATES / points.as_slice().len()).max(1);
        let (mut outcomes, mut nearest) = (Matrix::zeros(trials, len), vec![f64::MAX; len]);
        let mut chosen = Vec::with_capacity(count);
        let mut candidates = random.weighted_subset(weights, 1);
        while !candidates.is_empty() {
            monitor.report("k-means start", chosen.len(), count)?;
            let mut inertias = vec![0.0; candidates.len()];
            let outcome_rows =
                outcomes.as_mut_slice()[..candidates.len() * len].par_chunks_mut(AT_ONCE * len);
            let tasks =
                (candidates.par_chunks(AT_ONCE), outcome_rows, inertias.par_chunks_mut(AT_ONCE));
            tasks.into_par_iter().with_min_len(per_task).for_each(
                |(candidates, outcomes, inertias)| {
                    packed.squared_distances(points.select_rows(candidates).as_slice(), outcomes);
                    outcomes
                        .chunks_exact_mut(len)
                        .for_each(|outcome| vector::lower_to(outcome, &nearest));
                    vector::dots(outcomes, weights, inertias);
                },
            );
            let (best, _) = vector::smallest(&inertias);
            chosen.push(candidates[best]);
            nearest.copy_from_slice(outcomes.row(best));
            if chosen.len() == count {
                break;
            }
            candidates = draw(&nearest, weights, inertias[best], trials, random);
        }
        Ok(chosen)
    }

    /// Lloyd's iteration. It ends on the means themselves.
    fn settle(&self, centers: &mut Matrix, monitor: &Monitor) -> Result<()> {
        let differences = self.points.as_slice().len().saturating_mul(centers.rows());
        let tolerance = if differences > DEAR_STEP { DEAR_TOLERANCE } else { TOLERANCE };
        let (mut previous, mut earlier) = (f64::INFINITY, Vec::new());
        for iteration in 1..=MAX_ITERATIONS {
            monitor.report("k-means", iteration - 1, MAX_ITERATIONS)?;
            let (clusters, squares): (Vec<_>, Vec<_>) =
                self.packed.nearest(centers).into_iter().unzip();
            let inertia = vector::dot(&squares, &self.weights);
            let settled = inertia >= previous * (1.0 - tolerance)
                || clusters == earlier
                || iteration == MAX_ITERATIONS;
            let factor = if settled || iteration == 1 { 1.0 } else { OVERSHOOT };
            self.move_to_means(centers, &clusters, factor);
            if settled {
                break;
            }
            (previous, earlier) = (inertia, clusters);
        }
        Ok(())
    }

    /// Moves each center `factor` times the way to the mean of its points, if it has any.
    fn move_to_means(&self, centers: &mut Matrix, clusters: &[usize], factor: f64) {
        // Summing offsets from the center, not coordinates, keeps the digits of timestamps.
        let mut shifts = Matrix::zeros(centers.rows(), centers.columns());
        let mut totals = vec![0.0; centers.rows()];
        for ((point, &weight), &cluster) in
            self.points.iter_rows().zip(&*self.weights).zip(clusters)
        {
            totals[cluster] += weight;
            for ((shift, x), c) in
                shifts.row_mut(cluster).iter_mut().zip(point).zip(centers.row(cluster))
            {
                *shift += weight * (x - c);
            }
        }
        for (cluster, &total) in totals.iter().enumerate().filter(|&(_, &total)| total > 0.0) {
            vector::add_scaled(centers.row_mut(cluster), factor / total, shifts.row(cluster));
        }
    }
}

/// Up to `trials` points, drawn in proportion to `weights * squares`, whose sum is `total`.
fn draw(
    squares: &[f64],
    weights: &[f64],
    total: f64,
    trials: usize,
    random: &mut Random,
) -> Vec<usize> {
    let mut marks: Vec<f64> = (0..trials).map(|_| total * random.uniform()).collect();
    marks.sort_by(f64::total_cmp);
    let (mut drawn, mut sum) = (Vec::with_capacity(trials), 0.0);
    for (point, (square, weight)) in squares.iter().zip(weights).enumerate() {
        sum += square * weight;
        while marks.get(drawn.len()).is_some_and(|&mark| mark < sum) {
            drawn.push(point);
        }
    }
    drawn
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sorted_centers(points: &[f64], count: usize, seed: u64) -> Vec<f64> {
        let context = Context::of_points(points.into(), None, seed);
        let mut centers = KMeans::new(count).select(&context).unwrap().into_centers().into_vec();
        centers.sort_by(f64::total_cmp);
        centers
    }

    #[test]
    fn centers_are_the_weighted_means_of_separate_groups() {
        for seed in 0..20 {
            let points = [0.0, 0.0, 0.0, 4.0, 100.0, 102.0, 500.0, 501.0];
            assert_eq!(sorted_centers(&points, 3, seed), [1.0, 101.0, 500.5]);
        }
    }

    #[test]
    fn stages_end_on_the_means_of_all_rows() {
        // Five groups of 10,000 even steps, each with its mean at a multiple of 1,000.
        let point = |i: usize| (i / 10_000 * 1000) as f64 + ((i % 10_000) as f64 - 4999.5) / 1e3;
        let centers = sorted_centers(&Vec::from_iter((0..50_000).map(point)), 5, 0);
        let misses = centers.iter().zip([0.0, 1e3, 2e3, 3e3, 4e3]).map(|(a, b)| (a - b).abs());
        assert!(misses.fold(0.0, f64::max) < 1e-9, "{centers:?}");
    }

    #[test]
    fn one_overwhelming_weight_leaves_room_for_all_centers() {
        let points = Matrix::from_fn(20_000, 1, |i, _| i as f64);
        let weights = Vec::from_iter((0..20_000).map(|i| if i == 7 { 1e12 } else { 1.0 }));
        let (mut random, monitor) = (Random::new(0), Monitor::default());
        let centers = KMeans::new(5).cluster(&points, &weights, &mut random, &monitor).unwrap();
        assert_eq!(centers.rows(), 5);
    }

    #[test]
    fn there_are_no_more_centers_than_distinct_points() {
        assert_eq!(sorted_centers(&[0.0, 0.0, 0.0, 5.0, 5.0], 4, 0), [0.0, 5.0]);
    }
}
