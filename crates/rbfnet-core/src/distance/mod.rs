//! Squared distances by direct differences.
//!
//! The expansion `x'x + c'c - 2x'c` is barely faster, and loses every digit on timestamps and map
//! coordinates.

use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;

use crate::{Matrix, MatrixView, Scaling, named_options};

/// SIMD vectors of points that one pass over a query's coordinates serves.
const VECTORS: usize = 4;
/// Points stored side by side: [`VECTORS`] of the widest vectors.
const GROUP: usize = 8 * VECTORS;
/// Distances that one thread takes at a time.
const TASK_DISTANCES: usize = 1 << 17;

named_options! {
    /// How the differences along the axes add up to a distance.
    Distance, "distance" {
        /// The root of the sum of their squares.
        Euclidean = "euclidean",
        /// The sum of their sizes. It favors functions that follow the axes, as thresholds in tables do.
        Manhattan = "manhattan",
    }
}

#[doc(hidden)]
impl Distance {
    /// The sum over some points of `pulls` times the derivative of half their squared distance by a
    /// coordinate `x`. They have these `coordinates` on that axis, and these `squares`.
    pub fn pull(self, x: f64, coordinates: &[f64], pulls: &[f64], squares: &[f64]) -> f64 {
        let terms = pulls.iter().zip(coordinates);
        if self == Self::Euclidean {
            return terms.map(|(pull, other)| pull * (x - other)).sum();
        }
        let sign = |other: f64| f64::from(x > other) - f64::from(x < other);
        terms.zip(squares).map(|((pull, &other), square)| pull * sign(other) * square.sqrt()).sum()
    }
}

/// Points laid out so that the distances from a query to all of them vectorize.
#[derive(Debug, Clone)]
#[doc(hidden)]
pub struct PointSet {
    len: usize,
    dimension: usize,
    /// Indexed by group, then coordinate.
    groups: Vec<Group>,
    /// What each group's squared distances are multiplied by, if anything.
    factors: Vec<Group>,
    /// That of [`squared_distances`](Self::squared_distances).
    pub distance: Distance,
}

/// A number for each of [`GROUP`] points, aligned so that no load straddles a cache line.
#[derive(Debug, Clone, Default)]
#[repr(align(64))]
struct Group([f64; GROUP]);

impl PointSet {
    /// Queries that share each load of the points. A multiple of this many goes fastest.
    pub const QUERIES_AT_ONCE: usize = 4;

    /// Packs the rows of `points`, which have at least one column.
    pub fn new(points: &Matrix) -> Self {
        Self::scaled(points.view(), &Scaling::identity(points.columns()))
    }

    /// Scales the rows of `points`, and packs them.
    pub fn scaled(points: MatrixView, scaling: &Scaling) -> Self {
        if scaling.mixing.is_some() {
            return Self::new(&scaling.apply(points));
        }
        let (len, dimension) = (points.rows(), points.columns());
        let mut groups = Vec::with_capacity(len.div_ceil(GROUP) * dimension);
        for start in (0..len).step_by(GROUP) {
            let rows = points.row_range(start..len.min(start + GROUP));
            for (axis, (offset, factor)) in scaling.offset.iter().zip(&scaling.factor).enumerate() {
                let mut group = Group::default();
                for (lane, value) in group.0.iter_mut().zip(rows.column(axis)) {
                    *lane = (value - offset) * factor;
                }
                groups.push(group);
            }
        }
        Self { len, dimension, groups, factors: Vec::new(), distance: Distance::Euclidean }
    }

    /// Makes [`squared_distances`](Self::squared_distances) those of this kind.
    pub fn measuring(self, distance: Distance) -> Self {
        Self { distance, ..self }
    }

    /// Makes [`squared_distances`](Self::squared_distances) multiply by a factor for each point.
    pub fn with_factors(self, factors: &[f64]) -> Self {
        Self { factors: Self::new(&MatrixView::from(factors).to_matrix()).groups, ..self }
    }

    /// Fills `out` with the squared distances from the first query to each point, then those from
    /// the second, and so on. The `queries` lie end to end.
    pub fn squared_distances(&self, queries: &[f64], out: &mut [f64]) {
        assert_eq!(queries.len() * self.len, out.len() * self.dimension);
        Arch::new().dispatch(Distances { points: self, queries, out });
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
        let rows = (0..queries.rows()).into_par_iter();
        let rows = rows.with_min_len(TASK_DISTANCES.div_ceil(self.len.max(1)));
        rows.map_init(|| vec![0.0; self.len], visit).collect()
    }

