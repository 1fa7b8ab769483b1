//! Things a user should know about a result.

use rbfnet_core::{Remedy, text};
use serde::{Deserialize, Serialize};

/// Something that may make a fit or a prediction other than what was wanted, with a remedy.
#[derive(Debug, Clone, Eq, Serialize, Deserialize)]
pub struct Warning {
    code: String,
    message: String,
    /// The message with options spelled as Python's keywords, if it names any.
    #[serde(skip)]
    in_python: Option<String>,
}

impl Warning {
    /// The kind of warning, such as `rank-deficient`, for programs to act on. The codes stay the
    /// same between releases, while the words may change. `docs/warnings.md` lists them.
    pub fn code(&self) -> &str {
        &self.code
    }
}

/// For the other crates of rbfnet.
#[doc(hidden)]
impl Warning {
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into(), in_python: None }
    }

    pub fn with_remedy(code: &str, cause: &str, remedy: Remedy) -> Self {
        Self::new(code, format!("{cause}; {}", remedy.command))
            .spelled_in_python(format!("{cause}; {}", remedy.python))
    }

    pub fn spelled_in_python(self, message: String) -> Self {
        Self { in_python: Some(message), ..self }
    }

    /// The words as they are stored, before any control character is escaped.
    pub fn message(&self) -> &str {
        &self.message
    }

    pub fn in_python(&self) -> String {
        text::printable(self.in_python.as_ref().unwrap_or(&self.message))
    }
}

/// A model file holds one spelling, and a warning that is read from it is still the same.
impl PartialEq for Warning {
    fn eq(&self, other: &Self) -> bool {
        self.code == other.code && self.message == other.message
    }
}

impl std::fmt::Display for Warning {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&text::printable(&self.message))
    }
}
