//! Operations on slices, on the widest SIMD that the processor offers at run time.

use pulp::{Arch, Simd, WithSimd};

/// Runs `work` compiled for the processor's instruction set. Only what is inlined into it gains.
#[inline(always)]
pub fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    Arch::new().dispatch(work)
}

/// `len` numbers of `room` that start on a cache line, where vectors load and store twice as fast.
/// It allocates only if `room` has never been asked for as many.
pub fn aligned(room: &mut Vec<f64>, len: usize) -> &mut [f64] {
    const LINE: usize = 8;
    room.resize(room.len().max(len + LINE), 0.0);
    let start = room.as_ptr().align_offset(LINE * size_of::<f64>()).min(LINE);
    &mut room[start..][..len]
}

/// The inner product of two equally long slices.
pub fn dot(left: &[f64], right: &[f64]) -> f64 {
    let mut product = [0.0];
    dots(left, right, &mut product);
    product[0]
}

/// Fills `out` with the inner product of `right` and each of some `rows`, which lie end to end.
pub fn dots(rows: &[f64], right: &[f64], out: &mut [f64]) {
    assert_eq!(rows.len(), right.len() * out.len());
    Arch::new().dispatch(Dots { rows, right, out });
}

struct Dots<'a> {
    rows: &'a [f64],
    right: &'a [f64],
    out: &'a mut [f64],
}

impl WithSimd for Dots<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let len = self.right.len();
        for (row, out) in self.out.iter_mut().enumerate() {
            *out = dot_with(simd, &self.rows[row * len..][..len], self.right);
        }
    }
}

#[inline(always)]
pub(crate) fn dot_with<S: Simd>(simd: S, left: &[f64], right: &[f64]) -> f64 {
    let (left, left_rest) = S::as_simd_f64s(left);
    let (right, right_rest) = S::as_simd_f64s(right);
    let (left_fours, left) = left.as_chunks::<4>();
    let (right_fours, right) = right.as_chunks::<4>();
    // Four sums hide the latency of the additions.
    let mut sums = [simd.splat_f64s(0.0); 4];
    for (left, right) in left_fours.iter().zip(right_fours) {
        for i in 0..4 {
            sums[i] = simd.mul_add_e_f64s(left[i], right[i], sums[i]);
        }
    }
    let [a, b, c, d] = sums;
    let mut sum = simd.add_f64s(simd.add_f64s(a, b), simd.add_f64s(c, d));
    for (&left, &right) in left.iter().zip(right) {
        sum = simd.mul_add_e_f64s(left, right, sum);
    }
    let rest: f64 = left_rest.iter().zip(right_rest).map(|(a, b)| a * b).sum();
    simd.reduce_sum_f64s(sum) + rest
}

/// Adds `factor * addend` to `sum`.
pub fn add_scaled(sum: &mut [f64], factor: f64, addend: &[f64]) {
    assert_eq!(sum.len(), addend.len());
    vectorized(
        #[inline(always)]
        || sum.iter_mut().zip(addend).for_each(|(sum, addend)| *sum += factor * addend),
    );
}

/// The rows of [`subtract_rows`] are a multiple of this long.
pub const ROW_BLOCK: usize = 16;

/// Takes each of some `rows`, which lie end to end, times its factor off `own`. It leaves out the
/// columns before the `first`, which is a multiple of [`ROW_BLOCK`] too.
pub fn subtract_rows(own: &mut [f64], first: usize, rows: &[f64], factors: &[f64]) {
    assert!(own.len().is_multiple_of(ROW_BLOCK) && rows.len() == own.len() * factors.len());
    Arch::new().dispatch(SubtractRows { own, first, rows, factors });
}

struct SubtractRows<'a> {
    own: &'a mut [f64],
    first: usize,
    rows: &'a [f64],
    factors: &'a [f64],
}

impl WithSimd for SubtractRows<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        // Eight sums hide the latency of the additions.
        while self.first + 8 * S::F64_LANES <= self.own.len() {
            self.take::<S, 8>(simd);
        }
        while self.first + 4 * S::F64_LANES <= self.own.len() {
            self.take::<S, 4>(simd);
        }
        while self.first < self.own.len() {
            self.take::<S, 2>(simd);
        }
    }
}

