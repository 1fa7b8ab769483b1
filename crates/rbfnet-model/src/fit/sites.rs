//! The sites of a network with a center on every row.

use rayon::prelude::*;
use rbfnet_core::{KdTree, Profile, Result, Sites, remedy, text};
use rbfnet_design::Basis;

use rbfnet_data::{Block, Embedding, Sample, Warning};

/// Sites closer than this share of the data's extent, and of the kernel's width, give the same row
/// of the kernel matrix to working precision, which squares the share.
const INDISTINGUISHABLE: f64 = 1e-9;

/// Some `sites` of a sample, with the targets and weights of its treated `rows`, under an `embedding`.
pub(super) fn seen(rows: &Block, sites: &Sites, embedding: &Embedding) -> Sites {
    let mut seen = rows.regroup(sites);
    if !embedding.is_identity() {
        seen.points = embedding.apply(sites.points.view()).into_matrix();
    }
    seen
}

/// Merges the sites that `basis`, which has a center on each, cannot tell apart. Returns the merged
/// sites, and the basis with a center on each of those, if any were merged.
pub(super) fn merge_near(
    sites: &Sites,
    basis: &Basis,
    rows: &Block,
    profile: &Profile,
) -> Result<Option<(Sites, Basis)>> {
    let ranges = profile.min.iter().zip(&profile.max).zip(&basis.scaling().factor);
    let spans = ranges.map(|((min, max), factor)| (max - min) * factor);
    // The shortest span, so that a feature in small units is not overlooked beside one in large.
    let extent = spans.filter(|&span| span > 0.0).fold(f64::INFINITY, f64::min);
    let points = basis.scaling().apply(sites.points.view());
    let tree = KdTree::new(&points);
    let first_near = |site: usize| {
        let width =
            if basis.kernel.is_scale_free() { extent } else { basis.epsilon()[site].recip() };
        let near = (INDISTINGUISHABLE * extent.min(width)).powi(2);
        let mut first = site;
        tree.for_each_within(points.row(site), near.next_up(), |other| {
            first = first.min(other.point)
        });
        (first < site).then_some(first)
    };
    if tree.order().par_iter().all(|&site| first_near(site).is_none()) {
        return Ok(None);
    }
    let first_near = Vec::from_par_iter((0..sites.len()).into_par_iter().map(first_near));

    let mut group_of = Vec::new();
    let mut epsilon = Vec::new();
    let mut groups = Vec::<Vec<usize>>::new();
    for (site, earlier) in first_near.into_iter().enumerate() {
        let group = earlier.map_or(groups.len(), |earlier| group_of[earlier]);
        if group == groups.len() {
            groups.push(Vec::new());
            epsilon.push(basis.epsilon()[site]);
        }
        groups[group].extend(&sites.members[site]);
        group_of.push(group);
    }
    groups.iter_mut().for_each(|rows| rows.sort_unstable());
    let weights = rows.weights.as_deref();
    let merged = Sites::from_groups(rows.features.view(), rows.targets.view(), weights, groups);
    let centers = merged.points.clone();
    Ok(Some((merged, Basis::new(basis.kernel.clone(), basis.scaling().clone(), centers, epsilon)?)))
}

/// Names the rows that share a site, which an interpolant cannot all pass through.
pub(super) fn merged_warning(sites: &Sites, sample: &Sample) -> Option<Warning> {
    let numbers = |rows: &Vec<usize>| {
        format!("({})", text::some_of(rows.iter().map(|&row| sample.positions[row] + 1)))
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
