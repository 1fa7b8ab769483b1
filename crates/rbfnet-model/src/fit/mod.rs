//! From a dataset to a network.

mod diagnose;
mod error_bars;
mod plan;
mod problem;
mod sites;
mod training;

pub(crate) use plan::{Plan, plan};
pub(crate) use problem::{Problem, Solved};
use rbfnet_core::{Result, Scaling, vector};
use rbfnet_solvers::Algebra;
use rbfnet_tune::{Penalty, Tail};
pub(crate) use training::{Training, check_class_count};

use crate::coverage::Coverage;
use crate::evaluation::r_squared;
use crate::network::Classes;
use crate::{Builder, Dataset, Network, Report, Requested, SolverReport, TrainingFit};

pub(crate) fn fit(builder: &Builder, dataset: &Dataset) -> Result<Network> {
    builder.check()?;
    let algebra = builder.algebra()?;
    let training = Training::new(builder, dataset, &algebra)?;
    let plan = plan(builder, &training, &algebra)?;
    let problem = Problem::new(&plan, &training, builder.choices.structure, true)?;
    let solved = problem.solve(&*builder.chosen_solver(), builder.refine, &algebra)?;

    let report = report(builder, &problem, &solved, &algebra);
    let uncertainty = builder
        .uncertainty
        .then(|| error_bars::estimate(&problem, &solved, &algebra))
        .transpose()?;
    let coverage = Coverage::new(training.features(), &training.profile, &algebra.monitor)?;
    let coefficients = problem.coefficients(&solved);
    let Training { inputs: features, classes, .. } = training;
    let classes = classes.map(|classes| Classes { sharpness: plan.sharpness, ..classes });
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
    let (structure, diagnostics) = (builder.choices.structure, &solved.diagnostics);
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
        relevance: (problem.plan.scale == "learned").then(|| relevance(basis.scaling(), training)),
        ridge: *ridge,
        penalty: if problem.kernel_penalty { Penalty::Kernel } else { Penalty::Weights }
            .to_string(),
        normalized: basis.normalized,
        requested: Requested {
            kernel: builder
                .choices
                .kernel
                .as_ref()
                .map_or("auto".into(), |kernel| kernel.parameters().after(kernel.name())),
            centers: builder.choices.centers.to_string(),
            width: builder.choices.width.to_string(),
            scale: builder.choices.scale.to_string(),
            tail: structure.tail.to_string(),
            ridge: builder.choices.ridge.unwrap_or_default().to_string(),
            penalty: structure.penalty.to_string(),
            class_weight: builder.class_weight.to_string(),
            seed: builder.choices.seed,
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

/// For each input, the largest learnt scale of its columns, as a share of the largest of all.
fn relevance(learned: &Scaling, training: &Training) -> Vec<f64> {
    let (standard, profile) = (training.standard_scaling(), &training.profile);
    let share = |j: usize| {
        f64::from(profile.min[j] < profile.max[j]) * learned.factor[j] / standard.factor[j]
    };
    let mut shares = (0..learned.factor.len()).map(share);
    training
        .inputs
        .iter()
        .map(|input| shares.by_ref().take(input.width()).fold(0.0, f64::max))
        .collect()
}
