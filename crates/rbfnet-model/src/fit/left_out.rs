//! Leave-one-out residuals of the final model, from the factorization that gave its weights.

use rbfnet_core::{Matrix, Result, Sites, vector};
use rbfnet_solvers::{Algebra, SquareSolution};

use super::equations::Solved;
use super::{Plan, RidgeOrigin};

const BLOCK_SITES: usize = 256;
/// A large square system is assessed on one site in this many, which costs less than half of its
/// solve, but on no fewer than this.
const SITES_PER_ASSESSED: usize = 15;
const FEWEST_ASSESSED: usize = 1000;
/// Above this condition, the inverse of a system with the user's ridge has no correct digits.
const WORST_CONDITION: f64 = 1e14;
/// A site whose leverage is this close to 1 has no residual to speak of.
const LEAST_FREEDOM: f64 = 1e-10;

/// The first of some sites, each in a fit without it.
pub(super) struct LeftOut {
    pub residuals: Matrix,
    /// What the error bars of such a fit would be made of, at each site: the kriging variance of a
    /// square system, or else the leverage.
    pub variances: Vec<f64>,
}

/// `None` if the system is too near to singular. `sites` hold rows of a sample of this many `rows`.
pub(super) fn left_out(
    plan: &Plan,
    solved: &Solved,
    sites: &Sites,
    rows: usize,
    algebra: &Algebra,
) -> Result<Option<LeftOut>> {
    let diagnostics = &solved.solution.diagnostics;
    let is_singular = diagnostics.rank < diagnostics.columns
        || (plan.ridge_origin == RidgeOrigin::Given && diagnostics.condition > WORST_CONDITION);
    match (&solved.solution.square, &plan.sites) {
        (Some(_), _) if is_singular => Ok(None),
        (Some(square), Some(all)) => of_square(plan, square, all, sites, rows, algebra).map(Some),
        _ => of_least_squares(plan, solved, sites, algebra),
    }
}

fn of_square(
    plan: &Plan,
    solution: &SquareSolution,
    all: &Sites,
    sites: &Sites,
    rows: usize,
    algebra: &Algebra,
) -> Result<LeftOut> {
    let mut site_of_row = vec![0; rows];
    for (site, members) in all.members.iter().enumerate() {
        members.iter().for_each(|&row| site_of_row[row] = site);
    }
    // Near-repeats may each have a center of their own, and are still left out together.
    let group = |members: &Vec<usize>| {
        let mut group = Vec::from_iter(members.iter().map(|&row| site_of_row[row]));
        group.sort_unstable();
        group.dedup();
        group
    };
    let count = match all.len() {
        ..=rbfnet_data::FEW_ROWS => sites.len(),
        many => FEWEST_ASSESSED.max(many / SITES_PER_ASSESSED),
    };
    let groups = Vec::from_iter(sites.members.iter().take(count).map(group));
    let mut precisions = Vec::new();
    for block in groups.chunks(BLOCK_SITES) {
        algebra.monitor.report("measuring the error", precisions.len(), groups.len())?;
        precisions.extend(solution.precisions(block));
    }
    let residuals = Matrix::from_fn(groups.len(), plan.offsets.len(), |i, j| {
        groups[i].iter().map(|&site| solution.weights[(site, j)]).sum::<f64>() / precisions[i]
    });
    let variance =
        |(precision, weight): (&f64, &f64)| (precision.recip() - plan.ridge / weight).max(0.0);
    Ok(LeftOut {
        residuals,
        variances: precisions.iter().zip(&sites.weights).map(variance).collect(),
    })
}

fn of_least_squares(
    plan: &Plan,
    solved: &Solved,
    sites: &Sites,
    algebra: &Algebra,
) -> Result<Option<LeftOut>> {
    let Some((problem, solution)) = &solved.solution.least_squares else { return Ok(None) };
    let root = problem.inverse_root(solution)?;
    let mut residuals = Matrix::zeros(sites.len(), plan.offsets.len());
    let mut variances = Vec::new();
    for (range, mut band) in residuals.view_mut().into_bands(BLOCK_SITES) {
        algebra.monitor.report("measuring the error", range.start, sites.len())?;
        let design = solved.unknowns.basis.matrix(sites.points.view().row_range(range.clone()));
        let fitted = algebra.product(design.view(), solved.solution.weights.view());
        let whitened = algebra.product(design.view(), root.view());
        for (i, site) in range.enumerate() {
            let leverage = vector::dot(whitened.row(i), whitened.row(i));
            let freedom = 1.0 - sites.weights[site] * leverage;
            if freedom < LEAST_FREEDOM {
                return Ok(None);
            }
            for (j, residual) in band.row_mut(i).iter_mut().enumerate() {
                *residual = (sites.targets[(site, j)] - plan.offsets[j] - fitted[(i, j)]) / freedom;
            }
            variances.push(leverage / freedom);
        }
    }
    Ok(Some(LeftOut { residuals, variances }))
}
