//! A lower triangle that blocks of rows are folded into.

use rayon::prelude::*;
use rbfnet_core::{Matrix, MatrixView};

use super::Algebra;

/// A lower triangular matrix, cut into panels of a few columns each.
///
/// A block of rows updates the triangle a panel at a time. With each panel in one piece, that walks
/// straight through memory, and a product with so few columns needs to pack only its small operand.
pub(crate) struct Panels {
    /// Each from its diagonal down. What lies above the diagonal means nothing.
    pub(super) panels: Vec<Matrix>,
    size: usize,
}

impl Panels {
    /// Copies the lower triangle of a square matrix.
    pub fn new(lower: MatrixView) -> Self {
        let size = lower.rows();
        // A wider panel makes better products, but more of the work is then at the diagonal.
        let width = if size > 200 { 32 } else { 16 };
        let panel = |first| lower.block(first..size, first..size.min(first + width)).to_matrix();
        Self { panels: (0..size).step_by(width).map(panel).collect(), size }
    }

    /// The lower triangle, with zeros above it.
    fn into_lower(self) -> Matrix {
        let mut lower = Matrix::zeros(self.size, self.size);
        for panel in self.panels {
            let first = self.size - panel.rows();
            for (row, entries) in panel.iter_rows().enumerate() {
                let kept = entries.len().min(row + 1);
                lower.row_mut(first + row)[first..][..kept].copy_from_slice(&entries[..kept]);
            }
        }
        lower
    }

    pub fn into_symmetric(self) -> Matrix {
        let mut symmetric = self.into_lower();
        symmetric.mirror_lower();
        symmetric
    }

    /// The transpose, with zeros below it.
    pub fn into_upper(self) -> Matrix {
        let mut upper = self.into_lower();
        upper.transpose_square();
        upper
    }

    /// Adds the Gram matrix of some rows, given transposed.
    pub fn add_gram(&mut self, columns: MatrixView, algebra: &Algebra) {
        self.panels.par_iter_mut().for_each(|panel| {
            let first = self.size - panel.rows();
            let (own, all) = (first..first + panel.columns(), first..self.size);
            let (own, all) = (columns.row_range(own), columns.row_range(all));
            algebra.backend.multiply_add(panel.view_mut(), 1.0, all, own.t());
        });
    }
}
