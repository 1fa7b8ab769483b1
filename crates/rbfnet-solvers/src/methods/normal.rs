//! The normal equations.

use rbfnet_core::{Error, Matrix, Result};

use super::triangular::cholesky;
use crate::dense::{Lu, RANK_CUTOFF, spectral_radius};
use crate::system::SystemKind;
use crate::{Algebra, Factorization, Form, Solver, System};

/// The condition up to which `auto` trusts the normal equations. Their error is its square times
/// the roundoff.
const CAUTIOUS_CONDITION: f64 = 1e5;
/// Predictions then keep about six digits, which is far more than a tuned ridge is known to.
const CAUTIOUS_WHEN_TUNED: f64 = 2e6;
const SQUARE: &str = "the square system";

/// Solves `A'A w = A'y` by Cholesky, in `N K²` flops for `N` rows and `K` columns.
///
/// It loses twice the digits that QR does, and fails where none would be left: from a condition of
/// about 2e7, and on dependent columns. A square system is factorized directly, by Cholesky or, if
/// indefinite, by LU, and fails from about 3e14.
#[derive(Debug, Clone, Copy, Default)]
pub struct Normal {
    pub(super) cautious: bool,
}

impl Solver for Normal {
    fn name(&self) -> &str {
        "normal"
    }

    fn form(&self) -> Form {
        Form::Gram
    }

    fn factorize(&self, system: System) -> Result<Box<dyn Factorization>> {
        let trusted =
            if system.kind == SystemKind::Tuned { CAUTIOUS_WHEN_TUNED } else { CAUTIOUS_CONDITION };
        let factor = cholesky(system, "the normal equations", 1)?;
        if self.cautious && factor.condition > trusted {
            return Err(Error::IllConditioned {
                what: "the normal equations",
                condition: factor.condition,
            });
        }
        Ok(Box::new(factor))
    }

    fn factorize_square(&self, system: System) -> Result<Box<dyn Factorization>> {
        if system.is_indefinite() {
            return Ok(Box::new(IndefiniteFactor::new(system)?));
        }
        Ok(Box::new(cholesky(system, SQUARE, 2)?))
    }
}

struct IndefiniteFactor {
    lu: Lu,
    right: Matrix,
    condition: f64,
    algebra: Algebra,
}

impl IndefiniteFactor {
    fn new(system: System) -> Result<Self> {
        let System { matrix, right, algebra, .. } = system;
        let lu = algebra.lu(&matrix)?;
        let norm = spectral_radius(matrix.rows(), |x| algebra.product(matrix.view(), x.view()));
        let condition = norm.max(f64::MIN_POSITIVE)
            * spectral_radius(matrix.rows(), |x| lu.solve(&algebra, &x));
        if condition * RANK_CUTOFF >= 1.0 {
            return Err(Error::IllConditioned { what: SQUARE, condition });
        }
        Ok(Self { lu, right, condition, algebra })
    }
}

impl Factorization for IndefiniteFactor {
    fn solution(&self) -> Matrix {
        self.lu.solve(&self.algebra, &self.right)
    }

    fn rank(&self) -> usize {
        self.right.rows()
    }

    fn condition(&self) -> f64 {
        self.condition
    }

    fn apply_inverse(&self, right: Matrix) -> Matrix {
        self.lu.solve(&self.algebra, &right)
    }
}
