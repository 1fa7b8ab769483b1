//! What can be wrong with a table.

use rbfnet_core::text::some_of;

use crate::{Fault, Fix};

#[derive(Debug, thiserror::Error)]
pub enum TableError {
    #[error("it has no rows of data")]
    Empty,
    #[error(
        "two columns are named {name:?}; if line {line} is not the header, use --skip-rows {line} or --header no"
    )]
    RepeatedName { name: String, line: u64 },
    #[error("there is no column {name:?}; the columns are {}", some_of(.known))]
    NoColumn { name: String, known: Vec<String> },
    /// There is at least one.
    #[error("{}", .0[0])]
    Faults(Vec<Fault>),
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

impl From<Fault> for TableError {
    fn from(fault: Fault) -> Self {
        Self::Faults(vec![fault])
    }
}

impl TableError {
    /// Fails if there are any `faults`.
    pub fn check(faults: Vec<Fault>) -> Result<(), Self> {
        if faults.is_empty() { Ok(()) } else { Err(Self::Faults(faults)) }
    }

    pub(crate) fn unusable(column: &str, obstacle: &str) -> Self {
        let problem = format!("the column {column:?} cannot be used: it has {obstacle}");
        Fault::new(problem, "leave it out", Some(Fix::Ignore(column.into()))).into()
    }

    pub(crate) fn line(line: u64, problem: impl Into<String>) -> Self {
        Self::Line { line, problem: problem.into() }
    }
}
