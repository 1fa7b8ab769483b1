//! Finishing an SVD whose factors are orthogonal but leave `U'AV` short of diagonal.
//!
//! nalgebra's last step, on 2 x 2 blocks, cancels badly for some pairs of singular values. Two-sided
//! Jacobi rotations (Kogbetliantz, 1955) remove the few entries that it leaves.

use nalgebra::DMatrix;

/// One sweep normally suffices. What is left after these is for the shared check to catch.
const MAX_SWEEPS: usize = 8;

/// Improves `u` and `v` in place, and returns the singular values.
pub fn polish(matrix: &DMatrix<f64>, u: &mut DMatrix<f64>, v: &mut DMatrix<f64>) -> Vec<f64> {
    let size = matrix.nrows();
    let mut middle = u.transpose() * matrix * &*v;
    let rounding = 4.0 * f64::EPSILON * middle.amax();
    for _ in 0..MAX_SWEEPS {
        let mut clean = true;
        for (p, q) in (0..size).flat_map(|q| (0..q).map(move |p| (p, q))) {
            let [a, b, c, d] = [(p, p), (p, q), (q, p), (q, q)].map(|place| middle[place]);
            if b.abs().max(c.abs()) > rounding {
                clean = false;
                // A 2 x 2 matrix is a scaled rotation plus a scaled reflection, at these angles.
                let (turn, mirror) = (half_turn(c - b, a + d), half_turn(c + b, a - d));
                let (left, right) = (mirror.midpoint(turn), mirror.midpoint(-turn));
                rotate(&mut middle, |j| [(p, j), (q, j)], left);
                rotate(&mut middle, |i| [(i, p), (i, q)], right);
                rotate(u, |i| [(i, p), (i, q)], left);
                rotate(v, |i| [(i, p), (i, q)], right);
            }
        }
        if clean {
            break;
        }
    }
    (0..size).filter(|&j| middle[(j, j)] < 0.0).for_each(|j| u.column_mut(j).neg_mut());
    middle.diagonal().iter().map(|value| value.abs()).collect()
}

/// The angle of the line through `(x, y)`, within a quarter turn of zero.
fn half_turn(y: f64, x: f64) -> f64 {
    (y * x.signum()).atan2(x.abs())
}

/// Rotates each pair of entries that `pair` names.
fn rotate(matrix: &mut DMatrix<f64>, pair: impl Fn(usize) -> [(usize, usize); 2], angle: f64) {
    let (sin, cos) = angle.sin_cos();
    for [first, second] in (0..matrix.nrows()).map(pair) {
        let (x, y) = (matrix[first], matrix[second]);
        (matrix[first], matrix[second]) = (cos * x + sin * y, cos * y - sin * x);
    }
}
