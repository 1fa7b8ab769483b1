//! A k-d tree, for the points near a query (Friedman, Bentley and Finkel, 1977).
//!
//! It is our own, because the number of columns is known only at run time, and a search must be able to skip
//! points.

use crate::{Matrix, vector};

/// Points in a leaf. They lie side by side, so that their distances to a query vectorize.
const LEAF: usize = 16;
/// A subtree of fewer points than this is built on one thread.
const TASK_POINTS: usize = 1 << 14;

/// A point that was found, and its squared distance from the query.
#[doc(hidden)]
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Neighbor {
    pub point: usize,
    pub square: f64,
}

/// Points in any number of dimensions, halved again and again across their widest extent.
#[doc(hidden)]
#[derive(Debug, Clone)]
pub struct KdTree {
    dimension: usize,
    /// The row of each point, leaf after leaf.
    order: Vec<usize>,
    /// Indexed by leaf, then coordinate. The last leaf is filled up with infinities.
    leaves: Vec<[f64; LEAF]>,
    /// The range of each coordinate in each node. A node comes just before its first half.
    ranges: Vec<[f64; 2]>,
}

/// A node that is yet to be searched.
#[derive(Clone, Copy, Default)]
struct Pending {
    node: usize,
    first_leaf: usize,
    leaves: usize,
    square: f64,
}

impl KdTree {
    /// A tree of the rows of `points`, which are finite, and of which there is at least one.
    pub fn new(points: &Matrix) -> Self {
        let dimension = points.columns();
        let mut order = Vec::from_iter(0..points.rows());
        let mut ranges = vec![[0.0; 2]; (2 * order.len().div_ceil(LEAF) - 1) * dimension];
        split(points, &mut order, &mut ranges);
        let side_by_side = |rows: &[usize], axis: usize| {
            std::array::from_fn(|i| rows.get(i).map_or(f64::INFINITY, |&row| points[(row, axis)]))
        };
        let leaves = order.chunks(LEAF);
        let leaves = leaves.flat_map(|rows| (0..dimension).map(move |j| side_by_side(rows, j)));
        Self { dimension, leaves: leaves.collect(), order, ranges }
    }

    /// All rows, in an order in which those that follow each other are mostly close.
    pub fn order(&self) -> &[usize] {
        &self.order
    }

    /// The `count` nearest of the points that are `eligible`, the nearest first.
    pub fn nearest(
        &self,
        query: &[f64],
        count: usize,
        eligible: impl Fn(Neighbor) -> bool,
    ) -> Vec<Neighbor> {
        self.nearest_within(query, count, f64::INFINITY, eligible)
    }

    /// The same among the points whose squared distance is below `square`.
    pub fn nearest_within(
        &self,
        query: &[f64],
        count: usize,
        square: f64,
        eligible: impl Fn(Neighbor) -> bool,
    ) -> Vec<Neighbor> {
        let count = count.min(self.order.len());
        let by_distance = |found: &Neighbor| (found.square.to_bits(), found.point);
        let mut found = Vec::with_capacity(2 * count);
        // Selecting now and then costs less than keeping a heap in order.
        let mut full = if square.is_finite() { 2 * count } else { count };
        let first_bound = if count == 0 { 0.0 } else { square };
        self.search(query, first_bound, |neighbor, bound| {
            found.extend(Some(neighbor).filter(|&neighbor| eligible(neighbor)));
            if found.len() == full {
                *bound = found.select_nth_unstable_by_key(count - 1, by_distance).1.square;
                found.truncate(count);
                full = count + count.div_ceil(2);
            }
        });
        found.sort_unstable_by_key(by_distance);
        found.truncate(count);
        found
    }

    /// Visits each point whose squared distance is below `square`.
    pub fn for_each_within(&self, query: &[f64], square: f64, mut visit: impl FnMut(Neighbor)) {
        self.search(query, square, |neighbor, _| visit(neighbor));
    }

