//! Learning widths by alternation: solve for the weights, step in the log widths, and repeat.
//!
//! The step is Gauss-Newton's on what the weights could not make up for (Kaufman, 1975), which
//! takes a handful of rounds where steps at fixed weights take hundreds.

use rbfnet_core::{Matrix, Monitor, Result, Sites, vector};
use rbfnet_design::{Basis, DesignRows};
use rbfnet_solvers::{Form, Layout, LeastSquares, Summary};

use crate::cost::Cost;
use crate::descend::WORTHWHILE;
use crate::left_out::path::RidgePath;
use crate::left_out::validator::Validator;
use crate::limits::Limits;

const MAX_ROUNDS: usize = 25;
/// Learning ends after this many rounds without a lower loss.
const PATIENCE: usize = 5;
/// This many rounds run whatever the budget.
const FEWEST_ROUNDS: usize = 3;
/// No log width moves further than this in a round.
const LONGEST_STEP: f64 = 0.5;
/// Levenberg's damping, as a share of the mean curvature. It holds idle centers still.
const DAMPING: f64 = 0.05;
/// The nudge in the log widths by which the design matrix is differenced.
const NUDGE: f64 = 1e-5;
/// Keeps Gram matrices of flat kernels factorizable.
const JITTER: f64 = 1e-11;

/// How some widths did, and their problem at its best ridge.
struct Round {
    loss: f64,
    problem: LeastSquares,
}

/// Improves the widths of `start`: all together, or if `each` one by one.
///
/// A round is assessed by leave-one-out. With a width for each center that alone would reward
/// overfitting, so a quarter of the sites validate and have no say in the steps.
pub(super) fn learn(
    start: Basis,
    sites: &Sites,
    each: bool,
    validator: &Validator,
    limits: &Limits,
    round_cost: Cost,
    monitor: &Monitor,
) -> Result<Basis> {
    let held_out = sites.len().div_ceil(4);
    let parts =
        each.then(|| [sites.first(held_out), sites.select(&Vec::from_iter(held_out..sites.len()))]);
    let [validation, training] = parts.as_ref().map_or([sites; 2], <[Sites; 2]>::each_ref);
    let assess = |basis: &Basis| -> Result<Round> {
        let penalty = if each { Default::default() } else { validator.structure.penalty(basis)? };
        let path = RidgePath::new(basis, &penalty, sites, &validator.algebra)?;
        let ridge = validator
            .ridge
            .map_or_else(|| path.best_ridge(&validator.score, false), Ok)?
            .max(path.least_ridge());
        let assessment =
            validator.assessment(validation, &path.left_out(ridge, validation.len())?, ridge);
        let layout = Layout::kernels(basis.centers().rows(), basis.tail.len());
        let problem = LeastSquares::new(layout, ridge, penalty, validator.algebra.clone());
        Ok(Round { loss: assessment.loss, problem })
    };

    let mut last = assess(&start)?;
    let mut best_loss = last.loss;
    let mut best = start.clone();
    let mut current = start;
    let mut since_best = 0;
    for round in 0..MAX_ROUNDS {
        if round >= FEWEST_ROUNDS && !limits.allows(round_cost) {
            break;
        }
        limits.spend(round_cost);
        monitor.report("learning widths", round, MAX_ROUNDS)?;
        let Ok(step) = step(&current, training, &last.problem, each, validator) else { break };
        current = scaled(&current, |k| step[k % step.len()].clamp(-LONGEST_STEP, LONGEST_STEP))?;
        last = assess(&current)?;
        since_best += 1;
        if last.loss < best_loss - WORTHWHILE {
            best = current.clone();
            best_loss = last.loss;
            since_best = 0;
        } else if since_best == PATIENCE {
            break;
        }
    }
    monitor.check().map(|()| best)
}

fn scaled(basis: &Basis, log_factor: impl Fn(usize) -> f64) -> Result<Basis> {
    basis.with_epsilon(
        basis
            .epsilon()
            .iter()
            .enumerate()
            .map(|(k, epsilon)| epsilon * log_factor(k).exp())
            .collect(),
    )
}

/// The change in each log width, or the one change in all. It fails where the data give no slope.
fn step(
    basis: &Basis,
    sites: &Sites,
    problem: &LeastSquares,
    each: bool,
    validator: &Validator,
) -> Result<Vec<f64>> {
    let algebra = &validator.algebra;
    let points = sites.points.view();
    let count = basis.centers().rows();
    let offsets = basis.offsets(&sites.target_means());
    let summary = Summary::of(&DesignRows::of_sites(basis, sites, &offsets), Form::Gram, algebra)?;
    let coefficients = problem.solve_damped(&summary)?;
    let roots: Vec<f64> = sites.weights.iter().map(|weight| weight.sqrt()).collect();
    let mut design = basis.matrix(points);
    let mut residuals =
        Matrix::from_fn(sites.len(), offsets.len(), |i, j| sites.targets[(i, j)] - offsets[j]);
    algebra.multiply_add(residuals.view_mut(), -1.0, design.view(), coefficients.view());
    let mut weights = coefficients.into_block(0..count, 0..offsets.len());
    weights.scale_columns(&validator.score.factors);
    residuals.scale_columns(&validator.score.factors);

    // Each activation's derivative by its log width, less what the design matrix already spans.
    let mut slopes = scaled(basis, |_| NUDGE)?.activations(points);
    slopes.add_scaled(-1.0, &scaled(basis, |_| -NUDGE)?.activations(points));
    slopes.scale(0.5 / NUDGE);
    [&mut design, &mut residuals, &mut slopes].into_iter().for_each(|rows| rows.scale_rows(&roots));
    let spanned = solve_damped(
        algebra.outer(design.view().t()),
        JITTER,
        algebra.product(design.view().t(), slopes.view()),
        validator,
    )?;
    algebra.multiply_add(slopes.view_mut(), -1.0, design.view(), spanned.view());

    let mut curvature = algebra.outer(slopes.view().t());
    vector::multiply(curvature.as_mut_slice(), algebra.outer(weights.view()).as_slice());
    let pulls = algebra.product(slopes.view().t(), residuals.view());
    let mut gradient = Matrix::from_fn(count, 1, |k, _| vector::dot(pulls.row(k), weights.row(k)));
    if !each {
        [curvature, gradient] = [curvature, gradient]
            .map(|all| Matrix::from_fn(1, 1, |_, _| all.as_slice().iter().sum()));
    }
    let step = solve_damped(curvature, DAMPING, gradient, validator)?;
    step.view().check_finite("steps").map(|()| step.into_vec())
}

/// Solves with `damping` times the mean diagonal entry added to the diagonal.
fn solve_damped(
    mut matrix: Matrix,
    damping: f64,
    right: Matrix,
    validator: &Validator,
) -> Result<Matrix> {
    let mean = (0..matrix.rows()).map(|j| matrix[(j, j)]).sum::<f64>() / matrix.rows() as f64;
    matrix.add_to_diagonal(|_| damping * mean);
    validator.algebra.solve_definite(matrix, right)
}
