//! The rows of a least-squares problem, made on demand.

use std::ops::Range;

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

    fn fill_columns(&self, rows: Range<usize>, out: &mut [f64]) -> Result<()> {
        let (design, targets) = out.split_at_mut(self.basis.columns() * rows.len());
        self.basis.fill_columns(self.features.row_range(rows.clone()), design);
        let given = self.targets.row_range(rows.clone());
        for (j, column) in targets.chunks_exact_mut(rows.len()).enumerate() {
            column.iter_mut().zip(given.column(j)).for_each(|(out, y)| *out = y - self.offsets[j]);
        }
        if let Some(weights) = self.weights {
            let roots = Vec::from_iter(weights[rows].iter().map(|weight| weight.sqrt()));
            out.chunks_exact_mut(roots.len()).for_each(|column| vector::multiply(column, &roots));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use rbfnet_core::{Matrix, Random, Scaling};
    use rbfnet_kernels::Matern32;

    use super::*;
    use crate::Polynomials;

    #[test]
    fn rows_and_columns_are_filled_with_the_same_bits() {
        let mut random = Random::new(5);
        let [x, y, centers] = [(90, 3), (90, 2), (11, 3)]
            .map(|(rows, columns)| Matrix::from_fn(rows, columns, |_, _| random.normal()));
        let [weights, epsilon] =
            [90, 11].map(|count| Vec::from_iter((0..count).map(|_| 0.1 + random.uniform())));
        let scaling = Scaling::diagonal(vec![0.5, -1.0, 0.0], vec![2.0, 0.3, 1.0]);
        let mut basis = Basis::new(Arc::new(Matern32), scaling.clone(), centers, epsilon).unwrap();
        basis.tail = Polynomials::complete(scaling, 2);
        for normalized in [false, true] {
            basis.normalized = normalized;
            let source = DesignRows {
                basis: &basis,
                features: x.view(),
                targets: y.view(),
                offsets: &[0.25, -3.0],
                weights: Some(&weights),
            };
            let mut by_rows = Matrix::zeros(70, source.columns());
            source.fill(13, by_rows.view_mut()).unwrap();
            let mut by_columns = vec![0.0; 70 * source.columns()];
            source.fill_columns(13..83, &mut by_columns).unwrap();
            assert_eq!(by_rows.transposed().as_slice(), by_columns);
        }
    }
}
