//! Evaluating a network of very many centers by fast sums, to an accuracy that is measured.

use rbfnet_core::{
    Distance, Error, Matrix, MatrixView, Monitor, Profile, Random, Result, named_options, vector,
};
use rbfnet_summation::{FastSum, Field, MOST_DIMENSIONS, Order, Radial, Reach};

use crate::Basis;

/// Fast sums are compared with direct ones at this many centers, and at as many points between and
/// around them.
const PROBES: usize = 96;
/// The largest error at the probes is typically this many times that of the kernel times the length
/// of the weights.
const SPREAD: f64 = 10.0;
/// A gradient may be off by this many times the share that a value may, since a derivative magnifies
/// the error of a series.
const GRADIENT_ALLOWANCE: f64 = 100.0;
/// Direct sums are themselves off by this many times the roundoff of their terms' length.
const ROUNDING: f64 = 16.0;
const MOST_ATTEMPTS: usize = 4;

named_options! {
    /// How the basis functions are added up.
    Summation, "summation" {
        /// `Fast` where that is possible and the centers and rows are very many, and `Direct` elsewhere.
        Auto = "auto",
        /// A kernel value for every row and center: exact but for rounding.
        Direct = "direct",
        /// By the fast multipole method, in time that grows with the rows plus the centers. It needs at
        /// most three columns, one width for all centers, the Euclidean distance, and a network that is not normalized.
        Fast = "fast",
    }
}

#[doc(hidden)]
impl Summation {
    /// Whether to sum `basis` fast, given whether that `pays`. Fails if that is asked for and impossible.
    pub fn is_fast(self, basis: &Basis, pays: bool) -> Result<bool> {
        let obstacle = if basis.centers().columns() > MOST_DIMENSIONS {
            Some("at most 3 columns")
        } else if basis.shared_epsilon().is_none() {
            Some("one width for all centers")
        } else if basis.series.is_some() {
            Some("the kernel basis")
        } else if !basis.slopes.is_empty() {
            Some("a network without functions for gradients")
        } else if basis.distance() != Distance::Euclidean {
            Some("the Euclidean distance")
        } else {
            basis.normalized.then_some("a network that is not normalized")
        };
        match (self, obstacle) {
            (Self::Fast, Some(need)) => {
                Err(Error::invalid("summation", format!("fast needs {need}")))
            }
            (Self::Auto, None) => Ok(pays),
            _ => Ok(self == Self::Fast),
        }
    }
}

/// The values or the gradients of one network, ready for any rows.
#[derive(Debug)]
pub struct FastNetwork {
    sum: FastSum,
    field: Field,
    order: Order,
}

impl Basis {
    /// The kernel with the first center's width.
    pub fn radial(&self) -> Radial {
        Radial {
            kernel: self.kernel.clone(),
            epsilon: self.epsilon()[0],
            distance: self.distance(),
        }
    }

    /// Points at and between the centers, and up to half of their extent beyond them.
    fn probes(&self) -> Matrix {
        let (centers, mut random) = (self.centers(), Random::new(0));
        let on_centers = centers.select_rows(&random.subset(centers.rows(), PROBES));
        let (min, max) = Profile::ranges(centers.view(), None);
        on_centers.stacked(&Matrix::from_fn(PROBES, centers.columns(), |probe, j| {
            let margin = if probe % 4 == 0 { 0.5 } else { 0.0 };
            min[j] + (max[j] - min[j]) * ((1.0 + 2.0 * margin) * random.uniform() - margin)
        }))
    }
}

