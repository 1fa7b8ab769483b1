//! The result of one solver on one problem.

use rbfnet_data::Warning;
use serde::Serialize;

/// How one solver did on one problem, in one precision and on one backend.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Trial {
    /// The solver. `inverse` is the textbook's `(A'A)^-1 A'y`, unguarded.
    pub solver: String,
    /// The backend, which in single and extended precision is `generic`.
    pub backend: String,
    /// `single`, `double` or `extended`.
    pub precision: String,
    /// The width, if there is one for all centers.
    pub epsilon: Option<f64>,
    /// The scaling of the features, whose units `epsilon` is in: `none` for the data's own, or `standard`.
    /// Given as the builder's scale, with that epsilon, it makes the same problem. `learned` cannot be.
    pub scale: Option<String>,
    /// The ridge.
    pub ridge: f64,
    /// The number of centers, unless the comparison is linear.
    pub centers: Option<usize>,
    /// `kernel` or `stable`, unless the comparison is linear. The stable basis is always in double precision.
    pub basis: Option<String>,
    /// Whether refinement was asked of this trial.
    pub refined: bool,
    /// Whether it gave weights.
    pub ok: bool,
    /// If not, why.
    pub message: Option<String>,
    /// The time from the rows to the weights and their error.
    pub seconds: f64,
    /// The rank that the solver found, if it looks for one.
    pub rank: Option<usize>,
    /// Whether that rank is less than full. The solver then fitted another function than the one asked for.
    pub truncated: bool,
    /// Its estimate of the condition; for a solver that refused, a lower bound.
    pub condition: Option<f64>,
    /// The training error, as a mean over the outputs.
    pub rmse: Option<f64>,
    /// The error on the test rows, from predictions in this precision, as a mean over the outputs.
    pub test_rmse: Option<f64>,
    /// The largest error on the test rows.
    pub test_max: Option<f64>,
    /// What gave the true fit, if anything did: `extended` precision, or the `stable` basis.
    pub reference: Option<String>,
    /// The true fit's `test_rmse`, or without test rows its `rmse`, unless it is an interpolant.
    pub true_rmse: Option<f64>,
    /// The largest distance from the true fit, at points between the rows.
    pub deviation: Option<f64>,
    /// In a convergence study, the root mean square distance from a test row to the nearest center.
    pub spacing: Option<f64>,
    /// In a convergence study, the power of the spacing that the test error has fallen with, up to this step.
    pub order: Option<f64>,
    /// The Euclidean length of the weights.
    pub weight_norm: Option<f64>,
    /// The correct digits of the worst weight against the reference, if there is one.
    pub digits: Option<f64>,
    /// The least relative change in the system that makes the weights exact. A stable method keeps
    /// it near the precision's epsilon at any condition. It needs the double-double reference.
    pub backward_error: Option<f64>,
    /// Those of the system in double-double, as shares of the largest; empty without that reference.
    pub singular_values: Vec<f64>,
    /// The share of the largest singular value below which this precision sees zero.
    pub cutoff: f64,
    /// The weights, then the tail's coefficients; with several outputs, row by row. They are rounded
    /// to `f64`, which loses what extended precision gained. In the stable basis, they are those of its series.
    pub weights: Vec<f64>,
    /// What may be wrong with the rows or the options. It is the same for all trials.
    #[serde(skip)]
    pub warnings: Vec<Warning>,
    /// For pictures of one problem with one feature: the fitted curve of the first output.
    #[doc(hidden)]
    #[serde(skip)]
    pub curve: Vec<(f64, f64)>,
}

impl Trial {
    /// Whether both were solved in the same way.
    #[doc(hidden)]
    pub fn has_method_of(&self, other: &Self) -> bool {
        (&self.solver, &self.backend, &self.precision, &self.basis, self.refined)
            == (&other.solver, &other.backend, &other.precision, &other.basis, other.refined)
    }

    /// A copy for this solver and backend.
    pub(super) fn by(&self, solver: &str, backend: &str) -> Self {
        Self { solver: solver.into(), backend: backend.into(), ..self.clone() }
    }
}
