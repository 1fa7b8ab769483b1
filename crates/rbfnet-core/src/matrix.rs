//! The owned matrix.

use std::ops::{Index, IndexMut, Range};

use crate::{Error, MatrixView, MatrixViewMut, Result, vector};

/// Side of the squares that are transposed at a time: two of them fit the first-level cache.
pub(crate) const TRANSPOSE_TILE: usize = 16;

/// A dense matrix of `f64`, stored row by row.
///
/// As with slices, an index out of range panics.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Matrix {
    rows: usize,
    columns: usize,
    data: Vec<f64>,
}

impl Matrix {
    /// A matrix of zeros.
    pub fn zeros(rows: usize, columns: usize) -> Self {
        Self { rows, columns, data: vec![0.0; rows * columns] }
    }

    /// The identity matrix.
    pub fn identity(size: usize) -> Self {
        Self::from_fn(size, size, |i, j| f64::from(i == j))
    }

    /// The matrix whose entries are `entry(row, column)`, asked for row by row.
    pub fn from_fn(
        rows: usize,
        columns: usize,
        mut entry: impl FnMut(usize, usize) -> f64,
    ) -> Self {
        let mut data = Vec::with_capacity(rows * columns);
        for i in 0..rows {
            data.extend((0..columns).map(|j| entry(i, j)));
        }
        Self { rows, columns, data }
    }

    /// Takes over `data`, which lists the entries row by row.
    pub fn from_vec(rows: usize, columns: usize, data: Vec<f64>) -> Result<Self> {
        Error::check_shape("matrix entries", rows.saturating_mul(columns), data.len())?;
        Ok(Self { rows, columns, data })
    }

    /// Copies rows, which must be equally long.
    pub fn from_rows(rows: &[impl AsRef<[f64]>]) -> Result<Self> {
        let columns = rows.first().map_or(0, |row| row.as_ref().len());
        for row in rows {
            Error::check_shape("entries in each row", columns, row.as_ref().len())?;
        }
        Ok(Self::from_fn(rows.len(), columns, |i, j| rows[i].as_ref()[j]))
    }

    /// The number of rows.
    #[inline]
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    #[inline]
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// One row.
    #[inline]
    pub fn row(&self, row: usize) -> &[f64] {
        &self.data[row * self.columns..][..self.columns]
    }

    /// One row, to change.
    #[inline]
    pub fn row_mut(&mut self, row: usize) -> &mut [f64] {
        &mut self.data[row * self.columns..][..self.columns]
    }

    /// The rows in order.
    pub fn iter_rows(&self) -> impl ExactSizeIterator<Item = &[f64]> {
        (0..self.rows).map(|row| self.row(row))
    }

    /// A copy of one column.
    pub fn column(&self, column: usize) -> Vec<f64> {
        self.iter_rows().map(|row| row[column]).collect()
    }

    /// All entries, row by row.
    pub fn as_slice(&self) -> &[f64] {
        &self.data
    }

    /// All entries, row by row, to change.
    pub fn as_mut_slice(&mut self) -> &mut [f64] {
        &mut self.data
    }

    /// Gives up the entries, row by row.
    pub fn into_vec(self) -> Vec<f64> {
        self.data
    }

    /// Borrows the matrix.
    #[inline]
    pub fn view(&self) -> MatrixView<'_> {
        MatrixView::new(&self.data, self.rows, self.columns)
    }

    /// Borrows the matrix, to change.
    #[inline]
    pub fn view_mut(&mut self) -> MatrixViewMut<'_> {
        MatrixViewMut::new(&mut self.data, self.rows, self.columns)
    }

    /// A transposed copy.
    pub fn transposed(&self) -> Self {
        self.view().t().to_matrix()
    }
}

/// For the other crates of rbfnet.
#[doc(hidden)]
impl Matrix {
    pub fn to_rows(&self) -> Vec<Vec<f64>> {
        self.iter_rows().map(<[f64]>::to_vec).collect()
    }

