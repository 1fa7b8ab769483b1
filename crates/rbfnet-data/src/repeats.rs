//! Merging sites that are repeats but for a late digit.
//!
//! Such a site is predicted by its twin whatever the model, so the two must be left out together.
//! They show as a plateau in the number of pairs within a distance: between the jitter and the
//! spacing of the true sites that number stands still, where for any spread of points it grows at
//! least in proportion to the distance.

use rbfnet_core::{Matrix, PointSet, Random, Scaling, Sites, vector};

use crate::Sample;

/// The sites whose distances to all others are counted.
const PROBES: usize = 256;
/// Distances are counted in octaves below the data's radius, down to rounding.
const OCTAVES: usize = 64;
/// A plateau starts at least this many octaves below the radius, and is this many long.
const HIGHEST_PLATEAU: usize = 5;
const PLATEAU: usize = 3;
/// Of the pairs at its upper end, this share is already there at its lower end.
const LEVEL: f64 = 0.8;
/// Fewer pairs than this may lie close by chance.
const FEWEST_PAIRS: usize = 6;
/// Where close sites hold more than this share of the targets' variance among them, they do not
/// give each other away.
const MOST_VARIANCE_WITHIN: f64 = 0.1;

/// `sites`, with each set of near-repeats as one site at their mean. `None` if there are none.
pub(crate) fn merge_near_repeats(sites: &Sites, sample: &Sample) -> Option<Sites> {
    let scaling = Scaling::standard_beside(&sample.profile, &sample.indicators);
    let points = scaling.apply(sites.points.view());
    let radius = jitter(&points, scaling.radius(&sample.profile))?;

    let groups = close_groups(&points, radius);
    let rows = |group: &Vec<usize>| {
        let mut rows = Vec::from_iter(group.iter().flat_map(|&site| &sites.members[site]).copied());
        rows.sort_unstable();
        rows
    };
    let features = sample.features.view();
    let weights = sample.weights.as_deref();
    let members = Vec::from_iter(groups.iter().map(rows));
    let mut merged = Sites::from_groups(features, sample.targets.view(), weights, members.clone());
    merged.points = Sites::from_groups(features, features, weights, members).targets;

    let total = |scatter: &Matrix, j| scatter.column(j).iter().sum::<f64>();
    let varies_within = |j: usize| {
        let profile = &sample.target_profile;
        let added = total(&merged.scatter, j) - total(&sites.scatter, j);
        added > MOST_VARIANCE_WITHIN * profile.total_weight * profile.deviation[j].powi(2)
    };
    (!(0..sites.targets.columns()).any(varies_within)).then_some(merged)
}

/// A distance on the highest plateau, if there is one.
fn jitter(points: &Matrix, radius: f64) -> Option<f64> {
    let probes = points.select_rows(&Random::new(0).subset(points.rows(), PROBES));
    let highest = (radius / 2_f64.powi(HIGHEST_PLATEAU as i32)).powi(2);
    let counts = PointSet::new(points).map_distances(&probes, |_, squares| {
        let mut counts = [0_usize; OCTAVES];
        for square in squares.iter().filter(|&&square| square < highest && square > 0.0) {
            let octave = ((highest / square).log2() / 2.0) as usize;
            counts[octave.min(OCTAVES - 1)] += 1;
        }
        counts
    });
    let pairs_within =
        |octave: usize| counts.iter().flat_map(|counts| &counts[octave..]).sum::<usize>();
    let is_plateau = |&octave: &usize| {
        let inner = pairs_within(octave + PLATEAU);
        inner >= FEWEST_PAIRS && inner as f64 >= LEVEL * pairs_within(octave) as f64
    };
    let octave = (0..OCTAVES - PLATEAU).find(is_plateau)?;
    Some(highest.sqrt() / 2_f64.powi(octave as i32 + 1))
}

/// Puts each point with an earlier group whose first point is within `radius`. Sorted along a random
/// direction, only the last few groups can be.
fn close_groups(points: &Matrix, radius: f64) -> Vec<Vec<usize>> {
    let mut random = Random::new(0);
    let direction = Vec::from_iter((0..points.columns()).map(|_| random.normal()));
    let length = vector::norm(&direction);
    let along =
        Vec::from_iter(points.iter_rows().map(|point| vector::dot(point, &direction) / length));
    let mut order = Vec::from_iter(0..points.rows());
    order.sort_by(|&a, &b| along[a].total_cmp(&along[b]));

    let mut groups = Vec::<Vec<usize>>::new();
    for point in order {
        let is_close = |other: usize| {
            let pairs = points.row(point).iter().zip(points.row(other));
            pairs.map(|(a, b)| (a - b).powi(2)).sum::<f64>() <= radius * radius
        };
        let recent =
            groups.iter_mut().rev().take_while(|group| along[point] - along[group[0]] <= radius);
        match recent.into_iter().find(|group| is_close(group[0])) {
            Some(group) => group.push(point),
            None => groups.push(vec![point]),
        }
    }
    // The order of the sites stays, as if the repeats had been exact.
    groups.sort_by_key(|group| group.iter().copied().min());
    groups
}
