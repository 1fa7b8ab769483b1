//! What left-out residuals say of one target's error bars: where they must be wider, and how many of them hold
//! a share of new rows.
//!
//! Error bars know where the rows are sparse, but not that the noise may change with a feature or with the
//! target. So the residuals' typical size along those is a further factor. Intervals are then normalized
//! conformal prediction (Papadopoulos, Gammerman and Vovk, 2008), which assumes no distribution of the errors.

use rayon::prelude::*;
use rbfnet_core::{Error, Matrix, MatrixView, Result, text, vector};
use rbfnet_data::Embedding;
use rbfnet_tune::Curve;
use serde::{Deserialize, Serialize};

const MOST_CURVES: usize = 4;
const MOST_QUANTILES: usize = 999;
/// A variance is usual if this share of the left-out rows have no larger one.
const USUAL: f64 = 0.95;

/// All is under any transform.
#[derive(Debug, Clone)]
pub(crate) struct Intervals {
    /// The coordinates that the curves are along.
    pub embedding: Embedding,
    /// Their product is the factor on a standard deviation.
    pub curves: Vec<(Along, Curve)>,
    /// The noise of some rows says nothing of places far from them. So only a curve along the variance acts on
    /// the part of it beyond this.
    pub usual_variance: f64,
    /// Whether error bars have the factor too. Those of a model that the user has named in full stay its own.
    pub widens_std: bool,
    /// Of the residuals' sizes over their standard deviations, rising. Of `n`, the `k`th is passed by all but
    /// `k / (n + 1)` of new rows.
    pub quantiles: Vec<f64>,
}

/// What a curve is a function of. The model file has it as it is.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Along {
    /// The sum of the components.
    Sum,
    /// The variance that the error bars expect, which grows with the distance from the rows.
    Variance,
    Coordinate(usize),
}

impl Along {
    fn place(self, variance: f64, point: &[f64], sum: f64) -> f64 {
        match self {
            Self::Sum => sum,
            Self::Variance => variance,
            Self::Coordinate(j) => point[j],
        }
    }
}

/// The left-out residuals of one target.
pub(crate) struct Misses<'a> {
    pub rows: MatrixView<'a>,
    pub weights: &'a [f64],
    pub predicted: Vec<f64>,
    pub sizes: Vec<f64>,
    /// What the error bars expect of each.
    pub variances: Vec<f64>,
    /// So many of them tell as much as one that is independent of the others.
    pub alike: f64,
    /// The places of those that are not wild. A wild target may turn up anywhere, so it shapes no curve.
    pub tame: &'a [usize],
}

impl Intervals {
    /// There is at least one of the `misses`. Any misses `in_holes` show how errors grow with the distance.
    pub fn new(
        misses: &Misses,
        in_holes: Option<&Misses>,
        embedding: &Embedding,
        widens_std: bool,
    ) -> Self {
        let points = embedding.apply(misses.rows).into_matrix();
        let mut variances = misses.variances.clone();
        variances.sort_by(f64::total_cmp);
        let mut intervals = Self {
            embedding: embedding.clone(),
            curves: Vec::new(),
            usual_variance: variances[(USUAL * variances.len() as f64) as usize],
            widens_std,
            quantiles: Vec::new(),
        };
        let of_noise = [Along::Sum].into_iter().chain((0..points.columns()).map(Along::Coordinate));
        intervals.add_curves(misses, &points, &Vec::from_iter(of_noise));
        in_holes.inspect(|far| intervals.add_curves(far, &points, &[Along::Variance]));
        let last = in_holes.unwrap_or(misses);
        Self { quantiles: quantiles(&intervals.scores(last, &points), last), ..intervals }
    }

