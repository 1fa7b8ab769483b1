//! Points that fill a box.

use std::collections::HashSet;

use rbfnet_core::{Error, Random, Result};

use crate::{Points, Space};

/// The length of the Sobol sequence.
const MOST_RUNS: usize = 1 << 16;
const MOST_ENTRIES: usize = 1 << 24;
/// Each entry of a design gets this many tries at a swap, within this many differences of entries in all.
const SWAPS_PER_ENTRY: usize = 50;
const MOST_WORK: usize = 1 << 26;

/// One coordinate of a scrambled Sobol sequence (Burley, 2020). Where its dimensions end, another scramble goes on.
pub(crate) fn sobol(index: usize, dimension: usize, seed: u64) -> f64 {
    let (dimension, all) = (dimension as u32, sobol_burley::NUM_DIMENSIONS);
    let seed =
        ((seed ^ (seed >> 32)) as u32).wrapping_add((dimension / all).wrapping_mul(0x9e37_79b9));
    sobol_burley::sample(index as u32, dimension % all, seed).into()
}

impl Space {
    /// A first design of `count` different points that fill the box.
    ///
    /// It is a Latin hypercube: each variable's values are evenly spread, ends included, and each step or category
    /// comes equally often. It starts in the order of a Sobol sequence, and swaps then move its nearest points apart
    /// (Morris and Mitchell, 1995).
    pub fn sample(&self, count: usize, seed: u64) -> Result<Points> {
        Ok(self.points(&self.design(count, seed)?))
    }

    pub(crate) fn design(&self, count: usize, seed: u64) -> Result<Vec<Vec<f64>>> {
        self.check()?;
        let most = MOST_RUNS.min(MOST_ENTRIES / self.len());
        if !(1..=most).contains(&count) {
            return Err(Error::invalid(
                "count",
                format!("it must be from 1 to {most}, not {count}"),
            ));
        }
        if count as f64 > self.size() {
            let reason =
                format!("it is {count}, but the box holds only {} different points", self.size());
            return Err(Error::invalid("count", reason));
        }
        let mut design = self.latin_hypercube(count, seed);
        self.spread(&mut design, seed);
        self.replace_repeats(&mut design);
        Ok(design)
    }

    /// The first `count` points of a Sobol sequence in the box.
    pub(crate) fn scattered(&self, count: usize, seed: u64) -> Vec<Vec<f64>> {
        let point = |i: usize| Vec::from_iter((0..self.len()).map(|j| sobol(i, j, seed)));
        (0..count).map(|i| self.snapped(&point(i))).collect()
    }

    fn latin_hypercube(&self, count: usize, seed: u64) -> Vec<Vec<f64>> {
        let mut design = vec![vec![0.0; self.len()]; count];
        for (j, variable) in self.variables.iter().enumerate() {
            let mut order = Vec::from_iter(0..count);
            order.sort_by_cached_key(|&i| sobol(i, j, seed).to_bits());
            let has_few_levels = variable.levels().is_some_and(|levels| levels <= count as f64);
            for (rank, i) in order.into_iter().enumerate() {
                design[i][j] = variable.snap(match has_few_levels || count == 1 {
                    true => (rank as f64 + 0.5) / count as f64,
                    false => rank as f64 / (count - 1) as f64,
                });
            }
        }
        design
    }

    /// Swaps entries within columns wherever that lowers the sum of `distance^-8` over all pairs.
    fn spread(&self, design: &mut [Vec<f64>], seed: u64) {
        let crowding = |design: &[Vec<f64>], pair: [usize; 2]| -> f64 {
            let others = design.iter().enumerate().filter(|(i, _)| !pair.contains(i));
            let squares =
                others.flat_map(|(_, other)| pair.map(|i| self.square_distance(&design[i], other)));
            squares.map(|square| (square + f64::EPSILON).powi(-4)).sum()
        };
        let (entries, mut random) = (design.len() * self.len(), Random::new(seed));
        for swap in 0..(SWAPS_PER_ENTRY * entries).min(MOST_WORK / entries) {
            let [a, b] = random.subset(design.len(), 2)[..] else { return };
            let (j, before) = (swap % self.len(), crowding(design, [a, b]));
            (design[a][j], design[b][j]) = (design[b][j], design[a][j]);
            if crowding(design, [a, b]) >= before {
                (design[a][j], design[b][j]) = (design[b][j], design[a][j]);
            }
        }
    }

    /// Only a box of few points has repeats. Each becomes the next point that the design lacks.
    fn replace_repeats(&self, design: &mut [Vec<f64>]) {
        let key = |point: &[f64]| Vec::from_iter(point.iter().map(|place| place.to_bits()));
        let mut taken = HashSet::new();
        let repeats = Vec::from_iter(design.iter_mut().filter(|point| !taken.insert(key(point))));
        let others = self.all_points().filter(|point| !taken.contains(&key(point)));
        repeats.into_iter().zip(others).for_each(|(repeat, other)| *repeat = other);
    }

    /// Each combination of the variables' levels, with any continuous one at its middle.
    pub(crate) fn all_points(&self) -> impl Iterator<Item = Vec<f64>> {
        let levels = Vec::from_iter(self.variables.iter().map(|it| it.levels().unwrap_or(1.0)));
        (0..levels.iter().product::<f64>() as u64).map(move |mut number| {
            let mut digit = |levels: f64| {
                let level = number % levels as u64;
                number /= levels as u64;
                (level as f64 + 0.5) / levels
            };
            levels.iter().map(|&levels| digit(levels)).collect()
        })
    }
}
