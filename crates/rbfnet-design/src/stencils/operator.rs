//! The differential operators that stencils approximate.

use rbfnet_core::{Error, MatrixView, Result};

/// A linear differential operator of up to the second order: a sum of derivatives, each times a coefficient.
///
/// The default is the sum of no terms.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct DifferentialOperator {
    has_laplacian: bool,
    terms: Vec<(Vec<usize>, Coefficient)>,
}

/// What a derivative is multiplied by. A number converts into this, and so does a list with one for each point.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Coefficient {
    /// The same at every point.
    Constant(f64),
    /// One for each point at which the operator is applied.
    Varying(Vec<f64>),
}

impl From<f64> for Coefficient {
    fn from(value: f64) -> Self {
        Self::Constant(value)
    }
}

impl From<Vec<f64>> for Coefficient {
    fn from(values: Vec<f64>) -> Self {
        Self::Varying(values)
    }
}

impl From<&[f64]> for Coefficient {
    fn from(values: &[f64]) -> Self {
        Self::Varying(values.into())
    }
}

/// One derivative of an operator.
pub(super) struct Term<'a> {
    /// The coordinates that it differentiates by: none, one or two.
    pub by: Vec<usize>,
    coefficient: &'a Coefficient,
}

impl Term<'_> {
    pub fn coefficient(&self, point: usize) -> f64 {
        match self.coefficient {
            Coefficient::Constant(value) => *value,
            Coefficient::Varying(values) => values[point],
        }
    }
}

impl DifferentialOperator {
    /// The sum of the second derivatives by each coordinate.
    pub fn laplacian() -> Self {
        Self { has_laplacian: true, terms: Vec::new() }
    }

    /// Adds a derivative, given by its order in each coordinate, times a `coefficient`. In the plane, `[1, 1]` is
    /// the mixed derivative, and `[0, 0]` the function itself.
    pub fn plus(
        mut self,
        orders: impl AsRef<[usize]>,
        coefficient: impl Into<Coefficient>,
    ) -> Self {
        self.terms.push((orders.as_ref().into(), coefficient.into()));
        self
    }

    /// Its terms, once they are seen to suit these `points`.
    pub(super) fn terms(&self, points: MatrixView) -> Result<Vec<Term<'_>>> {
        let axes = (0..points.columns()).filter(|_| self.has_laplacian);
        let mut terms = Vec::from_iter(
            axes.map(|j| Term { by: vec![j, j], coefficient: &Coefficient::Constant(1.0) }),
        );
        for (orders, coefficient) in &self.terms {
            let invalid = |reason: String| {
                Err(Error::invalid("operator", format!("the derivative {orders:?} {reason}")))
            };
            if orders.len() != points.columns() {
                return invalid(format!(
                    "needs an order for each of the {} coordinates",
                    points.columns()
                ));
            }
            let by =
                orders.iter().enumerate().flat_map(|(j, &order)| std::iter::repeat_n(j, order));
            let term = Term { by: by.take(3).collect(), coefficient };
            if term.by.len() > 2 {
                return invalid("is of more than the second order".into());
            }
            if let Coefficient::Varying(values) = coefficient
                && values.len() != points.rows()
            {
                return invalid(format!(
                    "has {} coefficients, for {} points",
                    values.len(),
                    points.rows()
                ));
            }
            if let Some(point) =
                (0..points.rows()).find(|&point| !term.coefficient(point).is_finite())
            {
                return invalid(format!(
                    "has the coefficient {} in row {}",
                    term.coefficient(point),
                    point + 1
                ));
            }
            terms.push(term);
        }
        if terms.is_empty() {
            Err(Error::Empty { what: "terms in the operator" })
        } else {
            Ok(terms)
        }
    }
}
