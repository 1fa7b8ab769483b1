//! Telling wild targets from large ones.
//!
//! Large claims, narrow peaks and costly categories are data, and a fit must keep them. So a row is wild
//! only if its residual lies beyond a gap that the tail of the others does not explain, and if no feature
//! says which rows those are.

use rbfnet_core::MatrixView;
use rbfnet_data::{is_mark, ordinary_range};

use super::median;

/// At most one row in this many is wild.
const ROWS_PER_WILD: usize = 6;
/// Fewer rows than this have no tail to go by.
const FEWEST_ROWS: usize = 10;
/// Wild residuals are at least this many times the others.
const LEAST_GAP: f64 = 2.5;
/// A residual is small beside one that it is less than this share of.
const NEGLIGIBLE: f64 = 0.02;
/// The negative logarithm of the chance at which a gap or a cluster counts.
const SURPRISE: f64 = 9.0;
/// A gap needs this share of that where the targets beyond it are wild among all targets too.
const IF_WILD_AS_VALUES: f64 = 1.0 / 3.0;
/// The normal distribution's standard deviation over its median size.
pub(super) const NORMAL_SPREAD: f64 = 1.4826;

/// The ordinary values of one target.
pub(super) struct Ordinary {
    pub middle: f64,
    /// Their robust standard deviation.
    pub spread: f64,
    /// Whether each row is judged. A value that most rows share is no slip, and nor is a zero that
    /// several share. Such rows say nothing of how far the others may stray.
    pub is_judged: Vec<bool>,
}

impl Ordinary {
    pub fn of(targets: &[f64]) -> Self {
        let middle = median(targets.to_vec());
        let count = |value: f64| targets.iter().filter(|&&target| target == value).count();
        let atoms = [
            (2 * count(middle) > targets.len()).then_some(middle),
            (count(0.0) > 2).then_some(0.0),
        ];
        let is_judged =
            Vec::from_iter(targets.iter().map(|&target| !atoms.contains(&Some(target))));
        let mut ordinary = Self { middle, spread: 0.0, is_judged };
        ordinary.spread = ordinary.scale(targets.iter().map(|target| (target - middle).abs()));
        ordinary
    }

    /// The robust standard deviation of residuals of these `sizes`, one for each row.
    pub fn scale(&self, sizes: impl Iterator<Item = f64>) -> f64 {
        NORMAL_SPREAD
            * median(sizes.zip(&self.is_judged).filter(|it| *it.1).map(|it| it.0).collect())
    }
}

/// Whether each row is wild, given its `features`, one of its `targets` and the size of its residual.
pub(super) fn wild_rows(features: MatrixView, targets: &[f64], sizes: &[f64]) -> Vec<bool> {
    let Ordinary { spread, is_judged, .. } = Ordinary::of(targets);
    let judged = sizes.iter().zip(&is_judged).filter(|it| *it.1).map(|it| *it.0);
    let range = ordinary_range(targets.to_vec());
    let is_usual = |row: &usize| range.as_ref().is_none_or(|range| range.contains(&targets[*row]));
    let largest_usual = (0..sizes.len()).filter(is_usual).map(|row| sizes[row]).fold(0.0, f64::max);
    let least = beyond_gap(judged.collect(), spread, largest_usual).unwrap_or(f64::INFINITY);
    let mut are_wild =
        Vec::from_iter(sizes.iter().zip(&is_judged).map(|(&size, &it)| it && size >= least));
    for row in clustered(features, &are_wild) {
        are_wild[row] = is_mark(targets[row]);
    }
    are_wild
}

