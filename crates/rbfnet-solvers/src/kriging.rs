//! Predicting one site from a few others: the small system behind the sparse preconditioner, and
//! behind the errors and error bars of a large fit.
//!
//! The tail is eliminated first: a few *anchors* among the sites determine a polynomial, and each
//! other site is replaced by its difference from that. The kernel matrix of those differences is
//! positive definite, and Cholesky solves it.

use rbfnet_core::vector::ROW_BLOCK as WIDTH;
use rbfnet_core::{Matrix, vector};

/// A term of the tail is undetermined if no more than this share of it is new.
const DEPENDENT_TERM: f64 = 1e-11;
/// A site adds nothing if no more than this share of its variance is left, which is rounding.
const DEPENDENT_SITE: f64 = 32.0 * f64::EPSILON;

/// The best linear prediction of a site.
#[doc(hidden)]
#[derive(Debug, Clone)]
pub struct Kriging {
    /// What the value at each of the other sites is multiplied by.
    pub weights: Vec<f64>,
    /// That of the prediction's error, in the kernel's units. It is positive.
    pub variance: f64,
}

/// A tail in Lagrange's form: each of its `terms` is 1 at its own anchor and 0 at the others.
pub(crate) struct Anchored {
    pub anchors: Vec<usize>,
    /// A row for each anchor, a column for each site.
    pub terms: Matrix,
}

impl Anchored {
    /// Gaussian elimination on `terms`, which has a column for each site. A pivot is the first
    /// largest entry after multiplying by the site's `preference`; sites that have none are no anchors.
    pub fn new(mut terms: Matrix, preference: &[f64]) -> Self {
        let sizes = Vec::from_iter(terms.iter_rows().map(vector::max_abs));
        let mut anchors = Vec::new();
        let mut kept = Vec::new();
        for (row, size) in sizes.into_iter().enumerate() {
            let mut term = terms.row(row).to_vec();
            let merit = |(value, preference): (&f64, &f64)| match value.abs() {
                new if new > DEPENDENT_TERM * size => new * preference,
                _ => 0.0,
            };
            let merits = Vec::from_iter(term.iter().zip(preference).map(merit));
            let anchor = vector::argmax(&merits);
            if merits.get(anchor).is_none_or(|&merit| merit == 0.0) {
                continue;
            }
            let pivot = term[anchor];
            term.iter_mut().for_each(|value| *value /= pivot);
            for other in 0..terms.rows() {
                let share = terms[(other, anchor)];
                vector::add_scaled(terms.row_mut(other), -share, &term);
            }
            terms.row_mut(row).copy_from_slice(&term);
            anchors.push(anchor);
            kept.push(row);
        }
        Self { anchors, terms: terms.select_rows(&kept) }
    }

    /// From the anchors' `rows` of a symmetric `K`, the `G` for which `K - T'G - G'T` is the matrix
    /// of the differences. `T` are the terms.
    pub fn coupling(&self, rows: &Matrix) -> Matrix {
        let mut coupling = rows.clone();
        for row in 0..rows.rows() {
            for (&anchor, term) in self.anchors.iter().zip(self.terms.iter_rows()) {
                vector::add_scaled(coupling.row_mut(row), -rows[(row, anchor)] / 2.0, term);
            }
        }
        coupling
    }
}

impl Kriging {
    /// Sites far apart that determine a `tail`, which has a row for each term.
    pub fn anchors(tail: Matrix) -> Vec<usize> {
        let preference = vec![1.0; tail.columns()];
        Anchored::new(tail, &preference).anchors
    }

    /// Predicts the last site from the others, of which the nearest should come first. `matrix` is
    /// their kernel matrix with its nuggets, and `tail` has a row for each term.
    pub fn new(matrix: &Matrix, tail: Matrix) -> Self {
        let last = matrix.rows() - 1;
        // A site with a large nugget would hand it on to every difference.
        let size = vector::max_abs(&matrix.row(last)[..last]) + f64::MIN_POSITIVE;
        let preference = (0..last).map(|site| size / (size + matrix[(site, site)].abs()));
        let tail = Anchored::new(tail, &Vec::from_iter(preference));
        let upper = factorize(matrix, &tail);

        let mut weights = vec![0.0; last];
        for site in (0..last).rev().filter(|&site| upper[(site, site)] > 0.0) {
            let known = vector::dot(&upper.row(site)[site + 1..last], &weights[site + 1..]);
            weights[site] = (upper[(site, last)] - known) / upper[(site, site)];
        }
        for (&anchor, term) in tail.anchors.iter().zip(tail.terms.iter_rows()) {
            weights[anchor] = term[last] - vector::dot(&term[..last], &weights);
        }
        Self { weights, variance: upper[(last, last)].powi(2) }
    }
}

