//! The rows that centers, widths and the ridge are chosen on.

use std::ops::Range;
use std::sync::OnceLock;

use rbfnet_core::{Matrix, Profile, Scaling, Sites, vector};

use crate::repeats::merge_near_repeats;

/// The rows of a sample, unless a selector asks for more or the memory allows fewer.
pub const SAMPLE_ROWS: usize = 1 << 16;
/// No memory limit cuts a sample below this many rows, so that each row of a small table can have a
/// center.
pub const FEW_ROWS: usize = 2500;
/// Rows with a wild feature are few if there are only this many, or one in this many.
const FEW_WILD: usize = 3;
const ROWS_PER_WILD: usize = 100;

/// Encoded rows of positive weight, in their order: all of them if they are few, and otherwise a
/// random draw that holds rows of every class and category.
#[derive(Debug, Clone)]
pub struct Sample {
    pub features: Matrix,
    pub targets: Matrix,
    /// A row that was likelier to be drawn than most weighs that much less.
    pub weights: Option<Vec<f64>>,
    /// Where each row stood among all, counted from 0.
    pub positions: Vec<usize>,
    /// The number of classes, if the targets stand for classes.
    pub classes: Option<usize>,
    /// The class of each row in that case.
    pub row_classes: Option<Vec<usize>>,
    /// The columns that are the indicators of each text feature.
    pub indicators: Vec<Range<usize>>,
    /// The columns that hold dates.
    pub dates: Vec<usize>,
    /// The coordinates of each circle and sphere, which must share one scale.
    pub(crate) tied: Vec<Range<usize>>,
    /// The columns that only the tail sees.
    pub(crate) trends: Vec<usize>,
    pub has_log_targets: bool,
    /// The rows in which a feature is wild, in rising order.
    pub(crate) wild_rows: Vec<usize>,
    /// It leaves out wild values. Its ranges are those of all rows, not only of the sample.
    pub profile: Profile,
    pub target_profile: Profile,
    /// The number of rows that it was drawn from.
    pub population: usize,
    /// Whether these are all the rows of the fit, so that each can have a center in a square system.
    pub is_complete: bool,
    /// Whether the fit is an incremental one, which cannot measure its error when it is solved.
    pub awaits_more_rows: bool,
    pub(crate) distinct: OnceLock<Sites>,
    pub(crate) merged: OnceLock<Option<Sites>>,
}

impl Sample {
    pub fn rows(&self) -> usize {
        self.positions.len()
    }

    /// Indicators stay as they are: two categories are then as far apart, on average, as two rows
    /// are in a standardized feature, and a rare one is not blown up.
    pub fn standard_scaling(&self) -> Scaling {
        let mut scaling = Scaling::standard(&self.profile);
        self.indicators.iter().for_each(|columns| scaling.factor[columns.clone()].fill(1.0));
        self.constrained(scaling)
    }

    /// The nearest scaling that keeps circles and spheres round, and trends out of the distances.
    pub fn constrained(&self, mut scaling: Scaling) -> Scaling {
        for columns in &self.tied {
            let spreads = &self.profile.deviation[columns.clone()];
            let factors = &mut scaling.factor[columns.clone()];
            let scaled = Vec::from_iter(factors.iter().zip(spreads).map(|(a, b)| a * b));
            let shared = vector::norm(&scaled) / vector::norm(spreads);
            factors.fill(if shared.is_normal() { shared } else { 1.0 });
        }
        self.trends.iter().for_each(|&column| scaling.factor[column] = 0.0);
        scaling
    }

    /// Moves `point` out onto the circles and spheres that the rows lie on.
    pub fn project(&self, point: &mut [f64]) {
        for columns in &self.tied {
            let radius = vector::norm(&self.features.row(0)[columns.clone()]);
            let part = &mut point[columns.clone()];
            vector::scale(part, radius / vector::norm(part).max(f64::EPSILON * radius));
        }
    }

    /// Whether a column is a number of its own: no indicator, and no part of a period or sphere.
    pub fn can_warp(&self, column: usize) -> bool {
        let mut groups = self.indicators.iter().chain(&self.tied);
        !self.trends.contains(&column) && !groups.any(|columns| columns.contains(&column))
    }

    pub fn has_wild_rows(&self) -> bool {
        !self.wild_rows.is_empty()
    }

    /// Whether `row` is one of a few with a wild feature. A few such rows would set a search's
    /// scales and drown its losses, while many are a part of the data that needs centers too.
    pub fn is_stray(&self, row: usize) -> bool {
        self.wild_rows.len() <= FEW_WILD.max(self.rows() / ROWS_PER_WILD)
            && self.wild_rows.binary_search(&row).is_ok()
    }

    /// The distinct points of some `rows`, sorted.
    pub fn sorted_sites(&self, rows: Vec<usize>) -> Sites {
        Sites::sorted(self.features.view(), self.targets.view(), self.weights.as_deref(), rows)
    }

    /// The distinct points, sorted.
    pub fn distinct_sites(&self) -> &Sites {
        self.distinct.get_or_init(|| self.sorted_sites((0..self.rows()).collect()))
    }

    /// The same, with near-repeats as one.
    pub fn merged_sites(&self) -> &Sites {
        let merged = self.merged.get_or_init(|| merge_near_repeats(self.distinct_sites(), self));
        merged.as_ref().unwrap_or_else(|| self.distinct_sites())
    }
}
