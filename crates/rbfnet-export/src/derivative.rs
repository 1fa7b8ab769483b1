//! The derivative of a term, as further steps.

use std::collections::HashMap;
use std::f64::consts::FRAC_2_SQRT_PI;

use rbfnet_kernels::syntax::{Binary, Function, Operator};

use crate::term::{Call, Comparison, Steps, Term};

/// Differentiates terms by one variable. Each partial result gets a name, so that none is written twice.
pub(crate) struct Differentiator<'a> {
    steps: &'a mut Steps,
    /// A name or a column.
    variable: Term,
    /// The derivative of each step so far. `None` is zero, here and below.
    known: HashMap<String, Option<Term>>,
}

impl<'a> Differentiator<'a> {
    /// For terms that use these `steps`, to which it adds.
    pub fn new(steps: &'a mut Steps, variable: Term) -> Self {
        Self { steps, variable, known: HashMap::new() }
    }

    pub fn of(&mut self, term: &Term) -> Term {
        self.slope(term).unwrap_or(0.0.into())
    }

    fn slope(&mut self, term: &Term) -> Option<Term> {
        match (term, &self.variable) {
            (Term::Name(own), Term::Name(variable)) if own == variable => Some(1.0.into()),
            (Term::Column(own), Term::Column(variable)) if own == variable => Some(1.0.into()),
            // A warp's slope comes from its table, which is not a term.
            (Term::Number(_) | Term::Column(_) | Term::Warp { .. }, _) => None,
            (Term::Name(name), _) => self.of_step(name),
            (Term::Power(base, 1), _) => self.slope(base),
            (Term::Power(base, exponent), _) => {
                let inner = self.slope(base)?;
                Some(
                    self.chain(
                        Term::Power(base.clone(), exponent - 1) * f64::from(*exponent),
                        inner,
                    ),
                )
            }
            (Term::Call(call, argument), _) => {
                let (outer, inner) = (outer(*call, (**argument).clone())?, self.slope(argument)?);
                Some(self.chain(outer, inner))
            }
            (Term::If(comparison, terms), _) => {
                let [left, right, then, otherwise] = &**terms;
                self.either([left, right], *comparison, [then, otherwise])
            }
            (Term::Binary(binary, operands), _) => self.of_binary(*binary, operands),
        }
    }

    fn of_step(&mut self, name: &str) -> Option<Term> {
        if !self.known.contains_key(name) {
            let step = self.steps.0.iter().find(|(own, _)| own == name)?.1.clone();
            let slope = self.slope(&step).map(|it| self.named(it));
            self.known.insert(name.into(), slope);
        }
        self.known[name].clone()
    }

    fn of_binary(&mut self, binary: Binary, [left, right]: &[Term; 2]) -> Option<Term> {
        let operator = match binary {
            Binary::Min => return self.either([right, left], Comparison::Less, [right, left]),
            Binary::Max => return self.either([left, right], Comparison::Less, [right, left]),
            Binary::Apply(operator) => operator,
        };
        let outers: [Term; 2] = match operator {
            Operator::Add => [1.0.into(), 1.0.into()],
            Operator::Subtract => [1.0.into(), (-1.0).into()],
            Operator::Multiply => [right.clone(), left.clone()],
            Operator::Divide => [
                Term::from(1.0) / right.clone(),
                left.clone() / right.clone() / right.clone() * -1.0,
            ],
        };
        let parts = [left, right].into_iter().zip(outers);
        let parts = parts.filter_map(|(operand, outer)| {
            self.slope(operand).map(|inner| self.chain(outer, inner))
        });
        parts.reduce(|sum, part| sum + part)
    }

    /// The derivative of the first of the `branches` where the `compared` terms compare so, and else the second's.
    fn either(
        &mut self,
        compared: [&Term; 2],
        comparison: Comparison,
        branches: [&Term; 2],
    ) -> Option<Term> {
        let slopes = branches.map(|branch| self.slope(branch));
        slopes.iter().any(Option::is_some).then_some(())?;
        let [then, otherwise] = slopes.map(|slope| slope.unwrap_or(0.0.into()));
        Some(compared[0].clone().choose(comparison, compared[1].clone(), then, otherwise))
    }

    /// A product that is zero where it would be zero times infinity, as beyond the support of `sqrt(max(0, 1-s))`.
    fn chain(&mut self, outer: Term, inner: Term) -> Term {
        match (outer, inner) {
            (Term::Number(1.0), other) | (other, Term::Number(1.0)) => other,
            (number @ Term::Number(_), other) | (other, number @ Term::Number(_)) => other * number,
            (outer, inner) => {
                let product = self.named(outer * inner);
                product.clone().choose(Comparison::Equal, product.clone(), product, 0.0.into())
            }
        }
    }

    fn named(&mut self, term: Term) -> Term {
        match term {
            Term::Number(_) | Term::Name(_) => term,
            _ => self.steps.name(format!("d{}", self.steps.0.len()), term),
        }
    }
}

/// The derivative of a `call` at `x`.
fn outer(call: Call, x: Term) -> Option<Term> {
    let (one, square) = (Term::from(1.0), |term: Term| Term::Power(Box::new(term), 2));
    Some(match call {
        Call::Floor => return None,
        Call::Remainder(_) => one,
        Call::Abs => x.choose(Comparison::Less, 0.0, -1.0, one),
        Call::Function(function) => match function {
            Function::Exp => x.apply(function),
            Function::Ln => one / x,
            Function::Sqrt => Term::from(0.5) / x.apply(function),
            Function::Sin => x.apply(Function::Cos),
            Function::Cos => x.apply(Function::Sin) * -1.0,
            Function::Tanh => one - square(x.apply(function)),
            Function::Sinh => x.apply(Function::Cosh),
            Function::Cosh => x.apply(Function::Sinh),
            Function::Atan => one / (square(x) + 1.0),
            Function::Erf => (square(x) * -1.0).apply(Function::Exp) * FRAC_2_SQRT_PI,
        },
    })
}
