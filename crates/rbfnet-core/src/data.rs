//! Values as a user has them.
//!
//! [`Data`] converts from anything that makes a [`MatrixView`], and also from slices of [`Column`]s.
//! Rust allows both only in the crate of `MatrixView`, so these two types are not in `rbfnet-data`.

use crate::{Column, Error, MatrixView, Result};

/// Features or targets: a matrix of numbers, whose columns go by position, or [`Column`]s, which go
/// by name and may hold text.
///
/// Functions take `impl Into<Data>`: anything that makes a [`MatrixView`], or a slice of columns.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Data<'a> {
    /// Numbers without names.
    Matrix(MatrixView<'a>),
    /// Named columns.
    Columns(&'a [Column]),
}

impl<'a> Data<'a> {
    /// The number of rows, or an error if the columns disagree.
    pub fn rows(&self) -> Result<usize> {
        match self {
            Self::Matrix(matrix) => Ok(matrix.rows()),
            Self::Columns(columns) => {
                let rows = columns.first().map_or(0, Column::rows);
                let check = |column: &Column| {
                    Error::check_shape("rows in each column", rows, column.rows())
                };
                columns.iter().try_for_each(check).map(|()| rows)
            }
        }
    }

    #[doc(hidden)]
    pub fn cases(self) -> DataCases<'a> {
        match self {
            Self::Matrix(matrix) => DataCases::Matrix(matrix),
            Self::Columns(columns) => DataCases::Columns(columns),
        }
    }
}

/// [`Data`] as the other crates of rbfnet match on it, which the compiler then checks for every case.
#[doc(hidden)]
pub enum DataCases<'a> {
    Matrix(MatrixView<'a>),
    Columns(&'a [Column]),
}

impl<'a, T: Into<MatrixView<'a>>> From<T> for Data<'a> {
    fn from(matrix: T) -> Self {
        Self::Matrix(matrix.into())
    }
}

impl<'a> From<&'a [Column]> for Data<'a> {
    fn from(columns: &'a [Column]) -> Self {
        Self::Columns(columns)
    }
}

impl<'a> From<&'a Vec<Column>> for Data<'a> {
    fn from(columns: &'a Vec<Column>) -> Self {
        Self::Columns(columns)
    }
}

impl<'a, const COUNT: usize> From<&'a [Column; COUNT]> for Data<'a> {
    fn from(columns: &'a [Column; COUNT]) -> Self {
        Self::Columns(columns)
    }
}
