//! Choosing a method by the problem's condition.

use std::sync::Arc;

use rbfnet_core::{Error, Result};

use super::METHOD_FEATURES;
use crate::{Factorization, Form, Solver, System};

/// The fastest compiled method that is accurate enough for the problem.
///
/// It takes the normal equations up to a condition of 1e5, where they still give the weights to
/// five digits, or to 2e6 if the fit chose the ridge; QR while the columns are independent; and
/// the SVD beyond. With a center on every row, it takes conjugate gradients where they are clearly
/// faster or the matrix does not fit. The report says which.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Auto;

impl Solver for Auto {
    fn name(&self) -> &str {
        "auto"
    }

    /// The form of the most careful candidate: what to fold rows into if they cannot be replayed.
    fn form(&self) -> Form {
        self.candidates().last().map_or(Form::Triangular, |solver| solver.form())
    }

    fn factorize(&self, system: System) -> Result<Box<dyn Factorization>> {
        let none = Error::MissingFeature { what: "solver".into(), feature: METHOD_FEATURES[1] };
        self.candidates().last().ok_or(none)?.factorize(system)
    }

    /// A method gives up early only if there is a better one to move up to.
    fn candidates(&self) -> Vec<Arc<dyn Solver>> {
        vec![
            #[cfg(feature = "normal")]
            Arc::new(super::Normal { cautious: cfg!(any(feature = "qr", feature = "svd")) }),
            #[cfg(feature = "qr")]
            Arc::new(super::Qr { needs_full_rank: cfg!(feature = "svd") }),
            #[cfg(feature = "svd")]
            Arc::new(super::Svd),
            #[cfg(all(
                feature = "cg",
                not(any(feature = "normal", feature = "qr", feature = "svd"))
            ))]
            Arc::new(super::Cg::default()),
        ]
    }

    #[cfg(feature = "cg")]
    fn operator_memory(&self, size: usize, dimension: usize, targets: usize) -> Option<u64> {
        super::Cg::default().operator_memory(size, dimension, targets)
    }

    #[cfg(feature = "cg")]
    fn solve_operator(&self, system: &crate::OperatorSystem) -> Result<crate::Iterate> {
        super::Cg::default().solve_operator(system)
    }
}
