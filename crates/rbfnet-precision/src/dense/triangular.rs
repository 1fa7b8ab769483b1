//! Cholesky and LU factors, and substitution.

use rbfnet_core::vector;
use rbfnet_kernels::Real;

use super::{Dense, add_scaled};

/// By as many leading rows and columns of `upper` as `right` has rows.
pub fn solve_upper<T: Real>(upper: &Dense<T>, mut right: Dense<T>) -> Dense<T> {
    for x in &mut right.columns {
        for k in (0..x.len()).rev() {
            let known = x[k] / upper[(k, k)];
            x[k] = known;
            add_scaled(&mut x[..k], -known, &upper.columns[k]);
        }
    }
    right
}

pub fn solve_lower<T: Real>(lower: &Dense<T>, mut right: Dense<T>) -> Dense<T> {
    for x in &mut right.columns {
        for k in 0..x.len() {
            let known = x[k] / lower[(k, k)];
            x[k] = known;
            add_scaled(&mut x[k + 1..], -known, &lower.columns[k][k + 1..]);
        }
    }
    right
}

/// The lower triangular `L` with `L L' = symmetric`, if that is positive definite.
pub fn cholesky<T: Real>(mut symmetric: Dense<T>) -> Option<Dense<T>> {
    for k in 0..symmetric.rows {
        let (done, rest) = symmetric.columns.split_at_mut(k);
        let column = &mut rest[0];
        done.iter().for_each(|earlier| add_scaled(&mut column[k..], -earlier[k], &earlier[k..]));
        let root = Some(column[k]).filter(|pivot| pivot.to_f64() > 0.0)?.sqrt();
        column[..k].fill(T::rounded(0.0));
        column[k..].iter_mut().for_each(|entry| *entry = *entry / root);
    }
    Some(symmetric)
}

/// `A[order] = L U`, by row pivoting. A singular matrix gives solutions that are not finite.
pub struct Lu<T> {
    lower: Dense<T>,
    /// Below its diagonal lies what is never read.
    upper: Dense<T>,
    order: Vec<usize>,
}

impl<T: Real> Lu<T> {
    pub fn new(mut upper: Dense<T>) -> Self {
        let size = upper.rows;
        let mut lower = Dense::identity(size);
        let mut order = Vec::from_iter(0..size);
        for k in 0..size {
            let sizes =
                Vec::from_iter(upper.columns[k][k..].iter().map(|entry| entry.to_f64().abs()));
            let pivot = k + vector::argmax(&sizes);
            order.swap(k, pivot);
            let swapped = upper.columns[k..].iter_mut().chain(&mut lower.columns[..k]);
            swapped.for_each(|column| column.swap(k, pivot));
            (k + 1..size).for_each(|i| lower[(i, k)] = upper[(i, k)] / upper[(k, k)]);
            for column in &mut upper.columns[k + 1..] {
                let factor = -column[k];
                add_scaled(&mut column[k + 1..], factor, &lower.columns[k][k + 1..]);
            }
        }
        Self { lower, upper, order }
    }

    pub fn solve(&self, right: &Dense<T>) -> Dense<T> {
        let ordered = Dense::from_fn(right.rows, right.width(), |i, j| right[(self.order[i], j)]);
        solve_upper(&self.upper, solve_lower(&self.lower, ordered))
    }
}
