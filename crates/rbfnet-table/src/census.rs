//! What one pass finds in a column.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use rbfnet_data::date::{DAY, Moment};
use rbfnet_data::schema;
use unicode_normalization::UnicodeNormalization;

use crate::batch::Place;
use crate::cell::{self, Cell, Declared};
use crate::dates::Dates;
use crate::fault::{Reading, Spot};
use crate::missing::Missing;
use crate::{Decimal, Fault, Fix, ReadOptions, number};

/// Distinct words are told apart up to this many, which is above the limits on categories.
const MOST_DISTINCT: usize = 2048;
/// Fewer words than this are too few to tell identifiers from categories.
const FEW_WORDS: usize = 8;
/// A word of up to this many bytes is kept, to find its other spellings.
const LONGEST_KEPT: usize = 64;

/// What most of a column's cells are.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Content {
    Nothing,
    Numbers,
    Booleans,
    Dates,
    Text,
}

#[derive(Debug, Clone)]
pub struct Census {
    pub(crate) declared: Declared,
    /// The cells with a value, and those whose mark is missing only among numbers.
    values: usize,
    faint: usize,
    /// The first cell with a value, in full.
    pub(crate) first: Option<Spot>,
    booleans: usize,
    /// The numbers that a sheet holds as text, and whether a zero leads any, as in a postal code.
    numbers_as_text: usize,
    has_leading_zero: bool,
    uncomputed: Option<Spot>,
    /// Under a decimal point, and under a decimal comma.
    pub(crate) numbers: [Reading; 2],
    pub(crate) sums: [f64; 2],
    /// The first number that the two marks read differently.
    pub(crate) ambiguous: Option<Spot>,
    pub(crate) first_number: Option<Spot>,
    finite: Reading,
    /// How many numbers are not whole, and how many cells are a limit such as `<1.5`.
    fractions: usize,
    limits: usize,
    last_number: Option<f64>,
    counts_up: bool,
    words: usize,
    /// By their hashes, each with its count.
    distinct: HashMap<u64, (Option<Box<str>>, usize)>,
    /// How many words it took to meet the `distinct` ones.
    words_told_apart: usize,
    decomposed: Option<Spot>,
    pub(crate) dates: Dates,
    /// Whether numbers are tried as dates, since a format such as `%Y%m%d` may be given.
    numeric_dates: bool,
}

#[inline]
fn remember(first: &mut Option<Spot>, when: bool, place: Place) {
    if when && first.is_none() {
        *first = Some(place.spot());
    }
}

fn hash_of(word: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    word.hash(&mut hasher);
    hasher.finish()
}

/// Whether a cell gives only a bound on a number, as a laboratory does below what it can detect.
fn is_limit(cell: &str) -> bool {
    let bound =
        cell.strip_prefix(['<', '>', '≤', '≥']).map(|rest| rest.trim_start_matches(['=', ' ']));
    bound.is_some_and(|bound| number::both_ways(bound) != [None; 2])
}

impl Census {
    pub(crate) fn new(declared: Declared, options: &ReadOptions) -> Self {
        Self {
            values: 0,
            faint: 0,
            first: None,
            booleans: 0,
            numbers_as_text: 0,
            has_leading_zero: false,
            uncomputed: None,
            numbers: Default::default(),
            sums: [0.0; 2],
            ambiguous: None,
            first_number: None,
            finite: Reading::default(),
            fractions: 0,
            limits: 0,
            last_number: None,
            counts_up: true,
            words: 0,
            distinct: HashMap::new(),
            words_told_apart: 0,
            decomposed: None,
            dates: Dates::new(options, declared.is_literal()),
            numeric_dates: options.date_format.is_some() || !options.known_date_formats.is_empty(),
            declared,
        }
    }

    #[inline]
    pub(crate) fn count(&mut self, place: Place, missing: &Missing) {
        match place.cell() {
            Cell::Uncomputed => remember(&mut self.uncomputed, true, place),
            cell if missing.is_marked(place, cell) => {}
            Cell::Number(number) => self.count_value(place, [Some(number); 2]),
            Cell::Date(moment) => self.count_date(place, moment),
            Cell::Text(text) => match place.ready_number(Decimal::Point) {
                Some(value) => self.count_value(place, number::both_ways_of_plain(text, value)),
                None => self.count_text(place, text),
            },
            Cell::Boolean(_) => self.count_text(place, &place.text()),
        }
    }

