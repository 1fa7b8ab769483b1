//! Which tail and which penalty go with a kernel.

use rbfnet_core::{
    Distance, Error, Matrix, MatrixView, Profile, Result, RowSource, Scaling, named_options, vector,
};
use rbfnet_kernels::{Definiteness, Kernel};
use rbfnet_solvers::{self as solvers, Algebra, SquareSize};

use crate::{Basis, Polynomials, SlopeRows, Summation};

named_options! {
    /// The polynomial added to the basis functions. It is never penalized.
    Tail, "tail" {
        /// A constant, or the kernel's minimum degree if that is higher. A small regression that
        /// chooses its own kernel, width and centers tries a linear tail too.
        Auto = "auto",
        /// No polynomial.
        None = "none",
        /// Degree 0.
        Constant = "constant",
        /// Degree 1.
        Linear = "linear",
        /// Degree 2.
        Quadratic = "quadratic",
        /// Degree 3.
        Cubic = "cubic",
        /// Degree 4.
        Quartic = "quartic",
        /// Degree 5.
        Quintic = "quintic",
    }
}

named_options! {
    /// What the ridge multiplies.
    Penalty, "penalty" {
        /// `Kernel` where that is defined, and `Weights` elsewhere.
        Auto = "auto",
        /// `w'Kw`, with `K` the kernel matrix of the centers: the roughness of the fit. It needs one
        /// shared epsilon, a kernel that is at least conditionally positive definite, a tail of its
        /// minimum degree, and a network that is not normalized.
        Kernel = "kernel",
        /// `w'w`.
        Weights = "weights",
    }
}

/// Matrices the size of a summary that a least-squares fit holds at once.
#[doc(hidden)]
pub const SUMMARY_COPIES: usize = 6;

const BY_DEGREE: [Tail; 6] =
    [Tail::Constant, Tail::Linear, Tail::Quadratic, Tail::Cubic, Tail::Quartic, Tail::Quintic];

#[doc(hidden)]
impl Tail {
    pub fn name_of(degree: Option<usize>) -> String {
        let named = |degree: usize| {
            BY_DEGREE.get(degree).map_or(format!("degree {degree}"), Self::to_string)
        };
        degree.map_or(Self::None.to_string(), named)
    }
}

/// The options that decide the form of the least-squares problem.
#[doc(hidden)]
#[derive(Debug, Clone, Copy, Default)]
pub struct Structure {
    pub tail: Tail,
    pub penalty: Penalty,
    pub normalized: bool,
    pub distance: Distance,
}

impl Structure {
    /// The degree of the tail, if there is one.
    pub fn degree(&self, kernel: &dyn Kernel) -> Option<usize> {
        match self.tail {
            Tail::Auto => Some(kernel.definiteness().minimum_degree().unwrap_or(0)),
            tail => BY_DEGREE.iter().position(|&named| named == tail),
        }
    }

    pub fn has_minimum_tail(&self, kernel: &dyn Kernel) -> bool {
        self.degree(kernel) >= kernel.definiteness().minimum_degree()
    }

    /// Whether the penalty is `w'Kw`. With a center on every site it does without the minimum tail.
    pub fn uses_kernel_penalty(&self, basis: &Basis, on_all_sites: bool) -> Result<bool> {
        let obstacle = if self.normalized {
            Some("a network that is not normalized")
        } else if basis.shared_epsilon().is_none() {
            Some("one width for all centers")
        } else if basis.kernel.definiteness() == Definiteness::Unknown {
            Some("a kernel that is known to be positive definite")
        } else if !on_all_sites && !self.has_minimum_tail(&*basis.kernel) {
            Some("a tail of at least the kernel's minimum degree")
        } else {
            None
        };
        match (self.penalty, obstacle) {
            (Penalty::Kernel, Some(need)) => {
                Err(Error::invalid("penalty", format!("kernel needs {need}")))
            }
            (penalty, obstacle) => Ok(penalty != Penalty::Weights && obstacle.is_none()),
        }
    }

    /// What decides how a center on each of these many `sites` is solved for, with the kernel and
    /// the columns of `basis`.
    pub fn square_size(
        &self,
        basis: &Basis,
        sites: usize,
        targets: usize,
        summation: Summation,
    ) -> Result<SquareSize> {
        let dimension = basis.centers().columns();
        let degree = self.degree(&*basis.kernel);
        Ok(SquareSize {
            sites,
            dimension,
            targets,
            terms: degree.map_or(0, |degree| Polynomials::count(dimension, degree) as usize),
            is_definite: self.has_minimum_tail(&*basis.kernel),
            has_fast_products: summation.is_fast(basis, self.distance == Distance::Euclidean)?,
        })
    }

