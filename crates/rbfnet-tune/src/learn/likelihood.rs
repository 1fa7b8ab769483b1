//! The restricted marginal likelihood of a Gaussian process (Rasmussen and Williams, 2006, sections 2.7
//! and 5.4), and its derivatives.
//!
//! With `M` the kernel matrix plus the noise, and `P` the `r` terms of the tail, the cost is
//! `(ln det M + ln det P'M^-1 P + (n - r) ln e) / 2`. The energy `e` is the squared length of the
//! whitened targets beside the whitened tail, so the process's amplitude is at its optimum.
//!
//! That cost cannot compare tails, since it gives their coefficients no prior. The *evidence* gives the slopes
//! of a trend a normal prior, whose variance is learnt.

use rayon::prelude::*;
use rbfnet_core::{Distance, Matrix, PointSet, Random, Result, Scaling, Sites, vector};
use rbfnet_design::Polynomials;
use rbfnet_kernels::{Definiteness, Kernel};
use rbfnet_solvers::{Algebra, Triangle};

use crate::candidate::{Candidate, Metric};
use crate::validation::mean;

/// Rows of the distance matrix that one thread makes at a time.
const BAND_ROWS: usize = 32;
/// A whitened term of the tail is dependent if no more than this share of it is new.
const DEPENDENT: f64 = 1e-9;
/// A spline's matrix gets this share of its largest entry along the tail, which keeps it definite.
const ALONG_TAIL: f64 = 1e-6;
/// The variances that are tried for the slopes of a trend, where features and targets lie within 1.
const TREND_VARIANCES: [f64; 10] = [1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0];

/// What a process is to explain at some sites.
pub(super) struct Observed {
    /// The terms of the tail, and then the targets that vary.
    columns: Matrix,
    terms: usize,
    /// The noise of each site, as a share of that of a typical one.
    pub noise_shares: Vec<f64>,
    /// Whether all targets share one amplitude, as the scores of classes do.
    is_pooled: bool,
    /// The mean logarithm of what the targets were divided by.
    log_size: f64,
}

impl Observed {
    pub fn new(sites: &Sites, candidate: &Candidate, mean_weight: f64, is_pooled: bool) -> Self {
        let profile = &candidate.frame.profile;
        let degree = candidate.structure.degree(&*candidate.kernel).unwrap_or(0);
        let has_room = 2 * (profile.min.len() + 1) <= sites.len();
        let has_plane = degree > 0 && (has_room || candidate.metric == Metric::TrendAlone);
        let mapping = Scaling::onto_unit_box(&profile.min, &profile.max);
        let tail = Polynomials::complete(mapping, usize::from(has_plane));

        let centering = Scaling::diagonal(sites.target_means(), vec![1.0; sites.targets.columns()]);
        let mut targets = centering.apply(sites.targets.view()).transposed();
        let sizes = Vec::from_iter(targets.iter_rows().map(vector::max_abs));
        if !is_pooled {
            targets.scale_rows(&Vec::from_iter(sizes.iter().map(|size| size.recip())));
        }
        let varying = Vec::from_iter((0..sizes.len()).filter(|&j| sizes[j].is_normal()));
        Self {
            columns: tail
                .matrix(sites.points.view())
                .beside(&targets.select_rows(&varying).transposed()),
            log_size: mean(&Vec::from_iter(varying.iter().map(|&j| sizes[j].ln()))),
            terms: tail.len(),
            noise_shares: sites.weights.iter().map(|weight| mean_weight / weight).collect(),
            is_pooled,
        }
    }

    pub fn select(&self, sites: &[usize]) -> Self {
        let noise_shares = sites.iter().map(|&site| self.noise_shares[site]).collect();
        Self { columns: self.columns.select_rows(sites), noise_shares, ..*self }
    }

    /// Whether there is anything to explain.
    pub fn varies(&self) -> bool {
        self.columns.columns() > self.terms && self.columns.rows() > self.terms
    }
}

/// A process at some sites.
pub(super) struct Process<'a> {
    pub kernel: &'a dyn Kernel,
    pub distance: Distance,
    /// In the coordinates in which the kernel has an epsilon of 1, about their mean.
    pub points: Matrix,
    /// That of a typical site, as a share of the signal's variance.
    pub noise: f64,
    pub observed: &'a Observed,
    pub algebra: &'a Algebra,
}

/// The cost of a process, and what it was made from.
struct Whitened {
    cost: f64,
    /// Minus the logarithm of the evidence, for the targets as they were divided.
    doubt: f64,
    /// The Cholesky factor of `M`.
    lower: Matrix,
    /// A row for each orthonormal direction of the whitened tail.
    tail: Matrix,
    /// A row for each whitened target beside the tail, scaled so that their squares sum to `n - r`.
    targets: Matrix,
}

