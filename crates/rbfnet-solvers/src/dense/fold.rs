//! Folding rows into a triangular factor by Householder reflections.
//!
//! Each reflection touches one row of the triangle and all of the new rows (the scheme of LAPACK's
//! `tpqrt`), and a panel of them is applied at once as `I - V T V'` (Schreiber and Van Loan, 1989).
//! Backends' own QR is not used: faer's skips columns that still carry information.

use rayon::prelude::*;
use rbfnet_core::{Matrix, MatrixView, MatrixViewMut, vector};

use super::{Algebra, bands};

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
        self.fold_columns(triangle, rows.t().to_matrix().view_mut());
    }

    /// As [`fold_rows`](Self::fold_rows), given the new rows transposed, which it overwrites.
    pub fn fold_columns(&self, triangle: &mut Matrix, mut columns: MatrixViewMut) {
        // A wider panel makes better products, but more of the work is then inside it.
        let width = if triangle.rows() > 400 { 64 } else { 32 };
        for first in (0..triangle.rows()).step_by(width) {
            let here = width.min(columns.rows());
            let (mut panel, mut rest) = columns.split_rows(here);
            let t = self.factor_panel(triangle, first, panel.reborrow());
            self.apply_panel(triangle, first, panel.view(), &t, rest.reborrow());
            columns = rest;
        }
    }

    /// Turns the columns from `first` on into reflection vectors, and returns their `T`.
    fn factor_panel(&self, triangle: &mut Matrix, first: usize, panel: MatrixViewMut) -> Matrix {
        let width = panel.rows();
        if width <= LEAF_WIDTH {
            return factor_leaf(triangle, first, panel);
        }
        let half = (width / 2).next_multiple_of(LEAF_WIDTH);
        let (mut left, mut right) = panel.split_rows(half);
        let left_t = self.factor_panel(triangle, first, left.reborrow());
        self.apply_panel(triangle, first, left.view(), &left_t, right.reborrow());
        let right_t = self.factor_panel(triangle, first + half, right.reborrow());

        let overlap =
            self.product(left_t.view(), self.product(left.view(), right.view().t()).view());
        let mut t = Matrix::zeros(width, width);
        t.block_mut(0..half, 0..half).copy_from(left_t.view());
        t.block_mut(half..width, half..width).copy_from(right_t.view());
        self.multiply_add(t.block_mut(0..half, half..width), -1.0, overlap.view(), right_t.view());
        t
    }

    /// Applies a panel's reflections to the `columns` that follow it.
    fn apply_panel(
        &self,
        triangle: &mut Matrix,
        first: usize,
        panel: MatrixView,
        t: &Matrix,
        columns: MatrixViewMut,
    ) {
        let heads = first..first + panel.rows();
        let reflect_band = |(range, band): (std::ops::Range<usize>, MatrixViewMut)| {
            let range = heads.end + range.start..heads.end + range.end;
            let mut overlaps = triangle.block(heads.clone(), range.clone()).t().to_matrix();
            self.multiply_add(overlaps.view_mut(), 1.0, band.view(), panel.t());
            let amounts = self.product(overlaps.view(), t.view());
            self.multiply_add(band, -1.0, amounts.view(), panel);
            (range, amounts.transposed())
        };
        for (range, amounts) in bands(columns).into_par_iter().map(reflect_band).collect::<Vec<_>>()
        {
            for (head, amounts) in heads.clone().zip(amounts.iter_rows()) {
                vector::add_scaled(&mut triangle.row_mut(head)[range.clone()], -1.0, amounts);
            }
        }
    }
}

fn factor_leaf(triangle: &mut Matrix, first: usize, panel: MatrixViewMut) -> Matrix {
    let width = panel.rows();
    let mut t = Matrix::zeros(width, width);
    let mut columns = panel.into_bands(1);
    for j in 0..width {
        let (done, rest) = columns.split_at_mut(j);
        let (own, later) = rest.split_at_mut(1);
        let (v, heads) = (own[0].1.row_mut(0), &mut triangle.row_mut(first + j)[first + j..]);
        let tau = reflect(&mut heads[0], v);
        for ((_, column), head) in later.iter_mut().zip(&mut heads[1..]) {
            apply_reflection(tau, v, head, column.row_mut(0));
        }
        t[(j, j)] = tau;
        for (k, (_, earlier)) in done.iter_mut().enumerate() {
            let overlap = tau * vector::dot(earlier.row_mut(0), v);
            (0..=k).for_each(|i| t[(i, j)] -= t[(i, k)] * overlap);
        }
    }
    t
}
