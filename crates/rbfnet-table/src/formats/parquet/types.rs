//! Arrow's types as numbers, dates, booleans or text, by the table in `docs/tables.md`.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrowPrimitiveType, downcast_integer_array};
use arrow_schema::{DataType, Field, TimeUnit};
use rbfnet_data::date::{self, DAY};

use crate::Declared;
use crate::typed_column::{Spelling, TypedColumn};

/// Up to here, a float holds every whole number.
const EXACT: f64 = (1_u64 << 53) as f64;
/// Up to here, a float holds every power of ten.
const EXACT_POWER: i8 = 22;
const DURATION: &str = "rbfnet.duration";

/// The type to ask the reader for. Views of text share a dictionary's bytes, and never copy them.
pub(super) fn as_read(written: &DataType) -> DataType {
    match written {
        DataType::Dictionary(_, values) => as_read(values),
        DataType::Utf8 | DataType::LargeUtf8 => DataType::Utf8View,
        &DataType::Decimal32(digits, scale) | &DataType::Decimal64(digits, scale) => {
            DataType::Decimal128(digits, scale)
        }
        other => other.clone(),
    }
}

/// Marks a `field` as holding durations, which fastparquet writes as times of day.
pub(super) fn as_duration(mut field: Field) -> Field {
    field.metadata_mut().insert(DURATION.to_owned(), String::new());
    field
}

/// `None` for the type that only nulls have, which suits any other.
pub(super) fn declared(field: &Field) -> Option<Declared> {
    let read = as_read(field.data_type());
    let is_readable = match read {
        DataType::Null => return None,
        DataType::Boolean | DataType::Utf8View => true,
        DataType::Interval(_) => false,
        _ if is_period(field) => period_start(field).is_some(),
        _ => read.is_numeric() || read.is_temporal(),
    };
    Some(match field.data_type() {
        _ if !is_readable => {
            Declared::Unreadable(field.extension_type_name().map_or(read.to_string(), Into::into))
        }
        DataType::Dictionary(..) => Declared::Categories,
        _ if read == DataType::Utf8View => Declared::Text,
        _ => Declared::Values,
    })
}

/// The values of an `array` of the type that [`as_read`] gives.
pub(super) fn convert(field: &Field, array: &dyn Array) -> TypedColumn {
    let floats = |values| TypedColumn::Numbers(values, Spelling::Float);
    let dates = |seconds| TypedColumn::Dates { seconds, offsets: Vec::new() };
    match array.data_type() {
        DataType::Utf8View => TypedColumn::Text(array.as_string_view().clone()),
        DataType::Boolean => TypedColumn::Booleans(array.as_boolean().clone()),
        DataType::Float16 => floats(each::<Float16Type>(array, f64::from)),
        DataType::Float32 => {
            TypedColumn::Numbers(each::<Float32Type>(array, f64::from), Spelling::Single)
        }
        DataType::Float64 => floats(each::<Float64Type>(array, |value| value)),
        &DataType::Decimal128(_, scale) => {
            short_decimals(array, scale).unwrap_or_else(|| decimals::<Decimal128Type>(array))
        }
        DataType::Decimal256(..) => decimals::<Decimal256Type>(array),
        DataType::Date32 => dates(each::<Date32Type>(array, |days| f64::from(days) * DAY)),
        DataType::Date64 => dates(times(array, TimeUnit::Millisecond)),
        DataType::Timestamp(unit, zone) => {
            let seconds = times(array, *unit);
            let offsets = zone.as_ref().map_or(Vec::new(), |zone| date::offsets(zone, &seconds));
            TypedColumn::Dates { seconds, offsets }
        }
        &DataType::Time32(unit) | &DataType::Time64(unit)
            if field.metadata().contains_key(DURATION) =>
        {
            TypedColumn::Numbers(times(array, unit), Spelling::Shortest)
        }
        &DataType::Time32(unit) | &DataType::Time64(unit) => dates(times(array, unit)),
        &DataType::Duration(unit) => TypedColumn::Numbers(times(array, unit), Spelling::Shortest),
        DataType::Int64 if let Some(start) = period_start(field) => {
            dates(each::<Int64Type>(array, start))
        }
        _ => downcast_integer_array!(array => integers(array), _ => TypedColumn::Empty),
    }
}

