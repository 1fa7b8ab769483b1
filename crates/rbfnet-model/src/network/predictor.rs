//! Predicting one row at a time.

use rbfnet_core::{Error, Matrix, MatrixView, Result};
use rbfnet_design::Strip;

use crate::Network;
use crate::network::compute::check_results;

/// Predicts single rows on the calling thread, and allocates nothing while it does: for control
/// loops and servers. [`Network::predictor`] makes one.
///
/// ```
/// # let x = Vec::from_iter((0..40).map(|i| f64::from(i) / 8.0));
/// # let y = Vec::from_iter(x.iter().map(|x| x.sin()));
/// let model = rbfnet::Network::builder().fit(&x, &y)?;
/// let mut predictor = model.predictor();
/// for step in 0..100 {
///     let time = f64::from(step) / 25.0;
///     assert!((predictor.predict(&[time])?[0] - time.sin()).abs() < 1e-2);
/// }
/// # Ok::<(), rbfnet::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Predictor<'a> {
    model: &'a Network,
    /// For each component, room for its activations and for a row's coordinates.
    rooms: Vec<(Strip<'a>, Matrix)>,
    part: Matrix,
    outputs: Matrix,
}

impl Network {
    /// What predicts one row after another with the least delay.
    pub fn predictor(&self) -> Predictor<'_> {
        let outputs = Matrix::zeros(1, self.outputs().len());
        let bases = self.components.iter().map(|component| &component.basis);
        let rooms = bases.map(|it| (Strip::new(it, 1), Matrix::zeros(1, it.centers().columns())));
        Predictor { model: self, rooms: rooms.collect(), part: outputs.clone(), outputs }
    }
}

impl Predictor<'_> {
    /// What [`Network::predict`] gives by direct sums, to the last bit, for a `row` of the model's
    /// [`columns`](Network::columns).
    pub fn predict(&mut self, row: &[f64]) -> Result<&[f64]> {
        Error::check_shape("columns", self.model.ranges.len(), row.len())?;
        let row = MatrixView::from_row_major(row, 1, row.len())?;
        row.check_finite("features")?;
        self.model.coverage_embedding.check(row)?;
        self.outputs.as_mut_slice().fill(0.0);
        for (component, (strip, point)) in self.model.components.iter().zip(&mut self.rooms) {
            component.embedding.apply_to_row(row, 0, point.as_mut_slice());
            strip.evaluate(point.view(), &component.coefficients, self.part.view_mut());
            self.outputs.add_scaled(1.0, &self.part);
        }
        self.model.apply_links(self.outputs.as_mut_slice());
        check_results(&self.outputs)?;
        Ok(self.outputs.as_slice())
    }
}
