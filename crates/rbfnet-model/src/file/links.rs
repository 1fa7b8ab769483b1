//! The links of a network in the model file. These structs are the format.

use rbfnet_core::{Error, Result};
use rbfnet_tune::{Curve, Link};
use serde::{Deserialize, Serialize};

use super::parts::require;
use crate::network::report::finite_bounds;

pub(super) type Knots = Vec<[f64; 2]>;

/// Each list has an entry for each output, which is null where that output has no such thing.
#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase", deny_unknown_fields)]
pub(super) enum StoredTransform {
    None,
    Log {
        factors: Vec<Option<f64>>,
        /// It is empty if all would be null.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        curves: Vec<Option<Knots>>,
        /// Likewise.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        ceilings: Vec<Option<f64>>,
    },
}

/// The two ends of each output, or none at all if no output has one.
pub(super) type StoredBounds = Vec<[Option<f64>; 2]>;

pub(super) fn store(links: &[Link]) -> (StoredTransform, StoredBounds) {
    let factors = Vec::from_iter(links.iter().map(|link| link.log_factor));
    let mut curves = Vec::from_iter(links.iter().map(|link| Some(link.log_curve.clone()?.0)));
    let mut ceilings =
        Vec::from_iter(links.iter().map(|link| link.ceiling.is_finite().then_some(link.ceiling)));
    let mut bounds = Vec::from_iter(links.iter().map(finite_bounds));
    if curves.iter().all(Option::is_none) {
        curves.clear();
    }
    if ceilings.iter().all(Option::is_none) {
        ceilings.clear();
    }
    if bounds.iter().flatten().all(Option::is_none) {
        bounds.clear();
    }
    match factors.iter().any(Option::is_some) {
        true => (StoredTransform::Log { factors, curves, ceilings }, bounds),
        false => (StoredTransform::None, bounds),
    }
}

pub(super) fn restore(
    transform: StoredTransform,
    bounds: StoredBounds,
    outputs: usize,
) -> Result<Vec<Link>> {
    let (factors, curves, ceilings) = match transform {
        StoredTransform::None => (vec![None; outputs], Vec::new(), Vec::new()),
        StoredTransform::Log { factors, curves, ceilings } => (factors, curves, ceilings),
    };
    let is_sound = factors.len() == outputs && factors.iter().flatten().all(|&factor| factor > 0.0);
    require(is_sound, "transform", "it needs a positive factor for each target")?;
    for (what, count) in
        [("curves", curves.len()), ("ceilings", ceilings.len()), ("bounds", bounds.len())]
    {
        Error::check_shape(what, if count == 0 { 0 } else { outputs }, count)?;
    }
    let link = |(j, factor): (usize, Option<f64>)| {
        let [low, high] = bounds.get(j).copied().unwrap_or_default();
        let ends = [low.unwrap_or(f64::NEG_INFINITY), high.unwrap_or(f64::INFINITY)];
        require(ends[0] <= ends[1], "bounds", "a lower one lies above its upper one")?;
        let mut link =
            Link::new(factor, curves.get(j).cloned().flatten().map(curve).transpose()?, ends);
        link.ceiling = ceilings.get(j).copied().flatten().unwrap_or(f64::INFINITY);
        Ok(link)
    };
    factors.into_iter().enumerate().map(link).collect()
}

pub(super) fn curve(knots: Knots) -> Result<Curve> {
    let is_sound = !knots.is_empty() && knots.is_sorted_by_key(|[place, _]| *place);
    require(is_sound, "curve", "it needs knots, in rising order").map(|()| Curve(knots))
}
