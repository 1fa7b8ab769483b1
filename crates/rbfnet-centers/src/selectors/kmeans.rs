//! Weighted k-means.

use rayon::prelude::*;
use rbfnet_core::{Error, Matrix, Monitor, PointSet, Random, Result, vector};

use super::ROWS_PER_CENTER;
use crate::{CenterSelector, Context, Selection};

/// Lloyd's iteration stops once a step gains less than this share of the inertia.
const TOLERANCE: f64 = 3e-4;
const MAX_ITERATIONS: usize = 100;
/// Below this many coordinates in all, a candidate center is measured faster than a thread wakes.
const PARALLEL_COORDINATES: usize = 1 << 15;

/// The means of `count` clusters, by Lloyd's iteration from a greedy k-means++ start (Arthur and
/// Vassilvitskii, 2007), with sample weights.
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
        let mut centers = points.select_rows(&start(points, weights, self.count, random, monitor)?);
        let mut previous = f64::INFINITY;
        for iteration in 0..MAX_ITERATIONS {
            monitor.report("k-means", iteration, MAX_ITERATIONS)?;
            let nearest = PointSet::new(&centers).nearest(points);
            let inertia: f64 =
                nearest.iter().zip(weights).map(|(&(_, square), u)| u * square).sum();
            move_to_means(&mut centers, points, weights, &nearest);
            if inertia >= previous * (1.0 - TOLERANCE) {
                break;
            }
            previous = inertia;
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
        self.count.saturating_mul(ROWS_PER_CENTER)
    }
}

/// Greedy k-means++: draws a few candidates in proportion to the inertia they hold, and keeps the
/// one that removes the most.
fn start(
    points: &Matrix,
    weights: &[f64],
    count: usize,
    random: &mut Random,
    monitor: &Monitor,
) -> Result<Vec<usize>> {
    let packed = PointSet::new(points);
    let trials = 2 + (count as f64).ln() as usize;
    let per_task = (PARALLEL_COORDINATES / points.as_slice().len()).max(1);
    let mut outcomes = vec![vec![0.0; points.rows()]; trials];
    let mut nearest = vec![f64::MAX; points.rows()];
    let mut chosen = Vec::with_capacity(count);
    let mut candidates = random.weighted_subset(weights, 1);
    while !candidates.is_empty() {
        monitor.report("k-means start", chosen.len(), count)?;
        let try_candidate = |(&candidate, outcome): (&usize, &mut Vec<f64>)| {
            packed.squared_distances(points.row(candidate), outcome);
            outcome.iter_mut().zip(&nearest).for_each(|(new, &old)| *new = new.min(old));
            vector::dot(outcome, weights)
        };
        let trials_in_parallel = candidates.par_iter().zip(&mut outcomes).with_min_len(per_task);
        let inertias: Vec<f64> = trials_in_parallel.map(try_candidate).collect();
        let (best, inertia) = vector::smallest(&inertias);
        chosen.push(candidates[best]);
        std::mem::swap(&mut nearest, &mut outcomes[best]);
        if chosen.len() == count {
            break;
        }
        candidates = draw(&nearest, weights, inertia, trials, random);
    }
    Ok(chosen)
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

/// Moves each center to the mean of its points. One without points stays where it is.
fn move_to_means(centers: &mut Matrix, points: &Matrix, weights: &[f64], nearest: &[(usize, f64)]) {
    // Summing offsets from the center, not coordinates, keeps the digits of timestamps.
    let mut shifts = Matrix::zeros(centers.rows(), centers.columns());
    let mut totals = vec![0.0; centers.rows()];
    for ((point, &weight), &(cluster, _)) in points.iter_rows().zip(weights).zip(nearest) {
        totals[cluster] += weight;
        for ((shift, x), c) in
            shifts.row_mut(cluster).iter_mut().zip(point).zip(centers.row(cluster))
        {
            *shift += weight * (x - c);
        }
    }
    for (cluster, &total) in totals.iter().enumerate().filter(|&(_, &total)| total > 0.0) {
        vector::add_scaled(centers.row_mut(cluster), total.recip(), shifts.row(cluster));
    }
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
    fn there_are_no_more_centers_than_distinct_points() {
        assert_eq!(sorted_centers(&[0.0, 0.0, 0.0, 5.0, 5.0], 4, 0), [0.0, 5.0]);
    }
}
