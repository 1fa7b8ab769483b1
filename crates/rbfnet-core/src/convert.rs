//! To and from other libraries' matrices, each behind a feature that names its version.

#[cfg(feature = "ndarray-0_17")]
mod with_ndarray {
    use ndarray::{Array1, Array2, ArrayView1, ArrayView2};

    use crate::{Error, Matrix, MatrixView, Result};

    /// Borrows an array that is contiguous by rows or by columns.
    impl<'a> TryFrom<ArrayView2<'a, f64>> for MatrixView<'a> {
        type Error = Error;

        fn try_from(array: ArrayView2<'a, f64>) -> Result<Self> {
            let (rows, columns) = array.dim();
            match (array.to_slice(), array.reversed_axes().to_slice()) {
                (Some(entries), _) => Self::from_row_major(entries, rows, columns),
                (_, Some(entries)) => Self::from_column_major(entries, rows, columns),
                _ => {
                    Err(Error::invalid("array", "it is not contiguous; copy it with Matrix::from"))
                }
            }
        }
    }

    /// Borrows a contiguous array as one column.
    impl<'a> TryFrom<ArrayView1<'a, f64>> for MatrixView<'a> {
        type Error = Error;

        fn try_from(array: ArrayView1<'a, f64>) -> Result<Self> {
            array.insert_axis(ndarray::Axis(1)).try_into()
        }
    }

    impl From<ArrayView2<'_, f64>> for Matrix {
        fn from(array: ArrayView2<f64>) -> Self {
            Self::from_fn(array.nrows(), array.ncols(), |i, j| array[(i, j)])
        }
    }

    impl From<Matrix> for Array2<f64> {
        fn from(matrix: Matrix) -> Self {
            let shape = (matrix.rows(), matrix.columns());
            let entries = Array1::from(matrix.into_vec());
            entries.into_shape_with_order(shape).expect("a matrix has rows times columns entries")
        }
    }
}

#[cfg(feature = "nalgebra-0_35")]
mod with_nalgebra {
    use nalgebra::{DMatrix, DVector};

    use crate::{Matrix, MatrixView};

    impl<'a> From<&'a DMatrix<f64>> for MatrixView<'a> {
        fn from(matrix: &'a DMatrix<f64>) -> Self {
            Self::new(matrix.as_slice(), matrix.ncols(), matrix.nrows()).t()
        }
    }

    impl<'a> From<&'a DVector<f64>> for MatrixView<'a> {
        fn from(column: &'a DVector<f64>) -> Self {
            column.as_slice().into()
        }
    }

    impl From<Matrix> for DMatrix<f64> {
        fn from(matrix: Matrix) -> Self {
            Self::from_row_slice(matrix.rows(), matrix.columns(), matrix.as_slice())
        }
    }
}

#[cfg(feature = "faer-0_24")]
mod with_faer {
    use faer::{Mat, MatRef};

    use crate::Matrix;

    /// Copies, since faer pads its columns with memory that may not be read.
    impl From<MatRef<'_, f64>> for Matrix {
        fn from(matrix: MatRef<f64>) -> Self {
            Self::from_fn(matrix.nrows(), matrix.ncols(), |i, j| matrix[(i, j)])
        }
    }

    impl From<Matrix> for Mat<f64> {
        fn from(matrix: Matrix) -> Self {
            Self::from_fn(matrix.rows(), matrix.columns(), |i, j| matrix[(i, j)])
        }
    }
}
