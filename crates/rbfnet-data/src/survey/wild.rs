//! Finding the values of a column that lie so far from all others that they are probably no data:
//! marks for a missing value, and slips of the pen.

use std::ops::RangeInclusive;

/// At either end of a column, at most this many distinct values can be wild, and one in this many.
const MOST_WILD: usize = 3;
const VALUES_PER_WILD: usize = 10;
/// The least gap to a wild value, as a multiple of the range of the others.
const LEAST_GAP: f64 = 2.0;
/// The gap must be twice as wide beside this many distinct values, and wider still beside fewer,
/// since they say little about their range.
const FEW_VALUES: f64 = 10.0;
/// The least gap to a repeated run of nines, such as -999, which is how most marks are spelled.
const GAP_TO_NINES: f64 = 0.5;

/// The range of the ordinary ones among `values`, if there are others.
///
/// It grows from the middle outward for as long as no gap is too wide. A repeated value counts once,
/// so a mark is found however often it stands.
pub fn ordinary_range(mut values: Vec<f64>) -> Option<RangeInclusive<f64>> {
    if values.len() < VALUES_PER_WILD || has_close_ends(&values) {
        return None;
    }
    values.sort_unstable_by(f64::total_cmp);
    let lowest_is_mark = values[0] == values[1] && is_nines(values[0]);
    let highest_is_mark =
        matches!(values[..], [.., next, highest] if next == highest && is_nines(highest));
    values.dedup();
    let last = values.len().checked_sub(1).filter(|&last| last >= 2)?;
    let trimmed = MOST_WILD.min(values.len().div_ceil(VALUES_PER_WILD));
    let mut low = trimmed;
    let mut high = last - trimmed;
    while low > 0 || high < last {
        let gap_below = if low > 0 { values[low] - values[low - 1] } else { f64::INFINITY };
        let gap_above = if high < last { values[high + 1] - values[high] } else { f64::INFINITY };
        let is_wide = |gap: f64, end: usize, leads_to_mark: bool| match leads_to_mark {
            true => gap > GAP_TO_NINES * (values[high] - values[low]),
            false => gap > widest_gap(&values[low..=high], values[end]),
        };
        if low < high
            && is_wide(gap_below, low, low == 1 && lowest_is_mark)
            && is_wide(gap_above, high, high + 1 == last && highest_is_mark)
        {
            return Some(values[low]..=values[high]);
        }
        if high == last || (low > 0 && gap_below <= gap_above) { low -= 1 } else { high += 1 }
    }
    None
}

/// Whether the outermost `values` lie too near the others for any to be wild. Most columns pass this, which takes
/// no sorting.
fn has_close_ends(values: &[f64]) -> bool {
    let outermost = |sign: f64| {
        let mut least = [f64::INFINITY; MOST_WILD + 1];
        for value in values.iter().map(|value| sign * value) {
            if value < least[MOST_WILD] && !least.contains(&value) {
                least[MOST_WILD] = value;
                least.sort_unstable_by(f64::total_cmp);
            }
        }
        [sign * least[0], sign * least[MOST_WILD]]
    };
    let ([lowest, low], [highest, high]) = (outermost(1.0), outermost(-1.0));
    (low - lowest).max(highest - high) <= GAP_TO_NINES * (high - low)
}

/// Whether `value` is spelled as marks for a missing value are: in nines, or as the fill value of a
/// binary format.
pub fn is_mark(value: f64) -> bool {
    is_nines(value) || value.abs() > 1e30
}

/// Whether `value` is -9, or a longer run of nines with either sign.
fn is_nines(value: f64) -> bool {
    value == -9.0 || (2..=15).any(|digits| value.abs() == (10_u64.pow(digits) - 1) as f64)
}

/// The widest gap that is no surprise beside this `end` of these sorted, distinct values. It is
/// wider the longer their own tails are against their middle, and the more they are skewed that way.
fn widest_gap(values: &[f64], end: f64) -> f64 {
    let span = |cut: usize| values[values.len() - 1 - cut] - values[cut];
    let tails = span(0) / span(values.len() / 10);
    let scarcity = 1.0 + (FEW_VALUES / values.len() as f64).powi(2);
    let middle = values[values.len() / 2].midpoint(values[(values.len() - 1) / 2]);
    let this_side = (end - middle).abs();
    let skew = (this_side / (span(0) - this_side)).max(1.0);
    LEAST_GAP * span(0) * tails * skew.sqrt() * scarcity
}

#[cfg(test)]
mod tests {
    use rbfnet_core::Random;

    use super::*;

    #[test]
    fn marks_at_either_end_are_wild_however_often_they_stand() {
        let heights = Vec::from_iter((100..200).map(f64::from));
        for wild in [&[-9999.0][..], &[1500.0], &[9.97e36; 300], &[-9999.0, 9999.0]] {
            assert_eq!(ordinary_range([&heights, wild].concat()), Some(100.0..=199.0), "{wild:?}");
        }
        assert_eq!(ordinary_range([0.0, 1.0, -9999.0].repeat(5)), Some(0.0..=1.0));
    }

    #[test]
    fn repeated_nines_need_a_smaller_gap() {
        let radiation = Vec::from_iter((0..1300).map(f64::from));
        let with = |wild: &[f64]| ordinary_range([&radiation, wild].concat());
        assert_eq!(with(&[-999.0; 2]), Some(0.0..=1299.0));
        assert_eq!([with(&[-999.0]), with(&[-998.0; 2])], [None, None]);
    }

    #[test]
    fn long_tails_and_logarithmic_steps_are_ordinary() {
        let mut random = Random::new(1);
        let mut alarms = 0;
        for rows in [10, 30, 100, 1000].repeat(100) {
            let skewed = (0..rows).map(|_| (1.5 * random.normal()).exp());
            alarms += usize::from(ordinary_range(skewed.collect()).is_some());
        }
        assert!(alarms <= 8, "{alarms} of 400");
        for steps in 3..12 {
            assert_eq!(ordinary_range((0..50).map(|row| 10_f64.powi(row % steps)).collect()), None);
        }
    }
}
