//! The innermost loops of all distances: a few queries against a few SIMD vectors of points.
//!
//! In many dimensions a square comes from `x'x + c'c - 2x'c`, which takes half the operations of direct
//! differences. That cancels on timestamps and near-repeats, so those entries are made again directly. An entry
//! depends on its own two points alone, and not on which of them is the query.

use pulp::{Simd, WithSimd};

use super::{Distance, Line, PANEL, PointSet};
use crate::vector::dot_with;

/// An expanded square is kept if the two squared lengths are less than this many times it. It has then lost
/// at most eight bits.
const MOST_CANCELLATION: f64 = 256.0;
/// All queries pass by about this many coordinates of points at a time, which stay in the second-level cache.
const CHUNK_COORDINATES: usize = 1 << 14;
/// Points are padded to a multiple of this many, which are the widest tile.
pub(super) const WIDEST: usize = 4 * PANEL;

const SQUARES: u8 = 0;
const SIZES: u8 = 1;
const PRODUCTS: u8 = 2;

/// The squared distances from `Q` queries to `V` vectors of points.
type Tile<S, const Q: usize, const V: usize> = [[<S as Simd>::f64s; V]; Q];

/// What is done with the distances. Each point meets the queries in their order.
pub(super) trait Sink {
    /// Takes the `tile` from this `query` and this `point` on.
    fn accept<S: Simd, const Q: usize, const V: usize>(
        &mut self,
        simd: S,
        query: usize,
        point: usize,
        tile: Tile<S, Q, V>,
    );
}

/// From each of the `queries` to each point in a `range` that starts at a multiple of [`WIDEST`].
pub(super) struct Sweep<'a, K> {
    pub points: &'a PointSet,
    pub range: std::ops::Range<usize>,
    pub distance: Distance,
    pub queries: &'a [f64],
    pub sink: K,
}

impl<K: Sink> WithSimd for Sweep<'_, K> {
    type Output = ();

    /// Each tile is as large as leaves its sums in registers.
    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        match (self.distance, self.points.lengths.is_empty(), S::REGISTER_COUNT >= 32) {
            (Distance::Manhattan, _, true) => self.run::<S, 4, 4, SIZES>(simd),
            (Distance::Manhattan, _, false) => self.run::<S, 2, 4, SIZES>(simd),
            (_, true, true) => self.run::<S, 4, 4, SQUARES>(simd),
            (_, true, false) => self.run::<S, 2, 4, SQUARES>(simd),
            (_, false, true) => self.run::<S, 4, 4, PRODUCTS>(simd),
            (_, false, false) => self.run::<S, 4, 2, PRODUCTS>(simd),
        }
    }
}

impl<K: Sink> Sweep<'_, K> {
    #[inline(always)]
    fn run<S: Simd, const Q: usize, const V: usize, const KIND: u8>(&mut self, simd: S) {
        let dimension = self.points.dimension;
        let queries = self.queries.len() / dimension;
        let width = (CHUNK_COORDINATES / dimension + 1).next_multiple_of(WIDEST);
        for start in self.range.clone().step_by(width) {
            let chunk = start..self.range.end.min(start + width);
            let whole = queries - queries % Q;
            for query in (0..whole).step_by(Q) {
                self.take::<S, Q, V, KIND>(simd, query, chunk.clone());
            }
            for query in whole..queries {
                self.take::<S, 1, 4, KIND>(simd, query, chunk.clone());
            }
        }
    }

    /// Handles `Q` queries from the `first` on.
    #[inline(always)]
    fn take<S: Simd, const Q: usize, const V: usize, const KIND: u8>(
        &mut self,
        simd: S,
        first: usize,
        chunk: std::ops::Range<usize>,
    ) {
        let PointSet { dimension, lines, lengths, .. } = self.points;
        // `array::from_fn` is not always inlined, and a call here would spill every register.
        let (mut rows, mut own_lengths) = ([self.queries; Q], [0.0; Q]);
        for q in 0..Q {
            rows[q] = &self.queries[(first + q) * dimension..][..*dimension];
            own_lengths[q] = if KIND == PRODUCTS { dot_with(simd, rows[q], rows[q]) } else { 0.0 };
        }
        for start in chunk.step_by(V * S::F64_LANES) {
            let mut tile = sums::<S, Q, V, KIND>(simd, rows, lines, start);
            if KIND == PRODUCTS {
                let mut totals = tile;
                let mut doubts = simd.splat_f64s(0.0);
                for q in 0..Q {
                    for v in 0..V {
                        let length = vector_at::<S>(lengths, start + v * S::F64_LANES);
                        totals[q][v] = simd.add_f64s(simd.splat_f64s(own_lengths[q]), length);
                        tile[q][v] =
                            simd.mul_add_e_f64s(simd.splat_f64s(-2.0), tile[q][v], totals[q][v]);
                        doubts =
                            if_sure(simd, tile[q][v], totals[q][v], doubts, simd.splat_f64s(1.0));
                    }
                }
                if simd.reduce_sum_f64s(doubts) > 0.0 {
                    let direct = sums::<S, Q, V, SQUARES>(simd, rows, lines, start);
                    for q in 0..Q {
                        for v in 0..V {
                            let square = tile[q][v];
                            tile[q][v] = if_sure(simd, square, totals[q][v], square, direct[q][v]);
                        }
                    }
                }
            }
            self.sink.accept(simd, first, start, tile);
        }
    }
}

