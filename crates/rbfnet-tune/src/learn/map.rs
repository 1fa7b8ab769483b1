//! The map from features to coordinates that a search learns: a length for each segment of each axis,
//! and then a mixing.

use rbfnet_core::{Matrix, Profile, Result, Scaling, vector};
use rbfnet_solvers::Algebra;

use super::axis::{Axis, Place};
use crate::adam::Adam;

/// The step in a logarithm, and in an entry of the mixing.
pub(super) const LOG_RATE: f64 = 0.15;
const MIXING_RATE: f64 = 0.015;
/// The standard deviations of the priors: of a log scale about their mean, of a segment's log length,
/// and of an entry of the mixing about the identity.
const SCALE_SPREAD: f64 = 2.0;
const BEND_SPREAD: f64 = 0.7;
const MIXING_SPREAD: f64 = 0.1;
pub(super) const TINY_GRADIENT: f64 = 1e-8;

/// The knots of an axis, and their scores.
type Curve = [Vec<f64>; 2];

pub(super) struct Map {
    axes: Vec<Axis>,
    /// The logarithm of a factor on each axis.
    scales: Adam,
    /// The same for each of its segments.
    bends: Vec<Adam>,
    /// What the mixing differs from the identity by, row after row.
    mixing: Option<Adam>,
}

impl Map {
    pub fn new(axes: Vec<Axis>, scales: &[f64], mixes: bool) -> Self {
        let bend = |axis: &Axis| Adam::new(vec![0.0; axis.lengths.len()], LOG_RATE, 1.0);
        Self {
            scales: Adam::new(
                scales.iter().map(|scale| scale.ln()).collect(),
                LOG_RATE,
                TINY_GRADIENT,
            ),
            bends: axes.iter().map(bend).collect(),
            mixing: mixes
                .then(|| Adam::new(vec![0.0; axes.len().pow(2)], MIXING_RATE, TINY_GRADIENT)),
            axes,
        }
    }

    /// The coordinate of each knot of one axis.
    fn scores(&self, j: usize) -> Vec<f64> {
        let mut scores = vec![0.0];
        for (segment, length) in self.axes[j].lengths.iter().enumerate() {
            let bend = self.bends[j].values[segment];
            scores.push(scores[segment] + length * (self.scales.values[j] + bend).exp());
        }
        scores
    }

    /// What a row of coordinates is multiplied by.
    fn mixing(&self) -> Option<Matrix> {
        let size = self.axes.len();
        let values = &self.mixing.as_ref()?.values;
        Some(Matrix::from_fn(size, size, |i, j| f64::from(i == j) + values[i * size + j]))
    }

    /// The coordinates of some `points` before the mixing, about their mean.
    pub fn stretch(&self, points: &Matrix) -> Matrix {
        let scores = Vec::from_iter((0..self.axes.len()).map(|j| self.scores(j)));
        let stretched = Matrix::from_fn(points.rows(), points.columns(), |i, j| {
            let Place { segment, share } = self.axes[j].place(points[(i, j)]);
            scores[j][segment] + share * (scores[j][segment + 1] - scores[j][segment])
        });
        let means = Profile::new(stretched.view(), None).mean;
        Scaling::diagonal(means, vec![1.0; points.columns()]).apply(stretched.view())
    }

    pub fn mix(&self, stretched: &Matrix, algebra: &Algebra) -> Matrix {
        self.mixing().map_or_else(
            || stretched.clone(),
            |mixing| algebra.product(stretched.view(), mixing.view()),
        )
    }

    /// Takes this `share` of a step against the priors, and against the `gradient` by the coordinates of
    /// `points`, which were [`stretched`](Self::stretch).
    pub fn step(
        &mut self,
        points: &Matrix,
        stretched: &Matrix,
        mut gradient: Matrix,
        share: f64,
        algebra: &Algebra,
    ) {
        if let Some((matrix, mixing)) = self.mixing().zip(self.mixing.as_mut()) {
            let mut by_mixing = algebra.product(stretched.view().t(), gradient.view()).into_vec();
            vector::add_scaled(&mut by_mixing, MIXING_SPREAD.powi(-2), &mixing.values);
            mixing.step(&by_mixing, share);
            gradient = algebra.product(gradient.view(), matrix.view().t());
        }
        let mean = self.scales.values.iter().sum::<f64>() / self.axes.len() as f64;
        let mut by_scales = Vec::new();
        for j in 0..self.axes.len() {
            let mut by_bends = self.by_log_lengths(j, points, &gradient);
            let prior = (self.scales.values[j] - mean) / SCALE_SPREAD.powi(2);
            by_scales.push(by_bends.iter().sum::<f64>() + prior);
            vector::add_scaled(&mut by_bends, BEND_SPREAD.powi(-2), &self.bends[j].values);
            self.bends[j].step(&by_bends, share);
        }
        self.scales.step(&by_scales, share);
    }

    /// A longer segment moves the points above it by as much, and those on it by their share.
    fn by_log_lengths(&self, j: usize, points: &Matrix, gradient: &Matrix) -> Vec<f64> {
        let scores = self.scores(j);
        let mut whole = vec![0.0; scores.len() - 1];
        let mut slopes = whole.clone();
        for (value, slope) in points.view().column(j).zip(gradient.view().column(j)) {
            let Place { segment, share } = self.axes[j].place(value);
            whole[segment] += slope;
            slopes[segment] += share * slope;
        }
        let mut above = 0.0;
        for (segment, slope) in slopes.iter_mut().enumerate().rev() {
            *slope = (*slope + above) * (scores[segment + 1] - scores[segment]);
            above += whole[segment];
        }
        slopes
    }

    /// The same distances, as the knots and scores of each axis that has several segments, and then a scaling.
    pub fn finish(&self, algebra: &Algebra) -> Result<(Vec<Option<Curve>>, Scaling)> {
        let mut scaling = Scaling::identity(self.axes.len());
        let mut curves = Vec::new();
        for (column, Axis { knots, .. }) in self.axes.iter().enumerate() {
            let scores = self.scores(column);
            if let [least, greatest] = knots[..] {
                let factor = scores[1] / (greatest - least);
                scaling.offset[column] = least;
                scaling.factor[column] = if factor.is_normal() { factor } else { 1.0 };
                curves.push(None);
            } else {
                curves.push(Some([knots.clone(), scores]));
            }
        }
        if let Some(mixing) = self.mixing() {
            // A scaling's mixing has orthogonal rows. These give the same Euclidean distances.
            let eigen = algebra.symmetric_eigen(&algebra.outer(mixing.view()))?;
            let least = f64::EPSILON * eigen.values[0];
            let lengths = Vec::from_iter(eigen.values.iter().map(|value| value.max(least).sqrt()));
            scaling.mixing = Some(eigen.vectors);
            scaling = scaling.stretched(&lengths);
        }
        Ok((curves, scaling))
    }
}
