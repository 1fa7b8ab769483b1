//! A named column of raw values.

use std::borrow::Cow;
use std::collections::HashMap;

/// A named column of numbers or of text, as a table holds it before any encoding.
#[derive(Debug, Clone, PartialEq)]
pub struct Column {
    name: String,
    values: Values,
}

#[doc(hidden)]
#[derive(Debug, Clone, PartialEq)]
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
        Self { name: name.into(), values: Values::Numbers(values.into()) }
    }

    /// A column of categories or class labels.
    pub fn text(name: impl Into<String>, values: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let (levels, codes) = index(values);
        Self { name: name.into(), values: Values::Text { levels, codes } }
    }

    /// The column's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        match &self.values {
            Values::Numbers(numbers) => numbers.len(),
            Values::Text { codes, .. } => codes.len(),
        }
    }

    #[doc(hidden)]
    pub fn values(&self) -> &Values {
        &self.values
    }

    /// The distinct values as text, and which of them each row holds.
    #[doc(hidden)]
    pub fn categories(&self) -> (Cow<'_, [String]>, Cow<'_, [usize]>) {
        match &self.values {
            Values::Text { levels, codes } => (levels.into(), codes.into()),
            Values::Numbers(numbers) => {
                // Adding zero turns -0 into 0.
                let (levels, codes) =
                    index(numbers.iter().map(|number| (number + 0.0).to_string()));
                (levels.into(), codes.into())
            }
        }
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
