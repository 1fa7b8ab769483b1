//! The normal equations of many rows as an operator, in coordinates in which a sample's are the identity.

use std::ops::Range;

use rbfnet_core::{Matrix, Monitor, Result, RowPasses, RowSource, sum_over_ranges, vector};

use crate::summary::{BLOCK_ROWS, for_each_block};
use crate::{Algebra, Operator};

/// `B' (A'A + ridge P) B`, where `B B'` is the inverse of that matrix on a sample. A product takes a
/// pass over the rows.
pub(crate) struct Whitened<'a> {
    pub rows: &'a dyn RowPasses,
    /// `B`, with a row for each unknown.
    pub root: Matrix,
    /// `ridge B' P B`.
    pub penalty: Matrix,
    pub algebra: &'a Algebra,
}

impl Whitened<'_> {
    /// `B'A' (A w - share * y)` for each row `w` of `weights`.
    pub fn gradient(&self, weights: &Matrix, share: f64) -> Result<Matrix> {
        let mut sum = Matrix::zeros(weights.rows(), weights.columns());
        let monitor = &self.algebra.monitor;
        self.rows.for_each_part(&mut |part| {
            let of_range = |range| gradient_of(part, range, weights, share, monitor);
            sum.add_scaled(1.0, &sum_over_ranges(0..part.rows(), 8 * BLOCK_ROWS, &of_range)?);
            Ok(())
        })?;
        Ok(self.algebra.product(sum.view(), self.root.view()))
    }
}

fn gradient_of(
    part: &dyn RowSource,
    range: Range<usize>,
    weights: &Matrix,
    share: f64,
    monitor: &Monitor,
) -> Result<Matrix> {
    let mut sum = Matrix::zeros(weights.rows(), weights.columns());
    for_each_block(part, range, |block| {
        for (design, targets) in block.iter_rows().map(|row| row.split_at(weights.columns())) {
            for (row, (weights, target)) in weights.iter_rows().zip(targets).enumerate() {
                let excess = vector::dot(design, weights) - share * target;
                vector::add_scaled(sum.row_mut(row), excess, design);
            }
        }
        monitor.check()
    })?;
    Ok(sum)
}

impl Operator for Whitened<'_> {
    fn size(&self) -> usize {
        self.root.columns()
    }

    fn multiply(&self, vectors: &Matrix, _: f64) -> Result<Matrix> {
        let weights = self.algebra.product(vectors.view(), self.root.view().t());
        let mut products = self.gradient(&weights, 0.0)?;
        self.algebra.multiply_add(products.view_mut(), 1.0, vectors.view(), self.penalty.view());
        Ok(products)
    }
}
