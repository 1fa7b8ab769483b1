//! The rows that centers, widths and the ridge are chosen on.

use std::ops::Range;
use std::sync::OnceLock;

use rbfnet_core::{Matrix, Profile, Sites};

use crate::Block;
use crate::repeats::merge_near_repeats;
use crate::schema::Encoded;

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
    /// A key for each row's group, if the user named those.
    pub groups: Option<Vec<u64>>,
    /// The columns that are the indicators of each text feature.
    pub indicators: Vec<Range<usize>>,
    /// The columns that hold dates.
    pub dates: Vec<usize>,
    /// The numeric columns that have gaps, each with a fill that no row holds as its own value.
    pub gaps: Vec<(usize, f64)>,
    /// Each feature that some rows lack, by its place, with whether each row does.
    pub lacking: Vec<(usize, Vec<bool>)>,
    /// The least and the greatest value of each numeric target, among all rows.
    pub target_ranges: Vec<[f64; 2]>,
    /// The rows in which a feature is wild, in rising order.
    pub(crate) wild_rows: Vec<usize>,
    /// It leaves out wild values. Its ranges are those of all rows, not only of the sample.
    pub profile: Profile,
    pub target_profile: Profile,
    /// The number of rows that it was drawn from.
    pub population: usize,
    /// Whether these are all the rows of the fit, so that each can have a center in a square system.
    pub is_complete: bool,
    pub(crate) distinct: OnceLock<Sites>,
    pub(crate) merged: OnceLock<Option<Sites>>,
}

impl Sample {
    pub fn rows(&self) -> usize {
        self.positions.len()
    }

    /// The rows as a block, which borrows their numbers.
    pub fn block(&self) -> Block<'_> {
        Block {
            features: Encoded::Borrowed(self.features.view()),
            targets: Encoded::Borrowed(self.targets.view()),
            weights: self.weights.clone(),
            positions: self.positions.clone(),
        }
    }

    /// The least and the greatest ordinary value of each column.
    pub fn ranges(&self) -> Vec<[f64; 2]> {
        self.profile.min.iter().zip(&self.profile.max).map(|(&min, &max)| [min, max]).collect()
    }

    /// The columns that hold only whole numbers.
    pub fn whole_columns(&self) -> Vec<usize> {
        let mut whole = Vec::from_iter(0..self.features.columns());
        for row in self.features.iter_rows() {
            whole.retain(|&column| row[column].fract() == 0.0);
        }
        whole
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
