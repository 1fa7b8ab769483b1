//! Passes over encoded rows, in blocks whose size does not depend on the batches.

use std::ops::Range;

use rbfnet_core::{Column, Data, DataCases, Error, Result};

use crate::schema::Schema;
use crate::{Batches, Block, Dataset, Substitutions, Targets, for_each_checked};

/// A block has this many rows, enough to keep all threads busy, unless that is more than this many
/// numbers or this share of the memory.
const BLOCK_ROWS: usize = 1 << 18;
const BLOCK_ENTRIES: usize = 1 << 23;
const MEMORY_SHARE: u64 = 16;

/// Batches that can be read as blocks. Blocks end at fixed rows, so sums over them round alike
/// however the batches are cut.
#[derive(Clone, Copy)]
pub struct Blocks<'a> {
    pub batches: &'a dyn Batches,
    pub schema: &'a Schema,
    /// The number of rows that the batches had, those of weight zero included.
    pub rows: usize,
    /// The fit's limit, in bytes.
    pub memory: u64,
}

impl Blocks<'_> {
    /// Visits each block that has rows of positive weight. Returns what encoding them took.
    pub fn for_each(&self, mut visit: impl FnMut(&Block) -> Result<()>) -> Result<Substitutions> {
        let entries = BLOCK_ENTRIES.min((self.memory / MEMORY_SHARE) as usize / size_of::<f64>());
        let height = (entries / self.schema.row_entries()?).clamp(1, BLOCK_ROWS);
        let mut visit = |block: &Block| if block.rows() > 0 { visit(block) } else { Ok(()) };
        let mut substitutions = Substitutions::default();
        let mut unfinished = None;
        let rows = for_each_checked(self.batches, |batch, before| {
            substitutions.add(&self.schema.features, batch.features, batch.weights)?;
            let mut start = 0;
            while start < batch.rows() {
                let end = batch.rows().min(start + height - (before + start) % height);
                let ends_block = (before + end).is_multiple_of(height) || before + end == self.rows;
                with_rows(batch, start..end, |rows| {
                    let mut piece =
                        self.schema.encode(rows).map_err(|error| error.after_rows(start))?;
                    piece.positions.iter_mut().for_each(|row| *row += before + start);
                    match unfinished.take() {
                        None if ends_block => visit(&piece),
                        above if ends_block => visit(&Block::stacked(above, piece)),
                        above => {
                            unfinished = Some(Block::stacked(above, piece));
                            Ok(())
                        }
                    }
                })?;
                start = end;
            }
            Ok(())
        })?;
        if rows != self.rows {
            let reason = format!("they had {} rows when first read, and now {rows}", self.rows);
            return Err(Error::invalid("batches", reason));
        }
        Ok(substitutions)
    }
}

/// Visits `data` in slices of at most `height` rows, and at least once.
pub fn for_each_slice(
    data: Data,
    height: usize,
    mut visit: impl FnMut(Data) -> Result<()>,
) -> Result<()> {
    let rows = data.rows()?;
    (0..rows.max(1)).step_by(height.max(1)).try_for_each(|start| {
        let range = start..rows.min(start.saturating_add(height.max(1)));
        with_slice(data, range, &mut visit).map_err(|error| error.after_rows(start))
    })
}

fn with_slice<T>(data: Data, rows: Range<usize>, work: impl FnOnce(Data) -> T) -> T {
    match data.cases() {
        DataCases::Matrix(matrix) => work(matrix.row_range(rows).into()),
        DataCases::Columns(columns) if columns.iter().all(|column| column.rows() == rows.len()) => {
            work(data)
        }
        DataCases::Columns(columns) => {
            let rows = Vec::from_iter(rows);
            work((&Vec::from_iter(columns.iter().map(|column| column.select(&rows)))).into())
        }
    }
}

impl Dataset<'_> {
    /// Visits the rows in slices of at most `height`.
    #[doc(hidden)]
    pub fn for_each_slice(
        &self,
        height: usize,
        mut visit: impl FnMut(&Dataset) -> Result<()>,
    ) -> Result<()> {
        (0..self.rows()).step_by(height).try_for_each(|start| {
            with_rows(self, start..self.rows().min(start.saturating_add(height)), &mut visit)
                .map_err(|error| error.after_rows(start))
        })
    }
}

/// The slice has no groups or gradients, which are read from whole batches.
fn with_rows<T>(dataset: &Dataset, rows: Range<usize>, work: impl FnOnce(&Dataset) -> T) -> T {
    let weights = dataset.weights.map(|weights| &weights[rows.clone()]);
    with_slice(dataset.features, rows.clone(), |features| match dataset.targets {
        Targets::Numbers(targets) => with_slice(targets, rows, |targets| {
            work(&Dataset { weights, ..Dataset::regression(features, targets) })
        }),
        Targets::Classes(labels) => {
            let labels: Column = labels.select(&Vec::from_iter(rows));
            work(&Dataset { weights, ..Dataset::classification(features, &labels) })
        }
    })
}
