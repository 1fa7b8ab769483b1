//! Activations that sum to one.

use rbfnet_core::vector;

use crate::Basis;

/// With a sum above this, whatever underflowed is too small to change any share.
const SAFE_SUM: f64 = 1e-280;

impl Basis {
    /// Divides the `activations` of the scaled `point` by their sum. Where that has underflowed,
    /// the shares come from the logarithms; where those are all minus infinity, as outside every
    /// compact support, the nearest center takes all. Returns whether the shares vary with the
    /// point.
    pub(crate) fn normalize(&self, point: &[f64], activations: &mut [f64]) -> bool {
        let sum: f64 = activations.iter().sum();
        if sum > SAFE_SUM {
            vector::scale(activations, sum.recip());
            return true;
        }
        self.scaled_squares(point, activations);
        let (nearest, _) = vector::smallest(activations);
        activations.iter_mut().for_each(|square| *square = self.kernel.log_value(square.sqrt()));
        let largest = activations[vector::argmax(activations)];
        if !largest.is_finite() {
            activations.fill(0.0);
            activations[nearest] = 1.0;
            return false;
        }
        activations.iter_mut().for_each(|log| *log = (*log - largest).exp());
        vector::scale(activations, activations.iter().sum::<f64>().recip());
        true
    }
}
