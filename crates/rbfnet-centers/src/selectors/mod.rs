//! The [`CenterSelector`] trait, and the built-in selectors.

mod farthest;
mod grid;
mod kmeans;
mod per_class;
mod random;
mod silhouette;

pub use farthest::{FarthestPoint, farthest_points};
pub use grid::Grid;
pub use kmeans::KMeans;
pub use per_class::KMeansPerClass;
pub use random::{RandomRows, Uniform};
use rbfnet_core::Result;
pub use silhouette::Silhouette;

use crate::{Context, Selection};

/// A way to place centers. Check one with `rbfnet::conformance::center_selector`.
#[auto_impl::auto_impl(Box, Arc)]
pub trait CenterSelector: Send + Sync {
    /// How reports name it, with its arguments: `kmeans:40`.
    fn name(&self) -> String;

    /// Places the centers. The same context must give the same centers.
    fn select(&self, context: &Context) -> Result<Selection>;

    /// How many centers it means to place, if that is known beforehand. A fit then refuses too many
    /// before any work is done, and warns if the data allow only fewer.
    fn count(&self, context: &Context) -> Option<usize> {
        let _ = context;
        None
    }

    /// How many rows it wants to see, at least, when the data are large enough to be sampled.
    fn sample_size(&self) -> usize {
        0
    }
}

impl std::fmt::Debug for dyn CenterSelector {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.name())
    }
}

/// A sample with this many rows for each center places them almost as well as all rows do.
const ROWS_PER_CENTER: usize = 64;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_keeps_the_contract() {
        let selectors: [&dyn CenterSelector; 6] = [
            &KMeans::new(7),
            &KMeansPerClass::new(3),
            &RandomRows::new(7),
            &Uniform::new(7),
            &Grid::new(3),
            &FarthestPoint::new(7),
        ];
        for selector in selectors {
            crate::conformance::center_selector(selector)
                .unwrap_or_else(|error| panic!("{}: {error}", selector.name()));
        }
    }
}
