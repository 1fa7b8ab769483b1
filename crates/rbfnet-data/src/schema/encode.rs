//! Raw values as a matrix.

use std::borrow::Cow;

use crate::{date, names, zones};
use rbfnet_core::{Column, Data, DataCases, Error, Matrix, MatrixView, Result, Values};

use super::{Feature, NO_CATEGORY, boolean, categories_among, label_key, marked_numbers, places};

/// Numbers that are borrowed if they needed no encoding.
#[derive(Debug)]
pub enum Encoded<'a> {
    Borrowed(MatrixView<'a>),
    Owned(Matrix),
}

impl Encoded<'_> {
    pub fn view(&self) -> MatrixView<'_> {
        match self {
            Self::Borrowed(view) => *view,
            Self::Owned(matrix) => matrix.view(),
        }
    }

    pub fn into_matrix(self) -> Matrix {
        match self {
            Self::Borrowed(view) => view.to_matrix(),
            Self::Owned(matrix) => matrix,
        }
    }
}

/// The finite matrix of `features` in `data`. An unseen category has zeros in all of its columns.
pub fn encode<'a>(features: &[Feature], data: Data<'a>) -> Result<Encoded<'a>> {
    let width = features.iter().map(Feature::width).sum();
    let encoded = filled(data, width, |columns, matrix| {
        let mut first = 0;
        let names = features.iter().map(|feature| &feature.name);
        for (feature, column) in features.iter().zip(find_columns(names, columns)?) {
            feature.encode(column, first, matrix)?;
            first += feature.width();
        }
        Ok(())
    })?;
    encoded.view().check_finite("features").map(|()| encoded)
}

/// The matrix of the targets with these `names` in `data`, checked by [`check_targets`].
pub fn targets<'a>(names: &[String], data: Data<'a>) -> Result<Encoded<'a>> {
    let encoded = filled(data, names.len(), |columns, matrix| {
        for (j, column) in find_columns(names, columns)?.into_iter().enumerate() {
            let numbers = target_numbers(column)?;
            numbers.iter().enumerate().for_each(|(row, &number)| matrix[(row, j)] = number);
        }
        Ok(())
    })?;
    check_targets(encoded.view()).map(|()| encoded)
}

/// Fails on a target that is not finite. One of several may be NaN, which means that the row lacks it.
pub fn check_targets(targets: MatrixView) -> Result<()> {
    if targets.columns() == 1 {
        return targets.check_finite("targets");
    }
    for row in 0..targets.rows() {
        if let Some((column, value)) =
            targets.t().column(row).enumerate().find(|it| it.1.is_infinite())
        {
            return Err(Error::NotFinite { what: "targets", row, column, value });
        }
    }
    Ok(())
}

pub fn target_numbers(column: &Column) -> Result<&[f64]> {
    let Values::Numbers(numbers) = column.values() else {
        let reason = format!("{:?} holds text, so it can only be a class", column.name());
        return Err(Error::invalid("target", reason));
    };
    Ok(numbers)
}

fn filled<'a>(
    data: Data<'a>,
    width: usize,
    fill: impl FnOnce(&[Column], &mut Matrix) -> Result<()>,
) -> Result<Encoded<'a>> {
    Ok(match data.cases() {
        DataCases::Matrix(matrix) => {
            Error::check_shape("columns", width, matrix.columns())?;
            Encoded::Borrowed(matrix)
        }
        DataCases::Columns(columns) => {
            let mut matrix = Matrix::zeros(data.rows()?, width);
            fill(columns, &mut matrix)?;
            Encoded::Owned(matrix)
        }
    })
}

/// The columns of these names, whatever their case, spacing or Unicode form.
pub fn find_columns<'a, 'b>(
    wanted: impl IntoIterator<Item = &'b String>,
    columns: &'a [Column],
) -> Result<Vec<&'a Column>> {
    let known = Vec::from_iter(columns.iter().map(Column::name));
    match names::find_all(&Vec::from_iter(wanted.into_iter().map(String::as_str)), &known) {
        Ok(places) => Ok(places.into_iter().map(|place| &columns[place]).collect()),
        Err(name) => Err(Error::Unknown {
            what: "column",
            name: name.into(),
            known: known.into_iter().map(Into::into).collect(),
        }),
    }
}

impl Feature {
    /// Whether `text` stands for no value.
    pub fn is_missing(&self, text: &str) -> bool {
        text.is_empty()
            || self.notation.missing.iter().any(|mark| label_key(mark) == label_key(text))
    }

    /// The values of a numeric feature, with NaN where they are missing.
    pub fn numbers<'a>(&self, column: &'a Column) -> Result<Cow<'a, [f64]>> {
        let marks = marked_numbers(&self.notation.missing);
        let shift = |given| zones::shift(&self.name, self.notation.zone, given);
        let (levels, codes) = match column.values() {
            Values::Numbers(numbers) => {
                let shift = shift(column.notation().zone)?;
                if marks.is_empty() && shift == 0.0 {
                    return Ok(numbers.into());
                }
                let unmark =
                    |number: &f64| if marks.contains(number) { f64::NAN } else { number + shift };
                return Ok(numbers.iter().map(unmark).collect());
            }
            Values::Text { levels, codes } => (levels, codes),
        };
        let read = |text: &String| {
            let (value, wanted) = match self.notation.dates {
                _ if self.is_missing(text) => return Ok(f64::NAN),
                true => match date::read(text, self.notation.date_format.as_deref()) {
                    Some(moment) => return Ok(moment.seconds + shift(moment.zone)?),
                    None => (None, "dates"),
                },
                false => (boolean(text), "numbers"),
            };
            let reason = || format!("{:?} holds the text {text:?}, not {wanted}", self.name);
            value.ok_or_else(|| Error::invalid("column", reason()))
        };
        let values: Vec<f64> = levels.iter().map(read).collect::<Result<_>>()?;
        Ok(codes.iter().map(|&code| values[code]).collect())
    }

    fn encode(&self, column: &Column, first: usize, out: &mut Matrix) -> Result<()> {
        let Some(categories) = &self.categories else {
            for (row, &number) in self.numbers(column)?.iter().enumerate() {
                out[(row, first)] = if number.is_nan() { self.fill } else { number };
            }
            return Ok(());
        };
        let (levels, codes) = categories_among(column, categories);
        let mut places = places(&levels, categories);
        for (place, _) in
            places.iter_mut().zip(&*levels).filter(|(_, level)| self.is_missing(level))
        {
            *place = (self.fill != NO_CATEGORY).then_some(self.fill as usize);
        }
        for (row, &code) in codes.iter().enumerate() {
            if let Some(place) = places[code] {
                out[(row, first + place)] = 1.0;
            }
        }
        Ok(())
    }
}
