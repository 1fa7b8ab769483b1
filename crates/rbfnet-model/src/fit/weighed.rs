//! The rows that a guard has weighed down.

use rbfnet_core::{remedy, text};
use rbfnet_data::Warning;
use serde::{Deserialize, Serialize};

/// So many rows are kept by their number.
const KEPT: usize = 1000;

/// An incremental fit stores it as it is, so its fields are part of that format.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct WeighedDown {
    /// The position and the share of its weight of each, the lowest share first.
    pub rows: Vec<(usize, f64)>,
    pub count: usize,
    /// How many rows they are among, with those of weight zero.
    pub among: usize,
}

impl WeighedDown {
    pub fn add(&mut self, rows: impl ExactSizeIterator<Item = (usize, f64)>) {
        self.count += rows.len();
        self.rows.extend(rows);
        self.rows.sort_by(|a, b| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0)));
        self.rows.truncate(KEPT);
    }

    /// Adds those of the rows that follow these.
    pub fn append(&mut self, later: &Self) {
        let before = self.among;
        self.add(later.rows.iter().map(|&(row, share)| (before + row, share)));
        self.count += later.count - later.rows.len();
        self.among += later.among;
    }

    pub fn warning(&self) -> Option<Warning> {
        let listed = |&(row, share): &(usize, f64)| match share {
            0.0 => format!("{} to 0", row + 1),
            _ => format!("{} to {share:.1e}", row + 1),
        };
        let &(_, least) = self.rows.first()?;
        let cause = format!(
            "{} far from the fit, and {} weighed down: row {}{}",
            text::count(self.count, "target") + if self.count == 1 { " lies" } else { " lie" },
            if self.count == 1 { "was" } else { "were" },
            text::first_of(&Vec::from_iter(self.rows.iter().map(listed)), self.count),
            if least == 0.0 { "; the error on new rows leaves out those at 0" } else { "" },
        );
        Some(Warning::with_remedy(
            "weighed-down",
            &cause,
            remedy!("if they are data, use "[loss = "squared"]),
        ))
    }
}
