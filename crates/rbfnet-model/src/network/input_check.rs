//! Looking rows over for reasons to distrust what is predicted for them.

use rbfnet_core::{Data, Result, text};
use rbfnet_data::{Substitutions, Warning, ZoneCheck, for_each_slice};

use crate::Network;

/// What was noticed in the rows so far, which may come in batches.
#[doc(hidden)]
pub struct InputCheck<'a> {
    model: &'a Network,
    rows: usize,
    far: usize,
    first_far: Vec<usize>,
    substitutions: Substitutions,
    zones: ZoneCheck,
}

impl<'a> InputCheck<'a> {
    pub fn new(model: &'a Network) -> Self {
        Self {
            model,
            rows: 0,
            far: 0,
            first_far: Vec::new(),
            substitutions: Substitutions::default(),
            zones: ZoneCheck::default(),
        }
    }

    pub fn add(&mut self, rows: Data) -> Result<()> {
        self.zones.add(&self.model.features, rows)?;
        for_each_slice(rows, self.model.block_rows(rows), |slice| {
            let encoded = self.model.encode(slice)?;
            let far = self.model.coverage.far_rows(encoded.view(), self.model.report.rows);
            let room = text::SHOWN - self.first_far.len();
            self.first_far.extend(far.iter().take(room).map(|row| self.rows + row + 1));
            self.far += far.len();
            self.rows += slice.rows()?;
            self.substitutions.add(&self.model.features, slice, None)
        })
    }

    pub fn warnings(&self) -> Vec<Warning> {
        let mut warnings = self.substitutions.warnings(&self.model.features);
        warnings.extend(self.zones.warnings(&self.model.features));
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
