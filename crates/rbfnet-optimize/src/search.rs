//! The lowest points of a landscape, by local searches from many starts.

use std::cmp::Ordering;

use rayon::prelude::*;
use rbfnet_core::Result;

use crate::descent::{Landscape, descend};

/// Starts lie at least this far apart, so that they fall into different basins.
const SEPARATION: f64 = 0.15;
/// So many of the best ends then try other steps and categories, each for up to this many moves.
const WALKERS: usize = 3;
const MOST_MOVES: usize = 20;
/// Of the points that one move can reach, this many of the best get a local search.
const NEIGHBORS: usize = 6;

/// A point of the box, and what the landscape is there.
#[derive(Clone)]
pub(crate) struct Spot {
    pub point: Vec<f64>,
    pub cost: f64,
    /// The sum of what the constraints are missed by.
    pub violation: f64,
}

impl Spot {
    fn compare(&self, other: &Self) -> Ordering {
        self.violation.total_cmp(&other.violation).then(self.cost.total_cmp(&other.cost))
    }
}

/// The points of the `pool`, and the ends of searches from this many `starts` among them, the best first.
pub(crate) fn search(
    landscape: &dyn Landscape,
    pool: Vec<Vec<f64>>,
    starts: usize,
) -> Result<Vec<Spot>> {
    let pool = ranked(landscape, pool)?;
    let mut apart = Vec::new();
    for Spot { point, .. } in &pool {
        if apart.len() < starts
            && landscape.space().square_distance_to(point, &apart) > SEPARATION.powi(2)
        {
            apart.push(point.clone());
        }
    }
    let ends = apart.par_iter().map(|start| {
        // Steps are first taken as continuous, since a walk along many of them would be long.
        settle(landscape, &settle(landscape, start, true)?, false)
    });
    let mut all = ranked(landscape, ends.collect::<Result<_>>()?)?;
    let walked = all.par_iter().take(WALKERS).map(|end| walk(landscape, end.clone()));
    all.extend(walked.collect::<Result<Vec<_>>>()?);
    all.extend(pool);
    all.sort_by(Spot::compare);
    Ok(all)
}

fn ranked(landscape: &dyn Landscape, points: Vec<Vec<f64>>) -> Result<Vec<Spot>> {
    let spot = |(heights, point): (Vec<f64>, Vec<f64>)| Spot {
        point,
        cost: heights[0],
        violation: heights[1..].iter().fold(0.0, |sum, &it| if it > 0.0 { sum + it } else { sum }),
    };
    let mut spots = Vec::from_iter(landscape.heights(&points)?.into_iter().zip(points).map(spot));
    spots.sort_by(Spot::compare);
    Ok(spots)
}

/// Moves the continuous variables of `start` downhill, and those with steps too if it is to `relax` them.
fn settle(landscape: &dyn Landscape, start: &[f64], relax: bool) -> Result<Vec<f64>> {
    let space = landscape.space();
    let has_steps =
        |j: usize| space.variables[j].levels() > Some(1.0) && !space.variables[j].is_category();
    if relax && !(0..space.len()).any(has_steps) {
        return Ok(start.into());
    }
    let bounds = |j: usize| match space.variables[j].levels().is_none() || (relax && has_steps(j)) {
        true => [0.0, 1.0].map(|end| space.variables[j].snap(end)),
        false => [start[j]; 2],
    };
    Ok(space.snapped(&descend(landscape, start, &Vec::from_iter((0..space.len()).map(bounds)))?))
}

/// Changes one variable's step or category at a time, for as long as that helps.
fn walk(landscape: &dyn Landscape, mut best: Spot) -> Result<Spot> {
    for _ in 0..MOST_MOVES {
        let mut neighbors = Vec::new();
        for (j, variable) in landscape.space().variables.iter().enumerate() {
            let Some(levels) = variable.levels() else { continue };
            let reach = if variable.is_category() { levels as i32 } else { 1 };
            let places = (-reach..=reach)
                .filter(|&it| it != 0)
                .map(|it| best.point[j] + f64::from(it) / levels);
            for place in places.filter(|place| (0.0..1.0).contains(place)) {
                neighbors.push(
                    [&best.point[..j], &[variable.snap(place)], &best.point[j + 1..]].concat(),
                );
            }
        }
        if neighbors.is_empty() {
            break;
        }
        let nearest = ranked(landscape, neighbors)?.into_iter().take(NEIGHBORS);
        let settled = nearest.map(|it| settle(landscape, &it.point, false));
        match ranked(landscape, settled.collect::<Result<_>>()?)?.swap_remove(0) {
            next if next.compare(&best).is_lt() => best = next,
            _ => break,
        }
    }
    Ok(best)
}
