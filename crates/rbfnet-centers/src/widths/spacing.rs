//! One width from the spacing of the centers.

use rbfnet_core::{Matrix, Result};

use super::neighbor_distances;
use crate::{Context, Lengths, WidthRule};

/// One sigma for all: the mean distance from a center to its nearest neighbor.
#[derive(Debug, Clone, Copy, Default)]
pub struct Spacing;

impl WidthRule for Spacing {
    fn name(&self) -> String {
        "spacing".into()
    }

    fn lengths(&self, centers: &Matrix, context: &Context) -> Result<Lengths> {
        let distances = neighbor_distances(centers, 1, context.radius());
        Ok(Lengths::Shared(distances.iter().sum::<f64>() / distances.len() as f64))
    }
}
