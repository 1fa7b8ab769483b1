//! Running tasks in parallel, but only as many at once as there is memory for.

use rayon::prelude::*;
use rbfnet_core::Result;

/// Maps `items` in order, with at most `at_once` calls in progress. Fewer threads would not ensure
/// that, since a thread that waits inside one task starts another.
pub(crate) fn map_at_once<T: Sync, U: Send>(
    items: &[T],
    at_once: usize,
    map: impl Fn(&T) -> Result<U> + Sync,
) -> Result<Vec<U>> {
    let runs = items.par_chunks(items.len().div_ceil(at_once.max(1)).max(1));
    let runs: Vec<Vec<U>> =
        runs.map(|run| run.iter().map(&map).collect()).collect::<Result<_>>()?;
    Ok(runs.into_iter().flatten().collect())
}
