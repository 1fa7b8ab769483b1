//! A width for each center from the rows nearest to it.

use rbfnet_core::{Matrix, Result};

use super::neighbor_distances;
use crate::{Context, Lengths, WidthRule};

/// A sigma for each center: the mean distance to it of the rows that are nearest to it.
///
/// A center with fewer than two distinct such rows has no spread to measure, and takes the distance
/// to its nearest neighbor.
#[derive(Debug, Clone, Copy, Default)]
pub struct Cluster;

#[derive(Clone, Default)]
struct Members {
    count: usize,
    weight: f64,
    distance: f64,
}

impl WidthRule for Cluster {
    fn name(&self) -> String {
        "cluster".into()
    }

    fn lengths(&self, centers: &Matrix, context: &Context) -> Result<Lengths> {
        let mut clusters = vec![Members::default(); centers.rows()];
        for ((center, square), weight) in
            context.nearest(centers)?.into_iter().zip(context.weights())
        {
            clusters[center].count += 1;
            clusters[center].weight += weight;
            clusters[center].distance += weight * square.sqrt();
        }
        let mut lengths = neighbor_distances(centers, 1, context.radius());
        for (length, members) in lengths.iter_mut().zip(clusters) {
            if members.count > 1 && members.distance > 0.0 {
                *length = members.distance / members.weight;
            }
        }
        Ok(Lengths::PerCenter(lengths))
    }
}
