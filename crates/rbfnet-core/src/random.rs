//! Seeded random numbers.

use rand::seq::{SliceRandom, index};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// A seeded generator (ChaCha8): one seed gives one sequence on every machine.
#[derive(Debug, Clone)]
pub struct Random(ChaCha8Rng);

impl Random {
    /// Starts the sequence of `seed`.
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    /// A number drawn evenly from `[0, 1)`.
    pub fn uniform(&mut self) -> f64 {
        self.0.random()
    }

    /// A standard normal number, by the Box-Muller transform.
    pub fn normal(&mut self) -> f64 {
        let radius = (-2.0 * (1.0 - self.uniform()).ln()).sqrt();
        radius * (std::f64::consts::TAU * self.uniform()).cos()
    }

    /// Puts `items` in a random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        items.shuffle(&mut self.0);
    }

    /// `count` different indices below `len`, or all of them if there are no more, in rising order.
    pub fn subset(&mut self, len: usize, count: usize) -> Vec<usize> {
        if count >= len {
            return (0..len).collect();
        }
        let mut chosen = index::sample(&mut self.0, len, count).into_vec();
        chosen.sort_unstable();
        chosen
    }

    /// As [`subset`](Self::subset), with each draw in proportion to `weights`. Indices of weight
    /// zero are never drawn.
    pub fn weighted_subset(&mut self, weights: &[f64], count: usize) -> Vec<usize> {
        // Each index rings after an exponential time whose rate is its weight; the first ones win.
        let clocks = weights.iter().map(|weight| -(1.0 - self.uniform()).ln() / weight);
        let mut times: Vec<_> = clocks.zip(0..).filter(|&(_, i)| weights[i] > 0.0).collect();
        if count < times.len() {
            times.select_nth_unstable_by(count, |a, b| a.0.total_cmp(&b.0));
        }
        let mut chosen: Vec<usize> = times.iter().take(count).map(|&(_, i)| i).collect();
        chosen.sort_unstable();
        chosen
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn draws_follow_the_weights() {
        let mut random = Random::new(1);
        let mut counts = [0_i32; 3];
        for _ in 0..4000 {
            counts[random.weighted_subset(&[1.0, 0.0, 3.0], 1)[0]] += 1;
        }
        assert_eq!(counts[1], 0);
        assert!((counts[2] - 3000).abs() < 110, "four standard deviations off: {counts:?}");
    }
}
