//! Second derivatives of a network's outputs by its inputs.

use rbfnet_core::{Matrix, MatrixView, Result, vector};
use rbfnet_kernels::{Derivatives, check_smoothness};

use crate::{Basis, Series};

impl Basis {
    /// The Hessians of [`evaluate`](Self::evaluate) in the data's units. Each row holds the first output's,
    /// row after row, then the second's, and so on.
    pub fn hessian(&self, x: MatrixView, coefficients: &Matrix) -> Result<Matrix> {
        check_smoothness(&*self.kernel, 2, "a Hessian")?;
        let (derivatives, width) = (Derivatives::of(&*self.kernel), x.columns());
        let mut hessians = Matrix::zeros(x.rows(), coefficients.rows() * width * width);
        self.for_each_band(hessians.view_mut(), |rows, mut band| {
            for row in rows.clone() {
                let x = x.row_range(row..row + 1);
                let each = match &self.series {
                    Some(series) => self.hessians_of_series(series, x, coefficients),
                    None => self.hessians_of_kernels(&derivatives, x, coefficients),
                };
                let outputs = band.row_mut(row - rows.start).chunks_exact_mut(width * width);
                for ((out, mut hessian), own) in outputs.zip(each).zip(coefficients.iter_rows()) {
                    self.tail.add_hessian(x, &own[self.functions()..], &mut hessian);
                    out.copy_from_slice(hessian.as_slice());
                }
            }
        });
        Ok(hessians)
    }

    /// For each output, at the one row of `x`.
    fn hessians_of_series(
        &self,
        series: &Series,
        x: MatrixView,
        coefficients: &Matrix,
    ) -> Vec<Matrix> {
        let (mut factors, mut terms) = (vec![0.0; series.room()], vec![0.0; self.functions()]);
        let mut of_output = |own: &[f64]| {
            Matrix::from_fn(x.columns(), x.columns(), |a, b| {
                series.derivatives(x, 0, &[a, b], &mut factors, &mut terms);
                vector::dot(&own[..terms.len()], &terms)
            })
        };
        coefficients.iter_rows().map(&mut of_output).collect()
    }

    /// For each output, at the one row of `x`.
    fn hessians_of_kernels(
        &self,
        derivatives: &Derivatives,
        x: MatrixView,
        coefficients: &Matrix,
    ) -> Vec<Matrix> {
        let point = self.scaling().apply(x).into_vec();
        let offsets = self.offsets_from_centers(&point);
        let squares = Vec::from_iter(offsets.iter_rows().map(|z| vector::dot(z, z)));
        let scaled = if self.normalized {
            self.normalized_hessians(derivatives, &point, &offsets, &squares, coefficients)
        } else {
            let factors = Vec::from_iter(squares.iter().map(|&square| derivatives.at(square)));
            let of_output = |own: &[f64]| {
                let mut hessian = Matrix::zeros(point.len(), point.len());
                let pulls = self.pulls(own);
                for (k, (z, [_, f1, f2, f3])) in offsets.iter_rows().zip(&factors).enumerate() {
                    let (square, reach) = (self.epsilon()[k].powi(2), vector::dot(z, pulls.row(k)));
                    let (across, along) = (own[k] * f1 - reach * f2, own[k] * f2 - reach * f3);
                    add_radial(&mut hessian, square * across, square * along, z);
                    if !self.slopes.is_empty() {
                        add_both_ways(&mut hessian, -square * f2, pulls.row(k), z);
                    }
                }
                hessian
            };
            coefficients.iter_rows().map(of_output).collect()
        };
        scaled.into_iter().map(|hessian| self.scaling().pull_back_hessian(hessian)).collect()
    }

    /// With shares `p`, their mean weight `f`, and `m` the mean of the logarithms' gradients, the Hessian is the
    /// sum of `p (w - f) H(phi) / phi`, less `g m' + m g'` for the gradient `g`.
    fn normalized_hessians(
        &self,
        derivatives: &Derivatives,
        point: &[f64],
        offsets: &Matrix,
        squares: &[f64],
        coefficients: &Matrix,
    ) -> Vec<Matrix> {
        let mut shares = squares.to_vec();
        self.kernel.values(&mut shares);
        let varies = self.normalize(point, &mut shares);
        let active = (0..shares.len()).filter(|&k| varies && shares[k] > 0.0);
        let active = Vec::from_iter(active.map(|k| (k, derivatives.relative(squares[k]))));
        let of_output = |own: &[f64]| {
            let level = vector::dot(&own[..shares.len()], &shares);
            let mut hessian = Matrix::zeros(point.len(), point.len());
            let [mut gradient, mut mean] = [(); 2].map(|()| vec![0.0; point.len()]);
            for &(k, [f1, f2]) in &active {
                let (z, epsilon, lead) = (offsets.row(k), self.epsilon()[k], own[k] - level);
                let weight = shares[k] * lead * epsilon * epsilon;
                add_radial(&mut hessian, weight * f1, weight * f2, z);
                vector::add_scaled(&mut gradient, shares[k] * lead * epsilon * f1, z);
                vector::add_scaled(&mut mean, shares[k] * epsilon * f1, z);
            }
            add_both_ways(&mut hessian, -1.0, &gradient, &mean);
            hessian
        };
        coefficients.iter_rows().map(of_output).collect()
    }

    /// A row for each center `c`, with `epsilon (point - c)` for a scaled `point`.
    pub(crate) fn offsets_from_centers(&self, point: &[f64]) -> Matrix {
        let centers = &self.scaled_centers;
        Matrix::from_fn(centers.rows(), point.len(), |k, j| {
            self.epsilon()[k] * (point[j] - centers[(k, j)])
        })
    }
}

/// Adds `across I + along z z'`.
fn add_radial(hessian: &mut Matrix, across: f64, along: f64, z: &[f64]) {
    hessian.add_to_diagonal(|_| across);
    add_both_ways(hessian, along / 2.0, z, z);
}

/// Adds `factor (u v' + v u')`.
fn add_both_ways(hessian: &mut Matrix, factor: f64, u: &[f64], v: &[f64]) {
    for (a, row) in hessian.as_mut_slice().chunks_exact_mut(u.len()).enumerate() {
        for (b, entry) in row.iter_mut().enumerate() {
            *entry += factor * (u[a] * v[b] + v[a] * u[b]);
        }
    }
}
