//! One Parquet file, through its Arrow reader.

use std::fs::File;
use std::sync::Arc;

use arrow_schema::{Field, Schema, SchemaRef};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader,
    ParquetRecordBatchReaderBuilder,
};
use rayon::prelude::*;

use super::guard::guarded;
use super::pages::Pages;
use super::{Described, damaged, types};
use crate::Result;
use crate::typed_column::TypedColumn;

/// A batch has about this many cells, and no more than this many rows.
const BATCH_CELLS: usize = 1 << 18;
const BATCH_ROWS: usize = 1 << 15;
/// The columns are dealt out to at most this many readers, which work side by side.
const READERS: usize = 32;

pub(super) struct Part {
    pages: Pages,
    /// The types as they were written.
    schema: SchemaRef,
    /// This has the types in which the columns are read.
    metadata: ArrowReaderMetadata,
}

impl Part {
    pub fn open(file: File) -> Result<Self> {
        let written = guarded(|| ArrowReaderMetadata::load(&file, ArrowReaderOptions::new()))?;
        let schema = written.schema().clone();
        let as_read = |field: &Arc<Field>| {
            Field::clone(field).with_data_type(types::as_read(field.data_type()))
        };
        let fields = Vec::from_iter(schema.fields().iter().map(as_read));
        let options = ArrowReaderOptions::new().with_schema(Arc::new(Schema::new(fields)));
        let metadata =
            guarded(|| ArrowReaderMetadata::try_new(written.metadata().clone(), options))?;
        Ok(Self { pages: Pages::new(file), schema, metadata })
    }

    pub fn columns(&self) -> Vec<Described> {
        let pandas = self.schema.metadata().get("pandas");
        let pandas = pandas.and_then(|json| serde_json::from_str(json).ok());
        let pandas: serde_json::Value = pandas.unwrap_or_default();
        let index = pandas["index_columns"].as_array().map_or(&[][..], Vec::as_slice);
        let describe = |field: &Arc<Field>| Described {
            name: field.name().clone(),
            declared: types::declared(field),
            is_index: index.iter().any(|name| name == field.name()),
        };
        self.schema.fields().iter().map(describe).collect()
    }

    /// Reads these `columns`, which must be in order.
    pub fn reader(&self, columns: &[usize]) -> Result<Reader> {
        let batch_rows = (BATCH_CELLS / self.schema.fields().len().max(1)).clamp(1, BATCH_ROWS);
        let reader = |columns: &[usize]| {
            let mask = ProjectionMask::roots(self.metadata.parquet_schema(), columns.to_vec());
            let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(
                self.pages.clone(),
                self.metadata.clone(),
            );
            guarded(|| builder.with_projection(mask).with_batch_size(batch_rows).build())
        };
        let shares = columns.chunks(columns.len().div_ceil(READERS).max(1));
        let groups = self.metadata.metadata().row_groups().iter();
        let rows = groups.fold(0_i64, |rows, group| rows.saturating_add(group.num_rows()));
        Ok(Reader {
            readers: shares.map(reader).collect::<Result<_>>()?,
            rows_left: usize::try_from(rows).map_err(|_| miscounted())?,
            batch_rows,
        })
    }
}

fn miscounted() -> crate::TableError {
    damaged("its columns do not hold the number of rows that it states")
}

pub(super) struct Reader {
    readers: Vec<ParquetRecordBatchReader>,
    rows_left: usize,
    batch_rows: usize,
}

impl Reader {
    /// The next rows: their number, and their columns.
    pub fn next(&mut self) -> Result<Option<(usize, Vec<TypedColumn>)>> {
        let rows = self.batch_rows.min(self.rows_left);
        self.rows_left -= rows;
        let read =
            |reader: &mut ParquetRecordBatchReader| match guarded(|| reader.next().transpose())? {
                None if rows == 0 => Ok(Vec::new()),
                Some(batch) if batch.num_rows() == rows => {
                    let columns = batch.schema_ref().fields().iter().zip(batch.columns());
                    Ok(columns.map(|(field, array)| types::convert(field, array)).collect())
                }
                _ => Err(miscounted()),
            };
        let shares = Vec::from_par_iter(self.readers.par_iter_mut().map(read));
        let shares: Vec<Vec<TypedColumn>> = shares.into_iter().collect::<Result<_>>()?;
        Ok((rows > 0).then(|| (rows, shares.into_iter().flatten().collect())))
    }
}
