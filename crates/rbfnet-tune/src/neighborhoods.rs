//! Rows that lie on tracks, on curves, at stations or in time, and leaving them out together.
//!
//! Such a row has a neighbor that all but repeats it, while the model will be used where there is
//! none. Leaving out one row then tests little.

use rbfnet_core::{Matrix, PointSet, Random, Result, Sites};
use rbfnet_data::Sample;

use crate::calibration::Calibration;
use crate::candidate::Candidate;
use crate::centers::Placed;
use crate::descend::unless_broken;
use crate::frame::Frame;
use crate::left_out::SquareFit;
use crate::score::Losses;
use crate::split::FOLDS;
use crate::study::Study;

/// Only so many sites, the first, belong to neighborhoods.
const NEIGHBORHOOD_SITES: usize = 1000;
/// Fewer sites show no pattern.
const FEWEST_SITES: usize = 20;
/// In more dimensions than this all data lie on thin sets, and nobody asks what is between them.
const MOST_DIMENSIONS: usize = 4;
const PROBES: usize = 256;
/// Distances are compared at this quantile.
const QUANTILE: f64 = 0.9;
/// The data have gaps if a point between rows is this many times as far from a row as a row is.
const GAP: f64 = 2.0;

/// The neighborhood of each of the first sites, if they have gaps between them or lie in time.
pub(crate) fn find(sites: &Sites, sample: &Sample, frame: &Frame) -> Option<Vec<usize>> {
    if sample.classes.is_some() || sites.len() < FEWEST_SITES {
        return None;
    }
    let count = sites.len().min(NEIGHBORHOOD_SITES);
    if let Some(&date) = sample.dates.first() {
        return Some(periods(&sites.points.column(date)[..count]));
    }
    // A fit may learn to ignore a category, so rows that differ only in that are neighbors too.
    let own = frame.embedding.apply(sites.points.view()).into_matrix();
    let mut scaling = frame.standard_scaling();
    let indicators = Vec::from_iter(frame.indicators.iter().cloned().flatten());
    indicators.iter().for_each(|&column| scaling.factor[column] = 0.0);
    if own.columns() - indicators.len() > MOST_DIMENSIONS {
        return None;
    }
    let points = scaling.apply(own.view());
    let gap = gap(&points, &scaling.apply(places_between(&own, frame).view()))?;
    Some(connected(&points.view().row_range(0..count).to_matrix(), gap / 2.0))
}

/// Runs of about as many sites each, which never part equal times.
fn periods(times: &[f64]) -> Vec<usize> {
    let mut sorted = times.to_vec();
    sorted.sort_by(f64::total_cmp);
    let earlier = |time: &f64| sorted.partition_point(|other| other < time);
    times.iter().map(|time| earlier(time) * FOLDS / times.len()).collect()
}

/// Places where a model may be asked, between random pairs of some `points` in a `frame`.
pub(crate) fn places_between(points: &Matrix, frame: &Frame) -> Matrix {
    let mut places = between(points);
    (0..places.rows()).for_each(|place| frame.project(places.row_mut(place)));
    places
}

/// Points on the lines between random pairs of `points`. A feature with two values has nothing between
/// them.
fn between(points: &Matrix) -> Matrix {
    let is_switch = |j: usize| {
        let other = points.view().column(j).find(|&value| value != points[(0, j)]);
        points.view().column(j).all(|value| value == points[(0, j)] || Some(value) == other)
    };
    let switches = Vec::from_iter((0..points.columns()).map(is_switch));
    let mut random = Random::new(0);
    let mut between = Matrix::zeros(PROBES, points.columns());
    for probe in 0..PROBES {
        let mut pair = random.subset(points.rows(), 2);
        random.shuffle(&mut pair);
        let share = random.uniform();
        for (j, coordinate) in between.row_mut(probe).iter_mut().enumerate() {
            let step = if switches[j] { 0.0 } else { points[(pair[1], j)] - points[(pair[0], j)] };
            *coordinate = points[(pair[0], j)] + share * step;
        }
    }
    between
}

/// How far `places` between the sites lie from any of them, if that is far beyond the sites' spacing.
/// The `points` are in random order.
fn gap(points: &Matrix, places: &Matrix) -> Option<f64> {
    let packed = PointSet::new(points);
    let typical_distance = |queries: &Matrix| {
        let mut nearest = packed.map_distances(queries, |_, squares| {
            squares.iter().copied().filter(|&square| square > 0.0).fold(f64::INFINITY, f64::min)
        });
        nearest.sort_by(f64::total_cmp);
        nearest[(QUANTILE * nearest.len() as f64) as usize].sqrt()
    };
    let spacing =
        typical_distance(&points.view().row_range(0..points.rows().min(PROBES)).to_matrix());
    Some(typical_distance(places)).filter(|&gap| gap > GAP * spacing)
}

