//! The singular value decomposition, by Jacobi rotations of the rows of a pivoted triangle.
//!
//! The triangle makes them converge in a few sweeps (Drmač and Veselić, 2008). The right-hand sides
//! are rotated with the rows, so that the left singular vectors are never formed.

use std::time::Instant;

use rbfnet_core::{Error, Monitor, Result, vector};
use rbfnet_kernels::Real;

use super::{Dense, Qr, dot, length};
use crate::{BACKEND, cutoff};

const MOST_SWEEPS: usize = 60;
/// A row below this share of the cutoff is far beneath notice, and is left as it is.
const NEGLIGIBLE: f64 = 1e-4;

/// Of `A = U S V'` and right-hand sides `b`, largest singular value first.
pub struct Svd<T> {
    /// `V S`.
    pub scaled_vectors: Dense<T>,
    /// To the precision of `f64`.
    pub values: Vec<f64>,
    /// `U'b`.
    pub right: Dense<T>,
    /// The length of the part of each `b` that lies outside the span of `U`.
    pub unfitted: Vec<f64>,
    pub seconds: f64,
}

impl<T: Real> Svd<T> {
    /// For a `matrix` that is not wide, and whose longest columns have a length near 1.
    pub fn new(matrix: &Dense<T>, right: &Dense<T>, monitor: &Monitor) -> Result<Self> {
        let start = Instant::now();
        let size = matrix.width();
        let qr = Qr::new(matrix.clone());
        let right = qr.rotated(right.clone());
        let unfitted = right.row_range(size..right.rows).lengths();
        let mut rows = qr.summary().transposed().stacked(&right.row_range(0..size).transposed());
        orthogonalize(&mut rows.columns, size, monitor)?;

        let value = |row: &Vec<T>| length(&row[..size]);
        rows.columns.sort_by(|a, b| value(b).total_cmp(&value(a)));
        Ok(Self {
            scaled_vectors: rows.row_range(0..size),
            values: rows.columns.iter().map(value).collect(),
            right: rows.row_range(size..rows.rows).transposed(),
            unfitted,
            seconds: start.elapsed().as_secs_f64(),
        })
    }

    pub fn norm(&self) -> f64 {
        self.values.first().copied().unwrap_or(0.0)
    }

    pub fn condition(&self) -> f64 {
        self.values.last().map_or(1.0, |least| (self.norm() / least).min(f64::MAX))
    }

    pub fn rank(&self) -> usize {
        self.values.iter().take_while(|&&value| value > cutoff::<T>() * self.norm()).count()
    }

    /// The pseudo-inverse times the right-hand sides: `V S S^-2 U'b`.
    pub fn solution(&self) -> Dense<T> {
        let kept = self.scaled_vectors.column_range(0..self.rank());
        let squares = Vec::from_iter(kept.columns.iter().map(|column| dot(column, column)));
        let coordinate = |k: usize, j| self.right[(k, j)] / squares[k];
        kept.times(&Dense::from_fn(squares.len(), self.right.width(), coordinate))
    }
}

/// Rotates pairs of `rows` until their first `size` entries are orthogonal.
fn orthogonalize<T: Real>(rows: &mut [Vec<T>], size: usize, monitor: &Monitor) -> Result<()> {
    let tolerance = T::EPSILON * (size as f64).sqrt().max(2.0);
    let mut lengths = Vec::from_iter(rows.iter().map(|row| length(&row[..size])));
    let negligible = NEGLIGIBLE * cutoff::<T>() * vector::max_abs(&lengths);
    for _ in 0..MOST_SWEEPS {
        let mut is_settled = true;
        for i in 0..size {
            monitor.check()?;
            for j in i + 1..size {
                let (first, second) = rows.split_at_mut(j);
                let (first, second) = (&mut first[i], &mut second[0]);
                let overlap = dot(&first[..size], &second[..size]).to_f64();
                if lengths[i].min(lengths[j]) <= negligible
                    || overlap.abs() <= tolerance * lengths[i] * lengths[j]
                {
                    continue;
                }
                // The tangent of the lesser angle that makes the two orthogonal.
                let ratio = (lengths[j].powi(2) - lengths[i].powi(2)) / (2.0 * overlap);
                rotate(
                    first,
                    second,
                    T::rounded(ratio.signum() / (ratio.abs() + ratio.hypot(1.0))),
                );
                lengths[i] = length(&first[..size]);
                lengths[j] = length(&second[..size]);
                is_settled = false;
            }
        }
        if is_settled {
            return Ok(());
        }
    }
    let reason = "it did not converge".into();
    Err(Error::Factorization { what: "SVD", backend: BACKEND.into(), reason })
}

/// By three shears, whose rounding does not build up over many small angles as a cosine's does.
fn rotate<T: Real>(first: &mut [T], second: &mut [T], tangent: T) {
    let one = T::rounded(1.0);
    let secant = (one + tangent * tangent).sqrt();
    let sine = tangent / secant;
    let half_tangent = -(tangent / (one + secant));
    vector::vectorized(
        #[inline(always)]
        || {
            for (a, b) in first.iter_mut().zip(second) {
                let sheared = a.plus_product(half_tangent, *b);
                *b = b.plus_product(sine, sheared);
                *a = sheared.plus_product(half_tangent, *b);
            }
        },
    );
}
