//! Derivatives along directions: as rows of the design matrix, and as functions of a basis.
//!
//! With `z = epsilon S (x - c)` and the step `v = epsilon S d` of a direction `d`, the derivative of a center's
//! function as the center moves is `-f1 z'v`, in the terms of [`Derivatives`]. A basis with one of those for each
//! observed derivative makes the system of values and derivatives symmetric and definite (Hermite's form; Wu, 1992).

use std::ops::Range;

use rbfnet_core::{Distance, Error, Matrix, MatrixView, MatrixViewMut, Result, RowSource, vector};
use rbfnet_kernels::Derivatives;

use crate::{Basis, DesignRows, Polynomials};

/// Derivatives at some points, each along a direction.
#[derive(Debug, Clone, Default)]
pub struct Slopes {
    /// The point of each, in rising order.
    pub points: Vec<usize>,
    /// A row for each, in the points' coordinates.
    pub directions: Matrix,
}

impl Slopes {
    pub fn len(&self) -> usize {
        self.points.len()
    }

    pub fn is_empty(&self) -> bool {
        self.points.is_empty()
    }

    /// The places of those at one `point`.
    pub fn at(&self, point: usize) -> Range<usize> {
        self.points.partition_point(|&it| it < point)
            ..self.points.partition_point(|&it| it <= point)
    }
}

impl Basis {
    /// Adds a function for each of the `slopes`, which lie at the centers.
    pub fn with_slopes(mut self, slopes: Slopes) -> Result<Self> {
        let is_sound = slopes.points.is_sorted()
            && slopes.points.last().is_none_or(|&last| last < self.centers().rows())
            && self.shared_epsilon().is_some()
            && self.distance() == Distance::Euclidean
            && !self.normalized
            && self.series.is_none();
        if !is_sound {
            let reason =
                "they need their centers in order, and a plain sum of kernels of one width";
            return Err(Error::invalid("slopes", reason));
        }
        Error::check_shape("directions", slopes.len(), slopes.directions.rows())?;
        self.steps = self.steps_of(&slopes.directions);
        self.slopes = slopes;
        Ok(self)
    }

    /// The step `v` of each of the `directions`, at the first center's width.
    pub fn steps_of(&self, directions: &Matrix) -> Matrix {
        let mut steps = directions.clone();
        (0..steps.rows()).for_each(|row| self.scaling().push_forward(steps.row_mut(row)));
        steps.scale(self.epsilon()[0]);
        steps
    }

    /// Fills `out` with the activations at a scaled `point`, of a basis with slopes. `room` has one for each center.
    pub(crate) fn activate_with_slopes(&self, point: &[f64], room: &mut [f64], out: &mut [f64]) {
        let (values, slopes) = out.split_at_mut(room.len());
        self.scaled_squares(point, values);
        room.copy_from_slice(values);
        self.kernel.values(values);
        self.kernel.slopes(room);
        for ((out, &k), step) in
            slopes.iter_mut().zip(&self.slopes.points).zip(self.steps.iter_rows())
        {
            let terms = point.iter().zip(self.scaled_centers.row(k)).zip(step);
            *out = -room[k] * self.epsilon()[k] * terms.map(|((x, c), v)| (x - c) * v).sum::<f64>();
        }
    }

    /// A row for each center, with the sum of its slopes' steps, each times its weight among the `coefficients`.
    pub(crate) fn pulls(&self, coefficients: &[f64]) -> Matrix {
        let mut pulls = Matrix::zeros(self.centers().rows(), self.centers().columns());
        for (m, &k) in self.slopes.points.iter().enumerate() {
            vector::add_scaled(
                pulls.row_mut(k),
                coefficients[self.centers().rows() + m],
                self.steps.row(m),
            );
        }
        pulls
    }

    /// Adds the slopes' part to the `gradients` at `x`, which are laid out as by [`gradient`](Self::gradient).
    pub(crate) fn add_gradient_of_slopes(
        &self,
        x: MatrixView,
        coefficients: &Matrix,
        gradients: &mut Matrix,
    ) {
        let derivatives = Derivatives::of(&*self.kernel);
        let pulls = Vec::from_iter(coefficients.iter_rows().map(|own| self.pulls(own)));
        self.for_each_band(gradients.view_mut(), |rows, mut band| {
            for row in rows.clone() {
                let (offsets, factors) = self.around(x, row, &derivatives);
                for (gradient, pulls) in
                    band.row_mut(row - rows.start).chunks_exact_mut(x.columns()).zip(&pulls)
                {
                    let mut sum = vec![0.0; x.columns()];
                    for ((z, pull), [_, f1, f2, _]) in
                        offsets.iter_rows().zip(pulls.iter_rows()).zip(&factors)
                    {
                        vector::add_scaled(&mut sum, *f1, pull);
                        vector::add_scaled(&mut sum, f2 * vector::dot(z, pull), z);
                    }
                    self.scaling().pull_back(&mut sum);
                    vector::add_scaled(gradient, -self.epsilon()[0], &sum);
                }
            }
        });
    }

