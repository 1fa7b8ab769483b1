//! The preconditioner for many dimensions, where near neighbors tell little of a smooth kernel.
//!
//! A partial Cholesky factorization on random *landmarks* takes out the smooth part of the matrix, as
//! in Nyström's method. What it leaves is local, so a sparse factor inverts that (Zhao, Xu, Huang, Chow
//! and Xi, 2024).

use std::ops::Range;

use rayon::prelude::*;
use rbfnet_core::{Error, Matrix, Random, Result, reduce_ranges, vector};

use super::sparse::{Neighbors, SparseFactor};
use super::{Preconditioner, SystemMatrix};
use crate::kriging::Anchored;
use crate::{Algebra, Penalty, Triangle};

/// The landmarks are this many times the root of the sites, within these bounds and half of the memory.
const LANDMARKS_PER_ROOT: f64 = 17.0;
const FEWEST_LANDMARKS: usize = 256;
const MOST_LANDMARKS: usize = 3072;
/// The landmarks already stand for the coarse sites, so those need no more neighbors than the others.
const NEIGHBORS: Neighbors = Neighbors { finest: 120, growth: 0.0 };
/// This share of the landmarks' norm is added to the diagonal, which outweighs its rounding errors.
const JITTER: f64 = 16.0 * f64::EPSILON;
/// Rows of the factor that one thread makes at a time.
const BAND: usize = 256;

pub(super) struct LowRank<'a> {
    tail: Anchored,
    landmarks: Vec<usize>,
    /// The sites that are neither anchors nor landmarks.
    others: Vec<usize>,
    /// The Cholesky factor of the landmarks, and its rows for the others.
    lower: Matrix,
    below: Matrix,
    /// For the Schur complement on the others, if there are any.
    rest: Option<SparseFactor>,
    algebra: &'a Algebra,
}

/// The system's matrix with its tail eliminated.
struct Differences<'a> {
    matrix: SystemMatrix<'a>,
    algebra: &'a Algebra,
    /// For each site, the tail's terms and then their coupling, and the same in the other order.
    left: Matrix,
    right: Matrix,
}

impl<'a> Differences<'a> {
    fn new(matrix: SystemMatrix<'a>, tail: &Anchored, algebra: &'a Algebra) -> Self {
        let mut rows =
            matrix.entries.block(&tail.anchors, &Vec::from_iter(0..matrix.nuggets.len()));
        for (row, &anchor) in tail.anchors.iter().enumerate() {
            rows[(row, anchor)] += matrix.nuggets[anchor];
        }
        let coupling = tail.coupling(&rows);
        let left = tail.terms.clone().stacked(&coupling).transposed();
        Self { matrix, algebra, left, right: coupling.stacked(&tail.terms).transposed() }
    }

    fn block(&self, rows: &[usize], columns: &[usize]) -> Result<Matrix> {
        let mut block = self.matrix.block(rows, columns)?;
        let (left, right) = (self.left.select_rows(rows), self.right.select_rows(columns));
        self.algebra.multiply_add(block.view_mut(), -1.0, left.view(), right.view().t());
        Ok(block)
    }
}

impl<'a> LowRank<'a> {
    /// The floats that it takes for each site with the fewest landmarks.
    pub fn least_floats() -> usize {
        FEWEST_LANDMARKS + SparseFactor::floats(NEIGHBORS)
    }

