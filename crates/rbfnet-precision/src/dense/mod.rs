//! Dense linear algebra in any precision.
//!
//! It is not faer's, because the matrix product of faer 0.24.4 panics on its double-double type, and
//! all its factorizations call that product.

mod qr;
mod svd;
mod triangular;

use std::ops::{Index, IndexMut, Range};

pub use qr::Qr;
use rayon::prelude::*;
use rbfnet_core::{Error, Result, vector};
use rbfnet_kernels::{Extended, Real};
pub use svd::Svd;
pub use triangular::{Lu, cholesky, solve_lower, solve_upper};

/// The entries that are worth a task of their own.
const TASK_ENTRIES: usize = 1 << 13;

/// A matrix, as its columns.
#[derive(Debug, Clone)]
pub struct Dense<T> {
    pub rows: usize,
    pub columns: Vec<Vec<T>>,
}

impl<T: Real> Dense<T> {
    pub fn from_fn(rows: usize, columns: usize, entry: impl Fn(usize, usize) -> T) -> Self {
        let column = |j| (0..rows).map(|i| entry(i, j)).collect();
        Self { rows, columns: (0..columns).map(column).collect() }
    }

    pub fn zeros(rows: usize, columns: usize) -> Self {
        Self { rows, columns: vec![vec![T::rounded(0.0); rows]; columns] }
    }

    pub fn identity(size: usize) -> Self {
        Self::from_fn(size, size, |i, j| T::rounded(f64::from(i == j)))
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    pub fn transposed(&self) -> Self {
        Self::from_fn(self.width(), self.rows, |i, j| self[(j, i)])
    }

    pub fn column_range(&self, range: Range<usize>) -> Self {
        Self { rows: self.rows, columns: self.columns[range].to_vec() }
    }

    pub fn row_range(&self, range: Range<usize>) -> Self {
        Self::from_fn(range.len(), self.width(), |i, j| self[(range.start + i, j)])
    }

    pub fn stacked(mut self, below: &Self) -> Self {
        self.columns.iter_mut().zip(&below.columns).for_each(|(column, more)| column.extend(more));
        Self { rows: self.rows + below.rows, ..self }
    }

    pub fn times(&self, right: &Self) -> Self {
        Self::zeros(self.rows, right.width()).plus_product(self, right)
    }

    /// `self + left right`. Zeros in `right` cost nothing.
    pub fn plus_product(mut self, left: &Self, right: &Self) -> Self {
        let pairs = self.columns.par_iter_mut().zip(&right.columns);
        pairs.with_min_len(per_task(left.rows * left.width())).for_each(|(out, factors)| {
            left.columns.iter().zip(factors).for_each(|(column, &by)| add_scaled(out, by, column));
        });
        self
    }

    /// The length of each column.
    pub fn lengths(&self) -> Vec<f64> {
        self.columns.iter().map(|column| length(column)).collect()
    }

    pub fn widened(&self) -> Vec<Vec<Extended>> {
        let column = |column: &Vec<T>| column.iter().map(|entry| entry.widened()).collect();
        self.columns.iter().map(column).collect()
    }

    pub fn check_finite(&self, what: &str) -> Result<()> {
        if self.columns.iter().flatten().all(|entry| entry.to_f64().is_finite()) {
            return Ok(());
        }
        Err(Error::invalid("precision", format!("{what} overflowed its range")))
    }
}

impl<T> Index<(usize, usize)> for Dense<T> {
    type Output = T;

    fn index(&self, (row, column): (usize, usize)) -> &T {
        &self.columns[column][row]
    }
}

impl<T> IndexMut<(usize, usize)> for Dense<T> {
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut T {
        &mut self.columns[column][row]
    }
}

/// The columns that a thread takes at once, if each is this many `entries` of work.
fn per_task(entries: usize) -> usize {
    TASK_ENTRIES.div_ceil(entries.max(1))
}

/// To the precision of `f64`, which is enough to choose pivots, scales and angles.
pub fn length<T: Real>(entries: &[T]) -> f64 {
    vector::norm(&Vec::from_iter(entries.iter().map(|entry| entry.to_f64())))
}

fn add_scaled<T: Real>(out: &mut [T], factor: T, entries: &[T]) {
    if factor.to_f64() != 0.0 {
        vector::vectorized(
            #[inline(always)]
            || {
                for (out, &entry) in out.iter_mut().zip(entries) {
                    *out = out.plus_product(factor, entry);
                }
            },
        );
    }
}

pub fn dot<T: Real>(first: &[T], second: &[T]) -> T {
    /// Sums that run side by side.
    const SUMS: usize = 32;
    vector::vectorized(
        #[inline(always)]
        || {
            let mut sums = [T::rounded(0.0); SUMS];
            for (first, second) in first.chunks(SUMS).zip(second.chunks(SUMS)) {
                for ((sum, &a), &b) in sums.iter_mut().zip(first).zip(second) {
                    *sum = sum.plus_product(a, b);
                }
            }
            let mut count = SUMS;
            while count > 1 {
                count /= 2;
                for k in 0..count {
                    sums[k] = sums[k].plus_product(T::rounded(1.0), sums[k + count]);
                }
            }
            sums[0]
        },
    )
}
