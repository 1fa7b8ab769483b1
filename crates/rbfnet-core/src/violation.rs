//! What a conformance check returns when an implementation breaks its trait's contract.

use crate::Error;

/// A broken part of a trait's contract, in words.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Violation(String);

impl Violation {
    /// Fails with `message` unless the property `holds`.
    #[doc(hidden)]
    pub fn unless(holds: bool, message: impl FnOnce() -> String) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self(message())) }
    }
}

impl From<Error> for Violation {
    fn from(error: Error) -> Self {
        Self(format!("failed on valid input: {error}"))
    }
}