/// The least of the `sizes` beyond the lowest gap that is a surprise, for targets of this `spread`. No
/// target that is ordinary as a value has a size above the `largest_usual`.
///
/// In a tail that falls as a power, the log of the `k`th largest over the next, times `k`, is exponential
/// with a mean that the sizes below it estimate (Hill, 1975). A few stragglers may lie in the gap.
fn beyond_gap(mut sizes: Vec<f64>, spread: f64, largest_usual: f64) -> Option<f64> {
    if sizes.len() < FEWEST_ROWS {
        return None;
    }
    sizes.sort_by(|a, b| b.total_cmp(a));
    let is_beyond = |&count: &usize| {
        let stragglers = count / 5;
        let below = &sizes[count + stragglers..];
        // Residuals that are small beside both the targets and the suspect are all the same to a user. They may run
        // over many decades, which says nothing of a tail that could reach the suspect.
        let floor = spread.min(NEGLIGIBLE * sizes[count - 1]);
        let log = |size: &f64| size.max(floor).ln();
        let gap = log(&sizes[count - 1]) - log(&below[0]);
        if sizes[count - 1] < spread / 2.0 || gap < LEAST_GAP.ln() {
            return false;
        }
        let tail = (below.len() / 5).clamp(FEWEST_ROWS, 5 * FEWEST_ROWS).min(below.len() / 2 + 1);
        let mean = below[..tail].iter().map(log).sum::<f64>() / tail as f64 - log(&below[tail]);
        let share = if sizes[count - 1] > largest_usual { IF_WILD_AS_VALUES } else { 1.0 };
        count as f64 * gap > (share * SURPRISE + 2.0 * stragglers as f64) * mean
    };
    (1..=sizes.len() / ROWS_PER_WILD).rev().find(is_beyond).map(|count| sizes[count - 1])
}

/// Those of the `flagged` rows that crowd into a stretch of some feature, or into a category, by a scan
/// of the likelihood ratio (Page, 1954). Two rows side by side are no crowd.
fn clustered(features: MatrixView, flagged: &[bool]) -> Vec<usize> {
    let (rows, count) = (flagged.len(), flagged.iter().filter(|&&it| it).count());
    let share = count as f64 / rows as f64;
    // In a crowd, every other row is flagged.
    let evidence = |row: usize| (0.5 / if flagged[row] { share } else { 1.0 - share }).ln();
    let needed = (rows as f64 * features.columns() as f64).ln() + SURPRISE / 3.0;
    let mut found = Vec::new();
    for column in (0..features.columns()).filter(|_| count > 2) {
        let mut order = Vec::from_iter(0..rows);
        order.sort_by(|&a, &b| features.get(a, column).total_cmp(&features.get(b, column)));
        let (mut sum, mut run, mut told) = (0.0, Vec::new(), 0);
        for ties in order.chunk_by(|&a, &b| features.get(a, column) == features.get(b, column)) {
            // The cap ends a run soon after its crowd does.
            sum = (sum + ties.iter().map(|&row| evidence(row)).sum::<f64>()).min(2.0 * needed);
            run.extend(ties.iter().filter(|&&row| flagged[row]));
            if sum <= 0.0 {
                (sum, told) = (0.0, 0);
                run.clear();
            } else if sum > needed && run.len() > 2 {
                found.extend(&run[told..]);
                told = run.len();
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use rbfnet_core::Random;

    use super::*;

    #[test]
    fn long_tails_seldom_have_a_gap_and_a_slip_among_normal_errors_does() {
        let mut random = Random::new(1);
        let mut alarms = 0;
        for rows in [30, 100, 1000].repeat(100) {
            let sizes = (0..rows).map(|_| (2.0 * random.normal()).exp());
            alarms += usize::from(beyond_gap(sizes.collect(), 1.0, f64::MAX).is_some());
        }
        assert!(alarms <= 6, "{alarms} of 300");
        let sizes = (0..100).map(|_| random.normal().abs()).chain([100.0]);
        assert_eq!(beyond_gap(sizes.collect(), 3.0, f64::MAX), Some(100.0));
    }

    #[test]
    fn a_long_tail_far_below_the_spread_of_the_targets_hides_no_slip() {
        let tail = || (1..120).map(|rank| 8.0 / f64::from(rank).sqrt());
        assert_eq!(beyond_gap(tail().chain([250.0]).collect(), 12.0, f64::MAX), Some(250.0));
        assert_eq!(beyond_gap(tail().chain([25.0]).collect(), 12.0, f64::MAX), None);
    }

    #[test]
    fn a_run_along_a_feature_is_a_crowd_and_a_pair_or_a_scatter_is_not() {
        let feature = Vec::from_iter((0..500).map(f64::from));
        let crowd = |rows: &[usize]| {
            clustered((&feature).into(), &Vec::from_iter((0..500).map(|row| rows.contains(&row))))
        };
        assert_eq!(crowd(&[7, 300, 301, 302, 303, 450]), [300, 301, 302, 303]);
        assert_eq!([crowd(&[300, 301]), crowd(&[7, 90, 300, 450])], [[]; 2]);
    }
}
