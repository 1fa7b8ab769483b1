//! Centers and offsets for rare categories, of which the search sees too few sites.

use std::ops::Range;

use rbfnet_core::Sites;

use crate::left_out::validator::Validator;

/// A category has this many centers from the start, if it has as many sites.
const CENTERS_PER_CATEGORY: usize = 6;
/// All rare categories together get no more.
const MOST_RESERVED: usize = 60;
/// The ridge holds a kernel to about the spread of the targets, so it cannot follow a category that lies this
/// many standard deviations from their mean.
const FAR_APART: f64 = 5.0;

/// Sites for the categories that the `chosen` ones leave short of centers. Held-out sites hold too
/// few of a rare category to show that it needs any. Of too many, those with the most unusual targets
/// come first.
pub(super) fn for_rare_categories(
    sites: &Sites,
    chosen: &[usize],
    indicators: &[Range<usize>],
    validator: &Validator,
) -> Vec<usize> {
    let categories = |site: usize| {
        let columns = indicators.iter().flat_map(Range::clone);
        Vec::from_iter(columns.filter(|&column| sites.points[(site, column)] > 0.0))
    };
    let mut counts = vec![0; sites.points.columns()];
    chosen.iter().flat_map(|&site| categories(site)).for_each(|column| counts[column] += 1);
    let is_short = |counts: &[usize], site| {
        categories(site).iter().any(|&column| counts[column] < CENTERS_PER_CATEGORY)
    };

    let means = sites.target_means();
    let deviation = |site: usize| {
        validator
            .score
            .squared(sites.targets.row(site).iter().zip(&means).map(|(y, mean)| y - mean))
    };
    let is_open = |&site: &usize| is_short(&counts, site) && chosen.binary_search(&site).is_err();
    let mut candidates = Vec::from_iter((0..sites.len()).filter(is_open));
    // The order is that of the category's mean, so that no single wild target is chased.
    let mut totals = vec![0.0; counts.len()];
    let mut members = vec![0.0; counts.len()];
    for &site in &candidates {
        for column in categories(site) {
            totals[column] += deviation(site);
            members[column] += 1.0;
        }
    }
    let priority = |site: usize| {
        categories(site).iter().map(|&column| totals[column] / members[column]).fold(0.0, f64::max)
    };
    // The bits of numbers that are not negative are in their order.
    candidates.sort_by_cached_key(|&site| std::cmp::Reverse(priority(site).to_bits()));

    let mut reserved = Vec::new();
    for site in candidates {
        if reserved.len() < MOST_RESERVED && is_short(&counts, site) {
            categories(site).into_iter().for_each(|column| counts[column] += 1);
            reserved.push(site);
        }
    }
    reserved
}

/// The columns of those categories of the `reserved` sites that need an offset of their own in the tail.
pub(super) fn far_apart(
    sites: &Sites,
    reserved: &[usize],
    indicators: &[Range<usize>],
    validator: &Validator,
) -> Vec<usize> {
    let means = sites.target_means();
    let is_far = |&column: &usize| {
        let members =
            Vec::from_iter((0..sites.len()).filter(|&it| sites.points[(it, column)] > 0.0));
        let own = sites.select(&members).target_means();
        let square = validator.score.squared(own.iter().zip(&means).map(|(own, all)| own - all));
        square > FAR_APART * FAR_APART * means.len() as f64
    };
    let is_reserved = |&column: &usize| reserved.iter().any(|&it| sites.points[(it, column)] > 0.0);
    indicators.iter().flat_map(Range::clone).filter(is_reserved).filter(is_far).collect()
}
