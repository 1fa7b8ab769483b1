//! Products with the whole kernel matrix of some points, of which half is computed.
//!
//! An iteration asks for many products, and most of them may be a little off. So as many tiles as the memory
//! holds are kept as 32-bit whole numbers, which have two more digits than single precision has.

use std::ops::Range;
use std::sync::OnceLock;

use rayon::prelude::*;
use rbfnet_core::{Matrix, Monitor, PointSet, Result, Scaling, sum_over_ranges, vector};

use crate::Radial;
use crate::direct::BLOCK;
use crate::series::LANES;

/// A product is cut into this many parts, each with sums of its own.
const PARTS: usize = 32;
/// Rows that share each load of the weights.
pub(crate) const STRIP_ROWS: usize = 4;
/// A smaller share of the tiles would save too little time for its memory.
const LEAST_KEPT: f64 = 1.0 / 3.0;
/// The standard deviation of rounding to whole numbers.
const ROUNDING: f64 = 0.29;

/// Sums of a kernel over fixed points in any dimension, for any weights.
#[derive(Debug)]
pub struct DirectSum {
    radial: Radial,
    ranges: Vec<Range<usize>>,
    blocks: Vec<PointSet>,
    /// For each block of rows, room for its first tiles from the diagonal on.
    kept: Vec<Vec<OnceLock<Kept>>>,
}

/// A tile in multiples of a `unit`, row after row, with zeros up to a whole strip.
#[derive(Debug)]
struct Kept {
    unit: f64,
    multiples: Vec<i32>,
}

impl Kept {
    fn new(values: &[f64]) -> Self {
        /// From here to twice that, floats are whole numbers whose low bits are the number itself.
        const WHOLE: f64 = (3_u64 << 51) as f64;
        let unit = (vector::max_abs(values) / f64::from(i32::MAX)).max(f64::MIN_POSITIVE);
        let multiples = values.iter().map(|value| (value / unit + WHOLE).to_bits() as i32);
        Self { unit, multiples: multiples.collect() }
    }
}

impl DirectSum {
    /// It keeps up to this many bytes of `memory`.
    pub fn new(radial: Radial, points: &Matrix, memory: u64) -> Self {
        let starts = (0..points.rows()).step_by(BLOCK);
        let ranges = Vec::from_iter(starts.map(|start| start..points.rows().min(start + BLOCK)));
        let factors = vec![radial.epsilon * radial.epsilon; BLOCK];
        let identity = Scaling::identity(points.columns());
        let pack = |range: &Range<usize>| {
            PointSet::scaled(points.view().row_range(range.clone()), &identity)
                .with_factors(&factors)
                .measuring(radial.distance)
        };
        let count = ranges.len();
        let affordable = memory as f64 / (BLOCK * BLOCK * size_of::<i32>()) as f64;
        let share = (affordable / (count * (count + 1) / 2) as f64).min(1.0);
        let share = if share < LEAST_KEPT { 0.0 } else { share };
        let room = |row: usize| {
            let tiles = (share * (count - row) as f64) as usize;
            Vec::from_iter(std::iter::repeat_with(OnceLock::new).take(tiles))
        };
        let (blocks, kept) =
            (ranges.par_iter().map(pack).collect(), (0..count).map(room).collect());
        Self { radial, ranges, blocks, kept }
    }

    /// Whether it keeps no tiles, so that all products are exact but for rounding.
    pub fn is_exact(&self) -> bool {
        self.kept.iter().all(Vec::is_empty)
    }

    /// Each row of `weights` times the kernel matrix of the `points` that it was made for, whose entries may be
    /// off by about `error`.
    pub fn multiply(
        &self,
        points: &Matrix,
        weights: &Matrix,
        error: f64,
        monitor: &Monitor,
    ) -> Result<Matrix> {
        let count = self.ranges.len();
        let sum_part = |part: Range<usize>| {
            let (mut sums, mut room) = (Matrix::zeros(weights.rows(), points.rows()), Vec::new());
            for row in (part.start..count).step_by(PARTS) {
                for column in row..count {
                    monitor.check()?;
                    let tile = Tile { of: self, points, rows: self.ranges[row].clone(), column };
                    let room_to_keep = self.kept[row].get(column - row).filter(|_| error > 0.0);
                    let kept = room_to_keep.map(|it| it.get_or_init(|| tile.keep()));
                    tile.add(
                        kept.filter(|it| ROUNDING * it.unit <= error),
                        weights,
                        &mut room,
                        &mut sums,
                    );
                }
            }
            Ok(sums)
        };
        sum_over_ranges(0..PARTS.min(count), 1, &sum_part)
    }
}

