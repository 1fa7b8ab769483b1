//! The built-in kernels, a file each.

/// The expression of a kernel with no parameters.
macro_rules! parsed_once {
    ($formula:literal) => {{
        static PARSED: std::sync::LazyLock<Option<Expression>> =
            std::sync::LazyLock::new(|| $formula.parse().ok());
        PARSED.clone()
    }};
}

mod cubic;
mod gaussian;
mod inverse_multiquadric;
mod inverse_quadratic;
mod linear;
mod logistic;
mod matern12;
mod matern32;
mod matern52;
mod multiquadric;
mod quintic;
mod thin_plate;
mod wendland;

pub use cubic::Cubic;
pub use gaussian::Gaussian;
pub use inverse_multiquadric::InverseMultiquadric;
pub use inverse_quadratic::InverseQuadratic;
pub use linear::Linear;
pub use logistic::Logistic;
pub use matern12::Matern12;
pub use matern32::Matern32;
pub use matern52::Matern52;
pub use multiquadric::Multiquadric;
pub use quintic::Quintic;
pub use thin_plate::ThinPlate;
pub use wendland::Wendland;

/// `exp(-t)` is zero long before this. Holding `t` to it keeps a polynomial factor finite, so that
/// the product is zero and not NaN.
const VANISHED: f64 = 1e3;