pub(super) struct Slope {
    pub cost: f64,
    pub by_points: Matrix,
    /// By the logarithm of the noise.
    pub by_noise: f64,
    /// For [`Process::information`].
    whitened: Whitened,
    whitening: Matrix,
    slopes: Matrix,
}

impl Process<'_> {
    pub fn cost(&self) -> Result<f64> {
        Ok(self.whiten(self.kernel_matrix(None))?.cost)
    }

    /// Minus the logarithm of the evidence for a typical target, but for a constant.
    pub fn doubt(&self) -> Result<f64> {
        let contrasts = (self.points.rows() - 1) as f64;
        Ok(self.whiten(self.kernel_matrix(None))?.doubt + contrasts * self.observed.log_size)
    }

    pub fn slope(&self) -> Result<Slope> {
        let Self { points, algebra, .. } = self;
        let size = points.rows();
        let mut slopes = Matrix::zeros(size, size);
        let whitened = self.whiten(self.kernel_matrix(Some(&mut slopes)))?;

        // The derivative by `M` is half of `M^-1 - V V'`, where `V` unwhitens the tail and the targets.
        let whitening = Triangle::lower(whitened.lower.view()).inverse(algebra);
        let mut sensitivity = algebra.gram_of_lower(&whitening);
        let directions = whitened.tail.clone().stacked(&whitened.targets);
        let directions = algebra.product(directions.view(), whitening.view());
        algebra.multiply_add(
            sensitivity.view_mut(),
            -1.0,
            directions.view().t(),
            directions.view(),
        );
        let shares = self.observed.noise_shares.iter().enumerate();
        let by_noise =
            shares.map(|(i, share)| sensitivity[(i, i)] * share).sum::<f64>() * self.noise / 2.0;

        vector::multiply(sensitivity.as_mut_slice(), slopes.as_slice());
        let by_points = match self.distance {
            Distance::Manhattan => pairwise_sums(&sensitivity, points, |gap| {
                f64::from(gap > 0.0) - f64::from(gap < 0.0)
            }),
            _ => {
                let mut sums = points.clone();
                sums.scale_rows(&Vec::from_iter(
                    sensitivity.iter_rows().map(|row| row.iter().sum()),
                ));
                algebra.multiply_add(sums.view_mut(), -1.0, sensitivity.view(), points.view());
                sums
            }
        };
        Ok(Slope { cost: whitened.cost, by_points, by_noise, whitened, whitening, slopes })
    }

    /// A `U` whose `U'U` is the average information (Gilmour, Thompson and Cullis, 1995), which stands in
    /// for the Hessian. Its columns belong to the logarithm of the noise, and of a factor on each
    /// coordinate. A random combination of the targets stands in for all.
    pub fn information(&self, slope: Slope) -> Matrix {
        let Slope { whitened: Whitened { tail, targets, .. }, whitening, mut slopes, .. } = slope;
        let (algebra, size) = (self.algebra, self.points.rows());
        let mut random = Random::new(0);
        let mix = Matrix::from_fn(1, targets.rows(), |_, _| random.normal());
        let mut along = algebra.product(mix.view(), targets.view());
        along.scale(vector::norm(along.as_slice()).recip());
        let mut weights = algebra.product(along.view(), whitening.view()).into_vec();
        vector::scale(&mut weights, (size as f64 / 2.0).sqrt());

        let by_noise = |i: usize, _| self.noise * self.observed.noise_shares[i] * weights[i];
        slopes.scale_columns(&weights);
        let changes = Matrix::from_fn(size, 1, by_noise).beside(&self.stretch_sums(&slopes));
        let mut root = algebra.product(whitening.view(), changes.view());
        // The tail and the amplitude take up whatever lies along them.
        let taken = tail.stacked(&along);
        let parts = algebra.product(taken.view(), root.view());
        algebra.multiply_add(root.view_mut(), -1.0, taken.view().t(), parts.view());
        root
    }

    /// The kernel matrix. The `slopes` get each entry's factor on a coordinate's difference in its
    /// derivative by that coordinate, or under the Manhattan distance on the difference's sign.
    fn kernel_matrix(&self, slopes: Option<&mut Matrix>) -> Matrix {
        let Self { kernel, distance, points, .. } = self;
        let size = points.rows();
        let packed = PointSet::new(points).measuring(*distance);
        let mut values = Matrix::zeros(size, size);
        let mut slopes = slopes.map(|it| it.as_mut_slice().chunks_mut(BAND_ROWS * size));
        let rows = points.as_slice().chunks(BAND_ROWS * points.columns());
        let bands = rows.zip(values.as_mut_slice().chunks_mut(BAND_ROWS * size));
        let bands =
            Vec::from_iter(bands.map(|band| (band, slopes.as_mut().and_then(Iterator::next))));
        bands.into_par_iter().for_each(|((points, values), slopes)| {
            packed.squared_distances(points, values);
            if let Some(slopes) = slopes {
                slopes.copy_from_slice(values);
                kernel.slopes(slopes);
                if *distance == Distance::Manhattan {
                    slopes
                        .iter_mut()
                        .zip(&*values)
                        .for_each(|(slope, square)| *slope *= square.sqrt());
                }
            }
            kernel.values(values);
        });
        values
    }

    fn whiten(&self, mut matrix: Matrix) -> Result<Whitened> {
        let Observed { columns, terms, noise_shares, is_pooled, .. } = self.observed;
        if self.kernel.definiteness() != Definiteness::Positive {
            self.make_definite(&mut matrix);
        }
        matrix.add_to_diagonal(|i| self.noise * noise_shares[i]);
        let lower = self.algebra.cholesky(matrix)?;
        let of_matrix: f64 = (0..lower.rows()).map(|i| lower[(i, i)].ln()).sum();

        let whole = Triangle::lower(lower.view()).solve(self.algebra, columns.clone()).transposed();
        let mut rows = whole.clone();
        let (tail, lengths) = beside_first(&mut rows, *terms);
        let mut cost = of_matrix + lengths.iter().map(|length| length.ln()).sum::<f64>();

        let mut targets = rows.into_block(*terms..columns.columns(), 0..lower.rows());
        let mut energies = Vec::from_iter(targets.iter_rows().map(|row| vector::dot(row, row)));
        if *is_pooled {
            energies = vec![mean(&energies); energies.len()];
        }
        // A target that the tail fits exactly has no energy, and no say.
        energies.iter_mut().for_each(|energy| *energy += f64::EPSILON.powi(2) * 1e4);
        let freedom = (lower.rows() - tail.rows()) as f64;
        let share = freedom / energies.len() as f64;
        let doubt = |(target, energy): (&[f64], &f64)| {
            let amplitude = energy / freedom;
            let along = Vec::from_iter(tail.iter_rows().map(|row| vector::dot(row, target)));
            freedom * (amplitude.ln() + 1.0) / 2.0 + doubt_of_trend(&along, &lengths, amplitude)
        };
        let doubts = Vec::from_iter(whole.iter_rows().skip(*terms).zip(&energies).map(doubt));
        let doubt = of_matrix + lengths.first().map_or(0.0, |it| it.ln()) + mean(&doubts);
        cost += share * energies.iter().map(|energy| energy.ln()).sum::<f64>() / 2.0;
        targets.scale_rows(&Vec::from_iter(energies.iter().map(|energy| (share / energy).sqrt())));
        Ok(Whitened { cost, doubt, lower, tail, targets })
    }

    /// A spline's `matrix` is definite only beside the tail, which is all that the cost depends on. This
    /// puts a small multiple of the identity in the place of the rest.
    fn make_definite(&self, matrix: &mut Matrix) {
        let (Observed { columns, terms, .. }, algebra) = (self.observed, self.algebra);
        let (tail, _) =
            beside_first(&mut columns.block(0..columns.rows(), 0..*terms).t().to_matrix(), *terms);
        let mut along = algebra.product(tail.view(), matrix.view());
        let mut within = algebra.product(along.view(), tail.view().t());
        let floor = ALONG_TAIL * matrix.max_abs();
        within.add_to_diagonal(|_| floor);
        algebra.multiply_add(along.view_mut(), -0.5, within.view(), tail.view());
        algebra.multiply_add(matrix.view_mut(), -1.0, tail.view().t(), along.view());
        algebra.multiply_add(matrix.view_mut(), -1.0, along.view().t(), tail.view());
    }

    /// For each point `i` and coordinate, the sum over `k` of `matrix[i, k]` times the two points' squared
    /// difference, or its size under the Manhattan distance.
    fn stretch_sums(&self, matrix: &Matrix) -> Matrix {
        let points = &self.points;
        if self.distance == Distance::Manhattan {
            return pairwise_sums(matrix, points, f64::abs);
        }
        // A squared difference expands into powers of each point's own coordinate.
        let mut squares = points.clone();
        vector::multiply(squares.as_mut_slice(), points.as_slice());
        let [firsts, seconds] =
            [points, &squares].map(|it| self.algebra.product(matrix.view(), it.view()));
        let totals = Vec::from_iter(matrix.iter_rows().map(|row| row.iter().sum::<f64>()));
        Matrix::from_fn(points.rows(), points.columns(), |i, j| {
            let x = points[(i, j)];
            x * (x * totals[i] - 2.0 * firsts[(i, j)]) + seconds[(i, j)]
        })
    }
}