    /// For each point, the first nearest row of `centers` and the squared distance to it.
    pub fn nearest(&self, centers: &Matrix) -> Vec<(usize, f64)> {
        assert_eq!(centers.columns(), self.dimension);
        let mut nearest = vec![(0, 0.0); self.len];
        let groups = TASK_DISTANCES.div_ceil(GROUP * centers.rows().max(1));
        let tasks = self.groups.par_chunks(groups * self.dimension);
        tasks
            .zip(nearest.par_chunks_mut(groups * GROUP))
            .for_each(|(groups, out)| Arch::new().dispatch(Nearest { groups, centers, out }));
        nearest
    }
}

/// Work that takes queries a few at a time.
trait Batched {
    /// Handles the `Q` queries from `first` on.
    fn take<S: Simd, const Q: usize>(&mut self, simd: S, first: usize);

    /// Takes as many at a time as leave their sums in registers, and the last ones singly.
    #[inline(always)]
    fn take_all<S: Simd>(&mut self, simd: S, queries: usize) {
        let mut done = 0;
        while S::REGISTER_COUNT >= 32 && done + PointSet::QUERIES_AT_ONCE <= queries {
            self.take::<S, { PointSet::QUERIES_AT_ONCE }>(simd, done);
            done += PointSet::QUERIES_AT_ONCE;
        }
        while S::REGISTER_COUNT < 32 && done + 2 <= queries {
            self.take::<S, 2>(simd, done);
            done += 2;
        }
        for query in done..queries {
            self.take::<S, 1>(simd, query);
        }
    }
}

/// The squared distances from `Q` queries to one `part` of a group: [`VECTORS`] vectors of points.
#[inline(always)]
fn measure<S: Simd, const Q: usize, const IS_MANHATTAN: bool>(
    simd: S,
    queries: &[f64],
    group: &[Group],
    part: usize,
) -> [[S::f64s; VECTORS]; Q] {
    // `array::from_fn` is not always inlined, and a call here would spill every register.
    let mut rows = [queries; Q];
    for (q, row) in rows.iter_mut().enumerate() {
        *row = &queries[q * group.len()..][..group.len()];
    }
    let mut sums = [[simd.splat_f64s(0.0); VECTORS]; Q];
    for (axis, points) in group.iter().enumerate() {
        let points = parts::<S>(points)[part];
        for q in 0..Q {
            let coordinate = simd.splat_f64s(rows[q][axis]);
            for (sum, point) in sums[q].iter_mut().zip(points) {
                let difference = simd.sub_f64s(point, coordinate);
                *sum = match IS_MANHATTAN {
                    true => simd.add_f64s(simd.abs_f64s(difference), *sum),
                    false => simd.mul_add_e_f64s(difference, difference, *sum),
                };
            }
        }
    }
    if IS_MANHATTAN {
        for sum in sums.as_flattened_mut() {
            *sum = simd.mul_f64s(*sum, *sum);
        }
    }
    sums
}

#[inline(always)]
fn parts<S: Simd>(group: &Group) -> &[[S::f64s; VECTORS]] {
    S::as_simd_f64s(&group.0).0.as_chunks().0
}

struct Distances<'a> {
    points: &'a PointSet,
    queries: &'a [f64],
    out: &'a mut [f64],
}

impl WithSimd for Distances<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        self.take_all(simd, self.queries.len() / self.points.dimension);
    }
}

impl Batched for Distances<'_> {
    #[inline(always)]
    fn take<S: Simd, const Q: usize>(&mut self, simd: S, first: usize) {
        let PointSet { len, dimension, ref groups, ref factors, distance } = *self.points;
        let (queries, width) = (&self.queries[first * dimension..], VECTORS * S::F64_LANES);
        for start in (0..len).step_by(width) {
            let (group, part) = (start / GROUP, start % GROUP / width);
            let points = &groups[group * dimension..][..dimension];
            let mut sums = match distance {
                Distance::Euclidean => measure::<S, Q, false>(simd, queries, points, part),
                Distance::Manhattan => measure::<S, Q, true>(simd, queries, points, part),
            };
            if let Some(factors) = factors.get(group) {
                for sums in &mut sums {
                    for (sum, factor) in sums.iter_mut().zip(parts::<S>(factors)[part]) {
                        *sum = simd.mul_f64s(*sum, factor);
                    }
                }
            }
            for (query, sums) in (first..).zip(sums) {
                store(simd, sums, &mut self.out[query * len..][start..len]);
            }
        }
    }
}

