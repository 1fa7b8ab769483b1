//! Things a user should know about a result.

use serde::{Deserialize, Serialize};

/// Something that may make a fit or a prediction other than what was wanted, with a remedy.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Warning {
    code: String,
    message: String,
}

impl Warning {
    #[doc(hidden)]
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into() }
    }

    /// The words as they are stored, before any control character is escaped.
    #[doc(hidden)]
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The kind of warning, such as `rank-deficient`, for programs to act on. The codes stay the
    /// same between releases, while the words may change. `docs/warnings.md` lists them.
    pub fn code(&self) -> &str {
        &self.code
    }
}

impl std::fmt::Display for Warning {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&rbfnet_core::text::printable(&self.message))
    }
}
