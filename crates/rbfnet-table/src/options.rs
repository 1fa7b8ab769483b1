//! What the user can say about how a file is written.

pub use encoding_rs::Encoding;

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
    /// Marks for a missing value, beside the usual ones.
    pub missing: Vec<String>,
    pub encoding: Option<&'static Encoding>,
    pub sheet: Option<String>,
    /// The only way, beside ISO 8601, that dates are written.
    pub date_format: Option<String>,
    /// Ways that a model's dates were written, which are tried beside the usual ones.
    pub known_date_formats: Vec<String>,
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