/// Some `rows` of the matrix, in one block of columns.
struct Tile<'a> {
    of: &'a DirectSum,
    points: &'a Matrix,
    rows: Range<usize>,
    column: usize,
}

impl Tile<'_> {
    /// These `rows` of it, with zeros up to a whole strip.
    fn compute<'r>(&self, rows: Range<usize>, room: &'r mut Vec<f64>) -> &'r [f64] {
        let (dimension, columns) = (self.points.columns(), self.of.ranges[self.column].len());
        let queries = &self.points.as_slice()[rows.start * dimension..rows.end * dimension];
        self.of.radial.strips(&self.of.blocks[self.column], queries, columns, dimension, room)
    }

    fn keep(&self) -> Kept {
        let mut room = Vec::new();
        Kept::new(self.compute(self.rows.clone(), &mut room))
    }

    /// Adds what it and its mirror image give.
    fn add(&self, kept: Option<&Kept>, weights: &Matrix, room: &mut Vec<f64>, sums: &mut Matrix) {
        let Some(Kept { unit, multiples }) = kept else {
            let height = self.of.blocks[self.column].best_queries();
            for start in self.rows.clone().step_by(height) {
                let rows = start..self.rows.end.min(start + height);
                self.add_rows(self.compute(rows.clone(), room), 1.0, rows, weights, sums);
            }
            return;
        };
        self.add_rows(multiples, *unit, self.rows.clone(), weights, sums);
    }

    fn add_rows<T: Copy + Into<f64>>(
        &self,
        multiples: &[T],
        unit: f64,
        rows: Range<usize>,
        weights: &Matrix,
        sums: &mut Matrix,
    ) {
        let columns = self.of.ranges[self.column].clone();
        let mirrored = if self.rows == columns { 0.0 } else { unit };
        let strips = multiples.chunks_exact(STRIP_ROWS * columns.len());
        for (start, strip) in rows.clone().step_by(STRIP_ROWS).zip(strips) {
            let own = start..rows.end.min(start + STRIP_ROWS);
            for (output, weights) in weights.iter_rows().enumerate() {
                let (sums, mut left) = (sums.row_mut(output), [0.0; STRIP_ROWS]);
                left.iter_mut()
                    .zip(&weights[own.clone()])
                    .for_each(|(it, weight)| *it = mirrored * weight);
                let right = &weights[columns.clone()];
                let products = multiply_both_ways(strip, right, left, &mut sums[columns.clone()]);
                sums[own.clone()].iter_mut().zip(products).for_each(|(sum, it)| *sum += unit * it);
            }
        }
    }
}

/// Returns a `strip` of rows times `right`, and adds `left` times it to the `sums`.
pub(crate) fn multiply_both_ways<T: Copy + Into<f64>>(
    strip: &[T],
    right: &[f64],
    left: [f64; STRIP_ROWS],
    sums: &mut [f64],
) -> [f64; STRIP_ROWS] {
    let len = right.len();
    let [a, b, c, d] = [0, 1, 2, 3].map(|row| strip[row * len..][..len].as_chunks::<LANES>().0);
    let mut dots = [[0.0; LANES]; STRIP_ROWS];
    vector::vectorized(
        #[inline(always)]
        || {
            let mut own = dots;
            let ends = sums.as_chunks_mut::<LANES>().0.iter_mut().zip(right.as_chunks::<LANES>().0);
            for (((((sum, &weights), a), b), c), d) in ends.zip(a).zip(b).zip(c).zip(d) {
                let mut total = *sum;
                for (row, entries) in [a, b, c, d].into_iter().enumerate() {
                    for lane in 0..LANES {
                        let entry: f64 = entries[lane].into();
                        own[row][lane] += entry * weights[lane];
                        total[lane] += entry * left[row];
                    }
                }
                *sum = total;
            }
            dots = own;
        },
    );
    let mut products = dots.map(|lanes| lanes.iter().sum());
    for k in len - len % LANES..len {
        for row in 0..STRIP_ROWS {
            let entry: f64 = strip[row * len + k].into();
            products[row] += entry * right[k];
            sums[k] += entry * left[row];
        }
    }
    products
}
