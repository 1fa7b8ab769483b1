//! One column of a batch, all of one type.

use std::borrow::Cow;

use arrow_array::{Array, BooleanArray, StringViewArray};
use rbfnet_core::Zone;
use rbfnet_data::date::Moment;

use crate::cell::Cell;

/// Among numbers and dates, NaN is a missing value.
#[derive(Debug, Clone)]
pub(crate) enum TypedColumn {
    Empty,
    /// The same text in every row.
    Constant(String),
    Numbers(Vec<f64>, Spelling),
    Dates {
        seconds: Vec<f64>,
        /// That of each row, or none if the times have no zone.
        offsets: Vec<i32>,
    },
    Booleans(BooleanArray),
    Text(StringViewArray),
}

/// How numbers are written when they are labels, or are copied to the output.
#[derive(Debug, Clone)]
pub(crate) enum Spelling {
    /// As in `1`.
    Shortest,
    /// As in `1.0`.
    Float,
    /// Likewise, with the digits that single precision needs.
    Single,
    /// With this many decimals.
    Decimals(usize),
    /// Each with its own digits, which are more than a float holds.
    Digits(Vec<String>),
}

impl TypedColumn {
    #[inline]
    pub fn cell(&self, row: usize) -> Cell<'_> {
        match self {
            Self::Numbers(values, _) if !values[row].is_nan() => Cell::Number(values[row]),
            Self::Dates { seconds, offsets } if !seconds[row].is_nan() => {
                let zone = offsets.get(row).map_or(Zone::Local, |&ahead| Zone::Offset(ahead));
                Cell::Date(Moment { seconds: seconds[row], zone })
            }
            Self::Booleans(array) if array.is_valid(row) => Cell::Boolean(array.value(row)),
            Self::Text(array) if array.is_valid(row) => Cell::Text(array.value(row)),
            Self::Constant(text) => Cell::Text(text),
            _ => Cell::Text(""),
        }
    }

    pub fn text(&self, row: usize) -> Cow<'_, str> {
        match (self, self.cell(row)) {
            (Self::Numbers(_, spelling), cell @ Cell::Number(number)) => match spelling {
                Spelling::Shortest => cell.spelled(),
                Spelling::Float => zmij::Buffer::new().format(number).to_owned().into(),
                Spelling::Single => zmij::Buffer::new().format(number as f32).to_owned().into(),
                Spelling::Decimals(decimals) => format!("{number:.decimals$}").into(),
                Spelling::Digits(digits) => digits[row].as_str().into(),
            },
            (_, cell) => cell.spelled(),
        }
    }
}
