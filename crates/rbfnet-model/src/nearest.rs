//! A fit for each query, to the rows that are nearest to it: SciPy's `neighbors`.

use std::sync::Arc;

use rayon::prelude::*;
use rbfnet_core::{Error, KdTree, Matrix, MatrixView, Monitor, Result, Scaling, text};
use rbfnet_data::Warning;
use rbfnet_design::{Basis, BasisKind, DesignRows, Polynomials};
use rbfnet_kernels::Kernel;
use rbfnet_solvers::{Algebra, SQUARE_COPIES, Square};

use crate::Builder;

/// Queries that one thread takes at a time, or fewer if their neighbors are more than this many.
const TASK_QUERIES: usize = 4096;
const TASK_NEIGHBORS: usize = 1 << 20;

/// Rows that are searched and fitted anew for each query. The surface jumps where the nearest change.
#[doc(hidden)]
#[derive(Debug)]
pub struct NearestFits {
    builder: Builder,
    kernel: Arc<dyn Kernel>,
    epsilon: f64,
    points: Matrix,
    targets: Matrix,
    nuggets: Vec<f64>,
    tree: KdTree,
    neighbors: usize,
}

impl NearestFits {
    /// With the kernel, tail, solver and memory of `builder`, and each row's share of the ridge.
    pub fn new(
        builder: Builder,
        epsilon: f64,
        points: MatrixView,
        targets: MatrixView,
        nuggets: Vec<f64>,
        neighbors: usize,
    ) -> Result<Self> {
        builder.check()?;
        if builder.chosen_basis()? == BasisKind::Stable {
            return Err(Error::invalid(
                "basis",
                "stable needs one fit to all points, not neighbors",
            ));
        }
        points.check_finite("features")?;
        targets.check_finite("targets")?;
        Error::check_shape("rows of targets", points.rows(), targets.rows())?;
        Error::check_shape("nuggets", points.rows(), nuggets.len())?;
        if points.rows() == 0 || points.columns() == 0 {
            return Err(Error::Empty { what: "points" });
        }
        let kernel = builder.choices.kernel.clone();
        let kernel =
            kernel.ok_or_else(|| Error::invalid("kernel", "neighbors need one by name"))?;
        kernel.check_dimension(points.columns())?;
        let degree = builder.choices.structure().degree(&*kernel);
        let terms = degree.map_or(1.0, |degree| Polynomials::count(points.columns(), degree));
        if (neighbors as f64) < terms {
            let reason = format!("this degree needs at least {terms} of them, not {neighbors}");
            return Err(Error::invalid("neighbors", reason));
        }
        builder.algebra()?.reserve("a neighborhood's system", SQUARE_COPIES, neighbors)?;
        let points = points.to_matrix();
        Ok(Self {
            kernel: kernel.for_dimension(points.columns()).unwrap_or(kernel),
            tree: KdTree::new(&points),
            targets: targets.to_matrix(),
            builder,
            epsilon,
            points,
            nuggets,
            neighbors,
        })
    }

    /// What is known to be wrong before any query.
    pub fn warning(&self) -> Option<Warning> {
        crate::fit::low_tail(&*self.kernel, &self.builder.choices.structure())
    }

    /// The derivatives of this `order` at `queries`, from 0 to 2, and a warning if some neighborhoods were singular.
    pub fn compute(
        &self,
        order: u32,
        queries: MatrixView,
        monitor: &Monitor,
    ) -> Result<(Matrix, Option<Warning>)> {
        Error::check_shape("columns", self.points.columns(), queries.columns())?;
        queries.check_finite("features")?;
        let algebra = Algebra { monitor: monitor.silent(), ..self.builder.algebra()? };
        let queries = queries.to_matrix();
        let width = self.targets.columns() * queries.columns().pow(order);
        let mut results = Matrix::zeros(queries.rows(), width);
        if queries.rows() == 0 {
            return Ok((results, None));
        }
        // Near queries share a task, and may then share a fit.
        let tree = KdTree::new(&queries);
        let share = queries.rows().div_ceil(4 * rayon::current_num_threads());
        let size = (TASK_NEIGHBORS / self.neighbors).min(share).clamp(1, TASK_QUERIES);
        let tasks =
            tree.order().par_chunks(size).map(|rows| self.task(order, &queries, rows, &algebra));
        let mut singular = 0;
        for Fitted { rows, values, is_singular } in
            tasks.collect::<Result<Vec<_>>>()?.into_iter().flatten()
        {
            singular += if is_singular { rows.len() } else { 0 };
            for (row, values) in rows.into_iter().zip(values.iter_rows()) {
                results.row_mut(row).copy_from_slice(values);
            }
        }
        crate::network::compute::check_results(&results)?;
        let message = format!(
            "for {}, the neighbors repeat, lie on a line or are too close for this kernel, so they do \
             not determine the fit; use more neighbors, a lower degree or a narrower kernel",
            text::count(singular, "point")
        );
        Ok((results, (singular > 0).then(|| Warning::new("rank-deficient", message))))
    }

    fn task(
        &self,
        order: u32,
        queries: &Matrix,
        rows: &[usize],
        algebra: &Algebra,
    ) -> Result<Vec<Fitted>> {
        let neighborhood = |&row: &usize| {
            let nearest = self.tree.nearest(queries.row(row), self.neighbors, |_| true);
            let mut sites = Vec::from_iter(nearest.iter().map(|found| found.point));
            sites.sort_unstable();
            (sites, row)
        };
        let mut found = Vec::from_iter(rows.iter().map(neighborhood));
        found.sort_unstable();
        let fit = |same: &[(Vec<usize>, usize)]| {
            let rows = Vec::from_iter(same.iter().map(|&(_, row)| row));
            let (basis, coefficients, is_singular) = self.fit(&same[0].0, algebra)?;
            let queries = queries.select_rows(&rows);
            let values = match order {
                0 => basis.evaluate(queries.view(), &coefficients),
                1 => basis.gradient(queries.view(), &coefficients),
                _ => basis.hessian(queries.view(), &coefficients)?,
            };
            Ok(Fitted { rows, values, is_singular })
        };
        found.chunk_by(|a, b| a.0 == b.0).map(fit).collect()
    }

    /// The network through these `sites`, and whether they leave some of it open.
    fn fit(&self, sites: &[usize], algebra: &Algebra) -> Result<(Basis, Matrix, bool)> {
        let points = self.points.select_rows(sites);
        let targets = self.targets.select_rows(sites);
        let scaling = Scaling::identity(points.columns());
        let epsilon = vec![self.epsilon; sites.len()];
        let mut basis = Basis::new(self.kernel.clone(), scaling, points.clone(), epsilon)?;
        let structure = &self.builder.choices.structure();
        let undetermined = structure.complete(&mut basis, points.view(), algebra)?;
        let source = DesignRows {
            basis: &basis,
            features: points.view(),
            targets: targets.view(),
            offsets: &vec![0.0; targets.columns()],
            weights: None,
        };
        let square = Square {
            source: &source,
            tail: basis.tail.len(),
            nuggets: &Vec::from_iter(sites.iter().map(|&site| self.nuggets[site])),
            definite: structure.has_minimum_tail(&*self.kernel),
            algebra,
        };
        let solution = square.solve(&*self.builder.chosen_solver())?;
        let is_singular =
            solution.diagnostics.rank < solution.diagnostics.columns || !undetermined.is_empty();
        Ok((basis, solution.weights.transposed(), is_singular))
    }
}

/// The results at the queries that share a neighborhood.
struct Fitted {
    rows: Vec<usize>,
    values: Matrix,
    is_singular: bool,
}
