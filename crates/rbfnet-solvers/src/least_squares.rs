//! Penalized least squares, from rows to weights.

use std::ops::Range;

use rbfnet_core::{Error, Matrix, Result, RowPasses, RowSource, reduce_ranges, vector};

use crate::dense::RANK_CUTOFF;
use crate::extended::{self, Columns, Double};
use crate::solver::first_success;
use crate::summary::{BLOCK_ROWS, for_each_block};
use crate::system::SystemKind;
use crate::whitened::Whitened;
use crate::{
    Algebra, Diagnostics, Factorization, Form, Implicit, Layout, Penalty, Solver, Summary, System,
};

/// The problem of minimizing `|A w - y|² + ridge * penalty(w)`, apart from its rows.
#[doc(hidden)]
pub struct LeastSquares {
    layout: Layout,
    ridge: f64,
    penalty: Penalty,
    kind: SystemKind,
    algebra: Algebra,
}

/// The weights, and what they came from.
#[doc(hidden)]
pub struct LeastSquaresSolution {
    /// A row for each unknown, a column for each target.
    pub weights: Matrix,
    pub diagnostics: Diagnostics,
    pub summary: Summary,
    factorization: Box<dyn Factorization>,
    /// One over the scale of each free coordinate.
    unscale: Vec<f64>,
}

impl LeastSquares {
    /// With no ridge the penalty is dropped, and its side condition with it.
    pub fn new(layout: Layout, ridge: f64, penalty: Penalty, algebra: Algebra) -> Self {
        let penalty = if ridge > 0.0 { penalty } else { Penalty::default() };
        Self { layout, ridge, penalty, kind: SystemKind::LeastSquares, algebra }
    }

    /// Says whether a search chose the ridge, which lets `auto` ask less of the normal equations.
    pub fn tuned(self, is_tuned: bool) -> Self {
        Self { kind: if is_tuned { SystemKind::Tuned } else { SystemKind::LeastSquares }, ..self }
    }

    /// Solves from rows that can be replayed, once for each form that a candidate asks for.
    pub fn solve(
        &self,
        source: &dyn RowSource,
        solver: &dyn Solver,
    ) -> Result<LeastSquaresSolution> {
        self.solve_with(solver, |form| Summary::of(source, form, &self.algebra).map(Some))
    }

    /// Takes the `solution` for the summary of a sample to that for all `rows`, by a `solver` that
    /// iterates. The fitted values are then off by at most the tolerance, as a share of the targets'
    /// length. The factors stay those of the sample.
    pub fn iterate(
        &self,
        rows: &dyn RowPasses,
        mut solution: LeastSquaresSolution,
        solver: &dyn Solver,
    ) -> Result<LeastSquaresSolution> {
        let algebra = &self.algebra;
        let root = self.free_root(&solution)?;
        let mut start = solution.factorization.solution();
        start.scale_rows(&solution.unscale);
        let penalized = 0..self.layout.penalized - self.penalty.fixed();
        let own = root.view().row_range(penalized.clone()).t();
        let mut pull = match self.penalty.matrix() {
            Some(matrix) => algebra.product(own, matrix.view()),
            None => own.to_matrix(),
        };
        pull.scale(self.ridge);
        let penalty = algebra.product(pull.view(), own.t());
        let operator = Whitened { rows, root: self.penalty.expand(root), penalty, algebra };

        let mut right = operator.gradient(&solution.weights.transposed(), 1.0)?;
        algebra.multiply_add(
            right.view_mut(),
            1.0,
            start.view().row_range(penalized).t(),
            pull.view().t(),
        );
        right.scale(-1.0);
        let size = right.columns();
        let lengths = solution.summary.column_lengths().split_off(self.layout.unknowns);
        let range = |length: f64| Some(length / (size as f64).sqrt()).filter(|it| it.is_normal());
        let ranges = Vec::from_iter(lengths.into_iter().map(|length| range(length).unwrap_or(1.0)));
        let (nuggets, tail) = (&vec![0.0; size], Matrix::zeros(0, size));
        let change =
            Implicit { operator: &operator, nuggets, tail, right, ranges: &ranges, algebra }
                .solve(solver)?;
        algebra.multiply_add(
            solution.weights.view_mut(),
            1.0,
            operator.root.view(),
            change.weights.view().t(),
        );
        solution.diagnostics.convergence = Some(change.convergence);
        Ok(solution)
    }

