//! Where a table starts, how wide it is, and what its columns are called.

use std::collections::{HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use crate::missing::Missing;
use crate::{Fault, ReadOptions, Result, TableError, dates, number};

/// One of a file's first records that is not blank.
#[derive(Debug)]
pub(crate) struct Record {
    pub line: u64,
    pub cells: Vec<String>,
}

impl Record {
    fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell)
    }

    /// The cells up to the last that is not empty.
    fn extent(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }
}

#[derive(Debug)]
pub(crate) struct Layout {
    /// The header's cells. Where one is empty, or there is no header, the column's number.
    pub names: Vec<String>,
    pub unnamed: Vec<bool>,
    /// The columns that a pass need not read.
    pub unused: Vec<bool>,
    pub has_header: bool,
    /// The line of the header, or else of the first row.
    pub first_line: u64,
    /// Whether the file has no header and no title, so that a line of delimiters at its top is a row.
    pub is_bare: bool,
    /// The fields that a row must have.
    pub least_fields: usize,
    /// Whether an empty line between rows is one whose values are all missing.
    pub has_gaps: bool,
    /// The line of the last row, once a pass has found it.
    pub last_line: u64,
}

/// What the later records, which are past any title, say of the columns.
struct Body<'a> {
    records: &'a [Record],
    missing: &'a Missing,
    fields: usize,
    /// The columns that hold anything, and those that hold numbers or dates.
    used: Vec<usize>,
    numeric: Vec<usize>,
    /// Whether a record may leave out its last, empty cells, as in a workbook.
    sparse: bool,
}

pub(crate) fn is_value(cell: &str) -> bool {
    number::both_ways(cell) != [None; 2] || dates::is_date(cell)
}

impl<'a> Body<'a> {
    fn new(head: &'a [Record], missing: &'a Missing, sparse: bool) -> Self {
        // Enough rows to outvote a stray word, yet none of a short table's title and header.
        const ROWS: usize = 25;
        let records = &head[(head.len() / 2).max(head.len().saturating_sub(ROWS))..];
        let mut votes = HashMap::<usize, usize>::new();
        head.iter()
            .chain(records)
            .for_each(|record| *votes.entry(record.cells.len()).or_default() += 1);
        let commonest = votes.into_iter().max_by_key(|&(fields, votes)| {
            (sparse || votes > 1, if sparse { 0 } else { votes }, fields)
        });
        let fields = commonest.map_or(0, |(fields, _)| fields);
        let cells = |column: usize| records.iter().map(move |record| record.cell(column));
        let used = Vec::from_iter(
            (0..fields).filter(|&column| cells(column).any(|cell| !cell.is_empty())),
        );
        let is_numeric = |&column: &usize| {
            let (values, words): (Vec<_>, Vec<_>) = cells(column)
                .filter(|cell| !missing.among_numbers(cell))
                .partition(|cell| is_value(cell));
            values.len() >= words.len().max(1)
        };
        let numeric = used.iter().copied().filter(is_numeric).collect();
        Self { records, missing, fields, used, numeric, sparse }
    }

    /// How many words, and how many numbers or dates, `record` has in the numeric columns.
    fn words_and_values(&self, record: &Record) -> (usize, usize) {
        let cells = self
            .numeric
            .iter()
            .map(|&column| record.cell(column))
            .filter(|cell| !self.missing.among_numbers(cell));
        let values = cells.clone().filter(|cell| is_value(cell)).count();
        (cells.count() - values, values)
    }

    fn extent(&self) -> usize {
        self.used.last().map_or(0, |last| last + 1)
    }

    fn fits(&self, record: &Record) -> bool {
        self.sparse || (record.cells.len() >= self.extent() && record.extent() <= self.fields)
    }

    /// Whether it fills the table as a header does. The corner above row names may be empty.
    fn spans(&self, record: &Record) -> bool {
        let gaps =
            self.used.iter().skip(1).filter(|&&column| record.cell(column).is_empty()).count();
        self.fits(record) && 4 * gaps < self.used.len().max(1)
    }

    fn is_data(&self, record: &Record) -> bool {
        let (words, values) = self.words_and_values(record);
        self.fits(record) && words == 0 && 2 * values >= self.numeric.len().max(1)
    }

    /// R writes no field above its row names, which count up or are words.
    fn lacks_corner(&self, record: &Record) -> bool {
        let numbers = Vec::from_iter(
            self.records.iter().filter_map(|record| record.cell(0).parse::<u64>().ok()),
        );
        let are_names =
            !self.numeric.contains(&0) || (numbers.len() > 1 && numbers.is_sorted_by(|a, b| a < b));
        let is_words = record.cells.iter().all(|cell| !cell.is_empty() && !is_value(cell));
        !self.sparse
            && self.fields > 2
            && record.cells.len() + 1 == self.extent()
            && are_names
            && is_words
    }

