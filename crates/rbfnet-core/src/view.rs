//! Borrowed matrices.

use std::ops::Range;

use crate::matrix::TRANSPOSE_TILE;
use crate::{Error, Matrix, Result, reduce_ranges, vector};

/// Entries that one thread checks at a time.
const TASK_ENTRIES: usize = 1 << 17;

/// A borrowed matrix, stored by rows or by columns.
///
/// Functions take `impl Into<MatrixView>`: a `&Matrix`, a slice of rows such as `&[[f64; 3]]`, or
/// a slice of numbers, which is one column.
#[derive(Debug, Clone, Copy)]
pub struct MatrixView<'a> {
    data: &'a [f64],
    rows: usize,
    columns: usize,
    stride: usize,
    row_major: bool,
}

impl<'a> MatrixView<'a> {
    #[doc(hidden)]
    #[inline]
    pub fn new(data: &'a [f64], rows: usize, columns: usize) -> Self {
        Self { data, rows, columns, stride: columns, row_major: true }
    }

    /// Views entries listed row by row.
    pub fn from_row_major(data: &'a [f64], rows: usize, columns: usize) -> Result<Self> {
        Error::check_shape("matrix entries", rows.saturating_mul(columns), data.len())?;
        Ok(Self::new(data, rows, columns))
    }

    /// Views entries listed column by column.
    pub fn from_column_major(data: &'a [f64], rows: usize, columns: usize) -> Result<Self> {
        Self::from_row_major(data, columns, rows).map(Self::t)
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

    /// One entry. Panics if it is out of range.
    #[inline]
    pub fn get(&self, row: usize, column: usize) -> f64 {
        assert!(row < self.rows && column < self.columns, "matrix index out of range");
        self.data[self.offset(row, column)]
    }

    /// The transpose, without a copy.
    #[inline]
    pub fn t(self) -> Self {
        Self { rows: self.columns, columns: self.rows, row_major: !self.row_major, ..self }
    }

    /// An owned copy.
    pub fn to_matrix(self) -> Matrix {
        let mut copy = Matrix::zeros(self.rows, self.columns);
        copy.view_mut().copy_from(self);
        copy
    }

    /// Whether the entries of a row are adjacent. Otherwise those of a column are.
    pub fn is_row_major(&self) -> bool {
        self.row_major
    }

    /// The storage from the first entry on, and the step in it from one row to the next, or from
    /// one column to the next unless [`is_row_major`](Self::is_row_major). For backends.
    pub fn storage(&self) -> (&'a [f64], usize) {
        (self.data, self.stride)
    }

    #[inline]
    fn offset(&self, row: usize, column: usize) -> usize {
        if self.row_major { row * self.stride + column } else { column * self.stride + row }
    }
}

/// For the other crates of rbfnet.
#[doc(hidden)]
impl MatrixView<'_> {
    #[inline]
    pub fn block(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        assert!(rows.end <= self.rows && columns.end <= self.columns, "block out of range");
        let start = self.offset(rows.start, columns.start).min(self.data.len());
        Self { data: &self.data[start..], rows: rows.len(), columns: columns.len(), ..self }
    }

    #[inline]
    pub fn row_range(self, rows: Range<usize>) -> Self {
        self.block(rows, 0..self.columns)
    }

    /// The entries of one column, from the top.
    #[inline]
    pub fn column(self, column: usize) -> impl Iterator<Item = f64> {
        let (data, step) = (self.data, self.offset(1, 0));
        let first = self.offset(0, column);
        (0..self.rows).map(move |row| data[first + row * step])
    }

    #[inline]
    fn copy_row(&self, row: usize, out: &mut [f64]) {
        if self.row_major && self.columns > 0 {
            out.copy_from_slice(&self.data[row * self.stride..][..self.columns]);
        } else {
            out.iter_mut().enumerate().for_each(|(j, entry)| *entry = self.get(row, j));
        }
    }

    pub fn select_rows(&self, rows: &[usize]) -> Matrix {
        let mut selected = Matrix::zeros(rows.len(), self.columns);
        // A call to copy a few numbers costs more than they do.
        if self.row_major && (1..=4).contains(&self.columns) {
            for column in 0..self.columns {
                let entries = selected.as_mut_slice().iter_mut().skip(column).step_by(self.columns);
                entries.zip(rows).for_each(|(entry, &row)| *entry = self.get(row, column));
            }
            return selected;
        }
        for (to, &from) in rows.iter().enumerate() {
            self.copy_row(from, selected.row_mut(to));
        }
        selected
    }

    /// Fails with the place of the first NaN or infinity.
    pub fn check_finite(&self, what: &'static str) -> Result<()> {
        // From the first entry to the last; what lies between rows is only a false alarm.
        let end = self.offset(self.rows.max(1) - 1, self.columns.max(1) - 1) + 1;
        let span = &self.data[..end.min(self.data.len())];
        let is_finite = |part: Range<usize>| vector::max_abs(&span[part]).is_finite();
        if reduce_ranges(0..span.len(), TASK_ENTRIES, &is_finite, &|a, b| a && b) {
            return Ok(());
        }
        let mut places = (0..self.rows).flat_map(|i| (0..self.columns).map(move |j| (i, j)));
        places.find(|&(i, j)| !self.get(i, j).is_finite()).map_or(Ok(()), |(row, column)| {
            Err(Error::NotFinite { what, row, column, value: self.get(row, column) })
        })
    }
}

impl<'a> From<&'a Matrix> for MatrixView<'a> {
    fn from(matrix: &'a Matrix) -> Self {
        matrix.view()
    }
}

impl<'a> From<&'a [f64]> for MatrixView<'a> {
    fn from(column: &'a [f64]) -> Self {
        Self::new(column, column.len(), 1)
    }
}

