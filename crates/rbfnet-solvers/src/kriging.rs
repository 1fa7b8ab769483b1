//! Predicting one site from a few others: the small system behind the sparse preconditioner, and
//! behind the errors and error bars of a large fit. With a derivative in place of the site, it gives a stencil.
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
    /// How many terms of the tail the other sites determine.
    pub terms: usize,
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
    pub fn new(terms: Matrix, preference: &[f64]) -> Self {
        let sites = terms.columns();
        let sizes = Vec::from_iter(terms.iter_rows().map(vector::max_abs));
        let mut terms = padded(&terms);
        let (mut anchors, mut kept) =
            (Vec::with_capacity(sizes.len()), Vec::with_capacity(sizes.len()));
        let [mut term, mut merits, mut preferred] = [(); 3].map(|()| vec![0.0; terms.columns()]);
        preferred[..preference.len()].copy_from_slice(preference);
        vector::vectorized(
            #[inline(always)]
            || {
                for (row, size) in sizes.into_iter().enumerate() {
                    term.copy_from_slice(terms.row(row));
                    // Merits order as their bits do, and integer maxima vectorize.
                    let mut best = 0;
                    for ((merit, value), preference) in merits.iter_mut().zip(&term).zip(&preferred)
                    {
                        *merit = if value.abs() > DEPENDENT_TERM * size {
                            value.abs() * preference
                        } else {
                            0.0
                        };
                        best = merit.to_bits().max(best);
                    }
                    let Some(anchor) =
                        merits.iter().position(|merit| best > 0 && merit.to_bits() == best)
                    else {
                        continue;
                    };
                    let pivot = term[anchor];
                    term.iter_mut().for_each(|value| *value /= pivot);
                    for other in terms.as_mut_slice().chunks_exact_mut(term.len()) {
                        let share = other[anchor];
                        for (values, term) in other
                            .as_chunks_mut::<WIDTH>()
                            .0
                            .iter_mut()
                            .zip(term.as_chunks::<WIDTH>().0)
                        {
                            *values = std::array::from_fn(|k| values[k] - share * term[k]);
                        }
                    }
                    terms.row_mut(row).copy_from_slice(&term);
                    anchors.push(anchor);
                    kept.push(row);
                }
            },
        );
        Self { anchors, terms: terms.block(0..terms.rows(), 0..sites).select_rows(&kept) }
    }

    /// From the anchors' `rows` of a symmetric `K`, the `G` for which `K - T'G - G'T` is the matrix
    /// of the differences. `T` are the terms.
    pub fn coupling(&self, rows: &Matrix) -> Matrix {
        let (mut coupling, terms) = (padded(rows), padded(&self.terms));
        let mut shares = vec![0.0; self.anchors.len()];
        for row in 0..rows.rows() {
            shares
                .iter_mut()
                .zip(&self.anchors)
                .for_each(|(share, &anchor)| *share = rows[(row, anchor)] / 2.0);
            vector::subtract_rows(coupling.row_mut(row), 0, terms.as_slice(), &shares);
        }
        coupling.into_block(0..rows.rows(), 0..rows.columns())
    }
}

