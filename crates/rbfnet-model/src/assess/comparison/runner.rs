//! Running each solver on one problem, in each precision and on each backend.

use std::sync::Arc;
use std::time::Instant;

use rbfnet_core::{Backend, Error, Matrix, Result, vector};
use rbfnet_data::Blocks;
use rbfnet_design::BasisKind;
use rbfnet_precision::{
    BACKEND, Equations, Precision, Problem, Reference, Solved, TEXTBOOK_INVERSE,
};
use rbfnet_solvers::{Algebra, Auto, Form, Solver, TextbookInverse, only_iterates};

use super::measure::{self, Weights};
use super::truth::Truth;
use super::{Comparison, Trial};
use crate::Builder;
use crate::fit::Solution;

/// Without `--budget`, the seconds that a comparison may spend in double-double.
const DEFAULT_BUDGET: f64 = 60.0;
/// The share of those that the reference may take, where extended precision was not asked for.
const REFERENCE_SHARE: f64 = 0.25;
/// The trials in extended precision and their reference take about this many times the latter alone.
const EXTENDED_COST: f64 = 3.0;
/// Above this condition, a fit in double-double has fewer correct digits than one in the stable basis.
const EXTENDED_CONDITION: f64 = 1e18;

/// One problem of a comparison.
pub(super) struct Case<'a> {
    pub problem: Problem<'a>,
    /// Solves it as a fit does, with or without refinement.
    pub solve: &'a dyn Fn(&dyn Solver, bool, &Algebra) -> Result<Solution>,
    /// How much a unit of each weight adds to the fit.
    pub scales: &'a [f64],
    /// What all its trials have in common. Its seconds are added to theirs.
    pub common: Trial,
}

/// What the trials of one problem are measured against.
pub(super) struct Judges<'a> {
    reference: Option<Reference>,
    /// The true weights, as far as they are known.
    weights: Option<Weights>,
    pub truth: Option<Truth<'a>>,
}

impl Judges<'_> {
    /// Whether the stable basis, if it applies, would give a truer fit.
    pub fn needs_stable_basis(&self) -> bool {
        let least = self.reference.as_ref().and_then(|it| it.singular_values().last().copied());
        self.truth.is_none() || least.is_some_and(|least| least * EXTENDED_CONDITION < 1.0)
    }
}

/// The solvers, backends and precisions to compare, and the rows to measure them on.
pub(super) struct Runner<'a> {
    /// All solvers that are a method of their own.
    methods: Vec<Arc<dyn Solver>>,
    solvers: Vec<Arc<dyn Solver>>,
    backends: Vec<Arc<dyn Backend>>,
    precisions: &'a [Precision],
    pub bases: Vec<BasisKind>,
    refine: bool,
    /// The seconds of the budget for each problem.
    budget: f64,
    pub algebra: &'a Algebra,
    /// That of the training rows.
    pub total_weight: f64,
    pub test: Option<Blocks<'a>>,
    /// Where the fits are compared with the true one.
    pub probes: Matrix,
    /// The range of the one feature, if the trials are to have curves.
    pub curve_range: Option<[f64; 2]>,
}

/// A trial before it is measured.
struct Attempt {
    trial: Trial,
    weights: Option<Weights>,
}

impl<'a> Runner<'a> {
    /// For this many `problems`.
    pub fn new(
        builder: &Builder,
        comparison: &'a Comparison,
        problems: usize,
        algebra: &'a Algebra,
    ) -> Self {
        let registry = &comparison.registry;
        let methods = registry.solvers.items().filter(|solver| solver.candidates().is_empty());
        let methods = Vec::from_iter(methods.cloned());
        let all_backends = || registry.backends.items().cloned().collect();
        Self {
            solvers: builder.solver.clone().map_or_else(|| methods.clone(), |solver| vec![solver]),
            methods,
            backends: builder.backend.clone().map_or_else(all_backends, |backend| vec![backend]),
            precisions: comparison.chosen_precisions(),
            bases: match builder.bases.contains(&BasisKind::Stable) {
                false => vec![BasisKind::Kernel],
                true if builder.bases.iter().all(|&it| it == BasisKind::Stable) => {
                    vec![BasisKind::Stable]
                }
                true => vec![BasisKind::Kernel, BasisKind::Stable],
            },
            refine: builder.refine,
            budget: builder.choices.budget.unwrap_or(DEFAULT_BUDGET) / problems as f64,
            algebra,
            total_weight: 1.0,
            test: None,
            probes: Matrix::default(),
            curve_range: None,
        }
    }

