//! Choosing between direct and fast sums, and keeping the fast ones once they are made.

use std::sync::{Arc, OnceLock};

use rbfnet_core::{Error, Monitor, Result};
use rbfnet_design::{FastNetwork, Order, Summation};

use crate::Network;

/// A network of up to this many centers keeps its exact sums. That is as many as a stored kernel
/// matrix can have in the default memory.
pub(crate) const EXACT_CENTERS: usize = 1 << 14;
/// Preparing fast sums costs a few thousand rows of direct ones, so fewer than this are not worth it.
const FAST_ROWS: usize = 1000;
/// Fast sums may be off by this share of the residual that the fit left, but by no less and no more
/// than these shares of the target's range.
const SHARE_OF_RESIDUAL: f64 = 0.5;
const LEAST_ERROR: f64 = 1e-11;
const MOST_ERROR: f64 = 2e-7;

#[derive(Debug, Clone, Default)]
pub(crate) struct Sums {
    summation: Summation,
    /// For values and for gradients. `None` stands for fast sums that failed their check.
    prepared: [OnceLock<Option<Arc<FastNetwork>>>; 2],
}

impl Sums {
    pub fn new(summation: Summation) -> Self {
        Self { summation, ..Self::default() }
    }
}

impl Network {
    /// The same network, with its basis functions added up in this way. A model file does not hold that.
    pub fn with_summation(self, summation: Summation) -> Result<Self> {
        summation.is_fast(&self.basis, false)?;
        Ok(Self { sums: Sums { summation, ..self.sums }, ..self })
    }

    /// How the basis functions are added up.
    pub fn summation(&self) -> Summation {
        self.sums.summation
    }

    /// The fast sums to use for this many `rows`, if any.
    pub(super) fn fast_sums(
        &self,
        order: Order,
        rows: usize,
        monitor: &Monitor,
    ) -> Result<Option<&FastNetwork>> {
        let pays = self.centers().rows() > EXACT_CENTERS && rows >= FAST_ROWS;
        if self.sums.summation == Summation::Auto && !pays
            || !self.sums.summation.is_fast(&self.basis, pays)?
        {
            return Ok(None);
        }
        let slot = &self.sums.prepared[usize::from(order == Order::Gradient)];
        if slot.get().is_none() {
            let residual = self.report.solver.residual.unwrap_or(0.0);
            let share = (SHARE_OF_RESIDUAL * residual).clamp(LEAST_ERROR, MOST_ERROR);
            let made = FastNetwork::new(&self.basis, &self.coefficients, order, share, monitor)?;
            slot.get_or_init(|| made.map(Arc::new));
        }
        match slot.get().and_then(Option::as_deref) {
            None if self.sums.summation == Summation::Fast => Err(Error::invalid(
                "summation",
                "fast sums of this network do not agree with direct ones; use direct",
            )),
            fast => Ok(fast),
        }
    }
}
