//! rbfnet's backend on [nalgebra](https://docs.rs/nalgebra): pure Rust, and quick to compile.

mod polish;

use nalgebra::{DMatrix, DVector};
use rbfnet_core::{
    Backend, EigenFactors, Error, LuFactors, Matrix, MatrixView, MatrixViewMut, Result, SvdFactors,
    vector,
};

/// The iterations normally take two or three sweeps a value, and are unbounded by default.
const SWEEPS_PER_VALUE: usize = 60;

/// The nalgebra backend.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Nalgebra;

impl Backend for Nalgebra {
    fn name(&self) -> &str {
        "nalgebra"
    }

    fn multiply_add(
        &self,
        mut out: MatrixViewMut,
        factor: f64,
        left: MatrixView,
        right: MatrixView,
    ) {
        let transposed = copy(right.t()) * copy(left.t());
        for (row, product) in transposed.as_slice().chunks_exact(out.columns()).enumerate() {
            vector::add_scaled(out.row_mut(row), factor, product);
        }
    }

    fn cholesky(&self, symmetric: Matrix) -> Result<Matrix> {
        let factor = copy(symmetric.view()).cholesky().ok_or(Error::NotPositiveDefinite)?;
        columns_as_rows(factor.unpack().transpose())
    }

    fn lu(&self, square: Matrix) -> Result<LuFactors> {
        let size = square.rows();
        let (permutation, lower, upper) = copy(square.view()).lu().unpack();
        let mut order = DVector::from_iterator(size, 0..size);
        permutation.permute_rows(&mut order);
        let entry = |i, j| if j < i { lower[(i, j)] } else { upper[(i, j)] };
        Ok(LuFactors::new(Matrix::from_fn(size, size, entry), order.data.into()))
    }

    fn svd(&self, square: &Matrix) -> Result<SvdFactors> {
        let sweeps = SWEEPS_PER_VALUE * square.rows();
        let matrix = copy(square.view());
        // Unordered, because the sorting panics on NaN.
        let svd = matrix.clone().try_svd_unordered(true, true, f64::EPSILON, sweeps);
        let vectors = svd.and_then(|svd| Some((svd.u?, svd.v_t?.transpose())));
        let (mut u, mut v) = vectors.ok_or_else(|| Error::no_convergence("SVD", self))?;
        let values = polish::polish(&matrix, &mut u, &mut v);
        Ok(SvdFactors::new(columns_as_rows(u)?, values, columns_as_rows(v)?))
    }

    fn symmetric_eigen(&self, symmetric: &Matrix) -> Result<EigenFactors> {
        let eigen = copy(symmetric.view())
            .try_symmetric_eigen(f64::EPSILON, SWEEPS_PER_VALUE * symmetric.rows())
            .ok_or_else(|| Error::no_convergence("eigendecomposition", self))?;
        Ok(EigenFactors::new(eigen.eigenvalues.data.into(), columns_as_rows(eigen.eigenvectors)?))
    }
}

fn copy(view: MatrixView) -> DMatrix<f64> {
    DMatrix::from_vec(view.rows(), view.columns(), view.t().to_matrix().into_vec())
}

fn columns_as_rows(matrix: DMatrix<f64>) -> Result<Matrix> {
    Matrix::from_vec(matrix.ncols(), matrix.nrows(), matrix.data.into())
}
