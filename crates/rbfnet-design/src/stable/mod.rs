//! A well-conditioned basis with the span of flat Gaussians (Fornberg and Piret, 2007).
//!
//! Flat Gaussians are equal to rounding, so no solver can tell them apart. But each is a series whose terms
//! fall at a known rate, and elimination can cancel the leading terms exactly, before their sizes are
//! applied. That leaves functions with the same span, each led by a term of its own. Making those
//! orthonormal on the rows then leaves any solver an easy problem.
//!
//! A tail is a series in the same terms, and is cancelled in the same way. Its terms fall half as
//! fast, so with a tail the elimination runs twice, each time with half of the depths.

mod elimination;
mod expansion;
mod rows;
mod series;

use elimination::eliminate;
use expansion::{Expansion, part_in_polynomial};
use rbfnet_core::{
    Distance, Error, Matrix, MatrixView, Profile, Result, RowSource, Scaling, named_options, text,
    vector,
};
use rbfnet_kernels::{Gaussian, Kernel};
use rbfnet_solvers::{Algebra, Form, Summary, Triangle};
pub use rows::Combined;
pub use series::Series;

use crate::{Basis, DesignRows};

/// A term this much deeper than every leading one is below 1e-17 of them.
const NEGLIGIBLE_DEPTH: f64 = 39.2;
/// The leading terms may turn out this many degrees higher than expected, without another attempt.
const SPARE_DEGREES: f64 = 2.0;
/// The most terms times centers squared, which is a few seconds of elimination.
const MOST_WORK: usize = 10_000_000_000;
/// The most terms times coordinates, which is the work of predicting one row.
const MOST_FACTORS: usize = 1 << 19;
/// Matrices of terms by centers that are held at once.
const COPIES: f64 = 4.0;
/// Above this condition of the new functions at the rows, rounding could leave fewer than three digits of a fit.
const WORST_CONDITION: f64 = 4e12;

named_options! {
    /// The functions in which a sum of Gaussians is solved for and stored. Both kinds have the same span.
    BasisKind, "basis" {
        /// `Stable` for an interpolant that the kernel basis would miss, unless a solver is named, and otherwise
        /// `Kernel`.
        Auto = "auto",
        /// One kernel for each center.
        Kernel = "kernel",
        /// Combinations of the Gaussians that stay independent at any width. It needs one width for all centers
        /// and no ridge, and reaches a few hundred centers.
        Stable = "stable",
    }
}

/// Functions with the span of a basis of Gaussians.
#[doc(hidden)]
#[derive(Debug, Clone)]
pub struct StableBasis {
    /// The same centers and tail, with a series in place of the kernels.
    pub basis: Basis,
    /// A column for each function, and a row for each column of the design matrix of `basis`.
    pub combinations: Matrix,
    /// That of the functions before they were made orthonormal.
    pub condition: f64,
}

impl StableBasis {
    /// The zeros of the Hermite polynomials that lead then spread over about the box of the points, which keeps
    /// them most nearly independent there.
    pub const STRETCH: f64 = 0.9;
    /// It gives the same span with other rounding errors, so that two fits agree only as far as they are right.
    pub const OTHER_STRETCH: f64 = 0.87;

    /// The functions are orthonormal on the `rows`. For an `interpolant`, which has a center on each, they
    /// span only the sums whose weights are orthogonal to the tail.
    pub fn new(
        gaussians: &Basis,
        rows: MatrixView,
        interpolant: bool,
        stretch: f64,
        algebra: &Algebra,
    ) -> Result<Self> {
        Self::check(gaussians)?;
        let (basis, parts) = expand(gaussians, rows, interpolant, stretch, algebra)?;
        // The tail goes first, so that it is a part of the basis as it is.
        let (terms, tail) = (parts.rows(), basis.tail.len());
        let mut functions = Matrix::zeros(terms + tail, tail + parts.columns());
        functions.block_mut(0..terms, tail..tail + parts.columns()).copy_from(parts.view());
        (0..tail).for_each(|term| functions[(terms + term, term)] = 1.0);
        drop(parts);
        Self::orthonormal(basis, functions, rows, algebra)
    }

    /// Fails if `basis` is not of Gaussians that have one series.
    fn check(basis: &Basis) -> Result<()> {
        let low = basis.tail.powers();
        let has_divisors = |degrees: &Vec<usize>| {
            let lowered =
                |j| Vec::from_iter((0..degrees.len()).map(|i| degrees[i] - usize::from(i == j)));
            (0..degrees.len()).all(|j| degrees[j] == 0 || low.contains(&lowered(j)))
        };
        let need = if !is_gaussian(&*basis.kernel) || basis.distance() != Distance::Euclidean {
            "the Gaussian kernel"
        } else if basis.shared_epsilon().is_none() {
            "one width for all centers"
        } else if basis.normalized {
            "a network that is not normalized"
        } else if basis.scaling().mixing.is_some() {
            "a scale for each feature, not a full metric"
        } else if !low.iter().all(has_divisors) {
            "a lower tail, since the rows do not determine this one"
        } else {
            return Ok(());
        };
        Err(Error::invalid("basis", format!("stable needs {need}")))
    }

