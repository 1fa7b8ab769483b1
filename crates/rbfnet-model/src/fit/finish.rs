//! The last step of every fit, which makes the network and its report.

use rbfnet_core::{Profile, Result, vector};
use rbfnet_data::Transform;
use rbfnet_design::{Penalty, Tail};
use rbfnet_solvers::Algebra;

use super::equations::{Solution, Solved};
use super::{Figures, Plan, Validated, diagnose, error_bars};
use crate::assess::evaluation::r_squared;
use crate::network::Classes;
use crate::network::component::Component;
use crate::{Builder, Network, Report, Requested, SolverReport, TrainingFit};

pub(super) fn finish(
    builder: &Builder,
    plan: &Plan,
    figures: &Figures,
    solved: Solved,
    validated: Validated,
    algebra: &Algebra,
) -> Result<Network> {
    let report = report(builder, plan, figures, &solved, &validated, algebra)?;
    let uncertainty = error_bars::estimate(plan, &solved, figures, &validated, algebra)?;
    let basis = solved.unknowns.basis;
    let mut coefficients = solved.solution.weights.transposed();
    if basis.tail.has_constant() {
        for (output, offset) in plan.offsets.iter().enumerate() {
            coefficients[(output, basis.centers().rows())] += offset;
        }
    }
    let classes = plan.schema.classes.as_ref().map(|classes| Classes {
        names: classes.names.clone(),
        labels: classes.labels,
        sharpness: validated.sharpness,
        are_text: false,
    });
    let coverage = figures.extent.coverage(&algebra.monitor)?;
    let network = Network {
        features: plan.schema.features.clone(),
        classes,
        components: vec![Component::new(plan.schema.embedding.clone(), basis, coefficients)],
        log_factors: (plan.schema.transform == Transform::Log).then(|| {
            let known = validated.log_factors.iter().copied();
            known.chain(std::iter::repeat(1.0)).take(plan.offsets.len()).collect()
        }),
        ranges: if plan.schema.ranges.is_empty() {
            coverage.ranges()
        } else {
            plan.schema.ranges.clone()
        },
        coverage,
        coverage_embedding: plan.schema.embedding.clone(),
        uncertainty,
        report,
        intervals: Vec::new(),
        left_out: Default::default(),
        largest_residuals: Vec::new(),
        summation: builder.choices.summation,
    };
    Ok(network.with_left_out(validated.left_out))
}

fn report(
    builder: &Builder,
    plan: &Plan,
    figures: &Figures,
    solved: &Solved,
    validated: &Validated,
    algebra: &Algebra,
) -> Result<Report> {
    let schema = &plan.schema;
    let basis = &solved.unknowns.basis;
    let degree = plan.structure.degree(&*basis.kernel).filter(|_| !basis.tail.is_empty());
    let penalty = if plan.has_kernel_penalty()? { Penalty::Kernel } else { Penalty::Weights };
    let warnings = [
        figures.substitutions.warnings(&schema.features),
        plan.warnings.clone(),
        diagnose::solution(builder, plan, solved, &figures.targets),
        validated.warnings.clone(),
    ];
    Ok(Report {
        task: if schema.classes.is_some() { "classification" } else { "regression" }.into(),
        rows: figures.rows,
        features: schema.features.iter().map(|feature| feature.name.clone()).collect(),
        targets: schema.targets.clone(),
        kernel: basis.kernel.parameters().after(basis.kernel.name()),
        centers: basis.centers().rows(),
        epsilon_range: [vector::smallest(basis.epsilon()).1, vector::max_abs(basis.epsilon())],
        scale: plan.scale.clone(),
        tail: Tail::name_of(degree),
        relevance: plan.relevance.clone(),
        ridge: solved.unknowns.ridge,
        penalty: penalty.to_string(),
        normalized: basis.normalized,
        requested: requested(builder),
        solver: solver_report(builder, &solved.solution, algebra),
        training: training_fit(&solved.solution, &figures.targets)?,
        cross_validated: validated.cross_validated.clone(),
        warnings: warnings.concat(),
        notes: plan.notes.clone(),
    })
}

pub(super) fn requested(builder: &Builder) -> Requested {
    let choices = &builder.choices;
    let kernel = choices.kernel.as_ref().map(|kernel| kernel.parameters().after(kernel.name()));
    Requested {
        kernel: kernel.unwrap_or_else(|| "auto".into()),
        centers: choices.centers.to_string(),
        width: choices.width.to_string(),
        scale: choices.scale.to_string(),
        tail: choices.structure.tail.to_string(),
        ridge: choices.ridge.unwrap_or_default().to_string(),
        penalty: choices.structure.penalty.to_string(),
        class_weight: builder.class_weight.to_string(),
        seed: choices.seed,
        shaping: builder.shaping_options(),
    }
}

fn solver_report(builder: &Builder, solution: &Solution, algebra: &Algebra) -> SolverReport {
    let diagnostics = &solution.diagnostics;
    SolverReport {
        requested: builder.chosen_solver().name().into(),
        used: diagnostics.solver.clone(),
        backend: algebra.backend.name().into(),
        rank: diagnostics.rank,
        columns: diagnostics.columns,
        condition: diagnostics.condition.min(f64::MAX),
        refined: solution.refined,
        passed_over: diagnostics
            .passed_over
            .iter()
            .map(|(what, cause)| format!("{what}: {cause}"))
            .collect(),
        iterations: diagnostics.convergence.map(|convergence| convergence.steps),
        residual: diagnostics.convergence.map(|convergence| convergence.residual),
    }
}

fn training_fit(solution: &Solution, targets: &Profile) -> Result<TrainingFit> {
    let rmse = solution.rmse(targets.total_weight)?;
    let explained = |j: usize| r_squared(rmse[j], targets.deviation[j], targets.mean[j]);
    let r2 = Vec::from_iter((0..rmse.len()).map(explained));
    let mean = |values: &[f64]| values.iter().map(|value| value / values.len() as f64).sum();
    Ok(TrainingFit { rmse: mean(&rmse), r2: mean(&r2) })
}
