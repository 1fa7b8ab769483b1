//! Values and derivatives of one target, as the rows of a system.

use rbfnet_core::{Error, Matrix, Profile, Result, Sites, vector};
use rbfnet_data::{Block, Embedding, Sample, Transform};
use rbfnet_design::{Basis, DesignRows, SlopeRows, Slopes};

/// What was observed at some sites, under an embedding and a transform.
#[doc(hidden)]
pub struct Observations {
    pub sites: Sites,
    /// Each is along one standard deviation of a column, so that all can have the same noise.
    slopes: Slopes,
    derivatives: Vec<f64>,
    weights: Vec<f64>,
}

/// The rows of a sample, with their derivatives.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Gradients<'a> {
    pub sample: &'a Sample,
    /// Each row's derivative by each column, or NaN.
    pub given: &'a Matrix,
}

/// The nuggets of observations whose weight is 1.
#[doc(hidden)]
#[derive(Debug, Clone, Copy)]
pub struct Noise {
    /// That of a value.
    pub ridge: f64,
    /// That of a derivative along one standard deviation of its column.
    pub of_gradients: f64,
    /// What a derivative has against rounding, once it is scaled to the size of a value. The ridge includes its own.
    pub floor: f64,
}

impl Gradients<'_> {
    /// The value and the known derivatives of a site with these `members`.
    pub(super) fn count(&self, members: &[usize]) -> usize {
        let is_known = |&j: &usize| members.iter().any(|&row| !self.given[(row, j)].is_nan());
        1 + (0..self.given.columns()).filter(is_known).count()
    }

    /// At some `sites`, which are `seen` under an `embedding` and a `transform`. The `rows` give their weights.
    pub fn at(
        &self,
        seen: Sites,
        rows: &Block,
        embedding: &Embedding,
        transform: Transform,
    ) -> Observations {
        let Sample { features, profile, .. } = self.sample;
        let width = seen.points.columns();
        let (mut points, mut directions, mut derivatives, mut weights) =
            (vec![], vec![], vec![], vec![]);
        for (site, members) in seen.members.iter().enumerate() {
            let jacobian = embedding.jacobian(features.view(), members[0]);
            // The derivative of a logarithm is the target's own over the target.
            let level =
                if transform == Transform::Log { seen.targets[(site, 0)].exp() } else { 1.0 };
            for column in 0..features.columns() {
                let known = members.iter().filter(|&&row| !self.given[(row, column)].is_nan());
                let weight = |row: usize| rows.weights.as_ref().map_or(1.0, |weights| weights[row]);
                let total: f64 = known.clone().map(|&row| weight(row)).sum();
                let unit =
                    Some(profile.deviation[column]).filter(|it| it.is_normal()).unwrap_or(1.0);
                let mut direction = vec![0.0; width];
                jacobian
                    .iter()
                    .filter(|it| it.1 == column)
                    .for_each(|&(j, _, slope)| direction[j] = unit * slope);
                // At a pole, the longitude moves nothing.
                if total > 0.0 && vector::max_abs(&direction) > 0.0 {
                    let mean: f64 =
                        known.map(|&row| weight(row) / total * self.given[(row, column)]).sum();
                    points.push(site);
                    directions.extend(direction);
                    derivatives.push(mean * unit / level);
                    weights.push(total);
                }
            }
        }
        let directions = Matrix::from_fn(points.len(), width, |i, j| directions[i * width + j]);
        Observations { sites: seen, slopes: Slopes { points, directions }, derivatives, weights }
    }
}

impl Observations {
    /// The values and the derivatives.
    pub fn count(&self) -> usize {
        self.sites.len() + self.slopes.len()
    }

    /// The scaled distance over which the kernel of a `basis` changes about as much as it does anywhere among the sites.
    pub(super) fn reach(&self, basis: &Basis) -> f64 {
        match basis.kernel.is_scale_free() {
            true => {
                basis.epsilon()[0]
                    * basis.scaling().radius(&Profile::new(self.sites.points.view(), None))
            }
            false => 1.0,
        }
    }

    /// Their equations in a `basis`. If that `is_on_sites`, it gets a function for each derivative too.
    pub fn equations(
        &self,
        basis: Basis,
        is_on_sites: bool,
        noise: Noise,
    ) -> Result<Equations<'_>> {
        let reach = self.reach(&basis);
        let steps = basis.steps_of(&self.slopes.directions);
        let stretches = Vec::from_iter(steps.iter_rows().map(|step| reach / vector::norm(step)));
        let (mut slopes, mut derivatives) = (self.slopes.clone(), self.derivatives.clone());
        slopes.directions.scale_rows(&stretches);
        vector::multiply(&mut derivatives, &stretches);
        if !(slopes.directions.is_finite() && vector::max_abs(&derivatives).is_finite()) {
            return Err(Error::Overflow { what: "the scaled gradients".into() });
        }
        let weight = |(weight, stretch): (&f64, &f64)| match noise.ridge {
            0.0 => weight / (stretch * stretch),
            ridge => ridge / (noise.floor + noise.of_gradients * stretch * stretch / weight),
        };
        let weights = [
            &self.sites.weights[..],
            &Vec::from_iter(self.weights.iter().zip(&stretches).map(weight)),
        ]
        .concat();
        let basis = if is_on_sites { basis.with_slopes(slopes.clone())? } else { basis };
        let offsets = basis.offsets(&self.sites.target_means());
        Ok(Equations {
            sites: &self.sites,
            basis,
            offsets,
            slopes,
            derivatives,
            weights,
            stretches,
            noise,
        })
    }
}

/// A row for each value, and then for each derivative. Each derivative is stretched to the size of a value, so that a
/// feature which hardly matters does not harm the condition.
#[doc(hidden)]
pub struct Equations<'a> {
    pub sites: &'a Sites,
    pub basis: Basis,
    pub offsets: Vec<f64>,
    pub slopes: Slopes,
    /// For each row. Its nugget is the ridge over that.
    pub weights: Vec<f64>,
    pub noise: Noise,
    derivatives: Vec<f64>,
    pub(super) stretches: Vec<f64>,
}

impl Equations<'_> {
    /// The rows of a square system, or if they are `weighted` those of least squares.
    pub fn rows(&self, weighted: bool) -> SlopeRows<'_> {
        let values = DesignRows::of_sites(&self.basis, self.sites, &self.offsets);
        SlopeRows {
            values: DesignRows { weights: values.weights.filter(|_| weighted), ..values },
            slopes: &self.slopes,
            derivatives: &self.derivatives,
            weights: weighted.then(|| &self.weights[self.sites.len()..]),
        }
    }

    pub fn nuggets(&self) -> Vec<f64> {
        self.weights.iter().map(|weight| self.noise.ridge / weight).collect()
    }

    /// The derivatives' part in `w'y`, for the `weights` of a square system.
    pub fn energy(&self, weights: &Matrix) -> f64 {
        vector::dot(&weights.as_slice()[self.sites.len()..][..self.slopes.len()], &self.derivatives)
    }
}
