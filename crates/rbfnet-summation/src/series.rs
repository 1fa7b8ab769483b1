//! Chebyshev series on a box, whose coordinates run from -1 to 1.
//!
//! A series has the products `T_a(x) T_b(y) T_c(z)` up to a total degree `a + b + c`. In three
//! dimensions that is a sixth of a full tensor grid's terms. Lower degrees come first, so a shorter
//! series is the start of a longer one.

use std::collections::BTreeMap;

use rbfnet_core::vector::vectorized;

use crate::{MOST_DIMENSIONS, Triple};

/// Points that are handled side by side.
pub(crate) const LANES: usize = 8;
pub(crate) type Lanes = [f64; LANES];

/// The terms of a series.
#[derive(Debug)]
pub(crate) struct Terms {
    pub dimension: usize,
    pub degree: usize,
    /// The degree along each axis, for each term.
    pub powers: Vec<Triple<u8>>,
    /// For each axis and each half of a box: how the terms of the box expand in those of the half.
    halvings: Vec<[Vec<Entry>; 2]>,
    /// For each order of the axes, where each term goes if its degrees are put in that order.
    exchanges: BTreeMap<Triple<usize>, Vec<usize>>,
}

/// An entry of a sparse matrix.
#[derive(Debug, Clone, Copy)]
struct Entry {
    whole: u16,
    half: u16,
    factor: f64,
}

/// The number of terms up to a total `degree`.
pub(crate) fn count(dimension: usize, degree: usize) -> usize {
    match dimension {
        1 => degree + 1,
        2 => (degree + 1) * (degree + 2) / 2,
        _ => (degree + 1) * (degree + 2) * (degree + 3) / 6,
    }
}

/// Where a term stands in a series.
pub(crate) fn place(dimension: usize, powers: Triple<u8>) -> usize {
    let lower = |axis: usize| {
        let rest: usize = powers[axis..].iter().map(|&power| usize::from(power)).sum();
        rest.checked_sub(1).map_or(0, |degree| count(dimension - axis, degree))
    };
    (0..dimension).map(lower).sum()
}

/// `x` times the series `coefficients`, whose last one must be zero.
pub(crate) fn times_x(coefficients: &[f64]) -> Vec<f64> {
    let mut product = vec![0.0; coefficients.len()];
    for (k, coefficient) in coefficients.iter().enumerate().take(coefficients.len() - 1) {
        product[k + 1] += coefficient / 2.0;
        product[k.abs_diff(1)] += coefficient / 2.0;
    }
    product
}

/// The Chebyshev series of `T_0(u)` to `T_degree(u)`, from that of 1 and a way to multiply by `2u`.
pub(crate) fn compose(
    degree: usize,
    one: Vec<f64>,
    times_twice_u: impl Fn(&[f64]) -> Vec<f64>,
) -> Vec<Vec<f64>> {
    let first = times_twice_u(&one).iter().map(|twice| twice / 2.0).collect();
    let mut series = vec![one, first];
    for k in 1..degree {
        let next = times_twice_u(&series[k]).into_iter().zip(&series[k - 1]).map(|(a, b)| a - b);
        series.push(next.collect());
    }
    series.truncate(degree + 1);
    series
}

