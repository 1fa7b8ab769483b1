//! Fitting one result of a function again and again, as its runs grow.

use rbfnet_core::{Column, Result};
use rbfnet_data::{Transform, Warp};
use rbfnet_design::Tail;
use rbfnet_kernels::{Gaussian, Matern52};
use rbfnet_model::{Builder, Network};
use rbfnet_tune::{Bounds, Centers, Loss, Search, Width};

/// The search runs again once the runs have grown by this factor, so all searches cost about as much as two.
const GROWTH: f64 = 1.5;
/// An objective is shifted so that its least value is this share of the way from there to its median.
const LEAST_VALUE: f64 = 0.1;

/// The kernel and the transform that the last search chose. A fit that keeps them learns only the scales and the
/// noise, in about a tenth of the time.
#[derive(Debug, Clone, Default)]
pub(crate) struct Choices {
    builder: Builder,
    /// How many runs that search saw.
    runs: usize,
}

/// The best run stands out from the others, and many pile up beside it, so there is no guard and there are no
/// bounds. A trend would send each run to a corner.
fn kriging() -> Builder {
    let builder = Network::builder().uncertainty(true).loss(Loss::Squared).bounds(Bounds::None);
    builder.centers(Centers::all()).tail(Tail::Constant)
}

impl Choices {
    /// A model of the `values` up to a shift. That makes them positive, so that the search can try their logarithm,
    /// which tames the steep walls around many a minimum.
    pub fn fit_objective(&mut self, features: &[Column], values: &[f64]) -> Result<Network> {
        let least = values.iter().copied().fold(f64::INFINITY, f64::min);
        let mut rises = Vec::from_iter(values.iter().map(|it| it - least).filter(|&it| it > 0.0));
        rises.sort_by(f64::total_cmp);
        let floor = rises.get(rises.len() / 2).map_or(1.0, |median| LEAST_VALUE * median);
        let shifted = Vec::from_iter(values.iter().map(|value| value - least + floor));
        self.fit(kriging().search(Search::Wide).warp(Warp::None), features, &shifted)
    }

    pub fn fit_constraint(&mut self, features: &[Column], values: &[f64]) -> Result<Network> {
        self.fit(kriging().search(Search::Plain), features, values)
    }

    fn fit(&mut self, search: Builder, features: &[Column], values: &[f64]) -> Result<Network> {
        if values.len() as f64 >= GROWTH * self.runs as f64 {
            let report = search.fit(features, values)?.report().clone();
            // A rougher kernel than these has no minimum between its centers.
            let builder = match &*report.kernel {
                "gaussian" => kriging().kernel(Gaussian),
                _ => kriging().kernel(Matern52),
            };
            let transform =
                if report.transform == "log" { Transform::Log } else { Transform::None };
            self.builder = builder.transform(transform).width(Width::learn_features());
            self.runs = values.len();
        }
        self.builder.fit(features, values)
    }
}

/// A model of a few runs that lie close together. There a smooth function is nearly a polynomial, as flat Gaussians are.
pub(crate) fn fit_locally(features: &[Column], values: &[f64]) -> Result<Network> {
    kriging().kernel(Gaussian).width(Width::learn_features()).fit(features, values)
}
