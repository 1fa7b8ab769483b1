//! Sites that alone determine a term of the tail, as the one row of a category does.
//!
//! Without such a site the fit has no such term, so the usual formula for its residual is zero over zero.

use rbfnet_core::{Matrix, MatrixView, Result, vector};
use rbfnet_design::{Polynomials, fold_terms};
use rbfnet_solvers::{Algebra, Triangle};

use super::factors::LEAST_FREEDOM;

/// Whether each of `some` among `all` points alone determines a term of the `tail`: its leverage is 1.
pub(super) fn are_alone(
    tail: &Polynomials,
    all: MatrixView,
    some: MatrixView,
    algebra: &Algebra,
) -> Result<Vec<bool>> {
    if tail.len() <= 1 {
        return Ok(vec![false; some.rows()]);
    }
    let mut triangle = Matrix::zeros(tail.len(), tail.len());
    fold_terms(&mut triangle, tail, all, algebra)?;
    let whitened =
        Triangle::upper(triangle.view()).t().solve(algebra, tail.matrix(some).transposed());
    Ok(whitened.column_squares().iter().map(|leverage| 1.0 - leverage < LEAST_FREEDOM).collect())
}

/// Gives the sites that `are_alone` the root mean square of the others' `residuals`, so that they change no
/// error. It is not a number if there are no others.
pub(super) fn count_as_typical(residuals: &mut Matrix, are_alone: &[bool]) {
    let (alone, others): (Vec<_>, Vec<_>) =
        (0..residuals.rows()).partition(|&site| are_alone[site]);
    for j in (0..residuals.columns()).filter(|_| !alone.is_empty()) {
        let known = Vec::from_iter(others.iter().map(|&site| residuals[(site, j)]));
        let typical = vector::norm(&known) / (known.len() as f64).sqrt();
        alone.iter().for_each(|&site| residuals[(site, j)] = typical);
    }
}
