//! An error that was not used to choose.
//!
//! The error of a site is always that of a fit to all other sites, so it describes the final model.
//! But the scales, centers and widths of that fit must not have seen the site. A large table keeps a
//! share of its sites from the search. A small one cannot spare any, so the search is repeated
//! without each of several folds.

use rbfnet_core::{Error, Matrix, Monitor, Random, Result, Sites};
use rbfnet_data::{Embedding, FEW_ROWS, Sample};
use rbfnet_solvers::{Algebra, Solver};

use crate::Choices;
use crate::loss::{Estimate, Loss, about_their_mean};
use crate::parallel::map_at_once;
use crate::search::Search;
use crate::tuner::{Found, Scope, Tuner};

/// One site in this many is in a fold, or is kept from the search.
const FOLDS: usize = 5;
/// Among this many sites, a search on two thirds chooses as well as one on more, and costs less.
const MANY_SITES: usize = 250;
const FEWER_FOLDS: usize = 3;
/// With fewer sites than this for each feature, a search on four fifths chooses clearly worse.
const SITES_PER_FEATURE: usize = 3;
const MORE_FOLDS: usize = 10;
/// Folds are run until they hold this many sites, which gives an RMSE to about 4%.
const ENOUGH_SITES: usize = 400;
/// No more sites than this are kept from the search, or assessed at all.
const MOST_SITES: usize = 4000;

/// What was chosen.
#[doc(hidden)]
pub struct Tuned {
    pub found: Found,
    /// How to measure the final model, if an error is wanted.
    pub validation: Option<Validation>,
    /// What the columns go through before `found` sees them.
    pub warps: Embedding,
}

/// The sites on which a final model is to be assessed, each by leaving it out.
#[doc(hidden)]
#[derive(Debug, Clone)]
pub struct Validation {
    /// In random order.
    pub sites: Sites,
    /// Whether the search chose anything but the ridge.
    pub was_searched: bool,
    /// Whether it saw these sites, so that the final model's residuals on them are too small.
    pub were_seen: bool,
    /// The error, if it is known before the weights are.
    pub measured: Option<Measured>,
    /// The error with whole neighborhoods left out, where the sites have those.
    pub by_neighborhoods: Option<Estimate>,
    method: &'static str,
    has_log_targets: bool,
    loss: Loss,
    target_means: Vec<f64>,
    total_weight: f64,
}

/// The error on some of the sites of a [`Validation`].
#[doc(hidden)]
#[derive(Debug, Clone)]
pub struct Measured {
    pub estimate: Estimate,
    /// How many of the first sites it is from.
    pub sites: usize,
    /// For classes, what calibrates the scores.
    pub sharpness: f64,
    /// The share of the squared error about the mean that the model removes, if there is any.
    pub skill: Option<f64>,
    /// That of each output on a row, under any transform.
    pub rmse: Vec<f64>,
    /// The logarithm of the squared error or of the log loss, by which fits compare.
    pub loss: f64,
    /// For log targets, what `exp` of each output is multiplied by to give the mean.
    pub log_factors: Vec<f64>,
    /// Those of the first sites.
    pub residuals: Matrix,
    /// The same as the error counts them, which for classes differs a little.
    pub corrected: Matrix,
}