    pub fn new(matrix: SystemMatrix, tail: &Matrix, algebra: &'a Algebra) -> Result<Self> {
        let points = matrix.entries.points();
        let sites = points.rows();
        let preference = Vec::from_iter(matrix.nuggets.iter().map(|it| (1.0 + it).recip()));
        let tail = Anchored::new(tail.clone(), &preference);
        let differences = Differences::new(matrix, &tail, algebra);

        let affordable = (algebra.memory / 2) as usize / size_of::<f64>() / sites;
        let rank = ((LANDMARKS_PER_ROOT * (sites as f64).sqrt()) as usize).min(affordable);
        let mut landmarks = Vec::from_iter((0..sites).filter(|site| !tail.anchors.contains(site)));
        Random::new(0).shuffle(&mut landmarks);
        let rank = rank.clamp(FEWEST_LANDMARKS, MOST_LANDMARKS);
        let others = landmarks.split_off(rank.min(landmarks.len()));

        let mut corner = differences.block(&landmarks, &landmarks)?;
        let jitter = JITTER * Penalty::norm(&matrix.entries.block(&landmarks, &landmarks));
        corner.add_to_diagonal(|_| jitter);
        let lower = algebra.cholesky(corner).map_err(|error| match error {
            Error::NotPositiveDefinite => {
                Error::IllConditioned { what: "the square system", condition: JITTER.recip() }
            }
            other => other,
        })?;
        let mut below = Matrix::zeros(others.len(), landmarks.len());
        below.view_mut().into_bands(BAND).into_par_iter().try_for_each(|(rows, mut band)| {
            algebra.monitor.check()?;
            let block = differences.block(&others[rows], &landmarks)?.transposed();
            band.copy_from(Triangle::lower(lower.view()).solve(algebra, block).view().t());
            Ok::<_, Error>(())
        })?;

        let complement = |places: &[usize]| {
            let sites = Vec::from_iter(places.iter().map(|&place| others[place]));
            let mut block = differences.block(&sites, &sites)?;
            algebra.add_outer(block.view_mut(), -1.0, below.select_rows(places).view());
            block.mirror_lower();
            block.add_to_diagonal(|_| jitter);
            Ok(block)
        };
        let no_tail = Matrix::zeros(0, others.len());
        let rest = (!others.is_empty()).then(|| {
            let points = points.select_rows(&others);
            SparseFactor::new(&points, &no_tail, NEIGHBORS, &complement, &algebra.monitor)
        });
        let rest = rest.transpose()?;
        Ok(Self { tail, landmarks, others, lower, below, rest, algebra })
    }
}

impl Preconditioner for LowRank<'_> {
    fn apply(&self, residual: &[f64]) -> Vec<f64> {
        let Self { tail, landmarks, others, below, algebra, .. } = self;
        let anchored = || tail.anchors.iter().zip(tail.terms.iter_rows());
        let mut differences = residual.to_vec();
        anchored()
            .for_each(|(&at, term)| vector::add_scaled(&mut differences, -residual[at], term));
        let at = |sites: &[usize]| Matrix::from_fn(sites.len(), 1, |i, _| differences[sites[i]]);

        let lower = Triangle::lower(self.lower.view());
        let mut smooth = lower.solve(algebra, at(landmarks));
        let mut left = at(others);
        left.as_mut_slice().par_iter_mut().enumerate().with_min_len(BAND).for_each(
            |(row, left)| {
                *left -= vector::dot(below.row(row), smooth.as_slice());
            },
        );
        let of_others = self.rest.as_ref().map_or(Vec::new(), |rest| rest.apply(left.as_slice()));
        let sum_of = |rows: Range<usize>| {
            let mut sums = vec![0.0; landmarks.len()];
            rows.for_each(|row| vector::add_scaled(&mut sums, of_others[row], below.row(row)));
            sums
        };
        let sums = reduce_ranges(0..others.len(), BAND, &sum_of, &vector::sum);
        vector::add_scaled(smooth.as_mut_slice(), -1.0, &sums);
        let of_landmarks = lower.t().solve(algebra, smooth).into_vec();

        let mut weights = vec![0.0; residual.len()];
        for (&site, weight) in
            landmarks.iter().zip(of_landmarks).chain(others.iter().zip(of_others))
        {
            weights[site] = weight;
        }
        anchored().for_each(|(&anchor, term)| weights[anchor] = -vector::dot(term, &weights));
        weights
    }
}
