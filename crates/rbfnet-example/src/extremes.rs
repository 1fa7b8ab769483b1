use rbfnet::centers::{Context, Selection};
use rbfnet::{CenterSelector, Result};

/// This many rows, at even ranks from the lowest target to the highest.
pub struct Extremes(pub usize);

impl CenterSelector for Extremes {
    fn name(&self) -> String {
        format!("extremes:{}", self.0)
    }

    fn select(&self, context: &Context) -> Result<Selection> {
        let target = context.targets().column(0);
        let mut ranked: Vec<usize> = (0..target.len()).collect();
        ranked.sort_by(|&a, &b| target[a].total_cmp(&target[b]));

        let count = self.0.min(ranked.len());
        let row = |k| ranked[k * (ranked.len() - 1) / (count - 1).max(1)];
        context.select_rows(&Vec::from_iter((0..count).map(row)))
    }

    fn count(&self, _: &Context) -> Option<usize> {
        Some(self.0)
    }
}
