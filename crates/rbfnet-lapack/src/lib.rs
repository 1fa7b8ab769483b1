//! rbfnet's backend on [ndarray-linalg](https://docs.rs/ndarray-linalg) and the system's OpenBLAS.
//!
//! OpenBLAS has threads of its own (`OPENBLAS_NUM_THREADS`), so results may differ in their last
//! bits with the thread count.

use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView2, ArrayViewMut2, ShapeBuilder};
use ndarray_linalg::{CholeskyInto, Eigh, JobSvd, Lapack as _, MatrixLayout, SVDDC, UPLO};
use rbfnet_core::{
    Backend, EigenFactors, Error, LuFactors, Matrix, MatrixView, MatrixViewMut, Result, SvdFactors,
};

const FITS: &str = "a view's shape fits its storage";

/// The LAPACK backend.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Lapack;

impl Backend for Lapack {
    fn name(&self) -> &str {
        "lapack"
    }

    fn multiply_add(&self, out: MatrixViewMut, factor: f64, left: MatrixView, right: MatrixView) {
        let shape = (out.rows(), out.columns());
        let (data, stride) = out.into_storage();
        let mut out = ArrayViewMut2::from_shape(shape.strides((stride, 1)), data).expect(FITS);
        general_mat_mul(factor, &borrow(left), &borrow(right), 1.0, &mut out);
    }

    fn cholesky(&self, symmetric: Matrix) -> Result<Matrix> {
        let size = symmetric.rows();
        let array = Array2::from_shape_vec((size, size), symmetric.into_vec()).expect(FITS);
        let lower = array.cholesky_into(UPLO::Lower).map_err(|_| Error::NotPositiveDefinite)?;
        Ok(copy(lower.view()))
    }

    fn lu(&self, mut square: Matrix) -> Result<LuFactors> {
        let size = square.rows();
        square.transpose_square();
        let layout = MatrixLayout::F { col: size as i32, lda: size as i32 };
        let swaps =
            f64::lu(layout, square.as_mut_slice()).map_err(self.failed("LU factorization"))?;
        square.transpose_square();
        let mut order: Vec<usize> = (0..size).collect();
        swaps.iter().enumerate().for_each(|(row, &other)| order.swap(row, other as usize - 1));
        Ok(LuFactors::new(square, order))
    }

    /// Divide and conquer: the plain `svd` is thirty times slower at a thousand columns.
    fn svd(&self, square: &Matrix) -> Result<SvdFactors> {
        match borrow(square.view()).svddc(JobSvd::All).map_err(self.failed("SVD"))? {
            (Some(u), values, Some(vt)) => {
                Ok(SvdFactors::new(copy(u.t()), values.to_vec(), copy(vt.view())))
            }
            _ => Err(self.failed("SVD")("it gave no singular vectors")),
        }
    }

    fn symmetric_eigen(&self, symmetric: &Matrix) -> Result<EigenFactors> {
        let (values, vectors) = borrow(symmetric.view())
            .eigh(UPLO::Lower)
            .map_err(self.failed("eigendecomposition"))?;
        Ok(EigenFactors::new(values.to_vec(), copy(vectors.t())))
    }
}

impl Lapack {
    fn failed<E: ToString>(&self, what: &'static str) -> impl Fn(E) -> Error {
        move |error| Error::Factorization {
            what,
            backend: self.name().into(),
            reason: error.to_string(),
        }
    }
}

fn borrow(view: MatrixView<'_>) -> ArrayView2<'_, f64> {
    let (data, stride) = view.storage();
    let strides = if view.is_row_major() { (stride, 1) } else { (1, stride) };
    ArrayView2::from_shape((view.rows(), view.columns()).strides(strides), data).expect(FITS)
}

fn copy(array: ArrayView2<f64>) -> Matrix {
    Matrix::from_fn(array.nrows(), array.ncols(), |i, j| array[(i, j)])
}
