//! Triangular matrices: solving, inverting and estimating the condition.

use rbfnet_core::{Matrix, MatrixView, MatrixViewMut, vector};

use super::{Algebra, spectral_radius, stair};

/// Up to this size substitution is faster than splitting into products.
const SUBSTITUTION_SIZE: usize = 16;

/// A square matrix of which only one triangle, with the diagonal, is read.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Triangle<'a> {
    matrix: MatrixView<'a>,
    lower: bool,
    unit_diagonal: bool,
}

impl<'a> Triangle<'a> {
    pub fn lower(matrix: MatrixView<'a>) -> Self {
        Self { matrix, lower: true, unit_diagonal: false }
    }

    pub fn upper(matrix: MatrixView<'a>) -> Self {
        Self { matrix, lower: false, unit_diagonal: false }
    }

    /// A lower triangle with ones on its diagonal, whatever is stored there.
    pub fn unit_lower(matrix: MatrixView<'a>) -> Self {
        Self { matrix, lower: true, unit_diagonal: true }
    }

    pub fn t(self) -> Self {
        Self { matrix: self.matrix.t(), lower: !self.lower, ..self }
    }

    fn size(self) -> usize {
        self.matrix.rows()
    }

    fn part(self, range: std::ops::Range<usize>) -> Self {
        Self { matrix: self.matrix.block(range.clone(), range), ..self }
    }

    /// `T^-1 right`.
    pub fn solve(self, algebra: &Algebra, mut right: Matrix) -> Matrix {
        self.solve_in_place(algebra, right.view_mut());
        right
    }

    fn solve_in_place(self, algebra: &Algebra, right: MatrixViewMut) {
        let size = self.size();
        if size <= SUBSTITUTION_SIZE {
            return self.substitute(right);
        }
        let middle = (size / 2).next_multiple_of(8);
        let (top, bottom) = right.split_rows(middle);
        let mut halves = [(0..middle, top), (middle..size, bottom)];
        if !self.lower {
            halves.reverse();
        }
        let [(first, mut known), (second, mut rest)] = halves;
        self.part(first.clone()).solve_in_place(algebra, known.reborrow());
        let coupling = self.matrix.block(second.clone(), first);
        algebra.multiply_add(rest.reborrow(), -1.0, coupling, known.view());
        self.part(second).solve_in_place(algebra, rest);
    }

    fn substitute(self, right: MatrixViewMut) {
        let mut rows = right.into_bands(1);
        if !self.lower {
            rows.reverse();
        }
        for step in 0..rows.len() {
            let (known, rest) = rows.split_at_mut(step);
            let (i, row) = (rest[0].0.start, rest[0].1.row_mut(0));
            for (j, solved) in known {
                vector::add_scaled(row, -self.matrix.get(i, j.start), solved.row_mut(0));
            }
            if !self.unit_diagonal {
                let pivot = self.matrix.get(i, i);
                row.iter_mut().for_each(|entry| *entry /= pivot);
            }
        }
    }

    /// `T^-1`, in a third of the work of solving for an identity matrix.
    pub fn inverse(self, algebra: &Algebra) -> Matrix {
        let size = self.size();
        let mut inverse = Matrix::identity(size);
        for start in (0..size).step_by(stair(size)) {
            let panel = start..size.min(start + stair(size));
            let rows = if self.lower { start..size } else { 0..panel.end };
            self.part(rows.clone()).solve_in_place(algebra, inverse.block_mut(rows, panel));
        }
        inverse
    }

    /// An estimate of the largest singular value. The other triangle must hold zeros.
    pub fn norm(self, algebra: &Algebra) -> f64 {
        let gram = |x: Matrix| {
            algebra.product(self.matrix.t(), algebra.product(self.matrix, x.view()).view())
        };
        spectral_radius(self.size(), gram).sqrt()
    }

    /// An estimate of the condition number, from below. The other triangle must hold zeros.
    pub fn condition(self, algebra: &Algebra) -> f64 {
        match spectral_radius(self.size(), |x| self.solve(algebra, self.t().solve(algebra, x))) {
            f64::INFINITY => f64::INFINITY,
            inverse => (self.norm(algebra) * inverse.sqrt()).max(1.0),
        }
    }
}
