//! Noticing a last row that sums up the others.

use rbfnet_data::names;

use crate::cell::Cell;
use crate::{Batch, Census, Content, Decimal, Result, number};

const LABELS: [&str; 10] =
    ["total", "totals", "grandtotal", "sum", "summe", "gesamt", "totale", "average", "mean", "avg"];
/// With no label, fewer rows than this may add up to their last by chance.
const ROWS_FOR_CERTAINTY: usize = 8;
/// Totals are often rounded.
const TOLERANCE: f64 = 1e-3;

/// Fails if the `last` batch's `row`, which ends all `rows`, is labelled as a total and holds a sum
/// or a mean, or if its numbers are all sums.
pub(crate) fn check(
    last: &Batch,
    row: usize,
    rows: usize,
    names: &[String],
    censuses: &[Census],
) -> Result<()> {
    let is_label = |&column: &usize| {
        LABELS.contains(&names::key(&last.text(row, column)).trim_end_matches(':'))
    };
    let label = (0..names.len()).find(is_label);
    let sums_up = |column: usize| {
        let census = &censuses[column];
        let decimal = census.evident_decimal().unwrap_or(Decimal::Point);
        let value = match last.at(row, column).cell() {
            Cell::Number(number) => Some(number),
            _ => number::parse(&last.text(row, column), decimal),
        };
        let value = value.filter(|_| census.content() == Content::Numbers)?;
        let (others, count) = (
            census.sums[decimal as usize] - value,
            census.numbers[decimal as usize].matches.checked_sub(1)?,
        );
        let is = |wanted: f64| (value - wanted).abs() < TOLERANCE * value.abs();
        Some((column, count > 1 && (is(others) || (label.is_some() && is(others / count as f64)))))
    };
    let numbers = Vec::from_iter((0..names.len()).filter_map(sums_up));
    let certain = label.is_some()
        || (rows >= ROWS_FOR_CERTAINTY && numbers.len() > 1 && numbers.iter().all(|found| found.1));
    let Some(&(first_sum, _)) = numbers.iter().find(|found| found.1 && certain) else {
        return Ok(());
    };
    let column = label.unwrap_or(first_sum);
    let line = last.rows[row].line;
    let problem = format!("is in a row of totals, which is no data; use --drop-lines {line}");
    Err(last.at(row, column).spot().error(&names[column], problem))
}
