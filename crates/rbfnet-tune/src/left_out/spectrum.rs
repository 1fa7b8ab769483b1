//! A least-squares problem in the coordinates where a ridge only filters: direction `j` counts
//! `1 / (value_j + ridge)`. It takes one eigendecomposition, and no rows.

use rbfnet_core::{Matrix, Result, vector};
use rbfnet_design::Basis;
use rbfnet_solvers::{Algebra, Penalty, PivotedQr, Summary, Triangle};

use crate::score::Score;

/// Ridges are tried from ten times a matrix's norm down to this share of it, below which its
/// eigenvalues are rounding.
pub(crate) const LEAST_RIDGE: f64 = 1e-12;
const RIDGES_PER_DECADE: usize = 3;
/// The ridges in those thirteen decades.
pub(crate) const RIDGES: usize = 13 * RIDGES_PER_DECADE + 1;
/// Where the data cannot tell ridges apart, this share of the norm is taken.
pub(crate) const MODEST_RIDGE: f64 = 1e-4;

pub(crate) struct Spectrum {
    /// The eigenvalues of the penalized directions. Any directions after them are the tail's.
    pub values: Vec<f64>,
    /// The targets in those directions.
    pub coordinates: Matrix,
    pub norm: f64,
}

/// What ties a [`Spectrum`] to the rows of its least-squares problem.
pub(crate) struct Frame {
    /// A row of the design matrix times this is that row in the spectrum's coordinates.
    pub transform: Matrix,
    /// The squared error that the tail alone leaves on each output.
    pub unexplained: Vec<f64>,
    /// A bound on the norm of the Gram matrix.
    pub gram_norm: f64,
    /// A bound on the norm of the penalty.
    pub penalty_norm: f64,
}

/// The ridge that generalized cross-validation favors for a triangular `summary` of this many
/// `rows`. Each output's residuals count times its factor.
#[doc(hidden)]
pub fn ridge_by_gcv(
    basis: &Basis,
    penalty: &Penalty,
    summary: &Summary,
    rows: usize,
    factors: Vec<f64>,
    algebra: &Algebra,
) -> Result<f64> {
    let (spectrum, frame) = Spectrum::of_summary(basis, penalty, summary, algebra)?;
    spectrum.best_ridge(|ridges| {
        Ok(spectrum.gcv(ridges, &frame, rows, &Score { classes: None, factors }))
    })
}

impl Spectrum {
    /// The summary is triangular, since dividing a Gram matrix by a nearly singular penalty would
    /// blow up its rounding errors.
    pub fn of_summary(
        basis: &Basis,
        penalty: &Penalty,
        summary: &Summary,
        algebra: &Algebra,
    ) -> Result<(Self, Frame)> {
        let gram_norm = summary.column_lengths()[..basis.centers().rows()]
            .iter()
            .map(|length| length * length)
            .sum();
        let penalty_norm = penalty.matrix().map_or(1.0, Penalty::norm);
        let rows = penalty.reduce(summary, algebra).matrix;
        let size = rows.rows();
        let free = basis.centers().rows() - penalty.fixed();
        let targets = free + basis.tail.len()..size;

        // Take out what the tail explains.
        let terms = rows.block(0..size, free..targets.start).t().to_matrix();
        let tail = PivotedQr::new(terms, 0.0, &algebra.monitor)?;
        let rows = tail.rotate_columns(&rows);
        let within = 0..tail.rank();
        let beyond = tail.rank()..size;

        // Divide by the penalty's root, which makes it `w'w`, and diagonalize.
        let root = penalty.root(free, algebra)?;
        let root = Triangle::lower(root.view());
        let whitened = root.solve(algebra, rows.block(beyond.clone(), 0..free).t().to_matrix());
        let eigen = algebra.symmetric_eigen(&algebra.outer(whitened.view()))?;
        let left = rows.block(beyond, targets.clone());
        let coordinates =
            algebra.product(eigen.vectors.view(), algebra.product(whitened.view(), left).view());
        let coordinates = coordinates.stacked(&rows.block(within.clone(), targets).to_matrix());

        let kernel_part = root.t().solve(algebra, eigen.vectors.transposed());
        let mut coupling = algebra.product(rows.block(within, 0..free), kernel_part.view());
        coupling.scale(-1.0);
        let tail_part = Triangle::upper(tail.triangle().view())
            .solve(algebra, coupling.beside(&Matrix::identity(tail.rank())));
        let kernel_part = kernel_part.beside(&Matrix::zeros(free, tail.rank()));
        let transform = penalty
            .expand(kernel_part.stacked(&tail_part.scatter_rows(tail.order(), basis.tail.len())));

        let values: Vec<f64> = eigen.values.iter().map(|value| value.max(0.0)).collect();
        let norm = Some(vector::max_abs(&values)).filter(|norm| norm.is_normal()).unwrap_or(1.0);
        let unexplained = left.to_matrix().column_squares();
        Ok((
            Self { values, coordinates, norm },
            Frame { transform, unexplained, gram_norm, penalty_norm },
        ))
    }

    /// Of a range of ridges, the one to which `measure` gives the least error.
    pub fn best_ridge(&self, measure: impl FnOnce(&[f64]) -> Result<Vec<f64>>) -> Result<f64> {
        let ridge = |step| self.norm * 10_f64.powf(1.0 - step as f64 / RIDGES_PER_DECADE as f64);
        let ridges: Vec<f64> = (0..RIDGES).map(ridge).collect();
        let errors = measure(&ridges)?;
        let modest = MODEST_RIDGE * self.norm;
        let nudged = |(error, ridge): (&f64, &f64)| {
            (error.abs() + f64::MIN_POSITIVE) * (1.0 + 1e-4 * (ridge / modest).ln().abs())
        };
        let (best, error) =
            vector::smallest(&Vec::from_iter(errors.iter().zip(&ridges).map(nudged).map(f64::abs)));
        Ok(if error.is_finite() { ridges[best] } else { modest })
    }

    /// The criterion of Golub, Heath and Wahba (1979) at each ridge.
    pub fn gcv(&self, ridges: &[f64], frame: &Frame, rows: usize, score: &Score) -> Vec<f64> {
        let criterion = |&ridge: &f64| {
            let mut error: f64 =
                score.squared(frame.unexplained.iter().map(|square| square.sqrt()));
            let mut freedom = (rows + self.values.len()) as f64 - self.coordinates.rows() as f64;
            for (value, coordinates) in self.values.iter().zip(self.coordinates.iter_rows()) {
                error -= score.squared(coordinates.iter().copied()) * (value + 2.0 * ridge)
                    / (value + ridge).powi(2);
                freedom -= value / (value + ridge);
            }
            // With under one degree of freedom left, both parts are rounding.
            if freedom < 1.0 { f64::INFINITY } else { error.max(0.0) / freedom.powi(2) }
        };
        ridges.iter().map(criterion).collect()
    }
}