    /// Where the header or the first row stands: under any title, notes and blank line.
    fn start(&self, head: &[Record]) -> usize {
        let data = head.iter().position(|record| self.is_data(record));
        let is_header = |place: usize| {
            let is_comment =
                head[place].cell(0).starts_with('#') && data.is_some_and(|data| place + 1 < data);
            self.spans(&head[place]) && !is_comment
        };
        let above = 0..data.unwrap_or(head.len());
        let under_a_gap = |&place: &usize| place > 0 && head[place].line > head[place - 1].line + 1;
        let is_words =
            |&place: &usize| data.is_some() && self.words_and_values(&head[place]).1 == 0;
        let after_notes = above
            .clone()
            .rev()
            .filter(under_a_gap)
            .filter(is_words)
            .find(|&place| is_header(place));
        let has_values =
            |place: usize| self.fits(&head[place]) && self.words_and_values(&head[place]).1 > 0;
        // A line of several cells right above the data is a header, even if it does not fit.
        let misfit = data.and_then(|data| data.checked_sub(1)).filter(|&place| {
            head[place].extent() > 1
                && !head[place].cell(0).starts_with('#')
                && head[place].line + 1 == head[place + 1].line
        });
        after_notes
            .or_else(|| above.clone().find(|&place| is_header(place)))
            .or_else(|| above.clone().find(|&place| has_values(place)))
            .or(misfit)
            .or(data)
            .unwrap_or(0)
    }

    /// The place of a header with a model's names, down to the first record that looks like data.
    fn known_header(&self, head: &[Record], guess: usize, options: &ReadOptions) -> Option<usize> {
        let data = head.iter().position(|record| self.is_data(record));
        let last = if options.skip_rows.is_some() { 0 } else { data.unwrap_or(head.len()) };
        let has_names = |&place: &usize| {
            head.get(place).is_some_and(|record| options.names_features(&record.cells))
        };
        std::iter::once(guess).chain(0..=last).find(has_names)
    }

    /// Whether the `first` record names the columns of the `others`.
    fn is_header(&self, first: &Record, others: &[Record]) -> Result<bool> {
        let (words, values) = self.words_and_values(first);
        let recurs =
            |&column: &usize| others.iter().any(|record| record.cell(column) == first.cell(column));
        if self.numeric.is_empty() {
            return Ok(!self.used.iter().any(recurs));
        }
        // Years, wavelengths and the 0, 1, 2 of pandas rise in even steps.
        let numbers = Vec::from_iter(
            self.numeric
                .iter()
                .filter_map(|&column| first.cell(column).parse::<i32>().ok().map(i64::from)),
        );
        let steps = HashSet::<i64>::from_iter(numbers.windows(2).map(|pair| pair[1] - pair[0]));
        let is_series = numbers.len() > 3
            && numbers.len() == values
            && steps.len() == 1
            && steps.iter().all(|&step| step > 0);
        // pandas numbers the columns of an array from 0, and a target that is added to it gets a word.
        let is_other_word = |&column: &usize| {
            let labels =
                HashSet::<&str>::from_iter(others.iter().map(|record| record.cell(column)));
            !self.numeric.contains(&column) && !recurs(&column) && 2 * labels.len() <= others.len()
        };
        let counts_from_zero = values > 0 && numbers.iter().copied().eq(0..values as i64);
        match words {
            _ if counts_from_zero
                && (words > 0 || (values > 1 && self.used.iter().any(is_other_word))) =>
            {
                Ok(true)
            }
            0 if !is_series => Ok(false),
            _ if words >= values || (words > 0 && is_series) => Ok(true),
            _ => Err(TableError::line(
                first.line,
                "may be a header or a row of data; use --header yes or --header no",
            )),
        }
    }
}

