//! Padding around a cell, and the marks for a missing value.

use crate::{Decimal, number};

/// Missing in any column, in any letter case.
const MARKS: [&str; 8] = ["na", "n/a", "nan", "null", "?", "#n/a", "<na>", "\\n"];
/// Missing among numbers and dates. Among words they may well be a category.
const FAINT_MARKS: [&str; 8] = ["none", "nil", "missing", "nat", "n.a.", "-nan", "—", "–"];

pub(crate) fn trim(cell: &str) -> &str {
    cell.trim_matches(|c: char| {
        c.is_whitespace() || matches!(c, '\0' | '\u{1a}' | '\u{200b}' | '\u{feff}')
    })
}

/// The marks that mean no value: the usual ones, and the user's.
#[derive(Debug, Clone, Default)]
pub(crate) struct Missing {
    pub marks: Vec<String>,
    numbers: Vec<f64>,
}

impl Missing {
    pub fn new(marks: &[String]) -> Self {
        Self {
            marks: marks.into(),
            numbers: marks.iter().filter_map(|mark| mark.parse().ok()).collect(),
        }
    }

    /// In a column of any kind. A number as a mark is met in any spelling.
    pub fn always(&self, cell: &str) -> bool {
        let is_marked = |decimal| {
            number::parse(cell, decimal).is_some_and(|value| self.numbers.contains(&value))
        };
        cell.is_empty()
            || MARKS.iter().any(|mark| mark.eq_ignore_ascii_case(cell))
            || self.marks.iter().any(|mark| mark == cell)
            || (!self.numbers.is_empty() && Decimal::BOTH.into_iter().any(is_marked))
    }

    /// In a column of numbers or dates.
    pub fn among_numbers(&self, cell: &str) -> bool {
        self.always(cell) || is_faint(cell)
    }
}

/// Also any run of dashes, dots or stars.
pub(crate) fn is_faint(cell: &str) -> bool {
    cell.bytes().all(|byte| matches!(byte, b'-' | b'.' | b'*'))
        || FAINT_MARKS.iter().any(|mark| mark.eq_ignore_ascii_case(cell))
}
