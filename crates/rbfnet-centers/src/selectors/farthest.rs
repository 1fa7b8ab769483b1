//! Farthest-point sampling.

use rbfnet_core::{Matrix, Monitor, PointSet, Result, vector};

use super::ROWS_PER_CENTER;
use crate::{CenterSelector, Context, Selection};

/// Starts from a random row, and adds each time the row farthest from all centers so far
/// (Gonzalez, 1985). It covers the data evenly, outliers included.
#[derive(Debug, Clone, Copy)]
pub struct FarthestPoint {
    count: usize,
}

impl FarthestPoint {
    /// Picks `count` rows.
    pub fn new(count: usize) -> Self {
        Self { count }
    }
}

impl CenterSelector for FarthestPoint {
    fn name(&self) -> String {
        format!("farthest:{}", self.count)
    }

    fn select(&self, context: &Context) -> Result<Selection> {
        let first = context.random().weighted_subset(context.weights(), 1)[0];
        context.select_rows(&farthest_points(context.rows(), first, self.count, context.monitor())?)
    }

    fn count(&self, _: &Context) -> Option<usize> {
        Some(self.count)
    }

    fn sample_size(&self) -> usize {
        self.count.saturating_mul(ROWS_PER_CENTER)
    }
}

/// Up to `count` distinct `points`, from `first` on, each the farthest from those before it.
#[doc(hidden)]
pub fn farthest_points(
    points: &Matrix,
    first: usize,
    count: usize,
    monitor: &Monitor,
) -> Result<Vec<usize>> {
    let packed = PointSet::new(points);
    let mut nearest = vec![f64::INFINITY; points.rows()];
    let mut squares = vec![0.0; points.rows()];
    let (mut chosen, mut next) = (Vec::new(), first);
    while chosen.len() < count && nearest[next] > 0.0 {
        monitor.check()?;
        chosen.push(next);
        packed.squared_distances(points.row(next), &mut squares);
        vector::lower_to(&mut nearest, &squares);
        next = vector::argmax(&nearest);
    }
    Ok(chosen)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_pick_is_the_farthest_and_none_repeats() {
        let points = Matrix::from_vec(5, 1, vec![0.0, 1.0, 4.0, 10.0, 10.0]).unwrap();
        assert_eq!(farthest_points(&points, 0, 9, &Monitor::default()).unwrap(), [0, 3, 2, 1]);
    }
}