/// `then` where a `square` has kept its digits beside the `total` of the squared lengths, and is a number.
#[inline(always)]
fn if_sure<S: Simd>(
    simd: S,
    square: S::f64s,
    total: S::f64s,
    then: S::f64s,
    otherwise: S::f64s,
) -> S::f64s {
    let is_sure =
        simd.less_than_f64s(total, simd.mul_f64s(square, simd.splat_f64s(MOST_CANCELLATION)));
    select(simd, is_sure, then, otherwise)
}

/// pulp does not force `select_f64s` inline, and a call to it loses the processor's features.
#[inline(always)]
fn select<S: Simd>(simd: S, mask: S::m64s, then: S::f64s, otherwise: S::f64s) -> S::f64s {
    pulp::cast(simd.select_u64s(mask, pulp::cast(then), pulp::cast(otherwise)))
}

/// The vector that starts with the number of this `point`, among `lines` with one number for each.
#[inline(always)]
fn vector_at<S: Simd>(lines: &[Line], point: usize) -> S::f64s {
    S::as_simd_f64s(&lines[point / PANEL].0).0[point % PANEL / S::F64_LANES]
}

/// The sums along the axes for the points from `start` on. Those of sizes are squared.
#[inline(always)]
fn sums<S: Simd, const Q: usize, const V: usize, const KIND: u8>(
    simd: S,
    mut rows: [&[f64]; Q],
    lines: &[Line],
    start: usize,
) -> Tile<S, Q, V> {
    // With all slices cut to one length, the loop below has no checks, which would spill its sums.
    let dimension = rows[0].len();
    for row in &mut rows {
        *row = &row[..dimension];
    }
    // Said this way, the compiler sees that a tile of whole panels has the same places in each.
    let (panel, within) = (start / PANEL, if V * S::F64_LANES < PANEL { start % PANEL } else { 0 });
    let mut panels = [lines; V];
    for (v, own) in panels.iter_mut().enumerate() {
        *own = &lines[(panel + v * S::F64_LANES / PANEL) * dimension..][..dimension];
    }
    let mut sums = [[simd.splat_f64s(0.0); V]; Q];
    for axis in 0..dimension {
        let mut points = sums[0];
        for v in 0..V {
            let place = (within + v * S::F64_LANES) % PANEL / S::F64_LANES;
            points[v] = S::as_simd_f64s(&panels[v][axis].0).0[place];
        }
        for q in 0..Q {
            let coordinate = simd.splat_f64s(rows[q][axis]);
            for (sum, point) in sums[q].iter_mut().zip(points) {
                let difference = simd.sub_f64s(point, coordinate);
                *sum = match KIND {
                    SQUARES => simd.mul_add_e_f64s(difference, difference, *sum),
                    SIZES => simd.add_f64s(simd.abs_f64s(difference), *sum),
                    _ => simd.mul_add_e_f64s(point, coordinate, *sum),
                };
            }
        }
    }
    if KIND == SIZES {
        for sum in sums.as_flattened_mut() {
            *sum = simd.mul_f64s(*sum, *sum);
        }
    }
    sums
}

/// Writes a row of `len` squares for each query, times any `factors` of the points.
pub(super) struct Store<'a> {
    pub len: usize,
    pub factors: &'a [Line],
    pub out: &'a mut [f64],
}

impl Sink for Store<'_> {
    #[inline(always)]
    fn accept<S: Simd, const Q: usize, const V: usize>(
        &mut self,
        simd: S,
        query: usize,
        point: usize,
        mut tile: Tile<S, Q, V>,
    ) {
        if !self.factors.is_empty() {
            for v in 0..V {
                let factor = vector_at::<S>(self.factors, point + v * S::F64_LANES);
                for squares in &mut tile {
                    squares[v] = simd.mul_f64s(squares[v], factor);
                }
            }
        }
        for (query, squares) in (query..).zip(tile) {
            store(simd, squares, &mut self.out[query * self.len..][point..self.len]);
        }
    }
}

/// Writes as much of `vectors` as `out` has room for.
#[inline(always)]
fn store<S: Simd, const V: usize>(simd: S, vectors: [S::f64s; V], out: &mut [f64]) {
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

/// The first nearest query so far of each point from the `first` on, and the squared distance to it.
pub(super) struct Nearest<'a> {
    pub first: usize,
    pub places: &'a mut [f64],
    pub squares: &'a mut [f64],
}

impl Sink for Nearest<'_> {
    #[inline(always)]
    fn accept<S: Simd, const Q: usize, const V: usize>(
        &mut self,
        simd: S,
        query: usize,
        point: usize,
        tile: Tile<S, Q, V>,
    ) {
        let places = &mut S::as_mut_simd_f64s(&mut self.places[point - self.first..]).0[..V];
        let least = &mut S::as_mut_simd_f64s(&mut self.squares[point - self.first..]).0[..V];
        for v in 0..V {
            let (mut place, mut square) = (places[v], least[v]);
            for (q, squares) in tile.iter().enumerate() {
                let own = simd.splat_f64s((query + q) as u32 as f64);
                place = select(simd, simd.less_than_f64s(squares[v], square), own, place);
                square = simd.min_f64s(squares[v], square);
            }
            (places[v], least[v]) = (place, square);
        }
    }
}
