//! The backends in this build.

use std::sync::Arc;

use rbfnet_core::{Backend, Error, Result};

/// The built-in backends, each named as its cargo feature is.
#[doc(hidden)]
pub const BACKEND_FEATURES: [&str; 3] = ["faer", "nalgebra", "lapack"];

/// The compiled backends in order of preference, each with a line of help.
#[doc(hidden)]
pub fn compiled_backends() -> Vec<(Arc<dyn Backend>, &'static str)> {
    vec![
        #[cfg(feature = "faer")]
        (Arc::new(crate::Faer::default()), "pure Rust, and the fastest"),
        #[cfg(feature = "nalgebra")]
        (Arc::new(crate::Nalgebra::default()), "pure Rust"),
        #[cfg(feature = "lapack")]
        (Arc::new(crate::Lapack::default()), "ndarray-linalg on the system's OpenBLAS"),
    ]
}

#[doc(hidden)]
pub fn default_backend() -> Result<Arc<dyn Backend>> {
    let first = compiled_backends().into_iter().next().map(|(backend, _)| backend);
    first.ok_or(Error::MissingFeature { what: "backend".into(), feature: BACKEND_FEATURES[0] })
}
