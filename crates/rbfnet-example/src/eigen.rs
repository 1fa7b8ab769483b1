use rbfnet::solvers::{Factorization, Form, System};
use rbfnet::{Matrix, Result, Solver};

/// The normal equations, without the eigenvalues that rounding has swamped.
pub struct TruncatedEigen;

impl Solver for TruncatedEigen {
    fn name(&self) -> &str {
        "eigen"
    }

    fn form(&self) -> Form {
        Form::Gram
    }

    fn factorize(&self, system: System) -> Result<Box<dyn Factorization>> {
        let eigen = system.symmetric_eigen()?;
        let largest = eigen.values.iter().copied().fold(0.0, f64::max);
        let smallest = eigen.values.iter().map(|value| value.abs()).fold(largest, f64::min);
        let pairs = eigen.values.iter().zip(eigen.vectors.iter_rows());
        let kept = pairs.filter(|&(&value, _)| value > system.rank_cutoff() * largest);
        Ok(Box::new(Eigenpairs {
            pairs: kept.map(|(&value, vector)| (value, vector.to_vec())).collect(),
            right: system.right().clone(),
            // The condition of the design matrix is the square root of its Gram matrix's.
            condition: (largest / smallest).sqrt(),
        }))
    }
}

struct Eigenpairs {
    pairs: Vec<(f64, Vec<f64>)>,
    right: Matrix,
    condition: f64,
}

impl Factorization for Eigenpairs {
    fn solution(&self) -> Matrix {
        self.apply_inverse(self.right.clone())
    }

    fn rank(&self) -> usize {
        self.pairs.len()
    }

    fn condition(&self) -> f64 {
        self.condition
    }

    fn apply_inverse(&self, right: Matrix) -> Matrix {
        let mut result = Matrix::zeros(right.rows(), right.columns());
        for (value, vector) in &self.pairs {
            for j in 0..right.columns() {
                let along: f64 = vector.iter().zip(right.column(j)).map(|(v, b)| v * b).sum();
                (0..right.rows()).for_each(|i| result[(i, j)] += vector[i] * along / value);
            }
        }
        result
    }
}