impl<'a> From<&'a Vec<f64>> for MatrixView<'a> {
    fn from(column: &'a Vec<f64>) -> Self {
        column.as_slice().into()
    }
}

impl<'a, const ROWS: usize> From<&'a [f64; ROWS]> for MatrixView<'a> {
    fn from(column: &'a [f64; ROWS]) -> Self {
        column.as_slice().into()
    }
}

impl<'a, const COLUMNS: usize> From<&'a [[f64; COLUMNS]]> for MatrixView<'a> {
    fn from(rows: &'a [[f64; COLUMNS]]) -> Self {
        Self::new(rows.as_flattened(), rows.len(), COLUMNS)
    }
}

impl<'a, const COLUMNS: usize> From<&'a Vec<[f64; COLUMNS]>> for MatrixView<'a> {
    fn from(rows: &'a Vec<[f64; COLUMNS]>) -> Self {
        rows.as_slice().into()
    }
}

impl<'a, const ROWS: usize, const COLUMNS: usize> From<&'a [[f64; COLUMNS]; ROWS]>
    for MatrixView<'a>
{
    fn from(rows: &'a [[f64; COLUMNS]; ROWS]) -> Self {
        rows.as_slice().into()
    }
}

/// A borrowed matrix that can be changed, stored by rows. A [`Backend`](crate::Backend) writes its
/// products into one.
#[derive(Debug)]
pub struct MatrixViewMut<'a> {
    data: &'a mut [f64],
    rows: usize,
    columns: usize,
    stride: usize,
}

impl<'a> MatrixViewMut<'a> {
    #[inline]
    #[doc(hidden)]
    pub fn new(data: &'a mut [f64], rows: usize, columns: usize) -> Self {
        Self { data, rows, columns, stride: columns }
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

    /// One row, to change.
    #[inline]
    pub fn row_mut(&mut self, row: usize) -> &mut [f64] {
        let start = (row * self.stride).min(self.data.len());
        &mut self.data[start..][..self.columns]
    }

    /// The storage from the first entry on, and the step in it from one row to the next. What lies
    /// between the rows belongs to others.
    pub fn into_storage(self) -> (&'a mut [f64], usize) {
        (self.data, self.stride)
    }
}

/// For the other crates of rbfnet.
#[doc(hidden)]
impl MatrixViewMut<'_> {
    pub fn view(&self) -> MatrixView<'_> {
        MatrixView { stride: self.stride, ..MatrixView::new(self.data, self.rows, self.columns) }
    }

    pub fn reborrow(&mut self) -> MatrixViewMut<'_> {
        MatrixViewMut { data: self.data, ..*self }
    }

    pub fn into_block(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        assert!(rows.end <= self.rows && columns.end <= self.columns, "block out of range");
        let start = (rows.start * self.stride + columns.start).min(self.data.len());
        Self { data: &mut self.data[start..], rows: rows.len(), columns: columns.len(), ..self }
    }

    pub fn column_range(&mut self, columns: Range<usize>) -> MatrixViewMut<'_> {
        let rows = 0..self.rows;
        self.reborrow().into_block(rows, columns)
    }

    /// The first `rows` rows, and the rest.
    pub fn split_rows(self, rows: usize) -> (Self, Self) {
        let (top, bottom) = self.data.split_at_mut((rows * self.stride).min(self.data.len()));
        (Self { data: top, rows, ..self }, Self { data: bottom, rows: self.rows - rows, ..self })
    }

    /// Bands of at most `height` rows, each with the rows it covers.
    pub fn into_bands(mut self, height: usize) -> Vec<(Range<usize>, Self)> {
        let mut bands = Vec::with_capacity(self.rows.div_ceil(height));
        for start in (0..self.rows).step_by(height) {
            let rows = height.min(self.rows);
            let (band, rest) = self.split_rows(rows);
            bands.push((start..start + rows, band));
            self = rest;
        }
        bands
    }

    pub fn copy_from(&mut self, source: MatrixView) {
        assert_eq!((self.rows, self.columns), (source.rows, source.columns));
        if source.row_major {
            return (0..self.rows).for_each(|row| source.copy_row(row, self.row_mut(row)));
        }
        for left in (0..self.columns).step_by(TRANSPOSE_TILE) {
            let right = self.columns.min(left + TRANSPOSE_TILE);
            for row in 0..self.rows {
                let column = source.data[left * source.stride + row..].iter();
                let entries = self.row_mut(row)[left..right].iter_mut();
                entries.zip(column.step_by(source.stride)).for_each(|(to, from)| *to = *from);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_storage_orders_show_the_same_matrix() {
        let by_columns = MatrixView::from_column_major(&[1., 4., 2., 5., 3., 6.], 2, 3).unwrap();
        assert_eq!(by_columns.to_matrix().as_slice(), [1., 2., 3., 4., 5., 6.]);
        assert_eq!(by_columns.block(1..2, 1..3).to_matrix().as_slice(), [5., 6.]);
    }

    #[test]
    fn the_first_value_that_is_not_finite_is_named() {
        let rows = [[1.0, 2.0], [3.0, f64::INFINITY], [f64::NAN, 0.0]];
        let error = MatrixView::from(&rows).check_finite("features").unwrap_err();
        assert_eq!(error.to_string(), "the features hold inf in row 2, column 2");
    }

    #[test]
    fn a_block_is_finite_whatever_lies_around_it() {
        let rows = [[1.0, f64::NAN], [3.0, 4.0], [f64::NAN, 0.0]];
        assert!(MatrixView::from(&rows).block(0..2, 0..1).check_finite("features").is_ok());
        assert!(MatrixView::from(&rows).block(1..3, 0..1).check_finite("features").is_err());
    }
}
