//! The functions that a network adds up.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use rbfnet_core::{
    Distance, Error, Matrix, MatrixView, MatrixViewMut, PointSet, Result, Scaling, vector,
};
use rbfnet_kernels::Kernel;

use crate::{BasisKind, Polynomials, Series, Slopes, Strip};

/// Activations that one thread takes at a time.
const TASK_ENTRIES: usize = 1 << 17;

/// One basis function for each center and for each slope, then the terms of the tail: the columns of the design
/// matrix. Inputs are in the data's own units.
#[derive(Debug, Clone)]
pub struct Basis {
    pub kernel: Arc<dyn Kernel>,
    pub tail: Polynomials,
    /// Whether the activations of a row are divided by their sum.
    pub normalized: bool,
    /// In the stable basis, the terms that take the place of the centers' own functions.
    pub series: Option<Series>,
    /// The derivatives of the centers' functions that are functions of the basis too.
    pub(crate) slopes: Slopes,
    /// Their directions, scaled and times epsilon.
    pub(crate) steps: Matrix,
    distance: Distance,
    scaling: Scaling,
    centers: Matrix,
    epsilon: Vec<f64>,
    pub(crate) scaled_centers: Matrix,
    /// The scaled centers again, with their squared epsilons.
    pub(crate) packed: PointSet,
}

impl Basis {
    /// A basis with no tail, and an epsilon for each center.
    pub fn new(
        kernel: Arc<dyn Kernel>,
        scaling: Scaling,
        centers: Matrix,
        epsilon: Vec<f64>,
    ) -> Result<Self> {
        let features = scaling.factor.len();
        if centers.rows() == 0 || features == 0 {
            return Err(Error::Empty { what: "centers" });
        }
        Error::check_shape("coordinates of a center", features, centers.columns())?;
        Error::check_shape("widths", centers.rows(), epsilon.len())?;
        centers.view().check_finite("centers")?;
        if let Some(bad) = epsilon.iter().find(|&&e| !(e > 0.0 && (e * e).is_normal())) {
            let reason = format!("epsilon is {bad:e}, but must lie between 1e-153 and 1e154");
            return Err(Error::invalid("width", reason));
        }
        let scaled_centers = scaling.apply(centers.view());
        let squares = Vec::from_iter(epsilon.iter().map(|epsilon| epsilon * epsilon));
        Ok(Self {
            kernel,
            tail: Polynomials::none(features),
            normalized: false,
            series: None,
            slopes: Slopes::default(),
            steps: Matrix::zeros(0, features),
            distance: Distance::Euclidean,
            packed: PointSet::new(&scaled_centers).with_factors(&squares),
            scaled_centers,
            scaling,
            centers,
            epsilon,
        })
    }

    /// The same basis with other widths.
    pub fn with_epsilon(&self, epsilon: Vec<f64>) -> Result<Self> {
        self.with_centers(self.centers.clone(), epsilon)
    }

    /// The same basis with other centers.
    pub fn with_centers(&self, centers: Matrix, epsilon: Vec<f64>) -> Result<Self> {
        let bare = Self::new(self.kernel.clone(), self.scaling.clone(), centers, epsilon)?;
        Ok(Self {
            tail: self.tail.clone(),
            normalized: self.normalized,
            ..bare.measuring(self.distance)
        })
    }

