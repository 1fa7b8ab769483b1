//! What is kept of the rows: a Gram matrix or a triangular factor.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use rbfnet_core::{Error, Matrix, MatrixViewMut, Result, RowSource, reduce_ranges, vector};

use crate::dense::{FOLD_ROWS, Panels};
use crate::{Algebra, Form};

/// A pass over the residuals makes this many rows at a time, or fewer if they have more entries
/// than this.
pub(crate) const BLOCK_ROWS: usize = 1024;
const BLOCK_ENTRIES: usize = 1 << 18;
/// A thread folds at least this many rows for each column into a summary of its own, so that
/// merging the summaries costs little beside making them.
const ROWS_PER_COLUMN: usize = 64;
/// All those summaries together stay under this many entries.
const ENTRIES_IN_FLIGHT: usize = 1 << 26;
/// With their blocks of rows, they take at most one part in this many of the memory.
const MEMORY_PARTS: u64 = 4;
const MOST_PARTS: u64 = 256;
/// A sum of squared residuals is taken from a summary if rounding leaves it this accurate.
const RESIDUAL_ACCURACY: f64 = 1e-6;

/// What the columns of a problem's rows are: penalized, then free, then the targets.
#[doc(hidden)]
#[derive(Debug, Clone, Copy)]
pub struct Layout {
    pub penalized: usize,
    pub unknowns: usize,
    /// Whether the penalized columns share one scale. Scaled singly, a center that no row activates
    /// would get a huge weight.
    pub shared_scale: bool,
}

impl Layout {
    pub fn kernels(centers: usize, tail: usize) -> Self {
        Self { penalized: centers, unknowns: centers + tail, shared_scale: true }
    }

    /// A user's own matrix, whose columns may be in any units.
    pub fn linear(columns: usize) -> Self {
        Self { penalized: columns, unknowns: columns, shared_scale: false }
    }
}

/// A square matrix that stands for any number of rows `[A, y]` in least squares.
#[doc(hidden)]
#[derive(Debug, Clone)]
pub struct Summary {
    pub form: Form,
    /// The symmetric `[A, y]'[A, y]`, or an upper triangle with the same Gram matrix.
    pub matrix: Matrix,
}

impl Summary {
    pub fn empty(form: Form, columns: usize) -> Self {
        Self { form, matrix: Matrix::zeros(columns, columns) }
    }

    /// Folds all rows of `source`, in parallel.
    pub fn of(source: &dyn RowSource, form: Form, algebra: &Algebra) -> Result<Self> {
        let (rows, columns) = (source.rows(), source.columns());
        let part_bytes = columns * (columns + FOLD_ROWS) * size_of::<f64>();
        let affordable =
            (algebra.memory / MEMORY_PARTS / part_bytes as u64).min(MOST_PARTS) as usize;
        let most_parts = (ENTRIES_IN_FLIGHT / (columns * columns)).min(affordable).max(1);
        let part = (ROWS_PER_COLUMN * columns).max(16 * FOLD_ROWS).max(rows.div_ceil(most_parts));
        let done = AtomicUsize::new(0);
        let fold_part = |range: Range<usize>| {
            Self::empty(form, columns).fold(source, range, algebra, |folded| {
                let done = done.fetch_add(folded, Ordering::Relaxed) + folded;
                algebra.monitor.report("fitting", done, rows)
            })
        };
        let merge = |first: Result<Self>, second: Result<Self>| first?.merge(&second?, algebra);
        reduce_ranges(0..rows, part, &fold_part, &merge)
    }

    /// Adds the rows in `range`, and tells `after_block` how many each block had.
    fn fold(
        self,
        source: &dyn RowSource,
        range: Range<usize>,
        algebra: &Algebra,
        after_block: impl Fn(usize) -> Result<()>,
    ) -> Result<Self> {
        let (Self { form, matrix }, columns) = (self, source.columns());
        let mut lower =
            Panels::new(if form == Form::Gram { matrix.view() } else { matrix.view().t() });
        drop(matrix);
        let mut room = Vec::new();
        for start in range.clone().step_by(FOLD_ROWS) {
            let rows = FOLD_ROWS.min(range.end - start);
            let entries = vector::aligned(&mut room, columns * rows);
            source.fill_columns(start..start + rows, entries)?;
            let block = MatrixViewMut::new(entries, columns, rows);
            match form {
                Form::Gram => lower.add_gram(block.view(), algebra),
                Form::Triangular => lower.fold(block, algebra),
            }
            after_block(rows)?;
        }
        let matrix = if form == Form::Gram { lower.into_symmetric() } else { lower.into_upper() };
        Ok(Self { form, matrix })
    }

