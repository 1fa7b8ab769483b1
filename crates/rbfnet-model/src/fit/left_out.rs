//! Leave-one-out residuals of the final model, from the factorization that gave its weights.
//!
//! The residual of a site of a square system is its weight over its entry on the diagonal of the
//! inverse (Rippa, 1999). An iteration gives no inverse, so there that entry comes from the neighbors.

use rayon::prelude::*;
use rbfnet_core::{Matrix, Result, Sites, vector};
use rbfnet_data::{FEW_ROWS, Sample};
use rbfnet_design::Locator;
use rbfnet_solvers::{Algebra, SquareSolution};
use rbfnet_tune::Validation;

use super::equations::{Factors, Solved};
use super::{Plan, RidgeOrigin};
use crate::network::component::EXACT_CENTERS;

/// So many sites with the largest training residuals are left out too, to find the largest misses.
const SUSPECTS: usize = 50;
const BLOCK_SITES: usize = 256;
/// A large square system is assessed on one site in this many, which costs less than half of its
/// solve, but on no fewer than this.
const SITES_PER_ASSESSED: usize = 15;
const FEWEST_ASSESSED: usize = 1000;
/// Above this condition, the inverse of a system with the user's ridge has no correct digits.
const WORST_CONDITION: f64 = 1e14;
/// A site whose leverage is this close to 1 has no residual to speak of.
const LEAST_FREEDOM: f64 = 1e-10;

/// Some sites, each in a fit without it.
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
    let Some(all) = plan.square_sites()? else {
        return of_least_squares(plan, solved, sites, algebra);
    };
    let groups = groups(all, sites, rows);
    let (precisions, weights) = match &solved.solution.factors {
        Factors::Square(_) if is_singular => return Ok(None),
        Factors::Square(square) => (exact_precisions(square, &groups, algebra)?, &square.weights),
        _ => (
            local_precisions(plan, solved, all, sites, &groups, algebra)?,
            &solved.solution.weights,
        ),
    };
    let share = share_of_exact(solved, &groups, &precisions);
    let residuals = Matrix::from_fn(groups.len(), plan.offsets.len(), |i, j| {
        groups[i].iter().map(|&site| weights[(site, j)]).sum::<f64>() * share / precisions[i]
    });
    // The error bars of very many sites come from neighborhoods too, and fall short in the same way.
    let share = if all.len() > EXACT_CENTERS { 1.0 } else { share };
    let variance =
        |(precision, weight): (&f64, &f64)| (share / precision - plan.ridge / weight).max(0.0);
    let variances = precisions.iter().zip(&sites.weights).map(variance).collect();
    Ok(Some(LeftOut { residuals, variances }))
}

/// The sites to leave out, and how many of them are the first of the `validation`. Any others are those
/// that the fit misses the most.
pub(super) fn sites_to_leave_out(
    plan: &Plan,
    solved: &Solved,
    sample: &Sample,
    validation: &Validation,
) -> Result<(Sites, usize)> {
    let merged = sample.merged_sites();
    let mut place_of_row = vec![0; sample.rows()];
    for (place, members) in merged.members.iter().enumerate() {
        members.iter().for_each(|&row| place_of_row[row] = place);
    }
    let square = plan.square_sites()?;
    let count = match square.map(Sites::len) {
        Some(many) if many > FEW_ROWS => FEWEST_ASSESSED.max(many / SITES_PER_ASSESSED),
        _ => usize::MAX,
    };
    let place = |members: &Vec<usize>| place_of_row[members[0]];
    let mut places = Vec::from_iter(validation.sites.members.iter().take(count).map(place));
    let assessed = places.len();
    if sample.classes.is_none() && assessed < merged.len() {
        let sites = square.unwrap_or(merged);
        let sizes = misfits(plan, solved, sites, square.is_some(), validation.factors());
        let mut order = Vec::from_iter(0..sites.len());
        order.sort_by(|&a, &b| sizes[b].total_cmp(&sizes[a]));
        for site in order.into_iter().take(SUSPECTS) {
            let suspect = place(&sites.members[site]);
            places.extend((!places.contains(&suspect)).then_some(suspect));
        }
    }
    Ok((merged.select(&places), assessed))
}

