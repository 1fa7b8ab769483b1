//! Estimating the noise and the signal that error bars are made of.

use rbfnet_core::{Error, Matrix, MatrixView, Profile, Result, Sites, vector};
use rbfnet_design::Basis;
use rbfnet_solvers::Algebra;

use super::equations::Solved;
use super::validated::BarTargets;
use super::{Figures, Plan, Validated};
use crate::network::uncertainty::{Shape, Uncertainty};

/// The share of the training rows that lie within the reach of a center.
const WITHIN_REACH: f64 = 0.95;
const ROWS_EXAMINED: usize = 10_000;
/// Small errors beside the rows say little of those far away, so they halve the bars at most.
const LEAST_FACTOR: f64 = 0.25;

/// How far the training rows lie from their centers, and over what length beyond that a fit fades.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Fading {
    pub reach: f64,
    pub length: f64,
}

impl Fading {
    pub(super) fn of(
        basis: &Basis,
        features: MatrixView,
        profile: &Profile,
        on_all_sites: bool,
    ) -> Self {
        let examined = if on_all_sites { 1 } else { ROWS_EXAMINED };
        let spread =
            Vec::from_iter((0..features.rows()).step_by(features.rows().div_ceil(examined)));
        let nearest = basis.nearest(features.select_rows(&spread).view());
        let mut distances = Vec::from_iter(nearest.into_iter().map(|(_, square)| square.sqrt()));
        distances.sort_by(f64::total_cmp);
        let reach = distances[(WITHIN_REACH * distances.len() as f64) as usize];

        let radius = basis.scaling().radius(profile);
        let width = vector::smallest(basis.epsilon()).1.recip();
        Self {
            reach,
            length: if basis.kernel.is_scale_free() { radius } else { width.min(radius) },
        }
    }
}

/// The error bars, if the plan provides for them.
pub(super) fn estimate(
    plan: &Plan,
    solved: &Solved,
    figures: &Figures,
    validated: &Validated,
    algebra: &Algebra,
) -> Result<Option<Uncertainty>> {
    let Some(fading) = plan.fading else { return Ok(None) };
    let targets = &figures.targets;
    // A weight counts as that many repeats, but no row as less than one on average.
    let repeats = (figures.rows as f64 / targets.total_weight).max(1.0);
    let mut uncertainty = match plan.square_sites()? {
        None => linear(solved, targets, repeats, fading, algebra)?,
        Some(sites) if plan.structure.has_minimum_tail(&*plan.basis.kernel) => {
            kriging(plan, solved, sites, targets.total_weight, repeats)
        }
        Some(_) => {
            let reason = "error bars need a tail of the kernel's minimum degree";
            return Err(Error::invalid("uncertainty", reason));
        }
    };
    if let Some(calibration) = &validated.bar_targets {
        calibrate(&mut uncertainty, calibration, repeats);
    }
    if !uncertainty.noise.iter().chain(&uncertainty.signal).all(|variance| variance.is_finite()) {
        return Err(Error::Overflow { what: "the variance of the targets".into() });
    }
    Ok(Some(uncertainty))
}

/// Scales the variances to the errors of left-out rows.
fn calibrate(uncertainty: &mut Uncertainty, calibration: &BarTargets, repeats: f64) {
    let Uncertainty { noise, signal, shape } = uncertainty;
    for ((noise, signal), rmse) in noise.iter_mut().zip(signal).zip(&calibration.rmse) {
        let actual = rmse * rmse;
        match shape {
            // Its signal is the targets' variance, which no search has flattered.
            Shape::Linear { .. } => *noise = actual / (1.0 + calibration.variance / repeats),
            Shape::Kriging { .. } => {
                let factor = actual / (*noise + *signal * calibration.variance);
                if factor.is_finite() {
                    *noise *= factor.max(LEAST_FACTOR);
                    *signal *= factor.max(LEAST_FACTOR);
                }
            }
        }
    }
}

/// Restricted maximum likelihood for a Gaussian process with the network's kernel and ridge.
fn kriging(
    plan: &Plan,
    solved: &Solved,
    sites: &Sites,
    total_weight: f64,
    repeats: f64,
) -> Uncertainty {
    let weights: &Matrix = &solved.solution.weights;
    let terms = solved.unknowns.basis.tail.len() as f64;
    let variances = |j: usize| {
        // `w'y` is `y'(K + N)^-1 y`.
        let fit = |site: usize| weights[(site, j)] * (sites.targets[(site, j)] - plan.offsets[j]);
        let energy = (0..sites.len()).map(fit).sum::<f64>().max(0.0);
        let within_sites: f64 = sites.scatter.column(j).iter().sum();
        // With no ridge the sites are fitted exactly, and only their repeats tell of noise.
        let spent = if plan.ridge > 0.0 { terms } else { sites.len() as f64 };
        let freedom = (repeats * total_weight - spent).max(1.0);
        let noise = repeats * (plan.ridge * energy + within_sites) / freedom;
        (noise, energy / (sites.len() as f64 - terms).max(1.0))
    };
    let (noise, signal) = (0..sites.targets.columns()).map(variances).unzip();
    let shape = Shape::Kriging { nuggets: plan.nuggets(sites), factors: Default::default() };
    Uncertainty { noise, signal, shape }
}

/// The error bars of a least-squares fit.
fn linear(
    solved: &Solved,
    targets: &Profile,
    repeats: f64,
    fading: Fading,
    algebra: &Algebra,
) -> Result<Uncertainty> {
    let basis = &solved.unknowns.basis;
    let (least_squares, solution) =
        solved.solution.least_squares().ok_or(Error::Empty { what: "summaries" })?;
    let mut root = least_squares.inverse_root(solution)?;
    let spent = solution.summary.total_leverage(&root, algebra);
    let freedom = (repeats * targets.total_weight - spent).max(1.0);
    let lengths = solved.solution.residuals.iter();
    let noise = lengths.map(|length| repeats * length * length / freedom).collect();
    root.scale(repeats.sqrt().recip());

    // With no constant the network decays to zero, not to the mean.
    let decays_to_zero = !(basis.tail.has_constant() || basis.normalized);
    let far_error =
        |(spread, mean): (&f64, &f64)| spread * spread + f64::from(decays_to_zero) * mean * mean;
    let signal = targets.deviation.iter().zip(&targets.mean).map(far_error).collect();
    let shape = Shape::Linear { root, reach: fading.reach, fade: fading.length };
    Ok(Uncertainty { noise, signal, shape })
}
