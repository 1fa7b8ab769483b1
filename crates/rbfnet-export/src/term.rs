//! Arithmetic on named values, which each format spells in its own way.

use std::collections::HashSet;
use std::ops::{Add, Div, Mul, Sub};

use rbfnet_kernels::syntax::{Binary, Function, Operator};

#[derive(Clone)]
pub(crate) enum Term {
    Number(f64),
    /// A value that an earlier step has named.
    Name(String),
    /// One of the encoded columns of the row.
    Column(usize),
    Binary(Binary, Box<[Term; 2]>),
    Call(Call, Box<Term>),
    Power(Box<Term>, u32),
    /// The third term if the first compares so with the second, and otherwise the fourth.
    If(Comparison, Box<[Term; 4]>),
    /// A column by straight lines through `knots` and `scores`, and beyond them at the mean slope.
    Warp {
        column: usize,
        knots: Vec<f64>,
        scores: Vec<f64>,
    },
}

#[derive(Clone, Copy)]
pub(crate) enum Call {
    Function(Function),
    Abs,
    Floor,
    /// What is left of a division by this positive number. It is exact, and has the argument's sign.
    Remainder(f64),
}

#[derive(Clone, Copy)]
pub(crate) enum Comparison {
    Less,
    Equal,
}

/// Terms with their names. Each may use those before it.
#[derive(Default)]
pub(crate) struct Steps(pub Vec<(String, Term)>);

impl Steps {
    pub fn name(&mut self, name: impl Into<String>, term: Term) -> Term {
        let name = name.into();
        self.0.push((name.clone(), term));
        Term::Name(name)
    }

    /// Only those that the `results` need. A compiler warns of any other.
    pub fn needed_by(&self, results: &[Term]) -> Self {
        let mut needed = HashSet::new();
        results.iter().for_each(|term| term.add_names(&mut needed));
        let mut kept = Vec::new();
        for (name, term) in self.0.iter().rev() {
            if needed.contains(&**name) {
                term.add_names(&mut needed);
                kept.push((name.clone(), term.clone()));
            }
        }
        kept.reverse();
        Self(kept)
    }
}

impl Term {
    fn add_names<'a>(&'a self, names: &mut HashSet<&'a str>) {
        match self {
            Self::Name(name) => names.extend([&**name]),
            Self::Binary(_, terms) => terms.iter().for_each(|term| term.add_names(names)),
            Self::If(_, terms) => terms.iter().for_each(|term| term.add_names(names)),
            Self::Call(_, term) | Self::Power(term, _) => term.add_names(names),
            Self::Number(_) | Self::Column(_) | Self::Warp { .. } => {}
        }
    }

    pub fn call(self, call: Call) -> Self {
        Self::Call(call, Box::new(self))
    }

    pub fn apply(self, function: Function) -> Self {
        self.call(Call::Function(function))
    }

    pub fn binary(self, binary: Binary, right: impl Into<Self>) -> Self {
        Self::Binary(binary, Box::new([self, right.into()]))
    }

    pub fn choose(
        self,
        comparison: Comparison,
        other: impl Into<Self>,
        then: impl Into<Self>,
        otherwise: Self,
    ) -> Self {
        Self::If(comparison, Box::new([self, other.into(), then.into(), otherwise]))
    }
}

impl From<f64> for Term {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $operator:ident),*) => {$(
        impl<T: Into<Term>> $trait<T> for Term {
            type Output = Self;

            fn $method(self, right: T) -> Self {
                self.binary(Binary::Apply(Operator::$operator), right)
            }
        }
    )*};
}
operators!(Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide);