/// Chooses whatever `choices` leave open, around what they fix and for this `solver`.
#[doc(hidden)]
pub fn tune(
    choices: &Choices,
    sample: &Sample,
    solver: &dyn Solver,
    algebra: &Algebra,
) -> Result<Tuned> {
    if !choices.needs_validation(sample) {
        let found = Tuner::new(choices, sample, &[], Scope::Whole, solver, algebra).run()?;
        return Ok(Tuned { found, validation: None, warps: Embedding::default() });
    }
    let search =
        |places: &[usize], scope| Search::new(choices, sample, places, scope, solver, algebra);
    let mut order = Vec::from_iter(0..sample.merged_sites().len());
    Random::new(choices.seed).shuffle(&mut order);
    let is_small = order.len() <= FEW_ROWS;
    let is_open = choices.has_open_basis();
    let withheld = if is_open && !is_small { (order.len() / FOLDS).min(MOST_SITES) } else { 0 };

    let scope = if is_open && is_small { Scope::BesideFolds } else { Scope::Whole };
    let whole = search(&order[withheld..], scope)?;
    let warps =
        whole.learnt.as_ref().map(|(geometry, _)| geometry.warps.clone()).unwrap_or_default();
    let all = whole.sample().merged_sites();
    let tuner = whole.tuner();
    let found = tuner.run()?;
    if found.wants_all_rows {
        return Ok(Tuned { found, validation: None, warps });
    }
    let by_neighborhoods = tuner.error_by_neighborhoods(&found, &whole.places)?;

    let was_searched = is_open && (choices.has_open_shape() || !found.on_all_sites);
    let is_nested = was_searched && is_small && order.len() > 2;
    let assessed = if withheld > 0 { withheld } else { order.len().min(MOST_SITES) };
    let mut validation = Validation {
        sites: all.select(&order[..assessed]),
        was_searched,
        were_seen: is_nested,
        measured: None,
        by_neighborhoods,
        method: match withheld {
            _ if is_nested => "nested",
            0 => "leave-one-out",
            _ => "holdout",
        },
        has_log_targets: sample.has_log_targets,
        loss: Loss::of(sample),
        target_means: sample.target_profile.mean.clone(),
        total_weight: sample.target_profile.total_weight,
    };
    let residuals = if is_nested {
        let at_once = tuner.searches_at_once();
        drop(tuner);
        nested_residuals(&validation.sites, &order, at_once, &search, &algebra.monitor)?
    } else if sample.awaits_more_rows {
        tuner.left_out_residuals(&found, &all.select(&order), 0..assessed)?
    } else {
        None
    };
    validation.measured = residuals.and_then(|residuals| validation.measure(residuals));
    Ok(Tuned { found, validation: Some(validation), warps })
}

/// The residuals of the first `sites`, each under the choices of a search without its fold. They
/// are at these `places` among the merged sites.
fn nested_residuals<'a>(
    sites: &Sites,
    places: &[usize],
    at_once: usize,
    search: &(impl Fn(&[usize], Scope) -> Result<Search<'a>> + Sync),
    monitor: &Monitor,
) -> Result<Option<Matrix>> {
    let count = match sites.len() {
        MANY_SITES.. => FEWER_FOLDS,
        few if few < SITES_PER_FEATURE * sites.points.columns() => MORE_FOLDS.min(few),
        few => FOLDS.min(few),
    };
    let start = |fold: usize| fold * sites.len() / count;
    let folds = Vec::from_iter((0..count).take_while(|&fold| start(fold) < ENOUGH_SITES));
    monitor.report("measuring the error", 0, 1)?;
    let parts = map_at_once(&folds, at_once, |&fold| {
        let tested = start(fold)..start(fold + 1);
        let others = [&places[..tested.start], &places[tested.end..]].concat();
        let search = search(&others, Scope::Fold { of: folds.len() })?;
        let (tuner, sites) = (search.tuner(), &search.sample().merged_sites().select(places));
        // Options that suit all rows may not suit a part of them. Then there is no estimate.
        match tuner.run().and_then(|found| tuner.left_out_residuals(&found, sites, tested)) {
            Err(Error::Cancelled) => Err(Error::Cancelled),
            residuals => Ok(residuals.ok().flatten()),
        }
    })?;
    let empty = Matrix::zeros(0, sites.targets.columns());
    Ok(parts.into_iter().try_fold(empty, |all, part| Some(all.stacked(&part?))))
}

impl Validation {
    /// What each output's residuals are multiplied by, so that all outputs count alike.
    pub fn factors(&self) -> &[f64] {
        &self.loss.factors
    }