/// Writes as much of `vectors` as `out` has room for.
#[inline(always)]
fn store<S: Simd>(simd: S, vectors: [S::f64s; VECTORS], out: &mut [f64]) {
    let (whole, rest) = S::as_mut_simd_f64s(out);
    if let Some(out) = whole.first_chunk_mut() {
        *out = vectors;
        return;
    }
    for (place, vector) in vectors.into_iter().enumerate() {
        let Some(out) = whole.get_mut(place) else { return simd.partial_store_f64s(rest, vector) };
        *out = vector;
    }
}

struct Nearest<'a> {
    groups: &'a [Group],
    centers: &'a Matrix,
    out: &'a mut [(usize, f64)],
}

impl WithSimd for Nearest<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (dimension, width) = (self.centers.columns(), VECTORS * S::F64_LANES);
        for (index, out) in self.out.chunks_mut(width).enumerate() {
            let mut race = Race {
                centers: self.centers.as_slice(),
                group: &self.groups[index * width / GROUP * dimension..][..dimension],
                part: index * width % GROUP / width,
                squares: Group([f64::INFINITY; GROUP]),
                places: Group::default(),
            };
            race.take_all(simd, self.centers.rows());
            for (out, (place, square)) in
                out.iter_mut().zip(race.places.0.into_iter().zip(race.squares.0))
            {
                *out = (place as usize, square);
            }
        }
    }
}

/// The nearest center so far of each point in one part of a group.
struct Race<'a> {
    centers: &'a [f64],
    group: &'a [Group],
    part: usize,
    squares: Group,
    places: Group,
}

impl Batched for Race<'_> {
    #[inline(always)]
    fn take<S: Simd, const Q: usize>(&mut self, simd: S, first: usize) {
        let centers = &self.centers[first * self.group.len()..];
        let sums = measure::<S, Q, false>(simd, centers, self.group, self.part);
        let squares = S::as_mut_simd_f64s(&mut self.squares.0).0;
        let places = S::as_mut_simd_f64s(&mut self.places.0).0;
        for (center, sums) in (first..).zip(sums) {
            let center = simd.splat_f64s(center as u32 as f64);
            for (v, sum) in sums.into_iter().enumerate() {
                places[v] =
                    simd.select_f64s(simd.less_than_f64s(sum, squares[v]), center, places[v]);
                squares[v] = simd.min_f64s(sum, squares[v]);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LENGTHS: [usize; 7] = [1, 5, 31, 32, 33, 44, 70];
    const OFFSET: f64 = 1.7e9;

    fn diagonal(len: usize, step: f64) -> Matrix {
        Matrix::from_fn(len, 3, |i, _| OFFSET + step * i as f64)
    }

    /// No SIMD, and each instruction set that this processor has.
    fn architectures() -> Vec<Arch> {
        let mut all = vec![Arch::Scalar, Arch::new()];
        #[cfg(target_arch = "x86_64")]
        all.extend(pulp::x86::V3::try_new().map(Arch::V3));
        all
    }

    #[test]
    fn distances_are_exact_at_large_offsets_with_and_without_simd() {
        let queries = diagonal(7, 1.0);
        for (len, arch) in
            LENGTHS.into_iter().flat_map(|len| std::iter::repeat(len).zip(architectures()))
        {
            let factors = Vec::from_iter((0..len).map(|i| (i + 2) as f64));
            let points = PointSet::new(&diagonal(len, 1.0)).with_factors(&factors);
            let expected =
                Matrix::from_fn(7, len, |q, i| (3 * q.abs_diff(i).pow(2) * (i + 2)) as f64);
            let mut out = vec![0.0; 7 * len];
            arch.dispatch(Distances {
                points: &points,
                queries: queries.as_slice(),
                out: &mut out,
            });
            assert_eq!(out, expected.as_slice());
        }
    }

    #[test]
    fn the_first_of_equally_near_centers_wins() {
        let centers = diagonal(7, 2.0);
        for (len, arch) in
            LENGTHS.into_iter().flat_map(|len| std::iter::repeat(len).zip(architectures()))
        {
            let nearest = |i: usize| (i / 2).min(6);
            let expected = (0..len).map(|i| (nearest(i), (3 * (i - 2 * nearest(i)).pow(2)) as f64));
            let (points, mut out) = (PointSet::new(&diagonal(len, 1.0)), vec![(0, 0.0); len]);
            arch.dispatch(Nearest { groups: &points.groups, centers: &centers, out: &mut out });
            assert_eq!(out, Vec::from_iter(expected));
        }
    }
}
