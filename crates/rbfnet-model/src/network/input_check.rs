//! Looking rows over for reasons to distrust what is predicted for them.

use rbfnet_core::{Data, MatrixView, Result, text};
use rbfnet_data::schema::Encoded;
use rbfnet_data::{Substitutions, Warning, for_each_slice};

use crate::Network;

/// What was noticed in the rows so far, which may come in batches.
#[doc(hidden)]
pub struct InputCheck<'a> {
    model: &'a Network,
    rows: usize,
    far: usize,
    first_far: Vec<usize>,
    substitutions: Substitutions,
}

impl<'a> InputCheck<'a> {
    pub fn new(model: &'a Network) -> Self {
        Self {
            model,
            rows: 0,
            far: 0,
            first_far: Vec::new(),
            substitutions: Substitutions::default(),
        }
    }

    pub fn add(&mut self, rows: Data) -> Result<()> {
        for_each_slice(rows, self.model.encoded_rows(rows), |slice| {
            self.add_encoded(slice, self.model.encode(slice)?.view())
        })
    }

    pub(super) fn add_encoded(&mut self, rows: Data, encoded: MatrixView) -> Result<()> {
        let far = self.model.far_rows(encoded);
        let room = text::SHOWN - self.first_far.len();
        self.first_far.extend(far.iter().take(room).map(|row| self.rows + row + 1));
        self.far += far.len();
        self.rows += encoded.rows();
        self.substitutions.add(&self.model.features, rows, None)
    }

    pub fn warnings(&self) -> Vec<Warning> {
        let mut warnings = self.substitutions.warnings(&self.model.features);
        let (verb, noun) = if self.far == 1 { ("lies", "row") } else { ("lie", "rows") };
        let message = format!(
            "{} of {} {verb} far outside the training data, where predictions can be wildly wrong: {noun} {}",
            self.far,
            text::count(self.rows, "row"),
            text::first_of(&self.first_far, self.far),
        );
        warnings.extend((self.far > 0).then(|| Warning::new("far-rows", message)));
        warnings
    }
}

impl Network {
    /// Reasons to distrust predictions on these rows: some lie far from the training data, have
    /// categories that were not among it, or lack values.
    pub fn warnings_for<'a>(&self, rows: impl Into<Data<'a>>) -> Result<Vec<Warning>> {
        let mut check = InputCheck::new(self);
        check.add(rows.into())?;
        Ok(check.warnings())
    }

    /// Those of some encoded `rows` that lie far from the training data.
    fn far_rows(&self, rows: MatrixView) -> Vec<usize> {
        let Self { coverage, coverage_embedding: embedding, report, .. } = self;
        let mut points = embedding.apply(rows);
        // Files of version 2 have the dates of a season among these coordinates. No row is far for those.
        for trend in embedding.trends() {
            let mut held = points.into_matrix();
            for row in 0..held.rows() {
                held[(row, trend)] =
                    held[(row, trend)].min(coverage.max[trend]).max(coverage.min[trend]);
            }
            points = Encoded::Owned(held);
        }
        coverage.far_rows(points.view(), report.rows)
    }

    /// Whether each of the `rows` lies far from the training data.
    pub fn are_far<'a>(&self, rows: impl Into<Data<'a>>) -> Result<Vec<bool>> {
        let rows = self.encode(rows)?;
        let mut are_far = vec![false; rows.view().rows()];
        self.far_rows(rows.view()).into_iter().for_each(|row| are_far[row] = true);
        Ok(are_far)
    }
}