/// Takes out of all `rows` what the first `count` span, by Gram and Schmidt. Returns the orthonormal
/// directions of those that are independent, and how much of each was new.
fn beside_first(rows: &mut Matrix, count: usize) -> (Matrix, Vec<f64>) {
    let (mut directions, mut lengths) = (Matrix::zeros(0, rows.columns()), Vec::new());
    for place in 0..rows.rows() {
        let row = rows.row_mut(place);
        let length = vector::norm(row);
        for direction in directions.iter_rows() {
            let overlap = vector::dot(direction, row);
            vector::add_scaled(row, -overlap, direction);
        }
        let new = vector::norm(row);
        if place < count && new > DEPENDENT * length {
            lengths.push(new);
            vector::scale(row, new.recip());
            directions = directions.stacked(&rows.select_rows(&[place]));
        }
    }
    (directions, lengths)
}

/// Minus the log density of a whitened target's parts `along` the slopes of a tail, under the likeliest
/// variance `v` of those. A part whose term has this length `l` has the variance `amplitude + v l²`.
fn doubt_of_trend(along: &[f64], lengths: &[f64], amplitude: f64) -> f64 {
    let under = |variance: f64| {
        let of_slope = |(part, length): (&f64, &f64)| {
            let spread = amplitude + variance * length * length;
            (spread.ln() + part * part / spread) / 2.0
        };
        along.iter().zip(lengths).skip(1).map(of_slope).sum::<f64>()
    };
    TREND_VARIANCES.into_iter().map(under).fold(f64::INFINITY, f64::min)
}

