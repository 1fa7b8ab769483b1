//! The kernel matrix of a basis's centers, as an operator.

use std::sync::{Arc, Mutex, PoisonError};

use rbfnet_core::{KdTree, Matrix, Monitor, Result};
use rbfnet_solvers::{Entries, Operator};
use rbfnet_summation::{DirectSum, FastSum, MOST_DIMENSIONS, Radial, Reach};

use crate::Basis;

/// For a basis with one width.
pub struct KernelOperator<'a> {
    radial: Radial,
    points: Matrix,
    /// What makes the products, unless they are fast.
    direct: Option<DirectSum>,
    /// The tree of the last product, and the error that it was made for.
    last: Mutex<Option<(f64, Arc<FastSum>)>>,
    monitor: &'a Monitor,
}

impl<'a> KernelOperator<'a> {
    /// With `is_fast`, products are by the fast multipole method. In many dimensions, they may keep so many bytes of
    /// `memory`. Also returns the center of each row:
    /// near ones follow each other, so that work on a neighborhood stays in the cache.
    pub fn new(
        basis: &Basis,
        is_fast: bool,
        memory: u64,
        monitor: &'a Monitor,
    ) -> (Self, Vec<usize>) {
        let order = KdTree::new(&basis.scaled_centers).order().to_vec();
        let points = basis.scaled_centers.select_rows(&order);
        // In few dimensions, direct sums are asked for to be exact.
        let memory = if points.columns() > MOST_DIMENSIONS { memory } else { 0 };
        let direct = (!is_fast).then(|| DirectSum::new(basis.radial(), &points, memory));
        (Self { radial: basis.radial(), points, direct, last: Mutex::default(), monitor }, order)
    }

    /// The lock is not held while a tree is built, since its threads may take up other products.
    fn fast_sum(&self, error: f64) -> Result<Arc<FastSum>> {
        let last = || self.last.lock().unwrap_or_else(PoisonError::into_inner);
        let kept = last().take().filter(|(made_for, _)| *made_for == error);
        let sum = match kept {
            Some((_, sum)) => sum,
            None => {
                let radial = self.radial.clone();
                Arc::new(FastSum::new(radial, &self.points, Reach::Sources, error, self.monitor)?)
            }
        };
        *last() = Some((error, sum.clone()));
        Ok(sum)
    }
}

impl Operator for KernelOperator<'_> {
    fn size(&self) -> usize {
        self.points.rows()
    }

    fn multiply(&self, vectors: &Matrix, error: f64) -> Result<Matrix> {
        match &self.direct {
            Some(direct) => direct.multiply(&self.points, vectors, error, self.monitor),
            None => self.fast_sum(error)?.multiply(vectors, self.monitor),
        }
    }

    fn is_exact(&self) -> bool {
        self.direct.as_ref().is_some_and(DirectSum::is_exact)
    }

    fn entries(&self) -> Option<&dyn Entries> {
        Some(self)
    }
}

impl Entries for KernelOperator<'_> {
    fn points(&self) -> &Matrix {
        &self.points
    }

    fn block(&self, rows: &[usize], columns: &[usize]) -> Matrix {
        self.radial.matrix(&self.points.select_rows(rows), &self.points.select_rows(columns))
    }
}
