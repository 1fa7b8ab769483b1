//! Finding the one way that a column's dates are written.

use rbfnet_core::Zone;
use rbfnet_data::date::{self, Moment};

use crate::batch::Place;
use crate::fault::{Reading, Spot};
use crate::{Fix, ReadOptions, Result, TableError};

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
    /// A cell on which two formats disagree.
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
        let mut read: Vec<(f64, &Option<String>)> = Vec::new();
        let mut zone = Zone::Unknown;
        for (format, reading) in &mut self.candidates {
            let moment = iso.or_else(|| date::read(&text, Some(format.as_deref()?)));
            reading.count(moment.is_some(), place);
            zone = moment.map_or(zone, |moment| moment.zone);
            let value = moment.map(|moment| moment.seconds);
            let Some(value) = value.filter(|_| iso.is_none()) else {
                continue;
            };
            for &(_, rival) in read.iter().filter(|(other, _)| *other != value) {
                if !self
                    .disputes
                    .iter()
                    .any(|(_, [first, second])| first == rival && second == format)
                {
                    self.disputes.push((place.spot(), [rival.clone(), format.clone()]));
                }
            }
            read.push((value, format));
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

    /// Whether some format reads a cell that is not in ISO 8601.
    pub fn needs_format(&self) -> bool {
        let iso = self.candidates.iter().find(|(format, _)| format.is_none());
        self.matches() > iso.map_or(0, |(_, reading)| reading.matches)
    }

    /// Fails if only some of the times have one.
    pub fn zone(&self, column: &str) -> Result<Zone> {
        let problem = match self.zone {
            Zone::Local => "has a time zone, but the times above it have none",
            _ => "has no time zone, but the times above it have one",
        };
        let error = |spot: &Spot| spot.fault(column, problem, "write them alike", None).into();
        self.other_zone.as_ref().map(error).map_or(Ok(self.zone), Err)
    }

    /// The format that reads every cell. Where two do, and disagree, only a `known` one settles it.
    /// Cells on the `dropped` lines do not count.
    pub fn format(
        &self,
        column: &str,
        known: Option<&str>,
        dropped: &[u64],
    ) -> Result<Option<String>> {
        let most = self.matches();
        let is_best = |format: Option<&str>| {
            self.candidates
                .iter()
                .any(|(other, reading)| other.as_deref() == format && reading.matches == most)
        };
        let known = known.filter(|_| is_best(known));
        let chosen = self.candidates.iter().find(|(format, reading)| {
            reading.matches == most && known.is_none_or(|known| format.as_deref() == Some(known))
        });
        let Some((format, reading)) = chosen else { return Ok(None) };
        let mut faults = reading.faults(column, dropped, not_a_date);
        let mut disputes = self.disputes.iter().filter(|_| known.is_none());
        if let Some((spot, formats)) =
            disputes.find(|(_, all)| all.iter().all(|it| is_best(it.as_deref())))
        {
            let [first, second] = formats.clone().map(Option::unwrap_or_default);
            let advice = format!("use --date-format {first} or --date-format {second}");
            faults.push(spot.fault(
                column,
                "can be read as two dates",
                advice,
                Some(Fix::Choose("--date-format", first)),
            ));
        }
        TableError::check(faults).map(|()| format.clone())
    }
}

pub(crate) fn not_a_date(spot: &Spot) -> (&'static str, String) {
    let advice = format!(
        "use --date-format to say how they are written, --na if it marks a missing value, or --drop-lines {} if \
         the line is no data",
        spot.line
    );
    ("is not a date like the others", advice)
}
