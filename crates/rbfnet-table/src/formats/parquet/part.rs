//! One Parquet file, through its Arrow reader.

use std::collections::HashMap;
use std::fs::File;
use std::sync::Arc;

use arrow_schema::{DataType, Field, Schema, SchemaRef, TimeUnit};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader,
    ParquetRecordBatchReaderBuilder,
};
use parquet::basic::Type as PhysicalType;
use parquet::schema::types::TypePtr;
use rayon::prelude::*;

use super::guard::{damaged, guarded};
use super::pages::Pages;
use super::types::{self, Described};
use crate::typed_column::TypedColumn;
use crate::{Result, TableError};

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
    /// The names of the columns that pandas wrote for an index.
    index: Vec<serde_json::Value>,
}

/// Polars writes types into its Arrow schema that the library does not know. Parquet's own schema then
/// does, unless a column of plain 64-bit integers may be a duration.
fn metadata(file: &File) -> Result<ArrowReaderMetadata> {
    let load = |skips: bool| {
        guarded(|| {
            ArrowReaderMetadata::load(
                file,
                ArrowReaderOptions::new().with_skip_arrow_metadata(skips),
            )
        })
    };
    load(false).or_else(|error| {
        let plain = load(true)?;
        let find =
            |kind: DataType| plain.schema().fields().iter().find(|it| *it.data_type() == kind);
        match (find(DataType::FixedSizeBinary(16)), find(DataType::Int64)) {
            (None, _) => Err(error),
            (Some(_), None) => Ok(plain),
            (Some(wide), Some(_)) => Err(TableError::File(format!(
                "its column {:?} has integers of 128 bits, which cannot be read; write it with 64",
                wide.name()
            ))),
        }
    })
}

/// The `field` to ask the reader for, given how it is `stored` and how pandas has `described` it.
fn as_read(field: &Field, stored: &TypePtr, described: &serde_json::Value) -> Field {
    let read = match field.data_type() {
        DataType::Timestamp(unit, zone) => {
            // Nanoseconds reach only from 1677 to 2262, and Spark writes any year.
            let is_int96 =
                stored.is_primitive() && stored.get_physical_type() == PhysicalType::INT96;
            // The library forgets the zone of times in seconds, which are stored in milliseconds.
            let named = described["metadata"]["timezone"].as_str().filter(|_| zone.is_some());
            DataType::Timestamp(
                if is_int96 { TimeUnit::Microsecond } else { *unit },
                named.map(Into::into).or(zone.clone()),
            )
        }
        written => types::as_read(written),
    };
    let field = field.clone().with_data_type(read);
    if described["pandas_type"] == "timedelta64" { types::as_duration(field) } else { field }
}

impl Part {
    pub fn open(file: File) -> Result<Self> {
        let written = metadata(&file)?;
        let schema = written.schema().clone();
        let pandas =
            schema.metadata().get("pandas").and_then(|json| serde_json::from_str(json).ok());
        let pandas: serde_json::Value = pandas.unwrap_or_default();
        let described = pandas["columns"].as_array().into_iter().flatten();
        let described =
            HashMap::<_, _>::from_iter(described.map(|it| (it["field_name"].as_str(), it)));
        let stored = written.parquet_schema().root_schema().get_fields();
        let field = |(field, stored): (&Arc<Field>, &TypePtr)| {
            let described = described.get(&Some(field.name()));
            as_read(field, stored, described.copied().unwrap_or(&serde_json::Value::Null))
        };
        let fields = Vec::from_iter(schema.fields().iter().zip(stored).map(field));
        let index = pandas["index_columns"].as_array().cloned().unwrap_or_default();
        let options = ArrowReaderOptions::new().with_schema(Arc::new(Schema::new(fields)));
        let metadata =
            guarded(|| ArrowReaderMetadata::try_new(written.metadata().clone(), options))?;
        Ok(Self { pages: Pages::new(file), schema, metadata, index })
    }

    pub fn columns(&self) -> Vec<Described> {
        let describe = |field: &Arc<Field>| Described {
            name: field.name().clone(),
            declared: types::declared(field),
            is_index: self.index.iter().any(|name| name == field.name()),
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

fn miscounted() -> TableError {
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
