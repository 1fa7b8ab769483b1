//! Two kernels, a center selector and a solver, added to rbfnet through its public API alone.
//! `docs/extending.md` walks through it.

mod cauchy;
mod eigen;
mod extremes;
mod rational_quadratic;

pub use cauchy::Cauchy;
pub use eigen::TruncatedEigen;
pub use extremes::Extremes;
pub use rational_quadratic::RationalQuadratic;
use rbfnet::{Error, Registry};

/// The built-ins, and this crate's additions.
pub fn registry() -> Registry {
    Registry::default()
        .kernel("cauchy", "1 / (1 + s^2)", |_| Ok(Cauchy))
        .kernel("rational-quadratic:beta=B", "(1 + s^2)^-beta", |parameters| {
            RationalQuadratic::new(parameters.get("beta").unwrap_or(1.0))
        })
        .centers("extremes:K", "K rows, evenly spread by their target", |argument| {
            let count = argument.and_then(|text| text.parse().ok());
            count.map(Extremes).ok_or_else(|| Error::invalid("centers", "write extremes:K"))
        })
        .solver("normal equations by a truncated eigendecomposition", TruncatedEigen)
}
