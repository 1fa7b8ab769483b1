//! Searching for weights that disprove a claim of definiteness.
//!
//! The weights tried are the derivatives of order `n` of a Gaussian of width `l`. They are orthogonal
//! to polynomials below degree `n`, and in `d` dimensions their `w'Kw` is a positive multiple of
//!
//! ```text
//! integral from 0 to infinity of  phi(l u) L(n, d/2 - 1; u²) exp(-u²) u^(d-1) du
//! ```
//!
//! with the generalized Laguerre polynomial `L`. That is a mean of the kernel's Fourier transform over
//! a band around the frequency `2 sqrt(n) / l`, so the search finds where the transform is negative.

use rbfnet_core::vector;

use crate::{Definiteness, Kernel};

/// Above this dimension, rounding hides most of what a search could find.
pub const HIGHEST_DIMENSION: usize = 16;
/// The highest `n`, which gives bands of a few percent.
const ORDERS: usize = 1600;
/// The nodes of the trapezoid rule, and their spacing. The last is where the integrand has vanished.
const NODES: usize = 2400;
const STEP: f64 = 0.005;
/// The widths `l` are these powers of the square root of 2.
const WIDTHS: std::ops::RangeInclusive<i32> = -20..=12;
/// The share of its terms' total size by which a sum may be off from rounding.
const ROUNDING: f64 = 1e-11;

/// The lowest dimension, up to `highest`, in which the `claim` is seen to be false.
pub fn first_failure(kernel: &dyn Kernel, claim: Definiteness, highest: usize) -> Option<usize> {
    if claim == Definiteness::Unknown {
        return None;
    }
    let lowest_order = claim.minimum_degree().map_or(0, |degree| degree.saturating_add(1));
    let steps = WIDTHS.map(|power| STEP * 2_f64.powf(f64::from(power) / 2.0));
    let profiles = Vec::from_iter(steps.filter_map(|step| Profile::new(kernel, step)));
    let fails = |dimension: &usize| is_disproved(&profiles, *dimension, lowest_order);
    // What holds in a dimension holds in all below it, so a true claim takes only two searches.
    let highest = highest.clamp(1, HIGHEST_DIMENSION);
    let bound = [1, highest].into_iter().take(highest).find(fails)?;
    (1..bound).find(fails).or(Some(bound))
}

/// A kernel at the nodes, times the weights of three rules.
struct Profile {
    values: Vec<f64>,
    sizes: Vec<f64>,
    /// The differences from the rules on every second and every third node, which show its error.
    errors: [Vec<f64>; 2],
}

impl Profile {
    /// Gives `None` if the kernel varies between the nodes. A fast wave would look like a slow one.
    fn new(kernel: &dyn Kernel, step: f64) -> Option<Self> {
        // No multiple of this share of a step is near a whole step.
        const SHARE: f64 = 0.381966;
        let mut values = Vec::from_iter((0..NODES).map(|node| kernel.value(step * node as f64)));
        let gaps = values.windows(2).enumerate().map(|(node, ends)| {
            let line = ends[0] + SHARE * (ends[1] - ends[0]);
            (kernel.value(step * (node as f64 + SHARE)) - line).abs()
        });
        if gaps.sum::<f64>() > 0.01 * values.iter().map(|value| value.abs()).sum::<f64>() {
            return None;
        }
        values[0] /= 2.0;
        let error = |stride: usize| {
            let weight =
                |node: usize| if node.is_multiple_of(stride) { stride as f64 } else { 0.0 };
            Vec::from_iter(values.iter().enumerate().map(|(node, v)| v * (weight(node) - 1.0)))
        };
        let errors = [error(2), error(3)];
        Some(Self { sizes: values.iter().map(|value| value.abs()).collect(), errors, values })
    }

    fn is_negative_against(&self, weights: &[f64]) -> bool {
        let integral = vector::dot(&self.values, weights);
        integral < 0.0 && {
            let sizes = self.sizes.iter().zip(weights).map(|(size, weight)| size * weight.abs());
            let quadrature = self.errors.iter().map(|errors| vector::dot(errors, weights).abs());
            -integral > ROUNDING * sizes.sum::<f64>() + quadrature.sum::<f64>()
        }
    }
}

fn is_disproved(profiles: &[Profile], dimension: usize, lowest_order: usize) -> bool {
    let alpha = dimension as f64 / 2.0 - 1.0;
    let nodes = Vec::from_iter((0..NODES).map(|node| STEP * node as f64));
    let mut weights =
        Vec::from_iter(nodes.iter().map(|u| (-u * u).exp() * u.powf(2.0 * alpha + 1.0)));
    let mut earlier = vec![0.0; NODES];
    for order in 0..=ORDERS {
        // A high order differs little from its neighbors.
        let is_tried =
            order >= lowest_order && order.is_multiple_of((order / 24).next_power_of_two());
        if is_tried && profiles.iter().any(|profile| profile.is_negative_against(&weights)) {
            return true;
        }
        // (n + 1) L(n + 1) = (2n + 1 + alpha - u²) L(n) - (n + alpha) L(n - 1)
        let n = order as f64;
        for ((next, weight), u) in earlier.iter_mut().zip(&weights).zip(&nodes) {
            *next = ((2.0 * n + 1.0 + alpha - u * u) * weight - (n + alpha) * *next) / (n + 1.0);
        }
        std::mem::swap(&mut weights, &mut earlier);
    }
    false
}
