//! Ordering sites from coarse to fine.

use rbfnet_core::{KdTree, Matrix, Monitor, Result};

/// From one round to the next, the squared distance that a site must keep falls by this factor.
const SHRINK: f64 = 0.9;

/// All sites from the `first` ones on, each nearly the farthest from those before it.
///
/// Exact farthest-point order needs a heap and jumps about in memory. Here each round takes, in the
/// order of a tree, every site that keeps a certain distance from all that are taken.
pub(super) fn coarse_to_fine(
    points: &Matrix,
    first: &[usize],
    monitor: &Monitor,
) -> Result<Vec<usize>> {
    let tree = KdTree::new(points);
    // The squared distance from each site to the nearest that is taken, and -1 once it is itself.
    let mut squares = vec![f64::MAX; points.rows()];
    let take = |site: usize, reach: f64, squares: &mut [f64]| {
        tree.for_each_within(points.row(site), reach, |other| {
            squares[other.point] = squares[other.point].min(other.square);
        });
        squares[site] = -1.0;
    };
    let mut order = first.to_vec();
    first.iter().for_each(|&site| take(site, f64::MAX, &mut squares));

    let mut left = tree.order().to_vec();
    loop {
        monitor.check()?;
        left.retain(|&site| squares[site] >= 0.0);
        let Some(farthest) = left.iter().map(|&site| squares[site]).reduce(f64::max) else {
            return Ok(order);
        };
        for &site in &left {
            if squares[site] >= SHRINK * farthest {
                take(site, farthest, &mut squares);
                order.push(site);
            }
        }
    }
}
