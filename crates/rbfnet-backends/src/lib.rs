//! The backends in this build.
//!
//! This crate owns their feature flags, and lies just below the model. So another choice of backends compiles none
//! of the numerical crates again. Depend on the `rbfnet` crate, which re-exports what is meant for users.

use std::sync::Arc;

use rbfnet_core::{Backend, Error, Result};
#[cfg(feature = "faer")]
pub use rbfnet_faer::Faer;
#[cfg(feature = "lapack")]
pub use rbfnet_lapack::Lapack;
#[cfg(feature = "nalgebra")]
pub use rbfnet_nalgebra::Nalgebra;

/// The built-in backends, each named as its cargo feature is.
#[doc(hidden)]
pub const BACKEND_FEATURES: [&str; 3] = ["faer", "nalgebra", "lapack"];

/// The compiled backends in order of preference, each with a line of help.
#[doc(hidden)]
pub fn compiled_backends() -> Vec<(Arc<dyn Backend>, &'static str)> {
    vec![
        #[cfg(feature = "faer")]
        (Arc::new(Faer::default()), "pure Rust, and the fastest"),
        #[cfg(feature = "nalgebra")]
        (Arc::new(Nalgebra::default()), "pure Rust"),
        #[cfg(feature = "lapack")]
        (Arc::new(Lapack::default()), "ndarray-linalg on the system's OpenBLAS"),
    ]
}

#[doc(hidden)]
pub fn default_backend() -> Result<Arc<dyn Backend>> {
    let first = compiled_backends().into_iter().next().map(|(backend, _)| backend);
    first.ok_or(Error::MissingFeature { what: "backend".into(), feature: BACKEND_FEATURES[0] })
}
