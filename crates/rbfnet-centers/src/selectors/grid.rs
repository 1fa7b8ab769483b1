//! Centers on an even grid.

use std::ops::Range;

use rbfnet_core::Result;

use crate::{CenterSelector, Context, Selection};

/// An even grid over the data's range, ends included, with the last feature running fastest.
///
/// There are `steps` to the power of the number of features, so it suits few features. A constant
/// feature has one step, and a single step lies in the middle. A text feature has a step for each
/// category.
#[derive(Debug, Clone, Copy)]
pub struct Grid {
    steps: usize,
}

impl Grid {
    /// A grid of `steps` points along each feature.
    pub fn new(steps: usize) -> Self {
        Self { steps }
    }

    fn steps_along(self, context: &Context) -> Vec<usize> {
        let steps = |columns: Range<usize>| match columns.len() {
            1 if context.varies(columns.start) => self.steps,
            categories => categories * self.steps.min(1),
        };
        context.features().into_iter().map(steps).collect()
    }
}

fn product(steps: &[usize]) -> usize {
    steps.iter().fold(1, |product, &steps| product.saturating_mul(steps))
}

impl CenterSelector for Grid {
    fn name(&self) -> String {
        format!("grid:{}", self.steps)
    }

    fn select(&self, context: &Context) -> Result<Selection> {
        let steps = self.steps_along(context);
        let features = context.features();
        Ok(context.select_in_box(product(&steps), |center, column| {
            let feature = features.partition_point(|columns| columns.end <= column);
            let columns = &features[feature];
            let step = center / product(&steps[feature + 1..]) % steps[feature];
            match steps[feature] {
                _ if columns.len() > 1 => f64::from(columns.start + step == column),
                1 => 0.5,
                along => step as f64 / (along - 1) as f64,
            }
        }))
    }

    fn count(&self, context: &Context) -> Option<usize> {
        Some(product(&self.steps_along(context)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_grid_spans_the_features_that_vary() {
        let context = Context::of_points((&[[0.0, 7.0, 10.0], [1.0, 7.0, 30.0]]).into(), None, 0);
        let centers = Grid::new(3).select(&context).unwrap().into_centers();
        assert_eq!(centers.column(0), [0.0, 0.0, 0.0, 0.5, 0.5, 0.5, 1.0, 1.0, 1.0]);
        assert_eq!(centers.column(1), [7.0; 9]);
        assert_eq!(centers.column(2), [10.0, 20.0, 30.0].repeat(3));
    }
}
