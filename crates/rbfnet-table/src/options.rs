//! What the user can say about how a file is written.

use std::collections::BTreeMap;

pub use encoding_rs::Encoding;
use rbfnet_data::names;

/// Whatever is `None` is found from the file.
#[derive(Debug, Clone, Default)]
pub struct ReadOptions {
    /// A space stands for any run of spaces and tabs.
    pub delimiter: Option<u8>,
    pub decimal: Option<Decimal>,
    pub header: Option<bool>,
    /// Lines above the table.
    pub skip_rows: Option<u64>,
    /// Lines that are no data, counted from 1.
    pub drop_lines: Vec<u64>,
    /// Lines that are data, though they look like units or totals.
    pub keep_lines: Vec<u64>,
    /// Marks for a missing value, beside the usual ones.
    pub missing: Vec<String>,
    pub encoding: Option<&'static Encoding>,
    pub sheet: Option<String>,
    /// The only way, beside ISO 8601, that dates are written.
    pub date_format: Option<String>,
    /// Ways that a model's dates were written, which are tried beside the usual ones.
    pub known_date_formats: Vec<String>,
    /// The names of a model's features, by which a header is known, and those of its targets.
    pub known_features: Vec<String>,
    pub known_targets: Vec<String>,
    /// Whether each row is to get a prediction, so that one with no values is a row too.
    pub is_query: bool,
    pub habits: Habits,
}

/// What a fit was told about its file, by the names in `docs/tables.md`. Each counts for a later file only
/// where that leaves the matter open.
pub type Habits = BTreeMap<String, String>;

impl ReadOptions {
    pub(crate) fn habit(&self, name: &str) -> Option<&str> {
        self.habits.get(name).map(String::as_str)
    }

    /// Whether these `cells` name all features of the model. One that was fitted with no header has
    /// numbers for all its names, which a row of data may hold by chance.
    pub(crate) fn names_features(&self, cells: &[impl AsRef<str>]) -> bool {
        let mut known = self.known_features.iter().chain(&self.known_targets);
        if known.all(|name| name.parse::<std::num::NonZeroUsize>().is_ok()) {
            return false;
        }
        let features = Vec::from_iter(self.known_features.iter().map(String::as_str));
        names::find_all(&features, &Vec::from_iter(cells.iter().map(AsRef::as_ref))).is_ok()
    }
}

/// The mark before a number's fraction. The other one may then group its thousands.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Decimal {
    Point,
    Comma,
}

impl Decimal {
    pub(crate) const BOTH: [Self; 2] = [Self::Point, Self::Comma];
}
