//! Estimating the noise and the signal that error bars are made of.

use rbfnet_core::{Error, Profile, Result, Sites, vector};
use rbfnet_design::Basis;
use rbfnet_solvers::Algebra;

use super::{Problem, Solved, Training};
use crate::network::uncertainty::{Shape, Uncertainty};

/// The share of the training rows that lie within the reach of a center.
const WITHIN_REACH: f64 = 0.95;
const ROWS_EXAMINED: usize = 10_000;

pub(super) fn estimate(
    problem: &Problem,
    solved: &Solved,
    algebra: &Algebra,
) -> Result<Uncertainty> {
    let (basis, training) = (&problem.plan.basis, problem.training);
    match problem.square_sites() {
        None => linear(
            basis,
            solved,
            &training.target_profile,
            reach_and_fade(basis, training),
            algebra,
        ),
        Some(sites) if problem.structure.has_minimum_tail(&*basis.kernel) => {
            finite(kriging(problem, solved, sites))
        }
        Some(_) => Err(Error::invalid(
            "uncertainty",
            "error bars need a tail of the kernel's minimum degree",
        )),
    }
}

fn finite(uncertainty: Uncertainty) -> Result<Uncertainty> {
    if !uncertainty.noise.iter().chain(&uncertainty.signal).all(|variance| variance.is_finite()) {
        return Err(Error::Overflow { what: "the variance of the targets".into() });
    }
    Ok(uncertainty)
}

/// Restricted maximum likelihood for a Gaussian process with the network's kernel and ridge.
fn kriging(problem: &Problem, solved: &Solved, sites: &Sites) -> Uncertainty {
    let (training, terms) = (problem.training, problem.plan.basis.tail.len() as f64);
    let variances = |j: usize| {
        // `w'y` is `y'(K + N)^-1 y`.
        let fit = |site: usize| {
            solved.weights[(site, j)] * (sites.targets[(site, j)] - problem.offsets[j])
        };
        let energy = (0..sites.len()).map(fit).sum::<f64>().max(0.0);
        let within_sites: f64 = sites.scatter.column(j).iter().sum();
        // With no ridge the sites are fitted exactly, and only their repeats tell of noise.
        let spent = if problem.plan.ridge > 0.0 { terms } else { sites.len() as f64 };
        let noise = (problem.plan.ridge * energy + within_sites)
            / (training.profile.total_weight - spent).max(1.0);
        (noise, energy / (sites.len() as f64 - terms).max(1.0))
    };
    let (noise, signal) = (0..sites.targets.columns()).map(variances).unzip();
    Uncertainty {
        noise,
        signal,
        shape: Shape::Kriging { nuggets: problem.nuggets(sites), factors: Default::default() },
    }
}

/// The error bars of a least-squares fit.
pub(super) fn linear(
    basis: &Basis,
    solved: &Solved,
    targets: &Profile,
    [reach, fade]: [f64; 2],
    algebra: &Algebra,
) -> Result<Uncertainty> {
    let (least_squares, solution) =
        solved.least_squares.as_ref().ok_or(Error::Empty { what: "summaries" })?;
    let root = least_squares.inverse_root(solution)?;
    let total = targets.total_weight;
    let freedom = (total - solution.summary.total_leverage(&root, algebra)).max(1.0);
    let noise = solved.rmse.iter().map(|rmse| rmse * rmse * total / freedom).collect();
    // With no constant the network decays to zero, not to the mean.

    let decays_to_zero = !(basis.tail.has_constant() || basis.normalized);
    let far_error =
        |(spread, mean): (&f64, &f64)| spread * spread + f64::from(decays_to_zero) * mean * mean;
    let signal = targets.deviation.iter().zip(&targets.mean).map(far_error).collect();

    finite(Uncertainty { noise, signal, shape: Shape::Linear { root, reach, fade } })
}

/// How far the training rows lie from their centers, and over what length beyond that the fit fades.
pub(super) fn reach_and_fade(basis: &Basis, training: &Training) -> [f64; 2] {
    let rows = training.features().rows();
    let spread: Vec<usize> = (0..rows).step_by(rows.div_ceil(ROWS_EXAMINED)).collect();
    let nearest = basis.nearest(training.features().select_rows(&spread).view());
    let mut distances: Vec<f64> = nearest.into_iter().map(|(_, square)| square.sqrt()).collect();
    distances.sort_by(f64::total_cmp);
    let reach = distances[(WITHIN_REACH * distances.len() as f64) as usize];

    let radius = basis.scaling().radius(&training.profile);
    let width = vector::smallest(basis.epsilon()).1.recip();
    let fade = if basis.kernel.is_scale_free() { radius } else { width.min(radius) };
    [reach, fade]
}
