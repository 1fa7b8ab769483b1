//! Whether an interpolant swings wildly between its sites.

use rbfnet_core::{Matrix, MatrixView, Profile, Random, remedy, vector};
use rbfnet_data::Warning;

use super::{Plan, Solved};

/// A fit is looked at between this many pairs of rows.
const PROBES: usize = 256;
/// An interpolant is wild if it leaves the middle of its targets by this many times their range.
const WILD: f64 = 100.0;

/// Points on lines between some of the `rows`, at no simple share of the way.
pub(crate) fn between(rows: MatrixView) -> Matrix {
    let mut random = Random::new(0);
    let mut points = Matrix::zeros(PROBES, rows.columns());
    for probe in 0..PROBES {
        let (ends, share) = (random.subset(rows.rows(), 2), random.uniform());
        let (from, to) = (ends[0], ends[ends.len() - 1]);
        for (j, coordinate) in points.row_mut(probe).iter_mut().enumerate() {
            *coordinate = rows.get(from, j) + share * (rows.get(to, j) - rows.get(from, j));
        }
    }
    points
}

/// How many times the range of its targets an interpolant strays between its sites, if that is wild.
fn swing(plan: &Plan, solved: &Solved) -> Option<f64> {
    let (sites, basis) = (plan.sites.as_ref()?, &solved.unknowns.basis);
    let coefficients = basis.coefficients(&solved.solution.weights, &plan.offsets);
    let values = basis.evaluate(between(sites.points.view()).view(), &coefficients);
    let (min, max) = Profile::ranges(sites.targets.view(), None);
    let of_target = |j: usize| {
        let strays = values.view().column(j).map(|value| value - min[j].midpoint(max[j]));
        vector::max_abs(&Vec::from_iter(strays)) / (max[j] - min[j])
    };
    let swings = (0..min.len()).filter(|&j| min[j] < max[j]).map(of_target);
    swings.filter(|&swing| swing > WILD).reduce(f64::max)
}

/// The true interpolant of flat Gaussians is nearly a polynomial, and can swing as one of high degree does.
pub(super) fn swing_warning(plan: &Plan, solved: &Solved) -> Option<Warning> {
    solved.unknowns.basis.series.as_ref()?;
    let message = format!(
        "the interpolant is computed accurately, but between its sites it swings to {:.0e} times the range \
         of its targets",
        swing(plan, solved)?
    );
    let remedy = remedy!("use a narrower or rougher kernel, or "[ridge = "auto"]);
    Some(Warning::with_remedy("swings", &message, remedy))
}
