//! The last step of every fit, which makes the network and its report.

use rbfnet_core::{Profile, Result, vector};
use rbfnet_data::{Batches, Coordinates, Transform};
use rbfnet_design::Penalty;
use rbfnet_solvers::Algebra;
use rbfnet_tune::Link;

use super::solved::Solution;
use super::variogram::variogram;
use super::{Fitted, Recipe, Validated, describe, diagnose, error_bars};
use crate::assess::evaluation::r_squared;
use crate::network::Classes;
use crate::network::component::Component;
use crate::network::report::finite_bounds;
use crate::{
    Builder, ComponentReport, Evaluation, Network, Report, Requested, SolverReport, TrainingFit,
};

/// The `batches` are there if the rows can be read again.
pub(super) fn finish(
    builder: &Builder,
    recipe: &Recipe,
    fitted: Vec<Fitted>,
    validated: Validated,
    batches: Option<&dyn Batches>,
    algebra: &Algebra,
) -> Result<Network> {
    let report = report(builder, recipe, &fitted, &validated, algebra)?;
    let (uncertainty, intervals) = error_bars::estimate(recipe, &fitted, &validated.bars, algebra)?;
    let figures = &fitted[0].figures;
    let coverage = figures.extent.coverage(&algebra.monitor)?;
    // The equations of these fits hold other targets than the rows do, or only a part of the model.
    let is_indirect = !validated.calibration.links.iter().all(Link::is_identity)
        || fitted.len() > 1
        || figures.weighed_down.count > 0;

    let Validated { calibration, left_out, .. } = validated;
    let is_log = recipe.transform == Transform::Log;
    let classes = recipe.schema.classes.as_ref().map(|classes| Classes {
        names: classes.names.clone(),
        labels: classes.labels,
        sharpness: calibration.sharpness,
        are_text: false,
    });
    let network = Network {
        features: recipe.schema.features.clone(),
        components: fitted.into_iter().map(|it| component(it, &calibration.offsets)).collect(),
        ranges: if recipe.geometry.is_identity() {
            coverage.ranges()
        } else {
            recipe.ranges.clone()
        },
        whole_columns: recipe.whole_columns.clone(),
        runs: None,
        footprint: None,
        coverage_embedding: recipe.geometry.clone(),
        intervals,
        largest_residuals: left_out.largest_residuals(&report.targets, &calibration.links),
        summation: builder.choices.summation,
        file_habits: builder.file_habits.clone(),
        classes,
        links: calibration.links,
        coverage,
        uncertainty,
        report,
        left_out,
    };

    let batches = batches.filter(|_| is_indirect && network.classes.is_none());
    let report = match batches.map(|it| network.evaluate_batches(it)).transpose()? {
        Some(Evaluation::Regression(errors)) => {
            Report { training: TrainingFit { rmse: errors.rmse, r2: errors.r2 }, ..network.report }
        }
        _ if is_log => Report {
            notes: vec!["the training errors are those of the logarithms".into()],
            ..network.report
        },
        _ => network.report,
    };
    Ok(Network { report, ..network })
}

/// Its constant takes the `class_offsets` too, and then all is multiplied by its share.
fn component(Fitted { plan, solved, .. }: Fitted, class_offsets: &[f64]) -> Component {
    let mut offsets = plan.offsets.clone();
    offsets.iter_mut().zip(class_offsets).for_each(|(own, offset)| *own += offset);
    let basis = solved.unknowns.basis;
    let mut coefficients = basis.coefficients(&solved.solution.weights, &offsets);
    coefficients.scale(plan.share);
    Component::new(plan.embedding.clone(), basis, coefficients)
}

fn report(
    builder: &Builder,
    recipe: &Recipe,
    fitted: &[Fitted],
    validated: &Validated,
    algebra: &Algebra,
) -> Result<Report> {
    let schema = &recipe.schema;
    let Fitted { plan, figures, solved, .. } = &fitted[0];
    let basis = &solved.unknowns.basis;
    let has_anisotropy = builder.choices.shaping.anisotropy.is_some();
    let coordinates =
        Coordinates::of(&schema.features, &recipe.ranges, &recipe.geometry, has_anisotropy);
    let components = Vec::from_iter(fitted.iter().map(|it| ComponentReport {
        variogram: coordinates.as_ref().and_then(|ground| variogram(recipe, it, ground, algebra)),
        ..describe::component(recipe, it)
    }));
    let penalty = if plan.has_kernel_penalty()? { Penalty::Kernel } else { Penalty::Weights };

    let mut warnings = figures.substitutions.warnings(&schema.features);
    warnings.extend(recipe.warnings.iter().cloned().chain(figures.weighed_down.warning()));
    for component in fitted {
        let own = diagnose::solution(builder, schema, component, &figures.targets);
        for warning in component.plan.warnings.iter().chain(&own) {
            warnings.extend((!warnings.contains(warning)).then(|| warning.clone()));
        }
    }
    warnings.extend(validated.warnings.iter().cloned());

    Ok(Report {
        task: if schema.classes.is_some() { "classification" } else { "regression" }.into(),
        rows: figures.rows,
        features: schema.features.iter().map(|feature| feature.name.clone()).collect(),
        targets: schema.targets.clone(),
        transform: recipe.transform.to_string(),
        bounds: validated.calibration.links.iter().map(finite_bounds).collect(),
        kernel: components[0].kernel.clone(),
        centers: components.iter().map(|component| component.centers).sum(),
        epsilon_range: [vector::smallest(basis.epsilon()).1, vector::max_abs(basis.epsilon())],
        scale: plan.scale.clone(),
        tail: components[0].tail.clone(),
        relevance: plan.relevance.clone(),
        ridge: solved.unknowns.ridge,
        penalty: penalty.to_string(),
        normalized: basis.normalized,
        basis: basis.kind().to_string(),
        requested: requested(builder),
        solver: solver_report(builder, &solved.solution, algebra),
        training: training_fit(fitted, &figures.targets)?,
        cross_validated: validated.cross_validated.clone(),
        weighed_down: figures.weighed_down.rows.iter().map(|&(row, _)| row).collect(),
        notes: Vec::new(),
        components,
        warnings,
    })
}

fn requested(builder: &Builder) -> Requested {
    let choices = &builder.choices;
    let kernel = choices.kernel.as_ref().map(|kernel| kernel.parameters().after(kernel.name()));
    Requested {
        kernel: kernel.unwrap_or_else(|| "auto".into()),
        centers: choices.centers.to_string(),
        width: choices.width.to_string(),
        scale: choices.scale.to_string(),
        tail: choices.tail.to_string(),
        ridge: choices.ridge.unwrap_or_default().to_string(),
        penalty: choices.penalty.to_string(),
        class_weight: builder.class_weight.to_string(),
        seed: choices.seed,
        shaping: builder.shaping_options(),
        points: choices.centers.points().map(|points| points.to_rows()),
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

/// That of the equations. A blend's is at most the mean of its components'.
fn training_fit(fitted: &[Fitted], targets: &Profile) -> Result<TrainingFit> {
    let mut rmse = vec![0.0; targets.mean.len()];
    for Fitted { plan, solved, .. } in fitted {
        vector::add_scaled(&mut rmse, plan.share, &solved.solution.rmse(targets.total_weight)?);
    }
    let explained = |j: usize| r_squared(rmse[j], targets.deviation[j], targets.mean[j]);
    let r2 = Vec::from_iter((0..rmse.len()).map(explained));
    let mean = |values: &[f64]| values.iter().map(|value| value / values.len() as f64).sum();
    Ok(TrainingFit { rmse: mean(&rmse), r2: mean(&r2) })
}
