//! Squared Euclidean distances by direct differences.
//!
//! The expansion `x'x + c'c - 2x'c` is barely faster, and loses every digit on timestamps and map
//! coordinates.

use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;

use crate::{Matrix, vector};

/// SIMD vectors of points that one pass over a query's coordinates serves.
const VECTORS: usize = 4;
/// Points stored side by side: [`VECTORS`] of the widest vectors.
const GROUP: usize = 8 * VECTORS;
/// Queries that one thread takes at a time.
const QUERIES_PER_TASK: usize = 256;

/// Points laid out so that the distances from a query to all of them vectorize.
#[derive(Debug, Clone)]
#[doc(hidden)]
pub struct PointSet {
    len: usize,
    dimension: usize,
    /// Indexed by group, then coordinate.
    groups: Vec<Group>,
}

/// One coordinate of [`GROUP`] points, aligned so that no load straddles a cache line.
#[derive(Debug, Clone)]
#[repr(align(64))]
struct Group([f64; GROUP]);

impl PointSet {
    /// Packs the rows of `points`, which have at least one column.
    pub fn new(points: &Matrix) -> Self {
        let (len, dimension) = (points.rows(), points.columns());
        let mut groups = vec![Group([0.0; GROUP]); len.div_ceil(GROUP) * dimension];
        for (index, point) in points.iter_rows().enumerate() {
            for (axis, &value) in point.iter().enumerate() {
                groups[index / GROUP * dimension + axis].0[index % GROUP] = value;
            }
        }
        Self { len, dimension, groups }
    }

    /// Fills `out` with the squared distance from `query` to each point.
    pub fn squared_distances(&self, query: &[f64], out: &mut [f64]) {
        assert_eq!((query.len(), out.len()), (self.dimension, self.len));
        Arch::new().dispatch(Distances { points: self, query, out });
    }

    /// Calls `summarize(row, squared distances)` for each row of `queries`, in parallel.
    pub fn map_distances<T: Send>(
        &self,
        queries: &Matrix,
        summarize: impl Fn(usize, &mut [f64]) -> T + Sync,
    ) -> Vec<T> {
        let visit = |squares: &mut Vec<f64>, row| {
            self.squared_distances(queries.row(row), squares);
            summarize(row, squares)
        };
        let rows = (0..queries.rows()).into_par_iter().with_min_len(QUERIES_PER_TASK);
        rows.map_init(|| vec![0.0; self.len], visit).collect()
    }

    /// For each row of `queries`, the nearest point and the squared distance to it.
    pub fn nearest(&self, queries: &Matrix) -> Vec<(usize, f64)> {
        self.map_distances(queries, |_, squares| vector::smallest(squares))
    }
}

struct Distances<'a> {
    points: &'a PointSet,
    query: &'a [f64],
    out: &'a mut [f64],
}

impl WithSimd for Distances<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let mut groups = self.points.groups.chunks_exact(self.points.dimension);
        let (whole, rest) = self.out.as_chunks_mut::<GROUP>();
        for (out, group) in whole.iter_mut().zip(&mut groups) {
            measure_group(simd, self.query, group, out);
        }
        if let Some(group) = groups.next() {
            let mut padded = [0.0; GROUP];
            measure_group(simd, self.query, group, &mut padded);
            rest.copy_from_slice(&padded[..rest.len()]);
        }
    }
}

#[inline(always)]
fn measure_group<S: Simd>(simd: S, query: &[f64], group: &[Group], out: &mut [f64; GROUP]) {
    let parts = S::as_mut_simd_f64s(out).0.as_chunks_mut::<VECTORS>().0;
    for (part, out) in parts.iter_mut().enumerate() {
        let mut sums = [simd.splat_f64s(0.0); VECTORS];
        for (&coordinate, points) in query.iter().zip(group) {
            let coordinate = simd.splat_f64s(coordinate);
            let points = &S::as_simd_f64s(&points.0).0[part * VECTORS..][..VECTORS];
            for (sum, &point) in sums.iter_mut().zip(points) {
                let difference = simd.sub_f64s(point, coordinate);
                *sum = simd.mul_add_e_f64s(difference, difference, *sum);
            }
        }
        *out = sums;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn distances_are_exact_at_large_offsets_with_and_without_simd() {
        for len in [1, 31, 32, 33, 70] {
            let points = PointSet::new(&Matrix::from_fn(len, 3, |i, _| 1.7e9 + i as f64));
            let expected: Vec<f64> = (0..len).map(|i| (3 * i * i) as f64).collect();
            for arch in [Arch::Scalar, Arch::new()] {
                let mut out = vec![0.0; len];
                arch.dispatch(Distances { points: &points, query: &[1.7e9; 3], out: &mut out });
                assert_eq!(out, expected);
            }
        }
    }
}
