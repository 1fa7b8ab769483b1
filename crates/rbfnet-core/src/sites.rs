//! Rows with the same features, merged.

use std::cmp::Ordering;

use rayon::prelude::*;

use crate::{Matrix, MatrixView, Profile, vector};

/// The distinct points of some rows, each with the total weight and mean target of its rows.
///
/// Least squares on the sites has the same solution as on the rows. Whatever is decided from sorted
/// sites treats a weight of 2 as a repeated row, in any order.
#[derive(Debug, Clone)]
#[doc(hidden)]
pub struct Sites {
    pub points: Matrix,
    pub targets: Matrix,
    pub weights: Vec<f64>,
    /// The weighted sum of squares of its rows' targets about that mean.
    pub scatter: Matrix,
    /// The rows that each site stands for, in rising order.
    pub members: Vec<Vec<usize>>,
}

impl Sites {
    /// Merges those of `rows` that have a positive weight, and sorts the sites by their points.
    pub fn sorted(
        features: MatrixView,
        targets: MatrixView,
        weights: Option<&[f64]>,
        rows: Vec<usize>,
    ) -> Self {
        let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
        // Adding zero turns -0 into 0, which `total_cmp` would tell apart.
        let value = |row, j| features.get(row, j) + 0.0;
        // Each row carries its first feature, which decides most comparisons without a look at the rows.
        let compare = |&(first_a, a): &(f64, usize), &(first_b, b): &(f64, usize)| {
            let mut orders = (1..features.columns()).map(|j| value(a, j).total_cmp(&value(b, j)));
            first_a
                .total_cmp(&first_b)
                .then_with(|| orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal))
        };
        let counted = rows.into_iter().filter(|&row| weight(row) > 0.0);
        let mut rows = Vec::from_iter(counted.map(|row| (value(row, 0), row)));
        rows.par_sort_by(compare);
        let groups = rows.chunk_by(|a, b| compare(a, b).is_eq());
        let groups = groups.map(|group| group.iter().map(|&(_, row)| row).collect());
        Self::from_groups(features, targets, weights, groups.collect())
    }

    /// One site for each group of rows, at the point of the group's first row.
    pub fn from_groups(
        features: MatrixView,
        targets: MatrixView,
        weights: Option<&[f64]>,
        members: Vec<Vec<usize>>,
    ) -> Self {
        let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
        let firsts: Vec<usize> = members.iter().map(|rows| rows[0]).collect();
        let totals: Vec<f64> =
            members.iter().map(|rows| rows.iter().map(|&row| weight(row)).sum()).collect();
        // Averaging the differences from the first row leaves equal targets exactly as they are.
        let mean = |site: usize, j: usize| {
            let first = targets.get(firsts[site], j);
            let shifts =
                members[site].iter().map(|&row| weight(row) * (targets.get(row, j) - first));
            first + shifts.sum::<f64>() / totals[site]
        };
        let means = Matrix::from_fn(members.len(), targets.columns(), mean);
        let scatter = Matrix::from_fn(members.len(), targets.columns(), |site, j| {
            let square =
                |&row: &usize| weight(row) * (targets.get(row, j) - means[(site, j)]).powi(2);
            members[site].iter().map(square).sum()
        });
        Self {
            points: features.select_rows(&firsts),
            targets: means,
            weights: totals,
            scatter,
            members,
        }
    }

    pub fn len(&self) -> usize {
        self.weights.len()
    }

    pub fn is_empty(&self) -> bool {
        self.weights.is_empty()
    }

    pub fn select(&self, sites: &[usize]) -> Self {
        Self {
            points: self.points.select_rows(sites),
            targets: self.targets.select_rows(sites),
            scatter: self.scatter.select_rows(sites),
            weights: sites.iter().map(|&site| self.weights[site]).collect(),
            members: sites.iter().map(|&site| self.members[site].clone()).collect(),
        }
    }

    /// The sites in the order of their first rows.
    pub fn in_row_order(&self) -> Self {
        let mut order = Vec::from_iter(0..self.len());
        order.sort_by_cached_key(|&site| self.members[site][0]);
        self.select(&order)
    }

    pub fn target_means(&self) -> Vec<f64> {
        Profile::new(self.targets.view(), Some(&self.weights)).mean
    }

    /// The first `count` sites, or all if there are no more.
    pub fn first(&self, count: usize) -> Self {
        self.select(&Vec::from_iter(0..count.min(self.len())))
    }

    /// The class of each site: of those of its rows, the one with the most weight.
    pub fn classes(&self, row_classes: &[usize], weights: Option<&[f64]>) -> Vec<usize> {
        let heaviest = |rows: &Vec<usize>| {
            let highest = rows.iter().map(|&row| row_classes[row]).max().unwrap_or(0);
            let mut votes = vec![0.0; highest + 1];
            for &row in rows {
                votes[row_classes[row]] += weights.map_or(1.0, |weights| weights[row]);
            }
            vector::argmax(&votes)
        };
        self.members.iter().map(heaviest).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeated_points_merge_to_their_weighted_mean() {
        let (x, y) = ([1.0, 0.0, 1.0, -0.0, 9.0], [1.0, 5.0, 5.0, 5.0, 9.0]);
        let weights = [1.0, 1.0, 3.0, 1.0, 0.0];
        let sites = Sites::sorted((&x).into(), (&y).into(), Some(&weights), (0..5).collect());
        assert_eq!(sites.points.as_slice(), [0.0, 1.0]);
        assert_eq!(sites.targets.as_slice(), [5.0, 4.0]);
        assert_eq!(sites.weights, [2.0, 4.0]);
        assert_eq!(sites.members, [[1, 3], [0, 2]]);
        assert_eq!(sites.classes(&[0, 2, 1, 2, 0], Some(&weights)), [2, 1]);
    }
}