    /// Adds those along any of the `quantities` that the `misses` at these `points` call for.
    fn add_curves(&mut self, misses: &Misses, points: &Matrix, quantities: &[Along]) {
        let before = self.curves.len();
        while self.curves.len() < before + MOST_CURVES
            && let Some(curve) =
                best_curve(points, misses, &self.scores(misses, points), quantities)
        {
            self.curves.push(curve);
        }
        // Each curve is a share of the mean size. This makes the misses one standard deviation on the whole.
        let scores = self.scores(misses, points);
        let tame = Vec::from_iter(misses.tame.iter().map(|&i| scores[i]));
        let excess = vector::norm(&tame) / (tame.len() as f64).sqrt();
        if let Some((_, last)) = self.curves[before..].last_mut() {
            *last = last.clone().map(|factor| factor * excess);
        }
    }

    /// The size of each miss, in its standard deviations. A target that is fitted exactly has neither.
    fn scores(&self, misses: &Misses, points: &Matrix) -> Vec<f64> {
        let score = |i: usize| {
            let variance = self.widened(misses.variances[i], points.row(i), misses.predicted[i]);
            Some(misses.sizes[i] / variance.sqrt()).filter(|it| it.is_finite()).unwrap_or(0.0)
        };
        (0..points.rows()).map(score).collect()
    }

    /// What becomes of a `variance` at a `point` of the embedding, where the components have this `sum`.
    pub fn widened(&self, variance: f64, point: &[f64], sum: f64) -> f64 {
        let square = |of_distance: bool| {
            let curves =
                self.curves.iter().filter(|(along, _)| (*along == Along::Variance) == of_distance);
            curves
                .map(|(along, it)| it.at(along.place(variance, point, sum)))
                .product::<f64>()
                .powi(2)
        };
        let usual = variance.min(self.usual_variance);
        square(true) * (square(false) * usual + (variance - usual))
    }

    /// The quantile that holds this `share` of new rows.
    pub fn quantile(&self, share: f64) -> Result<f64> {
        let count = self.quantiles.len();
        // Without the slack, 0.9 x 10 could round up to the tenth.
        let rank = (share * (count + 1) as f64 - 1e-9).ceil().max(1.0) as usize;
        self.quantiles.get(rank - 1).copied().ok_or_else(|| {
            let most = (1e3 * count as f64 / (count + 1) as f64).floor() / 1e3;
            let residuals = text::count(count, "left-out residual");
            Error::invalid(
                "interval",
                format!("the model keeps {residuals}, which bound a share of at most {most}"),
            )
        })
    }
}

/// The curve that explains the most of some `scores` of `misses` at these `points`.
fn best_curve(
    points: &Matrix,
    misses: &Misses,
    scores: &[f64],
    quantities: &[Along],
) -> Option<(Along, Curve)> {
    let scores = Vec::from_iter(misses.tame.iter().map(|&i| scores[i]));
    let curve =
        |&along: &Along| {
            let places =
                Vec::from_iter(misses.tame.iter().map(|&i| {
                    along.place(misses.variances[i], points.row(i), misses.predicted[i])
                }));
            Curve::of_sizes(&places, &scores, quantities.len(), misses.alike)
                .map(|(curve, gain)| (along, curve, gain))
        };
    let found = Vec::from_par_iter(quantities.par_iter().filter_map(curve));
    found.into_iter().max_by(|a, b| a.2.total_cmp(&b.2)).map(|(along, curve, _)| (along, curve))
}

/// Evenly spaced in the weights of the `misses`. Rows that are alike are fewer than they seem, and a quantile of
/// `n` rows holds only `n / (n + 1)` of its share, so the steps are that much longer.
fn quantiles(scores: &[f64], misses: &Misses) -> Vec<f64> {
    let mut sorted = Vec::from_iter(scores.iter().zip(misses.weights));
    sorted.sort_by(|a, b| a.0.total_cmp(b.0));
    let count = sorted.len().min(MOST_QUANTILES);
    let stretch = 1.0 + (misses.alike - 1.0) / scores.len() as f64;
    let step = stretch * misses.weights.iter().sum::<f64>() / count as f64;
    let (mut quantiles, mut below) = (Vec::new(), 0.0);
    for (&score, weight) in sorted {
        below += weight;
        quantiles.resize(((below / step).round() as usize).min(count), score);
    }
    quantiles.resize(count, vector::max_abs(scores));
    quantiles
}
