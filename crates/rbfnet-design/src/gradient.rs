//! Derivatives of a network's outputs by its inputs.

use rbfnet_core::{Matrix, MatrixView, vector};

use crate::{Basis, Series};

impl Basis {
    /// The gradient of [`evaluate`](Self::evaluate) in the data's units. Each row holds the first
    /// output's derivative by every feature, then the second's, and so on.
    pub fn gradient(&self, x: MatrixView, coefficients: &Matrix) -> Matrix {
        let mut gradients = match &self.series {
            Some(series) => self.gradient_of_series(series, x, coefficients),
            None => self.gradient_of_kernels(x, coefficients),
        };
        if !self.slopes.is_empty() {
            self.add_gradient_of_slopes(x, coefficients, &mut gradients);
        }
        for row in 0..x.rows() {
            let outputs = gradients.row_mut(row).chunks_exact_mut(x.columns());
            for (gradient, coefficients) in outputs.zip(coefficients.iter_rows()) {
                let tail = &coefficients[self.functions()..];
                self.tail
                    .for_each_derivative(x, row, |term, j, part| gradient[j] += tail[term] * part);
            }
        }
        gradients
    }

    fn gradient_of_series(&self, series: &Series, x: MatrixView, coefficients: &Matrix) -> Matrix {
        let mut gradients = Matrix::zeros(x.rows(), coefficients.rows() * x.columns());
        self.for_each_band(gradients.view_mut(), |rows, mut band| {
            let (mut factors, mut terms) = (vec![0.0; series.room()], vec![0.0; self.functions()]);
            for (row, j) in rows.clone().flat_map(|row| (0..x.columns()).map(move |j| (row, j))) {
                series.derivatives(x, row, &[j], &mut factors, &mut terms);
                let outputs = band.row_mut(row - rows.start).chunks_exact_mut(x.columns());
                for (gradient, coefficients) in outputs.zip(coefficients.iter_rows()) {
                    gradient[j] = vector::dot(&coefficients[..terms.len()], &terms);
                }
            }
        });
        gradients
    }

    fn gradient_of_kernels(&self, x: MatrixView, coefficients: &Matrix) -> Matrix {
        let (features, count) = (x.columns(), self.centers().rows());
        let centers = self.scaled_centers.transposed();
        let mut gradients = Matrix::zeros(x.rows(), coefficients.rows() * features);
        self.for_each_band(gradients.view_mut(), |rows, mut band| {
            let mut point = vec![0.0; features];
            let [mut squares, mut slopes, mut shares, mut pulls] =
                [(); 4].map(|()| vec![0.0; count]);
            for row in rows.clone() {
                self.scaling().apply_into(x.row_range(row..row + 1), &mut point);
                self.scaled_squares(&point, &mut squares);
                slopes.copy_from_slice(&squares);
                self.radial_slopes(&point, &mut slopes, &mut shares);
                squares.iter_mut().zip(self.epsilon()).for_each(|(square, e)| *square /= e * e);
                let outputs = band.row_mut(row - rows.start).chunks_exact_mut(features);
                for (gradient, coefficients) in outputs.zip(coefficients.iter_rows()) {
                    let weights = &coefficients[..count];
                    // Normalized, one share grows at the others' cost: only the difference between
                    // its weight and the weighted mean counts.
                    let mean = if self.normalized { vector::dot(weights, &shares) } else { 0.0 };
                    for ((pull, weight), slope) in pulls.iter_mut().zip(weights).zip(&slopes) {
                        *pull = (weight - mean) * slope;
                    }
                    for (j, derivative) in gradient.iter_mut().enumerate() {
                        *derivative =
                            self.distance().pull(point[j], centers.row(j), &pulls, &squares);
                    }
                    self.scaling().pull_back(gradient);
                }
            }
        });
        gradients
    }

    /// Replaces each center's `s²` in `slopes` with `epsilon² phi'(s) / s`. If normalized, that is divided
    /// by the sum of the activations, whose `shares` are filled too.
    fn radial_slopes(&self, point: &[f64], slopes: &mut [f64], shares: &mut [f64]) {
        if self.normalized {
            shares.copy_from_slice(slopes);
            self.kernel.values(shares);
            let varies = self.normalize(point, shares);
            for (slope, &share) in slopes.iter_mut().zip(&*shares) {
                let s = slope.sqrt();
                let active = varies && share > 0.0 && s > 0.0;
                *slope = if active { share * self.kernel.log_derivative(s) / s } else { 0.0 };
            }
        } else {
            self.kernel.slopes(slopes);
        }
        slopes.iter_mut().zip(self.epsilon()).for_each(|(slope, e)| *slope *= e * e);
    }
}
