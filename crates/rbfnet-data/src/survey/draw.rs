//! Drawing a sample in one pass, whatever the cut into batches.
//!
//! Each row has a random key that depends on the seed and its position alone. The sample is the
//! rows with the lowest keys of all, and those with the lowest keys in each *stratum*: a class, a
//! category, or the rows in which a sparse column has a value. The lowest keys of a union are among
//! the lowest keys of its parts, so samples merge.

use rbfnet_core::Values;

/// All strata together add at most one row for this many of the sample, or one row each.
const ROWS_PER_EXTRA_ROW: usize = 4;

/// The finalizer of SplitMix64 (Steele, Lea and Flood, 2014). No two positions share a key.
pub(super) fn key(seed: u64, position: usize) -> u64 {
    let mix = |z: u64| {
        let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ (z >> 31)
    };
    mix((position as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(mix(seed)))
}

/// A row that was drawn.
pub(super) struct Pick {
    pub row: usize,
    /// The chance of an ordinary row over this one's. Weights times this estimate sums over all rows
    /// without bias (Horvitz and Thompson, 1952).
    pub factor: f64,
}

/// Draws `size` of the `rows`, which are more, and rows for each of the `strata` that the `columns`
/// are known to have so far.
pub(super) fn draw(
    rows: impl Iterator<Item = usize> + Clone,
    key: impl Fn(usize) -> u64,
    columns: &[&Values],
    size: usize,
    strata: usize,
) -> Vec<Pick> {
    let quota = (size / (ROWS_PER_EXTRA_ROW * strata)).max(1);
    let mut all = Lowest::new(size);
    rows.clone().for_each(|row| all.offer(key(row)));
    let ordinary = all.bound();

    // Only a stratum that the ordinary rows leave short of its quota has a say.
    let mut rare = Vec::new();
    for &column in columns {
        let count = match column {
            Values::Text { levels, .. } => levels.len(),
            Values::Numbers(numbers) if numbers.iter().any(|number| number.is_nan()) => 1,
            Values::Numbers(_) => continue,
        };
        let mut lowest = vec![Lowest::new(quota); count];
        for row in rows.clone() {
            stratum(column, row).inspect(|&stratum| lowest[stratum].offer(key(row)));
        }
        let bounds = Vec::from_iter(lowest.iter_mut().map(Lowest::bound));
        if bounds.iter().any(|&bound| bound > ordinary) {
            rare.push((column, bounds));
        }
    }

    let pick = |row: usize| {
        let bounds = rare.iter().filter_map(|(column, bounds)| Some(bounds[stratum(column, row)?]));
        let bound = bounds.fold(ordinary, u64::max);
        (key(row) <= bound).then(|| Pick { row, factor: ordinary as f64 / bound as f64 })
    };
    rows.filter_map(pick).collect()
}

fn stratum(column: &Values, row: usize) -> Option<usize> {
    match column {
        Values::Text { codes, .. } => Some(codes[row]),
        Values::Numbers(numbers) => (!numbers[row].is_nan()).then_some(0),
    }
}

/// The `count` lowest of some keys, in memory for twice as many.
#[derive(Clone)]
struct Lowest {
    count: usize,
    keys: Vec<u64>,
    bound: u64,
}

impl Lowest {
    fn new(count: usize) -> Self {
        Self { count, keys: Vec::new(), bound: u64::MAX }
    }

    fn offer(&mut self, key: u64) {
        if key <= self.bound {
            self.keys.push(key);
            if self.keys.len() / 2 > self.count {
                self.bound();
            }
        }
    }

    /// The highest of the lowest keys, or the highest possible while there are too few.
    fn bound(&mut self) -> u64 {
        if self.keys.len() >= self.count {
            self.bound = *self.keys.select_nth_unstable(self.count - 1).1;
            self.keys.truncate(self.count);
        }
        self.bound
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rare_label_is_drawn_whole_and_weighs_as_little_as_it_should() {
        let codes = Vec::from_iter((0..100_000).map(|row| usize::from(row >= 99_995)));
        let labels = Values::Text { levels: vec!["usual".into(), "rare".into()], codes };
        let picks = draw(0..100_000, |row| key(3, row), &[&labels], 1000, 2);
        let (rare, usual): (Vec<_>, Vec<_>) = picks.iter().partition(|pick| pick.row >= 99_995);
        assert_eq!(rare.len(), 5);
        assert!(rare.iter().all(|pick| (pick.factor / 0.01 - 1.0).abs() < 0.15));
        assert!((995..=1000).contains(&usual.len()) && usual.iter().all(|pick| pick.factor == 1.0));
        let early = usual.iter().filter(|pick| pick.row < 50_000).count();
        assert!(early.abs_diff(500) < 64, "four standard deviations off: {early}");
    }
}
