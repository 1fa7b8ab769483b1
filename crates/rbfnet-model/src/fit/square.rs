//! Solving for a center on every site: by factorizing the kernel matrix, or by iteration.

use rbfnet_core::{Error, Matrix, Profile, Random, Result, Sites, text, vector};
use rbfnet_design::{Basis, DesignRows, KernelOperator};
use rbfnet_solvers::{
    Algebra, Diagnostics, Implicit, ImplicitSolution, Routes, Solver, Square, only_iterates,
    residual_lengths,
};

use rbfnet_tune::Factors;

use super::passes::DesignPasses;
use super::solved::Solution;
use super::{Plan, RidgeOrigin};

/// From this many sites on, fast sums are the faster products.
const FAST_SITES: usize = 2000;
/// A search that chose a smaller ridge, for a kernel of size 1, resolves more than a tolerance does.
const NEARLY_EXACT: f64 = 1e-8;
/// The random signs that measure the inverse's diagonal are solved for to this residual.
const PROBE_RESIDUAL: f64 = 0.01;

pub(super) fn solve(
    plan: &Plan,
    sites: &Sites,
    rows: &DesignPasses,
    solver: &dyn Solver,
    refine: bool,
    algebra: &Algebra,
) -> Result<Solution> {
    let size = plan.square_size(rows.basis, sites)?;
    let routes = match size.routes(solver, algebra) {
        // A search gives few sites a center each only if nothing else takes less memory.
        Err(_) if sites.len() <= rbfnet_data::FEW_ROWS && !only_iterates(solver) => {
            Routes { iterates: false, factorizes: true }
        }
        routes => routes?,
    };
    let is_nearly_exact = plan.ridge_origin != RidgeOrigin::Given
        && plan.ridge < NEARLY_EXACT
        && !rows.basis.kernel.is_scale_free();
    if !routes.iterates || (routes.factorizes && (refine || is_nearly_exact)) {
        return factorize(plan, sites, rows, solver, refine, algebra);
    }
    if refine {
        let reason =
            "it needs a factorization; an iterative solver takes a smaller tolerance instead";
        return Err(Error::invalid("refinement", reason));
    }
    match iterate(plan, sites, rows.basis, rows.rows.recipe.validation.is_some(), solver, algebra) {
        Err(error) if routes.factorizes && error != Error::Cancelled => {
            let mut solution = factorize(plan, sites, rows, solver, refine, algebra)?;
            solution.diagnostics.passed_over.insert(0, ("iteration".into(), error.to_string()));
            Ok(solution)
        }
        Ok(mut solution) if !only_iterates(solver) => {
            let sites = text::count(sites.len(), "site");
            let reason = match routes.factorizes {
                true => format!("it is slower for {sites}"),
                false => format!("the matrix of {sites} would pass the memory limit"),
            };
            solution.diagnostics.passed_over.push(("a factorization".into(), reason));
            Ok(solution)
        }
        outcome => outcome,
    }
}

fn factorize(
    plan: &Plan,
    sites: &Sites,
    rows: &DesignPasses,
    solver: &dyn Solver,
    refine: bool,
    algebra: &Algebra,
) -> Result<Solution> {
    let basis = rows.basis;
    let square = Square {
        source: &DesignRows { weights: None, ..DesignRows::of_sites(basis, sites, &plan.offsets) },
        tail: basis.tail.len(),
        nuggets: &plan.nuggets(sites),
        definite: plan.structure.has_minimum_tail(&*basis.kernel),
        algebra,
    };
    let solution = square.solve(solver)?;
    let better = if refine { square.refine(&solution)? } else { None };
    let refined = better.is_some();
    let weights = better.unwrap_or_else(|| solution.weights.clone());
    Ok(Solution {
        residuals: residual_lengths(rows, &weights, algebra)?,
        weights,
        diagnostics: solution.diagnostics.clone(),
        refined,
        factors: Factors::Square(Box::new(solution)),
    })
}

fn iterate(
    plan: &Plan,
    sites: &Sites,
    basis: &Basis,
    is_measured: bool,
    solver: &dyn Solver,
    algebra: &Algebra,
) -> Result<Solution> {
    let is_fast = plan.summation.is_fast(basis, sites.len() >= FAST_SITES)?;
    // A preconditioner may take half of the memory, and the iteration's own needs come out of the other half.
    let needed = solver.operator_memory(sites.len(), sites.points.columns(), plan.offsets.len());
    let spare = (algebra.memory / 2).saturating_sub(needed.unwrap_or(0));
    let (operator, order) = KernelOperator::new(basis, is_fast, spare, &algebra.monitor);
    let nuggets = plan.nuggets(sites);
    let nuggets = Vec::from_iter(order.iter().map(|&site| nuggets[site]));
    let targets = plan.offsets.len();
    let mut right = Matrix::from_fn(targets, sites.len(), |j, i| {
        sites.targets[(order[i], j)] - plan.offsets[j]
    });
    let mut ranges = ranges(&right);

    // With exact products, one more right-hand side costs next to nothing.
    let mut random = Random::new(0);
    let signs = (is_measured && !is_fast)
        .then(|| Matrix::from_fn(1, sites.len(), |_, _| 1_f64.copysign(random.uniform() - 0.5)));
    if let Some(signs) = &signs {
        right = right.stacked(signs);
        ranges.push(PROBE_RESIDUAL / algebra.tolerance);
    }
    let tail = basis.tail.matrix(sites.points.select_rows(&order).view()).transposed();
    let system =
        Implicit { operator: &operator, nuggets: &nuggets, tail, right, ranges: &ranges, algebra };
    let ImplicitSolution { weights, residuals, method, condition, convergence } =
        system.solve(solver)?;

    let inverse_diagonal = signs.map(|signs| {
        let mut diagonal = signs.transposed();
        vector::multiply(diagonal.as_mut_slice(), &weights.row(targets)[..sites.len()]);
        diagonal.scatter_rows(&order, sites.len()).into_vec()
    });
    let length = |j: usize| {
        let misfit = |i: usize| {
            sites.weights[order[i]].sqrt() * (nuggets[i] * weights[(j, i)] + residuals[(j, i)])
        };
        let scatter: f64 = sites.scatter.view().column(j).sum();
        vector::norm(&Vec::from_iter((0..sites.len()).map(misfit))).hypot(scatter.sqrt())
    };
    let places = Vec::from_iter(order.iter().copied().chain(sites.len()..basis.columns()));
    Ok(Solution {
        residuals: (0..targets).map(length).collect(),
        weights: weights
            .view()
            .row_range(0..targets)
            .t()
            .to_matrix()
            .scatter_rows(&places, places.len()),
        diagnostics: Diagnostics {
            solver: method,
            passed_over: Vec::new(),
            rank: sites.len(),
            columns: sites.len(),
            condition,
            convergence: Some(convergence),
        },
        refined: false,
        factors: Factors::None { inverse_diagonal },
    })
}

/// That of each row, or its size if it is constant.
fn ranges(targets: &Matrix) -> Vec<f64> {
    let (min, max) = Profile::ranges(targets.view().t(), None);
    let range =
        |(min, max): (&f64, f64)| [max - min, max.abs()].into_iter().find(|it| it.is_normal());
    min.iter().zip(max).map(|ends| range(ends).unwrap_or(1.0)).collect()
}
