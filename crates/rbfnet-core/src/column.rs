//! A named column of raw values.

use std::borrow::Cow;
use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// A named column of numbers, dates or text, as a table holds it before any encoding.
///
/// In a feature, NaN and the empty text are missing values. They get a warning, and the fit learns what
/// they mean if the training rows have some.
#[derive(Debug, Clone, PartialEq)]
pub struct Column {
    name: String,
    values: Values,
    notation: Notation,
}

/// How a column was written. A model keeps it, so that new rows are read alike.
#[doc(hidden)]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Notation {
    /// Whether the numbers are dates, in seconds since 1970.
    pub dates: bool,
    /// How dates are written, beside ISO 8601. With `%z` or `%:z` in it, the times had a zone.
    pub date_format: Option<String>,
    pub zone: Zone,
    /// The user's own marks for a missing value.
    pub missing: Vec<String>,
}

/// What a column's times say of their zone. The model file has it as it is.
#[doc(hidden)]
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Zone {
    /// There are no times, or they were given as seconds.
    #[default]
    Unknown,
    /// They have none, and their seconds are counted as if in UTC.
    Local,
    /// All are this many seconds ahead of UTC.
    Offset(i32),
    Several,
}

impl Zone {
    /// That of the times of both. `None` if only one of them has a zone.
    pub fn with(self, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::Unknown, only) | (only, Self::Unknown) => Some(only),
            _ if self == other => Some(self),
            (Self::Local, _) | (_, Self::Local) => None,
            _ => Some(Self::Several),
        }
    }

    pub fn is_given(self) -> bool {
        matches!(self, Self::Offset(_) | Self::Several)
    }
}

#[doc(hidden)]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Values {
    Numbers(Vec<f64>),
    /// The distinct texts in order of appearance, and which of them each row holds.
    Text {
        levels: Vec<String>,
        codes: Vec<usize>,
    },
}

impl Column {
    /// A column of numbers.
    pub fn numbers(name: impl Into<String>, values: impl Into<Vec<f64>>) -> Self {
        Self::new(name, Values::Numbers(values.into()), Notation::default())
    }

    /// A column of dates, in seconds since 1970 UTC. To predict, ISO 8601 [`text`](Self::text) does
    /// as well.
    pub fn dates(name: impl Into<String>, seconds: impl Into<Vec<f64>>) -> Self {
        let notation = Notation { dates: true, ..Notation::default() };
        Self::new(name, Values::Numbers(seconds.into()), notation)
    }

    /// A column of categories or class labels.
    pub fn text(name: impl Into<String>, values: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let (levels, codes) = index(values);
        Self::new(name, Values::Text { levels, codes }, Notation::default())
    }

    #[doc(hidden)]
    pub fn new(name: impl Into<String>, values: Values, notation: Notation) -> Self {
        Self { name: name.into(), values, notation }
    }

    #[doc(hidden)]
    pub fn notation(&self) -> &Notation {
        &self.notation
    }

    /// The column's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.values.rows()
    }

    #[doc(hidden)]
    pub fn values(&self) -> &Values {
        &self.values
    }

    #[doc(hidden)]
    pub fn select(&self, rows: &[usize]) -> Self {
        Self::new(&self.name, self.values.select(rows), self.notation.clone())
    }

    /// Adds the rows of `below`, which must be of the same type.
    #[doc(hidden)]
    pub fn append(&mut self, below: &Self) -> Result<()> {
        self.values.append(&below.values, &self.name)
    }

    /// The column with its numbers as labels.
    #[doc(hidden)]
    pub fn as_text(&self) -> Cow<'_, Self> {
        match self.categories() {
            (Cow::Owned(levels), Cow::Owned(codes)) => Cow::Owned(Self::new(
                &self.name,
                Values::Text { levels, codes },
                Notation::default(),
            )),
            _ => Cow::Borrowed(self),
        }
    }

    /// The distinct values as text, and which of them each row holds.
    #[doc(hidden)]
    pub fn categories(&self) -> (Cow<'_, [String]>, Cow<'_, [usize]>) {
        match &self.values {
            Values::Text { levels, codes } => (levels.into(), codes.into()),
            Values::Numbers(numbers) => {
                // Adding zero turns -0 into 0.
                let label = |number: &f64| {
                    if number.is_nan() { String::new() } else { (number + 0.0).to_string() }
                };
                let (levels, codes) = index(numbers.iter().map(label));
                (levels.into(), codes.into())
            }
        }
    }
}

impl Values {
    pub fn rows(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.len(),
            Self::Text { codes, .. } => codes.len(),
        }
    }

    /// These rows, with only the levels that they hold.
    pub fn select(&self, rows: &[usize]) -> Self {
        let (all, old_codes) = match self {
            Self::Numbers(numbers) => {
                return Self::Numbers(rows.iter().map(|&row| numbers[row]).collect());
            }
            Self::Text { levels, codes } => (levels, codes),
        };
        let mut levels = Vec::new();
        let mut new_codes = vec![None; all.len()];
        let recode = |&row: &usize| {
            *new_codes[old_codes[row]].get_or_insert_with(|| {
                levels.push(all[old_codes[row]].clone());
                levels.len() - 1
            })
        };
        let codes = rows.iter().map(recode).collect();
        Self::Text { levels, codes }
    }

    /// This many missing values of the same type.
    pub fn missing_like(&self, rows: usize) -> Self {
        match self {
            Self::Numbers(_) => Self::Numbers(vec![f64::NAN; rows]),
            Self::Text { .. } => Self::Text { levels: vec![String::new()], codes: vec![0; rows] },
        }
    }

    /// Adds the rows of `below`, which must be of the same type. `name` is the column's.
    pub fn append(&mut self, below: &Self, name: &str) -> Result<()> {
        match (self, below) {
            (Self::Numbers(numbers), Self::Numbers(more)) => numbers.extend(more),
            (Self::Text { levels, codes }, Self::Text { levels: more, codes: more_codes }) => {
                let known = levels.len();
                let (all, places) = index(levels.iter().chain(more));
                codes.iter_mut().for_each(|code| *code = places[*code]);
                codes.extend(more_codes.iter().map(|&code| places[known + code]));
                *levels = all;
            }
            _ => {
                let reason = format!("{name:?} holds numbers in one batch and text in another");
                return Err(Error::invalid("column", reason));
            }
        }
        Ok(())
    }
}

fn index(values: impl IntoIterator<Item: AsRef<str>>) -> (Vec<String>, Vec<usize>) {
    let mut levels = Vec::new();
    let mut known = HashMap::new();
    let mut code_of = |text: &str| {
        known.get(text).copied().unwrap_or_else(|| {
            known.insert(text.to_owned(), levels.len());
            levels.push(text.to_owned());
            levels.len() - 1
        })
    };
    let codes = values.into_iter().map(|text| code_of(text.as_ref())).collect();
    (levels, codes)
}
