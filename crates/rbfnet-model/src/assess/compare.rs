//! Every solver on one design matrix.

use std::sync::Arc;
use std::time::Instant;

use rbfnet_centers::{KMeans, Spacing};
use rbfnet_core::{Backend, Error, Matrix, Result, vector};
use rbfnet_design::SUMMARY_COPIES;
use rbfnet_solvers::{Algebra, Form, Layout, LeastSquares, Penalty, Solver, TextbookInverse};
use rbfnet_tune::Ridge;
use serde::Serialize;

use crate::fit::{Problem, Solved, Training, plan};
use crate::{Builder, Registry};
use rbfnet_data::Dataset;

/// Unless told otherwise, a comparison has a center for every four rows, and at most this many.
const DEFAULT_CENTERS: usize = 40;
/// A sweep widens the kernel from a quarter of the centers' spacing to sixteen times it.
const SWEEP: std::ops::RangeInclusive<i32> = -4..=8;
/// A weight whose part in the fit is below this share of the largest is judged against that share.
/// One that should be zero could otherwise never have a correct digit.
const NEGLIGIBLE_WEIGHT: f64 = 1e-8;

/// What [`Builder::compare`] is to do.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Comparison {
    sweep: bool,
    linear: bool,
    registry: Registry,
}

impl Comparison {
    /// Whether to repeat the comparison for 13 widths from narrow to flat, in place of the
    /// builder's.
    pub fn sweep(self, sweep: bool) -> Self {
        Self { sweep, ..self }
    }

    /// Whether the features themselves are the design matrix, with no kernel, scaling or tail.
    pub fn linear(self, linear: bool) -> Self {
        Self { linear, ..self }
    }

    /// Where the solvers and backends come from, if there are more than the built-in ones.
    pub fn registry(self, registry: Registry) -> Self {
        Self { registry, ..self }
    }
}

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
}

impl Builder {
    /// Solves one problem by every solver on every backend, or only by those that were set.
    ///
    /// Nothing is tuned unless asked for: the defaults here are no ridge, a Gaussian as wide as the
    /// spacing of the centers, and up to 40 centers by k-means. With [`refine`](Self::refine), each
    /// solver also has a refined trial. A solver that fails is a trial that says why.
    pub fn compare(&self, dataset: &Dataset, comparison: &Comparison) -> Result<Vec<Trial>> {
        self.check()?;
        let algebra = self.algebra()?;
        let training = Training::new(self, dataset, &algebra)?;
        let field = Field::new(self, &comparison.registry, &algebra);
        match (comparison.linear, comparison.sweep) {
            (true, true) => Err(Error::invalid("comparison", "a linear one has no width to sweep")),
            (true, false) => self.compare_linear(&training, &field),
            (false, sweep) => self
                .with_plain_defaults(&training, sweep)?
                .compare_kernels(&training, &field, sweep),
        }
    }

    fn with_plain_defaults(&self, training: &Training, sweep: bool) -> Result<Self> {
        let mut builder = self.clone();
        let scale_free = self.choices.kernel.as_ref().is_some_and(|kernel| kernel.is_scale_free());
        if sweep && scale_free {
            return Err(Error::invalid("comparison", "this kernel has no width to sweep"));
        }
        builder.choices.ridge.get_or_insert(Ridge::Fixed(0.0));
        if self.choices.centers.is_auto() {
            builder.choices.centers =
                KMeans::new((training.features().rows() / 4).clamp(1, DEFAULT_CENTERS)).into();
        }
        if sweep || (self.choices.width.is_auto() && !scale_free) {
            builder.choices.width = Spacing.into();
        }
        Ok(builder)
    }

    fn compare_kernels(
        &self,
        training: &Training,
        field: &Field,
        sweep: bool,
    ) -> Result<Vec<Trial>> {
        let mut plan = plan(self, training, field.algebra)?;
        let (base, mut trials) = (plan.basis.clone(), Vec::new());
        for step in if sweep { SWEEP } else { 0..=0 } {
            let widening = 2_f64.powf(f64::from(step) / 2.0);
            plan.basis = base
                .with_epsilon(base.epsilon().iter().map(|epsilon| epsilon / widening).collect())?;
            let problem = Problem::new(&plan, training, self.choices.structure, false)?;
            let scales = vec![1.0; base.columns()];
            let solve = |solver: &dyn Solver, refine, algebra: &Algebra| {
                problem.solve(solver, refine, algebra)
            };
            trials.extend(field.run(solve, &scales, plan.basis.shared_epsilon())?);
        }
        Ok(trials)
    }

    fn compare_linear(&self, training: &Training, field: &Field) -> Result<Vec<Trial>> {
        let Ridge::Fixed(ridge) = self.choices.ridge.unwrap_or(Ridge::Fixed(0.0)) else {
            return Err(Error::invalid("ridge", "a linear comparison takes a number"));
        };
        let columns = training.features().columns();
        field.algebra.reserve("a linear comparison", SUMMARY_COPIES, columns)?;
        let mut rows = training.features().to_matrix().beside(&training.targets().to_matrix());
        rows.scale_rows(&Vec::from_iter(
            training.weights().into_iter().flatten().map(|weight| weight.sqrt()),
        ));
        let solve = |solver: &dyn Solver, refine, algebra: &Algebra| {
            let problem = LeastSquares::new(
                Layout::linear(columns),
                ridge,
                Penalty::default(),
                algebra.clone(),
            );
            Solved::least_squares(
                problem,
                &rows.view(),
                training.profile.total_weight,
                solver,
                refine,
                algebra,
            )
        };
        let scales: Vec<f64> = (0..columns).map(|j| vector::norm(&rows.column(j))).collect();
        field.run(solve, &scales, None)
    }
}

/// Who takes part.
struct Field<'a> {
    /// All solvers that are a method of their own.
    methods: Vec<Arc<dyn Solver>>,
    solvers: Vec<Arc<dyn Solver>>,
    backends: Vec<Arc<dyn Backend>>,
    refine: bool,
    algebra: &'a Algebra,
}

impl<'a> Field<'a> {
    fn new(builder: &Builder, registry: &Registry, algebra: &'a Algebra) -> Self {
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
        Self { methods, solvers, backends, refine: builder.refine, algebra }
    }

    /// `scales` say how much a unit of each weight adds to the fit.
    fn run(
        &self,
        solve: impl Fn(&dyn Solver, bool, &Algebra) -> Result<Solved>,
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
            let (solver, backend, seconds) =
                (solver.name().into(), backend.name().into(), start.elapsed().as_secs_f64());
            Trial { solver, backend, epsilon, refined, seconds, ..Trial::default() }.record(
                outcome,
                reference.as_ref(),
                scales,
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
        outcome: Result<Solved>,
        reference: Option<&Matrix>,
        scales: &[f64],
    ) -> Result<Self> {
        match outcome {
            Err(Error::Cancelled) => return Err(Error::Cancelled),
            Err(error) => {
                if let Error::IllConditioned { condition, .. } = error {
                    self.condition = Some(condition.min(f64::MAX));
                }
                self.message = Some(error.to_string());
            }
            Ok(solved) => {
                self.ok = true;
                self.message =
                    (self.refined && !solved.refined).then(|| "refinement did not converge".into());
                self.rank = Some(solved.diagnostics.rank);
                self.condition = Some(solved.diagnostics.condition.min(f64::MAX));
                self.rmse = Some(solved.rmse.iter().sum::<f64>() / solved.rmse.len() as f64);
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
