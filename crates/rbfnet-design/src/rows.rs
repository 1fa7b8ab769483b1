//! The rows of a least-squares problem, made on demand.

use rbfnet_core::{MatrixView, MatrixViewMut, Result, RowSource, Sites, vector};

use crate::Basis;

/// The rows `sqrt(u) [Phi, tail, y - offset]`, for sample weights `u`.
#[derive(Clone, Copy)]
pub struct DesignRows<'a> {
    pub basis: &'a Basis,
    pub features: MatrixView<'a>,
    pub targets: MatrixView<'a>,
    /// What is taken off each target.
    pub offsets: &'a [f64],
    pub weights: Option<&'a [f64]>,
}

impl<'a> DesignRows<'a> {
    pub fn of_sites(basis: &'a Basis, sites: &'a Sites, offsets: &'a [f64]) -> Self {
        let (features, targets) = (sites.points.view(), sites.targets.view());
        Self { basis, features, targets, offsets, weights: Some(&sites.weights) }
    }
}

impl RowSource for DesignRows<'_> {
    fn rows(&self) -> usize {
        self.features.rows()
    }

    fn columns(&self) -> usize {
        self.basis.columns() + self.targets.columns()
    }

    fn fill(&self, start: usize, mut out: MatrixViewMut) -> Result<()> {
        let (rows, unknowns) = (start..start + out.rows(), self.basis.columns());
        self.basis.fill(self.features.row_range(rows.clone()), out.column_range(0..unknowns));
        for row in rows {
            let entries = out.row_mut(row - start);
            for (j, (entry, offset)) in entries[unknowns..].iter_mut().zip(self.offsets).enumerate()
            {
                *entry = self.targets.get(row, j) - offset;
            }
            if let Some(weights) = self.weights.filter(|weights| weights[row] != 1.0) {
                vector::scale(entries, weights[row].sqrt());
            }
        }
        Ok(())
    }
}
