//! The sites that a final model is assessed on, and what it predicts at each without it.

use rbfnet_core::{Matrix, Result, Sites};
use rbfnet_data::{Block, Sample};
use rbfnet_design::MOST_DIMENSIONS;
use rbfnet_solvers::Algebra;
use rbfnet_tune::{Factors, LeftOut, Validation};

use super::{Fitted, RidgeOrigin, sites};
use crate::network::component::EXACT_CENTERS;

/// So many sites with the largest training residuals are left out too, to find the largest misses.
const SUSPECTS: usize = 50;
/// Above this condition, the inverse of a system with the user's ridge has no correct digits.
const WORST_CONDITION: f64 = 1e14;

/// Some of a sample's merged sites, as the final model predicts each without it.
pub(super) struct Assessed {
    pub sites: Sites,
    /// How many of them are the first of the validation. Any others are those that the fit misses the most.
    pub tested: usize,
    /// Of all components.
    pub sums: Matrix,
    /// What the error bars are made of, with a column for each component.
    pub variances: Matrix,
    /// The variance among the components' own sums.
    pub disagreements: Matrix,
}

impl Assessed {
    /// The `rows` are the sample's as the equations saw them, and the guard changed those at the positions
    /// `weighed_down`. `None` if some system is too near to singular.
    pub fn new(
        components: &[Fitted],
        validation: &Validation,
        sample: &Sample,
        rows: &Block,
        weighed_down: &[usize],
        algebra: &Algebra,
    ) -> Result<Option<Self>> {
        if components.iter().any(|it| matches!(it.solved.solution.factors, Factors::Lacking)) {
            return Ok(None);
        }
        let merged = sample.merged_sites();
        let place_of_row = site_of_each_row(merged, sample.rows());
        let place =
            |position: &usize| Some(place_of_row[sample.positions.binary_search(position).ok()?]);
        let tested = validation.sites.members.iter();
        let mut places = Vec::from_iter(tested.filter_map(|members| place(&members[0])));
        let tested = places.len();
        if sample.classes.is_none() && tested < merged.len() {
            let worst = worst_rows(&components[0], merged, rows, validation.factors())?;
            let suspects = weighed_down.iter().take(SUSPECTS).filter_map(place);
            for suspect in suspects.chain(worst.into_iter().map(|row| place_of_row[row])) {
                places.extend((!places.contains(&suspect)).then_some(suspect));
            }
        }

        let sites = merged.select(&places);
        let mut sums = rows.regroup(&sites).targets;
        let mut all = Vec::new();
        for component in components {
            let seen = sites::seen(rows, &sites, &component.plan.embedding);
            let left_out = left_out(component, &seen, sample.rows(), algebra)?;
            let Some(left_out) = left_out.filter(|it| it.residuals.is_finite()) else {
                return Ok(None);
            };
            sums.add_scaled(-component.plan.share, &left_out.residuals);
            all.push(left_out);
        }
        let variances = Matrix::from_fn(sites.len(), all.len(), |site, m| all[m].variances[site]);
        let disagreements = Matrix::from_fn(sites.len(), sums.columns(), |site, j| {
            let each = || {
                components
                    .iter()
                    .zip(&all)
                    .map(|(it, own)| (it.plan.share, own.residuals[(site, j)]))
            };
            let mean: f64 = each().map(|(share, residual)| share * residual).sum();
            each().map(|(share, residual)| share * (residual - mean).powi(2)).sum()
        });
        Ok(Some(Self { sites, tested, sums, variances, disagreements }))
    }

    /// The tested sites again, each in a hole. `None` unless the model is a map of very many sites.
    pub fn in_holes(
        &self,
        components: &[Fitted],
        rows: &Block,
        algebra: &Algebra,
    ) -> Result<Option<Self>> {
        let [Fitted { plan, solved, gradients: None, .. }] = components else { return Ok(None) };
        let is_map =
            |all: &&Sites| all.len() > EXACT_CENTERS && all.points.columns() <= MOST_DIMENSIONS;
        let Some(all) = plan.square_sites()?.filter(is_map) else { return Ok(None) };
        let sites = self.sites.first(self.tested);
        let seen = sites::seen(rows, &sites, &plan.embedding);
        let LeftOut { residuals, variances, .. } =
            solved.problem(plan).in_holes(all, &seen, algebra)?;
        let mut sums = seen.targets;
        sums.add_scaled(-1.0, &residuals);
        let disagreements = Matrix::zeros(sums.rows(), sums.columns());
        let variances = Matrix::from_vec(sites.len(), 1, variances)?;
        Ok(Some(Self { tested: self.tested, sites, sums, variances, disagreements }))
    }

