//! A convergence study: interpolants of ever more of the rows, and the order at which their error falls.

use rbfnet_centers::farthest_points;
use rbfnet_core::{Error, KdTree, Matrix, Random, Result, Scaling};
use rbfnet_data::{Blocks, Dataset};
use rbfnet_tune::Width;

use super::options::Range;
use super::{Comparison, Table, Trial};
use crate::Builder;

/// Without test rows, one site in this many is set aside to measure the error on.
const TESTED_ONE_IN: usize = 5;
/// Unless a range is given, the subsets grow in this many steps, from this share of the sites to all.
const STEPS: usize = 7;
const FIRST_SHARE: f64 = 1.0 / 16.0;
/// Fewer sites than this show no order.
const FEWEST_SITES: usize = 4;

pub(super) fn study(
    builder: &Builder,
    dataset: &Dataset,
    test: Option<&Dataset>,
    comparison: &Comparison,
) -> Result<Vec<Trial>> {
    let whole = Table::new(builder, dataset, test)?;
    let (sample, sites) = (&whole.surveyed.sample, whole.surveyed.sample.distinct_sites());
    let mut base = comparison.with_defaults(builder, sample.population);
    let weights_of = |chosen: &[usize]| {
        let mut weights = vec![0.0; dataset.rows()];
        for &row in chosen.iter().flat_map(|&site| &sites.members[site]) {
            let position = sample.positions[row];
            weights[position] = dataset.weights.map_or(1.0, |given| given[position]);
        }
        weights
    };

    let aside = if test.is_some() { 0 } else { sites.len().div_ceil(TESTED_ONE_IN) };
    let aside = Random::new(builder.choices.seed).subset(sites.len(), aside);
    let pool = Vec::from_iter((0..sites.len()).filter(|site| aside.binary_search(site).is_err()));
    if pool.len() <= FEWEST_SITES {
        let reason =
            format!("a convergence study needs more than {FEWEST_SITES} distinct rows to fit");
        return Err(Error::invalid("sweep", reason));
    }
    let aside = weights_of(&aside);
    let test = test.copied().unwrap_or(dataset.weights(&aside));

    let scaling = match sites.points.columns() {
        1 => Scaling::identity(1),
        _ => whole.recipe(&base)?.plans[0].basis.scaling().clone(),
    };
    let counts = counts(comparison.range, pool.len());
    let points = scaling.apply(sites.points.select_rows(&pool).view());
    let order = farthest_points(&points, 0, counts[counts.len() - 1], &whole.algebra.monitor)?;
    let mut tested = Matrix::zeros(0, points.columns());
    Blocks { batches: &test, rows: test.rows(), ..whole.blocks() }.for_each(|block| {
        tested = std::mem::take(&mut tested).stacked(&scaling.apply(block.features.view()));
        Ok(())
    })?;

    let mut trials = Vec::<Trial>::new();
    for (step, &count) in counts.iter().enumerate() {
        whole.algebra.monitor.report("comparing", step, counts.len())?;
        let chosen = &order[..count.min(order.len())];
        let weights = weights_of(&Vec::from_iter(chosen.iter().map(|&place| pool[place])));
        let subset = dataset.weights(&weights);
        let table = Table::new(builder, &subset, Some(&test))?;
        // A width that shrank with the spacing would stop the error from falling, so the first step's is kept.
        if step == 0 && builder.choices.width.is_auto() && !base.choices.width.is_auto() {
            let (epsilon, scale) = table.width(&base)?;
            base = base.width(Width::epsilon(epsilon)).scale(scale);
        }
        let spacing = Some(spacing(&points.select_rows(chosen), &tested));
        let own = table.compare(builder, std::slice::from_ref(&base), counts.len(), comparison)?;
        trials.extend(own.into_iter().map(|trial| Trial { spacing, ..trial }));
    }
    let warnings = trials.last().map(|trial| trial.warnings.clone()).unwrap_or_default();
    let with_order = |(place, trial): (usize, &Trial)| Trial {
        order: observed_order(&trials[..=place]),
        warnings: warnings.clone(),
        ..trial.clone()
    };
    Ok(trials.iter().enumerate().map(with_order).collect())
}

/// The sizes of the subsets of this many `sites`, in rising order.
fn counts(range: Option<Range>, sites: usize) -> Vec<usize> {
    let all = sites as f64;
    let usual = Range { from: (FIRST_SHARE * all).max(FEWEST_SITES as f64), to: all, count: STEPS };
    let values = range.unwrap_or(usual).values().into_iter();
    let mut counts = Vec::from_iter(values.map(|count| (count.round() as usize).clamp(1, sites)));
    counts.sort_unstable();
    counts.dedup();
    counts
}

/// The root mean square distance from the `tested` points to the nearest of the `sites`. The greatest one, which
/// theory uses, would depend on a single point.
fn spacing(sites: &Matrix, tested: &Matrix) -> f64 {
    let tree = KdTree::new(sites);
    let square =
        |point: &[f64]| tree.nearest(point, 1, |_| true).first().map_or(0.0, |it| it.square);
    (tested.iter_rows().map(square).sum::<f64>() / tested.rows() as f64).sqrt()
}

/// The slope of the logarithm of the test error against that of the spacing, by least squares on those of the
/// `trials` that have the method of the last.
fn observed_order(trials: &[Trial]) -> Option<f64> {
    let last = trials.last().filter(|trial| trial.ok)?;
    let logarithms = |trial: &Trial| Some([trial.spacing?.ln(), trial.test_rmse?.ln()]);
    let points = trials.iter().filter(|trial| trial.has_method_of(last)).filter_map(logarithms);
    let points = Vec::from_iter(points.filter(|point| point.iter().all(|it| it.is_finite())));
    let mean = points.iter().map(|[x, _]| x).sum::<f64>() / points.len() as f64;
    let covariance: f64 = points.iter().map(|[x, y]| (x - mean) * y).sum();
    let variance: f64 = points.iter().map(|[x, _]| (x - mean).powi(2)).sum();
    points.iter().any(|[x, _]| *x != points[0][0]).then_some(covariance / variance)
}
