//! Reading the ranges, the sill and the nugget off a component.

use rbfnet_core::{Distance, Matrix, vector};
use rbfnet_data::{Anisotropy, Coordinates, Part, schema};
use rbfnet_kernels::{Definiteness, Kernel};
use rbfnet_solvers::Algebra;

use super::{Fitted, Recipe, error_bars};
use crate::Variogram;

/// The correlation at the practical range.
const LITTLE: f64 = 0.05;
/// Ranges that differ by less than this share are the same but for rounding.
const SAME: f64 = 1e-6;

/// There is one if the `component` is a covariance of one width, on these `coordinates` as they are.
pub(super) fn variogram(
    recipe: &Recipe,
    component: &Fitted,
    coordinates: &Coordinates,
    algebra: &Algebra,
) -> Option<Variogram> {
    let (plan, basis) = (component.plan, &component.solved.unknowns.basis);
    let is_covariance = basis.kernel.definiteness() == Definiteness::Positive
        && basis.distance() == Distance::Euclidean
        && !basis.normalized
        && coordinates.share_a_unit
        && plan.scale != "trend-alone";
    let reach =
        practical_range(&*basis.kernel).filter(|_| is_covariance)? / basis.shared_epsilon()?;

    let names = schema::column_names(&recipe.schema.features);
    let mut steps = Vec::new();
    for (column, unit) in coordinates.axes() {
        let mut step = vec![0.0; basis.centers().columns()];
        step[plan.embedding.place_of(&Part::Column(column))?] = unit.recip();
        basis.scaling().push_forward(&mut step);
        steps.push(step);
    }
    // A step of 1 on the ground along an eigenvector of this has the root of its eigenvalue for a scaled length.
    let metric =
        Matrix::from_fn(steps.len(), steps.len(), |a, b| vector::dot(&steps[a], &steps[b]));
    let eigen = algebra.symmetric_eigen(&metric).ok()?;
    let mut axes = Vec::from_iter(
        eigen.values.iter().map(|it| reach / it.sqrt()).zip(eigen.vectors.to_rows()),
    );
    axes.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (ranges, axes): (Vec<f64>, Vec<_>) = axes.into_iter().unzip();

    let is_round = ranges[ranges.len() - 1] > (1.0 - SAME) * ranges[0];
    let [signal, nugget] = error_bars::signal_and_noise(component).unwrap_or_default();
    let sill = signal
        .iter()
        .zip(&nugget)
        .map(|(signal, nugget)| signal * basis.kernel.value(0.0) + nugget);
    let variogram = Variogram {
        coordinates: coordinates
            .axes()
            .into_iter()
            .map(|(column, _)| names[column].clone())
            .collect(),
        angles: if is_round { Vec::new() } else { Anisotropy::angles_of(&axes) },
        sill: sill.collect(),
        ranges,
        nugget,
    };
    variogram.ranges.iter().chain(&variogram.sill).all(|it| it.is_finite()).then_some(variogram)
}

/// Where the `kernel` has fallen to [`LITTLE`] of its peak, by doubling and then by bisection.
fn practical_range(kernel: &dyn Kernel) -> Option<f64> {
    let is_beyond = |distance: f64| kernel.value(distance) <= LITTLE * kernel.value(0.0);
    let mut ends = [0.0, (-8..32).map(|power| 2_f64.powi(power)).find(|&it| is_beyond(it))?];
    for _ in 0..f64::MANTISSA_DIGITS {
        let middle = ends[0].midpoint(ends[1]);
        ends[usize::from(is_beyond(middle))] = middle;
    }
    Some(ends[1])
}
