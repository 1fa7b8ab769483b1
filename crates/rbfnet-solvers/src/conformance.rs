//! The contracts of [`Solver`] and [`Backend`], as checks.

use std::sync::Arc;

use rbfnet_core::{Backend, Error, Matrix, MatrixView, Random, Result, Violation, vector};

use crate::{Algebra, Entries, Implicit, Layout, LeastSquares, Operator, Penalty, Solver, Square};

/// Far above the roundoff of the well-conditioned problems here, and far below any real mistake.
const TOLERANCE: f64 = 1e-9;

/// The product by its definition, owing nothing to a backend.
fn naive_product(left: MatrixView, right: MatrixView) -> Matrix {
    let entry = |i, j| (0..left.columns()).map(|k| left.get(i, k) * right.get(k, j)).sum();
    Matrix::from_fn(left.rows(), right.columns(), entry)
}

fn agree(what: &str, got: &Matrix, expected: &Matrix) -> Result<(), Violation> {
    let shape = |matrix: &Matrix| (matrix.rows(), matrix.columns());
    Violation::unless(shape(got) == shape(expected), || format!("{what} has the wrong shape"))?;
    let mut error = got.clone();
    error.add_scaled(-1.0, expected);
    Violation::unless(error.max_abs() <= TOLERANCE * expected.max_abs(), || {
        format!(
            "{what} is off by {:.1e} on entries up to {:.1e}",
            error.max_abs(),
            expected.max_abs()
        )
    })
}

/// Checks a backend's products, in every storage order, and its factorizations, on ordinary
/// matrices and on kinds that libraries have got wrong: tiny, nearly diagonal, and of rank one.
pub fn backend(backend: impl Backend + 'static) -> Result<(), Violation> {
    shared_backend(Arc::new(backend))
}

#[doc(hidden)]
pub fn shared_backend(backend: Arc<dyn Backend>) -> Result<(), Violation> {
    let mut random = Random::new(2);
    let values = Matrix::from_fn(50, 50, |_, _| random.normal());
    for shape in [(1, 1, 1), (1, 9, 7), (7, 9, 1), (5, 1, 5), (3, 3, 3), (37, 41, 37)] {
        products_agree(&*backend, &values, shape)?;
    }

    let algebra = Algebra::new(backend);
    for size in [1, 2, 7, 40] {
        let general = values.block(0..size, 0..size).to_matrix();
        let gaussian = |width: f64| {
            Matrix::from_fn(size, size, |i, j| (-(i.abs_diff(j) as f64 / width).powi(2)).exp())
        };
        let mut tiny = gaussian(1.0);
        tiny.scale(1e-200);
        // These fail by themselves if the factors do not multiply back.
        algebra.lu(&general)?;
        algebra.svd(&general)?;
        algebra.cholesky(gaussian(1.0))?;
        for symmetric in [tiny, gaussian(0.1), gaussian(30.0), gaussian(f64::INFINITY)] {
            algebra.svd(&symmetric)?;
            algebra.symmetric_eigen(&symmetric)?;
        }
    }
    let indefinite = Matrix::from_fn(2, 2, |i, j| if i == j { 1.0 } else { 2.0 });
    Violation::unless(algebra.cholesky(indefinite) == Err(Error::NotPositiveDefinite), || {
        "cholesky must give NotPositiveDefinite for an indefinite matrix".into()
    })
}

/// Multiplies blocks of `values` into a block of a larger matrix, whose other entries must stay.
fn products_agree(
    backend: &dyn Backend,
    values: &Matrix,
    shape: (usize, usize, usize),
) -> Result<(), Violation> {
    let (rows, depth, columns) = shape;
    let orders = [values.view(), values.view().t()];
    for (left, right) in orders.iter().flat_map(|left| orders.map(|right| (left, right))) {
        let (left, right) =
            (left.block(1..1 + rows, 2..2 + depth), right.block(3..3 + depth, 0..columns));
        let mut expected = values.clone();
        for (i, row) in naive_product(left, right).iter_rows().enumerate() {
            vector::add_scaled(&mut expected.row_mut(i + 2)[1..=columns], -0.5, row);
        }
        let mut got = values.clone();
        backend.multiply_add(got.block_mut(2..2 + rows, 1..1 + columns), -0.5, left, right);
        agree("multiply_add", &got, &expected)?;
        if rows == columns {
            got = values.clone();
            backend.multiply_add_lower(got.block_mut(2..2 + rows, 1..1 + rows), -0.5, left, right);
            for i in 0..rows {
                got.row_mut(i + 2)[i + 2..=rows]
                    .copy_from_slice(&expected.row(i + 2)[i + 2..=rows]);
            }
            agree("multiply_add_lower", &got, &expected)?;
        }
    }
    Ok(())
}

/// What `rbfnet::conformance::solver` checks, on this `backend`.
pub fn solver(solver: &dyn Solver, backend: Arc<dyn Backend>) -> Result<(), Violation> {
    let algebra = Algebra::new(backend);
    solves_least_squares(solver, &algebra)?;
    solves_square_systems(solver, &algebra)?;
    if solver.operator_memory(1, 1, 1).is_some() {
        solves_operators(solver, &algebra)?;
    }
    is_honest_on_dependent_columns(solver, &algebra)
}

/// The linear kernel on points of a line.
struct Line(Matrix);

impl Entries for Line {
    fn points(&self) -> &Matrix {
        &self.0
    }

