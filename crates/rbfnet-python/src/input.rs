//! Arrays and columns from Python, as `_input.py` prepares them.

use std::collections::{BTreeSet, HashMap};

use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rbfnet::internal::date::{self, Moment};
use rbfnet::internal::{Notation, Spellings, Values, Zone, boolean, zones};
use rbfnet::{Column, Data, Dataset, MatrixView};

use crate::running::exception;

/// A contiguous matrix, which is borrowed, or named columns.
#[derive(FromPyObject)]
pub enum Table<'py> {
    Matrix(PyReadonlyArray2<'py, f64>),
    Columns(#[pyo3(from_py_with = columns)] Vec<Column>),
}

/// Text comes as its distinct `levels`, and as values that count them from 0.
#[derive(FromPyObject)]
struct RawColumn<'py> {
    name: String,
    values: PyReadonlyArray1<'py, f64>,
    levels: Option<Vec<String>>,
    dates: bool,
    /// The distinct ones of its times, in seconds ahead of UTC.
    offsets: Vec<Option<i32>>,
}

fn columns(list: &Bound<PyAny>) -> PyResult<Vec<Column>> {
    let column = |RawColumn { name, values, levels, dates, offsets }| {
        let values = match (values.as_array().to_vec(), levels) {
            (numbers, None) => Values::Numbers(numbers),
            (codes, Some(levels)) if codes.iter().all(|&code| (code as usize) < levels.len()) => {
                Values::Text {
                    levels,
                    codes: codes.into_iter().map(|code| code as usize).collect(),
                }
            }
            _ => {
                return Err(PyValueError::new_err(format!(
                    "{name:?} has codes that are no category"
                )));
            }
        };
        let parts = offsets.into_iter().map(|offset| offset.map_or(Zone::Local, Zone::Offset));
        let zone = zones::of_parts(&name, parts).map_err(exception)?;
        let date_format = date::recorded_format(None, zone.is_given());
        Ok(Column::new(name, values, Notation { dates, date_format, zone, ..Notation::default() }))
    };
    list.extract::<Vec<RawColumn>>()?.into_iter().map(column).collect()
}

/// The seconds of `texts` and their distinct offsets, if each is an ISO 8601 date or is empty.
#[pyfunction]
pub fn iso_dates(texts: Vec<String>) -> Option<(Vec<f64>, BTreeSet<Option<i32>>)> {
    let missing = Moment { seconds: f64::NAN, zone: Zone::Unknown };
    let read = |text: &String| if text.is_empty() { Some(missing) } else { date::read(text, None) };
    let moments: Vec<Moment> = texts.iter().map(read).collect::<Option<_>>()?;
    let seconds = moments.iter().map(|moment| moment.seconds).collect();
    let offset = |moment: &Moment| match moment.zone {
        Zone::Offset(ahead) => Some(Some(ahead)),
        zone => (zone == Zone::Local).then_some(None),
    };
    Some((seconds, moments.iter().filter_map(offset).collect()))
}

/// Printed numbers, booleans or dates, each spelled as the one of the `categories` that has its value.
/// Any other date is spelled as the command does, which does not depend on its unit.
#[pyfunction]
pub fn respelled(printed: Vec<String>, categories: Vec<String>) -> Vec<String> {
    let iso = |text: &str| date::read(text, None).map(|moment| moment.to_string());
    let dates: HashMap<String, &String> =
        categories.iter().filter_map(|category| Some((iso(category)?, category))).collect();
    let numbers = Spellings::new(&categories);
    let of_number = |text: &str| numbers.of(text.parse().ok().or_else(|| boolean(text))?);
    let respell = |text: &String| match iso(text) {
        Some(date) => dates.get(&date).map_or(date, |&category| category.clone()),
        None => of_number(text).unwrap_or(text).into(),
    };
    printed.iter().map(respell).collect()
}

pub fn view<'a>(array: &'a PyReadonlyArray2<f64>) -> PyResult<MatrixView<'a>> {
    let of = if array.is_c_contiguous() {
        MatrixView::from_row_major
    } else {
        MatrixView::from_column_major
    };
    of(array.as_slice()?, array.shape()[0], array.shape()[1]).map_err(exception)
}

impl Table<'_> {
    pub fn data(&self) -> PyResult<Data<'_>> {
        match self {
            Self::Matrix(array) => view(array).map(Data::from),
            Self::Columns(columns) => Ok(columns.into()),
        }
    }
}

/// Targets that are one column of text are classes.
#[derive(FromPyObject)]
pub struct Rows<'py> {
    features: Table<'py>,
    targets: Table<'py>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
    /// One column, or none.
    #[pyo3(from_py_with = columns)]
    groups: Vec<Column>,
    gradients: Option<Table<'py>>,
}

impl Rows<'_> {
    pub fn dataset(&self) -> PyResult<Dataset<'_>> {
        let dataset = match self.targets.data()? {
            Data::Columns([labels]) if matches!(labels.values(), Values::Text { .. }) => {
                Dataset::classification(self.features.data()?, labels)
            }
            targets => Dataset::regression(self.features.data()?, targets),
        };
        let dataset = self.groups.iter().fold(dataset, Dataset::groups);
        let dataset = self
            .gradients
            .as_ref()
            .map(Table::data)
            .transpose()?
            .into_iter()
            .fold(dataset, Dataset::gradients);
        self.weights
            .iter()
            .try_fold(dataset, |dataset, weights| Ok(dataset.weights(weights.as_slice()?)))
    }
}
