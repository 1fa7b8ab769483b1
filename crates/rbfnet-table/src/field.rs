//! Reading a column's cells as numbers, dates or text.

use std::collections::HashMap;

use rbfnet_core::{Column, Notation, Values};
use rbfnet_data::date;
use unicode_normalization::UnicodeNormalization;

use crate::cell::Missing;
use crate::error::Spot;
use crate::{Batch, Content, Decimal, Result, Table, dates, number};

/// A column, with a way of reading it that the census has shown to suit every cell.
#[derive(Debug, Clone)]
pub struct Field {
    pub name: String,
    column: usize,
    kind: Kind,
    missing: Missing,
    /// What is read in place of a missing cell.
    stand_in: Option<String>,
}

#[derive(Debug, Clone)]
enum Kind {
    Numbers(Decimal),
    Dates(Option<String>),
    Text,
}

impl Table {
    /// Reads a column as `content`. Where its dates read two ways, a `known_format` settles it.
    pub fn field(
        &self,
        column: usize,
        content: Content,
        known_format: Option<&str>,
    ) -> Result<Field> {
        let (name, census) = (&self.names()[column], self.census(column));
        let kind = match content {
            Content::Text => Kind::Text,
            Content::Dates => {
                let format = census.dates.format(name, known_format)?;
                let other = census.first_number.as_ref().or(census.first.as_ref());
                if let Some(spot) = other.filter(|_| census.dates.matches() < census.present()) {
                    return Err(dates::not_a_date(spot, name));
                }
                Kind::Dates(format)
            }
            Content::Numbers | Content::Nothing => {
                let decimal = self.decimal(column);
                if let (None, Some(spot)) = (decimal, &census.ambiguous) {
                    return Err(spot.error(name, "can be read with a decimal mark or with grouped thousands; use --decimal point or --decimal comma"));
                }
                let decimal = decimal.unwrap_or(Decimal::Point);
                census.check_numbers(name, decimal)?;
                Kind::Numbers(decimal)
            }
        };
        Ok(Field {
            name: name.clone(),
            column,
            kind,
            missing: self.missing.clone(),
            stand_in: None,
        })
    }

    /// `field`, with its column's first value in place of missing ones: for rows that get no weight.
    pub fn with_stand_in(&self, field: Field) -> Field {
        Field {
            stand_in: self.census(field.column).first.as_ref().map(|spot| spot.value.clone()),
            ..field
        }
    }
}

impl Field {
    pub fn named(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }

    pub fn is_text(&self) -> bool {
        matches!(self.kind, Kind::Text)
    }

    pub fn is_missing(&self, batch: &Batch, row: usize) -> bool {
        let cell = batch.cell(row, self.column);
        match self.kind {
            Kind::Text => self.missing.always(cell),
            _ => self.missing.among_numbers(cell),
        }
    }

    /// A row's text, unless it is missing.
    pub fn cell<'a>(&'a self, batch: &'a Batch, row: usize) -> Option<&'a str> {
        if self.is_missing(batch, row) {
            self.stand_in.as_deref()
        } else {
            Some(batch.cell(row, self.column))
        }
    }

    /// The number or date in a row; NaN if it is missing.
    pub fn number(&self, batch: &Batch, row: usize) -> Result<f64> {
        let Some(cell) = self.cell(batch, row) else { return Ok(f64::NAN) };
        let value = match &self.kind {
            Kind::Numbers(decimal) => number::parse(cell, *decimal),
            Kind::Dates(format) => date::parse(cell, format.as_deref()),
            Kind::Text => None,
        };
        value.ok_or_else(|| {
            self.error(batch, row, "cannot be read; has the file changed meanwhile?")
        })
    }

    pub fn error(&self, batch: &Batch, row: usize, problem: &str) -> crate::TableError {
        Spot::new(batch.line(row), batch.cell(row, self.column)).error(&self.name, problem)
    }
}

/// Gathers the values of a field from the rows of any number of batches.
#[derive(Debug)]
pub struct Gatherer<'a> {
    field: &'a Field,
    numbers: Vec<f64>,
    levels: Vec<String>,
    codes: Vec<usize>,
    code_of: HashMap<String, usize>,
}

impl<'a> Gatherer<'a> {
    pub fn new(field: &'a Field) -> Self {
        Self {
            field,
            numbers: Vec::new(),
            levels: Vec::new(),
            codes: Vec::new(),
            code_of: HashMap::new(),
        }
    }

    pub fn take(&mut self, batch: &Batch, rows: &[usize]) -> Result<()> {
        for &row in rows {
            if self.field.is_text() {
                let code = self.code(self.field.cell(batch, row).unwrap_or_default());
                self.codes.push(code);
            } else {
                self.numbers.push(self.field.number(batch, row)?);
            }
        }
        Ok(())
    }

    /// The distinct labels taken.
    pub fn labels(&self) -> usize {
        self.levels.len()
    }

    /// Composed and decomposed accents look alike, so they are one label.
    fn code(&mut self, cell: &str) -> usize {
        if let Some(&code) = self.code_of.get(cell) {
            return code;
        }
        let composed: String = cell.nfc().collect();
        let code = *self.code_of.entry(composed.clone()).or_insert(self.levels.len());
        if code == self.levels.len() {
            self.levels.push(composed);
        }
        self.code_of.insert(cell.into(), code);
        code
    }

    pub fn finish(self) -> Column {
        let Self { field, numbers, levels, codes, .. } = self;
        let plain = Notation { missing: field.missing.marks.clone(), ..Notation::default() };
        let (values, notation) = match &field.kind {
            Kind::Numbers(_) => (Values::Numbers(numbers), plain),
            Kind::Dates(format) => (
                Values::Numbers(numbers),
                Notation { dates: true, date_format: format.clone(), ..plain },
            ),
            Kind::Text => (Values::Text { levels, codes }, plain),
        };
        Column::new(&field.name, values, notation)
    }
}
