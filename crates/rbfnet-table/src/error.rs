//! What can be wrong with a table.

use rbfnet_core::text::some_of;

use crate::batch::Place;

#[derive(Debug, thiserror::Error)]
pub enum TableError {
    #[error("it has no rows of data")]
    Empty,
    #[error(
        "line {line} has {found} fields, but the table has {expected}; if that line is no data, use --drop-lines {line}, and otherwise check --delimiter"
    )]
    Ragged { line: u64, expected: usize, found: usize },
    #[error(
        "two columns are named {name:?}; if line {line} is not the header, use --skip-rows {line} or --header no"
    )]
    RepeatedName { name: String, line: u64 },
    #[error("there is no column {name:?}; the columns are {}", some_of(.known))]
    NoColumn { name: String, known: Vec<String> },
    #[error("line {line}, column {column:?}: {value:?} {problem}")]
    Cell { line: u64, column: String, value: String, problem: String },
    #[error("the column {column:?} cannot be used: it has {obstacle}")]
    Unusable { column: String, obstacle: String },
    #[error("line {line} {problem}")]
    Line { line: u64, problem: String },
    #[error("it changed while it was being read; wait until it is complete, or use a copy")]
    Changed,
    /// A fault of the file as a whole, or one that its format's library found.
    #[error("{0}")]
    File(String),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl TableError {
    pub(crate) fn line(line: u64, problem: impl Into<String>) -> Self {
        Self::Line { line, problem: problem.into() }
    }
}

/// A cell that a message may have to name.
#[derive(Debug, Clone)]
pub(crate) struct Spot {
    pub line: u64,
    pub value: String,
}

impl Spot {
    pub fn new(line: u64, cell: &str) -> Self {
        const SHOWN_CHARACTERS: usize = 60;
        Self { line, value: cell.chars().take(SHOWN_CHARACTERS).collect() }
    }

    pub fn error(&self, column: &str, problem: impl Into<String>) -> TableError {
        TableError::Cell {
            line: self.line,
            column: column.into(),
            value: self.value.clone(),
            problem: problem.into(),
        }
    }
}

/// How the cells of a column fare under one way of reading them.
#[derive(Debug, Clone, Default)]
pub(crate) struct Reading {
    pub matches: usize,
    pub first_miss: Option<Spot>,
}

impl Reading {
    #[inline]
    pub fn count(&mut self, matched: bool, place: Place) {
        self.matches += usize::from(matched);
        if !matched && self.first_miss.is_none() {
            self.first_miss = Some(place.spot());
        }
    }
}
