//! The error bars of one component. `docs/explaining.md` gives both forms.

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rbfnet_backends::default_backend;
use rbfnet_core::{Error, Matrix, MatrixView, Monitor, PointSet, Result, vector};
use rbfnet_design::{Basis, Locator, SlopeRows};
use rbfnet_solvers::{Algebra, Projected, Square, Triangle};

use super::component::EXACT_CENTERS;

/// Rows whose design matrix is held at a time: at most this many, and fewer where they would take
/// more than this many flops between two looks at the monitor.
const BLOCK_ROWS: usize = 512;
const BLOCK_FLOPS: usize = 1 << 34;

/// The variance of a new observation of a target is `noise * (1 + leverage(x)) + signal * novelty(x)`.
#[derive(Debug, Clone)]
pub(crate) struct Uncertainty {
    /// The part that the component has in each output.
    pub shares: Vec<f64>,
    pub noise: Vec<f64>,
    pub signal: Vec<f64>,
    pub shape: Shape,
}

#[derive(Debug, Clone)]
pub(crate) enum Shape {
    /// For a center on every site, with a nugget for each function. The novelty is the kriging variance, which includes the
    /// leverage. Its factors are large, so they are made when first needed.
    Kriging { nuggets: Vec<f64>, factors: OnceLock<Arc<KrigingFactors>> },
    /// For least squares. The leverage is `|root' a(x)|²`. It fades with the activations, so past
    /// the training rows' `reach` from their centers a novelty rises to 1 over the length `fade`.
    Linear { root: Matrix, reach: f64, fade: f64 },
}

#[derive(Debug)]
pub(crate) enum KrigingFactors {
    /// The Cholesky factor of the definite block of the projected kernel matrix, and the rest of it.
    Exact(Matrix, Projected),
    /// The sites are too many for that, so each row's nearest ones stand in for all.
    Local(Locator),
}

impl Uncertainty {
    /// Those of the function, without the noise, times the shares.
    pub fn variances(&self, basis: &Basis, rows: MatrixView, monitor: &Monitor) -> Result<Matrix> {
        let algebra = Algebra { monitor: monitor.silent(), ..Algebra::new(default_backend()?) };
        let height = match self.is_local(basis) {
            true => BLOCK_ROWS,
            false => (BLOCK_FLOPS / basis.columns().pow(2)).clamp(1, BLOCK_ROWS),
        };
        let mut variances = Matrix::zeros(rows.rows(), self.noise.len());
        for (range, mut band) in variances.view_mut().into_bands(height) {
            monitor.check()?;
            let parts = self.shape.leverage_and_novelty(basis, rows.row_range(range), &algebra)?;
            for (row, (leverage, novelty)) in parts.into_iter().enumerate() {
                for (j, variance) in band.row_mut(row).iter_mut().enumerate() {
                    *variance =
                        self.shares[j] * (self.noise[j] * leverage + self.signal[j] * novelty);
                }
            }
        }
        Ok(variances)
    }

    /// Adds the same between all `rows` to the covariance of each target.
    pub fn add_covariances(
        &self,
        basis: &Basis,
        rows: MatrixView,
        all: &mut [Matrix],
        monitor: &Monitor,
    ) -> Result<()> {
        let algebra = Algebra { monitor: monitor.silent(), ..Algebra::new(default_backend()?) };
        let (leverages, novelties) = self.shape.between(basis, rows, &algebra)?;
        for (j, covariance) in all.iter_mut().enumerate() {
            leverages
                .iter()
                .for_each(|it| covariance.add_scaled(self.shares[j] * self.noise[j], it));
            covariance.add_scaled(self.shares[j] * self.signal[j], &novelties);
        }
        Ok(())
    }

    /// Its part in the variance of a `target` at a left-out site, which has this kriging variance or leverage.
    pub fn left_out_variance(&self, target: usize, variance: f64) -> f64 {
        let factor =
            if let Shape::Kriging { .. } = self.shape { &self.signal } else { &self.noise };
        self.shares[target] * (self.noise[target] + factor[target] * variance)
    }

    /// Whether the cost of a row does not depend on the number of centers.
    fn is_local(&self, basis: &Basis) -> bool {
        matches!(self.shape, Shape::Kriging { .. }) && basis.centers().rows() > EXACT_CENTERS
    }
}

impl Shape {
    fn leverage_and_novelty(
        &self,
        basis: &Basis,
        rows: MatrixView,
        algebra: &Algebra,
    ) -> Result<Vec<(f64, f64)>> {
        match self {
            Self::Linear { root, reach, fade } => {
                let whitened = algebra.product(basis.matrix(rows).view(), root.view());
                let parts =
                    whitened.iter_rows().zip(basis.nearest(rows)).map(|(row, (_, square))| {
                        let beyond = (square.sqrt() - reach).max(0.0) / fade;
                        (vector::dot(row, row), -(-beyond * beyond).exp_m1())
                    });
                Ok(parts.collect())
            }
            Self::Kriging { nuggets, factors } => {
                let variances = match kriging_factors(factors, basis, nuggets, algebra)? {
                    KrigingFactors::Exact(lower, projected) => {
                        Kriged::new(basis, rows, lower, projected, algebra).variances(basis)
                    }
                    KrigingFactors::Local(locator) => {
                        local_variances(basis, rows, locator, nuggets)
                    }
                };
                Ok(variances.into_iter().map(|variance| (0.0, variance)).collect())
            }
        }
    }

