//! Logarithms of the normal distribution's tail. They keep their slope where the tail itself rounds to zero, so
//! that a search can still climb there (Ament et al., 2023).

use std::f64::consts::{SQRT_2, TAU};

/// Below this, three terms of the asymptotic series have six digits.
const FAR: f64 = -25.0;

fn log_density(z: f64) -> f64 {
    -(z * z + TAU.ln()) / 2.0
}

fn below(z: f64) -> f64 {
    libm::erfc(-z / SQRT_2) / 2.0
}

/// Of the chance that a standard normal number lies below `z`.
pub(crate) fn log_chance(z: f64) -> f64 {
    match z < FAR {
        true => log_density(z) - (-z).ln() + (3.0 * z.powi(-4) - z.powi(-2)).ln_1p(),
        false => below(z).ln(),
    }
}

/// Of the mean of `max(z - x, 0)` for a standard normal `x`.
pub(crate) fn log_improvement(z: f64) -> f64 {
    match z < FAR {
        true => log_density(z) - 2.0 * (-z).ln() + (15.0 * z.powi(-4) - 3.0 * z.powi(-2)).ln_1p(),
        false => (log_density(z).exp() + z * below(z)).ln(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_equal_their_integrals_on_either_side_of_the_switch() {
        for z in [-60.0, -25.1, -24.9, -3.0, 0.0, 2.0] {
            // With x = z - t, the density is that at z times exp(z t - t² / 2).
            let steps = (0..200_000).map(|i| (f64::from(i) + 0.5) * 5e-5);
            let integral = |power: i32| {
                let sum: f64 =
                    steps.clone().map(|t| t.powi(power) * (z * t - t * t / 2.0).exp()).sum();
                (5e-5 * sum).ln() - z * z / 2.0 - 0.918_938_533
            };
            assert!((log_chance(z) - integral(0)).abs() < 1e-5, "{z}");
            assert!((log_improvement(z) - integral(1)).abs() < 1e-5, "{z}");
        }
    }
}
