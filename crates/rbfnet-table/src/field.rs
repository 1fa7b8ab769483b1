//! Reading a column's cells as numbers, dates or text.

use std::collections::{BTreeMap, HashMap};

use rbfnet_core::{Column, Notation, Values, Zone};
use rbfnet_data::date;
use rbfnet_data::schema::{self, Spellings};
use unicode_normalization::UnicodeNormalization;

use crate::batch::Place;
use crate::cell::{self, Cell};
use crate::missing::Missing;
use crate::{Batch, Content, Decimal, Fix, Result, Table, TableError, dates, number};

/// A column, with a way of reading it that the census has shown to suit every cell.
#[derive(Debug, Clone)]
pub struct Field {
    pub name: String,
    pub(crate) column: usize,
    kind: Kind,
    missing: Missing,
    is_literal: bool,
    /// The labels of a model that would otherwise mark a missing value, such as `NA`.
    known_marks: Vec<String>,
    /// What is read in place of a missing label, and of a missing number.
    missing_label: String,
    missing_number: f64,
    /// How a model spells those of its labels that are numbers.
    spellings: Spellings,
    /// The labels that are read as others.
    pub respellings: BTreeMap<String, String>,
}

#[derive(Debug, Clone)]
enum Kind {
    Numbers(Decimal),
    Booleans,
    Dates { format: Option<String>, zone: Zone },
    Text,
}

impl Table {
    /// Lets later passes leave the columns of all other fields empty, where that saves reading them.
    pub fn read_only<'a>(&mut self, fields: impl IntoIterator<Item = &'a Field>) {
        self.layout.unused.fill(true);
        fields.into_iter().for_each(|field| self.layout.unused[field.column] = false);
    }

    /// Reads a column as `content`. Where its dates read two ways, a `known_format` settles it.
    pub fn field(
        &self,
        column: usize,
        content: Content,
        known_format: Option<&str>,
    ) -> Result<Field> {
        let (name, census) = (&self.names()[column], self.census(column));
        if let Some(obstacle) = census.obstacle() {
            return Err(TableError::unusable(name, &obstacle));
        }
        let dropped = self.odd_lines();
        let kind = match content {
            Content::Text => Kind::Text,
            Content::Dates => {
                let format = census.dates.format(name, known_format, &dropped)?;
                let other = census.first_number.as_ref().or(census.first.as_ref());
                if let Some(spot) =
                    other.filter(|_| census.dates.matches() + dropped.len() < census.present())
                {
                    let (problem, advice) = dates::not_a_date(spot);
                    return Err(spot
                        .fault(name, problem, advice, Some(Fix::Mark(spot.value.clone())))
                        .into());
                }
                Kind::Dates { format, zone: census.dates.zone(name)? }
            }
            _ if census.is_boolean() => Kind::Booleans,
            Content::Numbers | Content::Booleans | Content::Nothing => {
                let decimal = self.decimal(column);
                let ambiguous =
                    census.ambiguous.as_ref().filter(|_| decimal.is_none()).map(|spot| {
                        let problem = "can be read with a decimal mark or with grouped thousands";
                        let fix = Fix::Choose("--decimal", "point".into());
                        spot.fault(
                            name,
                            problem,
                            "use --decimal point or --decimal comma",
                            Some(fix),
                        )
                    });
                let decimal = decimal.unwrap_or(Decimal::Point);
                TableError::check(
                    ambiguous
                        .into_iter()
                        .chain(census.bad_numbers(name, decimal, &dropped))
                        .collect(),
                )?;
                Kind::Numbers(decimal)
            }
        };
        Ok(Field {
            name: name.clone(),
            column,
            kind,
            missing: self.missing.clone(),
            is_literal: census.declared.is_literal(),
            known_marks: Vec::new(),
            missing_label: String::new(),
            missing_number: f64::NAN,
            spellings: Spellings::default(),
            respellings: BTreeMap::new(),
        })
    }

    /// Reads a column as classes, each in its usual spelling. The library does that for features, but takes a
    /// program's classes as they are.
    pub fn classes(&self, column: usize) -> Result<Field> {
        let respellings = self.census(column).respellings();
        Ok(Field { respellings, ..self.field(column, Content::Text, None)? })
    }

    /// `field`, with one of its column's values in place of missing ones: for rows that get no weight.
    pub fn with_stand_in(&self, field: Field) -> Field {
        let census = self.census(field.column);
        Field {
            missing_label: census.first.as_ref().map_or("NA", |spot| &spot.value).into(),
            missing_number: census.some_number().unwrap_or(0.0),
            ..field
        }
    }
}

