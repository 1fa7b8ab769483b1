//! Noticing a row of units under the header.

use crate::fault::Spot;
use crate::{Census, Content, Fault, ReadOptions};

/// There is a fault if the first row that holds anything has no number or date, and a word in a column of numbers.
pub(crate) fn fault(names: &[String], censuses: &[Census], options: &ReadOptions) -> Option<Fault> {
    let firsts = censuses.iter().filter_map(|census| census.first.as_ref());
    let line = firsts.map(|spot| spot.line).min()?;
    let has_value = |census: &Census| {
        let first = match census.content() {
            Content::Numbers => &census.first_number,
            Content::Dates => &census.first,
            _ => &None,
        };
        first.as_ref().is_some_and(|spot| spot.line == line)
    };
    if options.keep_lines.contains(&line) || censuses.iter().any(has_value) {
        return None;
    }
    names.iter().zip(censuses).find_map(|(name, census)| {
        let is_numeric = census.content() == Content::Numbers;
        let word = census.first.as_ref().filter(|spot| spot.line == line && is_numeric)?;
        Some(
            Spot::new(line, &word.value)
                .in_odd_row(name, "is not a number, and its row has none, as with units"),
        )
    })
}
