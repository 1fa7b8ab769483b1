//! The built-in methods.

mod auto;
mod inverse;
#[cfg(feature = "normal")]
mod normal;
#[cfg(feature = "qr")]
mod qr;
#[cfg(feature = "svd")]
mod svd;
#[cfg(any(feature = "normal", feature = "qr"))]
mod triangular;

use std::sync::Arc;

pub use auto::Auto;
pub use inverse::TextbookInverse;
#[cfg(feature = "normal")]
pub use normal::Normal;
#[cfg(feature = "qr")]
pub use qr::Qr;
#[cfg(feature = "svd")]
pub use svd::Svd;

use crate::Solver;

/// The built-in methods, each named as its cargo feature is.
#[doc(hidden)]
pub const METHOD_FEATURES: [&str; 3] = ["normal", "qr", "svd"];

/// The compiled methods, fastest first, each with a line of help.
#[doc(hidden)]
pub fn compiled_methods() -> Vec<(Arc<dyn Solver>, &'static str)> {
    vec![
        #[cfg(feature = "normal")]
        (
            Arc::new(Normal::default()),
            "normal equations by Cholesky: fastest, squares the condition",
        ),
        #[cfg(feature = "qr")]
        (Arc::new(Qr::default()), "Householder QR: stable, drops dependent columns"),
        #[cfg(feature = "svd")]
        (Arc::new(Svd), "SVD pseudo-inverse: stable, gives the weights of least norm"),
    ]
}
