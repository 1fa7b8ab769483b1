//! The number of clusters, by the silhouette.

use rbfnet_core::{Matrix, PointSet, Result, vector};

use crate::{CenterSelector, Context, KMeans, Selection};

/// The silhouette takes all pairs of rows, so it is measured on a sample of this many.
const SAMPLE: usize = 2000;
const MOST_CLUSTERS: usize = 50;

/// [`KMeans`] with the number of clusters, from 2 to 50, that has the best mean silhouette
/// (Rousseeuw, 1987). It looks at the features alone, so it suits data that do form clusters.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Silhouette;

impl CenterSelector for Silhouette {
    fn name(&self) -> String {
        "silhouette".into()
    }

    fn select(&self, context: &Context) -> Result<Selection> {
        let mut random = context.random();
        let sample = random.subset(context.rows().rows(), SAMPLE);
        let points = context.rows().select_rows(&sample);
        let weights: Vec<f64> = sample.iter().map(|&row| context.weights()[row]).collect();
        let mut best = (f64::NEG_INFINITY, points.rows());
        for count in 2..points.rows().min(MOST_CLUSTERS + 1) {
            context.monitor().report("silhouette", count, MOST_CLUSTERS)?;
            let centers = KMeans::new(count).cluster(
                &points,
                &weights,
                &mut random,
                &context.monitor().silent(),
            )?;
            let score = mean_silhouette(&points, &weights, &centers);
            if score > best.0 {
                best = (score, count);
            }
        }
        KMeans::new(best.1).select(context)
    }
}

/// The mean of `(b - a) / max(a, b)`, where `a` is a point's mean distance to the others of its
/// cluster and `b` that to the nearest other cluster. A point alone scores 0.
fn mean_silhouette(points: &Matrix, weights: &[f64], centers: &Matrix) -> f64 {
    let packed = PointSet::new(points);
    let clusters: Vec<usize> =
        packed.nearest(centers).iter().map(|&(cluster, _)| cluster).collect();
    let mut sizes = vec![0.0; centers.rows()];
    clusters.iter().zip(weights).for_each(|(&cluster, weight)| sizes[cluster] += weight);
    let scores = packed.map_distances(points, |point, squares| {
        let (own, mut sums) = (clusters[point], vec![0.0; sizes.len()]);
        for ((square, &cluster), weight) in squares.iter().zip(&clusters).zip(weights) {
            sums[cluster] += weight * square.sqrt();
        }
        let a = sums[own] / (sizes[own] - weights[point]);
        let b = (0..sizes.len())
            .filter(|&other| other != own)
            .map(|other| sums[other] / sizes[other])
            .fold(f64::INFINITY, f64::min);
        Some((b - a) / a.max(b)).filter(|score| score.is_finite()).unwrap_or(0.0)
    });
    vector::dot(&scores, weights) / weights.iter().sum::<f64>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_score_of_two_pairs_is_worked_by_hand() {
        let column = |values: &[f64]| Matrix::from_vec(values.len(), 1, values.to_vec()).unwrap();
        let score =
            mean_silhouette(&column(&[0.0, 2.0, 10.0, 12.0]), &[1.0; 4], &column(&[1.0, 11.0]));
        assert!((score - (9.0 / 11.0 + 7.0 / 9.0) / 2.0).abs() < 1e-15);
    }

    #[test]
    fn it_keeps_the_contract() {
        crate::conformance::center_selector(&Silhouette).unwrap();
    }
}