impl Field {
    pub fn named(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Reads its cells as the `known` labels of a model, in their spelling of numbers and booleans.
    pub fn among(self, known: &[String]) -> Self {
        let known_marks =
            known.iter().filter(|label| cell::is_usual_mark(label)).cloned().collect();
        Self { spellings: Spellings::new(known), known_marks, ..self }
    }

    pub fn is_text(&self) -> bool {
        matches!(self.kind, Kind::Text)
    }

    /// Whether its dates are written with no century.
    pub fn has_short_years(&self) -> bool {
        let Kind::Dates { format: Some(format), .. } = &self.kind else { return false };
        ["%y", "%g", "%D"].iter().any(|code| format.contains(code)) && !format.contains("%C")
    }

    #[inline]
    pub fn is_missing(&self, batch: &Batch, row: usize) -> bool {
        let place = batch.at(row, self.column);
        self.ready_number(place).is_none() && self.lacks_value(place, place.cell())
    }

    /// The number at `place`, if it needs no parsing and no mark of the user's can apply to it.
    #[inline]
    fn ready_number(&self, place: Place) -> Option<f64> {
        match self.kind {
            Kind::Numbers(decimal) if self.missing.marks.is_empty() => place.ready_number(decimal),
            _ => None,
        }
    }

    #[inline]
    fn lacks_value(&self, place: Place, cell: Cell) -> bool {
        match cell {
            Cell::Text(text) if !self.is_text() => self.missing.among_numbers(cell::trim(text)),
            Cell::Text(text) if !self.is_literal && self.is_usual_mark(text) => true,
            _ => self.missing.is_marked(place, cell),
        }
    }

    fn is_usual_mark(&self, text: &str) -> bool {
        cell::is_usual_mark(text) && !self.known_marks.iter().any(|label| label == text)
    }

    /// The number or date in a row; NaN if it is missing.
    #[inline]
    pub fn number(&self, batch: &Batch, row: usize) -> Result<f64> {
        let place = batch.at(row, self.column);
        self.ready_number(place).map_or_else(|| self.read_number(place), Ok)
    }

    fn read_number(&self, place: Place) -> Result<f64> {
        let cell = place.cell();
        let value = match (cell, &self.kind) {
            _ if self.lacks_value(place, cell) => Some(self.missing_number),
            (Cell::Number(number), Kind::Numbers(_)) => Some(number),
            (Cell::Date(moment), _) => Some(moment.seconds),
            _ => self.parse(cell::trim(&place.text())),
        };
        value.ok_or_else(|| {
            place
                .spot()
                .fault(&self.name, "cannot be read", "has the file changed meanwhile?", None)
                .into()
        })
    }

    fn parse(&self, text: &str) -> Option<f64> {
        match &self.kind {
            Kind::Numbers(decimal) => number::parse(text, *decimal),
            Kind::Booleans => schema::boolean(text),
            Kind::Dates { format, .. } => date::parse(text, format.as_deref()),
            Kind::Text => None,
        }
    }

    /// The label for a cell with this `text`. Programs write a whole number as `1`, `01` or `1.0`, so
    /// such text is matched by its value. Other text stays text: `1.10` may be a later version than `1.1`.
    fn label(&self, cell: Cell, text: &str) -> String {
        let number = match cell {
            Cell::Number(number) => Some(number),
            Cell::Text(_) if self.is_literal => None,
            _ => schema::boolean(text)
                .or_else(|| text.parse().ok().filter(|number: &f64| number.fract() == 0.0)),
        };
        // Composed and decomposed accents look alike, so they are one label.
        let label = String::from_iter(
            number.and_then(|number| self.spellings.of(number)).unwrap_or(text).nfc(),
        );
        self.respellings.get(&label).cloned().unwrap_or(label)
    }

    pub fn error(&self, batch: &Batch, row: usize, problem: &str) -> TableError {
        let spot = batch.at(row, self.column).spot();
        spot.fault(
            &self.name,
            problem,
            format!("correct it, or use --drop-lines {}", spot.line),
            None,
        )
        .into()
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
        if self.field.is_text() {
            for &row in rows {
                let code = self.code(batch.at(row, self.field.column));
                self.codes.push(code);
            }
        } else {
            self.numbers.reserve(rows.len());
            for &row in rows {
                self.numbers.push(self.field.number(batch, row)?);
            }
        }
        Ok(())
    }

    /// The distinct labels taken.
    pub fn labels(&self) -> usize {
        self.levels.len()
    }

    fn code(&mut self, place: Place) -> usize {
        let field = self.field;
        let (cell, text) = match place.cell() {
            cell if field.lacks_value(place, cell) => {
                (Cell::Text(&field.missing_label), field.missing_label.as_str().into())
            }
            cell => (cell, place.text()),
        };
        if let Some(&code) = self.code_of.get(&*text) {
            return code;
        }
        let label = field.label(cell, &text);
        let code = *self.code_of.entry(label.clone()).or_insert(self.levels.len());
        if code == self.levels.len() {
            self.levels.push(label);
        }
        self.code_of.insert(text.into(), code);
        code
    }

    pub fn finish(self) -> Column {
        let Self { field, numbers, levels, codes, .. } = self;
        let plain = Notation { missing: field.missing.marks.clone(), ..Notation::default() };
        let (values, notation) = match &field.kind {
            Kind::Numbers(_) | Kind::Booleans => (Values::Numbers(numbers), plain),
            &Kind::Dates { ref format, zone } => {
                let date_format = date::recorded_format(format.as_deref(), zone.is_given());
                (Values::Numbers(numbers), Notation { dates: true, date_format, zone, ..plain })
            }
            Kind::Text => (Values::Text { levels, codes }, plain),
        };
        Column::new(&field.name, values, notation)
    }
}
