//! What can be wrong with a table.

use rbfnet_core::text::some_of;

#[derive(Debug, thiserror::Error)]
pub enum TableError {
    #[error("it has no rows of data")]
    Empty,
    #[error("line {line} has {found} fields, but the first has {expected}")]
    Ragged { line: u64, expected: usize, found: usize },
    #[error("two columns are named {0:?}")]
    RepeatedName(String),
    #[error("there is no column {name:?}; the columns are {}", some_of(.known))]
    NoColumn { name: String, known: Vec<String> },
    #[error("line {line}, column {column:?}: {value:?} {problem}")]
    Cell { line: u64, column: String, value: String, problem: &'static str },
    #[error(transparent)]
    Csv(#[from] csv::Error),
}