    pub fn block(&self, rows: Range<usize>, columns: Range<usize>) -> MatrixView<'_> {
        self.view().block(rows, columns)
    }

    pub fn block_mut(&mut self, rows: Range<usize>, columns: Range<usize>) -> MatrixViewMut<'_> {
        self.view_mut().into_block(rows, columns)
    }

    pub fn select_rows(&self, rows: &[usize]) -> Self {
        self.view().select_rows(rows)
    }

    /// A matrix of `total` rows: these at `places`, and zeros elsewhere.
    pub fn scatter_rows(&self, places: &[usize], total: usize) -> Self {
        let mut scattered = Self::zeros(total, self.columns);
        for (row, &place) in self.iter_rows().zip(places) {
            scattered.row_mut(place).copy_from_slice(row);
        }
        scattered
    }

    /// The largest size of an entry; NaN if there is one.
    pub fn max_abs(&self) -> f64 {
        vector::max_abs(&self.data)
    }

    pub fn is_finite(&self) -> bool {
        self.max_abs().is_finite()
    }

    /// Adds `factor * other`.
    pub fn add_scaled(&mut self, factor: f64, other: &Self) {
        vector::add_scaled(&mut self.data, factor, &other.data);
    }

    pub fn scale(&mut self, factor: f64) {
        vector::scale(&mut self.data, factor);
    }

    pub fn scale_rows(&mut self, factors: &[f64]) {
        for (row, &factor) in factors.iter().enumerate() {
            vector::scale(self.row_mut(row), factor);
        }
    }

    pub fn scale_columns(&mut self, factors: &[f64]) {
        for row in 0..self.rows {
            self.row_mut(row).iter_mut().zip(factors).for_each(|(entry, factor)| *entry *= factor);
        }
    }

    pub fn add_to_diagonal(&mut self, addend: impl Fn(usize) -> f64) {
        (0..self.rows.min(self.columns)).for_each(|i| self[(i, i)] += addend(i));
    }

    /// The sum of squares of each column.
    pub fn column_squares(&self) -> Vec<f64> {
        let mut sums = vec![0.0; self.columns];
        for row in self.iter_rows() {
            sums.iter_mut().zip(row).for_each(|(sum, entry)| *sum += entry * entry);
        }
        sums
    }

    /// Shrinks to a block, with no second allocation.
    pub fn into_block(mut self, rows: Range<usize>, columns: Range<usize>) -> Self {
        if (rows.len(), columns.len()) == (self.rows, self.columns) {
            return self;
        }
        for (to, from) in rows.clone().enumerate() {
            let start = from * self.columns;
            self.data.copy_within(start + columns.start..start + columns.end, to * columns.len());
        }
        self.data.truncate(rows.len() * columns.len());
        Self { rows: rows.len(), columns: columns.len(), data: self.data }
    }

    /// This matrix with `below` under it.
    pub fn stacked(mut self, below: &Self) -> Self {
        assert!(self.rows == 0 || self.columns == below.columns);
        self.columns = below.columns;
        self.data.extend_from_slice(&below.data);
        self.rows += below.rows;
        self
    }

    /// This matrix with `right` beside it.
    pub fn beside(&self, right: &Self) -> Self {
        let mut data = Vec::with_capacity(self.data.len() + right.data.len());
        for (left, right) in self.iter_rows().zip(right.iter_rows()) {
            data.extend_from_slice(left);
            data.extend_from_slice(right);
        }
        Self { rows: self.rows, columns: self.columns + right.columns, data }
    }

    /// Transposes a square matrix in place.
    pub fn transpose_square(&mut self) {
        self.for_each_mirrored_pair(|data, lower, upper| data.swap(lower, upper));
    }

    /// Makes a square matrix symmetric from its lower triangle.
    pub fn mirror_lower(&mut self) {
        self.for_each_mirrored_pair(|data, lower, upper| data[upper] = data[lower]);
    }

    fn for_each_mirrored_pair(&mut self, visit: impl Fn(&mut [f64], usize, usize)) {
        let size = self.rows;
        for top in (0..size).step_by(TRANSPOSE_TILE) {
            for left in (0..=top).step_by(TRANSPOSE_TILE) {
                for i in top..size.min(top + TRANSPOSE_TILE) {
                    for j in left..i.min(left + TRANSPOSE_TILE) {
                        visit(&mut self.data, i * size + j, j * size + i);
                    }
                }
            }
        }
    }
}

impl Index<(usize, usize)> for Matrix {
    type Output = f64;

    #[inline]
    fn index(&self, (row, column): (usize, usize)) -> &f64 {
        &self.row(row)[column]
    }
}

impl IndexMut<(usize, usize)> for Matrix {
    #[inline]
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut f64 {
        &mut self.row_mut(row)[column]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbered(rows: usize, columns: usize) -> Matrix {
        Matrix::from_fn(rows, columns, |i, j| (100 * i + j) as f64)
    }

    #[test]
    fn transposing_swaps_the_indices_across_tile_edges() {
        let expected = Matrix::from_fn(37, 37, |i, j| (100 * j + i) as f64);
        let mut square = numbered(37, 37);
        assert_eq!(square.transposed(), expected);
        square.transpose_square();
        assert_eq!(square, expected);
    }

    #[test]
    fn shrinking_in_place_keeps_the_block() {
        assert_eq!(numbered(4, 5).into_block(2..4, 1..3).as_slice(), [201., 202., 301., 302.]);
    }

    #[test]
    fn ragged_or_miscounted_entries_are_refused() {
        assert!(Matrix::from_rows(&[vec![1.0, 2.0], vec![3.0]]).is_err());
        assert!(Matrix::from_vec(usize::MAX, 2, vec![0.0; 4]).is_err());
    }
}
