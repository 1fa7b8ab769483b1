//! From a dataset to a network.

mod diagnose;
mod error_bars;
mod plan;
mod problem;
mod sites;
mod training;

pub(crate) use plan::{Plan, SUMMARY_COPIES, plan};
pub(crate) use problem::{Problem, Solved};
use rbfnet_core::{Result, vector};
use rbfnet_solvers::Algebra;
use rbfnet_tune::{Penalty, Tail};
pub(crate) use training::{Training, check_class_count};

use crate::coverage::Coverage;
use crate::evaluation::r_squared;
use crate::{Builder, Dataset, Network, Report, Requested, SolverReport, TrainingFit};

pub(crate) fn fit(builder: &Builder, dataset: &Dataset) -> Result<Network> {
    builder.check()?;
    let algebra = builder.algebra()?;
    let training = Training::new(builder, dataset, &algebra)?;
    let plan = plan(builder, &training, &algebra)?;
    let problem = Problem::new(&plan, &training, builder.structure, true)?;
    let solved = problem.solve(&*builder.chosen_solver(), builder.refine, &algebra)?;

    let report = report(builder, &problem, &solved, &algebra);
    let uncertainty = builder
        .uncertainty
        .then(|| error_bars::estimate(&problem, &solved, &algebra))
        .transpose()?;
    let coverage = Coverage::new(training.features(), &training.profile, &algebra.monitor)?;
    let coefficients = problem.coefficients(&solved);
    let Training { inputs: features, classes, .. } = training;
    Ok(Network {
        features,
        classes,
        basis: plan.basis,
        coefficients,
        coverage,
        uncertainty,
        report,
    })
}

fn report(builder: &Builder, problem: &Problem, solved: &Solved, algebra: &Algebra) -> Report {
    let (Plan { basis, ridge, .. }, training) = (problem.plan, problem.training);
    let (structure, diagnostics) = (builder.structure, &solved.diagnostics);
    let mean = |values: &[f64]| values.iter().map(|value| value / values.len() as f64).sum();
    let spreads = training.target_profile.deviation.iter().zip(&training.target_profile.mean);
    let r2: Vec<f64> = solved
        .rmse
        .iter()
        .zip(spreads)
        .map(|(&rmse, (&deviation, &mean))| r_squared(rmse, deviation, mean))
        .collect();
    Report {
        task: if training.classes.is_some() { "classification" } else { "regression" }.into(),
        rows: training.features().rows(),
        features: training.inputs.iter().map(|feature| feature.name.clone()).collect(),
        targets: training.target_names.clone(),
        kernel: basis.kernel.parameters().after(basis.kernel.name()),
        centers: basis.centers().rows(),
        epsilon_range: [vector::smallest(basis.epsilon()).1, vector::max_abs(basis.epsilon())],
        scale: problem.plan.scale.into(),
        tail: Tail::name_of(structure.degree(&*basis.kernel).filter(|_| !basis.tail.is_empty())),
        ridge: *ridge,
        penalty: if problem.kernel_penalty { Penalty::Kernel } else { Penalty::Weights }
            .to_string(),
        normalized: basis.normalized,
        requested: Requested {
            kernel: builder
                .kernel
                .as_ref()
                .map_or("auto".into(), |kernel| kernel.parameters().after(kernel.name())),
            centers: builder.centers.to_string(),
            width: builder.width.to_string(),
            scale: builder.scale.to_string(),
            tail: structure.tail.to_string(),
            ridge: builder.ridge.unwrap_or_default().to_string(),
            penalty: structure.penalty.to_string(),
            seed: builder.seed,
        },
        solver: SolverReport {
            requested: builder.chosen_solver().name().into(),
            used: diagnostics.solver.clone(),
            backend: algebra.backend.name().into(),
            rank: diagnostics.rank,
            columns: diagnostics.columns,
            condition: diagnostics.condition.min(f64::MAX),
            refined: solved.refined,
            passed_over: diagnostics.passed_over.iter().map(diagnose::why_passed_over).collect(),
        },
        training: TrainingFit { rmse: mean(&solved.rmse), r2: mean(&r2) },
        warnings: diagnose::warnings(builder, problem, solved),
    }
}
