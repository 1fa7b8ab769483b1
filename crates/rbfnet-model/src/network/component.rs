//! One sum of basis functions, in coordinates of its own. A plain network has one.

use std::sync::{Arc, OnceLock};

use rbfnet_core::{Distance, Error, Matrix, MatrixView, Monitor, Result};
use rbfnet_data::Embedding;
use rbfnet_design::{Basis, FastNetwork, Order, Summation};

/// A network of up to this many centers keeps its exact sums. That is as many as a stored kernel
/// matrix can have in the default memory.
pub(crate) const EXACT_CENTERS: usize = 1 << 14;
/// Preparing fast sums costs a few thousand rows of direct ones, so fewer than this are not worth it.
const FAST_ROWS: usize = 1000;
/// Fast sums may be off by this share of the residual that the fit left, but by no less and no more
/// than these shares of the target's range. Only under a loose tolerance may they be off by a part of the residual.
const SHARE_OF_RESIDUAL: f64 = 0.5;
const LEAST_ERROR: f64 = 1e-11;
const MOST_ERROR: f64 = 2e-7;
const LOOSE_SHARE: f64 = 0.2;

/// One sum of basis functions and a tail, in coordinates of its own. See [`Network::components`].
///
/// [`Network::components`]: crate::Network::components
#[derive(Debug, Clone)]
pub struct Component {
    #[doc(hidden)]
    pub embedding: Embedding,
    /// It takes the embedding's coordinates, and has its centers in those.
    #[doc(hidden)]
    pub basis: Basis,
    /// A row for each output: the weights, then the tail's coefficients.
    #[doc(hidden)]
    pub coefficients: Matrix,
    /// Fast sums for values and for gradients. `None` stands for ones that failed their check.
    prepared: [OnceLock<Option<Arc<FastNetwork>>>; 2],
}

/// How one request adds up the basis functions.
#[derive(Clone, Copy)]
pub(super) struct Summing<'a> {
    pub summation: Summation,
    /// All rows of the request.
    pub rows: usize,
    /// What the fit's iteration left, if it had one.
    pub residual: Option<f64>,
    pub monitor: &'a Monitor,
}

impl Component {
    pub(crate) fn new(embedding: Embedding, basis: Basis, coefficients: Matrix) -> Self {
        Self { embedding, basis, coefficients, prepared: Default::default() }
    }

    /// Whether its distances are Euclidean, between columns that are only scaled.
    pub(crate) fn is_plain(&self) -> bool {
        self.embedding.is_identity()
            && self.basis.distance() == Distance::Euclidean
            && self.basis.scaling().mixing.is_none()
    }

    /// Its values, or its gradients by the columns of `rows`.
    pub(super) fn evaluate(&self, order: Order, rows: MatrixView, how: Summing) -> Result<Matrix> {
        let points = self.embedding.apply(rows);
        let Self { basis, coefficients, .. } = self;
        let results = match (self.fast_sums(order, how)?, order) {
            (Some(fast), _) => fast.evaluate(basis, points.view(), coefficients, how.monitor)?,
            (None, Order::Value) => basis.evaluate(points.view(), coefficients),
            (None, Order::Gradient) => basis.gradient(points.view(), coefficients),
        };
        Ok(if order == Order::Value { results } else { self.embedding.pull_back(rows, results) })
    }

    /// Its Hessians by the columns of `rows`. They are always summed directly.
    pub(super) fn hessian(&self, rows: MatrixView) -> Result<Matrix> {
        let Self { embedding, basis, coefficients, .. } = self;
        let points = embedding.apply(rows);
        let hessians = basis.hessian(points.view(), coefficients)?;
        if embedding.is_identity() {
            return Ok(hessians);
        }
        Ok(embedding.pull_back_hessians(
            rows,
            &basis.gradient(points.view(), coefficients),
            &hessians,
        ))
    }

    /// The fast sums to use, if any. They are made on first use.
    pub(super) fn fast_sums(&self, order: Order, how: Summing) -> Result<Option<&FastNetwork>> {
        let pays = self.basis.centers().rows() > EXACT_CENTERS && how.rows >= FAST_ROWS;
        let may_be_fast = pays || how.summation == Summation::Fast;
        if !(may_be_fast && how.summation.is_fast(&self.basis, pays)?) {
            return Ok(None);
        }
        let slot = &self.prepared[usize::from(order == Order::Gradient)];
        if slot.get().is_none() {
            let share = SHARE_OF_RESIDUAL * how.residual.unwrap_or(0.0);
            let share = share.clamp(LEAST_ERROR, MOST_ERROR.max(LOOSE_SHARE * share));
            let made =
                FastNetwork::new(&self.basis, &self.coefficients, order, share, how.monitor)?;
            slot.get_or_init(|| made.map(Arc::new));
        }
        match slot.get().and_then(Option::as_deref) {
            None if how.summation == Summation::Fast => Err(Error::invalid(
                "summation",
                "fast sums of this network do not agree with direct ones; use direct",
            )),
            fast => Ok(fast),
        }
    }
}
