//! Problems whose condition and solution are known by construction.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rbfnet_backends::compiled_backends;
use rbfnet_core::{Matrix, Random, Result};
use rbfnet_solvers::*;

pub fn config() -> ProptestConfig {
    ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Default::default()
    }
}

/// A method on a backend.
#[derive(Debug)]
pub struct Pair {
    pub method: Arc<dyn Solver>,
    pub algebra: Algebra,
}

pub fn pairs() -> Vec<Pair> {
    let on_backend = |(backend, _): (Arc<_>, _)| {
        let methods = compiled_methods().into_iter();
        methods.map(move |(method, _)| Pair { method, algebra: Algebra::new(Arc::clone(&backend)) })
    };
    compiled_backends().into_iter().flat_map(on_backend).collect()
}

pub fn pairs_of(method: &str) -> impl Iterator<Item = Pair> {
    pairs().into_iter().filter(move |pair| pair.method.name() == method)
}

impl Pair {
    pub fn problem(&self, columns: usize, ridge: f64) -> LeastSquares {
        LeastSquares::new(
            Layout::kernels(columns, 0),
            ridge,
            Penalty::default(),
            self.algebra.clone(),
        )
    }

    pub fn solve(&self, design: &Matrix, targets: &Matrix) -> Result<LeastSquaresSolution> {
        self.problem(design.columns(), 0.0).solve(&design.beside(targets).view(), &*self.method)
    }
}

pub fn product(left: &Matrix, right: &Matrix) -> Matrix {
    let entry = |i, j| (0..left.columns()).map(|k| left[(i, k)] * right[(k, j)]).sum();
    Matrix::from_fn(left.rows(), right.columns(), entry)
}

pub fn norm(matrix: &Matrix) -> f64 {
    matrix.as_slice().iter().map(|entry| entry * entry).sum::<f64>().sqrt()
}

pub fn distance(a: &Matrix, b: &Matrix) -> f64 {
    norm(&Matrix::from_fn(a.rows(), a.columns(), |i, j| a[(i, j)] - b[(i, j)]))
}

/// Random orthonormal columns, by Gram-Schmidt done twice.
pub fn orthonormal(rows: usize, columns: usize, random: &mut Random) -> Matrix {
    let mut vectors: Vec<Vec<f64>> = Vec::new();
    for _ in 0..columns {
        let mut new: Vec<f64> = (0..rows).map(|_| random.normal()).collect();
        for old in vectors.iter().chain(&vectors) {
            let overlap: f64 = old.iter().zip(&new).map(|(a, b)| a * b).sum();
            new.iter_mut().zip(old).for_each(|(new, old)| *new -= overlap * old);
        }
        let length = new.iter().map(|entry| entry * entry).sum::<f64>().sqrt();
        vectors.push(new.iter().map(|entry| entry / length).collect());
    }
    Matrix::from_fn(rows, columns, |i, j| vectors[j][i])
}

/// `A = U S V'` with norm 1, and `y = A w + r` with `|w| = 1` and `r` orthogonal to `A`.
pub struct Known {
    pub design: Matrix,
    pub targets: Matrix,
    pub weights: Matrix,
    pub values: Vec<f64>,
    pub right: Matrix,
    pub condition: f64,
    pub residual: f64,
}

impl std::fmt::Debug for Known {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (rows, columns) = (self.design.rows(), self.design.columns());
        write!(
            f,
            "{rows} x {columns}, condition {:e}, residual {:e}",
            self.condition, self.residual
        )
    }
}

impl Known {
    pub fn new(rows: usize, columns: usize, condition: f64, residual: f64, seed: u64) -> Self {
        let mut random = Random::new(seed);
        let left = orthonormal(rows, columns + 1, &mut random);
        let right = orthonormal(columns, columns, &mut random);
        let values: Vec<f64> =
            (0..columns).map(|j| condition.powf(-(j as f64) / (columns - 1) as f64)).collect();
        let scaled = Matrix::from_fn(rows, columns, |i, j| left[(i, j)] * values[j]);
        let design = product(&scaled, &right.transposed());
        let weights = orthonormal(columns, 1, &mut random);
        let exact = product(&design, &weights);
        let targets =
            Matrix::from_fn(rows, 1, |i, _| exact[(i, 0)] + residual * left[(i, columns)]);
        Self { design, targets, weights, values, right, condition, residual }
    }

    /// The error to expect in the weights (Higham, "Accuracy and Stability of Numerical
    /// Algorithms", chapter 20), with room for the constants that the theory leaves out.
    pub fn bound(&self, pair: &Pair) -> f64 {
        let squared = if pair.method.form() == Form::Gram { 1.0 } else { self.residual };
        50.0 * f64::EPSILON * (self.condition + squared * self.condition.powi(2))
    }

    /// The pairs that promise some digits here.
    pub fn solvable_by(&self) -> impl Iterator<Item = Pair> {
        pairs().into_iter().filter(|pair| pair.method.form() != Form::Gram || self.condition < 1e7)
    }
}

/// Sizes reach past a block of rows and a panel of columns.
pub fn known_problems() -> impl Strategy<Value = Known> {
    let rows = prop_oneof![4 => 1..200_usize, 1 => 1000..6000_usize];
    (rows, 2..45_usize, 0.0..11.0, -12.0..0.0, any::<u64>()).prop_map(
        |(extra, columns, digits, residual, seed)| {
            Known::new(columns + extra, columns, 10_f64.powf(digits), 10_f64.powf(residual), seed)
        },
    )
}