    /// The `z` of each center from one row of `x`, and the kernel's factors there.
    pub fn around(
        &self,
        x: MatrixView,
        row: usize,
        derivatives: &Derivatives,
    ) -> (Matrix, Vec<[f64; 4]>) {
        let offsets =
            self.offsets_from_centers(self.scaling().apply(x.row_range(row..row + 1)).as_slice());
        let factors = offsets.iter_rows().map(|z| derivatives.at(vector::dot(z, z))).collect();
        (offsets, factors)
    }

    /// Writes into `out` the rows of the design matrix for `slopes` at `x`, from the one at `start` on. All
    /// centers have one width.
    fn fill_slopes(&self, x: MatrixView, slopes: &Slopes, start: usize, out: MatrixViewMut) {
        let (derivatives, count) = (Derivatives::of(&*self.kernel), self.centers().rows());
        self.for_each_band(out, |rows, mut band| {
            let places = Vec::from_iter(start + rows.start..start + rows.end);
            for same in places.chunk_by(|&a, &b| slopes.points[a] == slopes.points[b]) {
                let (offsets, factors) = self.around(x, slopes.points[same[0]], &derivatives);
                let own = || self.slopes.points.iter().zip(self.steps.iter_rows());
                let reaches =
                    Vec::from_iter(own().map(|(&k, step)| vector::dot(offsets.row(k), step)));
                let steps = self.steps_of(&slopes.directions.select_rows(same));
                for (&place, u) in same.iter().zip(steps.iter_rows()) {
                    let (kernels, rest) = band.row_mut(place - places[0]).split_at_mut(count);
                    let (of_slopes, tail) = rest.split_at_mut(self.slopes.len());
                    vector::dots(offsets.as_slice(), u, kernels);
                    vector::dots(self.steps.as_slice(), u, of_slopes);
                    for ((entry, &k), reach) in
                        of_slopes.iter_mut().zip(&self.slopes.points).zip(&reaches)
                    {
                        *entry = -(factors[k][1] * *entry + factors[k][2] * kernels[k] * reach);
                    }
                    kernels
                        .iter_mut()
                        .zip(&factors)
                        .for_each(|(entry, factors)| *entry *= factors[1]);
                    self.tail.fill_slope(x, slopes, place, tail);
                }
            }
        });
    }
}

impl Polynomials {
    /// Fills `out` with the derivative of each term for the slope at one `place`.
    fn fill_slope(&self, x: MatrixView, slopes: &Slopes, place: usize, out: &mut [f64]) {
        out.fill(0.0);
        let direction = slopes.directions.row(place);
        self.for_each_derivative(x, slopes.points[place], |term, j, part| {
            out[term] += part * direction[j]
        });
    }
}

/// The rows of some `values`, and then those of derivatives at the same points.
#[derive(Clone, Copy)]
pub struct SlopeRows<'a> {
    pub values: DesignRows<'a>,
    pub slopes: &'a Slopes,
    /// For each slope, its target. There are none if the values have none, and the values have at most one.
    pub derivatives: &'a [f64],
    pub weights: Option<&'a [f64]>,
}

impl<'a> SlopeRows<'a> {
    /// A row for each function of a `basis`, with no targets: its kernel matrix, beside its tail.
    pub fn of_basis(basis: &'a Basis) -> Self {
        let features = basis.centers().view();
        let targets = features.block(0..features.rows(), 0..0);
        let values = DesignRows { basis, features, targets, offsets: &[], weights: None };
        Self { values, slopes: &basis.slopes, derivatives: &[], weights: None }
    }
}

impl RowSource for SlopeRows<'_> {
    fn rows(&self) -> usize {
        self.values.rows() + self.slopes.len()
    }

    fn columns(&self) -> usize {
        self.values.columns()
    }

    fn fill(&self, start: usize, out: MatrixViewMut) -> Result<()> {
        let DesignRows { basis, features, .. } = self.values;
        let values = self.values.rows().saturating_sub(start).min(out.rows());
        let (above, mut below) = out.split_rows(values);
        if values > 0 {
            self.values.fill(start, above)?;
        }
        if below.rows() == 0 {
            return Ok(());
        }
        let first = start + values - self.values.rows();
        basis.fill_slopes(features, self.slopes, first, below.column_range(0..basis.columns()));
        for (row, place) in (first..first + below.rows()).enumerate() {
            let entries = below.row_mut(row);
            entries[basis.columns()..]
                .iter_mut()
                .for_each(|target| *target = self.derivatives[place]);
            self.weights.inspect(|weights| vector::scale(entries, weights[place].sqrt()));
        }
        Ok(())
    }
}
