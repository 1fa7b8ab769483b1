//! Centers placed by chance.

use rbfnet_core::Result;

use super::ROWS_PER_CENTER;
use crate::{CenterSelector, Context, Selection};

/// Centers on distinct rows, drawn in proportion to their weights.
#[derive(Debug, Clone, Copy)]
pub struct RandomRows {
    count: usize,
}

impl RandomRows {
    /// Draws `count` rows.
    pub fn new(count: usize) -> Self {
        Self { count }
    }
}

impl CenterSelector for RandomRows {
    fn name(&self) -> String {
        format!("random:{}", self.count)
    }

    fn select(&self, context: &Context) -> Result<Selection> {
        context.select_rows(&context.random().weighted_subset(context.weights(), self.count))
    }

    fn count(&self, _: &Context) -> Option<usize> {
        Some(self.count)
    }

    fn sample_size(&self) -> usize {
        self.count.saturating_mul(ROWS_PER_CENTER)
    }
}

/// Centers drawn evenly from the data's bounding box, whether or not there are rows nearby.
#[derive(Debug, Clone, Copy)]
pub struct Uniform {
    count: usize,
}

impl Uniform {
    /// Draws `count` points.
    pub fn new(count: usize) -> Self {
        Self { count }
    }
}

impl CenterSelector for Uniform {
    fn name(&self) -> String {
        format!("uniform:{}", self.count)
    }

    fn select(&self, context: &Context) -> Result<Selection> {
        let mut random = context.random();
        // The box around a single point has room for one center.
        let count = if context.rows().rows() == 1 { self.count.min(1) } else { self.count };
        Ok(context.select_in_box(count, |_, _| random.uniform()))
    }

    fn count(&self, _: &Context) -> Option<usize> {
        Some(self.count)
    }
}
