//! The formula as textbooks print it, kept to show what it does.

use rbfnet_core::{Matrix, Result};

use crate::dense::spectral_radius;
use crate::{Algebra, Factorization, Form, Solver, System};

/// `(A'A)^-1 A'y` with an explicit inverse and no look at the condition. Only comparisons use it.
#[doc(hidden)]
#[derive(Debug, Clone, Copy)]
pub struct TextbookInverse;

impl Solver for TextbookInverse {
    fn name(&self) -> &str {
        "inverse"
    }

    fn form(&self) -> Form {
        Form::Gram
    }

    fn factorize(&self, system: System) -> Result<Box<dyn Factorization>> {
        Ok(Box::new(Explicit::new(system, 0.5)?))
    }

    fn factorize_square(&self, system: System) -> Result<Box<dyn Factorization>> {
        Ok(Box::new(Explicit::new(system, 1.0)?))
    }
}

struct Explicit {
    inverse: Matrix,
    right: Matrix,
    condition: f64,
    algebra: Algebra,
}

impl Explicit {
    /// The condition reported is that of the system's matrix to this `power`.
    fn new(system: System, power: f64) -> Result<Self> {
        let System { matrix, right, algebra, .. } = system;
        let inverse = algebra.lu(&matrix)?.solve(&algebra, &Matrix::identity(matrix.rows()));
        let norm = |m: &Matrix| spectral_radius(m.rows(), |x| algebra.product(m.view(), x.view()));
        let condition = (norm(&matrix) * norm(&inverse)).powf(power);
        Ok(Self { inverse, right, condition, algebra })
    }
}

impl Factorization for Explicit {
    fn solution(&self) -> Matrix {
        self.apply_inverse(self.right.clone())
    }

    fn rank(&self) -> usize {
        self.inverse.rows()
    }

    fn condition(&self) -> f64 {
        self.condition
    }

    fn apply_inverse(&self, right: Matrix) -> Matrix {
        self.algebra.product(self.inverse.view(), right.view())
    }
}
