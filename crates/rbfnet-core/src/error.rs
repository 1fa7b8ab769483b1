//! The one error type of the library.

use crate::{Remedy, remedy};

/// A result whose error is rbfnet's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something could not be done.
///
/// Rows and columns count from 0 in the fields and from 1 in the messages.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what its fields mean")]
pub enum Error {
    /// There is nothing to work on.
    #[error("there are no {what}")]
    Empty { what: &'static str },

    /// Two sizes that must agree do not.
    #[error("expected {expected} {what}, found {found}")]
    Shape { what: &'static str, expected: usize, found: usize },

    /// An input holds NaN or an infinity.
    #[error("the {what} hold {value} in row {}, column {}", .row + 1, .column + 1)]
    NotFinite { what: &'static str, row: usize, column: usize, value: f64 },

    /// A sample weight is below zero.
    #[error("the sample weight in row {} is {value}; weights cannot be negative", .row + 1)]
    NegativeWeight { row: usize, value: f64 },

    /// A target has no logarithm.
    #[error("the targets hold {value} in row {}, column {}; the log transform needs them above 0", .row + 1, .column + 1)]
    NotPositive { row: usize, column: usize, value: f64 },

    /// A latitude is none.
    #[error("the latitude is {value} in row {}, which is beyond a pole; give degrees from -90 to 90", .row + 1)]
    BeyondPole { row: usize, value: f64 },

    /// An option has a value that cannot work, alone or with the others.
    #[error("invalid {what}: {reason}")]
    Invalid { what: String, reason: String },

    /// A name is not one of those known.
    #[error("there is no {what} {name:?}; the choices are {}", crate::text::printable(&.known.join(", ")))]
    Unknown { what: &'static str, name: String, known: Vec<String> },

    /// A method or backend was left out of this build.
    #[error("this build has no {what}: it needs the cargo feature `{feature}`")]
    MissingFeature { what: String, feature: &'static str },

    /// The work would pass the memory limit. Nothing was allocated for it.
    #[error("{what} would need {} ({bytes} bytes); the limit is {}", size(*.bytes), size(*.limit))]
    TooLarge { what: String, bytes: u64, limit: u64 },

    /// The solver would give no correct digit. `condition` is a lower bound.
    #[error("{what} cannot be solved: the matrix has condition {condition:.0e} or more")]
    IllConditioned { what: &'static str, condition: f64 },

    /// An iterative solver did not reach its tolerance. Both figures are shares of the target's range.
    #[error(
        "the iteration did not converge: after {steps} steps the residual is {residual:.1e}, and the tolerance {tolerance:e}"
    )]
    NotConverged { steps: usize, residual: f64, tolerance: f64 },

    /// A Cholesky factorization met a pivot that is not positive.
    #[error("the matrix is not positive definite to working precision")]
    NotPositiveDefinite,

    /// A backend gave up on a factorization, or gave one that failed its check.
    #[error("the {what} on the {backend} backend failed: {reason}")]
    Factorization { what: &'static str, backend: String, reason: String },

    /// Finite inputs led to numbers beyond the range of `f64`.
    #[error("{what} overflowed the range of 64-bit floats")]
    Overflow { what: String },

    /// A model file is damaged, or is no model file.
    #[error("not a valid model file: {reason}")]
    ModelFile { reason: String },

    /// A model file was written by a later release.
    #[error("the model file has format version {found}; this release reads up to {supported}")]
    NewerModelFile { found: u64, supported: u64 },

    /// A file could not be read or written.
    #[error("cannot {action} {path:?}: {reason}")]
    Io { action: &'static str, path: std::path::PathBuf, reason: String },

    /// The work was stopped through its [`Monitor`](crate::Monitor).
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    /// An [`Error::Invalid`], which reads "invalid `what`: `reason`".
    pub fn invalid(what: impl Into<String>, reason: impl Into<String>) -> Self {
        Self::Invalid { what: what.into(), reason: reason.into() }
    }

    /// A remedy, where there is a usual one. It names the command's options; the builder's methods
    /// have the same names.
    pub fn hint(&self) -> Option<&'static str> {
        self.remedy().map(|remedy| remedy.command)
    }

    #[doc(hidden)]
    pub fn remedy(&self) -> Option<Remedy> {
        Some(match self {
            Self::TooLarge { .. } => remedy!(
                "use fewer centers (such as " [centers = "kmeans:1000"] "), a lower " [tail]
                ", or more " [memory] " if the machine has it"
            ),
            Self::IllConditioned { .. } => {
                remedy!("use " [solver = "qr"] " or svd, a narrower kernel, or " [ridge = "auto"])
            }
            Self::NotConverged { .. } => remedy!(
                "use a larger " [ridge] " for noisy data, a narrower or rougher kernel, or a larger "
                [tolerance]
            ),
            Self::Factorization { .. } => remedy!("try another " [backend] " or " [solver]),
            Self::Overflow { .. } => {
                remedy!("rescale the data, or use a width nearer to its spread")
            }
            Self::NewerModelFile { .. } => remedy!("upgrade rbfnet"),
            _ => return None,
        })
    }

    #[doc(hidden)]
    pub fn no_convergence(what: &'static str, backend: &dyn crate::Backend) -> Self {
        let (backend, reason) = (backend.name().into(), "it did not converge".into());
        Self::Factorization { what, backend, reason }
    }

    /// The error of a row among some that have this many more above them.
    #[doc(hidden)]
    pub fn after_rows(mut self, above: usize) -> Self {
        if let Self::NotFinite { row, .. }
        | Self::NegativeWeight { row, .. }
        | Self::BeyondPole { row, .. }
        | Self::NotPositive { row, .. } = &mut self
        {
            *row += above;
        }
        self
    }

    /// Fails unless `found` is the `expected` number of `what`.
    #[doc(hidden)]
    pub fn check_shape(what: &'static str, expected: usize, found: usize) -> Result<()> {
        if expected == found { Ok(()) } else { Err(Self::Shape { what, expected, found }) }
    }

    /// Fails if this many `f64`s take more than `limit` bytes. The count is a float so that no
    /// product of sizes can wrap around.
    #[doc(hidden)]
    pub fn check_memory(what: impl FnOnce() -> String, floats: f64, limit: u64) -> Result<()> {
        let bytes = (floats * size_of::<f64>() as f64) as u64;
        if bytes <= limit { Ok(()) } else { Err(Self::TooLarge { what: what(), bytes, limit }) }
    }
}

fn size(bytes: u64) -> String {
    match bytes as f64 / f64::from(1 << 20) {
        mebibytes if mebibytes < 1024.0 => format!("{mebibytes:.1} MiB"),
        mebibytes => format!("{:.1} GiB", mebibytes / 1024.0),
    }
}