    /// The same with the centers' own functions alone, in place of any series or slopes.
    pub fn of_kernels(&self) -> Cow<'_, Self> {
        if self.is_of_kernels() {
            return Cow::Borrowed(self);
        }
        let steps = Matrix::zeros(0, self.centers.columns());
        Cow::Owned(Self { series: None, slopes: Slopes::default(), steps, ..self.clone() })
    }

    /// Whether its functions are those of the centers, and no others.
    pub fn is_of_kernels(&self) -> bool {
        self.series.is_none() && self.slopes.is_empty()
    }

    pub fn slopes(&self) -> &Slopes {
        &self.slopes
    }

    pub fn measuring(mut self, distance: Distance) -> Self {
        self.set_distance(distance);
        self
    }

    pub(crate) fn set_distance(&mut self, distance: Distance) {
        self.distance = distance;
        self.packed.distance = distance;
    }

    pub fn distance(&self) -> Distance {
        self.distance
    }

    pub fn scaling(&self) -> &Scaling {
        &self.scaling
    }

    pub fn centers(&self) -> &Matrix {
        &self.centers
    }

    pub fn epsilon(&self) -> &[f64] {
        &self.epsilon
    }

    /// The epsilon of all centers, if they have the same.
    pub fn shared_epsilon(&self) -> Option<f64> {
        self.epsilon.iter().all(|&epsilon| epsilon == self.epsilon[0]).then(|| self.epsilon[0])
    }

    pub fn kind(&self) -> BasisKind {
        if self.series.is_some() { BasisKind::Stable } else { BasisKind::Kernel }
    }

    /// The number of columns before those of the tail.
    pub fn functions(&self) -> usize {
        self.series
            .as_ref()
            .map_or(self.centers.rows() + self.slopes.len(), |series| series.degrees().len())
    }

    /// The number of columns of the design matrix.
    pub fn columns(&self) -> usize {
        self.functions() + self.tail.len()
    }

    /// What to take off targets with these `means` before solving: the means, if the tail has a
    /// constant to give them back. That keeps a large mean out of the rounding errors.
    pub fn offsets(&self, means: &[f64]) -> Vec<f64> {
        means.iter().map(|&mean| if self.tail.has_constant() { mean } else { 0.0 }).collect()
    }

    /// The coefficients, with a row for each output, of `weights` that were solved for the targets less
    /// these [`offsets`](Self::offsets).
    pub fn coefficients(&self, weights: &Matrix, offsets: &[f64]) -> Matrix {
        let mut coefficients = weights.transposed();
        for (output, offset) in offsets.iter().enumerate().filter(|_| self.tail.has_constant()) {
            coefficients[(output, self.functions())] += offset;
        }
        coefficients
    }

    /// The design matrix of `x`.
    pub fn matrix(&self, x: MatrixView) -> Matrix {
        let mut design = Matrix::zeros(x.rows(), self.columns());
        self.fill(x, design.view_mut());
        design
    }

    /// The columns of the design matrix before those of the tail.
    pub fn activations(&self, x: MatrixView) -> Matrix {
        let mut activations = Matrix::zeros(x.rows(), self.functions());
        self.for_each_strip(x, activations.view_mut(), |strip, x, out| strip.write(x, out));
        activations
    }

    /// Writes the design matrix of `x` into `out`.
    pub fn fill(&self, x: MatrixView, out: MatrixViewMut) {
        self.for_each_strip(x, out, |strip, x, mut out| {
            strip.write(x, out.reborrow());
            for row in 0..x.rows() {
                self.tail.evaluate(x, row, &mut out.row_mut(row)[self.functions()..]);
            }
        });
    }

    /// Writes the design matrix of `x` into `out`, column after column, with the bits that
    /// [`fill`](Self::fill) gives. The rows then share the SIMD vectors, and nothing is copied.
    pub(crate) fn fill_columns(&self, x: MatrixView, out: &mut [f64]) {
        if self.normalized || !self.is_of_kernels() {
            return MatrixViewMut::new(out, self.columns(), x.rows())
                .copy_from(self.matrix(x).view().t());
        }
        let (kernels, tail) = out.split_at_mut(self.centers.rows() * x.rows());
        let rows = PointSet::scaled(x, &self.scaling).measuring(self.distance);
        let at_once = rows.best_queries();
        let centers = self.scaled_centers.as_slice().par_chunks(at_once * x.columns());
        let strips =
            (centers, self.epsilon.par_chunks(at_once), kernels.par_chunks_mut(at_once * x.rows()));
        let strips = strips.into_par_iter().with_min_len(TASK_ENTRIES.div_ceil(at_once * x.rows()));
        strips.for_each(|(centers, epsilon, strip)| {
            rows.squared_distances(centers, strip);
            for (squares, epsilon) in strip.chunks_exact_mut(x.rows()).zip(epsilon) {
                vector::scale(squares, epsilon * epsilon);
            }
            self.kernel.values(strip);
        });
        self.tail.fill_columns(x, tail);
    }

    /// The design matrix of `x` times the coefficients, which have a row for each output. The
    /// matrix is never stored.
    pub fn evaluate(&self, x: MatrixView, coefficients: &Matrix) -> Matrix {
        let mut outputs = Matrix::zeros(x.rows(), coefficients.rows());
        self.for_each_strip(x, outputs.view_mut(), |strip, x, out| {
            strip.evaluate(x, coefficients, out);
        });
        outputs
    }

    /// For each row of `x`, the nearest center and the squared scaled distance to it.
    pub fn nearest(&self, x: MatrixView) -> Vec<(usize, f64)> {
        PointSet::scaled(x, &self.scaling).nearest(&self.scaled_centers)
    }

    /// Fills `out` with `s²` from each of the scaled `points` to each center.
    pub(crate) fn scaled_squares(&self, points: &[f64], out: &mut [f64]) {
        self.packed.squared_distances(points, out);
    }

    /// Shares the rows of `out` among the threads.
    pub(crate) fn for_each_band(
        &self,
        out: MatrixViewMut,
        work: impl Fn(Range<usize>, MatrixViewMut) + Sync,
    ) {
        let height = TASK_ENTRIES.div_ceil(self.functions()).next_multiple_of(Strip::height(self));
        if out.rows() <= height {
            return work(0..out.rows(), out);
        }
        out.into_bands(height).into_par_iter().for_each(|(rows, band)| work(rows, band));
    }

    /// Calls `visit(room, a strip's worth of rows of x, those rows of out)` in parallel.
    fn for_each_strip(
        &self,
        x: MatrixView,
        out: MatrixViewMut,
        visit: impl Fn(&mut Strip, MatrixView, MatrixViewMut) + Sync,
    ) {
        self.for_each_band(out, |rows, band| {
            let (x, height) = (x.row_range(rows), Strip::height(self));
            let mut strip = Strip::new(self, height.min(x.rows()));
            for (rows, out) in band.into_bands(height) {
                visit(&mut strip, x.row_range(rows), out);
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use rbfnet_core::Random;
    use rbfnet_kernels::Gaussian;

    use super::*;

    #[test]
    fn tiles_equal_the_formula_across_strip_and_task_edges() {
        let mut random = Random::new(3);
        for (rows, count) in [(1, 1), (700, 101), (40, 2500)] {
            let x = Matrix::from_fn(rows, 2, |_, _| random.normal());
            let centers = Matrix::from_fn(count, 2, |_, _| random.normal());
            let epsilon: Vec<f64> = (0..count).map(|_| 0.1 + random.uniform()).collect();
            let scaling = Scaling::diagonal(vec![0.5, -1.0], vec![2.0, 0.25]);
            let mut basis =
                Basis::new(Arc::new(Gaussian), scaling, centers.clone(), epsilon.clone()).unwrap();
            basis.tail = Polynomials::complete(Scaling::identity(2), 0);

            let mut error = Matrix::from_fn(rows, count + 1, |i, k| {
                if k == count {
                    return 1.0;
                }
                let along = |j| x[(i, j)] - centers[(k, j)];
                (-(epsilon[k] * (2.0 * along(0)).hypot(0.25 * along(1))).powi(2)).exp()
            });
            let ones = Matrix::from_fn(1, count + 1, |_, _| 1.0);
            for (sum, row) in
                basis.evaluate(x.view(), &ones).as_slice().iter().zip(error.iter_rows())
            {
                assert!((sum / row.iter().sum::<f64>() - 1.0).abs() < 1e-13);
            }
            error.add_scaled(-1.0, &basis.matrix(x.view()));
            assert!(error.max_abs() < 1e-14);
        }
    }
}
