//! rbfnet's default backend, on [faer](https://docs.rs/faer): pure Rust, and fast.
//!
//! Everything runs on the calling thread, since faer's SVD and eigensolver round differently on
//! different numbers of threads.

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::linalg::lu::partial_pivoting::factor::{lu_in_place, lu_in_place_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::svd::{ComputeSvdVectors, SvdParams, svd, svd_scratch};
use faer::{Accum, MatMut, MatRef, Par, Spec};
use rbfnet_core::{
    Backend, EigenFactors, Error, LuFactors, Matrix, MatrixView, MatrixViewMut, Result, SvdFactors,
};

/// The faer backend.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Faer;

impl Backend for Faer {
    fn name(&self) -> &str {
        "faer"
    }

    fn multiply_add(&self, out: MatrixViewMut, factor: f64, left: MatrixView, right: MatrixView) {
        let out = transposed_mut(out).transpose_mut();
        matmul(out, Accum::Add, borrow(left), borrow(right), factor, Par::Seq);
    }

    fn multiply_add_lower(
        &self,
        out: MatrixViewMut,
        factor: f64,
        left: MatrixView,
        right: MatrixView,
    ) {
        use BlockStructure::{Rectangular, TriangularLower};
        triangular::matmul(
            transposed_mut(out).transpose_mut(),
            TriangularLower,
            Accum::Add,
            borrow(left),
            Rectangular,
            borrow(right),
            Rectangular,
            factor,
            Par::Seq,
        );
    }

    fn cholesky(&self, mut symmetric: Matrix) -> Result<Matrix> {
        let needs = cholesky_in_place_scratch::<f64>(symmetric.rows(), Par::Seq, Spec::default());
        cholesky_in_place(
            transposed_mut(symmetric.view_mut()),
            Default::default(),
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(needs)),
            Spec::default(),
        )
        .map_err(|_| Error::NotPositiveDefinite)?;
        symmetric.transpose_square();
        Ok(symmetric)
    }

    fn lu(&self, mut square: Matrix) -> Result<LuFactors> {
        let size = square.rows();
        let (mut order, mut inverse) = (vec![0_usize; size], vec![0_usize; size]);
        let needs = lu_in_place_scratch::<usize, f64>(size, size, Par::Seq, Spec::default());
        square.transpose_square();
        lu_in_place(
            transposed_mut(square.view_mut()),
            &mut order,
            &mut inverse,
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(needs)),
            Spec::default(),
        );
        square.transpose_square();
        Ok(LuFactors::new(square, order))
    }

    fn svd(&self, square: &Matrix) -> Result<SvdFactors> {
        let size = square.rows();
        // Divide and conquer returns wrong factors for some narrow kernels, so it is turned off.
        let mut params = Spec::<SvdParams, f64>::default();
        params.recursion_threshold = 1 << 30;
        let full = ComputeSvdVectors::Full;
        let needs = svd_scratch::<f64>(size, size, full, full, Par::Seq, params);
        let (mut left, mut right) = (Matrix::zeros(size, size), Matrix::zeros(size, size));
        let mut values = Diag::<f64>::zeros(size);
        svd(
            borrow(square.view()),
            values.as_mut(),
            Some(transposed_mut(left.view_mut())),
            Some(transposed_mut(right.view_mut())),
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(needs)),
            params,
        )
        .map_err(|_| Error::no_convergence("SVD", self))?;
        Ok(SvdFactors::new(left, values.column_vector().iter().copied().collect(), right))
    }

    fn symmetric_eigen(&self, symmetric: &Matrix) -> Result<EigenFactors> {
        let size = symmetric.rows();
        let wanted = ComputeEigenvectors::Yes;
        let needs = self_adjoint_evd_scratch::<f64>(size, wanted, Par::Seq, Spec::default());
        let mut vectors = Matrix::zeros(size, size);
        let mut values = Diag::<f64>::zeros(size);
        self_adjoint_evd(
            borrow(symmetric.view().t()),
            values.as_mut(),
            Some(transposed_mut(vectors.view_mut())),
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(needs)),
            Spec::default(),
        )
        .map_err(|_| Error::no_convergence("eigendecomposition", self))?;
        Ok(EigenFactors::new(values.column_vector().iter().copied().collect(), vectors))
    }
}

fn borrow(view: MatrixView<'_>) -> MatRef<'_, f64> {
    if view.is_row_major() {
        return borrow(view.t()).transpose();
    }
    let (data, stride) = view.storage();
    MatRef::from_column_major_slice_with_stride(data, view.rows(), view.columns(), stride)
}

/// Our rows as faer's columns, which is the layout that its factorizations are tuned for.
fn transposed_mut(view: MatrixViewMut<'_>) -> MatMut<'_, f64> {
    let (rows, columns) = (view.columns(), view.rows());
    let (data, stride) = view.into_storage();
    MatMut::from_column_major_slice_with_stride_mut(data, rows, columns, stride)
}
