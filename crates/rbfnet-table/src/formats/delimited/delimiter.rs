//! Finding what separates the fields of a file.

use std::collections::BTreeMap;

use super::split::split;
use crate::{Batch, ReadOptions, number};

/// Of two that cut as many lines alike, the earlier wins: commas and spaces also occur in values.
pub(super) const USUAL: [(u8, &str); 5] =
    [(b'\t', "tabs"), (b';', "semicolons"), (b',', "commas"), (b'|', "bars"), (b' ', "spaces")];
const SNIFFED_LINES: usize = 100;

/// The first lines, as one delimiter cuts them.
struct Trial {
    delimiter: u8,
    records: Batch,
    /// The number of records that have the most common number of fields, other than one.
    alike: usize,
}

/// The delimiter that cuts the most of the first lines of `text` into the same number of fields.
/// If some make a header of a model's names, the others do not count.
pub(super) fn find(text: &str, options: &ReadOptions) -> u8 {
    let lines = text.lines().flat_map(|line| line.split('\r'));
    let lines = lines.skip(options.skip_rows.unwrap_or(0) as usize);
    let lines = lines.filter(|line| line.contains(char::is_alphanumeric)).take(SNIFFED_LINES);
    let sample = String::from_iter(lines.flat_map(|line| [line, "\n"]));
    if let Some(&[usual]) = options.habit("delimiter").map(str::as_bytes)
        && Trial::new(&sample, usual).has_header(options)
        && sample.as_bytes().contains(&usual)
    {
        return usual;
    }
    let trials = USUAL.map(|(delimiter, _)| Trial::new(&sample, delimiter));
    let [tabs, .., spaces] = &trials;
    if spaces.alike >= tabs.alike.max(1) && tabs.leaves_numbers_together() {
        return b' ';
    }
    let naming = Vec::from_iter(trials.iter().filter(|trial| trial.has_header(options)));
    let candidates = if naming.is_empty() { Vec::from_iter(&trials) } else { naming };
    // One column has no delimiter, and counts as having commas unless its values hold some.
    let merit = |trial: &&Trial| (trial.alike, trial.alike == 0 && trial.delimiter == b',');
    candidates.into_iter().rev().max_by_key(merit).map_or(b',', |trial| trial.delimiter)
}

impl Trial {
    fn new(sample: &str, delimiter: u8) -> Self {
        // A fault of the text is met again, with its line, when the file is read.
        let records = split(sample.as_bytes(), delimiter).map(|split| split.records);
        let records = Batch::from(records.unwrap_or_default());
        let widths = Vec::from_iter(records.rows.iter().map(|row| row.fields));
        let mut counts = BTreeMap::<usize, usize>::new();
        for &width in widths.iter().filter(|&&width| width > 1) {
            *counts.entry(width).or_default() += 1;
        }
        let mut alike = counts.into_values().max().unwrap_or(0);
        if delimiter == b' ' && !are_aligned(&widths, alike) {
            alike = 0;
        }
        Self { delimiter, records, alike }
    }

    /// Whether a record has a model's names. If it has one field, so must the rows.
    fn has_header(&self, options: &ReadOptions) -> bool {
        self.records.rows.iter().enumerate().any(|(place, row)| {
            let cells = (0..row.fields).map(|column| self.records.text(place, column));
            (row.fields > 1 || self.alike == 0) && options.names_features(&Vec::from_iter(cells))
        })
    }

    /// Whether most records have a field such as `18.0  8  307.0`.
    fn leaves_numbers_together(&self) -> bool {
        let is_several = |text: &str| {
            let numbers = text.split(' ').filter(|word| word.parse::<f64>().is_ok()).count();
            numbers > 1
                && !text.contains(char::is_alphabetic)
                && number::both_ways(text) == [None; 2]
        };
        let has_several = |&row: &usize| {
            let mut columns = 0..self.records.rows[row].fields;
            columns.any(|column| is_several(&self.records.text(row, column)))
        };
        2 * (0..self.records.rows()).filter(has_several).count() > self.records.rows()
    }
}

/// Any prose has spaces, so they must cut most lines `alike`. One column of dates or phrases has
/// them in each row too, but not in its header.
fn are_aligned(widths: &[usize], alike: usize) -> bool {
    let is_one_column = matches!(widths, [1, 2 | 3, ..]) && alike + 1 == widths.len();
    5 * alike >= 4 * widths.len() && !is_one_column
}
