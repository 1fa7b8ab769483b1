//! Forward selection by regularized orthogonal least squares (Chen, Cowan and Grant, 1991; Orr,
//! 1995), carried out on the Gram matrix of a pool of candidates.

use rbfnet_core::{Matrix, Result, Sites, vector};
use rbfnet_design::{Basis, DesignRows};
use rbfnet_kernels::Definiteness;
use rbfnet_solvers::{Form, Summary};

use crate::left_out::validator::Validator;

/// A candidate with less than this share of its square outside the chosen ones is rounding.
const SPENT: f64 = 1e-11;
/// Selection goes on for this many steps past the best GCV score, since some centers help in pairs.
const PATIENCE: usize = 8;

/// The centers of `pool` that cut the penalized error most, one after another: `count` of them, or
/// as many as minimize the GCV score.
pub(super) fn select(
    pool: &Basis,
    sites: &Sites,
    ridge: f64,
    count: Option<usize>,
    validator: &Validator,
) -> Result<Vec<usize>> {
    let candidates = pool.centers().rows();
    let unknowns = pool.columns();
    let offsets = pool.offsets(&sites.target_means());
    let mut gram =
        Summary::of(&DesignRows::of_sites(pool, sites, &offsets), Form::Gram, &validator.algebra)?
            .matrix;
    // A side condition would differ from subset to subset, so only plain penalties are carried.
    if !validator.structure.uses_kernel_penalty(pool, false)? {
        gram.add_to_diagonal(|j| if j < candidates { ridge } else { 0.0 });
    } else if pool.kernel.definiteness() == Definiteness::Positive {
        for (j, row) in pool.activations(pool.centers().view()).iter_rows().enumerate() {
            vector::add_scaled(&mut gram.row_mut(j)[..candidates], ridge, row);
        }
    }
    let floors: Vec<f64> = (0..unknowns).map(|j| SPENT * gram[(j, j)]).collect();
    for term in candidates..unknowns {
        if gram[(term, term)] > floors[term] {
            eliminate(&mut gram, term);
        }
    }

    let mut chosen = Vec::new();
    let mut best_score = f64::INFINITY;
    let mut best_count = 1;
    while count.map_or(chosen.len() < best_count + PATIENCE, |count| chosen.len() < count) {
        validator.algebra.monitor.check()?;
        let gain = |j: usize| {
            validator.score.squared(gram.row(j)[unknowns..].iter().copied()) / gram[(j, j)]
        };
        let open = (0..candidates).filter(|&j| gram[(j, j)] > floors[j] && !chosen.contains(&j));
        let Some(next) = open.max_by(|&a, &b| gain(a).total_cmp(&gain(b))) else { break };
        eliminate(&mut gram, next);
        chosen.push(next);

        let error =
            validator.score.squared((unknowns..gram.rows()).map(|j| gram[(j, j)].max(0.0).sqrt()));
        let score =
            error / (sites.len().saturating_sub(chosen.len() + pool.tail.len()) as f64).powi(2);
        if score < best_score {
            best_score = score;
            best_count = chosen.len();
        }
    }
    chosen.truncate(count.unwrap_or(best_count));
    Ok(if chosen.is_empty() { vec![0] } else { chosen })
}

/// Makes all columns orthogonal to the `pivot`.
fn eliminate(gram: &mut Matrix, pivot: usize) {
    let row = gram.row(pivot).to_vec();
    (0..gram.rows()).for_each(|i| vector::add_scaled(gram.row_mut(i), -row[i] / row[pivot], &row));
}