    /// Folds in more rows. Few are not worth a summary of their own, whose merging costs as much as
    /// a row for each column.
    pub fn extend(self, source: &dyn RowSource, algebra: &Algebra) -> Result<Self> {
        if source.rows() > ROWS_PER_COLUMN * source.columns() {
            let more = Self::of(source, self.form, algebra)?;
            return self.merge(&more, algebra);
        }
        let done = Cell::new(0);
        self.fold(source, 0..source.rows(), algebra, |folded| {
            done.set(done.get() + folded);
            algebra.monitor.report("fitting", done.get(), source.rows())
        })
    }

    /// The summary of the rows of both.
    pub fn merge(mut self, other: &Self, algebra: &Algebra) -> Result<Self> {
        Error::check_shape("columns in a summary", self.matrix.rows(), other.matrix.rows())?;
        match (self.form, other.form) {
            (Form::Gram, Form::Gram) => self.matrix.add_scaled(1.0, &other.matrix),
            (Form::Triangular, Form::Triangular) => {
                algebra.fold_rows(&mut self.matrix, other.matrix.view())
            }
            _ => return Err(Error::invalid("summary", "the two are of different forms")),
        }
        Ok(self)
    }

    /// The summary of only these columns, which are in rising order.
    pub fn select(self, columns: &[usize], algebra: &Algebra) -> Self {
        if columns.len() == self.matrix.rows() {
            return self;
        }
        let chosen = self.matrix.view().t().select_rows(columns);
        let mut selected = Self::empty(self.form, columns.len());
        match self.form {
            Form::Triangular => algebra.fold_rows(&mut selected.matrix, chosen.view().t()),
            Form::Gram => selected.matrix = chosen.view().t().select_rows(columns),
        }
        selected
    }

    /// The same rows as a Gram matrix. There is no way back.
    pub fn to_gram(&self, algebra: &Algebra) -> Self {
        match self.form {
            Form::Triangular => {
                Self { form: Form::Gram, matrix: algebra.outer(self.matrix.view().t()) }
            }
            Form::Gram => self.clone(),
        }
    }

    /// The length of each column of the rows.
    pub fn column_lengths(&self) -> Vec<f64> {
        match self.form {
            Form::Gram => (0..self.matrix.rows()).map(|j| self.matrix[(j, j)].sqrt()).collect(),
            Form::Triangular => self.matrix.transposed().iter_rows().map(vector::norm).collect(),
        }
    }

    /// `|A w - y|` for each target, and whether cancellation has left enough of its digits.
    pub fn residual_lengths(&self, weights: &Matrix, algebra: &Algebra) -> Vec<(f64, bool)> {
        let mut minus_targets = Matrix::identity(weights.columns());
        minus_targets.scale(-1.0);
        let combinations = weights.clone().stacked(&minus_targets).transposed();
        let images = algebra.product(combinations.view(), self.matrix.view().t());
        let lengths = self.column_lengths();
        let residual = |(combination, image): (&[f64], &[f64])| {
            let cancelled: f64 = combination.iter().zip(&lengths).map(|(w, a)| (w * a).abs()).sum();
            let (residual, power) = match self.form {
                Form::Gram => (vector::dot(combination, image).max(0.0).sqrt(), 2),
                Form::Triangular => (vector::norm(image), 1),
            };
            (residual, f64::EPSILON * (cancelled / residual).powi(power) <= RESIDUAL_ACCURACY)
        };
        combinations.iter_rows().zip(images.iter_rows()).map(residual).collect()
    }

    /// The sum of the rows' leverages, `|A root|²`: the degrees of freedom that a fit uses.
    pub fn total_leverage(&self, root: &Matrix, algebra: &Algebra) -> f64 {
        let image = algebra.product(self.matrix.block(0..root.rows(), 0..root.rows()), root.view());
        vector::dot(
            image.as_slice(),
            if self.form == Form::Gram { root } else { &image }.as_slice(),
        )
    }

    /// The part for the unknowns, and the part that couples them to the targets.
    pub(crate) fn split(self, layout: Layout) -> (Matrix, Matrix) {
        let unknowns = 0..layout.unknowns;
        let right = self.matrix.block(unknowns.clone(), layout.unknowns..self.matrix.columns());
        let right = right.to_matrix();
        (self.matrix.into_block(unknowns.clone(), unknowns), right)
    }
}

/// Makes the rows in `range`, a block at a time.
pub(crate) fn for_each_block(
    source: &dyn RowSource,
    range: Range<usize>,
    mut visit: impl FnMut(&Matrix) -> Result<()>,
) -> Result<()> {
    let height = (BLOCK_ENTRIES / source.columns()).min(BLOCK_ROWS).min(range.len()).max(1);
    let mut block = Matrix::zeros(height, source.columns());
    for start in range.clone().step_by(height) {
        block = block.into_block(0..height.min(range.end - start), 0..source.columns());
        source.fill(start, block.view_mut())?;
        visit(&block)?;
    }
    Ok(())
}