    /// Gives `basis` its normalization, and those terms of its tail that `rows` can determine. Returns
    /// the others.
    pub fn complete(
        &self,
        basis: &mut Basis,
        rows: MatrixView,
        algebra: &Algebra,
    ) -> Result<Vec<Vec<usize>>> {
        let mut terms = self.all_terms(&*basis.kernel, rows.columns(), || {
            let (min, max) = Profile::ranges(rows, None);
            Scaling::onto_unit_box(&min, &max)
        });
        let mut triangle = Matrix::zeros(terms.len(), terms.len());
        fold_terms(&mut triangle, &terms, rows, algebra)?;
        let dropped = independent_terms(&mut terms, &triangle);
        self.attach(basis, terms);
        Ok(dropped)
    }

    /// Every term of the tail's degree in this many `columns`. A constant needs no `mapping`.
    pub fn all_terms(
        &self,
        kernel: &dyn Kernel,
        columns: usize,
        mapping: impl FnOnce() -> Scaling,
    ) -> Polynomials {
        match self.degree(kernel) {
            None => Polynomials::none(columns),
            Some(0) => Polynomials::complete(Scaling::identity(columns), 0),
            Some(degree) => Polynomials::complete(mapping(), degree),
        }
    }

    /// Gives `basis` its normalization, its distance and these `terms`, less the constant that a normalized basis
    /// already spans.
    pub fn attach(&self, basis: &mut Basis, mut terms: Polynomials) {
        if self.normalized && terms.has_constant() {
            terms.terms.remove(0);
        }
        basis.normalized = self.normalized;
        basis.set_distance(self.distance);
        basis.tail = terms;
    }

    /// What the kernel penalty holds the weights orthogonal to. It has every term of the tail's degree,
    /// even one that the rows could not determine.
    pub fn side_condition(&self, basis: &Basis) -> Option<Polynomials> {
        let degree = basis.kernel.definiteness().minimum_degree().and(self.degree(&*basis.kernel));
        degree.map(|degree| Polynomials::complete(basis.tail.scaling.clone(), degree))
    }

    /// The penalty of a basis that has fewer centers than sites.
    pub fn penalty(&self, basis: &Basis) -> Result<solvers::Penalty> {
        if !self.uses_kernel_penalty(basis, false)? {
            return Ok(solvers::Penalty::default());
        }
        let side = self.side_condition(basis);
        let mut own = basis.clone();
        own.tail = side.clone().unwrap_or(Polynomials::none(basis.centers().columns()));
        let (functions, columns) = (own.functions(), own.columns());
        let mut rows = Matrix::zeros(functions, columns);
        SlopeRows::of_basis(&own).fill(0, rows.view_mut())?;
        let terms = side.map(|_| rows.block(0..functions, functions..columns).to_matrix());
        solvers::Penalty::kernel(rows.into_block(0..functions, 0..functions), terms.as_ref())
    }
}

/// Folds the terms of `tail` at these rows into their triangular factor.
#[doc(hidden)]
pub fn fold_terms(
    triangle: &mut Matrix,
    tail: &Polynomials,
    rows: MatrixView,
    algebra: &Algebra,
) -> Result<()> {
    const BLOCK: usize = 1024;
    for start in (0..rows.rows()).step_by(BLOCK).filter(|_| tail.len() > 1) {
        algebra.monitor.check()?;
        let block = tail.matrix(rows.row_range(start..rows.rows().min(start + BLOCK)));
        algebra.fold_rows(triangle, block.view());
    }
    Ok(())
}

/// Removes from `tail` the terms that lower ones span, or nearly so, by their `triangle` from
/// [`fold_terms`]. Returns those, each as the list of its factors.
#[doc(hidden)]
pub fn independent_terms(tail: &mut Polynomials, triangle: &Matrix) -> Vec<Vec<usize>> {
    /// Where less than this share of a linear term is new, or its square of a higher one, tiny errors would
    /// set its coefficient, and predictions just beside the rows would be wild.
    const WEAK: f64 = 1e-3;
    let mut dropped = Vec::new();
    if tail.len() <= 1 {
        return dropped;
    }
    let mut spanned: Vec<Vec<f64>> = Vec::new();
    let mut kept = Vec::new();
    // Points on a line stray from it by the rounding of their coordinates, which grows with their
    // offset. `blur` is the most of that among the features so far.
    let mut blur: f64 = 0.0;
    for (j, term) in std::mem::take(&mut tail.terms).into_iter().enumerate() {
        let rounding = |&f: &usize| {
            4.0 * f64::EPSILON * (tail.scaling.offset[f] * tail.scaling.factor[f]).abs()
        };
        let own_blur = term.iter().map(rounding).fold(blur, f64::max);
        let mut column = triangle.column(j);
        let length = vector::norm(&column);
        // Gram-Schmidt keeps its orthogonality when done twice.
        for direction in spanned.iter().chain(&spanned) {
            let overlap = vector::dot(direction, &column);
            vector::add_scaled(&mut column, -overlap, direction);
        }
        let new = vector::norm(&column);
        if new > own_blur.max(WEAK.powi(term.len().clamp(1, 2) as i32)) * length {
            vector::scale(&mut column, new.recip());
            spanned.push(column);
            kept.push(term);
            blur = own_blur;
        } else {
            dropped.push(term);
        }
    }
    tail.terms = kept;
    dropped
}