    fn block(&self, rows: &[usize], columns: &[usize]) -> Matrix {
        let x = self.0.as_slice();
        Matrix::from_fn(rows.len(), columns.len(), |i, j| -(x[rows[i]] - x[columns[j]]).abs())
    }
}

impl Operator for Line {
    fn size(&self) -> usize {
        self.0.rows()
    }

    fn multiply(&self, vectors: &Matrix, _: f64) -> Result<Matrix> {
        let all = Vec::from_iter(0..self.size());
        Ok(naive_product(vectors.view(), self.block(&all, &all).view()))
    }

    fn entries(&self) -> Option<&dyn Entries> {
        Some(self)
    }
}

fn solves_operators(solver: &dyn Solver, algebra: &Algebra) -> Result<(), Violation> {
    const NUGGET: f64 = 0.5;
    const CONSTANT: f64 = 3.0;
    let size = 20;
    let operator = Line(Matrix::from_fn(size, 1, |i, _| i as f64));
    // These weights add up to zero, as the constant tail demands.
    let weights = Matrix::from_fn(2, size, |wave, i| cosine(size, i, wave));
    let products = operator.multiply(&weights, 0.0)?;
    let system = Implicit {
        operator: &operator,
        nuggets: &vec![NUGGET; size],
        tail: Matrix::from_fn(1, size, |_, _| 1.0),
        right: Matrix::from_fn(2, size, |j, i| {
            products[(j, i)] + NUGGET * weights[(j, i)] + CONSTANT
        }),
        ranges: &[1.0; 2],
        algebra: &Algebra { tolerance: TOLERANCE / 10.0, ..algebra.clone() },
    };
    let expected = weights.beside(&Matrix::from_fn(2, 1, |_, _| CONSTANT));
    agree("the solution for an operator", &system.solve(solver)?.weights, &expected)
}

/// Orthogonal cosines of length `sqrt(rows / 2)`.
fn cosine(rows: usize, row: usize, wave: usize) -> f64 {
    (std::f64::consts::PI * (row as f64 + 0.5) * (wave + 1) as f64 / rows as f64).cos()
}

fn solves_least_squares(solver: &dyn Solver, algebra: &Algebra) -> Result<(), Violation> {
    // Singular values from 1 to 1/100, mixed by a reflection so that the columns are not orthogonal.
    let (rows, columns) = (60, 5);
    let graded =
        Matrix::from_fn(rows, columns, |i, j| cosine(rows, i, j) * 0.01_f64.powf(j as f64 / 4.0));
    let mixing = Matrix::from_fn(columns, columns, |i, j| f64::from(i == j) - 0.4);
    let design = naive_product(graded.view(), mixing.view());
    let expected = Matrix::from_fn(columns, 2, |i, j| (1 + i + 3 * j) as f64);
    let mut targets = naive_product(design.view(), expected.view());
    targets.add_scaled(0.1, &Matrix::from_fn(rows, 2, |i, j| cosine(rows, i, columns + j)));

    let problem =
        LeastSquares::new(Layout::kernels(columns, 0), 0.0, Penalty::default(), algebra.clone());
    let all = design.beside(&targets);
    let solution = problem.solve(&all.view(), solver)?;
    agree("the solution", &solution.weights, &expected)?;
    let (rank, condition) = (solution.diagnostics.rank, solution.diagnostics.condition);
    Violation::unless(rank == columns, || format!("the rank is {columns}, not {rank}"))?;
    Violation::unless((20.0..500.0).contains(&condition), || {
        format!("the condition is 100, not {condition:.1e}")
    })?;

    let whitened = naive_product(design.view(), problem.inverse_root(&solution)?.view());
    let gram = naive_product(whitened.view().t(), whitened.view());
    agree("the inverse or its root", &gram, &Matrix::identity(columns))?;
    Violation::unless(problem.refine(&all.view(), &solution)?.is_some(), || {
        "refinement through apply_inverse does not converge".into()
    })
}

fn solves_square_systems(solver: &dyn Solver, algebra: &Algebra) -> Result<(), Violation> {
    let size = 6;
    for definite in [true, false] {
        let diagonal = |i: usize| if definite || i.is_multiple_of(2) { 3.0 } else { -3.0 };
        let entry =
            |i: usize, j| if i == j { diagonal(i) } else { 0.5_f64.powi(i.abs_diff(j) as i32) };
        let matrix = Matrix::from_fn(size, size, entry);
        let expected = Matrix::from_fn(size, 1, |i, _| (i + 1) as f64);
        let rows = matrix.beside(&naive_product(matrix.view(), expected.view()));
        let square =
            Square { source: &rows.view(), tail: 0, nuggets: &[0.0; 6], definite, algebra };
        agree("the solution of a square system", &square.solve(solver)?.weights, &expected)?;
    }
    Ok(())
}

fn is_honest_on_dependent_columns(solver: &dyn Solver, algebra: &Algebra) -> Result<(), Violation> {
    let design = Matrix::from_fn(30, 4, |i, j| 1.0 + cosine(30, i, j % 3));
    let targets = Matrix::from_fn(30, 1, |i, _| design.row(i).iter().sum());
    let problem =
        LeastSquares::new(Layout::kernels(4, 0), 0.0, Penalty::default(), algebra.clone());
    let Ok(solution) = problem.solve(&design.beside(&targets).view(), solver) else {
        return Ok(());
    };
    Violation::unless(solution.diagnostics.rank == 3, || {
        "with a repeated column it must fail, or report the lower rank".into()
    })?;
    agree(
        "the fit with a repeated column",
        &naive_product(design.view(), solution.weights.view()),
        &targets,
    )
}
