//! Applying one translation to many pairs of boxes, where a far field spends its time.
//!
//! The products are made here and not by a backend, since a build with none must still predict.

use pulp::{Arch, Simd, WithSimd};
use rbfnet_core::Matrix;

use crate::Triple;
use crate::series::{LANES, Terms};
use crate::translation::Translation;

/// Pairs that share each load of the matrices.
const PAIRS: usize = 4;

/// A target box, counted within its chunk, and a source box.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Pair {
    pub target: u32,
    pub source: u32,
}

/// Mirroring and exchanging axes turns an offset into this one, whose translation serves it too.
pub(crate) fn canonical(offset: Triple<i64>) -> Triple<i64> {
    axes_by_distance(offset).map(|axis| offset[axis].abs())
}

fn axes_by_distance(offset: Triple<i64>) -> Triple<usize> {
    let mut axes = [0, 1, 2];
    axes.sort_by_key(|&axis| -offset[axis].abs());
    axes
}

/// A row of moments or of a series has room for whole vectors of any width.
pub(crate) fn padded(terms: usize) -> usize {
    terms.next_multiple_of(LANES)
}

/// Adds to the `series` of each target what the `moments` of its source give. Both have rows of
/// `padded` length. The pairs lie at `offset`, and the `translation` is that of its canonical form.
pub(crate) struct Translate<'a> {
    pub terms: &'a Terms,
    pub translation: &'a Translation,
    pub offset: Triple<i64>,
    pub pairs: &'a [Pair],
    pub moments: &'a Matrix,
    pub series: &'a mut [f64],
}

impl Translate<'_> {
    pub fn run(self) {
        Arch::new().dispatch(self);
    }

    /// The `right` and the `left` for this offset, with rows of whole vectors.
    fn oriented(&self, lanes: usize) -> (Matrix, Matrix) {
        let Translation { left, right, .. } = self.translation;
        let axes = axes_by_distance(self.offset);
        let places = &self.terms.exchanged(axes)[..left.columns()];
        let sign = |powers: &Triple<u8>| {
            let flips: u8 = (0..3).map(|j| if self.offset[j] < 0 { powers[j] } else { 0 }).sum();
            if flips.is_multiple_of(2) { 1.0 } else { -1.0 }
        };
        let signs = Vec::from_iter(self.terms.powers[..places.len()].iter().map(sign));
        let mut compress = Matrix::zeros(places.len(), left.rows().next_multiple_of(lanes));
        for (term, (&place, sign)) in places.iter().zip(&signs).enumerate() {
            let entries = compress.row_mut(term).iter_mut().zip(right.row(place));
            entries.for_each(|(entry, given)| *entry = sign * given);
        }
        let mut expand = Matrix::zeros(left.rows(), places.len().next_multiple_of(lanes));
        for (rank, given) in left.iter_rows().enumerate() {
            let entries = expand.row_mut(rank).iter_mut().zip(places).zip(&signs);
            entries.for_each(|((entry, &place), sign)| *entry = sign * given[place]);
        }
        (compress, expand)
    }
}

impl WithSimd for Translate<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (compress, expand) = self.oriented(S::F64_LANES);
        let rank = compress.columns();
        let mut compressed = vec![0.0; PAIRS * rank];
        for pairs in self.pairs.chunks(PAIRS) {
            let mut rows = [&[][..]; PAIRS];
            let mut starts = [0; PAIRS];
            for (i, pair) in pairs.iter().cycle().take(PAIRS).enumerate() {
                rows[i] = self.moments.row(pair.source as usize);
                starts[i] = pair.target as usize * self.moments.columns();
            }
            compressed.fill(0.0);
            let own = [0, rank, 2 * rank, 3 * rank];
            add_products(simd, rows, &compress, &mut compressed, &own);
            let rows = own.map(|start| &compressed[start..]);
            add_products(simd, rows, &expand, self.series, &starts[..pairs.len()]);
        }
    }
}

/// Adds each of the `rows` times `matrix` to `out`, from its place among the `starts` on.
#[inline(always)]
fn add_products<S: Simd>(
    simd: S,
    rows: [&[f64]; PAIRS],
    matrix: &Matrix,
    out: &mut [f64],
    starts: &[usize],
) {
    let vectors = matrix.columns() / S::F64_LANES;
    let mut first = 0;
    while first < vectors {
        // Three vectors for each pair fill the registers, and one alone leaves the adders idle.
        first += match vectors - first {
            1 => add_columns::<S, 1>(simd, rows, matrix, first, out, starts),
            2 | 4 => add_columns::<S, 2>(simd, rows, matrix, first, out, starts),
            _ => add_columns::<S, 3>(simd, rows, matrix, first, out, starts),
        };
    }
}

/// The same for `V` vectors of columns from the `first` on. Returns `V`.
#[inline(always)]
fn add_columns<S: Simd, const V: usize>(
    simd: S,
    rows: [&[f64]; PAIRS],
    matrix: &Matrix,
    first: usize,
    out: &mut [f64],
    starts: &[usize],
) -> usize {
    let mut sums = [[simd.splat_f64s(0.0); V]; PAIRS];
    let vectors = matrix.columns() / S::F64_LANES;
    assert!(first + V <= vectors);
    let lines = S::as_simd_f64s(matrix.as_slice()).0.chunks_exact(vectors);
    let [a, b, c, d] = rows;
    for ((((line, &a), &b), &c), &d) in lines.zip(a).zip(b).zip(c).zip(d) {
        let line = &line[first..first + V];
        for (sums, factor) in sums.iter_mut().zip([a, b, c, d]) {
            let factor = simd.splat_f64s(factor);
            for v in 0..V {
                sums[v] = simd.mul_add_e_f64s(factor, line[v], sums[v]);
            }
        }
    }
    for (sums, &start) in sums.iter().zip(starts) {
        let out = &mut S::as_mut_simd_f64s(&mut out[start..]).0[first..first + V];
        for v in 0..V {
            out[v] = simd.add_f64s(out[v], sums[v]);
        }
    }
    V
}
