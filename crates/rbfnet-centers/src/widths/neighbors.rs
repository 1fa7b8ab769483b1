//! A width for each center from its nearest neighbors.

use rayon::prelude::*;
use rbfnet_core::{Error, KdTree, Matrix, Result};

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
    let tree = KdTree::new(points);
    let distance = |row: usize| {
        let found = tree.nearest(points.row(row), count, |other| other.square > 0.0);
        let squares: f64 = found.iter().map(|other| other.square).sum();
        if found.is_empty() { alone } else { (squares / found.len() as f64).sqrt() }
    };
    (0..points.rows()).into_par_iter().map(distance).collect()
}
