//! The built-in methods.

mod auto;
#[cfg(feature = "cg")]
mod cg;
mod inverse;
#[cfg(feature = "normal")]
mod normal;
#[cfg(feature = "qr")]
mod qr;
#[cfg(feature = "svd")]
mod svd;
#[cfg(any(feature = "normal", feature = "qr", feature = "cg"))]
mod triangular;

use std::sync::Arc;

pub use auto::Auto;
#[cfg(feature = "cg")]
pub use cg::Cg;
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
pub const METHOD_FEATURES: [&str; 4] = ["normal", "qr", "svd", "cg"];

/// The compiled methods, each with a line of help.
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
        #[cfg(feature = "cg")]
        (
            Arc::new(Cg::default()),
            "conjugate gradients: to a tolerance, for up to millions of centers",
        ),
    ]
}