    /// Solves from whatever forms of summary `summarize` can give.
    pub fn solve_with(
        &self,
        solver: &dyn Solver,
        mut summarize: impl FnMut(Form) -> Result<Option<Summary>>,
    ) -> Result<LeastSquaresSolution> {
        let mut summary: Option<Summary> = None;
        let mut unscale = Vec::new();
        let (factorization, diagnostics) = first_success(solver, self.penalty.fixed(), |form| {
            if summary.as_ref().is_none_or(|summary| summary.form != form) {
                let Some(made) = summarize(form)? else { return Ok(None) };
                summary = Some(made);
            }
            let system = summary.as_ref().map(|summary| self.system(summary)).transpose()?;
            unscale = system.iter().flat_map(System::scales).map(|scale| scale.recip()).collect();
            Ok(system)
        })?;
        let summary = summary.ok_or(Error::Empty { what: "rows" })?;
        let weights = self.to_weights(factorization.solution(), &unscale);
        if !weights.is_finite() {
            return Err(Error::Overflow { what: "the weights".into() });
        }
        Ok(LeastSquaresSolution { weights, diagnostics, summary, factorization, unscale })
    }

    /// Weights that are good enough to rank candidates, from a Gram summary and whatever the
    /// condition: directions that rounding has swamped are damped.
    pub fn solve_damped(&self, summary: &Summary) -> Result<Matrix> {
        let System { mut matrix, right, scales, .. } = self.system(summary)?;
        let damping = RANK_CUTOFF * Penalty::norm(&matrix);
        matrix.add_to_diagonal(|_| damping);
        let scaled = self.algebra.solve_definite(matrix, right)?;
        Ok(self.to_weights(scaled, &Vec::from_iter(scales.iter().map(|scale| scale.recip()))))
    }

    /// Applies the side condition, adds the penalty, and scales the columns.
    fn system(&self, summary: &Summary) -> Result<System> {
        let fixed = self.penalty.fixed();
        let (penalized, unknowns) = (self.layout.penalized - fixed, self.layout.unknowns - fixed);
        let mut reduced = self.penalty.reduce(summary, &self.algebra);
        if self.ridge > 0.0 {
            self.penalty.add_to(&mut reduced, penalized, self.ridge, &self.algebra)?;
        }

        let mut scales = reduced.column_lengths();
        scales.truncate(unknowns);
        if self.layout.shared_scale {
            // What the side condition cancels has left its rounding errors, so it counts too.
            let before = if fixed > 0 {
                vector::max_abs(&summary.column_lengths()[..self.layout.penalized])
            } else {
                0.0
            };
            let shared = vector::max_abs(&scales[..penalized]).max(before);
            scales[..penalized].fill(shared);
        }
        scales.iter_mut().filter(|scale| !scale.is_normal()).for_each(|scale| *scale = 1.0);

        let (mut matrix, mut right) = reduced.split(Layout { penalized, unknowns, ..self.layout });
        let factors: Vec<f64> = scales.iter().map(|scale| scale.recip()).collect();
        matrix.scale_columns(&factors);
        if summary.form == Form::Gram {
            matrix.scale_rows(&factors);
            matrix.mirror_lower();
            right.scale_rows(&factors);
        }
        Ok(System { matrix, right, scales, kind: self.kind, algebra: self.algebra.clone() })
    }

    fn to_weights(&self, mut scaled: Matrix, unscale: &[f64]) -> Matrix {
        scaled.scale_rows(unscale);
        self.penalty.expand(scaled)
    }

