//! The width and the ridge of a classifier. Likelihood takes one-hot labels for a smooth function with
//! Gaussian noise, so it narrows the kernel to follow their jumps. Left-out labels are the better judge.

use rbfnet_core::{Result, Sites};

use crate::candidate::Candidate;
use crate::descend::{descend, least_gain, unless_broken};
use crate::left_out::SquareFit;
use crate::left_out::validator::RIDGE_STEP;
use crate::study::Study;
use crate::validation::mean;

/// Each walk takes at most this many steps.
const REACH: i32 = 3;
/// About how many fits both walks take together.
pub(super) const TRIALS: usize = 7;

/// Doubles or halves the width of `start`, and then moves its ridge, while the leave-one-out loss of the
/// `sites` falls.
pub(super) fn by_left_out(study: &Study, start: Candidate, sites: &Sites) -> Result<Candidate> {
    let all = Vec::from_iter(0..sites.len());
    let assess = |candidate: Candidate| {
        study.monitor.check()?;
        let fit = SquareFit::new(&candidate, sites, &study.algebra);
        let left_out = unless_broken(fit.and_then(|fit| fit.left_out(&all)))?;
        let loss = left_out.map_or(f64::INFINITY, |it| study.score.log_loss(sites, &it.residuals));
        Ok((candidate, loss))
    };
    let moves = [(0.5, start.ridge_growth(0.5)), (1.0, RIDGE_STEP.recip())];
    // A very narrow kernel predicts nothing, and no small step changes that. So a broad one competes.
    let broad = assess(Candidate {
        epsilon: start.kernel.epsilon_for_length(start.scaling.radius(&start.frame.profile)),
        ridge: mean(&sites.weights),
        ..start.clone()
    })?;
    let own = assess(start)?;
    let mut best = if own.1 < broad.1 - least_gain(sites.len()) { own } else { broad };
    for (narrowing, growth) in moves {
        let from = best.0.clone();
        let attempt = |step, _: &_| {
            let epsilon = from.epsilon * f64::powi(narrowing, step);
            assess(Candidate { epsilon, ridge: from.ridge * growth.powi(step), ..from.clone() })
        };
        best = descend(best, REACH, least_gain(sites.len()), |&(_, loss)| loss, attempt)?;
    }
    Ok(best.0)
}