    pub fn judges(&self, case: &Case) -> Result<Judges<'_>> {
        let reference = self.reference(&case.problem)?;
        let exact = reference.as_ref().and_then(|reference| reference.weights.as_ref());
        let truth =
            exact.map(|it| self.truth_in(Precision::Extended, &case.problem, it)).transpose()?;
        let weights = if reference.is_some() { exact.cloned() } else { self.refined_weights(case) };
        Ok(Judges { reference, weights, truth })
    }

    /// From the `solution` of a `problem` in the stable basis.
    pub fn truth(&self, problem: &Problem, solution: &Solution) -> Result<Truth<'_>> {
        self.truth_in(Precision::Double, problem, &measure::widened(&solution.weights))
    }

    fn truth_in(
        &self,
        precision: Precision,
        problem: &Problem,
        weights: &Weights,
    ) -> Result<Truth<'_>> {
        // The training error of an interpolant is zero by definition.
        let is_interpolant =
            matches!(&problem.equations, Equations::Square { nuggets, .. } if nuggets[0] == 0.0);
        let judged = self.test.as_ref().or((!is_interpolant).then_some(problem.blocks));
        Truth::new(problem, weights, precision, &self.probes, judged)
    }

    pub fn run(&self, case: &Case, judges: &Judges) -> Result<Vec<Trial>> {
        let Judges { reference, weights: exact, truth } = judges;
        let singular_values = Vec::from_iter(reference.iter().flat_map(Reference::singular_values));
        let mut trials = Vec::new();
        for &precision in self.precisions {
            for Attempt { mut trial, weights } in self.attempts(case, precision, truth.as_ref())? {
                trial.singular_values.clone_from(&singular_values);
                if let Some(weights) = &weights {
                    let digits =
                        |exact| measure::correct_digits(weights, exact, case.scales, precision);
                    trial.digits = exact.as_ref().map(digits);
                    trial.backward_error = reference.as_ref().map(|it| it.backward_error(weights));
                }
                trials.push(trial);
            }
        }
        Ok(trials)
    }

    /// Its weights are not the kernels', so only its fits are judged.
    pub fn run_in_stable_basis(&self, case: &Case, truth: Option<&Truth>) -> Result<Vec<Trial>> {
        Ok(self.attempts(case, Precision::Double, truth)?.into_iter().map(|it| it.trial).collect())
    }

    /// Those of every solver, with all that is measured on their fits.
    fn attempts(
        &self,
        case: &Case,
        precision: Precision,
        truth: Option<&Truth>,
    ) -> Result<Vec<Attempt>> {
        let mut attempts = match precision {
            Precision::Double => self.attempt_in_double(case)?,
            _ => self.attempt_in(precision, case)?,
        };
        self.measure_errors(&mut attempts, precision, &case.problem)?;
        let design = case.problem.design;
        for Attempt { trial, weights } in &mut attempts {
            trial.precision = precision.to_string();
            trial.cutoff = precision.cutoff();
            trial.reference = truth.map(|truth| truth.source.into());
            trial.true_rmse = truth.and_then(|truth| truth.rmse);
            if let Some(weights) = weights {
                let curve = |range| measure::curve(design, weights, precision, range);
                trial.curve = self.curve_range.map_or(Vec::new(), curve);
                trial.deviation = truth.map(|truth| truth.deviation(design, weights, precision));
            }
        }
        Ok(attempts)
    }

    pub fn most_careful(&self) -> Arc<dyn Solver> {
        let found = self.methods.iter().min_by_key(|method| method.form() == Form::Gram);
        found.cloned().unwrap_or_else(|| Arc::new(Auto::default()))
    }

    fn affords_extended(&self, problem: &Problem) -> bool {
        EXTENDED_COST * problem.reference_seconds() <= self.budget
    }

    /// `None` beyond the budget or the memory.
    fn reference(&self, problem: &Problem) -> Result<Option<Reference>> {
        let is_needed =
            self.precisions.contains(&Precision::Extended) && self.affords_extended(problem);
        if !is_needed && problem.reference_seconds() > REFERENCE_SHARE * self.budget {
            return Ok(None);
        }
        match problem.reference() {
            Err(Error::Cancelled) => Err(Error::Cancelled),
            outcome => Ok(outcome.ok()),
        }
    }

    /// The exact weights of the matrix as it is rounded to `f64`, if refinement converges.
    fn refined_weights(&self, case: &Case) -> Option<Weights> {
        let solution = (case.solve)(&*self.most_careful(), true, self.algebra).ok()?;
        solution.refined.then(|| measure::widened(&solution.weights))
    }

    fn attempt_in_double(&self, case: &Case) -> Result<Vec<Attempt>> {
        let attempt = |solver: &dyn Solver, backend: &Arc<dyn Backend>, refined: bool| {
            let mut trial = Trial { refined, ..case.common.by(solver.name(), backend.name()) };
            let start = Instant::now();
            let algebra = Algebra { backend: backend.clone(), ..self.algebra.clone() };
            let outcome = (case.solve)(solver, refined, &algebra);
            trial.seconds += start.elapsed().as_secs_f64();
            let solved = outcome.and_then(|solution| {
                let rmse = solution.rmse(self.total_weight)?;
                trial.rmse = Some(rmse.iter().sum::<f64>() / rmse.len() as f64);
                trial.message =
                    (refined && !solution.refined).then(|| "refinement did not converge".into());
                Ok(Solved {
                    weights: measure::widened(&solution.weights),
                    rank: solution.diagnostics.rank,
                    columns: solution.diagnostics.columns,
                    condition: solution.diagnostics.condition,
                    seconds: trial.seconds,
                })
            });
            Attempt::new(trial, solved)
        };
        let mut attempts = Vec::new();
        if let Some(backend) = self.backends.first() {
            attempts.push(attempt(&TextbookInverse, backend, false)?);
        }
        for refined in [false, true].into_iter().take(1 + usize::from(self.refine)) {
            for solver in &self.solvers {
                for backend in &self.backends {
                    attempts.push(attempt(&**solver, backend, refined)?);
                }
            }
        }
        Ok(attempts)
    }

    fn attempt_in(&self, precision: Precision, case: &Case) -> Result<Vec<Attempt>> {
        // An iteration ends at its tolerance, whatever the precision. Asked for, it says so.
        let takes_part =
            |solver: &&Arc<dyn Solver>| self.solvers.len() == 1 || !only_iterates(&***solver);
        let solvers = self.solvers.iter().filter(takes_part).map(|solver| solver.name());
        let names = Vec::from_iter([TEXTBOOK_INVERSE].into_iter().chain(solvers));
        let outcomes = if precision == Precision::Extended && !self.affords_extended(&case.problem)
        {
            let seconds = EXTENDED_COST * case.problem.reference_seconds();
            let reason = format!(
                "extended precision would take about {seconds:.1} s on this problem, whose share is \
                 {:.1} s; allow more, or use fewer rows or centers",
                self.budget
            );
            Err(Error::invalid("budget", reason))
        } else {
            case.problem.solve(precision, &names)
        };
        let outcomes = match outcomes {
            Err(error) => names.iter().map(|_| Err(error.clone())).collect(),
            Ok(outcomes) => outcomes,
        };
        let attempt = |(name, outcome)| Attempt::new(case.common.by(name, BACKEND), outcome);
        names.into_iter().zip(outcomes).map(attempt).collect()
    }

    /// Adds the test errors, and the training errors that only the solvers of a fit bring along.
    fn measure_errors(
        &self,
        attempts: &mut [Attempt],
        precision: Precision,
        problem: &Problem,
    ) -> Result<()> {
        let (mut trials, solutions): (Vec<_>, Vec<_>) = attempts
            .iter_mut()
            .filter_map(|Attempt { trial, weights }| Some((trial, weights.as_ref()?)))
            .unzip();
        let errors = |blocks| {
            measure::errors(problem.design, &solutions, precision, blocks, problem.monitor)
        };
        if precision != Precision::Double {
            for (trial, errors) in trials.iter_mut().zip(errors(problem.blocks)?) {
                trial.rmse = Some(errors.rmse);
            }
        }
        if let Some(test) = &self.test {
            for (trial, errors) in trials.iter_mut().zip(errors(test)?) {
                trial.test_rmse = Some(errors.rmse);
                trial.test_max = Some(errors.max);
            }
        }
        Ok(())
    }
}

impl Attempt {
    fn new(mut trial: Trial, outcome: Result<Solved>) -> Result<Self> {
        let Solved { weights, rank, columns, condition, seconds } = match outcome {
            Ok(solved) => solved,
            Err(Error::Cancelled) => return Err(Error::Cancelled),
            Err(error) => {
                if let Error::IllConditioned { condition, .. } = error {
                    trial.condition = Some(condition.min(f64::MAX));
                }
                trial.message = Some(error.to_string());
                return Ok(Self { trial, weights: None });
            }
        };
        trial.ok = true;
        trial.seconds = seconds;
        if trial.solver != TEXTBOOK_INVERSE {
            trial.rank = Some(rank);
            trial.truncated = rank < columns;
            trial.condition = Some(condition.min(f64::MAX));
        }
        let row = |k: usize| weights.iter().map(move |of_target| of_target[k].0);
        trial.weights = (0..weights[0].len()).flat_map(row).collect();
        trial.weight_norm = Some(vector::norm(&trial.weights));
        Ok(Self { trial, weights: Some(weights) })
    }
}
