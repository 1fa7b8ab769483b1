//! The sites of a network with a center on every row.

use rbfnet_core::{PointSet, Sites, remedy, text};
use rbfnet_design::Basis;

use super::Training;
use rbfnet_data::Warning;

/// Sites closer than this share of the data's extent, and of the kernel's width, give the same row
/// of the kernel matrix to working precision, which squares the share.
const INDISTINGUISHABLE: f64 = 1e-9;

/// The distinct points, in the order of their first rows.
pub(super) fn distinct(training: &Training) -> Sites {
    let sites = training.sites((0..training.features().rows()).collect());
    let mut order: Vec<usize> = (0..sites.len()).collect();
    order.sort_by_key(|&site| sites.members[site][0]);
    sites.select(&order)
}

/// Merges the sites that `basis`, which has a center on each, cannot tell apart. Returns the merged
/// sites, and which of the given ones they stand on.
pub(super) fn merge_near(sites: &Sites, basis: &Basis, training: &Training) -> (Sites, Vec<usize>) {
    let ranges =
        training.profile.min.iter().zip(&training.profile.max).zip(&basis.scaling().factor);
    let spans = ranges.map(|((min, max), factor)| (max - min) * factor);
    // The shortest span, so that a feature in small units is not overlooked beside one in large.
    let extent = spans.filter(|&span| span > 0.0).fold(f64::INFINITY, f64::min);
    let points = basis.scaling().apply(sites.points.view());
    let first_near = PointSet::new(&points).map_distances(&points, |site, squares| {
        let width =
            if basis.kernel.is_scale_free() { extent } else { basis.epsilon()[site].recip() };
        let near = (INDISTINGUISHABLE * extent.min(width)).powi(2);
        squares[..site].iter().position(|&square| square <= near)
    });

    let (mut group_of, mut kept, mut groups) = (Vec::new(), Vec::new(), Vec::<Vec<usize>>::new());
    for (site, earlier) in first_near.into_iter().enumerate() {
        let group = earlier.map_or(groups.len(), |earlier| group_of[earlier]);
        if group == groups.len() {
            groups.push(Vec::new());
            kept.push(site);
        }
        groups[group].extend(&sites.members[site]);
        group_of.push(group);
    }
    groups.iter_mut().for_each(|rows| rows.sort_unstable());
    (Sites::from_groups(training.features(), training.targets(), training.weights(), groups), kept)
}

/// Names the rows that share a site, which an interpolant cannot all pass through.
pub(super) fn merged_warning(sites: &Sites, training: &Training) -> Option<Warning> {
    let numbers = |rows: &Vec<usize>| {
        format!("({})", text::some_of(rows.iter().map(|&row| training.row_number(row))))
    };
    let groups: Vec<String> =
        sites.members.iter().filter(|rows| rows.len() > 1).map(numbers).collect();
    let message = format!(
        "rows with the same or nearly the same features were merged, and the fit passes through the \
         mean of their targets: rows {}",
        text::some_of(&groups)
    );
    let remedy = remedy!("if the data are noisy, use a "[ridge]);
    (!groups.is_empty()).then(|| Warning::with_remedy("merged-sites", &message, remedy))
}
