use rbfnet::kernels::{Definiteness, Expression, Parameters};
use rbfnet::{Error, Kernel, Result};

/// The rational quadratic kernel, `(1 + s²)^-beta`.
pub struct RationalQuadratic {
    beta: f64,
    expression: Expression,
}

impl RationalQuadratic {
    /// The kernel with a positive `beta`.
    pub fn new(beta: f64) -> Result<Self> {
        if beta > 0.0 {
            Ok(Self { beta, expression: format!("(1+s^2)^-{beta:?}").parse()? })
        } else {
            Err(Error::invalid("beta", "it must be positive"))
        }
    }
}

impl Kernel for RationalQuadratic {
    fn name(&self) -> &str {
        "rational-quadratic"
    }

    fn value(&self, s: f64) -> f64 {
        (1.0 + s * s).powf(-self.beta)
    }

    fn expression(&self) -> Option<Expression> {
        Some(self.expression.clone())
    }

    fn parameters(&self) -> Parameters {
        Parameters::default().with("beta", self.beta)
    }

    fn definiteness(&self) -> Definiteness {
        Definiteness::Positive
    }
}