    fn orthonormal(
        basis: Basis,
        functions: Matrix,
        features: MatrixView,
        algebra: &Algebra,
    ) -> Result<Self> {
        let targets = Matrix::zeros(features.rows(), 0);
        let design = DesignRows {
            basis: &basis,
            features,
            targets: targets.view(),
            offsets: &[],
            weights: None,
        };
        let rows = Combined { rows: &design as &dyn RowSource, combinations: &functions, algebra };
        let mut summary = Summary::of(&rows, Form::Triangular, algebra)?;
        let factors = Vec::from_iter(summary.column_lengths().into_iter().map(f64::recip));
        summary.matrix.scale_columns(&factors);
        let triangle = Triangle::upper(summary.matrix.view());
        let condition = triangle.condition(algebra);
        if !(summary.matrix.is_finite() && condition <= WORST_CONDITION) {
            return Err(beyond_reach(&format!(
                "even its functions have condition {} at these rows; use fewer centers, or rows that \
                 are denser toward the edges",
                text::condition(condition)
            )));
        }
        let mut inverse = triangle.inverse(algebra);
        inverse.scale_rows(&factors);
        let combinations = algebra.product(functions.view(), inverse.view());
        Ok(Self { basis, combinations, condition })
    }
}

/// Whether `kernel` is `exp(-s²)`, under whatever name.
#[doc(hidden)]
pub fn is_gaussian(kernel: &dyn Kernel) -> bool {
    let distances = (1..=12).map(|step| f64::from(step) / 2.0);
    distances.into_iter().all(|s| (kernel.value(s) / Gaussian.value(s) - 1.0).abs() < 1e-12)
}

fn beyond_reach(reason: &str) -> Error {
    Error::invalid("basis", format!("stable does not reach this far: {reason}"))
}

/// The basis with a series that is long enough, and the new functions in its terms.
///
/// Scattered centers are told apart by the shallowest terms, one for each. Centers on a grid or a curve need
/// deeper ones, which shows only in the elimination. It is then tried again with a longer series.
fn expand(
    gaussians: &Basis,
    rows: MatrixView,
    interpolant: bool,
    stretch: f64,
    algebra: &Algebra,
) -> Result<(Basis, Matrix)> {
    let (centers, coordinates) = (gaussians.centers().rows(), rows.columns());
    let most = (MOST_WORK / centers / centers).min(MOST_FACTORS / coordinates);
    let too_long = || {
        beyond_reach(&format!(
            "{} in {} need more than {most} terms at this width; use fewer centers, a wider kernel, \
             or the kernel basis",
            text::count(centers, "center"),
            text::count(coordinates, "column")
        ))
    };
    let too_narrow = || {
        beyond_reach(
            "the kernel is too narrow for a series; give a wider one, or use the kernel basis",
        )
    };
    let low = gaussians.tail.powers();
    let negligible = if low.is_empty() { NEGLIGIBLE_DEPTH } else { 2.0 * NEGLIGIBLE_DEPTH };
    let (unit, epsilons) = unit_box(gaussians, rows);

    let mut leading = centers + if interpolant { 0 } else { low.len() };
    while leading < most {
        let mut expansion = Expansion::new(&unit, &epsilons, &vec![0; coordinates], stretch);
        // The expansion that suits some degrees decides which degrees lead. That settles at once.
        for _ in 0..2 {
            let mut highest = vec![0; coordinates];
            for degrees in expansion.ok_or_else(too_narrow)?.terms().take(leading) {
                highest.iter_mut().zip(degrees).for_each(|(highest, n)| *highest = n.max(*highest));
            }
            expansion = Expansion::new(&unit, &epsilons, &highest, stretch);
        }
        let expansion = expansion.ok_or_else(too_narrow)?;
        let expected = expansion.terms().nth(leading - 1).map_or(0.0, |it| expansion.depth(&it));
        let deepest = expected + SPARE_DEGREES * vector::smallest(&expansion.steps).1;
        let terms = expansion.terms().take_while(|it| expansion.depth(it) <= deepest + negligible);
        let terms = low.iter().cloned().chain(terms.filter(|degrees| !low.contains(degrees)));
        let terms = Vec::from_iter(terms.take(most + 1));
        if terms.len() > most {
            break;
        }
        let floats = COPIES * (terms.len() * (centers + low.len())) as f64;
        Error::check_memory(
            || format!("a stable basis of {} terms", terms.len()),
            floats,
            algebra.memory,
        )?;

        let depths = Vec::from_iter(terms.iter().map(|degrees| expansion.depth(degrees)));
        let mut basis = gaussians.clone();
        basis.series = Some(expansion.series(terms));
        leading = match cancel(&basis, &depths, interpolant, algebra)? {
            Some((parts, reached)) if reached <= deepest => return Ok((basis, parts)),
            Some((_, reached)) => {
                depths.iter().filter(|&&it| it <= reached).count().max(leading + 1)
            }
            None => 2 * leading,
        };
    }
    Err(too_long())
}

