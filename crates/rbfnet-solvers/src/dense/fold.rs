//! Folding rows into a triangular factor by Householder reflections.
//!
//! Each reflection touches one row of the triangle and all of the new rows (the scheme of LAPACK's
//! `tpqrt`), and a panel of them is applied at once as `I - V T V'` (Schreiber and Van Loan, 1989).
//! Backends' own QR is not used: faer's skips columns that still carry information.

use rayon::prelude::*;
use rbfnet_core::{Matrix, MatrixView, MatrixViewMut, vector};

use super::{Algebra, BAND, FOLD_ROWS, Panels};

/// Panels up to this width are reflected a column at a time.
const LEAF_WIDTH: usize = 8;
/// A column shorter than this has underflowed, and its direction is lost.
const VANISHING: f64 = 1e-290;

/// Turns `rest` into the vector `v` of the reflection `I - tau [1; v] [1; v]'` that takes
/// `[head; rest]` to `[new head; 0]`, and returns `tau`.
pub(super) fn reflect(head: &mut f64, rest: &mut [f64]) -> f64 {
    let length = vector::norm(rest);
    if length < VANISHING {
        rest.fill(0.0);
        return 0.0;
    }
    let new_head = -head.hypot(length).copysign(*head);
    vector::scale(rest, (*head - new_head).recip());
    let old_head = std::mem::replace(head, new_head);
    (new_head - old_head) / new_head
}

/// Applies the reflection of [`reflect`] to `[head; rest]`.
pub(super) fn apply_reflection(tau: f64, v: &[f64], head: &mut f64, rest: &mut [f64]) {
    let amount = tau * (*head + vector::dot(v, rest));
    *head -= amount;
    vector::add_scaled(rest, -amount, v);
}

impl Algebra {
    /// Updates the upper triangular `R` so that `R'R` grows by `rows' rows`.
    pub fn fold_rows(&self, triangle: &mut Matrix, rows: MatrixView) {
        let mut factor = Panels::new(triangle.view().t());
        for start in (0..rows.rows()).step_by(FOLD_ROWS) {
            let band = rows.row_range(start..rows.rows().min(start + FOLD_ROWS));
            factor.fold(band.t().to_matrix().view_mut(), self);
        }
        *triangle = factor.into_upper();
    }
}

impl Panels {
    /// Updates this `L` so that `L L'` grows by the Gram matrix of some rows. They are given
    /// transposed, and are overwritten.
    pub fn fold(&mut self, mut columns: MatrixViewMut, algebra: &Algebra) {
        for panel in &mut self.panels {
            let width = panel.columns();
            let (mut vectors, mut rest) = columns.split_rows(width);
            // Rows that start with zeros, as a triangle's do, leave the first panels as they are.
            let is_zero = (0..width).all(|j| vectors.row_mut(j).iter().all(|&entry| entry == 0.0));
            if !is_zero {
                let (corner, heads) = panel.view_mut().split_rows(width);
                let t = factor_panel(corner, vectors.reborrow(), algebra);
                apply_panel(vectors.view(), &t, heads, rest.reborrow(), algebra);
            }
            columns = rest;
        }
    }
}

/// Turns the columns under a triangular `corner` into reflection vectors, and returns their `T`.
fn factor_panel(corner: MatrixViewMut, columns: MatrixViewMut, algebra: &Algebra) -> Matrix {
    let width = columns.rows();
    if width <= LEAF_WIDTH {
        return factor_leaf(corner, columns);
    }
    let half = (width / 2).next_multiple_of(LEAF_WIDTH);
    let ((top, mut bottom), (mut left, mut right)) =
        (corner.split_rows(half), columns.split_rows(half));
    let left_t = factor_panel(top, left.reborrow(), algebra);
    apply_panel(left.view(), &left_t, bottom.column_range(0..half), right.reborrow(), algebra);
    let right_t = factor_panel(bottom.column_range(half..width), right.reborrow(), algebra);

    let overlap = algebra.product(left.view(), right.view().t());
    let overlap = algebra.product(left_t.view(), overlap.view());
    let mut t = Matrix::zeros(width, width);
    t.block_mut(0..half, 0..half).copy_from(left_t.view());
    t.block_mut(half..width, half..width).copy_from(right_t.view());
    algebra.multiply_add(t.block_mut(0..half, half..width), -1.0, overlap.view(), right_t.view());
    t
}

/// Applies the reflections of `vectors` and `t` to later `columns` and their `heads` in the triangle.
fn apply_panel(
    vectors: MatrixView,
    t: &Matrix,
    heads: MatrixViewMut,
    columns: MatrixViewMut,
    algebra: &Algebra,
) {
    let bands = heads.into_bands(BAND).into_par_iter().zip(columns.into_bands(BAND));
    bands.for_each(|((_, mut heads), (_, columns))| {
        let mut overlaps = heads.view().to_matrix();
        let mut amounts = Matrix::zeros(heads.rows(), heads.columns());
        algebra.backend.multiply_add(overlaps.view_mut(), 1.0, columns.view(), vectors.t());
        algebra.backend.multiply_add(amounts.view_mut(), -1.0, overlaps.view(), t.view());
        algebra.backend.multiply_add(columns, 1.0, amounts.view(), vectors);
        for (row, amounts) in amounts.iter_rows().enumerate() {
            heads.row_mut(row).iter_mut().zip(amounts).for_each(|(head, amount)| *head += amount);
        }
    });
}

fn factor_leaf(mut corner: MatrixViewMut, columns: MatrixViewMut) -> Matrix {
    let width = columns.rows();
    let mut t = Matrix::zeros(width, width);
    let mut columns = columns.into_bands(1);
    for j in 0..width {
        let (done, rest) = columns.split_at_mut(j);
        let (own, later) = rest.split_at_mut(1);
        let v = own[0].1.row_mut(0);
        let tau = reflect(&mut corner.row_mut(j)[j], v);
        for (k, column) in later {
            apply_reflection(tau, v, &mut corner.row_mut(k.start)[j], column.row_mut(0));
        }
        t[(j, j)] = tau;
        for (k, (_, earlier)) in done.iter_mut().enumerate() {
            let overlap = tau * vector::dot(earlier.row_mut(0), v);
            (0..=k).for_each(|i| t[(i, j)] -= t[(i, k)] * overlap);
        }
    }
    t
}
