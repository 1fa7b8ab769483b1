//! Noticing a row of units under the header.

use crate::error::Spot;
use crate::{Census, Content, ReadOptions, Result};

/// Fails if the first row that holds anything has no number or date, and a word in a column of numbers.
/// A fit meets that word when it reads the column, but a prediction may not read the column at all.
pub(crate) fn check(names: &[String], censuses: &[Census], options: &ReadOptions) -> Result<()> {
    let firsts = censuses.iter().filter_map(|census| census.first.as_ref());
    let Some(line) = firsts.map(|spot| spot.line).min() else { return Ok(()) };
    let has_value = |census: &Census| {
        let first = match census.content() {
            Content::Numbers => &census.first_number,
            Content::Dates => &census.first,
            _ => &None,
        };
        first.as_ref().is_some_and(|spot| spot.line == line)
    };
    if options.keep_lines.contains(&line) || censuses.iter().any(has_value) {
        return Ok(());
    }
    for (name, census) in names.iter().zip(censuses) {
        let word = census.first.as_ref().filter(|spot| spot.line == line);
        if let Some(word) = word.filter(|_| census.content() == Content::Numbers) {
            let problem = format!(
                "is not a number, and its row has none, as with units; use --drop-lines {line}, or \
                 --keep-lines {line} if it is data"
            );
            return Err(Spot::new(line, &word.value).error(name, problem));
        }
    }
    Ok(())
}
