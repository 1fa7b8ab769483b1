//! Stencils for differential operators on scattered nodes (RBF-FD; Fornberg and Flyer, 2015).
//!
//! A stencil's weights `w` solve `K w + P m = L phi` with `P'w = L p`. That is kriging with the operator `L` at a point
//! in place of the value there. Each system is set up around its point and in units of its radius, so the
//! polynomials keep their digits wherever the nodes lie.

mod operator;
mod sparse;

use std::sync::Arc;

use operator::Term;
pub use operator::{Coefficient, DifferentialOperator};
use rayon::prelude::*;
use rbfnet_core::{
    Distance, Error, KdTree, Matrix, MatrixView, Monitor, Result, Scaling, text, vector,
};
use rbfnet_kernels::{Cubic, Definiteness, Derivatives, Kernel, check_smoothness};
use rbfnet_solvers::{DEFAULT_MEMORY, Kriging};
use rbfnet_summation::Radial;
pub use sparse::SparseMatrix;

use crate::Polynomials;

const DEFAULT_DEGREE: usize = 3;
/// Stencils are accurate up to a boundary with about this many nodes for each term (Bayona, Flyer and Fornberg, 2019).
const NODES_PER_TERM: usize = 2;
/// Each stencil is a dense solve on one thread, which cannot be cancelled.
const MOST_NODES: usize = 2000;
/// Points that one thread takes at a time.
const TASK_POINTS: usize = 64;
/// A weight this many times the operator's size comes from nodes that leave a curve by rounding alone.
const WILD: f64 = 1e8;

/// Describes stencils on some nodes, and computes their weights.
///
/// The stencil of a point weighs the values at its nearest nodes, so that their sum is the operator's result there. It
/// is exact for polynomials up to the [`degree`](Self::degree).
#[derive(Debug, Clone)]
#[must_use]
pub struct Stencils<'a> {
    nodes: MatrixView<'a>,
    at: Option<MatrixView<'a>>,
    size: Option<usize>,
    kernel: Arc<dyn Kernel>,
    degree: usize,
    epsilon: Option<f64>,
    memory: u64,
    monitor: Monitor,
}

impl<'a> Stencils<'a> {
    /// For these `nodes`, a row each.
    pub fn new(nodes: impl Into<MatrixView<'a>>) -> Self {
        Self {
            nodes: nodes.into(),
            at: None,
            size: None,
            kernel: Arc::new(Cubic),
            degree: DEFAULT_DEGREE,
            epsilon: None,
            memory: DEFAULT_MEMORY,
            monitor: Monitor::default(),
        }
    }

    /// The points at which the operator is applied. The default is the nodes.
    pub fn at(self, points: impl Into<MatrixView<'a>>) -> Self {
        Self { at: Some(points.into()), ..self }
    }

    /// The nodes of each stencil, up to 2,000. The default is twice the number of the polynomials.
    pub fn size(self, size: usize) -> Self {
        Self { size: Some(size), ..self }
    }

    /// The radial basis function; the cubic by default. It needs as many derivatives as the operator has.
    pub fn kernel(self, kernel: impl Kernel + 'static) -> Self {
        Self { kernel: Arc::new(kernel), ..self }
    }

    /// The degree of the polynomials for which a stencil is exact; 3 by default.
    pub fn degree(self, degree: usize) -> Self {
        Self { degree, ..self }
    }

    /// The factor on the distance. The default is one over the radius of each stencil.
    pub fn epsilon(self, epsilon: f64) -> Self {
        Self { epsilon: Some(epsilon), ..self }
    }

    /// The bytes that the matrix may take; 4 GiB by default.
    pub fn memory(self, bytes: u64) -> Self {
        Self { memory: bytes, ..self }
    }