/// The same with zeros after each row, so that it is whole blocks of vectors.
fn padded(matrix: &Matrix) -> Matrix {
    let mut padded = Matrix::zeros(matrix.rows(), matrix.columns().next_multiple_of(WIDTH));
    (0..matrix.rows())
        .for_each(|row| padded.row_mut(row)[..matrix.columns()].copy_from_slice(matrix.row(row)));
    padded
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
        let mut others = Vec::from_iter(0..=last);
        others.retain(|site| !tail.anchors.contains(site));
        let work = factorize(matrix, &tail, &others);
        let upper = |place: usize| work.row(work.rows() - others.len() + place);

        let mut weights = vec![0.0; last];
        for (place, &site) in others.iter().enumerate().rev().skip(1) {
            let row = upper(place);
            if row[site] > 0.0 {
                let known = vector::dot(&row[site + 1..last], &weights[site + 1..]);
                weights[site] = (row[last] - known) / row[site];
            }
        }
        for (&anchor, term) in tail.anchors.iter().zip(tail.terms.iter_rows()) {
            weights[anchor] = term[last] - vector::dot(&term[..last], &weights);
        }
        Self { weights, variance: upper(others.len() - 1)[last].powi(2), terms: tail.anchors.len() }
    }

    /// The same weights for a `matrix` that need not be definite, by elimination on the whole system. The
    /// variance then means nothing.
    pub fn indefinite(matrix: &Matrix, tail: Matrix) -> Self {
        let (last, terms) = (matrix.rows() - 1, tail.rows());
        // The unknowns are the weights, then a multiplier for each term; the right side comes last. The tail's
        // equations come first, so that they hold whatever rounding does to the others.
        let system = Matrix::from_fn(terms + last, last + terms + 1, |i, j| {
            let site = if j == last + terms { Some(last) } else { (j < last).then_some(j) };
            match (i.checked_sub(terms), site) {
                (None, Some(site)) => tail[(i, site)],
                (None, None) => 0.0,
                (Some(own), Some(site)) => matrix[(own, site)],
                (Some(own), None) => tail[(j - last, own)],
            }
        });
        let solved = Anchored::new(system, &vec![1.0; last + terms]);
        let mut weights = vec![0.0; last + terms];
        for (&unknown, equation) in solved.anchors.iter().zip(solved.terms.iter_rows()) {
            weights[unknown] = equation[last + terms];
        }
        weights.truncate(last);
        Self {
            weights,
            variance: f64::NAN,
            terms: Self::anchors(tail.into_block(0..terms, 0..last)).len(),
        }
    }
}

/// Its last rows are the upper Cholesky factor of the differences, one for each of the `others`, which are no
/// anchors. A site that adds nothing has a row of zeros.
fn factorize(matrix: &Matrix, tail: &Anchored, others: &[usize]) -> Matrix {
    let (sites, terms) = (matrix.rows(), tail.anchors.len());
    let width = sites.next_multiple_of(WIDTH);
    // The terms and their coupling come first, and are taken off each row as the factor's rows are.
    let mut work = Matrix::zeros(2 * terms + others.len(), width);
    let coupling = tail.coupling(&matrix.select_rows(&tail.anchors));
    for (row, given) in tail.terms.iter_rows().chain(coupling.iter_rows()).enumerate() {
        work.row_mut(row)[..sites].copy_from_slice(given);
    }
    let mut factors = vec![0.0; work.rows()];
    for (row, &site) in (2 * terms..).zip(others) {
        let (above, own) = work.as_mut_slice().split_at_mut(row * width);
        let (own, factors) = (&mut own[..width], &mut factors[..row]);
        own[site..sites].copy_from_slice(&matrix.row(site)[site..]);
        factors.iter_mut().zip(above.chunks_exact(width)).for_each(|(it, row)| *it = row[site]);
        let (of_terms, of_coupling) = factors.split_at_mut(terms);
        of_terms.swap_with_slice(&mut of_coupling[..terms]);
        let parts = tail.anchors.iter().enumerate().map(|(term, &anchor)| {
            factors[terms + term].abs() * (factors[term].abs() + matrix[(anchor, site)].abs())
        });
        let rounding = DEPENDENT_SITE * (own[site].abs() + parts.sum::<f64>()) + f64::MIN_POSITIVE;
        vector::subtract_rows(own, site / WIDTH * WIDTH, above, factors);

        if site + 1 == sites {
            own[site] = own[site].max(rounding).sqrt();
        } else if own[site] > rounding {
            let inverse = own[site].sqrt().recip();
            vector::scale(&mut own[site / WIDTH * WIDTH..], inverse);
        } else {
            own.fill(0.0);
        }
    }
    work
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
        let Kriging { weights, variance, .. } = kriging(&points, |r| -r, 1);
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