    fn count_text(&mut self, place: Place, text: &str) {
        let is_literal = self.declared.is_literal();
        let trimmed = if is_literal { cell::trim(text) } else { text };
        if cell::is_usual_mark(trimmed) || cell::is_faint(trimmed) {
            self.faint += usize::from(is_literal || !cell::is_usual_mark(trimmed));
            return;
        }
        let readings = number::both_ways(trimmed);
        self.count_value(place, readings);
        if readings == [None; 2] || is_literal {
            let is_decomposed = !text.is_ascii() && !unicode_normalization::is_nfc(text);
            remember(&mut self.decomposed, is_decomposed, place);
            self.booleans += usize::from(schema::boolean(text).is_some());
            self.limits += usize::from(is_limit(trimmed));
            self.count_word(text);
        } else if self.declared == Declared::ByCell {
            self.numbers_as_text += 1;
            self.has_leading_zero |= matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]);
        }
    }

    fn count_date(&mut self, place: Place, moment: Moment) {
        // A time of day can also be read as a number: the seconds since midnight.
        let is_time_of_day = (0.0..=DAY).contains(&moment.seconds);
        self.count_readings(place, [is_time_of_day.then_some(moment.seconds); 2]);
        self.words += 1;
        self.dates.count(place, Some(moment));
    }

    /// Counts a cell that has these `readings` as a number, under each decimal mark.
    #[inline]
    fn count_value(&mut self, place: Place, readings @ [point, comma]: [Option<f64>; 2]) {
        self.count_readings(place, readings);
        if let Some(value) = point.or(comma) {
            remember(&mut self.first_number, true, place);
            let is_ambiguous = point.is_some() && comma.is_some() && point != comma;
            remember(&mut self.ambiguous, is_ambiguous, place);
            self.finite.count(value.is_finite(), place);
            self.fractions += usize::from(value != value as i64 as f64);
            let previous = self.last_number.replace(value);
            self.counts_up &= previous.is_none_or(|previous| value == previous + 1.0);
        }
        if point.or(comma).is_none() || self.numeric_dates {
            self.dates.count(place, None);
        }
    }

    #[inline]
    fn count_readings(&mut self, place: Place, readings: [Option<f64>; 2]) {
        self.values += 1;
        self.first.get_or_insert_with(|| Spot { line: place.line(), value: place.text().into() });
        for (j, value) in readings.into_iter().enumerate() {
            self.numbers[j].count(value.is_some(), place);
            self.sums[j] += value.unwrap_or(0.0);
        }
    }

    fn count_word(&mut self, word: &str) {
        self.words += 1;
        if self.distinct.len() < MOST_DISTINCT {
            let new = || ((word.len() <= LONGEST_KEPT).then(|| word.into()), 0);
            self.distinct.entry(hash_of(word)).or_insert_with(new).1 += 1;
            self.words_told_apart += 1;
        }
    }

    /// Half of the cells decide, so that a stray word is an error and not a reason to make categories
    /// of numbers. Numbers among many different words are codes, though, and fractions among limits or a few
    /// words such as `ND` are measurements however rare they are.
    pub fn content(&self) -> Content {
        let (numbers, dates) = (self.values - self.words, self.dates.matches());
        let are_codes = (self.is_mostly_distinct() && 10 * self.words >= self.values)
            || (self.has_leading_zero && self.numbers_as_text == numbers);
        let are_measured = (self.fractions > 0 && self.limits == self.words)
            || (self.fractions >= FEW_WORDS && self.distinct.len() < FEW_WORDS)
            || (numbers >= FEW_WORDS && self.limits == self.words && !self.has_leading_zero);
        match self.values {
            0 if self.faint == 0 || !self.declared.is_literal() => Content::Nothing,
            all if self.declared == Declared::Text && all > 0 && dates == all => Content::Dates,
            _ if self.declared.is_literal() => Content::Text,
            _ if self.is_boolean() && self.faint == 0 => Content::Booleans,
            all if dates == all || (2 * dates >= all && numbers < dates) => Content::Dates,
            all if (2 * numbers >= all && !are_codes) || (self.words > 0 && are_measured) => {
                Content::Numbers
            }
            _ => Content::Text,
        }
    }

    /// Whether each value is true or false.
    pub(crate) fn is_boolean(&self) -> bool {
        self.values > 0 && self.booleans == self.values
    }

    /// Why some or all of the column cannot be read.
    pub fn obstacle(&self) -> Option<String> {
        if let Declared::Unreadable(name) = &self.declared {
            return Some(format!("the type {name}, which cannot be read"));
        }
        let line = self.uncomputed.as_ref()?.line;
        Some(format!(
            "a formula on line {line} with no saved result, which a spreadsheet program adds when it saves the workbook"
        ))
    }

    /// Any one of its numbers.
    pub(crate) fn some_number(&self) -> Option<f64> {
        self.last_number.filter(|number| number.is_finite())
    }

    /// The cells that have a value.
    pub fn present(&self) -> usize {
        self.values + if self.content() == Content::Text { self.faint } else { 0 }
    }

    /// The first cell with a value.
    pub fn example(&self) -> &str {
        self.first.as_ref().map_or("", |first| &first.value)
    }

    /// Whether its words are like identifiers, names or comments.
    pub fn is_mostly_distinct(&self) -> bool {
        self.words >= FEW_WORDS && 2 * self.distinct.len() > self.words_told_apart
    }

    /// Whether several cells are known to hold this `word`.
    pub(crate) fn repeats(&self, word: &str) -> bool {
        self.distinct.get(&hash_of(word)).is_some_and(|&(_, count)| count > 1)
    }

    /// The words that are other spellings of a commoner one, each with that one.
    pub(crate) fn respellings(&self) -> BTreeMap<String, String> {
        let mut counts = BTreeMap::<String, f64>::new();
        for (word, count) in self.distinct.values() {
            word.iter()
                .for_each(|word| *counts.entry(word.nfc().collect()).or_default() += *count as f64);
        }
        let (words, totals): (Vec<_>, Vec<_>) = counts.into_iter().unzip();
        let usual = schema::usual_spellings(&words, &totals).into_iter().map(|place| &words[place]);
        words
            .iter()
            .zip(usual)
            .filter(|(a, b)| a != b)
            .map(|(a, b)| (a.clone(), b.clone()))
            .collect()
    }

    /// Whether each number is one more than the one before.
    pub fn counts_up(&self) -> bool {
        self.words == 0 && self.counts_up
    }

    /// The line of the first word whose accents are separate characters.
    pub fn decomposed_line(&self) -> Option<u64> {
        self.decomposed.as_ref().map(|spot| spot.line)
    }

    /// The decimal mark that reads more of the cells, if one does.
    pub(crate) fn evident_decimal(&self) -> Option<Decimal> {
        let [point, comma] = [0, 1].map(|j| self.numbers[j].matches);
        (point != comma).then_some(if point > comma { Decimal::Point } else { Decimal::Comma })
    }

    /// The cells outside the `dropped` lines that are no finite number under `decimal`.
    pub(crate) fn bad_numbers(
        &self,
        column: &str,
        decimal: Decimal,
        dropped: &[u64],
    ) -> Vec<Fault> {
        let mut faults = self.numbers[decimal as usize].faults(column, dropped, |Spot { line, value }| {
            match number::both_ways(value) {
                _ if is_limit(value) => (
                    "is not a number, but a limit of detection",
                    "put a number in its place, such as half of the limit, or use --na to take it as missing".into(),
                ),
                [None, None] => (
                    "is not a number",
                    format!(
                        "use --na if it marks a missing value, --drop-lines {line} if the line is no data (as with \
                         units or totals), or --categorical or --ignore for the column"
                    ),
                ),
                _ => ("has another decimal mark than the column's", "write them alike, or check --decimal".into()),
            }
        });
        // To take all low values for missing would bias the fit, so no command line suggests it.
        for fault in &mut faults {
            fault.fix.take_if(|fix| matches!(fix, Fix::Mark(mark) if is_limit(mark)));
        }
        let infinite =
            |_: &Spot| ("is not a finite number", "use --na if it marks a missing value".into());
        faults.extend(self.finite.faults(column, dropped, infinite));
        faults
    }
}
