//! How the error bars of a least-squares fit widen away from its rows.

use rbfnet_core::{MatrixView, Profile, vector};
use rbfnet_design::Basis;

/// The share of the training rows that lie within the reach of a center.
const WITHIN_REACH: f64 = 0.95;
const ROWS_EXAMINED: usize = 10_000;

/// How far the training rows lie from their centers, and over what length beyond that a fit fades.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Fading {
    pub reach: f64,
    pub length: f64,
}

impl Fading {
    pub(super) fn of(
        basis: &Basis,
        features: MatrixView,
        profile: &Profile,
        on_all_sites: bool,
    ) -> Self {
        let examined = if on_all_sites { 1 } else { ROWS_EXAMINED };
        let spread =
            Vec::from_iter((0..features.rows()).step_by(features.rows().div_ceil(examined)));
        let nearest = basis.nearest(features.select_rows(&spread).view());
        let mut distances = Vec::from_iter(nearest.into_iter().map(|(_, square)| square.sqrt()));
        distances.sort_by(f64::total_cmp);
        let reach = distances[(WITHIN_REACH * distances.len() as f64) as usize];

        let radius = basis.scaling().radius(profile);
        let width = vector::smallest(basis.epsilon()).1.recip();
        Self {
            reach,
            length: if basis.kernel.is_scale_free() { radius } else { width.min(radius) },
        }
    }
}
