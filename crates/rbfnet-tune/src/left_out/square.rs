//! A candidate's fit with a center on each of some sites.

use rbfnet_core::{Error, Matrix, MatrixView, Result, Sites, vector};
use rbfnet_design::{Basis, DesignRows};
use rbfnet_solvers::{Algebra, Factorization, Form, Solver, Square, System, Triangle};

use super::{Factors, LeftOut, Problem};
use crate::candidate::Candidate;

/// The least ridge of a square system, as a share of its norm. Cholesky fails not far below it.
pub(crate) const LEAST_SQUARE_RIDGE: f64 = 1e-14;

pub(crate) struct SquareFit<'a> {
    pub basis: Basis,
    sites: &'a Sites,
    ridge: f64,
    offsets: Vec<f64>,
    weights: Matrix,
    factors: Factors,
    algebra: &'a Algebra,
}

impl<'a> SquareFit<'a> {
    pub fn new(candidate: &Candidate, sites: &'a Sites, algebra: &'a Algebra) -> Result<Self> {
        let basis = candidate.basis(&sites.points, sites, algebra)?;
        let offsets = basis.offsets(&sites.target_means());
        let square = Square {
            source: &DesignRows { weights: None, ..DesignRows::of_sites(&basis, sites, &offsets) },
            tail: basis.tail.len(),
            nuggets: &Vec::from_iter(sites.weights.iter().map(|weight| candidate.ridge / weight)),
            definite: true,
            algebra,
        };
        let solution = square.solve(&Cholesky(algebra))?;
        let (weights, factors) = (solution.weights.clone(), Factors::Square(Box::new(solution)));
        Ok(Self { basis, sites, ridge: candidate.ridge, offsets, weights, factors, algebra })
    }

    /// A row for each output, with the offsets in the tail's constant.
    pub fn coefficients(&self) -> Matrix {
        self.basis.coefficients(&self.weights, &self.offsets)
    }

    pub fn predict(&self, points: MatrixView) -> Matrix {
        self.basis.evaluate(points, &self.coefficients())
    }

    /// The sites at these `places`, each in a fit without it.
    pub fn left_out(&self, places: &[usize]) -> Result<LeftOut> {
        let Self { basis, sites, ridge, offsets, weights, factors, algebra } = self;
        let problem = Problem { basis, ridge: *ridge, offsets, weights, factors };
        let groups = Vec::from_iter(places.iter().map(|&place| vec![place]));
        problem.of_square(sites, &sites.select(places), &groups, algebra)
    }
}

/// About the largest eigenvalue of the weighted kernel matrix of `sites`, from a few of its rows.
pub(crate) fn norm(candidate: &Candidate, sites: &Sites) -> Result<f64> {
    let few = sites.points.view().row_range(0..sites.len().min(16));
    let mut rows = candidate.bare_basis(sites.points.clone())?.activations(few);
    rows.as_mut_slice().iter_mut().for_each(|entry| *entry = entry.abs());
    let sums = rows.iter_rows().map(|row| vector::dot(row, &sites.weights));
    Ok(sums.fold(f64::MIN_POSITIVE.sqrt(), f64::max))
}

/// A plain Cholesky factorization, whatever solvers are compiled. It estimates no condition, since a
/// search judges a fit by what it predicts.
pub(crate) struct Cholesky<'a>(pub &'a Algebra);

struct Factor {
    lower: Matrix,
    right: Matrix,
    algebra: Algebra,
}

impl Solver for Cholesky<'_> {
    fn name(&self) -> &str {
        "cholesky"
    }

    fn form(&self) -> Form {
        Form::Gram
    }

    fn factorize(&self, system: System) -> Result<Box<dyn Factorization>> {
        if system.is_indefinite() {
            return Err(Error::NotPositiveDefinite);
        }
        let right = system.right().clone();
        let lower = self.0.cholesky(system.into_matrix())?;
        Ok(Box::new(Factor { lower, right, algebra: self.0.clone() }))
    }

    fn factorize_square(&self, system: System) -> Result<Box<dyn Factorization>> {
        self.factorize(system)
    }
}

impl Factorization for Factor {
    fn solution(&self) -> Matrix {
        self.apply_inverse(self.right.clone())
    }

    fn rank(&self) -> usize {
        self.lower.rows()
    }

    fn condition(&self) -> f64 {
        1.0
    }

    fn apply_inverse(&self, right: Matrix) -> Matrix {
        let lower = Triangle::lower(self.lower.view());
        lower.t().solve(&self.algebra, lower.solve(&self.algebra, right))
    }

    fn inverse_forms(&self, right: Matrix) -> Vec<f64> {
        Triangle::lower(self.lower.view()).solve(&self.algebra, right).column_squares()
    }
}
