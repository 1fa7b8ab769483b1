//! What a cell holds, and the marks for a missing value.

use std::borrow::Cow;

use rbfnet_data::date::Moment;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Cell<'a> {
    /// The empty text is a cell with no value.
    Text(&'a str),
    /// Also a duration, in seconds. It is never NaN.
    Number(f64),
    Boolean(bool),
    Date(Moment),
    /// A formula whose result was not saved with it.
    Uncomputed,
}

impl<'a> Cell<'a> {
    pub fn spelled(self) -> Cow<'a, str> {
        match self {
            Self::Text(text) => text.into(),
            Self::Number(number) => number.to_string().into(),
            Self::Boolean(true) => "True".into(),
            Self::Boolean(false) => "False".into(),
            Self::Date(moment) => moment.to_string().into(),
            Self::Uncomputed => "".into(),
        }
    }
}

/// What a file says of the type of a column.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(not(feature = "parquet"), expect(dead_code, reason = "only Parquet has such columns"))]
pub(crate) enum Declared {
    /// Its cells are text, which may spell values of any type.
    Nothing,
    /// Each cell has its own type, though people type numbers and dates into text cells too.
    ByCell,
    /// Numbers, dates or booleans.
    Values,
    /// Text that stays text, unless it is all dates in ISO 8601.
    Text,
    /// Labels, of whatever type.
    Categories,
    /// A type, by its name, that is none of these.
    Unreadable(String),
}

impl Declared {
    /// Whether text such as `NA` and `02134` means what it says.
    pub(crate) fn is_literal(&self) -> bool {
        matches!(self, Self::Text | Self::Categories)
    }
}

/// Missing in any column, in any letter case.
const MARKS: [&str; 8] = ["na", "n/a", "nan", "null", "?", "#n/a", "<na>", "\\n"];
/// Missing among numbers and dates. Among words they may well be a category.
const FAINT_MARKS: [&str; 8] = ["none", "nil", "missing", "nat", "n.a.", "-nan", "—", "–"];

#[inline]
pub(crate) fn trim(cell: &str) -> &str {
    let ends = [cell.as_bytes().first(), cell.as_bytes().last()];
    if ends.iter().all(|end| end.is_some_and(u8::is_ascii_graphic)) {
        return cell;
    }
    cell.trim_matches(|c: char| {
        c.is_whitespace() || matches!(c, '\0' | '\u{1a}' | '\u{200b}' | '\u{feff}')
    })
}

pub(crate) fn is_usual_mark(cell: &str) -> bool {
    MARKS.iter().any(|mark| mark.eq_ignore_ascii_case(cell))
}

/// Also any run of dashes, dots or stars.
pub(crate) fn is_faint(cell: &str) -> bool {
    cell.bytes().all(|byte| matches!(byte, b'-' | b'.' | b'*'))
        || FAINT_MARKS.iter().any(|mark| mark.eq_ignore_ascii_case(cell))
}
