//! How good some weights are: their correct digits, and their errors on rows.

use rbfnet_core::{Matrix, Monitor, Result};
use rbfnet_data::Blocks;
use rbfnet_kernels::Extended;
use rbfnet_precision::{Design, Precision};

/// A weight whose part in the fit is below this share of the largest is judged against that share.
/// One that should be zero could otherwise never have a correct digit.
const NEGLIGIBLE_WEIGHT: f64 = 1e-8;
/// Rows of the design matrix that are made at a time.
const STRIP_ROWS: usize = 256;
/// The points of a fitted curve.
const CURVE_POINTS: usize = 600;

/// The weights of each target.
pub(super) type Weights = Vec<Vec<Extended>>;

pub(super) fn widened(weights: &Matrix) -> Weights {
    let column = |target| weights.column(target).into_iter().map(Extended::from).collect();
    (0..weights.columns()).map(column).collect()
}

/// Those of the worst weight. `scales` say how much a unit of each weight adds to the fit.
pub(super) fn correct_digits(
    weights: &Weights,
    reference: &Weights,
    scales: &[f64],
    precision: Precision,
) -> f64 {
    let scaled =
        || weights.iter().flatten().zip(reference.iter().flatten()).zip(scales.iter().cycle());
    let largest = scaled().map(|((_, exact), scale)| (exact.0 * scale).abs()).fold(0.0, f64::max);
    let least = (NEGLIGIBLE_WEIGHT * largest).max(f64::MIN_POSITIVE);
    let shares = scaled().map(|((weight, exact), scale)| {
        ((weight - exact).0 * scale).abs() / (exact.0 * scale).abs().max(least)
    });
    // A weight in `f32` can lie nearer to the exact one than its rounding promises, and counts so.
    let resolution = precision.epsilon().min(f64::EPSILON) / 2.0;
    shares.fold(resolution, f64::max).recip().log10().max(0.0)
}

#[derive(Clone, Copy)]
pub(super) struct Errors {
    /// A mean over the targets.
    pub rmse: f64,
    pub max: f64,
}

/// The errors of each of the `solutions` on these rows, from predictions in `precision`.
pub(super) fn errors(
    design: Design,
    solutions: &[&Weights],
    precision: Precision,
    blocks: &Blocks,
    monitor: &Monitor,
) -> Result<Vec<Errors>> {
    let vectors = Vec::from_iter(solutions.iter().copied().flatten().cloned());
    let Some(targets) = solutions.first().map(|weights| weights.len()) else {
        return Ok(Vec::new());
    };
    let mut lengths = vec![0.0_f64; vectors.len()];
    let mut largest = vec![0.0_f64; solutions.len()];
    let mut total_weight = 0.0;
    blocks.for_each(|block| {
        for start in (0..block.rows()).step_by(STRIP_ROWS) {
            monitor.check()?;
            let rows = start..block.rows().min(start + STRIP_ROWS);
            let predicted =
                design.multiply(block.features.view().row_range(rows.clone()), &vectors, precision);
            for (row, predicted) in rows.zip(predicted.chunks(vectors.len())) {
                let weight = block.weights.as_ref().map_or(1.0, |weights| weights[row]);
                total_weight += weight;
                for (k, predicted) in predicted.iter().enumerate() {
                    let actual = Extended::from(block.targets.view().get(row, k % targets));
                    // `min` turns the NaN of an overflow into the largest number.
                    let error = (predicted - actual).0.abs().min(f64::MAX);
                    lengths[k] = lengths[k].hypot(weight.sqrt() * error);
                    largest[k / targets] = largest[k / targets].max(error);
                }
            }
        }
        Ok(())
    })?;
    let of_solution = |(lengths, max): (&[f64], f64)| {
        let rmse = lengths.iter().sum::<f64>() / (targets as f64 * total_weight.sqrt());
        Errors { rmse: rmse.min(f64::MAX), max }
    };
    Ok(lengths.chunks(targets).zip(largest).map(of_solution).collect())
}

/// The first target's prediction at even steps of the one feature.
pub(super) fn curve(
    design: Design,
    weights: &Weights,
    precision: Precision,
    [low, high]: [f64; 2],
) -> Vec<(f64, f64)> {
    let at = |step: usize| low + (high - low) * step as f64 / (CURVE_POINTS - 1) as f64;
    let x = Matrix::from_fn(CURVE_POINTS, 1, |step, _| at(step));
    let predicted = design.multiply(x.view(), &weights[..1], precision);
    predicted.iter().enumerate().map(|(step, y)| (at(step), y.0)).collect()
}