/// NumPy and gnuplot write the names as a comment, whose `#` is a field if spaces are the delimiter.
/// This removes such comments from the `head`, but for the names. A model must know those.
pub(crate) fn uncomment(head: &mut Vec<Record>, options: &ReadOptions, missing: &Missing) {
    let comments = head.iter().take_while(|record| record.cell(0).starts_with('#')).count();
    let Some(last) = head[..comments].last().filter(|record| record.cell(0) == "#") else { return };
    let names = &last.cells[1..last.extent()];
    let body = Body::new(&head[comments..], missing, false);
    if names.len() != body.extent() || !head.get(comments).is_some_and(|row| body.is_data(row)) {
        return;
    }
    let are_names = options.header.unwrap_or_else(|| match options.known_features[..] {
        [] => {
            !names.iter().any(|name| is_value(name))
                && HashSet::<&String>::from_iter(names).len() == names.len()
        }
        _ => options.names_features(names),
    });
    let header = are_names.then(|| Record { line: last.line, cells: names.into() });
    head.splice(..comments, header);
}

/// Where spaces are the delimiter, a unit in brackets would be a field of its own, as in `Height (ft)`. This
/// joins it to its name.
pub(crate) fn join_units(head: &mut [Record]) {
    for record in
        head.iter_mut().take_while(|record| !record.cells.iter().all(|cell| is_value(cell)))
    {
        if record.cells.iter().any(|cell| is_value(cell))
            || record.cells.iter().all(|cell| cell.starts_with(['(', '[']))
        {
            continue;
        }
        record.cells.dedup_by(|cell, name| {
            let is_unit = cell.starts_with(['(', '[']) && name != "#";
            if is_unit {
                *name = format!("{name} {cell}");
            }
            is_unit
        });
    }
}

impl Layout {
    pub fn first_data_line(&self) -> u64 {
        self.first_line + u64::from(self.has_header)
    }

    /// From the `head` of a file, without the lines that the user skipped.
    pub fn find(
        head: &[Record],
        options: &ReadOptions,
        missing: &Missing,
        sparse: bool,
    ) -> Result<Self> {
        let body = Body::new(head, missing, sparse);
        let guess = if options.skip_rows.is_some() { 0 } else { body.start(head) };
        let may_have_header = options.header != Some(false);
        let known = body.known_header(head, guess, options).filter(|_| may_have_header);
        let start = known.unwrap_or(guess);
        let (first, others) = head[start..].split_first().ok_or(TableError::Empty)?;
        let lacks_corner = may_have_header && body.lacks_corner(first);
        let has_header = match options.header {
            Some(given) => given,
            None => {
                known.is_some()
                    || lacks_corner
                    || body.is_header(first, others).or_else(|error| {
                        options.habit("header").map(|it| it == "yes").ok_or(error)
                    })?
            }
        };
        let mut cells = if has_header { first.cells.clone() } else { Vec::new() };
        if lacks_corner {
            cells.insert(0, String::new());
        } else if has_header && !sparse && !body.fits(first) {
            let (expected, found) = (
                first.cells.len(),
                others.iter().find(|record| record.cells.len() != first.cells.len()),
            );
            let found = found.ok_or(TableError::Empty)?;
            let advice = format!(
                "check --delimiter; where that is a space, put quotes around a name that has one. \
                 --skip-rows {} --header no reads the table without its names",
                first.line
            );
            return Err(Fault {
                advice,
                fix: None,
                ..Fault::ragged(found.line, expected, found.cells.len())
            }
            .into());
        }
        cells.resize(body.fields, String::new());

        let unnamed = Vec::from_iter(cells.iter().map(String::is_empty));
        let name = |(cell, number): (&String, usize)| match cell.is_empty() {
            true if cells.contains(&number.to_string()) => format!("column {number}"),
            true => number.to_string(),
            false => cell.nfc().collect(),
        };
        let names = Vec::from_iter(cells.iter().zip(1..).map(name));
        let mut seen = HashSet::new();
        if let Some(name) = names.iter().find(|name| !seen.insert(*name)) {
            return Err(TableError::RepeatedName { name: name.clone(), line: first.line });
        }
        let named = unnamed.iter().rposition(|unnamed| !unnamed).map_or(0, |last| last + 1);
        let least_fields = if sparse { 0 } else { body.extent().max(named) };
        let unused = vec![false; names.len()];
        let first_line = first.line;
        let is_bare = !has_header && start == 0 && !sparse;
        // A sheet and a single column have no delimiter to show a row of missing values by.
        let has_gaps = (sparse || names.len() == 1) && !is_double_spaced(&head[start..]);
        Ok(Self {
            names,
            unnamed,
            unused,
            has_header,
            first_line,
            is_bare,
            least_fields,
            has_gaps,
            last_line: u64::MAX,
        })
    }
}

/// Python's `csv` module ends each line twice on Windows, unless it is told not to.
fn is_double_spaced(records: &[Record]) -> bool {
    records.len() > 2 && records.windows(2).all(|pair| pair[1].line == pair[0].line + 2)
}
