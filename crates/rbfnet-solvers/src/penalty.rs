//! The penalty on the weights, and how it enters a summary.

use rbfnet_core::{Error, Matrix, Monitor, Result, vector};

use crate::{Algebra, Form, PivotedQr, Summary};

/// A kernel matrix is known to about this share of its norm. Adding as much to its diagonal makes
/// directions lost in rounding count as barely penalized. Were they cut off as having no penalty,
/// they would fit noise with huge weights, however large the ridge.
const JITTER: f64 = 4.0 * f64::EPSILON;
/// Tail terms count as dependent at the centers when no more than this share of one is left.
const DEPENDENT_TAIL: f64 = 1e-12;

/// `w'w`, or `w'Kw` with or without the side condition `C'w = 0`.
#[doc(hidden)]
#[derive(Debug, Clone, Default)]
pub struct Penalty {
    /// `K`, in the coordinates that the side condition leaves. `None` is the identity.
    matrix: Option<Matrix>,
    /// The QR factorization of `C`.
    side_condition: Option<PivotedQr>,
}

impl Penalty {
    /// `w'Kw`, with `w` held orthogonal to the columns of `tail` if that is given.
    pub fn kernel(mut matrix: Matrix, tail: Option<&Matrix>) -> Result<Self> {
        let jitter = JITTER * Self::norm(&matrix);
        matrix.add_to_diagonal(|_| jitter);
        let side_condition = tail.map(factorize_tail).transpose()?;
        if let Some(condition) = &side_condition {
            condition.rotate_symmetric(&mut matrix);
            let free = condition.rank()..matrix.rows();
            matrix = matrix.into_block(free.clone(), free);
        }
        Ok(Self { matrix: Some(matrix), side_condition })
    }

    /// A positive bound on the eigenvalues of a symmetric matrix.
    pub fn norm(matrix: &Matrix) -> f64 {
        let row_sums = matrix.iter_rows().map(|row| row.iter().map(|entry| entry.abs()).sum());
        row_sums.fold(f64::MIN_POSITIVE.sqrt(), f64::max)
    }

    /// The number of directions that the side condition fixes.
    pub fn fixed(&self) -> usize {
        self.side_condition.as_ref().map_or(0, PivotedQr::rank)
    }

    /// Each row of `rows`, which starts with the penalized columns, in the free coordinates.
    fn reduce_rows(&self, mut rows: Matrix) -> Matrix {
        if let Some(condition) = &self.side_condition {
            condition.rotate_rows(&mut rows);
        }
        let (all, free) = (0..rows.rows(), self.fixed()..rows.columns());
        rows.into_block(all, free)
    }

    /// The weights, a column for each target, that these free coordinates stand for.
    pub fn expand(&self, free: Matrix) -> Matrix {
        match &self.side_condition {
            Some(condition) => condition
                .unrotate_columns(&Matrix::zeros(self.fixed(), free.columns()).stacked(&free)),
            None => free,
        }
    }

    /// As [`expand`](Self::expand), for vectors that are rows.
    pub fn expand_rows(&self, free: Matrix) -> Matrix {
        let Some(condition) = &self.side_condition else { return free };
        let mut rows = Matrix::zeros(free.rows(), self.fixed()).beside(&free);
        condition.unrotate_rows(&mut rows);
        rows
    }

    /// A summary in the free coordinates.
    pub fn reduce(&self, summary: &Summary, algebra: &Algebra) -> Summary {
        if self.fixed() == 0 {
            return summary.clone();
        }
        let rows = self.reduce_rows(summary.matrix.clone());
        let mut reduced = Summary::empty(summary.form, rows.columns());
        match summary.form {
            Form::Gram => reduced.matrix = self.reduce_rows(rows.transposed()),
            Form::Triangular => algebra.fold_rows(&mut reduced.matrix, rows.view()),
        }
        reduced
    }

    /// Adds `ridge` times the penalty to the first `size` columns of a reduced summary.
    pub(crate) fn add_to(
        &self,
        summary: &mut Summary,
        size: usize,
        ridge: f64,
        algebra: &Algebra,
    ) -> Result<()> {
        match (summary.form, &self.matrix) {
            (Form::Gram, None) => {
                summary.matrix.add_to_diagonal(|j| if j < size { ridge } else { 0.0 })
            }
            (Form::Gram, Some(matrix)) => {
                for (j, row) in matrix.iter_rows().enumerate() {
                    vector::add_scaled(&mut summary.matrix.row_mut(j)[..size], ridge, row);
                }
            }
            (Form::Triangular, _) => {
                let others = Matrix::zeros(summary.matrix.rows() - size, size);
                let mut columns = self.root(size, algebra)?.stacked(&others);
                columns.scale(ridge.sqrt());
                algebra.fold_rows(&mut summary.matrix, columns.view().t());
            }
        }
        Ok(())
    }

    /// The lower triangular `L` whose `L L'` is the penalty's matrix, in `size` free coordinates.
    pub fn root(&self, size: usize, algebra: &Algebra) -> Result<Matrix> {
        let Some(matrix) = &self.matrix else { return Ok(Matrix::identity(size)) };
        algebra.cholesky(matrix.clone()).map_err(|error| match error {
            Error::NotPositiveDefinite => Error::invalid(
                "penalty",
                "the kernel is not positive definite on these centers; use the weights penalty",
            ),
            other => other,
        })
    }

    /// The penalty's matrix in the free coordinates, unless it is the identity.
    pub fn matrix(&self) -> Option<&Matrix> {
        self.matrix.as_ref()
    }
}

/// The QR factorization of the independent columns of a tail.
pub(crate) fn factorize_tail(tail: &Matrix) -> Result<PivotedQr> {
    let negligible = DEPENDENT_TAIL * vector::norm(tail.as_slice());
    PivotedQr::new(tail.transposed(), negligible, &Monitor::default())
}