/// For each point `i` and coordinate, the sum over `k` of `matrix[i, k]` times a `function` of their
/// difference.
fn pairwise_sums(matrix: &Matrix, points: &Matrix, function: impl Fn(f64) -> f64 + Sync) -> Matrix {
    let axes = points.transposed();
    let mut sums = Matrix::zeros(points.rows(), points.columns());
    let rows = sums.as_mut_slice().par_chunks_mut(points.columns()).enumerate();
    rows.with_min_len(BAND_ROWS).for_each(|(i, sums)| {
        let mut values = vec![0.0; points.rows()];
        for (sum, axis) in sums.iter_mut().zip(axes.iter_rows()) {
            let own = axis[i];
            vector::vectorized(
                #[inline(always)]
                || {
                    values
                        .iter_mut()
                        .zip(axis)
                        .for_each(|(out, other)| *out = function(own - other))
                },
            );
            *sum = vector::dot(matrix.row(i), &values);
        }
    });
    sums
}

#[cfg(test)]
mod tests {
    use rbfnet_backends::default_backend;
    use rbfnet_kernels::{Matern12, Matern32};

    use super::*;

    #[test]
    fn the_slope_equals_finite_differences_under_either_distance_and_amplitude() {
        let algebra = &Algebra::new(default_backend().unwrap());
        let mut random = Random::new(1);
        let [points, columns] =
            [3, 4].map(|count| Matrix::from_fn(20, count, |_, _| random.normal()));
        let noise_shares = Vec::from_iter((0..20).map(|_| 0.5 + random.uniform()));
        let cases: [(&dyn Kernel, _, _); 2] =
            [(&Matern32, Distance::Euclidean, false), (&Matern12, Distance::Manhattan, true)];
        for (kernel, distance, is_pooled) in cases {
            let (columns, noise_shares) = (columns.clone(), noise_shares.clone());
            let observed = &Observed { columns, log_size: 0.0, terms: 2, noise_shares, is_pooled };
            let process = |shift: f64, log_noise: f64| {
                let mut points = points.clone();
                points[(7, 1)] += shift;
                Process {
                    kernel,
                    distance,
                    points,
                    noise: 0.1 * log_noise.exp(),
                    observed,
                    algebra,
                }
            };
            let difference = |shift: f64, log_noise: f64| {
                let cost = |sign: f64| process(sign * shift, sign * log_noise).cost().unwrap();
                (cost(1.0) - cost(-1.0)) / 2e-6
            };
            let slope = process(0.0, 0.0).slope().unwrap();
            assert!((difference(1e-6, 0.0) - slope.by_points[(7, 1)]).abs() < 1e-6);
            assert!((difference(0.0, 1e-6) - slope.by_noise).abs() < 1e-6);
        }
    }
}