impl FastNetwork {
    /// For errors below this `share` of each output's range, or as small as the rounding of direct
    /// sums. `None` if that is not reached.
    pub fn new(
        basis: &Basis,
        coefficients: &Matrix,
        order: Order,
        share: f64,
        monitor: &Monitor,
    ) -> Result<Option<Self>> {
        let probes = basis.probes();
        let weights =
            coefficients.block(0..coefficients.rows(), 0..basis.centers().rows()).to_matrix();
        let values = basis.evaluate(probes.view(), coefficients);
        let on_centers = 0..probes.rows() - PROBES;
        let (min, max) = Profile::ranges(values.view().row_range(on_centers.clone()), None);
        let lengths = Vec::from_iter(weights.iter_rows().map(vector::norm));
        let mut error = (0..weights.rows())
            .map(|j| share * (max[j] - min[j]) / (SPREAD * lengths[j]))
            .fold(f64::MAX, f64::min);

        let width = order.width(probes.columns());
        let exact = match order {
            Order::Value => values,
            Order::Gradient => basis.gradient(probes.view(), coefficients),
        };
        let sizes = term_sizes(basis, &probes, order);
        let allowed = Matrix::from_fn(exact.rows(), exact.columns(), |probe, column| {
            let output = column / width;
            let wanted = match order {
                Order::Value => max[output] - min[output],
                Order::Gradient => {
                    GRADIENT_ALLOWANCE * vector::max_abs(&exact.column(column)[on_centers.clone()])
                }
            };
            let terms = sizes[(probe, column % width)] * lengths[output];
            share * wanted + ROUNDING * f64::EPSILON * (terms + exact[(probe, column)].abs())
        });
        for _ in 0..MOST_ATTEMPTS {
            let points = &basis.scaled_centers;
            let sum = FastSum::new(basis.radial(), points, Reach::Surroundings, error, monitor)?;
            let fast = Self { field: sum.field(&weights, monitor)?, sum, order };
            let mut errors = fast.evaluate(basis, probes.view(), coefficients, monitor)?;
            errors.add_scaled(-1.0, &exact);
            let pairs = errors.as_slice().iter().zip(allowed.as_slice());
            let excess = pairs.map(|(error, allowed)| error / (allowed + f64::MIN_POSITIVE));
            let excess = vector::max_abs(&Vec::from_iter(excess));
            if excess <= 1.0 {
                return Ok(Some(fast));
            }
            error /= (SPREAD * excess).min(f64::MAX);
        }
        Ok(None)
    }

    /// What [`Basis::evaluate`] or [`Basis::gradient`] gives, for the network that it was made for.
    pub fn evaluate(
        &self,
        basis: &Basis,
        x: MatrixView,
        coefficients: &Matrix,
        monitor: &Monitor,
    ) -> Result<Matrix> {
        let points = basis.scaling().apply(x);
        let mut results = self.sum.evaluate(&self.field, self.order, &points, monitor)?;
        let tails = coefficients.iter_rows().map(|row| &row[basis.centers().rows()..]);
        let tails = Vec::from_iter(tails);
        let mut terms = vec![0.0; basis.tail.len()];
        for row in 0..x.rows() {
            let results = results.row_mut(row);
            if self.order == Order::Value {
                basis.tail.evaluate(x, row, &mut terms);
                for (result, tail) in results.iter_mut().zip(&tails) {
                    *result += tail.iter().zip(&terms).map(|(a, b)| a * b).sum::<f64>();
                }
                continue;
            }
            for (gradient, tail) in results.chunks_mut(x.columns()).zip(&tails) {
                basis.scaling().pull_back(gradient);
                basis
                    .tail
                    .for_each_derivative(x, row, |term, j, part| gradient[j] += tail[term] * part);
            }
        }
        Ok(results)
    }
}

/// For each of the `probes`, the largest size of a basis function there, or of each of its
/// derivatives. The centers are those among the probes, and the next nearest.
fn term_sizes(basis: &Basis, probes: &Matrix, order: Order) -> Matrix {
    let points = basis.scaling().apply(probes.view());
    let centers = points.view().row_range(0..probes.rows() - PROBES).to_matrix();
    let values = basis.radial().matrix(&points, &centers);
    let (min, max) = Profile::ranges(points.view(), None);
    let extent = min.iter().zip(&max).map(|(min, max)| max - min).fold(f64::MIN_POSITIVE, f64::max);
    // Boxes are about this much smaller than the whole, and a series on them that much steeper.
    let steepness = (basis.centers().rows() as f64).powf(1.0 / probes.columns() as f64) / extent;
    Matrix::from_fn(probes.rows(), order.width(probes.columns()), |probe, axis| {
        let size = vector::max_abs(values.row(probe)).max(basis.kernel.value(0.0).abs());
        if order == Order::Value { size } else { size * steepness * basis.scaling().factor[axis] }
    })
}
