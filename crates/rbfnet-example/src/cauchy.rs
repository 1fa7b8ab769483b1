use rbfnet::Kernel;

/// The Cauchy kernel, `1 / (1 + s²)`.
pub struct Cauchy;

impl Kernel for Cauchy {
    fn name(&self) -> &str {
        "cauchy"
    }

    fn value(&self, s: f64) -> f64 {
        1.0 / (1.0 + s * s)
    }
}
