//! Mercer's expansion of a Gaussian: which terms it has, and how fast they fall.
//!
//! On one coordinate, `exp(-e² (u - v)²)` is a constant times `sum_n r^n h_n(z(u)) h_n(z(v))`, with the
//! functions of [`Series`]. For any `a > 0`, `d = 2 e² / (1 + sqrt(1 + 4 e² / a²))`, `r = d / (a² + d)`,
//! `z = sqrt(a² + 2 d) u`, and `h_n` falls as `exp(-d u²)` (Fasshauer and McCourt, 2012). A term's *depth* is
//! minus the logarithm of its factor `r^n`. Depths stay finite however flat the Gaussian is.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rbfnet_core::Scaling;

use super::Series;

/// Beyond this `d`, the first factor would underflow inside the box.
const STEEPEST_DECAY: f64 = 600.0;

/// The expansion on a box.
pub(super) struct Expansion {
    scaling: Scaling,
    decay: Vec<f64>,
    /// The depth that one more degree adds, in each coordinate.
    pub steps: Vec<f64>,
}

impl Expansion {
    /// `unit` maps the box onto `[-1, 1]`, where the Gaussian has these `epsilons`. It suits polynomials up to
    /// the `highest` degrees, by the root of which the `stretch` is multiplied to give `a`. `None` if the Gaussian is too narrow.
    pub fn new(unit: &Scaling, epsilons: &[f64], highest: &[usize], stretch: f64) -> Option<Self> {
        let mut expansion = Self { scaling: unit.clone(), decay: Vec::new(), steps: Vec::new() };
        for ((factor, e), degree) in expansion.scaling.factor.iter_mut().zip(epsilons).zip(highest)
        {
            let a2 = stretch * stretch * (degree + 1) as f64;
            let d = 2.0 * e * e / (1.0 + (1.0 + 4.0 * e * e / a2).sqrt());
            (d <= STEEPEST_DECAY).then_some(())?;
            *factor *= (a2 + 2.0 * d).sqrt();
            expansion.decay.push(d / (a2 + 2.0 * d));
            expansion.steps.push(-(d / (a2 + d)).max(f64::MIN_POSITIVE).ln());
        }
        Some(expansion)
    }

    pub fn depth(&self, degrees: &[usize]) -> f64 {
        degrees.iter().zip(&self.steps).map(|(&n, step)| n as f64 * step).sum()
    }

    /// The degrees of all terms, the shallowest first.
    pub fn terms(&self) -> impl Iterator<Item = Vec<usize>> {
        // A term is reached once, by raising its last coordinate that is not zero. The bits of positive floats
        // sort as the floats do.
        let mut found = vec![vec![0; self.steps.len()]];
        let mut next = BinaryHeap::new();
        std::iter::repeat_with(move || {
            let (newest, place) = (found[found.len() - 1].clone(), found.len() - 1);
            let (depth, last) = (self.depth(&newest), newest.iter().rposition(|&n| n > 0));
            for j in last.unwrap_or(0)..newest.len() {
                next.push(Reverse(((depth + self.steps[j]).to_bits(), place, j)));
            }
            if let Some(Reverse((_, place, j))) = next.pop() {
                let mut raised = found[place].clone();
                raised[j] += 1;
                found.push(raised);
            }
            newest
        })
    }

    pub fn series(&self, degrees: Vec<Vec<usize>>) -> Series {
        Series::new(self.scaling.clone(), self.decay.clone(), degrees)
    }
}

/// A polynomial in the terms: the Hermite polynomial with the degrees `low` is a constant times the sum, over
/// all `degrees`, of this factor times `exp(-depth / 2)` times that term.
///
/// On one coordinate the factor is `sqrt(n! / q!) / (2^k k!)` for `n = q + 2 k`, and otherwise zero.
pub(super) fn part_in_polynomial(degrees: &[usize], low: &[usize]) -> f64 {
    let of_coordinate = |(&n, &q): (&usize, &usize)| {
        let ratio = |k: usize| (((q + 2 * k) * (q + 2 * k - 1)) as f64).sqrt() / (2 * k) as f64;
        if n >= q && (n - q) % 2 == 0 { (1..=(n - q) / 2).map(ratio).product() } else { 0.0 }
    };
    degrees.iter().zip(low).map(of_coordinate).product()
}
