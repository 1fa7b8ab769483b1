//! A problem's solution and singular value decomposition in double-double, to judge others by.

use rbfnet_core::{Result, vector};
use rbfnet_kernels::{Extended, Real};

use crate::Problem;
use crate::dense::{Dense, Svd, dot, length};
use crate::system::System;

/// The reference solves the problem times this, so that its rounding errors are not those of the
/// trials in its own precision. Those would otherwise seem to have every digit right.
const RESCALING: Extended = Extended::FRAC_1_LN_2;
/// The weights are a reference while the bound on their relative error is below this.
const TRUSTED_ERROR: f64 = 1e-3;

/// Of the scaled system `A x = b` that the methods solve.
pub struct Reference {
    /// The weights of each target, unless the problem is too ill-conditioned to give them.
    pub weights: Option<Vec<Vec<Extended>>>,
    svd: Svd<Extended>,
    from_weights: Dense<Extended>,
    target_lengths: Vec<f64>,
    is_square: bool,
}

impl Reference {
    pub(crate) fn new(problem: &Problem) -> Result<Self> {
        let system = System::new(problem, RESCALING, false)?;
        let svd = Svd::new(&system.matrix, &system.right, problem.monitor)?;
        let solution = svd.solution();

        // The error of least squares is at most epsilon (c + c² |r| / (|A| |x|)), for the condition c.
        let leftovers = svd.unfitted.iter().zip(solution.lengths());
        let leftover = leftovers.map(|(r, x)| r / (svd.norm() * x)).fold(0.0, f64::max);
        let error =
            <Extended as Real>::EPSILON * svd.condition() * (1.0 + svd.condition() * leftover);
        Ok(Self {
            weights: system.weights(&solution).ok().filter(|_| error < TRUSTED_ERROR),
            svd,
            from_weights: system.from_weights,
            target_lengths: system.target_lengths,
            is_square: system.is_square,
        })
    }

    /// Largest first, as shares of the largest.
    pub fn singular_values(&self) -> Vec<f64> {
        self.svd.values.iter().map(|value| value / self.svd.norm().max(f64::MIN_POSITIVE)).collect()
    }

    /// The least relative change in `A` and `b` that makes these weights exact, for the worst target.
    ///
    /// For a square system that is `|r| / (|A| sqrt(|x|² + |b|² / |A|²))`, with the residual `r`. For
    /// least squares, each part of `r` counts less where its singular value is small beside that
    /// change (Karlson and Waldén, 1997).
    pub fn backward_error(&self, weights: &[Vec<Extended>]) -> f64 {
        let Svd { scaled_vectors, values, right, unfitted, .. } = &self.svd;
        // `A` was scaled to a norm of 1 or more. What a side condition cancels of it still counts.
        let norm = self.svd.norm().max(1.0);
        let weights = Dense { rows: self.from_weights.width(), columns: weights.to_vec() };
        let of_target = |(target, x): (usize, &Vec<Extended>)| {
            let parts = right.columns[target].iter().zip(&scaled_vectors.columns);
            let mut residual = Vec::from_iter(parts.map(|(b, row)| (b - dot(row, x)).0));
            let size = length(x).hypot(self.target_lengths[target] / norm);
            if !self.is_square {
                let change = vector::norm(&residual).hypot(unfitted[target]) / size;
                for (part, value) in residual.iter_mut().zip(values) {
                    *part *= value / value.hypot(change).max(f64::MIN_POSITIVE);
                }
            }
            vector::norm(&residual) / (norm * size)
        };
        // Zero weights for a target of zeros give 0 / 0, which `max` passes over.
        self.from_weights
            .times(&weights)
            .columns
            .iter()
            .enumerate()
            .map(of_target)
            .fold(0.0, f64::max)
    }
}