    /// The same with the kriging variances that the tested sites have without their whole fold of groups.
    pub fn apart(
        mut self,
        components: &[Fitted],
        validation: &Validation,
        sample: &Sample,
        rows: &Block,
        algebra: &Algebra,
    ) -> Result<Self> {
        let mut fold_of_row = vec![None; sample.rows()];
        for (fold, withheld) in validation.folds.iter().enumerate() {
            withheld.iter().for_each(|&row| fold_of_row[row] = Some(fold));
        }
        let tested = self.sites.first(self.tested);
        for (m, Fitted { plan, solved, gradients, .. }) in components.iter().enumerate() {
            // A fit to gradients has left out whole folds already.
            let Some(all) = plan.square_sites()?.filter(|_| gradients.is_none()) else { continue };
            let apart = |i: usize, site: usize| {
                fold_of_row[tested.members[i][0]] == fold_of_row[all.members[site][0]]
            };
            let seen = sites::seen(rows, &tested, &plan.embedding);
            let variances = solved.problem(plan).variances_apart(all, &seen, apart, algebra)?;
            variances
                .into_iter()
                .enumerate()
                .for_each(|(i, variance)| self.variances[(i, m)] = variance);
        }
        Ok(self)
    }
}

/// `sites` hold rows of a sample of this many `rows`.
fn left_out(
    component: &Fitted,
    sites: &Sites,
    rows: usize,
    algebra: &Algebra,
) -> Result<Option<LeftOut>> {
    let Fitted { plan, solved, gradients, .. } = component;
    if let Some(gradients) = gradients {
        return Ok(gradients.left_out(sites));
    }
    let Some(all) = plan.square_sites()? else {
        return solved.problem(plan).of_least_squares(sites, algebra);
    };
    let diagnostics = &solved.solution.diagnostics;
    let is_singular = diagnostics.rank < diagnostics.columns
        || (plan.ridge_origin == RidgeOrigin::Given && diagnostics.condition > WORST_CONDITION);
    if is_singular && matches!(solved.solution.factors, Factors::Square(_)) {
        return Ok(None);
    }

    // Near-repeats may each have a center of their own, and are still left out together.
    let site_of_row = site_of_each_row(all, rows);
    let group = |members: &Vec<usize>| {
        let mut group = Vec::from_iter(members.iter().map(|&row| site_of_row[row]));
        group.sort_unstable();
        group.dedup();
        group
    };
    let groups = Vec::from_iter(sites.members.iter().map(group));
    let mut left_out = solved.problem(plan).of_square(all, sites, &groups, algebra)?;
    // The error bars of very many sites come from neighborhoods too, and fall short as those precisions do.
    if all.len() > EXACT_CENTERS {
        for (variance, weight) in left_out.variances.iter_mut().zip(&sites.weights) {
            let noise = plan.ridge / weight;
            *variance = (*variance + noise) / left_out.local_share - noise;
        }
    }
    Ok(Some(left_out))
}

/// A row of each of the sites that a `component` misses the most. Their training residuals rank them about
/// as their left-out ones do. In a square system so do their weights, which are there with no ridge too.
fn worst_rows(
    component: &Fitted,
    merged: &Sites,
    rows: &Block,
    factors: &[f64],
) -> Result<Vec<usize>> {
    let Fitted { plan, solved, .. } = component;
    let weights = &solved.solution.weights;
    let (sites, misfits) = match plan.square_sites()? {
        Some(sites) => {
            let misfit = |site, j| weights[(site, j)] / sites.weights[site];
            (sites, Matrix::from_fn(sites.len(), factors.len(), misfit))
        }
        None => {
            let (seen, basis) =
                (sites::seen(rows, merged, &plan.embedding), &solved.unknowns.basis);
            let mut misfits =
                basis.evaluate(seen.points.view(), &basis.coefficients(weights, &plan.offsets));
            misfits.add_scaled(-1.0, &seen.targets);
            (merged, misfits)
        }
    };
    let size =
        |row: &[f64]| row.iter().zip(factors).map(|(a, b)| (a * b).abs()).fold(0.0, f64::max);
    let mut ranked = Vec::from_iter(misfits.iter_rows().map(size).zip(&sites.members));
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    Ok(ranked.iter().take(SUSPECTS).map(|(_, members)| members[0]).collect())
}

pub(super) fn site_of_each_row(sites: &Sites, rows: usize) -> Vec<usize> {
    let mut site_of_row = vec![0; rows];
    for (site, members) in sites.members.iter().enumerate() {
        members.iter().for_each(|&row| site_of_row[row] = site);
    }
    site_of_row
}