    /// The error that these left-out `residuals` of the first sites come to, if they are finite.
    pub fn measure(&self, given: Matrix) -> Option<Measured> {
        let mut residuals = given.clone();
        let sites = self.sites.first(residuals.rows());
        let about_mean = |site: usize, j: usize| sites.targets[(site, j)] - self.target_means[j];
        let baseline = Matrix::from_fn(sites.len(), residuals.columns(), about_mean);
        let skill = 1.0
            - self.loss.mean_squared(&sites.weights, &residuals)
                / self.loss.mean_squared(&sites.weights, &baseline);
        if self.loss.classes == Some(residuals.columns()) && sites.len() > 1 {
            // Leaving a site out makes its class a little rarer. Where the scores are nearly those
            // shares, that alone would make every label wrong, so the shift is taken back.
            let shift = |weight: &f64| weight / (self.total_weight - weight).max(*weight);
            let mut shifts = baseline;
            shifts.scale_rows(&Vec::from_iter(sites.weights.iter().map(shift)));
            residuals.add_scaled(-1.0, &shifts);
        }
        let assessment = self.loss.assessment(&sites, &residuals, 0.0);
        let mut estimate = self.loss.estimate(self.method, &sites, &residuals)?;
        let rmse = self.loss.rmse(&sites, &residuals);
        let outputs = 0..if self.has_log_targets { residuals.columns() } else { 0 };
        let (log_factors, own_rmse): (Vec<f64>, Vec<f64>) =
            outputs.map(|j| undo_logarithm(&sites, &residuals, j)).unzip();
        let errors = if self.has_log_targets { &own_rmse } else { &rmse };
        let mean =
            |of: fn(f64) -> f64| errors.iter().map(|&it| of(it)).sum::<f64>() / errors.len() as f64;
        let mut loss = assessment.loss;
        if self.loss.classes.is_none() {
            estimate.value = Some(mean(|error| error)).filter(|value| value.is_finite())?;
            loss = mean(|error| 2.0 * error.max(f64::MIN_POSITIVE).ln());
        }
        if self.has_log_targets {
            let centered = about_their_mean(&sites);
            let of_output = |j| undo_logarithm(&sites, &centered, j).1 / errors.len() as f64;
            estimate.baseline = (0..errors.len()).map(of_output).sum();
        }
        Some(Measured {
            estimate,
            sites: sites.len(),
            sharpness: assessment.sharpness,
            skill: skill.is_finite().then_some(skill),
            rmse,
            loss,
            log_factors,
            residuals: given,
            corrected: residuals,
        })
    }
}

/// For one output whose `sites` hold logarithms: the factor by which its left-out predictions add up to
/// the targets' total, and its RMSE with that factor, in the targets' own units.
fn undo_logarithm(sites: &Sites, residuals: &Matrix, output: usize) -> (f64, f64) {
    // In units of the largest target, no square overflows.
    let largest = sites.targets.view().column(output).fold(f64::MIN, f64::max);
    let log = |site: usize| sites.targets[(site, output)] - largest;
    // The rows of one site are taken to be log-normal.
    let variance = |site: usize| sites.scatter[(site, output)] / sites.weights[site];
    let actual = |site: usize| (log(site) + variance(site) / 2.0).exp();
    let median = |site: usize| (log(site) - residuals[(site, output)]).exp();
    let total = |term: &dyn Fn(usize) -> f64| {
        sites.weights.iter().enumerate().map(|(site, weight)| weight * term(site)).sum::<f64>()
    };
    let factor = Some(total(&actual) / total(&median)).filter(|it| it.is_normal()).unwrap_or(1.0);
    let square = |site: usize| {
        (actual(site) - factor * median(site)).powi(2)
            + actual(site).powi(2) * variance(site).exp_m1()
    };
    (factor, (total(&square) / total(&|_| 1.0)).sqrt() * largest.exp())
}