impl Terms {
    pub fn new(dimension: usize, degree: usize) -> Self {
        let mut powers = vec![Triple::default(); count(dimension, degree)];
        for digits in 0..(degree + 1).pow(dimension as u32) {
            let term = [0, 1, 2].map(|axis| (digits / (degree + 1).pow(axis) % (degree + 1)) as u8);
            if let Some(slot) = powers.get_mut(place(dimension, term)) {
                *slot = term;
            }
        }
        let halving = |axis: usize, side: f64| {
            let mut one = vec![0.0; degree + 2];
            one[0] = 1.0;
            let halved = compose(degree, one, |series| {
                times_x(series).iter().zip(series).map(|(x, one)| x + side * one).collect()
            });
            let mut entries = Vec::new();
            for (whole, mut term) in (0..).zip(powers.iter().copied()) {
                let highest = term[axis];
                for (lower, &factor) in (0..=highest).zip(&halved[usize::from(highest)]) {
                    term[axis] = lower;
                    entries.push(Entry { whole, half: place(dimension, term) as u16, factor });
                }
            }
            // In this order, sums that follow each other do not wait for each other.
            entries.sort_by_key(|entry| {
                powers[usize::from(entry.whole)][axis] - powers[usize::from(entry.half)][axis]
            });
            entries
        };
        let halvings = (0..dimension).map(|axis| [-1.0, 1.0].map(|side| halving(axis, side)));
        let exchange = |axes: Triple<usize>| {
            (axes, powers.iter().map(|term| place(dimension, axes.map(|j| term[j]))).collect())
        };
        let orders = [[0, 1, 2], [1, 0, 2], [0, 2, 1], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
        let exchanges = orders.into_iter().take([1, 2, 6][dimension - 1]).map(exchange).collect();
        Self { dimension, degree, halvings: halvings.collect(), exchanges, powers }
    }

    /// Where each term goes if its degrees are put in the order of these `axes`.
    pub fn exchanged(&self, axes: Triple<usize>) -> &[usize] {
        &self.exchanges[&axes]
    }

    pub fn len(&self) -> usize {
        self.powers.len()
    }

    /// The moments of a box from those of its child at `cell`.
    pub fn to_parent(&self, cell: Triple<i64>, moments: &[f64]) -> Vec<f64> {
        self.shift(cell, moments, |entry| (entry.half, entry.whole))
    }

    /// A box's series as that of its child at `cell`.
    pub fn to_child(&self, cell: Triple<i64>, series: &[f64]) -> Vec<f64> {
        self.shift(cell, series, |entry| (entry.whole, entry.half))
    }

    fn shift(
        &self,
        cell: Triple<i64>,
        coefficients: &[f64],
        from_and_to: impl Fn(&Entry) -> (u16, u16),
    ) -> Vec<f64> {
        let mut shifted = coefficients[..self.len()].to_vec();
        for (halving, position) in self.halvings.iter().zip(cell) {
            let before = std::mem::replace(&mut shifted, vec![0.0; self.len()]);
            for entry in &halving[position as usize % 2] {
                let (from, to) = from_and_to(entry);
                shifted[usize::from(to)] += entry.factor * before[usize::from(from)];
            }
        }
        shifted
    }
}

/// The Chebyshev polynomials of each coordinate of a few points.
#[derive(Clone)]
pub(crate) struct Polynomials([Vec<Lanes>; MOST_DIMENSIONS]);

impl Polynomials {
    /// For at most [`LANES`] points.
    pub fn at(terms: &Terms, points: impl Iterator<Item = Triple<f64>>) -> Self {
        let mut axes = [[0.0; LANES]; MOST_DIMENSIONS];
        for (lane, point) in points.enumerate() {
            axes.iter_mut().zip(point).for_each(|(axis, x)| axis[lane] = x);
        }
        Self(std::array::from_fn(|axis| {
            let degree = if axis < terms.dimension { terms.degree } else { 0 };
            recurrence(degree, &axes[axis], 1.0)
        }))
    }

    /// The same with one axis differentiated: `T_k' = k U_(k-1)`.
    pub fn differentiated(&self, axis: usize) -> Self {
        let mut result = self.clone();
        let x = self.0[axis].get(1).copied().unwrap_or_default();
        let second_kind = recurrence(self.0[axis].len(), &x, 2.0);
        for (k, derivative) in result.0[axis].iter_mut().enumerate() {
            *derivative = second_kind[k.saturating_sub(1)].map(|u| k as f64 * u);
        }
        result
    }

    /// Adds each term at each point, times the point's weight, to that term's `sums`.
    pub fn add_moments(&self, terms: &Terms, weights: Lanes, sums: &mut [Lanes]) {
        let [x, y, z] = &self.0;
        let weighted = Vec::from_iter(z.iter().map(|z| product(z, &weights)));
        vectorized(
            #[inline(always)]
            || {
                for (sum, &[a, b, c]) in sums.iter_mut().zip(&terms.powers) {
                    let term = product(&x[usize::from(a)], &y[usize::from(b)]);
                    let term = product(&term, &weighted[usize::from(c)]);
                    for lane in 0..LANES {
                        sum[lane] += term[lane];
                    }
                }
            },
        );
    }

    /// The value of a series at each point.
    pub fn evaluate(&self, terms: &Terms, series: &[f64]) -> Lanes {
        let [x, y, z] = &self.0;
        vectorized(
            #[inline(always)]
            || {
                let mut sum = [0.0; LANES];
                for (coefficient, &[a, b, c]) in series.iter().zip(&terms.powers) {
                    let term = product(&x[usize::from(a)], &y[usize::from(b)]);
                    let term = product(&term, &z[usize::from(c)]);
                    for lane in 0..LANES {
                        sum[lane] += coefficient * term[lane];
                    }
                }
                sum
            },
        )
    }
}

/// `P_(k+1) = 2 x P_k - P_(k-1)` up to a `degree`, from `P_0 = 1` and `P_1 = slope x`.
fn recurrence(degree: usize, x: &Lanes, slope: f64) -> Vec<Lanes> {
    let mut table = vec![[1.0; LANES]; degree + 1];
    for k in 1..=degree {
        table[k] = std::array::from_fn(|lane| match k {
            1 => slope * x[lane],
            _ => 2.0 * x[lane] * table[k - 1][lane] - table[k - 2][lane],
        });
    }
    table
}

#[inline(always)]
fn product(left: &Lanes, right: &Lanes) -> Lanes {
    let mut product = *left;
    for lane in 0..LANES {
        product[lane] *= right[lane];
    }
    product
}