    /// Visits the points below a squared distance, which `visit` may lower. Near leaves come first.
    fn search(&self, query: &[f64], mut bound: f64, mut visit: impl FnMut(Neighbor, &mut f64)) {
        assert_eq!(query.len(), self.dimension);
        let mut stack = Vec::with_capacity(32);
        stack.push(Pending { leaves: self.order.len().div_ceil(LEAF), ..Pending::default() });
        vector::vectorized(
            #[inline(always)]
            || {
                while let Some(Pending { node, first_leaf, leaves, square }) = stack.pop() {
                    if square >= bound {
                        continue;
                    }
                    if leaves == 1 {
                        let squares = self.squares(first_leaf, query);
                        for (&point, square) in self.order[first_leaf * LEAF..].iter().zip(squares)
                        {
                            if square < bound {
                                visit(Neighbor { point, square }, &mut bound);
                            }
                        }
                        continue;
                    }
                    let half = leaves / 2;
                    let first = self.pending(node + 1, first_leaf, half, query);
                    let second =
                        self.pending(node + 2 * half, first_leaf + half, leaves - half, query);
                    let is_first_nearer = first.square <= second.square;
                    stack.extend(if is_first_nearer { [second, first] } else { [first, second] });
                }
            },
        );
    }

    #[inline(always)]
    fn pending(&self, node: usize, first_leaf: usize, leaves: usize, query: &[f64]) -> Pending {
        let mut square = 0.0;
        for (&x, &[low, high]) in query.iter().zip(&self.ranges[node * self.dimension..]) {
            let gap = if x < low { low - x } else { 0.0 } + if x > high { x - high } else { 0.0 };
            square += gap * gap;
        }
        Pending { node, first_leaf, leaves, square }
    }

    #[inline(always)]
    fn squares(&self, leaf: usize, query: &[f64]) -> [f64; LEAF] {
        let mut squares = [0.0; LEAF];
        for (x, coordinates) in query.iter().zip(&self.leaves[leaf * self.dimension..]) {
            for (square, coordinate) in squares.iter_mut().zip(coordinates) {
                *square += (coordinate - x) * (coordinate - x);
            }
        }
        squares
    }
}

/// Orders `rows` into leaves, and fills the `ranges` of their node and of all nodes below it.
fn split(points: &Matrix, rows: &mut [usize], ranges: &mut [[f64; 2]]) {
    let (own, below) = ranges.split_at_mut(points.columns());
    own.fill([f64::INFINITY, f64::NEG_INFINITY]);
    for &row in &*rows {
        for ([low, high], &x) in own.iter_mut().zip(points.row(row)) {
            *low = low.min(x);
            *high = high.max(x);
        }
    }
    if rows.len() <= LEAF {
        return;
    }
    let axis = vector::argmax(&Vec::from_iter(own.iter().map(|[low, high]| high - low)));
    let half = rows.len().div_ceil(LEAF) / 2;
    let is_large = rows.len() >= TASK_POINTS;
    rows.select_nth_unstable_by(half * LEAF, |&a, &b| {
        points[(a, axis)].total_cmp(&points[(b, axis)])
    });
    let (first_rows, second_rows) = rows.split_at_mut(half * LEAF);
    let (first_ranges, second_ranges) = below.split_at_mut((2 * half - 1) * points.columns());
    let mut first = || split(points, first_rows, first_ranges);
    let mut second = || split(points, second_rows, second_ranges);
    if is_large {
        rayon::join(first, second);
    } else {
        first();
        second();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Random;

    #[test]
    fn it_finds_what_a_look_at_every_point_finds() {
        let mut random = Random::new(1);
        for (rows, columns) in [(1, 1), (16, 2), (17, 3), (700, 2), (300, 9)] {
            // Whole numbers, so that many points coincide or are equally far.
            let points = Matrix::from_fn(rows, columns, |_, _| (9.0 * random.uniform()).floor());
            let tree = KdTree::new(&points);
            for count in [0, 1, 5, 40, usize::MAX] {
                let query = Vec::from_iter((0..columns).map(|_| (12.0 * random.uniform()).floor()));
                let square = |row: usize| -> f64 {
                    points.row(row).iter().zip(&query).map(|(a, b)| (a - b) * (a - b)).sum()
                };
                let mut expected = Vec::from_iter((0..rows).step_by(2).map(square));
                expected.sort_by(f64::total_cmp);
                expected.truncate(count);
                let found = tree.nearest(&query, count, |found| found.point % 2 == 0);
                assert_eq!(Vec::from_iter(found.iter().map(|it| square(it.point))), expected);

                let mut within = Vec::new();
                tree.for_each_within(&query, 30.0, |found| within.push(found.point));
                within.sort_unstable();
                assert_eq!(within, Vec::from_iter((0..rows).filter(|&row| square(row) < 30.0)));
            }
        }
    }
}
