//! The traits that a solver implements.

use std::sync::Arc;

use rbfnet_core::{Error, Matrix, Result, text, vector};

use crate::{Convergence, Iterate, OperatorSystem, System};

/// What a solver wants the rows of `A` and `y` folded into.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// `A'A` and `A'y`. Half the work, but the condition is squared.
    Gram,
    /// `R` and `Q'y`, where `A = Q R`.
    Triangular,
}

/// A method for linear least squares.
///
/// The design matrix is never stored, so a solver is not shown it. It names a [`Form`], and gets a
/// square [`System`] in that form, already scaled and penalized. Threads, sample weights, penalties
/// and refinement are shared code. Check one with `rbfnet::conformance::solver`.
#[auto_impl::auto_impl(Box, Arc)]
pub trait Solver: Send + Sync {
    /// The name in reports and on the command line.
    fn name(&self) -> &str;

    /// The form of system that [`factorize`](Self::factorize) takes.
    fn form(&self) -> Form;

    /// Solves a least-squares system, or fails with the cause.
    fn factorize(&self, system: System) -> Result<Box<dyn Factorization>>;

    /// Solves `M z = b` for a symmetric `M`, as arises with a center on every row.
    ///
    /// The default treats it as least squares, which keeps the condition of `M` only in the
    /// triangular form.
    fn factorize_square(&self, system: System) -> Result<Box<dyn Factorization>> {
        let inner = self.factorize(system.as_least_squares(self.form())?)?;
        Ok(Box::new(ThroughLeastSquares { inner, system }))
    }

    /// Solvers to try in place of this one, in order, until one succeeds. The report names the one
    /// used, and why those before it failed.
    fn candidates(&self) -> Vec<Arc<dyn Solver>> {
        Vec::new()
    }

    /// About the bytes that [`solve_operator`](Self::solve_operator) takes for `size` points with
    /// `dimension` coordinates, or `None` if this solver needs its matrix stored.
    fn operator_memory(&self, size: usize, dimension: usize, targets: usize) -> Option<u64> {
        let _ = (size, dimension, targets);
        None
    }

    /// Solves a system whose matrix is only an [`Operator`](crate::Operator), to the system's tolerance.
    /// The answer is checked by exact sums.
    ///
    /// It is given each square system, and the normal equations of all rows once
    /// [`factorize`](Self::factorize) has had those of a sample.
    fn solve_operator(&self, system: &OperatorSystem) -> Result<Iterate> {
        let _ = system;
        Err(Error::invalid("solver", format!("{} needs its matrix stored", self.name())))
    }
}

/// A solved [`System`], which can be applied to further right-hand sides.
pub trait Factorization: Send + Sync {
    /// The solution: a row for each column of the system, a column for each target.
    fn solution(&self) -> Matrix;

    /// The number of columns that are independent to working precision.
    fn rank(&self) -> usize;

    /// An estimate of the condition number of `A`, never of `A'A`; of `M` for a square system.
    fn condition(&self) -> f64;

    /// `(A'A)^-1 right`, or `M^-1 right` for a square system. Below full rank, on the part that the
    /// solution uses.
    fn apply_inverse(&self, right: Matrix) -> Matrix;

    /// A `B` with `B B' = (A'A)^-1`. Error bars are more accurate with it than without.
    fn inverse_root(&self) -> Option<Matrix> {
        None
    }

    /// For each column of `right`, its dot product with what [`apply_inverse`](Self::apply_inverse) makes
    /// of it. A triangular factor gives these in half the work.
    fn inverse_forms(&self, right: Matrix) -> Vec<f64> {
        let mut products = self.apply_inverse(right.clone());
        vector::multiply(products.as_mut_slice(), right.as_slice());
        let mut sums = vec![0.0; right.columns()];
        products.iter_rows().for_each(|row| vector::add_scaled(&mut sums, 1.0, row));
        sums
    }
}

impl std::fmt::Debug for dyn Solver {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

struct ThroughLeastSquares {
    inner: Box<dyn Factorization>,
    system: System,
}

impl Factorization for ThroughLeastSquares {
    fn solution(&self) -> Matrix {
        self.inner.solution()
    }

