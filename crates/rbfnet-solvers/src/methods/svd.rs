//! The pseudo-inverse.

use rbfnet_core::{Matrix, Result};

use crate::dense::RANK_CUTOFF;
use crate::{Algebra, Factorization, Form, PivotedQr, Solver, System};

/// Solves by the SVD of `R`: the work of QR, and about `20 K³` flops more for `K` columns.
///
/// Singular values lost in rounding are dropped. Of the solutions that then fit equally well, it
/// gives the one of least norm in the unscaled weights.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Svd;

impl Solver for Svd {
    fn name(&self) -> &str {
        "svd"
    }

    fn form(&self) -> Form {
        Form::Triangular
    }

    fn factorize(&self, system: System) -> Result<Box<dyn Factorization>> {
        let svd = system.algebra.svd(&system.matrix)?;
        let (rank, columns) = (rank(&svd.values), svd.values.len());
        let null_space = svd.right.block(rank..columns, 0..columns).to_matrix();
        let mut factor = Spectral::new(&svd.left, &svd.values, svd.right, 2, &system);
        factor.solution = least_norm(factor.solution, null_space, &system)?;
        Ok(Box::new(factor))
    }

    /// A symmetric matrix's eigendecomposition is its SVD, up to signs.
    fn factorize_square(&self, system: System) -> Result<Box<dyn Factorization>> {
        let eigen = system.algebra.symmetric_eigen(&system.matrix)?;
        Ok(Box::new(Spectral::new(
            &eigen.vectors,
            &eigen.values,
            eigen.vectors.clone(),
            1,
            &system,
        )))
    }
}

fn rank(values: &[f64]) -> usize {
    values.iter().take_while(|value| value.abs() > RANK_CUTOFF * values[0].abs()).count()
}

/// Takes from a scaled `solution` its part in the `null_space` (a vector a row), both unscaled.
fn least_norm(mut solution: Matrix, mut null_space: Matrix, system: &System) -> Result<Matrix> {
    let scales = system.scales();
    if null_space.rows() == 0 || scales.iter().all(|&scale| scale == scales[0]) {
        return Ok(solution);
    }
    // Unscaling would blow up entries that are only rounding.
    let noise = null_space.as_mut_slice().iter_mut().filter(|entry| entry.abs() < RANK_CUTOFF);
    noise.for_each(|entry| *entry = 0.0);
    let unscale: Vec<f64> = scales.iter().map(|scale| scale.recip()).collect();
    null_space.scale_columns(&unscale);
    solution.scale_rows(&unscale);

    // Subtracting a combination of the null vectors themselves leaves the fit as it is, however
    // far apart the scales are.
    let algebra = &system.algebra;
    let basis = PivotedQr::new(null_space.clone(), 0.0, &algebra.monitor)?;
    let within = basis.rotate_columns(&solution).into_block(0..basis.rank(), 0..solution.columns());
    let amounts = crate::Triangle::upper(basis.triangle().view()).solve(algebra, within);
    let vectors = null_space.select_rows(basis.order());
    algebra.multiply_add(solution.view_mut(), -1.0, vectors.view().t(), amounts.view());
    solution.scale_rows(scales);
    Ok(solution)
}

/// The singular triplets above the cutoff.
struct Spectral {
    /// The right vectors, a row each.
    vectors: Matrix,
    reciprocals: Vec<f64>,
    /// 2 when the inverse wanted is that of `A'A`; 1 for a square system.
    power: i32,
    solution: Matrix,
    condition: f64,
    algebra: Algebra,
}

impl Spectral {
    fn new(left: &Matrix, values: &[f64], right: Matrix, power: i32, system: &System) -> Self {
        let (rank, columns, algebra) = (rank(values), values.len(), system.algebra.clone());
        let reciprocals: Vec<f64> = values[..rank].iter().map(|value| value.recip()).collect();
        let vectors = right.into_block(0..rank, 0..columns);
        let mut coordinates = algebra.product(left.block(0..rank, 0..columns), system.right.view());
        coordinates.scale_rows(&reciprocals);
        let solution = algebra.product(vectors.view().t(), coordinates.view());
        let condition =
            if rank == 0 { f64::INFINITY } else { (values[0] / values[columns - 1]).abs() };
        Self { vectors, reciprocals, power, solution, condition, algebra }
    }
}

impl Factorization for Spectral {
    fn solution(&self) -> Matrix {
        self.solution.clone()
    }

    fn rank(&self) -> usize {
        self.reciprocals.len()
    }

    fn condition(&self) -> f64 {
        self.condition
    }

    fn apply_inverse(&self, right: Matrix) -> Matrix {
        let mut coordinates = self.algebra.product(self.vectors.view(), right.view());
        (0..self.power).for_each(|_| coordinates.scale_rows(&self.reciprocals));
        self.algebra.product(self.vectors.view().t(), coordinates.view())
    }

    fn inverse_root(&self) -> Option<Matrix> {
        let mut root = self.vectors.transposed();
        root.scale_columns(&self.reciprocals);
        Some(root)
    }
}