    /// The weights to full precision, by further passes over the rows. `None` if the problem is too
    /// ill-conditioned for that.
    pub fn refine(
        &self,
        source: &dyn RowPasses,
        solution: &LeastSquaresSolution,
    ) -> Result<Option<Matrix>> {
        if solution.diagnostics.rank < solution.diagnostics.columns {
            return Ok(None);
        }
        // The iterate is kept in the free coordinates, where the side condition cannot be broken.
        let free = solution.unscale.len();
        let directions =
            (self.penalty.fixed() > 0).then(|| self.penalty.expand(Matrix::identity(free)));
        let transposed = directions.as_ref().map(Matrix::transposed);
        let mut start = solution.factorization.solution();
        start.scale_rows(&solution.unscale);
        let scales: Vec<f64> = solution.unscale.iter().map(|factor| factor.recip()).collect();

        let refined = extended::refine(&start, &scales, |iterate| {
            let weights = multiply(directions.as_ref(), iterate);
            let gradient = extended::gradient(source, &weights, &self.algebra)?;
            let mut gradient = multiply(transposed.as_ref(), &gradient);
            let penalized = self.layout.penalized - self.penalty.fixed();
            for (gradient, pulls) in
                gradient.iter_mut().zip(multiply(self.penalty.matrix(), iterate))
            {
                let pairs = gradient.iter_mut().zip(pulls).take(penalized);
                pairs.for_each(|(sum, pull)| sum.add_product(-self.ridge, pull));
            }
            let mut right = extended::round(&gradient);
            right.scale_rows(&solution.unscale);
            let mut step = solution.factorization.apply_inverse(right);
            step.scale_rows(&solution.unscale);
            Ok(step)
        })?;
        Ok(refined.map(|free| self.penalty.expand(free)))
    }

    /// `B`, with a row for each unknown, whose `B B'` is `(A'A + ridge P)^-1`.
    pub fn inverse_root(&self, solution: &LeastSquaresSolution) -> Result<Matrix> {
        self.free_root(solution).map(|root| self.penalty.expand(root))
    }

    /// The same in the free coordinates.
    fn free_root(&self, solution: &LeastSquaresSolution) -> Result<Matrix> {
        let mut root = match solution.factorization.inverse_root() {
            Some(root) => root,
            None => {
                let identity = Matrix::identity(solution.unscale.len());
                let mut eigen = self
                    .algebra
                    .symmetric_eigen(&solution.factorization.apply_inverse(identity))?;
                let roots: Vec<f64> =
                    eigen.values.iter().map(|value| value.max(0.0).sqrt()).collect();
                eigen.vectors.scale_rows(&roots);
                eigen.vectors.transposed()
            }
        };
        Error::check_shape(
            "rows in the solver's inverse root",
            solution.unscale.len(),
            root.rows(),
        )?;
        root.scale_rows(&solution.unscale);
        Ok(root)
    }
}

/// `|A w - y|` for each target, by a pass over the rows.
#[doc(hidden)]
pub fn residual_lengths(
    rows: &dyn RowPasses,
    weights: &Matrix,
    algebra: &Algebra,
) -> Result<Vec<f64>> {
    let mut lengths = vec![0.0_f64; weights.columns()];
    rows.for_each_part(&mut |part| {
        let more = residual_lengths_of_part(part, weights, algebra)?;
        lengths.iter_mut().zip(more).for_each(|(length, more)| *length = length.hypot(more));
        Ok(())
    })?;
    Ok(lengths)
}

fn residual_lengths_of_part(
    source: &dyn RowSource,
    weights: &Matrix,
    algebra: &Algebra,
) -> Result<Vec<f64>> {
    let (unknowns, by_target) = (weights.rows(), weights.transposed());
    let measure_part = |range: Range<usize>| {
        let mut lengths = vec![0.0_f64; by_target.rows()];
        for_each_block(source, range, |block| {
            for (j, weights) in by_target.iter_rows().enumerate() {
                let residual =
                    |row: &[f64]| vector::dot(&row[..unknowns], weights) - row[unknowns + j];
                lengths[j] = lengths[j]
                    .hypot(vector::norm(&Vec::from_iter(block.iter_rows().map(residual))));
            }
            algebra.monitor.check()
        })?;
        Ok(lengths)
    };
    let merge = |first: Result<Vec<f64>>, second: Result<Vec<f64>>| {
        Ok(first?.iter().zip(second?).map(|(a, b)| a.hypot(b)).collect())
    };
    reduce_ranges(0..source.rows(), 8 * BLOCK_ROWS, &measure_part, &merge)
}

/// `matrix` times the leading entries of each column, in double-double. `None` is the identity.
fn multiply(matrix: Option<&Matrix>, columns: &Columns) -> Columns {
    let Some(matrix) = matrix else { return columns.clone() };
    let entry = |row: &[f64], column: &[Double]| {
        let mut product = Double::default();
        product.add_product(-1.0, Double::default().minus_dot(row, column));
        product
    };
    columns
        .iter()
        .map(|column| matrix.iter_rows().map(|row| entry(row, column)).collect())
        .collect()
}
