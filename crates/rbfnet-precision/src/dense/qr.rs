//! Householder QR with column pivoting (Businger and Golub, 1965).

use rayon::prelude::*;
use rbfnet_core::vector;
use rbfnet_kernels::Real;

use super::{Dense, add_scaled, dot, length, per_task, solve_upper};

/// `A[.., order] = Q R`.
pub struct Qr<T> {
    /// `R`, with a row for each column of `A`.
    pub triangle: Dense<T>,
    pub order: Vec<usize>,
    /// `Q'` is the first of these, then the second, and so on. Each acts on one row less.
    reflections: Vec<Reflection<T>>,
}

/// `I - factor v v'`, on the last rows.
struct Reflection<T> {
    vector: Vec<T>,
    factor: T,
}

impl<T: Real> Reflection<T> {
    /// The one that leaves only the first entry of a `column` of this length, which is not zero.
    fn clearing(column: &[T], length: f64) -> Self {
        // A power of two scales exactly, and keeps the squares within range.
        let scale = T::rounded(2_f64.powi(-(length.log2() as i32)));
        let mut vector = Vec::from_iter(column.iter().map(|&entry| entry * scale));
        let norm = dot(&vector, &vector).sqrt() * T::rounded(vector[0].to_f64().signum());
        vector[0] = vector[0] + norm;
        Self { factor: T::rounded(1.0) / (norm * vector[0]), vector }
    }

    fn apply(&self, columns: &mut [Vec<T>]) {
        columns.par_iter_mut().with_min_len(per_task(self.vector.len())).for_each(|column| {
            let start = column.len() - self.vector.len();
            let overlap = dot(&self.vector, &column[start..]);
            add_scaled(&mut column[start..], -(self.factor * overlap), &self.vector);
        });
    }
}

impl<T: Real> Qr<T> {
    pub fn new(mut matrix: Dense<T>) -> Self {
        let width = matrix.width();
        let mut order = Vec::from_iter(0..width);
        let mut reflections = Vec::new();
        for k in 0..width.min(matrix.rows) {
            let rest = matrix.columns[k..].par_iter().with_min_len(per_task(matrix.rows));
            let lengths: Vec<f64> = rest.map(|column| length(&column[k..])).collect();
            let longest = vector::argmax(&lengths);
            // What is left has underflowed, or is zero.
            if !T::rounded(lengths[longest].recip()).to_f64().is_normal() {
                break;
            }
            matrix.columns.swap(k, k + longest);
            order.swap(k, k + longest);
            let reflection = Reflection::clearing(&matrix.columns[k][k..], lengths[longest]);
            reflection.apply(&mut matrix.columns[k..]);
            reflections.push(reflection);
        }
        let is_kept = |i: usize, j: usize| i <= j && i < reflections.len();
        let entry = |i, j| if is_kept(i, j) { matrix[(i, j)] } else { T::rounded(0.0) };
        Self { triangle: Dense::from_fn(width, width, entry), order, reflections }
    }

    /// `R` with its columns back in the order of `A`.
    pub fn summary(&self) -> Dense<T> {
        let mut summary = self.triangle.clone();
        for (column, &place) in self.triangle.columns.iter().zip(&self.order) {
            summary.columns[place].clone_from(column);
        }
        summary
    }

    /// The number of pivots that are larger than `negligible`.
    pub fn rank(&self, negligible: f64) -> usize {
        let is_kept = |&k: &usize| self.triangle[(k, k)].to_f64().abs() > negligible;
        (0..self.reflections.len()).take_while(is_kept).count()
    }

    /// `Q' right`.
    pub fn rotated(&self, mut right: Dense<T>) -> Dense<T> {
        self.reflections.iter().for_each(|reflection| reflection.apply(&mut right.columns));
        right
    }

    /// The least-squares solution on the first `rank` pivot columns, with zeros for the others.
    pub fn solve(&self, right: Dense<T>, rank: usize) -> Dense<T> {
        let mut solution = Dense::zeros(self.order.len(), right.width());
        let kept = solve_upper(&self.triangle, self.rotated(right).row_range(0..rank));
        for (solution, kept) in solution.columns.iter_mut().zip(kept.columns) {
            self.order.iter().zip(kept).for_each(|(&place, entry)| solution[place] = entry);
        }
        solution
    }
}
