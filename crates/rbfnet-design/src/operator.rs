//! The kernel matrix of a basis's centers, as an operator.

use std::sync::{Arc, Mutex, PoisonError};

use rbfnet_core::{KdTree, Matrix, Monitor, Result};
use rbfnet_solvers::{Entries, Operator};
use rbfnet_summation::{FastSum, Radial, Reach};

use crate::Basis;

/// For a basis with one width.
pub struct KernelOperator<'a> {
    radial: Radial,
    points: Matrix,
    is_fast: bool,
    /// The tree of the last product, and the error that it was made for.
    last: Mutex<Option<(f64, Arc<FastSum>)>>,
    monitor: &'a Monitor,
}

impl<'a> KernelOperator<'a> {
    /// With `is_fast`, products are by the fast multipole method. Also returns the center of each row:
    /// near ones follow each other, so that work on a neighborhood stays in the cache.
    pub fn new(basis: &Basis, is_fast: bool, monitor: &'a Monitor) -> (Self, Vec<usize>) {
        let order = KdTree::new(&basis.scaled_centers).order().to_vec();
        let points = basis.scaled_centers.select_rows(&order);
        (Self { radial: basis.radial(), points, is_fast, last: Mutex::default(), monitor }, order)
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
        match self.is_fast {
            true => self.fast_sum(error)?.multiply(vectors, self.monitor),
            false => self.radial.multiply(&self.points, vectors, self.monitor),
        }
    }

    fn is_exact(&self) -> bool {
        !self.is_fast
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