/// Each value as a float, with NaN for null.
fn each<T: ArrowPrimitiveType>(array: &dyn Array, float: impl Fn(T::Native) -> f64) -> Vec<f64> {
    let mut values = Vec::from_iter(array.as_primitive::<T>().values().iter().copied().map(float));
    for (value, is_valid) in values.iter_mut().zip(array.nulls().into_iter().flatten()) {
        if !is_valid {
            *value = f64::NAN;
        }
    }
    values
}

fn integers<T: ArrowPrimitiveType<Native: Into<i128> + ToString>>(
    array: &arrow_array::PrimitiveArray<T>,
) -> TypedColumn {
    let values = each::<T>(array, |value| float_of(value.into()));
    let spelling = if values.iter().any(|value| value.abs() >= EXACT) {
        Spelling::Digits(array.values().iter().map(ToString::to_string).collect())
    } else {
        Spelling::Shortest
    };
    TypedColumn::Numbers(values, spelling)
}

/// Processors convert 64 bits in one step, and 128 in many.
fn float_of(whole: i128) -> f64 {
    i64::try_from(whole).map_or_else(|_| whole as f64, |short| short as f64)
}

/// Decimals that one division turns into the nearest floats.
fn short_decimals(array: &dyn Array, scale: i8) -> Option<TypedColumn> {
    let mut values = each::<Decimal128Type>(array, float_of);
    if !(0..=EXACT_POWER).contains(&scale) || values.iter().any(|value| value.abs() >= EXACT) {
        return None;
    }
    let divisor = 10_i128.pow(scale as u32) as f64;
    values.iter_mut().for_each(|value| *value /= divisor);
    Some(TypedColumn::Numbers(values, Spelling::Decimals(scale as usize)))
}

fn decimals<T: DecimalType>(array: &dyn Array) -> TypedColumn {
    let array = array.as_primitive::<T>();
    let spell = |row| if array.is_null(row) { String::new() } else { array.value_as_string(row) };
    let digits = Vec::from_iter((0..array.len()).map(spell));
    let values = digits.iter().map(|digits| digits.parse().unwrap_or(f64::NAN)).collect();
    TypedColumn::Numbers(values, Spelling::Digits(digits))
}

/// The seconds of an array that counts in this `unit`, in 32 or 64 bits.
fn times(array: &dyn Array, unit: TimeUnit) -> Vec<f64> {
    let per_second = match unit {
        TimeUnit::Second => 1,
        TimeUnit::Millisecond => 1_000,
        TimeUnit::Microsecond => 1_000_000,
        TimeUnit::Nanosecond => 1_000_000_000,
    };
    let data = array.to_data();
    let count = |row: usize| match array.data_type() {
        DataType::Time32(_) => data.buffer::<i32>(0)[row].into(),
        _ => data.buffer::<i64>(0)[row],
    };
    let value = |row| if data.is_null(row) { f64::NAN } else { seconds(count(row), per_second) };
    (0..array.len()).map(value).collect()
}

/// The whole seconds and their fraction are converted apart, so that one instant gives the same
/// float in every unit, and as text.
fn seconds(count: i64, per_second: i64) -> f64 {
    (count / per_second) as f64 + (count % per_second) as f64 / per_second as f64
}

fn is_period(field: &Field) -> bool {
    field.extension_type_name() == Some("pandas.period")
}

/// When each period of a pandas column starts, given its number.
fn period_start(field: &Field) -> Option<fn(i64) -> f64> {
    fn month(count: i64, months: i64) -> f64 {
        count.checked_mul(months).and_then(date::start_of_month).unwrap_or(f64::INFINITY)
    }
    let metadata = field.extension_type_metadata().filter(|_| is_period(field))?;
    Some(match serde_json::from_str::<serde_json::Value>(metadata).ok()?["freq"].as_str()? {
        "Y-DEC" | "A-DEC" => |count| month(count, 12),
        "Q-DEC" => |count| month(count, 3),
        "M" => |count| month(count, 1),
        // Week 1 starts on the Monday three days before 1970.
        "W-SUN" => |count| ((count as f64 - 1.0) * 7.0 - 3.0) * DAY,
        "D" => |count| count as f64 * DAY,
        "h" | "H" => |count| count as f64 * 3600.0,
        "min" | "T" => |count| count as f64 * 60.0,
        "s" | "S" => |count| count as f64,
        _ => return None,
    })
}

/// A column of a file.
#[derive(Debug, Clone)]
pub struct Described {
    pub name: String,
    /// `None` if the type is the one that only nulls have.
    pub declared: Option<Declared>,
    /// Whether pandas wrote it for the index of a data frame.
    pub is_index: bool,
}
