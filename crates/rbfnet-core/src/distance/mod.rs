//! Squared distances from queries to a set of points.

mod tiles;

use pulp::Arch;
use rayon::prelude::*;
use tiles::{Nearest, Store, Sweep, WIDEST};

use crate::{Matrix, MatrixView, Scaling, named_options, vector};

/// Points that are stored side by side, which fill a cache line.
const PANEL: usize = 8;
/// From this many dimensions on, expanding the square is faster than taking differences.
const MANY_DIMENSIONS: usize = 16;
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
    /// Indexed by panel, then coordinate.
    lines: Vec<Line>,
    /// The squared length of each point, in many dimensions.
    lengths: Vec<Line>,
    /// What each point's squared distances are multiplied by, if anything.
    factors: Vec<Line>,
    /// That of [`squared_distances`](Self::squared_distances).
    pub distance: Distance,
}

/// A number for each point of a panel.
#[derive(Debug, Clone, Default)]
#[repr(align(64))]
struct Line([f64; PANEL]);

/// One number for each point, with zeros up to a whole tile.
fn in_lines(values: &[f64]) -> Vec<Line> {
    let mut lines = vec![Line::default(); values.len().next_multiple_of(WIDEST) / PANEL];
    for (line, values) in lines.iter_mut().zip(values.chunks(PANEL)) {
        line.0[..values.len()].copy_from_slice(values);
    }
    lines
}

