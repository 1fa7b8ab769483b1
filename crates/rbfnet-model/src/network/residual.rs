//! The rows that a fit explains least.

use std::fmt::{self, Display};

use rbfnet_core::text::{printable, short};
use serde::Serialize;

use super::Network;

/// A training row, and what a fit without it predicts there.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Residual {
    /// Counted from 0 among the rows of the fit. It prints counted from 1, as warnings do.
    pub row: usize,
    /// The target that is missed the most, in units of its spread.
    pub target: String,
    /// The row's value of it.
    pub actual: f64,
    /// The prediction.
    pub predicted: f64,
}

impl Display for Residual {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let target = printable(&self.target);
        let [actual, predicted] = [self.actual, self.predicted].map(short);
        write!(f, "row {}: {target} is {actual}, predicted {predicted}", self.row + 1)
    }
}

impl Network {
    /// The few training rows with the largest left-out residuals, the largest first: the ones to check
    /// for mistakes. Of more than 2,500 distinct rows, only those that the error was measured on are
    /// looked at.
    ///
    /// It is empty for classes, for an incremental fit, where no error was measured, and after
    /// loading, since a model file does not hold it.
    pub fn largest_residuals(&self) -> &[Residual] {
        &self.largest_residuals
    }
}