/// What ranks the `sites` about as their left-out residuals do: their training residuals, or in a square
/// system their weights, which are in proportion to those and are there with no ridge too.
fn misfits(
    plan: &Plan,
    solved: &Solved,
    sites: &Sites,
    is_square: bool,
    factors: &[f64],
) -> Vec<f64> {
    let weights = &solved.solution.weights;
    let fitted = (!is_square)
        .then(|| solved.unknowns.basis.evaluate(sites.points.view(), &weights.transposed()));
    let misfit = |site: usize, j: usize| match &fitted {
        Some(fitted) => sites.targets[(site, j)] - plan.offsets[j] - fitted[(site, j)],
        None => weights[(site, j)] / sites.weights[site],
    };
    let largest = |site| {
        factors.iter().enumerate().map(|(j, it)| (it * misfit(site, j)).abs()).fold(0.0, f64::max)
    };
    (0..sites.len()).map(largest).collect()
}

/// For each of the `sites`, those among `all` that hold its rows.
fn groups(all: &Sites, sites: &Sites, rows: usize) -> Vec<Vec<usize>> {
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
    sites.members.iter().map(group).collect()
}

/// For each group, the sum of its block of the inverse system.
fn exact_precisions(
    solution: &SquareSolution,
    groups: &[Vec<usize>],
    algebra: &Algebra,
) -> Result<Vec<f64>> {
    let mut precisions = Vec::new();
    for block in groups.chunks(BLOCK_SITES) {
        algebra.monitor.report("measuring the error", precisions.len(), groups.len())?;
        precisions.extend(solution.precisions(block));
    }
    Ok(precisions)
}

/// The same from each group's nearest other sites alone, which is a little less.
fn local_precisions(
    plan: &Plan,
    solved: &Solved,
    all: &Sites,
    sites: &Sites,
    groups: &[Vec<usize>],
    algebra: &Algebra,
) -> Result<Vec<f64>> {
    algebra.monitor.report("measuring the error", 0, 1)?;
    let basis = &solved.unknowns.basis;
    let locator = Locator::of_centers(basis);
    let points = basis.scaling().apply(sites.points.view());
    let precision = |(i, group): (usize, &Vec<usize>)| {
        algebra.monitor.check()?;
        let others = locator.around(points.row(i), locator.enough(), |site| !group.contains(&site));
        let kriging = others.kriging(&basis.radial(), |site| plan.ridge / all.weights[site]);
        Ok((kriging.variance + plan.ridge / sites.weights[i]).recip())
    };
    groups.par_iter().enumerate().map(precision).collect()
}

/// What share of the exact precisions these are on average, where an iteration has measured that.
fn share_of_exact(solved: &Solved, groups: &[Vec<usize>], precisions: &[f64]) -> f64 {
    let Factors::None { inverse_diagonal: Some(diagonal) } = &solved.solution.factors else {
        return 1.0;
    };
    let singles = groups.iter().zip(precisions).filter(|(group, _)| group.len() == 1);
    let ratios = Vec::from_iter(singles.map(|(group, precision)| diagonal[group[0]] / precision));
    if ratios.len() < FEWEST_ASSESSED / 2 {
        return 1.0;
    }
    (ratios.iter().sum::<f64>() / ratios.len() as f64).max(1.0).recip()
}

fn of_least_squares(
    plan: &Plan,
    solved: &Solved,
    sites: &Sites,
    algebra: &Algebra,
) -> Result<Option<LeftOut>> {
    let Some((problem, solution)) = solved.solution.least_squares() else { return Ok(None) };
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