/// Groups of points that are joined by steps shorter than `link`. A group grows breadth first and
/// stops at a size, which cuts tracks that cross into compact pieces.
fn connected(points: &Matrix, link: f64) -> Vec<usize> {
    let largest = points.rows().div_ceil(4);
    let packed = PointSet::new(points);
    let mut squares = vec![0.0; points.rows()];
    let mut groups = vec![None; points.rows()];
    for first in 0..points.rows() {
        let mut members = Vec::from_iter(groups[first].is_none().then_some(first));
        groups[first].get_or_insert(first);
        let mut visited = 0;
        while visited < members.len() {
            packed.squared_distances(points.row(members[visited]), &mut squares);
            for (other, &square) in squares.iter().enumerate() {
                if square < link * link && groups[other].is_none() && members.len() < largest {
                    groups[other] = Some(first);
                    members.push(other);
                }
            }
            visited += 1;
        }
    }
    groups.into_iter().flatten().collect()
}

/// The loss of a `candidate` on up to this many `sites`, each in a fit without its neighborhood.
pub(crate) fn losses(study: &Study, candidate: &Candidate, sites: usize) -> Result<Option<Losses>> {
    let score = |(sites, predicted)| study.score.losses(&sites, &predicted, candidate.transform);
    let losses = predict_apart(study, candidate, sites)?.map(score);
    Ok(losses.or_else(|| study.neighborhoods.as_ref().map(|_| Losses::none())))
}

/// The RMSE of a model with whole neighborhoods left out. Across a gap, a center on each site does about
/// what any other centers do.
pub(crate) fn rmse(study: &Study, placed: &Placed) -> Result<Option<f64>> {
    let candidate = &placed.candidate;
    let is_square = candidate.structure.uses_kernel_penalty(&placed.basis, false).unwrap_or(false);
    let cost = |sites| study.dimensions.square_fit(sites).times(2 * FOLDS);
    let sites = study.limits.largest(crate::limits::FEWEST_SITES, NEIGHBORHOOD_SITES, cost);
    let apart = if is_square { predict_apart(study, candidate, sites)? } else { None };
    Ok(apart.map(|(sites, sums)| {
        let outputs = Calibration::neutral(sums.columns(), candidate.transform).outputs(&sums);
        crate::validation::mean(&study.score.rmse(&sites, &outputs))
    }))
}

/// The first sites, and what a `candidate` predicts at each without its neighborhood. The neighborhoods
/// are left out in twice as many folds as single sites are.
fn predict_apart(
    study: &Study,
    candidate: &Candidate,
    sites: usize,
) -> Result<Option<(Sites, Matrix)>> {
    let Some(groups) = &study.neighborhoods else { return Ok(None) };
    let groups = &groups[..sites.min(groups.len())];
    let mut distinct = groups.to_vec();
    distinct.sort_unstable();
    distinct.dedup();
    let fold = |site: usize| distinct.partition_point(|&it| it < groups[site]) % (2 * FOLDS);
    let own = study.sites.first(groups.len());
    let all = study.shaped(&own, candidate)?;
    let mut predicted = all.targets.clone();
    for left_out in 0..distinct.len().min(2 * FOLDS) {
        let (tested, others): (Vec<_>, Vec<_>) =
            (0..all.len()).partition(|&site| fold(site) == left_out);
        if others.is_empty() {
            return Ok(None);
        }
        let others = all.select(&others);
        let Some(fit) = unless_broken(SquareFit::new(candidate, &others, &study.algebra))? else {
            return Ok(None);
        };
        let sums = fit.predict(all.points.select_rows(&tested).view());
        tested
            .iter()
            .zip(sums.iter_rows())
            .for_each(|(&site, row)| predicted.row_mut(site).copy_from_slice(row));
    }
    Ok(predicted.is_finite().then_some((own, predicted)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tracks_have_gaps_and_scattered_points_do_not() {
        let gap = |points: &Matrix| gap(points, &between(points));
        let mut random = Random::new(1);
        for columns in 1..=MOST_DIMENSIONS {
            assert_eq!(gap(&Matrix::from_fn(300, columns, |_, _| random.uniform())), None);
            assert_eq!(gap(&Matrix::from_fn(300, columns, |_, _| random.normal())), None);
        }
        let tracks = Matrix::from_fn(600, 2, |i, j| [(i % 5) as f64 / 4.0, random.uniform()][j]);
        let groups = connected(&tracks, gap(&tracks).unwrap() / 2.0);
        assert!((0..600).all(|i| tracks[(groups[i], 0)] == tracks[(i, 0)]));
        assert!(groups.iter().collect::<std::collections::HashSet<_>>().len() < 15);
    }
}