impl PointSet {
    /// A multiple of this many queries goes fastest.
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
        let mut lines = vec![Line::default(); len.next_multiple_of(WIDEST) / PANEL * dimension];
        let (mut lengths, mut point) = (Vec::new(), Vec::new());
        for (start, panel) in (0..len).step_by(PANEL).zip(lines.chunks_exact_mut(dimension)) {
            let rows = points.row_range(start..len.min(start + PANEL));
            let maps = scaling.offset.iter().zip(&scaling.factor);
            for (axis, (line, (offset, factor))) in panel.iter_mut().zip(maps).enumerate() {
                line.0
                    .iter_mut()
                    .zip(rows.column(axis))
                    .for_each(|(it, x)| *it = (x - offset) * factor);
            }
            for lane in (0..rows.rows()).filter(|_| dimension >= MANY_DIMENSIONS) {
                point.clear();
                point.extend(panel.iter().map(|line| line.0[lane]));
                lengths.push(vector::dot(&point, &point));
            }
        }
        let (lengths, factors) = (in_lines(&lengths), Vec::new());
        Self { len, dimension, lines, lengths, factors, distance: Distance::Euclidean }
    }

    /// How many queries to pass at a time. In many dimensions the points do not stay in the cache, so each load of
    /// them must serve many.
    pub fn best_queries(&self) -> usize {
        Self::QUERIES_AT_ONCE * (self.dimension / MANY_DIMENSIONS).clamp(1, 24)
    }

    /// Makes [`squared_distances`](Self::squared_distances) those of this kind.
    pub fn measuring(self, distance: Distance) -> Self {
        Self { distance, ..self }
    }

    /// Makes [`squared_distances`](Self::squared_distances) multiply by a factor for each point.
    pub fn with_factors(self, factors: &[f64]) -> Self {
        Self { factors: in_lines(factors), ..self }
    }

    /// Fills `out` with the squared distances from the first query to each point, then those from
    /// the second, and so on. The `queries` lie end to end.
    pub fn squared_distances(&self, queries: &[f64], out: &mut [f64]) {
        assert_eq!(queries.len() * self.len, out.len() * self.dimension);
        Arch::new().dispatch(self.storing(queries, out));
    }

    fn storing<'a>(&'a self, queries: &'a [f64], out: &'a mut [f64]) -> Sweep<'a, Store<'a>> {
        let sink = Store { len: self.len, factors: &self.factors, out };
        Sweep { points: self, range: 0..self.len, distance: self.distance, queries, sink }
    }

    /// Calls `summarize(row, squared distances)` for each row of `queries`, in parallel.
    pub fn map_distances<T: Send>(
        &self,
        queries: &Matrix,
        summarize: impl Fn(usize, &mut [f64]) -> T + Sync,
    ) -> Vec<T> {
        // Of very many points, the distances from a few queries are much memory already.
        let (len, most) = (self.len.max(1), TASK_DISTANCES.div_ceil(self.len.max(1)));
        let height = self.best_queries().min(most.next_multiple_of(Self::QUERIES_AT_ONCE));
        let visit = |squares: &mut Vec<f64>, (strip, rows): (usize, &[f64])| {
            let count = rows.len() / self.dimension;
            squares.resize(count * self.len, 0.0);
            self.squared_distances(rows, squares);
            let own = |row: usize| {
                summarize(strip * height + row, &mut squares[row * self.len..][..self.len])
            };
            Vec::from_iter((0..count).map(own))
        };
        let strips = queries.as_slice().par_chunks(height * self.dimension).enumerate();
        let strips = strips.with_min_len(TASK_DISTANCES.div_ceil(height * len));
        strips.map_init(Vec::new, visit).flatten_iter().collect()
    }

    /// For each point, the first nearest row of `centers` and the squared Euclidean distance to it.
    pub fn nearest(&self, centers: &Matrix) -> Vec<(usize, f64)> {
        self.nearest_on(Arch::new(), centers)
    }

    fn nearest_on(&self, arch: Arch, centers: &Matrix) -> Vec<(usize, f64)> {
        assert_eq!(centers.columns(), self.dimension);
        let mut nearest = vec![(0, 0.0); self.len];
        let height = TASK_DISTANCES.div_ceil(centers.rows().max(1)).next_multiple_of(WIDEST);
        nearest.par_chunks_mut(height).enumerate().for_each(|(task, out)| {
            let (first, padded) = (task * height, out.len().next_multiple_of(WIDEST));
            let mut room = Vec::new();
            let (places, squares) = vector::aligned(&mut room, 2 * padded).split_at_mut(padded);
            squares.fill(f64::INFINITY);
            arch.dispatch(Sweep {
                points: self,
                range: first..first + out.len(),
                distance: Distance::Euclidean,
                queries: centers.as_slice(),
                sink: Nearest { first, places, squares },
            });
            for (out, (&place, &square)) in out.iter_mut().zip(places.iter().zip(&*squares)) {
                *out = (place as usize, square);
            }
        });
        nearest
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Random;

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
            arch.dispatch(points.storing(queries.as_slice(), &mut out));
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
            let found = PointSet::new(&diagonal(len, 1.0)).nearest_on(arch, &centers);
            assert_eq!(found, Vec::from_iter(expected));
        }
    }

    /// Normal rows, among which are near-repeats, repeats, timestamps, and lengths that overflow.
    fn awkward(len: usize, dimension: usize) -> Matrix {
        let mut random = Random::new(1);
        let mut rows = Matrix::from_fn(len, dimension, |_, _| random.normal());
        for i in 1..len {
            let before = rows.row(i - 1).to_vec();
            for (j, x) in rows.row_mut(i).iter_mut().enumerate() {
                *x = match (i % 7, j) {
                    (1, _) => before[j] + 1e-9 * *x,
                    (2, _) => before[j],
                    (3, 0) => OFFSET + i as f64,
                    (4, 0) => 1e160,
                    _ => *x,
                };
            }
        }
        rows
    }

    #[test]
    fn in_many_dimensions_each_square_keeps_its_digits_whatever_is_beside_it() {
        for (len, dimension) in [(45, 16), (100, 300)] {
            let rows = awkward(len, dimension);
            let points = PointSet::new(&rows);
            for arch in architectures() {
                let mut out = Matrix::zeros(len, len);
                arch.dispatch(points.storing(rows.as_slice(), out.as_mut_slice()));
                for (i, k) in (0..len).flat_map(|i| (0..len).map(move |k| (i, k))) {
                    let gaps = rows.row(i).iter().zip(rows.row(k));
                    let exact: f64 = gaps.map(|(a, b)| (a - b).powi(2)).sum();
                    assert!(out[(i, k)] == exact || (out[(i, k)] / exact - 1.0).abs() < 1e-13);
                }
            }
            let (mut all, mut alone) = (Matrix::zeros(len, len), vec![0.0; len]);
            points.squared_distances(rows.as_slice(), all.as_mut_slice());
            assert_eq!(all, all.transposed());
            for (row, expected) in rows.iter_rows().zip(all.iter_rows()) {
                points.squared_distances(row, &mut alone);
                assert_eq!(alone, expected);
            }
        }
    }
}
