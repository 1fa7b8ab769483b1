//! The [`WidthRule`] trait, and the built-in rules.

mod cluster;
mod neighbors;
mod spacing;

pub use cluster::Cluster;
pub use neighbors::{Neighbors, neighbor_distances};
use rbfnet_core::{Matrix, Result};
pub use spacing::Spacing;

use crate::Context;

/// A way to choose widths from where the centers lie. Check one with
/// `rbfnet::conformance::width_rule`.
#[auto_impl::auto_impl(Box, Arc)]
pub trait WidthRule: Send + Sync {
    /// How reports name it, with its arguments: `neighbors:2`.
    fn name(&self) -> String;

    /// Positive, finite lengths for the scaled `centers`, of which there is at least one.
    fn lengths(&self, centers: &Matrix, context: &Context) -> Result<Lengths>;
}

/// Widths as scaled distances. A length is the sigma of a Gaussian; each kernel turns it into its
/// own epsilon.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Lengths {
    /// One for all centers.
    Shared(f64),
    /// One for each center.
    PerCenter(Vec<f64>),
}

impl Lengths {
    /// One length for each of `centers`, or an error if they cannot serve as that.
    #[doc(hidden)]
    pub fn for_each_of(self, centers: usize) -> Result<Vec<f64>> {
        use rbfnet_core::Error;
        let lengths = match self {
            Self::Shared(length) => vec![length; centers],
            Self::PerCenter(lengths) => lengths,
        };
        Error::check_shape("lengths from the width rule", centers, lengths.len())?;
        match lengths.iter().position(|length| !(length.is_finite() && *length > 0.0)) {
            Some(k) => Err(Error::invalid("width", format!("center {} got {}", k + 1, lengths[k]))),
            None => Ok(lengths),
        }
    }
}

impl std::fmt::Debug for dyn WidthRule {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lengths(rule: &dyn WidthRule, rows: &[f64], centers: &[f64]) -> Lengths {
        let centers = Matrix::from_vec(centers.len(), 1, centers.to_vec()).unwrap();
        rule.lengths(&centers, &Context::of_points(rows.into(), None, 0)).unwrap()
    }

    #[test]
    fn every_built_in_keeps_the_contract() {
        for rule in [&Spacing as &dyn WidthRule, &Cluster, &Neighbors::new(2)] {
            crate::conformance::width_rule(rule)
                .unwrap_or_else(|error| panic!("{}: {error}", rule.name()));
        }
    }

    #[test]
    fn spacing_is_the_mean_distance_to_the_nearest_other_center() {
        assert_eq!(lengths(&Spacing, &[0.0, 5.0], &[0.0, 1.0, 5.0]), Lengths::Shared(2.0));
    }

    #[test]
    fn neighbors_is_a_root_mean_square() {
        let expected = vec![25_f64.sqrt(), 18.5_f64.sqrt(), 42.5_f64.sqrt()];
        let got = lengths(&Neighbors::new(2), &[0.0, 7.0], &[0.0, 1.0, 7.0]);
        assert_eq!(got, Lengths::PerCenter(expected));
    }

    #[test]
    fn a_cluster_of_one_point_or_none_takes_a_neighbor_distance() {
        let got = lengths(&Cluster, &[0.0, 1.0, 2.0, 100.0], &[1.0, 100.0, 300.0]);
        assert_eq!(got, Lengths::PerCenter(vec![2.0 / 3.0, 99.0, 200.0]));
    }
}