impl SubtractRows<'_> {
    /// Handles the next `V` vectors of columns.
    #[inline(always)]
    fn take<S: Simd, const V: usize>(&mut self, simd: S) {
        let own = S::as_mut_simd_f64s(self.own).0;
        let columns = self.first / S::F64_LANES..self.first / S::F64_LANES + V;
        let mut sums = [simd.splat_f64s(0.0); V];
        sums.copy_from_slice(&own[columns.clone()]);
        for (row, &factor) in S::as_simd_f64s(self.rows).0.chunks_exact(own.len()).zip(self.factors)
        {
            let (row, factor) = (&row[columns.clone()], simd.splat_f64s(-factor));
            for v in 0..V {
                sums[v] = simd.mul_add_e_f64s(factor, row[v], sums[v]);
            }
        }
        own[columns].copy_from_slice(&sums);
        self.first += V * S::F64_LANES;
    }
}

/// `first` with `second` added, for merging the results of threads.
pub fn sum(mut first: Vec<f64>, second: Vec<f64>) -> Vec<f64> {
    add_scaled(&mut first, 1.0, &second);
    first
}

/// Multiplies each value by `factor`.
pub fn scale(values: &mut [f64], factor: f64) {
    vectorized(
        #[inline(always)]
        || values.iter_mut().for_each(|value| *value *= factor),
    );
}

/// Multiplies each value by its own factor.
pub fn multiply(values: &mut [f64], factors: &[f64]) {
    vectorized(
        #[inline(always)]
        || values.iter_mut().zip(factors).for_each(|(value, factor)| *value *= factor),
    );
}

/// Lowers each value to its own ceiling, if it is above that.
pub fn lower_to(values: &mut [f64], ceilings: &[f64]) {
    vectorized(
        #[inline(always)]
        || {
            values
                .iter_mut()
                .zip(ceilings)
                .for_each(|(value, &ceiling)| *value = value.min(ceiling))
        },
    );
}

/// The largest size of a value; NaN if there is one.
pub fn max_abs(values: &[f64]) -> f64 {
    // Sizes order as their bits do, with NaN above infinity, and integer maxima vectorize.
    f64::from_bits(vectorized(
        #[inline(always)]
        || values.iter().fold(0, |largest, value| value.abs().to_bits().max(largest)),
    ))
}

/// The Euclidean length, also where the squares would underflow or overflow.
pub fn norm(values: &[f64]) -> f64 {
    /// Within this range no square that matters to the sum has left the normal numbers.
    const SAFE: std::ops::Range<f64> = 1e-280..1e300;
    let squares = dot(values, values);
    if SAFE.contains(&squares) {
        return squares.sqrt();
    }
    match max_abs(values) {
        0.0 => 0.0,
        largest => largest * values.iter().map(|v| (v / largest).powi(2)).sum::<f64>().sqrt(),
    }
}

/// The place and size of the first smallest of some values, none of them negative.
pub fn smallest(values: &[f64]) -> (usize, f64) {
    vectorized(
        #[inline(always)]
        || {
            let least = values.iter().fold(u64::MAX, |least, value| value.to_bits().min(least));
            let places = values.iter().enumerate();
            let place = places.fold(usize::MAX, |first, (place, value)| {
                first.min(if value.to_bits() == least { place } else { usize::MAX })
            });
            (place, f64::from_bits(least))
        },
    )
}

/// The place of the first largest value.
pub fn argmax(values: &[f64]) -> usize {
    (0..values.len()).fold(0, |best, place| if values[place] > values[best] { place } else { best })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_inner_product_covers_every_length() {
        for len in 0..80_u32 {
            let values: Vec<f64> = (1..=len).map(f64::from).collect();
            assert_eq!(dot(&values, &values), f64::from(len * (len + 1) * (2 * len + 1) / 6));
        }
    }

    #[test]
    fn the_length_survives_extreme_scales() {
        for unit in [1e-200, 1.0, 1e200] {
            assert!((norm(&[3.0 * unit, -4.0 * unit]) / unit - 5.0).abs() < 1e-15);
        }
    }

    #[test]
    fn ties_go_to_the_first() {
        assert_eq!(smallest(&[3.0, 1.0, 2.0, 1.0]), (1, 1.0));
        assert_eq!(argmax(&[-3.0, 2.0, 2.0]), 1);
    }

    #[test]
    fn nan_is_not_lost_in_a_maximum() {
        assert!(max_abs(&[1.0, f64::NAN, f64::INFINITY]).is_nan());
    }
}