    /// Who can cancel the work.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// The stencils of an `operator`, a row for each point. It fails if the nodes near some point do not determine
    /// the polynomials, and names the first such point.
    pub fn matrix(&self, operator: &DifferentialOperator) -> Result<SparseMatrix> {
        let (points, dimension) = (self.at.unwrap_or(self.nodes), self.nodes.columns());
        let size = self.checked_size(points)?;
        let terms = operator.terms(points)?;
        let kernel = self.kernel.for_dimension(dimension).unwrap_or_else(|| self.kernel.clone());
        let order = terms.iter().map(|term| term.by.len()).max().unwrap_or(0);
        check_smoothness(&*kernel, order, "this operator")?;
        let nodes = self.nodes.to_matrix();
        let maker = Maker {
            options: self,
            tree: KdTree::new(&nodes),
            polynomials: Polynomials::complete(Scaling::identity(dimension), self.degree),
            derivatives: Derivatives::of(&*kernel),
            kernel: &kernel,
            points: points.to_matrix(),
            nodes,
            terms,
        };

        let entries = points.rows() * size;
        let (mut columns, mut weights) = (vec![0; entries], vec![0.0; entries]);
        let mut rows = Vec::from_iter(
            columns.chunks_mut(size).zip(weights.chunks_mut(size)).enumerate().map(Some),
        );
        // Near points follow each other, so that their nodes stay in the cache.
        let own_tree = self.at.filter(|it| it.rows() > 0).map(|_| KdTree::new(&maker.points));
        let order = own_tree.as_ref().unwrap_or(&maker.tree).order();
        let rows = Vec::from_iter(order.iter().filter_map(|&point| rows.get_mut(point)?.take()));
        let failure = |(point, (columns, weights))| {
            let outcome = self.monitor.check().and_then(|()| maker.fill(point, columns, weights));
            outcome.err().map(|error| (point, error))
        };
        let failures = rows.into_par_iter().with_min_len(TASK_POINTS).filter_map(failure);
        match failures.min_by_key(|&(point, _)| point) {
            Some((_, error)) => Err(error),
            None => Ok(SparseMatrix { columns: self.nodes.rows(), size, nodes: columns, weights }),
        }
    }

    /// The size of a stencil, once the options are seen to suit the nodes and these `points`.
    fn checked_size(&self, points: MatrixView) -> Result<usize> {
        let (count, dimension) = (self.nodes.rows(), self.nodes.columns());
        if count == 0 || dimension == 0 {
            return Err(Error::Empty { what: "nodes" });
        }
        Error::check_shape("coordinates of a point", dimension, points.columns())?;
        self.nodes.check_finite("nodes")?;
        points.check_finite("points")?;
        self.kernel.check_dimension(dimension)?;
        if let Some(epsilon) = self.epsilon.filter(|&it| !(it > 0.0 && it.is_finite())) {
            return Err(Error::invalid(
                "epsilon",
                format!("it must be positive and finite, not {epsilon}"),
            ));
        }
        let most = count.min(MOST_NODES);
        let terms = Polynomials::count(dimension, self.degree.min(MOST_NODES)).round() as usize;
        let size = self.size.unwrap_or(terms.saturating_mul(NODES_PER_TERM).min(most));
        if size > most {
            let reason = format!(
                "it is {size}, but there are {count} nodes, and a stencil takes at most {MOST_NODES}"
            );
            return Err(Error::invalid("size", reason));
        }
        if size < terms {
            let reason = format!(
                "degree {} needs at least {terms} nodes in a stencil, not {size}",
                self.degree
            );
            return Err(Error::invalid("size", reason));
        }
        let floats = 2.0 * points.rows() as f64 * size as f64;
        Error::check_memory(
            || format!("{} stencils of {size} nodes", points.rows()),
            floats,
            self.memory,
        )?;
        Ok(size)
    }
}

/// What all stencils of one matrix share.
struct Maker<'a> {
    options: &'a Stencils<'a>,
    nodes: Matrix,
    tree: KdTree,
    points: Matrix,
    terms: Vec<Term<'a>>,
    kernel: &'a Arc<dyn Kernel>,
    derivatives: Derivatives<'a>,
    polynomials: Polynomials,
}

