//! The values at which a feature changes the target abruptly, from the splits of boosted regression
//! trees (Friedman, 2001). Only the splits' gains are kept, and not the trees.

use rayon::prelude::*;
use rbfnet_core::{Matrix, Monitor, Result};

use crate::cost::Cost;

const DEPTH: usize = 6;
const FEWEST_IN_A_LEAF: usize = 5;
/// Each tree takes this share off the residuals.
const SHRINKAGE: f64 = 0.2;

/// What a site of one column costs at each level of a tree, in the flops of a matrix product.
const SCAN_FLOPS: f64 = 200.0;

/// The sites of one node of a tree, or those of them that a scan has passed.
#[derive(Clone, Copy, Default)]
struct Node {
    count: usize,
    weight: f64,
    sum: f64,
}

#[derive(Clone, Copy, Default)]
struct Split {
    gain: f64,
    column: usize,
    /// The sites up to this value go to the left.
    value: f64,
}

/// The squared error that the splits just above one value of a feature have removed.
#[derive(Debug, Clone, Copy)]
pub(super) struct Threshold {
    pub value: f64,
    pub gain: f64,
}

/// What [`find`] costs.
pub(super) fn cost(sites: usize, columns: f64, trees: usize) -> Cost {
    let entries = sites as f64 * columns;
    Cost { flops: SCAN_FLOPS * entries * (DEPTH * trees) as f64, floats: 3.0 * entries }
}

/// The thresholds of each column of `points`, the largest gain first. The `trees` take the columns of
/// `targets` in turn.
pub(super) fn find(
    points: &Matrix,
    targets: &Matrix,
    weights: &[f64],
    trees: usize,
    monitor: &Monitor,
) -> Result<Vec<Vec<Threshold>>> {
    let sorted = |column: usize| {
        let mut sites = Vec::from_iter(points.view().column(column).zip(0..));
        sites.sort_by(|a, b| a.0.total_cmp(&b.0));
        sites
    };
    let columns: Vec<Vec<(f64, usize)>> = (0..points.columns()).map(sorted).collect();
    let mut residuals = targets.transposed();
    let mut found = vec![Vec::new(); points.columns()];
    for tree in 0..trees {
        monitor.check()?;
        let residuals = residuals.row_mut(tree % targets.columns());
        let mut places = vec![0; points.rows()];
        for level in 0..DEPTH {
            let nodes = nodes(1 << level, &places, residuals, weights);
            let scan = |(column, sites): (usize, &Vec<_>)| {
                best_splits(column, sites, &nodes, &places, residuals, weights)
            };
            let splits = columns.par_iter().enumerate().map(scan).reduce_with(better_splits);
            let splits = splits.unwrap_or_default();
            for split in splits.iter().filter(|split| split.gain > 0.0) {
                found[split.column].push(Threshold { value: split.value, gain: split.gain });
            }
            for (place, point) in places.iter_mut().zip(points.iter_rows()) {
                let Split { gain, column, value } = splits[*place];
                *place = 2 * *place + usize::from(gain > 0.0 && point[column] > value);
            }
        }
        let leaves = nodes(1 << DEPTH, &places, residuals, weights);
        for (residual, &place) in residuals.iter_mut().zip(&places) {
            *residual -= SHRINKAGE * leaves[place].sum / leaves[place].weight;
        }
    }
    Ok(found.into_iter().map(merged).collect())
}

impl Node {
    fn add(&mut self, residual: f64, weight: f64) {
        self.count += 1;
        self.weight += weight;
        self.sum += weight * residual;
    }
}

/// The `count` nodes of a level, in which the sites have these `places`.
fn nodes(count: usize, places: &[usize], residuals: &[f64], weights: &[f64]) -> Vec<Node> {
    let mut nodes = vec![Node::default(); count];
    for (site, &place) in places.iter().enumerate() {
        nodes[place].add(residuals[site], weights[site]);
    }
    nodes
}

/// For each node, its best split on one `column`, by whose values the `sites` are sorted.
fn best_splits(
    column: usize,
    sites: &[(f64, usize)],
    nodes: &[Node],
    places: &[usize],
    residuals: &[f64],
    weights: &[f64],
) -> Vec<Split> {
    let mut best = vec![Split::default(); nodes.len()];
    let mut passed = vec![(Node::default(), 0.0); nodes.len()];
    for &(value, site) in sites {
        let place = places[site];
        let whole = nodes[place];
        let (left, last) = &mut passed[place];
        if value > *last && left.count.min(whole.count - left.count) >= FEWEST_IN_A_LEAF {
            let excess = left.sum * whole.weight - whole.sum * left.weight;
            let gain =
                excess * excess / (left.weight * (whole.weight - left.weight) * whole.weight);
            if gain > best[place].gain && gain.is_finite() {
                best[place] =
                    Split { gain, column, value: last.midpoint(value).min(value.next_down()) };
            }
        }
        left.add(residuals[site], weights[site]);
        *last = value;
    }
    best
}

/// Of equal splits the first stays, so the result does not depend on the threads.
fn better_splits(first: Vec<Split>, second: Vec<Split>) -> Vec<Split> {
    first.into_iter().zip(second).map(|(a, b)| if b.gain > a.gain { b } else { a }).collect()
}

fn merged(mut all: Vec<Threshold>) -> Vec<Threshold> {
    all.sort_by(|a, b| a.value.total_cmp(&b.value));
    let total =
        |same: &[Threshold]| Threshold { gain: same.iter().map(|it| it.gain).sum(), ..same[0] };
    let mut merged = Vec::from_iter(all.chunk_by(|a, b| a.value == b.value).map(total));
    merged.sort_by(|a, b| b.gain.total_cmp(&a.gain));
    merged
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_tree_finds_a_step_and_its_whole_variance() {
        let points = Matrix::from_fn(100, 2, |i, j| [(i * 37 % 100) as f64, i as f64][j]);
        let targets = Matrix::from_fn(100, 1, |i, _| f64::from(i >= 30));
        let found = find(&points, &targets, &[1.0; 100], 1, &Monitor::default()).unwrap();
        assert!(found[0].is_empty());
        // 100 x 0.3 x 0.7
        assert!(found[1][0].value == 29.5 && (found[1][0].gain - 21.0).abs() < 1e-12);
    }
}
