//! Noticing a last row that sums up the others.

use rbfnet_data::names;

use crate::cell::Cell;
use crate::{Batch, Census, Content, Decimal, Fault, ReadOptions, number};

const LABELS: [&str; 10] =
    ["total", "totals", "grandtotal", "sum", "summe", "gesamt", "totale", "average", "mean", "avg"];
/// With no label, fewer rows than this may add up to their last by chance.
const ROWS_FOR_CERTAINTY: usize = 8;
/// Totals are often rounded.
const TOLERANCE: f64 = 1e-3;

/// There is a fault if the `row` of the `last` batch, which ends the table, is labelled as a total and holds a
/// sum or a mean, or if its numbers are all sums. Where such files are known to have a footer, the label is enough.
pub(crate) fn fault(
    last: &Batch,
    row: usize,
    names: &[String],
    censuses: &[Census],
    options: &ReadOptions,
) -> Option<Fault> {
    let line = last.rows[row].line;
    if options.keep_lines.contains(&line) {
        return None;
    }
    let is_label = |&column: &usize| {
        // A rating of `Average` is one of many in its column.
        let text = last.text(row, column);
        LABELS.contains(&names::key(&text).trim_end_matches(':'))
            && !censuses[column].repeats(&text)
    };
    let label = (0..names.len()).find(is_label);
    let sums_up = |column: usize| {
        let census = Some(&censuses[column]).filter(|it| it.content() == Content::Numbers)?;
        let decimal = census.evident_decimal().unwrap_or(Decimal::Point);
        let number_in = |row: usize| match last.at(row, column).cell() {
            Cell::Number(number) => Some(number),
            _ => number::parse(&last.text(row, column), decimal),
        };
        let value = number_in(row)?;
        let others = census.sums[decimal as usize] - value;
        let count = census.numbers[decimal as usize].matches.checked_sub(1)?;
        let is = |wanted: f64| (value - wanted).abs() < TOLERANCE * value.abs();
        // In a series that doubles, every number is about the sum of those before it.
        let doubles = row.checked_sub(1).and_then(number_in).is_some_and(|before| is(2.0 * before));
        let is_total = match label {
            Some(_) => count > 1 && (is(others) || is(others / count as f64)),
            None => count + 1 >= ROWS_FOR_CERTAINTY && is(others) && !doubles,
        };
        Some((column, is_total))
    };
    let numbers = Vec::from_iter((0..names.len()).filter_map(sums_up));
    let certain = label.is_some() || (numbers.len() > 1 && numbers.iter().all(|found| found.1));
    let first_sum = numbers.iter().find(|found| found.1 && certain).map(|found| found.0);
    let column =
        label.filter(|_| first_sum.is_some() || options.habit("footer").is_some()).or(first_sum)?;
    Some(last.at(row, column).spot().in_odd_row(&names[column], "is in a row of totals"))
}
