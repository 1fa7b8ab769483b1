//! One local search, by basin's sequential quadratic programming (SLSQP; Kraft, 1988).
//!
//! Of the other libraries, argmin has no bounds, and those that translate C are unsafe code.

use basin::{
    BoxBounds, Constrained, ConstraintJacobian, ConstraintSet, ConstraintSolveError, CostFunction,
    DenseMatrix, Executor, Gradient, NonlinearInequalityValues, Slsqp, State,
};
use rbfnet_core::{Error, Result};

use crate::Space;

/// A search aims this far inside each constraint, so that the point at which it stops meets them.
const MARGIN: f64 = 1e-8;
const MOST_STEPS: u64 = 60;

/// A cost over a box, and any constraints, which hold where they are not above zero.
pub(crate) trait Landscape: Sync {
    fn space(&self) -> &Space;

    /// At each point, the cost and then the constraints.
    fn heights(&self, points: &[Vec<f64>]) -> Result<Vec<Vec<f64>>>;

    /// The gradients of those at one point.
    fn slopes(&self, point: &[f64]) -> Result<Vec<Vec<f64>>>;

    fn constraints(&self) -> usize;

    /// A smaller change of the cost does not matter.
    fn accuracy(&self) -> f64;
}

/// Where a search from `start` ends, with each place within its `bounds`.
pub(crate) fn descend(
    landscape: &dyn Landscape,
    start: &[f64],
    bounds: &[[f64; 2]],
) -> Result<Vec<f64>> {
    let [lower, upper] = [0, 1].map(|end| Vec::from_iter(bounds.iter().map(|both| both[end])));
    if lower == upper {
        return Ok(start.into());
    }
    let constraints = ConstraintSet::new()
        .with_bounds(BoxBounds::new(Some(lower), Some(upper)))
        .with_nonlinear_inequalities(landscape.constraints());
    let solver = Slsqp::new().with_absolute_accuracy_tolerance(landscape.accuracy());
    let problem = Constrained::new(Problem(landscape), constraints);
    match Executor::from_start(problem, solver, start.to_vec()).max_iter(MOST_STEPS).run() {
        Ok(result) => Ok(result.state.param().clone()),
        Err(ConstraintSolveError::Evaluation(error)) => Err(error),
        Err(other) => Err(Error::invalid("constraints", other.to_string())),
    }
}

struct Problem<'a>(&'a dyn Landscape);

impl Problem<'_> {
    fn heights(&self, point: &[f64]) -> Result<Vec<f64>> {
        Ok(self.0.heights(&[point.into()])?.concat())
    }
}

impl CostFunction for Problem<'_> {
    type Param = Vec<f64>;
    type Output = f64;
    type Error = Error;

    fn cost(&self, point: &Vec<f64>) -> Result<f64> {
        Ok(self.heights(point)?[0])
    }
}

impl Gradient for Problem<'_> {
    type Gradient = Vec<f64>;

    fn gradient(&self, point: &Vec<f64>) -> Result<Vec<f64>> {
        Ok(self.0.slopes(point)?.swap_remove(0))
    }
}

impl NonlinearInequalityValues for Problem<'_> {
    type Param = Vec<f64>;
    type Values = Vec<f64>;
    type Error = Error;

    fn nonlinear_inequalities(
        &self,
        point: &Vec<f64>,
    ) -> Result<Vec<f64>, ConstraintSolveError<Error>> {
        Ok(self.heights(point)?[1..].iter().map(|height| height + MARGIN).collect())
    }
}

impl ConstraintJacobian for Problem<'_> {
    type Param = Vec<f64>;
    type Jacobian = DenseMatrix;
    type Error = Error;

    fn constraint_jacobian(
        &self,
        point: &Vec<f64>,
    ) -> Result<DenseMatrix, ConstraintSolveError<Error>> {
        let slopes = self.0.slopes(point)?;
        Ok(DenseMatrix::from_fn(slopes.len() - 1, point.len(), |i, j| slopes[i + 1][j]))
    }
}
