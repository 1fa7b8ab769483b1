//! Running each solver on each backend, and recording how it did.

use std::sync::Arc;
use std::time::Instant;

use rbfnet_core::{Backend, Error, Matrix, Result, vector};
use rbfnet_data::Warning;
use rbfnet_solvers::{Algebra, Form, Solver, TextbookInverse};
use serde::Serialize;

use crate::fit::Solution;
use crate::{Builder, Registry};

/// A weight whose part in the fit is below this share of the largest is judged against that share.
/// One that should be zero could otherwise never have a correct digit.
const NEGLIGIBLE_WEIGHT: f64 = 1e-8;

/// How one solver did on one backend.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Trial {
    /// The solver. `inverse` is the textbook's `(A'A)^-1 A'y`, unguarded.
    pub solver: String,
    /// The backend.
    pub backend: String,
    /// The width, if there is one for all centers.
    pub epsilon: Option<f64>,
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
    /// Its estimate of the condition; for a solver that refused, a lower bound.
    pub condition: Option<f64>,
    /// The training error, as a mean over the outputs.
    pub rmse: Option<f64>,
    /// The Euclidean length of the weights.
    pub weight_norm: Option<f64>,
    /// The correct digits of the worst weight against the refined solution, if there is one.
    pub digits: Option<f64>,
    /// The weights, then the tail's coefficients; with several outputs, row by row.
    pub weights: Vec<f64>,
    /// What may be wrong with the rows or the options. It is the same for all trials.
    #[serde(skip)]
    pub warnings: Vec<Warning>,
}

/// The solvers and backends to compare.
pub(super) struct Runner<'a> {
    /// All solvers that are a method of their own.
    methods: Vec<Arc<dyn Solver>>,
    solvers: Vec<Arc<dyn Solver>>,
    backends: Vec<Arc<dyn Backend>>,
    refine: bool,
    /// That of the rows.
    total_weight: f64,
    pub algebra: &'a Algebra,
}

impl<'a> Runner<'a> {
    pub fn new(
        builder: &Builder,
        registry: &Registry,
        total_weight: f64,
        algebra: &'a Algebra,
    ) -> Self {
        let methods: Vec<_> = registry
            .solvers
            .items()
            .filter(|solver| solver.candidates().is_empty())
            .cloned()
            .collect();
        let solvers = builder.solver.clone().map_or_else(|| methods.clone(), |solver| vec![solver]);
        let backends = builder
            .backend
            .clone()
            .map_or_else(|| registry.backends.items().cloned().collect(), |backend| vec![backend]);
        Self { methods, solvers, backends, refine: builder.refine, total_weight, algebra }
    }

    /// `scales` say how much a unit of each weight adds to the fit.
    pub fn run(
        &self,
        solve: impl Fn(&dyn Solver, bool, &Algebra) -> Result<Solution>,
        scales: &[f64],
        epsilon: Option<f64>,
    ) -> Result<Vec<Trial>> {
        let most_careful = self.methods.iter().min_by_key(|method| method.form() == Form::Gram);
        let reference = most_careful.and_then(|method| solve(&**method, true, self.algebra).ok());
        let reference = reference.filter(|solved| solved.refined).map(|solved| solved.weights);

        let trial = |solver: &dyn Solver, backend: &Arc<dyn Backend>, refined: bool| {
            let start = Instant::now();
            let outcome = solve(
                solver,
                refined,
                &Algebra { backend: backend.clone(), ..self.algebra.clone() },
            );
            let seconds = start.elapsed().as_secs_f64();
            let solver = solver.name().into();
            let backend = backend.name().into();
            Trial { solver, backend, epsilon, refined, seconds, ..Trial::default() }.record(
                outcome,
                reference.as_ref(),
                scales,
                self.total_weight,
            )
        };
        let mut trials = Vec::new();
        if let Some(backend) = self.backends.first() {
            trials.push(Trial {
                rank: None,
                condition: None,
                ..trial(&TextbookInverse, backend, false)?
            });
        }
        for refined in [false, true].into_iter().take(1 + usize::from(self.refine)) {
            for solver in &self.solvers {
                for backend in &self.backends {
                    trials.push(trial(&**solver, backend, refined)?);
                }
            }
        }
        Ok(trials)
    }
}

impl Trial {
    fn record(
        mut self,
        outcome: Result<Solution>,
        reference: Option<&Matrix>,
        scales: &[f64],
        total_weight: f64,
    ) -> Result<Self> {
        match outcome.and_then(|solved| Ok((solved.rmse(total_weight)?, solved))) {
            Err(Error::Cancelled) => return Err(Error::Cancelled),
            Err(error) => {
                if let Error::IllConditioned { condition, .. } = error {
                    self.condition = Some(condition.min(f64::MAX));
                }
                self.message = Some(error.to_string());
            }
            Ok((rmse, solved)) => {
                self.ok = true;
                self.message =
                    (self.refined && !solved.refined).then(|| "refinement did not converge".into());
                self.rank = Some(solved.diagnostics.rank);
                self.condition = Some(solved.diagnostics.condition.min(f64::MAX));
                self.rmse = Some(rmse.iter().sum::<f64>() / rmse.len() as f64);
                self.weight_norm = Some(vector::norm(solved.weights.as_slice()));
                self.digits =
                    reference.map(|reference| correct_digits(&solved.weights, reference, scales));
                self.weights = solved.weights.into_vec();
            }
        }
        Ok(self)
    }
}

fn correct_digits(weights: &Matrix, reference: &Matrix, scales: &[f64]) -> f64 {
    let (mut errors, mut sizes) = (weights.clone(), reference.clone());
    errors.add_scaled(-1.0, reference);
    errors.scale_rows(scales);
    sizes.scale_rows(scales);
    let least = (NEGLIGIBLE_WEIGHT * sizes.max_abs()).max(f64::MIN_POSITIVE);
    let shares = errors
        .as_slice()
        .iter()
        .zip(sizes.as_slice())
        .map(|(error, size)| error.abs() / size.abs().max(least));
    shares.fold(f64::EPSILON / 2.0, f64::max).recip().log10().max(0.0)
}
