//! A network and its report, in two steps: what a plan settles, and then the weights.

use rbfnet_core::{Matrix, Profile, Result, Scaling, vector};
use rbfnet_design::{Penalty, Tail};
use rbfnet_solvers::Algebra;

use super::{Plan, Problem, Solved, Training, diagnose};
use crate::assess::evaluation::r_squared;
use crate::network::Classes;
use crate::network::coverage::Coverage;
use crate::{Builder, HeldOutFit, Network, Report, Requested, SolverReport, TrainingFit};

impl Network {
    /// The network with no weights yet. Its constant holds the offsets of the targets.
    pub(super) fn outline(builder: &Builder, problem: &Problem, algebra: &Algebra) -> Result<Self> {
        let Problem { plan, training, offsets, .. } = problem;
        let constant = plan.basis.centers().rows();
        let offset = |output: usize, column| if column == constant { offsets[output] } else { 0.0 };
        Ok(Self {
            features: training.inputs.clone(),
            classes: training
                .classes
                .clone()
                .map(|classes| Classes { sharpness: plan.sharpness, ..classes }),
            basis: plan.basis.clone(),
            coefficients: Matrix::from_fn(offsets.len(), plan.basis.columns(), offset),
            coverage: Coverage::new(training.features(), &training.profile, &algebra.monitor)?,
            uncertainty: None,
            report: report(builder, problem, algebra),
        })
    }

    /// What an outline takes off each target.
    pub(super) fn offsets(&self) -> Vec<f64> {
        let constant = self.basis.centers().rows();
        self.coefficients.iter_rows().map(|row| row.get(constant).copied().unwrap_or(0.0)).collect()
    }

    /// Completes an outline.
    pub(super) fn take_weights(&mut self, solved: &Solved, targets: &Profile) {
        self.coefficients.add_scaled(1.0, &solved.weights.transposed());
        let mean = |values: &[f64]| values.iter().map(|value| value / values.len() as f64).sum();
        let explained =
            |(j, &rmse): (usize, &f64)| r_squared(rmse, targets.deviation[j], targets.mean[j]);
        let r2 = Vec::from_iter(solved.rmse.iter().enumerate().map(explained));
        self.report.training = TrainingFit { rmse: mean(&solved.rmse), r2: mean(&r2) };
        let diagnostics = &solved.diagnostics;
        self.report.solver = SolverReport {
            used: diagnostics.solver.clone(),
            rank: diagnostics.rank,
            columns: diagnostics.columns,
            condition: diagnostics.condition.min(f64::MAX),
            refined: solved.refined,
            passed_over: diagnostics.passed_over.iter().map(diagnose::why_passed_over).collect(),
            ..std::mem::take(&mut self.report.solver)
        };
    }
}

fn report(builder: &Builder, problem: &Problem, algebra: &Algebra) -> Report {
    let (Plan { basis, ridge, scale, estimate, .. }, training) = (problem.plan, problem.training);
    let (choices, structure) = (&builder.choices, builder.choices.structure);
    Report {
        task: if training.classes.is_some() { "classification" } else { "regression" }.into(),
        rows: training.features().rows(),
        features: training.inputs.iter().map(|feature| feature.name.clone()).collect(),
        targets: training.target_names.clone(),
        kernel: basis.kernel.parameters().after(basis.kernel.name()),
        centers: basis.centers().rows(),
        epsilon_range: [vector::smallest(basis.epsilon()).1, vector::max_abs(basis.epsilon())],
        scale: (*scale).into(),
        tail: Tail::name_of(structure.degree(&*basis.kernel).filter(|_| !basis.tail.is_empty())),
        relevance: (*scale == "learned").then(|| relevance(basis.scaling(), training)),
        ridge: *ridge,
        penalty: if problem.kernel_penalty { Penalty::Kernel } else { Penalty::Weights }
            .to_string(),
        normalized: basis.normalized,
        requested: Requested {
            kernel: choices
                .kernel
                .as_ref()
                .map_or("auto".into(), |kernel| kernel.parameters().after(kernel.name())),
            centers: choices.centers.to_string(),
            width: choices.width.to_string(),
            scale: choices.scale.to_string(),
            tail: structure.tail.to_string(),
            ridge: choices.ridge.unwrap_or_default().to_string(),
            penalty: structure.penalty.to_string(),
            class_weight: builder.class_weight.to_string(),
            seed: choices.seed,
        },
        solver: SolverReport {
            requested: builder.chosen_solver().name().into(),
            backend: algebra.backend.name().into(),
            ..SolverReport::default()
        },
        training: TrainingFit::default(),
        cross_validated: estimate
            .map(|estimate| HeldOutFit::new(estimate, training.classes.is_some())),
        warnings: diagnose::plan(builder, problem),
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
