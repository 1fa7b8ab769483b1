//! Iterative refinement, with residuals in double-double arithmetic (Dekker, 1971).

use std::ops::Range;

use rbfnet_core::{Matrix, Result, RowPasses, RowSource, reduce_ranges, vector};

use crate::Algebra;
use crate::summary::{BLOCK_ROWS, for_each_block};

/// Each step is a pass over the rows, and gains the digits that the plain solution has.
const MAX_STEPS: usize = 16;
/// Corrections may grow for a step before they shrink, but not for this many.
const PATIENCE: usize = 3;

/// An unevaluated sum of two floats, good to about 32 digits.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Double {
    high: f64,
    low: f64,
}

impl From<f64> for Double {
    fn from(high: f64) -> Self {
        Self { high, low: 0.0 }
    }
}

impl Double {
    /// Adds `factor * other`, and moves what the rounding errors add up to back into `high`.
    #[inline(always)]
    pub fn add_product(&mut self, factor: f64, other: Self) {
        let product = factor * other.high;
        let product_error = factor.mul_add(other.low, factor.mul_add(other.high, -product));
        let Self { high, low } = Self::sum(self.high, product);
        *self = Self::sum(high, low + (self.low + product_error));
    }

    /// `a + b` exactly (Knuth's two-sum).
    #[inline(always)]
    fn sum(a: f64, b: f64) -> Self {
        let high = a + b;
        let taken = high - a;
        Self { high, low: (a - (high - taken)) + (b - taken) }
    }

    /// `self - row . vector`.
    #[inline(always)]
    pub fn minus_dot(mut self, row: &[f64], vector: &[Self]) -> Self {
        row.iter().zip(vector).for_each(|(&entry, &value)| self.add_product(-entry, value));
        self
    }

    pub fn round(self) -> f64 {
        self.high + self.low
    }
}

/// A vector of [`Double`]s for each target.
pub(crate) type Columns = Vec<Vec<Double>>;

pub(crate) fn round(columns: &Columns) -> Matrix {
    Matrix::from_fn(columns[0].len(), columns.len(), |i, j| columns[j][i].round())
}

/// Adds corrections to `start` until they vanish beside it, each row counted times its scale.
/// `None` if they do not.
pub(crate) fn refine(
    start: &Matrix,
    scales: &[f64],
    correction: impl Fn(&Columns) -> Result<Matrix>,
) -> Result<Option<Matrix>> {
    let sizes = |matrix: &Matrix| {
        let mut columns = matrix.transposed();
        columns.scale_columns(scales);
        columns.iter_rows().map(vector::norm).collect::<Vec<_>>()
    };
    let widen = |column: &[f64]| column.iter().map(|&value| value.into()).collect();
    let mut solution: Columns = start.transposed().iter_rows().map(widen).collect();
    let (mut best, mut setbacks) = (f64::INFINITY, 0);
    for _ in 0..MAX_STEPS {
        let step = correction(&solution)?;
        for (j, column) in solution.iter_mut().enumerate() {
            column
                .iter_mut()
                .enumerate()
                .for_each(|(i, value)| value.add_product(1.0, step[(i, j)].into()));
        }
        let rounded = round(&solution);
        let shares = sizes(&step).into_iter().zip(sizes(&rounded));
        let shares: Vec<f64> =
            shares.map(|(step, size)| step / size.max(f64::MIN_POSITIVE)).collect();
        match vector::max_abs(&shares) {
            change if change <= f64::EPSILON => return Ok(Some(rounded)),
            change if change < best / 2.0 => (best, setbacks) = (change, 0),
            _ if setbacks + 1 < PATIENCE => setbacks += 1,
            _ => break,
        }
    }
    Ok(None)
}

/// `A'(y - A w)` for the `rows` `[A, y]`.
pub(crate) fn gradient(
    rows: &dyn RowPasses,
    weights: &Columns,
    algebra: &Algebra,
) -> Result<Columns> {
    let mut sums = vec![vec![Double::default(); weights[0].len()]; weights.len()];
    rows.for_each_part(&mut |part| {
        gradient_of_part(part, weights, algebra).map(|more| add_to(&mut sums, more))
    })?;
    Ok(sums)
}

fn add_to(sums: &mut Columns, more: Columns) {
    let pairs = sums.iter_mut().flatten().zip(more.into_iter().flatten());
    pairs.for_each(|(sum, part)| sum.add_product(1.0, part));
}

fn gradient_of_part(
    source: &dyn RowSource,
    weights: &Columns,
    algebra: &Algebra,
) -> Result<Columns> {
    let unknowns = weights[0].len();
    let sum_part = |range: Range<usize>| {
        let mut sums = vec![vec![Double::default(); unknowns]; weights.len()];
        for_each_block(source, range, |block| {
            for row in block.iter_rows() {
                for ((sums, weights), &target) in sums.iter_mut().zip(weights).zip(&row[unknowns..])
                {
                    vector::vectorized(
                        #[inline(always)]
                        || {
                            let residual = Double::from(target).minus_dot(row, weights);
                            sums.iter_mut()
                                .zip(row)
                                .for_each(|(sum, &a)| sum.add_product(a, residual));
                        },
                    );
                }
            }
            algebra.monitor.check()
        })?;
        Ok(sums)
    };
    let merge = |first: Result<Columns>, second: Result<Columns>| {
        let mut first = first?;
        add_to(&mut first, second?);
        Ok(first)
    };
    reduce_ranges(0..source.rows(), BLOCK_ROWS, &sum_part, &merge)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dot_product_keeps_what_plain_floats_round_away() {
        // (1 + 2^-30)² = 1 + 2^-29 + 2^-60, whose last term no f64 beside the first can hold.
        let x = 1.0 + 2_f64.powi(-30);
        let rest = Double::from(1.0 + 2_f64.powi(-29)).minus_dot(&[x], &[x.into()]);
        assert_eq!(rest.round(), -2_f64.powi(-60));
    }
}
