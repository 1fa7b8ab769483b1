//! The columns of a table that are named as derivatives of others.

use anyhow::{Result, bail};
use rbfnet_table::Table;

/// A column `d(TARGET)/d(FEATURE)`, with the places of all three.
#[derive(Clone, Copy)]
pub struct Derivative {
    pub column: usize,
    pub target: usize,
    pub feature: usize,
}

/// Those among some `columns`. It fails on one that names a column which the table lacks.
pub fn among(table: &Table, columns: &[usize]) -> Result<Vec<Derivative>> {
    const MIDDLE: &str = ")/d(";
    let mut found = Vec::new();
    for &column in columns {
        let name = &table.names()[column];
        let Some(inner) = name.trim().strip_prefix("d(").and_then(|it| it.strip_suffix(')')) else {
            continue;
        };
        let split =
            |(at, _): (usize, &str)| table.named(&[&inner[..at], &inner[at + MIDDLE.len()..]]);
        match inner.match_indices(MIDDLE).map(split).reduce(Result::or) {
            Some(Ok(both)) => found.push(Derivative { column, target: both[0], feature: both[1] }),
            Some(Err(error)) => bail!("{name:?} is named as a derivative, but {error}"),
            None => {}
        }
    }
    Ok(found)
}
