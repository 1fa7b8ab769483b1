//! Which of very many targets to show.

use rbfnet::Evaluation;
use rbfnet::results::TargetMetrics;

/// The errors of each target, or none for classes.
pub fn metrics(evaluation: &Evaluation) -> &[TargetMetrics] {
    if let Evaluation::Regression(all) = evaluation { &all.per_target } else { &[] }
}

/// The places of all of some targets if there are at `most` so many, and else of those with the largest RMSE. The
/// targets of a field share their unit, and one that hardly varies has a poor R² however well it is fitted.
pub fn worst(all: &[TargetMetrics], most: usize) -> Vec<usize> {
    let mut places = Vec::from_iter(0..all.len());
    if all.len() > most {
        places.sort_by(|&a, &b| all[b].rmse.total_cmp(&all[a].rmse));
    }
    places.truncate(most);
    places
}
