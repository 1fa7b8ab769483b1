//! The features or the targets of one batch, as a survey reads them.

use std::borrow::Cow;

use rayon::prelude::*;
use rbfnet_core::{Column, Data, DataCases, Error, MatrixView, Result, Values};

use super::SurveyedColumn;
use crate::{Dataset, schema};

/// They have been checked, and are in the order of the columns that are already known.
pub(super) enum Source<'a> {
    Matrix(MatrixView<'a>, Vec<String>),
    Columns(Vec<Cow<'a, Column>>),
}

impl<'a> Source<'a> {
    pub fn new(data: Data<'a>, known: &[SurveyedColumn], is_target: bool) -> Result<Self> {
        let (what, prefix) = if is_target { ("targets", "y") } else { ("features", "x") };
        let names = schema::names(data, prefix)?;
        if names.is_empty() {
            return Err(Error::Empty { what });
        }
        let columns = match data.cases() {
            DataCases::Matrix(matrix) => {
                if is_target {
                    schema::check_targets(matrix)?
                } else {
                    matrix.check_finite(what)?
                }
                return Ok(Self::Matrix(matrix, names));
            }
            DataCases::Columns(columns) if known.is_empty() => columns.iter().collect(),
            DataCases::Columns(columns) => {
                schema::find_columns(known.iter().map(|column| &column.name), columns)?
            }
        };
        for (j, column) in columns.iter().enumerate() {
            let numbers = match column.values() {
                _ if is_target => schema::target_numbers(column)?,
                Values::Numbers(numbers) => numbers,
                Values::Text { .. } => continue,
            };
            let is_bad = |value: &f64| {
                value.is_infinite() || (is_target && columns.len() == 1 && value.is_nan())
            };
            if let Some(row) = numbers.iter().position(is_bad) {
                return Err(Error::NotFinite { what, row, column: j, value: numbers[row] });
            }
        }
        Ok(Self::Columns(columns.into_iter().map(Cow::Borrowed).collect()))
    }

    pub fn survey(&self, batch: &Dataset, is_class: bool) -> Vec<SurveyedColumn> {
        match self {
            Self::Matrix(matrix, names) => {
                let survey = |(j, name): (usize, &String)| {
                    SurveyedColumn::of_numbers(name, matrix.column(j), batch.weights)
                };
                names.par_iter().enumerate().map(survey).collect()
            }
            Self::Columns(columns) => columns
                .par_iter()
                .map(|column| SurveyedColumn::of_column(column, batch, is_class))
                .collect(),
        }
    }

    /// The columns that can have strata, which a matrix's cannot.
    pub fn values(&self) -> Vec<&Values> {
        match self {
            Self::Matrix(..) => Vec::new(),
            Self::Columns(columns) => columns.iter().map(|column| column.values()).collect(),
        }
    }

    pub fn select(&self, rows: &[usize]) -> Vec<Values> {
        match self {
            Self::Matrix(matrix, _) => {
                let column =
                    |j| Values::Numbers(rows.iter().map(|&row| matrix.get(row, j)).collect());
                (0..matrix.columns()).into_par_iter().map(column).collect()
            }
            Self::Columns(columns) => {
                columns.par_iter().map(|column| column.values().select(rows)).collect()
            }
        }
    }
}
