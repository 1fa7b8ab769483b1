//! Predicting one row at a time.

use rbfnet_core::{Error, Matrix, MatrixView, Result};
use rbfnet_design::Strip;

use crate::Network;
use crate::network::compute::check_results;

/// Predicts single rows on the calling thread, and allocates nothing while it does: for control
/// loops and servers. [`Network::predictor`] makes one.
#[derive(Debug, Clone)]
pub struct Predictor<'a> {
    model: &'a Network,
    strip: Strip<'a>,
    outputs: Matrix,
}

impl Network {
    /// What predicts one row after another with the least delay.
    pub fn predictor(&self) -> Predictor<'_> {
        let outputs = Matrix::zeros(1, self.coefficients.rows());
        Predictor { model: self, strip: Strip::new(&self.basis, 1), outputs }
    }
}

impl Predictor<'_> {
    /// What [`Network::predict`] gives by direct sums, to the last bit, for a `row` of the model's
    /// [`columns`](Network::columns).
    pub fn predict(&mut self, row: &[f64]) -> Result<&[f64]> {
        Error::check_shape("columns", self.model.centers().columns(), row.len())?;
        let row = MatrixView::from_row_major(row, 1, row.len())?;
        row.check_finite("features")?;
        self.strip.evaluate(row, &self.model.coefficients, self.outputs.view_mut());
        check_results(&self.outputs)?;
        Ok(self.outputs.as_slice())
    }
}
