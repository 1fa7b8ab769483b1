//! Finding the one way that a column's dates are written.

use rbfnet_core::Zone;
use rbfnet_data::date::{self, Moment};

use crate::batch::Place;
use crate::error::{Reading, Spot};
use crate::{ReadOptions, Result};

/// Beside ISO 8601. A time of day may follow a date.
const FORMATS: [&str; 24] = [
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y-%m-%d",
    "%Y-%m",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d/%m/%y",
    "%m/%d/%y",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%d.%m.%Y",
    "%d.%m.%y",
    "%d %b %Y",
    "%d %B %Y",
    "%d-%b-%Y",
    "%d-%b-%y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%b %Y",
    "%B %Y",
    "%H:%M:%S%.f",
    "%H:%M",
    "%I:%M %p",
    "%I:%M:%S %p",
];
/// A format that has read none of this many cells is given up.
const PATIENCE: usize = 32;

/// Whether a cell is a date in some usual format.
pub(crate) fn is_date(cell: &str) -> bool {
    FORMATS.iter().any(|format| date::parse(cell, Some(format)).is_some())
}

/// How the cells of one column fare under each format.
#[derive(Debug, Clone)]
pub(crate) struct Dates {
    /// ISO 8601 alone, then the formats, each of which includes it.
    candidates: Vec<(Option<String>, Reading)>,
    seen: usize,
    zone: Zone,
    /// The first time that has a zone where those before it have none, or the reverse.
    other_zone: Option<Spot>,
    /// A cell on which two formats that have read all cells so far disagree.
    disputes: Vec<(Spot, [Option<String>; 2])>,
}

impl Dates {
    /// `is_literal` text is a date only in ISO 8601, or in a format that the user or a model gives.
    pub fn new(options: &ReadOptions, is_literal: bool) -> Self {
        let usual = if is_literal { &[][..] } else { &FORMATS };
        let formats = match &options.date_format {
            Some(format) => vec![format.clone()],
            None => options
                .known_date_formats
                .iter()
                .cloned()
                .chain(usual.iter().map(|&format| format.into()))
                .collect(),
        };
        let formats = std::iter::once(None).chain(formats.into_iter().map(Some));
        Self {
            candidates: formats.map(|format| (format, Reading::default())).collect(),
            seen: 0,
            zone: Zone::Unknown,
            other_zone: None,
            disputes: Vec::new(),
        }
    }

    /// Counts the cell at `place`, which may hold a `typed` date.
    pub fn count(&mut self, place: Place, typed: Option<Moment>) {
        if self.candidates.is_empty() {
            return;
        }
        let text = if typed.is_some() { "".into() } else { place.text() };
        // A cell in ISO 8601 reads the same under all the usual formats.
        let iso = typed.or_else(|| date::read(&text, None));
        let mut flawless: Vec<(f64, &Option<String>)> = Vec::new();
        let mut zone = Zone::Unknown;
        for (format, reading) in &mut self.candidates {
            let moment = iso.or_else(|| date::read(&text, Some(format.as_deref()?)));
            reading.count(moment.is_some(), place);
            zone = moment.map_or(zone, |moment| moment.zone);
            let value = moment.map(|moment| moment.seconds);
            let Some(value) = value.filter(|_| iso.is_none() && reading.first_miss.is_none())
            else {
                continue;
            };
            for &(_, rival) in flawless.iter().filter(|(other, _)| *other != value) {
                if !self
                    .disputes
                    .iter()
                    .any(|(_, [first, second])| first == rival && second == format)
                {
                    self.disputes.push((place.spot(), [rival.clone(), format.clone()]));
                }
            }
            flawless.push((value, format));
        }
        match self.zone.with(zone) {
            Some(both) => self.zone = both,
            None => drop(self.other_zone.get_or_insert_with(|| place.spot())),
        }
        self.seen += 1;
        if self.seen == PATIENCE {
            self.candidates.retain(|(_, reading)| reading.matches > 0);
        }
    }

    /// The most cells that one format reads.
    pub fn matches(&self) -> usize {
        self.candidates.iter().map(|(_, reading)| reading.matches).max().unwrap_or(0)
    }

    /// Fails if only some of the times have one.
    pub fn zone(&self, column: &str) -> Result<Zone> {
        let problem = match self.zone {
            Zone::Local => "has a time zone, but the times above it have none",
            _ => "has no time zone, but the times above it have one",
        };
        let error = |spot: &Spot| spot.error(column, format!("{problem}; write them alike"));
        self.other_zone.as_ref().map(error).map_or(Ok(self.zone), Err)
    }

    /// The format that reads every cell. Where two do, and disagree, only a `known` one settles it.
    pub fn format(&self, column: &str, known: Option<&str>) -> Result<Option<String>> {
        let flawless = |format: Option<&str>| {
            self.candidates
                .iter()
                .any(|(other, reading)| other.as_deref() == format && reading.first_miss.is_none())
        };
        if known.is_some() && flawless(known) {
            return Ok(known.map(String::from));
        }
        if let Some((spot, formats)) = self
            .disputes
            .iter()
            .find(|(_, formats)| formats.iter().all(|format| flawless(format.as_deref())))
        {
            let [first, second] = formats.clone().map(Option::unwrap_or_default);
            let problem = format!(
                "can be read as two dates; use --date-format {first} or --date-format {second}"
            );
            return Err(spot.error(column, problem));
        }
        match self.candidates.iter().rev().max_by_key(|(_, reading)| reading.matches) {
            Some((_, Reading { first_miss: Some(spot), .. })) => Err(not_a_date(spot, column)),
            best => Ok(best.and_then(|(format, _)| format.clone())),
        }
    }
}

pub(crate) fn not_a_date(spot: &Spot, column: &str) -> crate::TableError {
    let problem = format!(
        "is not a date like the others; use --date-format to say how they are written, --na if it marks a \
         missing value, or --drop-lines {} if the line is no data",
        spot.line
    );
    spot.error(column, problem)
}
