//! The restricted likelihood of a Gaussian process, given values and derivatives of it.
//!
//! It is that of `learn/likelihood.rs`, with `M` the square system of [`Equations`]. With `W` the inverse of that on the
//! null space of the tail, and `w` the weights, a change `dM` changes the cost by half the sum of
//! `(W - w w' / amplitude) * dM`.

use rayon::prelude::*;
use rbfnet_core::{Matrix, Result, vector};
use rbfnet_kernels::Derivatives;
use rbfnet_solvers::{Algebra, Projected, Square, Triangle};

use super::Equations;

pub(super) struct Likelihood<'a> {
    /// Minus its logarithm, but for a constant.
    pub cost: f64,
    equations: &'a Equations<'a>,
    algebra: &'a Algebra,
    lower: Matrix,
    projected: Projected,
    /// The whitened targets, as a column of length 1.
    whitened: Matrix,
}

impl<'a> Likelihood<'a> {
    pub fn new(equations: &'a Equations<'a>, algebra: &'a Algebra) -> Result<Self> {
        let (source, nuggets) = (&equations.rows(false), &equations.nuggets());
        let square =
            Square { source, tail: equations.basis.tail.len(), nuggets, definite: true, algebra };
        let (matrix, targets, projected) = square.project()?;
        let lower = algebra.cholesky(matrix)?;
        let mut whitened = Triangle::lower(lower.view()).solve(algebra, projected.split(targets).1);
        let length = vector::norm(whitened.as_slice()).max(f64::MIN_POSITIVE);
        whitened.scale(length.recip());

        let of_diagonal =
            |matrix: &Matrix| (0..matrix.rows()).map(|i| matrix[(i, i)].abs().ln()).sum::<f64>();
        let of_scaling: f64 =
            projected.balance.iter().chain(&equations.stretches).map(|it| it.ln()).sum();
        let cost = of_diagonal(&lower) + of_diagonal(&projected.tail.triangle()) - of_scaling
            + lower.rows() as f64 * length.ln();
        Ok(Self { cost, equations, algebra, lower, projected, whitened })
    }

    /// The cost's derivatives, and a `U` whose `U'U` is the average information. Their columns belong to the logarithms
    /// of the values' noise above the floor, of the derivatives' noise, and of a factor on each coordinate.
    pub fn slope(&self) -> (Vec<f64>, Matrix) {
        let Self { equations, algebra, lower, projected, whitened, .. } = self;
        let (count, sites) = (equations.weights.len(), equations.sites.len());
        let whitening = Triangle::lower(lower.view())
            .solve(algebra, projected.split(Matrix::identity(count)).1);
        let mut weights = algebra.product(whitening.view().t(), whitened.view());
        weights.scale((lower.rows() as f64).sqrt());
        let mut sensitivity = algebra.outer(whitening.view().t());
        algebra.multiply_add(sensitivity.view_mut(), -1.0, weights.view(), weights.view().t());

        let (basis, nuggets) = (&equations.basis, equations.nuggets());
        let (derivatives, steps) =
            (Derivatives::of(&*basis.kernel), basis.steps_of(&equations.slopes.directions));
        // For each row of a site, its part in twice the derivatives, and its entry of `dM w`.
        let of_site = |site: usize| {
            let (offsets, factors) =
                basis.around(equations.sites.points.view(), site, &derivatives);
            let stretch = Stretch { equations, steps: &steps, offsets, factors };
            let of_row = |row: usize| {
                let both = [sensitivity.row(row), weights.as_slice()].map(|coefficients| {
                    let noise = coefficients[row] * (nuggets[row] - equations.floor_of(row));
                    let noises = if row < sites { [noise, 0.0] } else { [0.0, noise] };
                    [&noises[..], &stretch.of(row, coefficients)].concat()
                });
                (row, both)
            };
            Vec::from_iter(
                [site]
                    .into_iter()
                    .chain(equations.slopes.at(site).map(|it| sites + it))
                    .map(of_row),
            )
        };
        let mut gradient = vec![0.0; 2 + steps.columns()];
        let mut changes = Matrix::zeros(count, gradient.len());
        for (row, [part, change]) in
            Vec::from_par_iter((0..sites).into_par_iter().map(of_site)).into_iter().flatten()
        {
            vector::add_scaled(&mut gradient, 0.5, &part);
            vector::add_scaled(changes.row_mut(row), 0.5_f64.sqrt(), &change);
        }

        // The amplitude takes up whatever lies along the targets.
        let mut root = algebra.product(whitening.view(), changes.view());
        let along = algebra.product(whitened.view().t(), root.view());
        algebra.multiply_add(root.view_mut(), -1.0, whitened.view(), along.view());
        (gradient, root)
    }
}

impl Equations<'_> {
    /// The part of a `row`'s nugget that is not learnt.
    fn floor_of(&self, row: usize) -> f64 {
        match self.sites.weights.get(row) {
            Some(weight) => {
                self.noise.floor * self.sites.weights.iter().sum::<f64>()
                    / self.sites.len() as f64
                    / weight
            }
            None => self.noise.floor,
        }
    }
}

/// How the rows of one site change as each coordinate is stretched.
struct Stretch<'a> {
    equations: &'a Equations<'a>,
    steps: &'a Matrix,
    /// The `z` from each site, and the kernel's factors there.
    offsets: Matrix,
    factors: Vec<[f64; 4]>,
}

impl Stretch<'_> {
    /// The derivative of one `row` of `M` times some `coefficients`, by the logarithm of each coordinate's factor.
    ///
    /// A site adds `c f0 - f1 z'v` to a value, where `c` is its coefficient and `v` the sum of its steps times theirs. To
    /// a derivative along `u` it adds `c f1 u'z - f1 u'v - f2 u'z z'v`. A factor stretches `z`, `u` and `v` alike.
    fn of(&self, row: usize, coefficients: &[f64]) -> Vec<f64> {
        let (sites, width) = (self.offsets.rows(), self.offsets.columns());
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let own = row.checked_sub(sites).map(|slope| self.steps.row(slope));
        let mut slopes = self
            .equations
            .slopes
            .points
            .iter()
            .zip(self.steps.iter_rows())
            .zip(&coefficients[sites..])
            .peekable();
        let (mut sums, mut v) = (vec![0.0; width], vec![0.0; width]);
        for (site, (z, &[_, f1, f2, f3])) in self.offsets.iter_rows().zip(&self.factors).enumerate()
        {
            v.fill(0.0);
            while let Some(((_, step), coefficient)) =
                slopes.next_if(|((point, _), _)| **point == site)
            {
                v.iter_mut().zip(step).for_each(|(sum, step)| *sum += coefficient * step);
            }
            let (c, zv) = (coefficients[site], dot(z, &v));
            let Some(u) = own else {
                (0..width)
                    .for_each(|j| sums[j] += z[j] * ((c * f1 - f2 * zv) * z[j] - 2.0 * f1 * v[j]));
                continue;
            };
            let uz = dot(u, z);
            let along = (c * f2 - f3 * zv) * uz - f2 * dot(u, &v);
            for j in 0..width {
                let across = (c * f1 - f2 * zv) * u[j] * z[j] - (f1 * u[j] + f2 * uz * z[j]) * v[j];
                sums[j] += along * z[j] * z[j] + 2.0 * across;
            }
        }
        // A derivative's floor is a share of its own variance, so it is stretched too.
        if let Some(u) = own {
            let share = 2.0 * self.equations.noise.floor * coefficients[row] / dot(u, u);
            (0..width).for_each(|j| sums[j] += share * u[j] * u[j]);
        }
        sums
    }
}