/// The map of the box around the centers and the `rows` onto `[-1, 1]`, and the Gaussian's epsilon along each
/// coordinate after it. A coordinate that never changes gets the box's longest side.
fn unit_box(gaussians: &Basis, rows: MatrixView) -> (Scaling, Vec<f64>) {
    let ends = |points: MatrixView| <[_; 2]>::from(Profile::ranges(points, None));
    let ([low, high], [min, max]) = (ends(gaussians.centers().view()), ends(rows));
    let coordinates = 0..rows.columns();
    let min = Vec::from_iter(coordinates.clone().map(|j| min[j].min(low[j])));
    let max = Vec::from_iter(coordinates.clone().map(|j| max[j].max(high[j])));
    let mut unit = Scaling::onto_unit_box(&min, &max);
    let epsilon = |j: usize| gaussians.epsilon()[0] * gaussians.scaling().factor[j];
    let sides = coordinates.clone().map(|j| epsilon(j) * (max[j] - min[j]) / 2.0);
    let longest = sides.fold(0.0, f64::max);
    for j in coordinates.clone().filter(|&j| min[j] == max[j]) {
        unit.factor[j] = Some(epsilon(j) / longest).filter(|it| it.is_normal()).unwrap_or(1.0);
    }
    let epsilons = coordinates.map(|j| epsilon(j) / unit.factor[j]).collect();
    (unit, epsilons)
}

/// The new functions as a column each, and the depth of the deepest term that leads one. The series of `basis`
/// starts with the degrees of its tail. `None` if its terms are too few.
fn cancel(
    basis: &Basis,
    depths: &[f64],
    interpolant: bool,
    algebra: &Algebra,
) -> Result<Option<(Matrix, f64)>> {
    let (terms, tail, centers) = (depths.len(), basis.tail.len(), basis.centers());
    let deepest = |leaders: &[usize]| leaders.iter().map(|&term| depths[term]).fold(0.0, f64::max);
    let mut parts = basis.activations(centers.view()).transposed();
    if tail == 0 {
        let leaders = eliminate(&mut parts, depths, 0, &algebra.monitor)?;
        return Ok(leaders.map(|leaders| (parts, deepest(&leaders))));
    }

    // With the tail's values as the first pivots, the other functions have weights orthogonal to it.
    let fixed = if interpolant { tail } else { 0 };
    let values = basis.tail.matrix(centers.view());
    parts.block_mut(0..fixed, 0..centers.rows()).copy_from(values.view().t().row_range(0..fixed));
    let halves = Vec::from_iter(depths.iter().map(|depth| depth / 2.0));
    let Some(first) = eliminate(&mut parts, &halves, fixed, &algebra.monitor)? else {
        return Ok(None);
    };
    let mut parts = parts.into_block(0..terms, fixed..centers.rows());

    let degrees = basis.series.as_ref().map_or(&[][..], Series::degrees);
    let polynomials =
        Matrix::from_fn(tail, terms, |low, term| part_in_polynomial(&degrees[term], &degrees[low]));
    // That orthogonality gives the factors of the terms that the tail's values replaced.
    for low in (0..fixed).rev() {
        let mut factors = algebra.product(polynomials.block(low..low + 1, 0..terms), parts.view());
        factors.scale(-1.0);
        parts.row_mut(low).copy_from_slice(factors.as_slice());
    }
    for low in 0..tail {
        let factors = parts.block(low..low + 1, 0..parts.columns()).to_matrix();
        let polynomial = polynomials.block(low..low + 1, 0..terms).t();
        algebra.multiply_add(parts.view_mut(), -1.0, polynomial, factors.view());
    }
    let second = eliminate(&mut parts, &halves, 0, &algebra.monitor)?;
    Ok(second.map(|second| (parts, deepest(&first[fixed..]).max(deepest(&second)))))
}
