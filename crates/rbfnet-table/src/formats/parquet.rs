//! A Parquet file, as its column names on line 1 and then its rows.

use std::fs::File;

use csv::StringRecord;
use parquet::basic::{LogicalType, TimeUnit};
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::schema::types::Type;
use rbfnet_data::date;

use super::VisitRecord as Visit;
use crate::{Result, TableError};

fn damaged(error: ParquetError) -> TableError {
    TableError::File(format!("it is not a readable Parquet file: {error}"))
}

pub(super) fn records(file: File, visit: Visit) -> Result<()> {
    let reader = SerializedFileReader::new(file).map_err(damaged)?;
    let columns = reader.metadata().file_metadata().schema().get_fields();
    let mut record = StringRecord::from_iter(columns.iter().map(|column| column.name()));
    if visit(1, &record)?.is_break() {
        return Ok(());
    }
    let mut digits = zmij::Buffer::new();
    for (row, line) in reader.get_row_iter(None).map_err(damaged)?.zip(2..) {
        record.clear();
        for ((_, field), column) in row.map_err(damaged)?.get_column_iter().zip(columns) {
            match field {
                Field::Double(number) => record.push_field(digits.format(*number)),
                Field::Float(number) => record.push_field(digits.format(f64::from(*number))),
                Field::Str(text) => record.push_field(text),
                other => record.push_field(&spell(other, column)),
            }
        }
        if visit(line, &record)?.is_break() {
            break;
        }
    }
    Ok(())
}

fn spell(field: &Field, column: &Type) -> String {
    match *field {
        Field::Null => "NA".into(),
        Field::Date(days) => date::show(f64::from(days) * 86_400.0),
        Field::TimestampMillis(count) => date::show(count as f64 / 1e3),
        Field::TimestampMicros(count) => date::show(count as f64 / 1e6),
        // The row reader leaves these, which pandas writes, as plain numbers.
        Field::Long(count) if is_nanoseconds(column) => date::show(count as f64 / 1e9),
        _ => field.to_string(),
    }
}

fn is_nanoseconds(column: &Type) -> bool {
    matches!(column.get_basic_info().logical_type_ref(), Some(LogicalType::Timestamp(stamp)) if stamp.unit == TimeUnit::NANOS)
}
