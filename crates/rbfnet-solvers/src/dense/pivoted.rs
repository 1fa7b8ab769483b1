//! Householder QR with column pivoting (Businger and Golub, 1965).

use rayon::prelude::*;
use rbfnet_core::{Matrix, Monitor, Result, vector};

use super::fold::{apply_reflection, reflect};

/// Entries that one thread reflects at a time.
const TASK_ENTRIES: usize = 1 << 15;

/// `A[:, order] = Q R`, stopped where the remaining columns are negligible.
#[doc(hidden)]
#[derive(Debug, Clone)]
pub struct PivotedQr {
    /// Row `j` holds column `j` of `R`, and after it the vector of reflection `j`.
    packed: Matrix,
    taus: Vec<f64>,
    order: Vec<usize>,
}

impl PivotedQr {
    /// Factorizes the matrix whose columns are the rows of `columns`, until what is left of each is
    /// no longer than `negligible`.
    pub fn new(mut columns: Matrix, negligible: f64, monitor: &Monitor) -> Result<Self> {
        let (count, len) = (columns.rows(), columns.columns());
        let mut order: Vec<usize> = (0..count).collect();
        let mut lengths: Vec<f64> = columns.iter_rows().map(vector::norm).collect();
        let mut taus = Vec::new();
        for j in 0..count.min(len) {
            monitor.check()?;
            let pivot = j + vector::argmax(&lengths[j..]);
            if lengths[pivot] <= negligible {
                break;
            }
            order.swap(j, pivot);
            let (own, later) = columns.as_mut_slice()[j * len..].split_at_mut(len);
            if pivot > j {
                own.swap_with_slice(&mut later[(pivot - j - 1) * len..][..len]);
            }
            let (head, v) = own[j..].split_at_mut(1);
            let tau = reflect(&mut head[0], v);
            // Lengths are measured anew: updating them loses the small ones that decide the rank.
            let later = later.par_chunks_mut(len).zip(&mut lengths[j + 1..]);
            later.with_min_len(TASK_ENTRIES.div_ceil(len)).for_each(|(column, length)| {
                let (head, rest) = column[j..].split_at_mut(1);
                apply_reflection(tau, v, &mut head[0], rest);
                *length = vector::norm(rest);
            });
            taus.push(tau);
        }
        order.truncate(taus.len());
        Ok(Self { packed: columns.into_block(0..taus.len(), 0..len), taus, order })
    }

    pub fn rank(&self) -> usize {
        self.taus.len()
    }

    /// The independent columns, in the order they were taken.
    pub fn order(&self) -> &[usize] {
        &self.order
    }

    /// `R` of the independent columns.
    pub fn triangle(&self) -> Matrix {
        let entry = |i, j| if i <= j { self.packed[(j, i)] } else { 0.0 };
        Matrix::from_fn(self.rank(), self.rank(), entry)
    }

    /// Replaces the leading entries `x` of each row with `Q'x`: first the coordinates within the
    /// span of the columns, then those orthogonal to it.
    pub fn rotate_rows(&self, matrix: &mut Matrix) {
        self.reflect_rows(matrix, 0..self.rank());
    }

    /// Undoes [`rotate_rows`](Self::rotate_rows).
    pub fn unrotate_rows(&self, matrix: &mut Matrix) {
        self.reflect_rows(matrix, (0..self.rank()).rev());
    }

    /// `Q' matrix`, on the leading rows.
    pub fn rotate_columns(&self, matrix: &Matrix) -> Matrix {
        let mut columns = matrix.transposed();
        self.rotate_rows(&mut columns);
        columns.transposed()
    }

    /// `Q matrix`, on the leading rows.
    pub fn unrotate_columns(&self, matrix: &Matrix) -> Matrix {
        let mut columns = matrix.transposed();
        self.unrotate_rows(&mut columns);
        columns.transposed()
    }

    /// Replaces a symmetric `M` with `Q'MQ`.
    pub fn rotate_symmetric(&self, matrix: &mut Matrix) {
        if self.rank() > 0 {
            self.rotate_rows(matrix);
            matrix.transpose_square();
            self.rotate_rows(matrix);
        }
    }

    fn reflect_rows(&self, matrix: &mut Matrix, steps: impl Iterator<Item = usize> + Clone + Sync) {
        if self.rank() == 0 {
            return;
        }
        let (stride, len) = (matrix.columns(), self.packed.columns());
        let rows = matrix.as_mut_slice().par_chunks_mut(stride);
        rows.with_min_len(TASK_ENTRIES.div_ceil(len * self.rank())).for_each(|row| {
            for j in steps.clone() {
                let (head, rest) = row[j..len].split_at_mut(1);
                apply_reflection(self.taus[j], &self.packed.row(j)[j + 1..], &mut head[0], rest);
            }
        });
    }
}
