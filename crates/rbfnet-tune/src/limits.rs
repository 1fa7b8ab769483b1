//! Turning the memory limit and the time budget into the size of each stage of a search.
//!
//! The budget is an account of flops, since a clock would make fits unrepeatable. Stages draw on it
//! one after another, each at the largest size that takes at most half of what is left, so any
//! number of them stay within it. No size depends on the number of threads.

use std::sync::{Mutex, MutexGuard, PoisonError};

use rbfnet_data::{FEW_ROWS, SAMPLE_ROWS};

use crate::cost::{Cost, Dimensions};

/// The flops that a second of budget stands for.
const FLOPS_PER_SECOND: f64 = 5e10;
/// The share of the remaining budget that one stage may take.
const STAGE_SHARE: f64 = 0.5;
/// No stage is cut below this many sites, so that any limits give a usable model.
pub(crate) const FEWEST_SITES: usize = 128;
/// Searches around this many centers run under any limits.
pub(crate) const FEW_CENTERS: usize = FEWEST_SITES / 2;
/// More sites than a small table has take at most this share of the memory.
const SITES_SHARE: f64 = 1.0 / 8.0;
/// Sites are held as rows, sorted, shuffled, and in up to two parts that a stage cuts from those.
const SITE_COPIES: f64 = 5.0;
/// The floats that a site's weight and its list of rows come to.
const SITE_OVERHEAD: f64 = 8.0;
/// The stages' own matrices take at most this share. An allocator does not reuse all that is freed.
const MATRIX_SHARE: f64 = 0.75;

/// What a search may still spend.
pub(crate) struct Limits {
    /// The most sites that it may see.
    pub sites: usize,
    /// The whole budget, in flops.
    pub budget: f64,
    /// The floats that a stage may hold beside the sites.
    floats: f64,
    flops_left: Mutex<f64>,
}

impl Limits {
    /// For `memory` bytes and `seconds` of budget, on data of this many `rows`.
    pub fn new(memory: u64, seconds: f64, rows: usize, data: &Dimensions) -> Self {
        let floats = memory as f64 / size_of::<f64>() as f64;
        let site = data.features + 2.0 * data.outputs + SITE_OVERHEAD;
        // Searches see no more than the usual sample, even where a selector was given more.
        let sites = ((SITES_SHARE * floats / site) as usize).clamp(FEW_ROWS, SAMPLE_ROWS);
        let held = SITE_COPIES * site * sites.min(rows) as f64;
        let budget = seconds * FLOPS_PER_SECOND;
        Self {
            sites,
            budget,
            floats: (floats - held).clamp(0.0, MATRIX_SHARE * floats),
            flops_left: Mutex::new(budget),
        }
    }

    /// Takes these `seconds` from the budget, or as much as a stage may, for one of this many `holders` of
    /// the memory. Its final fit is to stay within them too.
    pub fn portion(&self, seconds: f64, holders: usize) -> Self {
        let flops = (seconds * FLOPS_PER_SECOND).min(STAGE_SHARE * self.flops_left().max(0.0));
        self.spend(Cost { flops, floats: 0.0 });
        Self {
            budget: flops,
            floats: self.floats / holders as f64,
            flops_left: Mutex::new(flops),
            ..*self
        }
    }

    /// Takes as much as a stage may for this many `folds`, and returns the limits of each.
    pub fn for_folds(&self, folds: usize) -> Self {
        let flops = STAGE_SHARE * self.flops_left().max(0.0);
        self.spend(Cost { flops: flops.min(f64::MAX), floats: 0.0 });
        Self { flops_left: Mutex::new(flops / folds as f64), ..*self }
    }

    /// Whether there is memory for this.
    pub fn holds(&self, cost: Cost) -> bool {
        cost.floats <= self.floats
    }

    /// Whether the next stage may cost this.
    pub fn allows(&self, cost: Cost) -> bool {
        self.holds(cost) && cost.flops <= STAGE_SHARE * *self.flops_left()
    }

    pub fn spend(&self, cost: Cost) {
        *self.flops_left() -= cost.flops;
    }

    /// The largest size up to `most` whose rising `cost` is allowed, but not under `fewest`.
    pub fn largest(&self, fewest: usize, most: usize, cost: impl Fn(usize) -> Cost) -> usize {
        let mut low = fewest.min(most);
        let mut high = most;
        while low < high {
            let middle = high - (high - low) / 2;
            if self.allows(cost(middle)) { low = middle } else { high = middle - 1 }
        }
        low
    }

    /// The [`largest`](Self::largest) size, paid for.
    pub fn take(&self, fewest: usize, most: usize, cost: impl Fn(usize) -> Cost) -> usize {
        let size = self.largest(fewest, most, &cost);
        self.spend(cost(size));
        size
    }

    /// How many tasks of this cost may run at once.
    pub fn at_once(&self, cost: Cost) -> usize {
        ((self.floats / cost.floats) as usize).max(1)
    }

    fn flops_left(&self) -> MutexGuard<'_, f64> {
        self.flops_left.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Clone for Limits {
    fn clone(&self) -> Self {
        Self { flops_left: Mutex::new(*self.flops_left()), ..*self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DATA: Dimensions = Dimensions { features: 2.0, outputs: 1.0, terms: 1.0 };

    #[test]
    fn each_stage_takes_half_of_what_is_left_but_never_less_than_its_floor() {
        let limits = Limits::new(1 << 30, 1.0, 100, &DATA);
        let cost = |size: usize| Cost { flops: size as f64 * FLOPS_PER_SECOND / 64.0, floats: 0.0 };
        assert_eq!([0; 6].map(|_| limits.take(3, 1000, cost)), [32, 16, 8, 4, 3, 3]);
    }

    #[test]
    fn memory_bounds_a_size_and_the_tasks_at_once() {
        // Three quarters of 96,000 bytes are 9,000 floats.
        let limits = Limits::new(96_000, f64::INFINITY, 10, &DATA);
        let cost = |size: usize| Cost { flops: 1.0, floats: (size * size) as f64 };
        assert_eq!(limits.largest(1, 1000, cost), 94);
        assert_eq!([30, 94, 200].map(|size| limits.at_once(cost(size))), [10, 1, 1]);
    }
}