impl Maker<'_> {
    /// Fills in the nodes and the weights of one `point`.
    fn fill(&self, point: usize, columns: &mut [usize], weights: &mut [f64]) -> Result<()> {
        let (origin, size) = (self.points.row(point), columns.len());
        let nearest = self.tree.nearest(origin, size, |_| true);
        let overflow = || Error::Overflow { what: format!("the stencil of row {}", point + 1) };
        let radius = nearest.get(size - 1).ok_or_else(overflow)?.square.sqrt();
        let radius = if radius.is_normal() { radius } else { 1.0 };
        // The point itself comes last, at the origin.
        let local = Matrix::from_fn(size + 1, origin.len(), |i, j| {
            nearest.get(i).map_or(0.0, |node| (self.nodes[(node.point, j)] - origin[j]) / radius)
        });
        let in_local_units =
            |term: &Term| term.coefficient(point) / radius.powi(term.by.len() as i32);
        let mut coefficients = Vec::from_iter(self.terms.iter().map(in_local_units));
        let scale = vector::max_abs(&coefficients).max(f64::MIN_POSITIVE);
        coefficients.iter_mut().for_each(|coefficient| *coefficient /= scale);

        let epsilon = self.options.epsilon.map_or(1.0, |epsilon| epsilon * radius);
        let solved = self.solve(&local, epsilon, &coefficients);
        if !(scale * vector::max_abs(&solved.weights)).is_finite() {
            return Err(overflow());
        }
        if solved.terms < self.polynomials.len() || vector::max_abs(&solved.weights) > WILD {
            return Err(self.degenerate(point, size));
        }
        for (place, (node, weight)) in nearest.iter().zip(solved.weights).enumerate() {
            (columns[place], weights[place]) = (node.point, scale * weight);
        }
        Ok(())
    }

    /// For `local` nodes and then their point, and the terms' `coefficients` in the same units.
    fn solve(&self, local: &Matrix, epsilon: f64, coefficients: &[f64]) -> Kriging {
        let last = local.rows() - 1;
        let terms = || self.terms.iter().map(|term| &term.by[..]).zip(coefficients);
        let mut matrix =
            Radial { kernel: self.kernel.clone(), epsilon, distance: Distance::Euclidean }
                .matrix(local, local);
        for (node, x) in local.iter_rows().take(last).enumerate() {
            let square = epsilon * epsilon;
            let [f1, f2] =
                self.derivatives.first_two(square * x.iter().map(|it| it * it).sum::<f64>());
            let derivative = |by: &[usize]| match *by {
                [] => matrix[(node, last)],
                [a] => -square * f1 * x[a],
                [a, .., b] => square * (f1 * f64::from(a == b) + square * f2 * x[a] * x[b]),
            };
            let sum = terms().map(|(by, coefficient)| coefficient * derivative(by)).sum();
            (matrix[(node, last)], matrix[(last, node)]) = (sum, sum);
        }
        // At the origin, a monomial has one derivative that is not zero: that by its own factors.
        let mut tail = self.polynomials.by_rows(&local.transposed());
        for (row, monomial) in self.polynomials.terms.iter().enumerate() {
            let factorial = if matches!(monomial[..], [a, b] if a == b) { 2.0 } else { 1.0 };
            let own = terms().filter(|(by, _)| by == monomial);
            tail[(row, last)] = own.map(|(_, coefficient)| factorial * coefficient).sum();
        }
        match self.kernel.definiteness() {
            Definiteness::Positive => Kriging::new(&matrix, tail),
            Definiteness::Conditional(least) if least <= self.options.degree => {
                Kriging::new(&matrix, tail)
            }
            _ => Kriging::indefinite(&matrix, tail),
        }
    }

    fn degenerate(&self, point: usize, size: usize) -> Error {
        let reason = format!(
            "the {size} nodes nearest to the {} in row {}, at ({}), do not determine the polynomials of degree {}, \
             as when they repeat or lie on a few lines; use a larger size or a lower degree",
            if self.options.at.is_some() { "point" } else { "node" },
            point + 1,
            text::some_of(self.points.row(point)),
            self.options.degree,
        );
        Error::invalid("stencil", reason)
    }
}