    /// The leverages, if it has any, and the novelties between all `rows`.
    fn between(
        &self,
        basis: &Basis,
        rows: MatrixView,
        algebra: &Algebra,
    ) -> Result<(Option<Matrix>, Matrix)> {
        match self {
            Self::Linear { root, fade, .. } => {
                let whitened = algebra.product(basis.matrix(rows).view(), root.view());
                let own = self.leverage_and_novelty(basis, rows, algebra)?;
                let points = basis.scaling().apply(rows);
                let novelties = PointSet::new(&points).map_distances(&points, |a, squares| {
                    let shared = |b: usize| {
                        (own[a].1 * own[b].1).sqrt() * (-squares[b] / (fade * fade)).exp()
                    };
                    Vec::from_iter((0..squares.len()).map(shared))
                });
                Ok((Some(algebra.outer(whitened.view())), Matrix::from_rows(&novelties)?))
            }
            Self::Kriging { nuggets, factors } => {
                match kriging_factors(factors, basis, nuggets, algebra)? {
                    KrigingFactors::Exact(lower, projected) => {
                        let at_rows = basis.with_centers(
                            rows.to_matrix(),
                            vec![basis.epsilon()[0]; rows.rows()],
                        )?;
                        let kriged = Kriged::new(basis, rows, lower, projected, algebra);
                        Ok((None, kriged.covariances(at_rows.activations(rows), algebra)))
                    }
                    KrigingFactors::Local(_) => {
                        let reason = format!(
                            "a covariance takes a model of at most {EXACT_CENTERS} centers"
                        );
                        Err(Error::invalid("request", reason))
                    }
                }
            }
        }
    }
}

/// Those in the `slot`, which are made on first use.
fn kriging_factors<'a>(
    slot: &'a OnceLock<Arc<KrigingFactors>>,
    basis: &Basis,
    nuggets: &[f64],
    algebra: &Algebra,
) -> Result<&'a KrigingFactors> {
    if let Some(factors) = slot.get() {
        return Ok(factors);
    }
    let made = Arc::new(factorize(basis, nuggets, algebra)?);
    Ok(slot.get_or_init(|| made))
}

fn factorize(basis: &Basis, nuggets: &[f64], algebra: &Algebra) -> Result<KrigingFactors> {
    if basis.centers().rows() > EXACT_CENTERS {
        return Ok(KrigingFactors::Local(Locator::of_centers(basis)));
    }
    let source = SlopeRows::of_basis(basis);
    let (mut matrix, _, projected) =
        Square { source: &source, tail: basis.tail.len(), nuggets, definite: true, algebra }
            .project()?;
    // The balanced matrix had entries up to 1, so this outweighs its rounding errors.
    let jitter = 4.0 * f64::EPSILON * basis.functions() as f64;
    matrix.add_to_diagonal(|_| jitter);
    Ok(KrigingFactors::Exact(algebra.cholesky(matrix)?, projected))
}

fn local_variances(
    basis: &Basis,
    rows: MatrixView,
    locator: &Locator,
    nuggets: &[f64],
) -> Vec<f64> {
    let points = basis.scaling().apply(rows);
    let variance = |row: usize| {
        let neighborhood = locator.around(points.row(row), locator.enough(), |_| true);
        neighborhood.kriging(&basis.radial(), |site| nuggets[site]).variance
    };
    (0..rows.rows()).into_par_iter().map(variance).collect()
}

/// The parts of `phi(0) - 2 a'k1 + a'M11 a - |L^-1 (k2 - M21 a)|²`, where `a` are the coordinates that reproduce
/// the tail, and the indices 1 and 2 are the span of the tail and its complement. Each has a column for each row.
struct Kriged {
    a: Matrix,
    /// `M11 a - 2 k1`.
    pull: Matrix,
    explained: Matrix,
}

impl Kriged {
    fn new(
        basis: &Basis,
        rows: MatrixView,
        lower: &Matrix,
        projected: &Projected,
        algebra: &Algebra,
    ) -> Self {
        let design = basis.matrix(rows);
        let (sites, fixed, queries) = (basis.functions(), projected.tail.rank(), 0..design.rows());
        let (within, mut free) =
            projected.split(design.block(queries.clone(), 0..sites).t().to_matrix());
        let terms = design
            .block(queries.clone(), sites..design.columns())
            .t()
            .select_rows(projected.tail.order());
        let a = Triangle::upper(projected.tail.triangle().view()).t().solve(algebra, terms);

        let mut pull = algebra.product(projected.border.block(0..fixed, 0..fixed), a.view());
        pull.add_scaled(-2.0, &within);
        algebra.multiply_add(
            free.view_mut(),
            -1.0,
            projected.border.block(0..fixed, fixed..sites).t(),
            a.view(),
        );
        Self { explained: Triangle::lower(lower.view()).solve(algebra, free), a, pull }
    }

    fn variances(&self, basis: &Basis) -> Vec<f64> {
        let Self { a, pull, explained } = self;
        let variance = |(query, explained): (usize, f64)| {
            let of_tail: f64 = (0..a.rows()).map(|i| a[(i, query)] * pull[(i, query)]).sum();
            (basis.kernel.value(0.0) + of_tail - explained).max(0.0)
        };
        explained.column_squares().into_iter().enumerate().map(variance).collect()
    }

    /// From the kernel `matrix` of the rows.
    fn covariances(&self, mut matrix: Matrix, algebra: &Algebra) -> Matrix {
        let Self { a, pull, explained } = self;
        for (factor, left, right) in [(0.5, a, pull), (0.5, pull, a), (-1.0, explained, explained)]
        {
            algebra.multiply_add(matrix.view_mut(), factor, left.view().t(), right.view());
        }
        matrix.mirror_lower();
        (0..matrix.rows()).for_each(|i| matrix[(i, i)] = matrix[(i, i)].max(0.0));
        matrix
    }
}
