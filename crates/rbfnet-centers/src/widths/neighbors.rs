//! A width for each center from its nearest neighbors.

use rbfnet_core::{Error, Matrix, PointSet, Result};

use crate::{Context, Lengths, WidthRule};

/// A sigma for each center: the root mean square distance to its nearest other centers (Moody and
/// Darken, 1989).
#[derive(Debug, Clone, Copy)]
pub struct Neighbors {
    count: usize,
}

impl Neighbors {
    /// Looks at `count` neighbors, or at all if there are fewer.
    pub fn new(count: usize) -> Self {
        Self { count }
    }
}

impl WidthRule for Neighbors {
    fn name(&self) -> String {
        format!("neighbors:{}", self.count)
    }

    fn lengths(&self, centers: &Matrix, context: &Context) -> Result<Lengths> {
        if self.count == 0 {
            return Err(Error::invalid("width", "neighbors needs at least 1 neighbor"));
        }
        Ok(Lengths::PerCenter(neighbor_distances(centers, self.count, context.radius())))
    }
}

/// The root mean square distance from each point to the `count` nearest that lie elsewhere, or
/// `alone` if none does.
#[doc(hidden)]
pub fn neighbor_distances(points: &Matrix, count: usize, alone: f64) -> Vec<f64> {
    PointSet::new(points).map_distances(points, |_, squares| {
        let coincident = squares.iter().filter(|&&square| square == 0.0).count();
        let found = count.min(squares.len() - coincident);
        if found == 0 {
            return alone;
        }
        let last = coincident + found - 1;
        squares.select_nth_unstable_by(last, f64::total_cmp);
        (squares[..=last].iter().sum::<f64>() / found as f64).sqrt()
    })
}
