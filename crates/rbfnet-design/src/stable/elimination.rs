//! Gaussian elimination on functions whose terms differ in size by more than a float can hold.
//!
//! With weighted pivots, unlike QR degree by degree, grids, unequal scales and a tail need no case of their own.

use rayon::prelude::*;
use rbfnet_core::{Matrix, Monitor, Result, vector};

/// What elimination leaves of a term is rounding once it is below this share of what the term had. On a grid
/// or a circle, some terms are combinations of earlier ones. Their rounding must become an exact zero,
/// or it would outweigh all deeper terms.
const ROUNDING: f64 = 1e-13;
/// Entries that one thread updates at a time.
const TASK_ENTRIES: usize = 1 << 16;

/// Each column of `parts` is a function: the sum of its entries times `exp(-depth)` times the term of that
/// row. This replaces them by functions with the same span, of which each is led by a term of its own
/// with the factor 1, and has no larger factor. The depths are then part of the entries.
///
/// The pivots are chosen as if the rows had been multiplied, but only differences of depths are ever
/// exponentiated. The first rows, as many as are `forced`, are pivots whatever their depth.
///
/// Returns the leading term of each function, or `None` if the terms do not tell all functions apart.
pub(super) fn eliminate(
    parts: &mut Matrix,
    depths: &[f64],
    forced: usize,
    monitor: &Monitor,
) -> Result<Option<Vec<usize>>> {
    let functions = parts.columns();
    if functions == 0 {
        return Ok(Some(Vec::new()));
    }
    let sizes = Vec::from_iter(parts.iter_rows().map(vector::max_abs));
    let mut scores =
        Vec::from_iter(sizes.iter().zip(depths).map(|(size, depth)| size.ln() - depth));
    let mut leaders = Vec::new();
    for step in 0..functions {
        monitor.report("changing the basis", step, functions)?;
        let leader = if step < forced { step } else { vector::argmax(&scores) };
        if scores[leader] == f64::NEG_INFINITY {
            return Ok(None);
        }
        leaders.push(leader);
        let mut pivots = parts.row(leader)[step..].to_vec();
        let largest = vector::argmax(&Vec::from_iter(pivots.iter().map(|it| it.abs())));
        pivots.swap(0, largest);

        let rows = (parts.as_mut_slice().par_chunks_mut(functions), &mut scores, &sizes, depths);
        let rows = rows.into_par_iter().with_min_len(TASK_ENTRIES.div_ceil(pivots.len()));
        rows.filter(|(_, score, ..)| score.is_finite()).for_each(|(row, score, size, depth)| {
            row.swap(step, step + largest);
            row[step] /= pivots[0];
            let (factor, rest) = (row[step], &mut row[step + 1..]);
            vector::add_scaled(rest, -factor, &pivots[1..]);
            let left = vector::max_abs(rest);
            *score = left.ln() - depth;
            if left <= ROUNDING * size {
                rest.fill(0.0);
                *score = f64::NEG_INFINITY;
            }
        });
    }

    let rows = parts.as_mut_slice().par_chunks_mut(functions).zip(depths);
    rows.for_each(|(row, depth)| {
        for (part, &leader) in row.iter_mut().zip(&leaders).skip(forced) {
            // A term far shallower than the leader has a factor of exactly zero.
            *part = if *part == 0.0 { 0.0 } else { *part * (depths[leader] - depth).exp() };
        }
    });
    Ok(Some(leaders))
}