    fn rank(&self) -> usize {
        self.inner.rank()
    }

    fn condition(&self) -> f64 {
        self.inner.condition()
    }

    /// `M^-1 = (M'M)^-1 M'`.
    fn apply_inverse(&self, right: Matrix) -> Matrix {
        self.inner
            .apply_inverse(self.system.algebra.product(self.system.matrix().view(), right.view()))
    }
}

/// A system with no unknowns left, which no solver need be troubled with.
struct Nothing {
    targets: usize,
}

impl Factorization for Nothing {
    fn solution(&self) -> Matrix {
        Matrix::zeros(0, self.targets)
    }

    fn rank(&self) -> usize {
        0
    }

    fn condition(&self) -> f64 {
        1.0
    }

    fn apply_inverse(&self, right: Matrix) -> Matrix {
        right
    }

    fn inverse_root(&self) -> Option<Matrix> {
        Some(Matrix::default())
    }
}

/// How a system was solved.
#[doc(hidden)]
#[derive(Debug, Clone, Default)]
pub struct Diagnostics {
    pub solver: String,
    /// What was not used, each with the cause.
    pub passed_over: Vec<(String, String)>,
    /// Directions that a side condition fixes count as independent.
    pub rank: usize,
    pub columns: usize,
    pub condition: f64,
    pub convergence: Option<Convergence>,
}

/// Factorizes the system that `make` gives, by `solver` or the first of its candidates that can.
/// `make` gives `None` for a form that it cannot supply. `fixed` directions lie outside the system.
pub(crate) fn first_success(
    solver: &dyn Solver,
    fixed: usize,
    mut make: impl FnMut(Form) -> Result<Option<System>>,
) -> Result<(Box<dyn Factorization>, Diagnostics)> {
    let candidates = solver.candidates();
    let own = candidates.is_empty().then_some(solver);
    let mut passed_over = Vec::new();
    for candidate in candidates.iter().map(|candidate| &**candidate).chain(own) {
        let outcome = match make(candidate.form()) {
            Ok(None) => continue,
            Ok(Some(system)) => factorize(candidate, system),
            Err(error) => Err(error),
        };
        match outcome {
            Ok(factorization) => {
                let diagnostics = Diagnostics {
                    solver: candidate.name().into(),
                    passed_over: passed_over.into_iter().map(why_passed_over).collect(),
                    rank: factorization.rank() + fixed,
                    columns: factorization.solution().rows() + fixed,
                    condition: factorization.condition(),
                    convergence: None,
                };
                return Ok((factorization, diagnostics));
            }
            Err(error @ (Error::Cancelled | Error::Io { .. })) => return Err(error),
            Err(error) => passed_over.push((candidate.name().to_owned(), error)),
        }
    }
    let no_form = || Error::invalid("solver", format!("{} cannot use this summary", solver.name()));
    Err(passed_over.pop().map_or_else(no_form, |(_, error)| error))
}

fn why_passed_over((solver, error): (String, Error)) -> (String, String) {
    let cause = match error {
        Error::IllConditioned { condition, .. } => {
            format!("too inaccurate at a condition of {} or more", text::condition(condition))
        }
        _ => error.to_string(),
    };
    (solver, cause)
}

/// Runs a solver, and holds it to the shape and finiteness of its answer.
fn factorize(solver: &dyn Solver, system: System) -> Result<Box<dyn Factorization>> {
    let (unknowns, targets) = (system.right().rows(), system.right().columns());
    if !(system.matrix().is_finite() && system.right().is_finite()) {
        return Err(Error::Overflow { what: "the system of equations".into() });
    }
    let factorization = match unknowns {
        0 => Box::new(Nothing { targets }),
        _ if system.is_square() => solver.factorize_square(system)?,
        _ => solver.factorize(system)?,
    };
    let solution = factorization.solution();
    Error::check_shape("rows in the solver's solution", unknowns, solution.rows())?;
    Error::check_shape("columns in the solver's solution", targets, solution.columns())?;
    if !solution.is_finite() {
        return Err(Error::Overflow { what: "the solution".into() });
    }
    Ok(factorization)
}
