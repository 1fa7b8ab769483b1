//! The design matrix and its products, with every step in one precision.

use rayon::prelude::*;
use rbfnet_core::{MatrixView, Scaling};
use rbfnet_design::{Basis, Polynomials};
use rbfnet_kernels::{Expression, Extended, Real};

use crate::Precision;

/// What makes the columns of a design matrix.
#[derive(Clone, Copy)]
pub enum Design<'a> {
    /// This many features, as they are.
    Linear(usize),
    Basis(&'a Basis),
}

impl Design<'_> {
    pub fn columns(self) -> usize {
        match self {
            Self::Linear(columns) => columns,
            Self::Basis(basis) => basis.columns(),
        }
    }

    /// The design matrix of `x` times each of the `vectors`, row after row.
    pub fn multiply(
        self,
        x: MatrixView,
        vectors: &[Vec<Extended>],
        precision: Precision,
    ) -> Vec<Extended> {
        match (precision, self) {
            (Precision::Single, _) => self.products(&self.rows::<f32>(x), vectors),
            (Precision::Double, Self::Basis(basis)) => {
                self.products(basis.matrix(x).as_slice(), vectors)
            }
            (Precision::Double, Self::Linear(_)) => self.products(&self.rows::<f64>(x), vectors),
            (Precision::Extended, _) => self.products(&self.rows::<Extended>(x), vectors),
        }
    }

    fn products<T: Real>(self, rows: &[T], vectors: &[Vec<Extended>]) -> Vec<Extended> {
        let dot = |row: &[T], vector: &[Extended]| {
            sum(row.iter().zip(vector).map(|(&entry, &weight)| entry * T::rounded(weight)))
                .widened()
        };
        let rows = rows.par_chunks(self.columns());
        rows.flat_map_iter(|row| vectors.iter().map(move |vector| dot(row, vector))).collect()
    }

    /// The design matrix of `x`, row after row.
    pub(crate) fn rows<T: Real>(self, x: MatrixView) -> Vec<T> {
        let Self::Basis(basis) = self else {
            let row = |i| (0..x.columns()).map(move |j| T::rounded(x.get(i, j)));
            return (0..x.rows()).flat_map(row).collect();
        };
        let expression = basis.kernel.expression();
        let row = |i: usize| {
            let x = x.row_range(i..i + 1);
            activations::<T>(basis, expression.as_ref(), x).into_iter().chain(terms(&basis.tail, x))
        };
        (0..x.rows()).into_par_iter().flat_map_iter(row).collect()
    }
}

fn sum<T: Real>(terms: impl Iterator<Item = T>) -> T {
    terms.fold(T::rounded(0.0), |sum, term| sum + term)
}

/// Feature `j` of the one row `x`, less `origin` and scaled. It is rounded only after that, or single
/// precision would lose dates and map coordinates before any method had seen them.
fn scaled<T: Real>(x: MatrixView, j: usize, origin: f64, scaling: &Scaling) -> T {
    let difference = Extended::from(x.get(0, j)) - Extended::from(origin);
    T::rounded(difference * Extended::from(scaling.factor[j]))
}

/// Those of the one row `x`. A kernel with no expression has only its `f64` values.
fn activations<T: Real>(basis: &Basis, expression: Option<&Expression>, x: MatrixView) -> Vec<T> {
    let in_double = || basis.activations(x).as_slice().iter().map(|&a| T::rounded(a)).collect();
    let Some(expression) = expression else { return in_double() };
    let activation = |(center, &epsilon): (&[f64], &f64)| {
        let square = |(j, &origin): (usize, &f64)| {
            let along = scaled::<T>(x, j, origin, basis.scaling()) * T::rounded(epsilon);
            along * along
        };
        expression.value_in(sum(center.iter().enumerate().map(square)))
    };
    let activations =
        Vec::from_iter(basis.centers().iter_rows().zip(basis.epsilon()).map(activation));
    if !basis.normalized {
        return activations;
    }
    // Near underflow the shares come from the kernel's logarithm, which exists only in `f64`.
    let total = sum(activations.iter().copied());
    if (total * total).to_f64() < f64::MIN_POSITIVE {
        return in_double();
    }
    activations.into_iter().map(|activation| activation / total).collect()
}

/// The monomials at the one row `x`.
pub(crate) fn terms<T: Real>(tail: &Polynomials, x: MatrixView) -> Vec<T> {
    let factor = |&j: &usize| scaled::<T>(x, j, tail.scaling.offset[j], &tail.scaling);
    let monomial = |term: &Vec<usize>| term.iter().map(factor).fold(T::rounded(1.0), |a, b| a * b);
    tail.terms.iter().map(monomial).collect()
}
