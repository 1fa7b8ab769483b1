//! The polynomial tail.

use rbfnet_core::{Matrix, MatrixView, Scaling};

/// Monomials of the features, after these are mapped to `[-1, 1]`.
#[derive(Debug, Clone, PartialEq)]
pub struct Polynomials {
    pub scaling: Scaling,
    /// Each monomial as the features that it multiplies: `[]` is 1, and `[0, 0, 2]` is `x0² x2`.
    pub terms: Vec<Vec<usize>>,
}

impl Polynomials {
    pub fn none(features: usize) -> Self {
        Self { scaling: Scaling::identity(features), terms: Vec::new() }
    }

    /// All monomials up to `degree`, lower degrees first.
    pub fn complete(scaling: Scaling, degree: usize) -> Self {
        let features = scaling.factor.len();
        let mut terms = vec![Vec::new()];
        let mut newest = 0..1;
        for _ in 0..degree {
            for lower in newest.clone() {
                for feature in terms[lower].last().copied().unwrap_or(0)..features {
                    terms.push([&terms[lower][..], &[feature]].concat());
                }
            }
            newest = newest.end..terms.len();
        }
        Self { scaling, terms }
    }

    /// How many terms [`complete`](Self::complete) would make.
    pub fn count(features: usize, degree: usize) -> f64 {
        (1..=degree).fold(1.0, |count, k| count * (features + k) as f64 / k as f64)
    }

    pub fn len(&self) -> usize {
        self.terms.len()
    }

    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    pub fn has_constant(&self) -> bool {
        self.terms.first().is_some_and(Vec::is_empty)
    }

    /// For each term, the power of each feature.
    pub fn powers(&self) -> Vec<Vec<usize>> {
        let of_term = |term: &Vec<usize>| {
            let mut powers = vec![0; self.scaling.factor.len()];
            term.iter().for_each(|&feature| powers[feature] += 1);
            powers
        };
        self.terms.iter().map(of_term).collect()
    }

    /// The terms at each row of `x`.
    pub fn matrix(&self, x: MatrixView) -> Matrix {
        let mut terms = Matrix::zeros(x.rows(), self.len());
        (0..x.rows()).for_each(|row| self.evaluate(x, row, terms.row_mut(row)));
        terms
    }

    /// A row for each term of a [`complete`](Self::complete) tail, from a row for each of the mapped `features`.
    pub(crate) fn by_rows(&self, features: &Matrix) -> Matrix {
        let count = features.columns();
        let mut rows = Matrix::from_fn(self.len(), count, |_, _| 1.0);
        // Each term is an earlier one times a feature, and those earlier ones come in order.
        let mut lower = 0;
        for (place, term) in self.terms.iter().enumerate() {
            let Some((&feature, rest)) = term.split_last() else { continue };
            lower += usize::from(!self.terms[lower].iter().eq(rest));
            let (earlier, own) = rows.as_mut_slice().split_at_mut(place * count);
            let factors = earlier[lower * count..].iter().zip(features.row(feature));
            own.iter_mut().zip(factors).for_each(|(value, (a, b))| *value = a * b);
        }
        rows
    }

    /// Fills `out` with the terms at one row of `x`.
    #[inline]
    pub fn evaluate(&self, x: MatrixView, row: usize, out: &mut [f64]) {
        for (out, term) in out.iter_mut().zip(&self.terms) {
            *out = self.monomial(term, x, row);
        }
    }

    /// Fills `out` with the first term at each row of `x`, then the second, and so on.
    pub(crate) fn fill_columns(&self, x: MatrixView, out: &mut [f64]) {
        for (column, term) in out.chunks_exact_mut(x.rows()).zip(&self.terms) {
            for (row, out) in column.iter_mut().enumerate() {
                *out = self.monomial(term, x, row);
            }
        }
    }

    /// Calls `visit(term, feature, part)` with parts that add up to each term's derivative by each
    /// feature, at one row of `x`.
    pub fn for_each_derivative(
        &self,
        x: MatrixView,
        row: usize,
        mut visit: impl FnMut(usize, usize, f64),
    ) {
        for (index, term) in self.terms.iter().enumerate() {
            for (skipped, &feature) in term.iter().enumerate() {
                let others = term[..skipped].iter().chain(&term[skipped + 1..]);
                let product: f64 = others.map(|&other| self.mapped(x, row, other)).product();
                visit(index, feature, product * self.scaling.factor[feature]);
            }
        }
    }

    /// Adds the Hessian of the polynomial with these `coefficients`, at the one row of `x`.
    pub(crate) fn add_hessian(&self, x: MatrixView, coefficients: &[f64], hessian: &mut Matrix) {
        let factor = &self.scaling.factor;
        for (term, coefficient) in self.terms.iter().zip(coefficients) {
            for (i, j) in (0..term.len()).flat_map(|i| (0..i).map(move |j| (i, j))) {
                let others = (0..term.len()).filter(|&k| k != i && k != j);
                let product: f64 = others.map(|k| self.mapped(x, 0, term[k])).product();
                let (a, b) = (term[i], term[j]);
                let part = coefficient * product * factor[a] * factor[b];
                hessian[(a, b)] += part;
                hessian[(b, a)] += part;
            }
        }
    }

    #[inline]
    fn monomial(&self, term: &[usize], x: MatrixView, row: usize) -> f64 {
        term.iter().map(|&feature| self.mapped(x, row, feature)).product()
    }

    #[inline]
    fn mapped(&self, x: MatrixView, row: usize, feature: usize) -> f64 {
        (x.get(row, feature) - self.scaling.offset[feature]) * self.scaling.factor[feature]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_complete_quadratic_lists_each_monomial_once() {
        let tail = Polynomials::complete(Scaling::identity(2), 2);
        let mut values = [0.0; 6];
        tail.evaluate((&[[2.0, 3.0]]).into(), 0, &mut values);
        assert_eq!(values, [1.0, 2.0, 3.0, 4.0, 6.0, 9.0]);
        assert_eq!(Polynomials::complete(Scaling::identity(4), 3).len(), 35);
        assert_eq!(Polynomials::count(4, 3), 35.0);
    }
}
