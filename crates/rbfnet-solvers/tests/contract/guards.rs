//! Matrices on which libraries have returned wrong factors, and a backend that always does.

use std::sync::Arc;

use rbfnet_backends::{compiled_backends, default_backend};
use rbfnet_core::*;
use rbfnet_solvers::{Algebra, Form, Summary, conformance};

use crate::problem::*;

fn algebras() -> impl Iterator<Item = Algebra> {
    compiled_backends().into_iter().map(|(backend, _)| Algebra::new(backend))
}

/// Gaussians of this `epsilon` on random points of the unit square, the first rows as centers.
fn gaussian_design(rows: usize, columns: usize, epsilon: f64, seed: u64) -> Matrix {
    let mut random = Random::new(seed);
    let x = Matrix::from_fn(rows, 2, |_, _| random.uniform());
    let distance = |i, k| (x[(i, 0)] - x[(k, 0)]).hypot(x[(i, 1)] - x[(k, 1)]);
    Matrix::from_fn(rows, columns, |i, k| (-(epsilon * distance(i, k)).powi(2)).exp())
}

#[test]
fn a_matrix_of_ones_has_rank_one() {
    let (ones, targets) =
        (Matrix::from_fn(200, 40, |_, _| 1.0), Matrix::from_fn(200, 1, |_, _| 40.0));
    for pair in pairs_of("svd") {
        let solution = pair.solve(&ones, &targets).unwrap();
        assert_eq!(solution.diagnostics.rank, 1, "{pair:?}");
        assert!(
            distance(&solution.weights, &Matrix::from_fn(40, 1, |_, _| 1.0)) < 1e-12,
            "{pair:?}"
        );
    }
}

#[test]
fn tiny_and_huge_entries_are_solved_like_any_others() {
    for unit in [1e-200, 1e200] {
        let Known { mut design, mut targets, weights, .. } = Known::new(50, 8, 100.0, 0.0, 6);
        design.scale(unit);
        targets.scale(unit);
        for pair in pairs() {
            match pair.solve(&design, &targets) {
                Ok(solution) => assert!(distance(&solution.weights, &weights) < 1e-12, "{pair:?}"),
                Err(error) => assert_eq!(pair.method.form(), Form::Gram, "{pair:?}: {error}"),
            }
        }
    }
}

#[test]
fn kernel_matrices_from_flat_to_narrow_keep_their_norm_in_every_decomposition() {
    for algebra in algebras() {
        for seed in 0..120 {
            let (size, epsilon) =
                ([3, 12, 40, 150][seed as usize % 4], 10_f64.powf(seed as f64 / 24.0 - 2.0));
            let design = gaussian_design(2 * size, size, epsilon, seed);
            let kernel = design.block(0..size, 0..size).to_matrix();
            let mut triangle = Matrix::zeros(size, size);
            algebra.fold_rows(&mut triangle, design.view());

            let case = format!("{:?}, size {size}, epsilon {epsilon}", algebra.backend);
            let singular = algebra.svd(&triangle).unwrap_or_else(|error| panic!("{case}: {error}"));
            let eigen =
                algebra.symmetric_eigen(&kernel).unwrap_or_else(|error| panic!("{case}: {error}"));
            assert!((vector::norm(&singular.values) / norm(&design) - 1.0).abs() < 1e-12, "{case}");
            assert!((vector::norm(&eigen.values) / norm(&kernel) - 1.0).abs() < 1e-12, "{case}");
        }
    }
}

#[test]
fn values_that_are_not_finite_never_reach_a_backend() {
    let spoiled = Matrix::from_fn(4, 4, |i, j| if i + j == 3 { f64::NAN } else { 1.0 });
    for algebra in algebras() {
        assert!(matches!(algebra.svd(&spoiled), Err(Error::Overflow { .. })));
        assert!(matches!(algebra.symmetric_eigen(&spoiled), Err(Error::Overflow { .. })));
    }
}

#[test]
fn summaries_have_the_same_bits_on_any_number_of_threads() {
    let design = gaussian_design(40_000, 70, 8.0, 7);
    for algebra in algebras().filter(|algebra| algebra.backend.name() != "lapack") {
        for form in [Form::Gram, Form::Triangular] {
            let on = |threads| {
                let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
                pool.install(|| Summary::of(&design.view(), form, &algebra).unwrap().matrix)
            };
            assert!(on(1) == on(7), "{:?}", algebra.backend);
        }
    }
}

/// A sound backend, except that each factorization is off in its seventh digit.
struct Sloppy(Arc<dyn Backend>);

fn nudged(matrix: &Matrix) -> Matrix {
    let mut nudged = matrix.clone();
    nudged[(0, 0)] *= 1.0 + 1e-7;
    nudged
}

impl Backend for Sloppy {
    fn name(&self) -> &str {
        "sloppy"
    }

    fn multiply_add(&self, out: MatrixViewMut, factor: f64, left: MatrixView, right: MatrixView) {
        self.0.multiply_add(out, factor, left, right);
    }

    fn cholesky(&self, symmetric: Matrix) -> Result<Matrix> {
        self.0.cholesky(nudged(&symmetric))
    }

    fn lu(&self, square: Matrix) -> Result<LuFactors> {
        self.0.lu(nudged(&square))
    }

    fn svd(&self, square: &Matrix) -> Result<SvdFactors> {
        self.0.svd(&nudged(square))
    }

    fn symmetric_eigen(&self, symmetric: &Matrix) -> Result<EigenFactors> {
        self.0.symmetric_eigen(&nudged(symmetric))
    }
}

#[test]
fn wrong_factors_become_errors_that_name_the_backend() {
    let sloppy = || Sloppy(default_backend().unwrap());
    let (algebra, matrix) = (Algebra::new(Arc::new(sloppy())), gaussian_design(30, 30, 9.0, 8));
    let errors = [
        algebra.cholesky(matrix.clone()).err(),
        algebra.lu(&matrix).err(),
        algebra.svd(&matrix).err(),
        algebra.symmetric_eigen(&matrix).err(),
    ];
    for error in errors {
        assert!(error.unwrap().to_string().contains("on the sloppy backend failed"));
    }
    assert!(conformance::backend(sloppy()).is_err());
}
