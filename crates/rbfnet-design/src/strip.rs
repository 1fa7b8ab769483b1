//! The activations of a few rows: the innermost loop of fitting and predicting.

use rbfnet_core::{Matrix, MatrixView, MatrixViewMut, vector};

use crate::{Basis, Series};

/// Activations computed at a time: few enough to stay in the first-level cache from the distances,
/// through the kernel, to their use.
const ENTRIES: usize = 2048;

/// Room for the activations of some rows. Once made, it allocates nothing.
#[derive(Debug, Clone)]
pub struct Strip<'a> {
    basis: &'a Basis,
    activations: Vec<f64>,
    /// The scaled rows; the factors of a series; or one scaled row, and room for each center if there are slopes.
    points: Vec<f64>,
    terms: Vec<f64>,
    sums: Vec<f64>,
}

impl<'a> Strip<'a> {
    /// Room for up to `rows` rows.
    pub fn new(basis: &'a Basis, rows: usize) -> Self {
        let mut activations = Vec::new();
        vector::aligned(&mut activations, rows * basis.functions());
        let room = if basis.slopes.is_empty() { 0 } else { basis.centers().rows() };
        let points =
            basis.series.as_ref().map_or(rows * basis.centers().columns() + room, Series::room);
        Self {
            basis,
            activations,
            points: vec![0.0; points],
            terms: vec![0.0; basis.tail.len()],
            sums: vec![0.0; rows],
        }
    }

    /// The best number of rows.
    pub(crate) fn height(basis: &Basis) -> usize {
        let widest = basis.functions().max(basis.centers().columns());
        (ENTRIES / widest).max(1).next_multiple_of(basis.packed.best_queries())
    }

    /// Writes the activations of `x` into the leading columns of `out`.
    pub(crate) fn write(&mut self, x: MatrixView, mut out: MatrixViewMut) {
        let count = self.basis.functions();
        let activations = self.basis.activate(x, &mut self.points, &mut self.activations);
        for (row, activations) in activations.chunks_exact(count).enumerate() {
            out.row_mut(row)[..count].copy_from_slice(activations);
        }
    }

    /// Writes into `out` the design matrix of `x` times the coefficients of each output.
    pub fn evaluate(&mut self, x: MatrixView, coefficients: &Matrix, mut out: MatrixViewMut) {
        let (count, sums) = (self.basis.functions(), &mut self.sums[..x.rows()]);
        let activations = self.basis.activate(x, &mut self.points, &mut self.activations);
        for (output, coefficients) in coefficients.iter_rows().enumerate() {
            vector::dots(activations, &coefficients[..count], sums);
            sums.iter().enumerate().for_each(|(row, &sum)| out.row_mut(row)[output] = sum);
        }
        for row in (0..x.rows()).filter(|_| !self.basis.tail.is_empty()) {
            self.basis.tail.evaluate(x, row, &mut self.terms);
            for (out, coefficients) in out.row_mut(row).iter_mut().zip(coefficients.iter_rows()) {
                let terms = coefficients[count..].iter().zip(&self.terms);
                *out += terms.map(|(coefficient, term)| coefficient * term).sum::<f64>();
            }
        }
    }
}

impl Basis {
    /// The activations of `x`, row after row.
    fn activate<'r>(&self, x: MatrixView, points: &mut [f64], room: &'r mut Vec<f64>) -> &'r [f64] {
        let count = self.functions();
        let activations = vector::aligned(room, x.rows() * count);
        if let Some(series) = &self.series {
            let rows = activations.chunks_exact_mut(count).enumerate();
            rows.for_each(|(row, out)| series.values(x, row, points, out));
            return activations;
        }
        if !self.slopes.is_empty() {
            for (row, out) in activations.chunks_exact_mut(count).enumerate() {
                let (point, room) = points.split_at_mut(x.columns());
                self.scaling().apply_into(x.row_range(row..row + 1), point);
                self.activate_with_slopes(point, &mut room[..self.centers().rows()], out);
            }
            return activations;
        }
        let points = &mut points[..x.rows() * x.columns()];
        self.scaling().apply_into(x, points);
        self.scaled_squares(points, activations);
        self.kernel.values(activations);
        if self.normalized {
            let rows = points.chunks_exact(x.columns()).zip(activations.chunks_exact_mut(count));
            for (point, activations) in rows {
                self.normalize(point, activations);
            }
        }
        activations
    }
}