/// The upper Cholesky factor of the differences, in the leading rows and columns. Anchors, and sites
/// that add nothing, have rows of zeros.
fn factorize(matrix: &Matrix, tail: &Anchored) -> Matrix {
    let (sites, terms) = (matrix.rows(), tail.anchors.len());
    let blocks = sites.div_ceil(WIDTH);
    // The terms and their coupling come first, and are taken off each row as the factor's rows are.
    let mut work = Matrix::zeros(2 * terms + sites, blocks * WIDTH);
    let coupling = tail.coupling(&matrix.select_rows(&tail.anchors));
    for (row, given) in tail.terms.iter_rows().chain(coupling.iter_rows()).enumerate() {
        work.row_mut(row)[..sites].copy_from_slice(given);
    }
    let mut factors = Vec::with_capacity(work.rows());
    for site in (0..sites).filter(|site| !tail.anchors.contains(site)) {
        let (above, own) = work.as_mut_slice().split_at_mut((2 * terms + site) * blocks * WIDTH);
        let own = &mut own[..blocks * WIDTH];
        own[site..sites].copy_from_slice(&matrix.row(site)[site..]);
        factors.clear();
        factors.extend((0..2 * terms + site).map(|row| above[row * blocks * WIDTH + site]));
        factors[..2 * terms].rotate_left(terms);
        let parts = tail.anchors.iter().enumerate().map(|(term, &anchor)| {
            factors[terms + term].abs() * (factors[term].abs() + matrix[(anchor, site)].abs())
        });
        let rounding = DEPENDENT_SITE * (own[site].abs() + parts.sum::<f64>()) + f64::MIN_POSITIVE;
        vector::subtract_rows(own, site / WIDTH * WIDTH, above, &factors);

        if site + 1 == sites {
            own[site] = own[site].max(rounding).sqrt();
        } else if own[site] > rounding {
            let inverse = own[site].sqrt().recip();
            vector::scale(&mut own[site / WIDTH * WIDTH..], inverse);
        } else {
            own.fill(0.0);
        }
    }
    work.into_block(2 * terms..2 * terms + sites, 0..blocks * WIDTH)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kriging(points: &[[f64; 2]], kernel: fn(f64) -> f64, terms: usize) -> Kriging {
        let distance = |a: [f64; 2], b: [f64; 2]| (a[0] - b[0]).hypot(a[1] - b[1]);
        let count = points.len();
        let matrix = Matrix::from_fn(count, count, |i, j| kernel(distance(points[i], points[j])));
        let tail = Matrix::from_fn(terms, count, |term, i| [1.0, points[i][0], points[i][1]][term]);
        Kriging::new(&matrix, tail)
    }

    fn assert_near(got: &[f64], expected: &[f64]) {
        assert!(got.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-12), "{got:?}");
    }

    #[test]
    fn on_a_line_the_linear_kernel_gives_a_brownian_bridge_despite_a_repeat() {
        let points = [0.0, 4.0, 4.0, 7.0, -5.0, 1.0].map(|x| [x, 0.0]);
        let Kriging { weights, variance } = kriging(&points, |r| -r, 1);
        assert_near(&weights, &[0.75, 0.25, 0.0, 0.0, 0.0]);
        assert_near(&[variance], &[2.0 * 1.0 * 3.0 / 4.0]);
    }

    #[test]
    fn a_term_that_collinear_sites_leave_open_is_dropped() {
        // The natural cubic spline through 0, 1 and 2, at one half.
        let points = [0.0, 1.0, 2.0, 0.5].map(|x| [0.6 * x, 0.8 * x]);
        assert_near(&kriging(&points, |r| r.powi(3), 3).weights, &[0.40625, 0.6875, -0.09375]);
    }
}
