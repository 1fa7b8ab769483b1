//! Sobol's indices: the shares of a model's variance over a box that each feature explains.
//!
//! Take two independent samples `A` and `B` of the box, and let `A_j` be `A` with feature `j` from `B`. With `V` the
//! variance of `f`, the first-order index is the mean of `f(B) (f(A_j) - f(A)) / V` (Saltelli et al., 2010), and the
//! total index that of `(f(A_j) - f(A))² / 2V` (Jansen, 1999).

use rbfnet_core::{Error, Matrix, Monitor, Result};
use rbfnet_model::Network;

use crate::Space;
use crate::design::sobol;
use crate::surrogate::Surrogate;

/// The points of each sample, which give an index to about 0.002, and those that are held at a time.
const POINTS: usize = 1 << 14;
const BLOCK: usize = 1 << 10;
/// An output that varies by less than this share of its size is constant but for rounding.
const ROUNDING: f64 = 1e-13;

/// Which features matter to a model over a box, if they vary evenly and independently there.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Sensitivity {
    /// For each feature in order, the mean over the outputs that vary.
    pub indices: Vec<SobolIndex>,
    /// Each output that varies, with its own. A classifier's outputs are the probabilities of its classes.
    pub by_output: Vec<(String, Vec<SobolIndex>)>,
    /// The share of the box that lies far from the training rows, where the model is only a guess.
    pub far_share: f64,
}

/// The shares of an output's variance that one feature explains.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct SobolIndex {
    /// Its name.
    pub feature: String,
    /// Alone.
    pub first: f64,
    /// With all of its interactions.
    pub total: f64,
}

/// Sums over the points, for one output. They are of its differences from a `middle`, so that nothing cancels.
struct Sums {
    middle: f64,
    values: f64,
    squares: f64,
    /// The numerators of each feature's two indices.
    features: Vec<[f64; 2]>,
}

impl Sensitivity {
    /// Over the box of the `model`'s training rows, but for the variables that `within` has.
    pub fn of(model: &Network, within: &Space) -> Result<Self> {
        Self::under(model, within, &Monitor::default())
    }

    /// The same, with a `monitor` that is told of progress, and can cancel the work.
    pub fn under(model: &Network, within: &Space, monitor: &Monitor) -> Result<Self> {
        let surrogate = Surrogate::new(vec![model], within)?;
        let (space, names) = (&surrogate.space, model.classes().unwrap_or(model.outputs()));
        let outputs = |points: &[Vec<f64>]| match model.classes() {
            Some(_) => model.probabilities(&surrogate.rows(points)),
            None => model.predict(&surrogate.rows(points)),
        };
        let (mut all, mut far) = (Vec::new(), 0);
        for start in (0..POINTS).step_by(BLOCK) {
            let [a, b] = [0, 1].map(|sample| {
                let point =
                    |i| Vec::from_iter((0..space.len()).map(|j| sobol(i, 2 * j + sample, 0)));
                Vec::from_iter((start..start + BLOCK).map(|i| space.snapped(&point(i))))
            });
            far += model.are_far(&surrogate.rows(&a))?.iter().filter(|&&is_far| is_far).count();
            let (of_a, of_b) = (outputs(&a)?, outputs(&b)?);
            if all.is_empty() {
                all.extend((0..names.len()).map(|k| Sums::around(&of_a.column(k), space.len())));
            }
            for (k, sums) in all.iter_mut().enumerate() {
                [&of_a, &of_b].iter().for_each(|values| sums.add_values(&values.column(k)));
            }
            for j in 0..space.len() {
                monitor.report("varying the features", start, POINTS)?;
                let mut mixed = a.clone();
                mixed.iter_mut().zip(&b).for_each(|(point, other)| point[j] = other[j]);
                let of_mixed = outputs(&mixed)?;
                for (k, sums) in all.iter_mut().enumerate() {
                    sums.add_changes(j, [&of_a, &of_b, &of_mixed].map(|it: &Matrix| it.column(k)));
                }
            }
        }
        let of_output = |(name, sums): (&String, Sums)| Some((name.clone(), sums.indices(space)?));
        let by_output = Vec::from_iter(names.iter().zip(all).filter_map(of_output));
        Ok(Self { indices: mean(&by_output)?, by_output, far_share: far as f64 / POINTS as f64 })
    }
}

fn mean(by_output: &[(String, Vec<SobolIndex>)]) -> Result<Vec<SobolIndex>> {
    let constant = "the model is constant over it, so there is no variance to share out";
    let (_, first) = by_output.first().ok_or_else(|| Error::invalid("box", constant))?;
    let of_feature = |(j, own): (usize, &SobolIndex)| {
        let mean = |part: fn(&SobolIndex) -> f64| {
            by_output.iter().map(|(_, all)| part(&all[j])).sum::<f64>() / by_output.len() as f64
        };
        SobolIndex {
            feature: own.feature.clone(),
            first: mean(|it| it.first),
            total: mean(|it| it.total),
        }
    };
    Ok(first.iter().enumerate().map(of_feature).collect())
}

impl Sums {
    fn around(values: &[f64], features: usize) -> Self {
        let middle = values.iter().sum::<f64>() / values.len() as f64;
        Self { middle, values: 0.0, squares: 0.0, features: vec![[0.0; 2]; features] }
    }

    fn add_values(&mut self, values: &[f64]) {
        for value in values {
            self.values += value - self.middle;
            self.squares += (value - self.middle).powi(2);
        }
    }

    fn add_changes(&mut self, feature: usize, [a, b, mixed]: [Vec<f64>; 3]) {
        let [first, total] = &mut self.features[feature];
        for ((a, b), mixed) in a.iter().zip(b).zip(mixed) {
            *first += (b - self.middle) * (mixed - a);
            *total += (mixed - a).powi(2) / 2.0;
        }
    }

    /// `None` for an output that is constant. Sampling alone could put an index beyond its bounds.
    fn indices(&self, space: &Space) -> Option<Vec<SobolIndex>> {
        let count = POINTS as f64;
        let variance = self.squares / (2.0 * count) - (self.values / (2.0 * count)).powi(2);
        let index = |(name, sums): (&str, &[f64; 2])| {
            let [first, total] = sums.map(|sum| (sum / count / variance).clamp(0.0, 1.0));
            SobolIndex { feature: name.into(), first: first.min(total), total }
        };
        (variance > (ROUNDING * self.middle).powi(2))
            .then(|| space.names().into_iter().zip(&self.features).map(index).collect())
    }
}
