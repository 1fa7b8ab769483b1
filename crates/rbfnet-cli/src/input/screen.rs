//! Judging columns by their census, and saying what was found.

use std::collections::BTreeSet;

use rbfnet::Column;
use rbfnet::internal::names;
use rbfnet::internal::{Values, text};
use rbfnet_table::{Content, Fault, Field, Fix, Table};

use crate::output;

/// A note shows this much of a cell.
const SHOWN_CHARACTERS: usize = 30;
/// A numeric target with up to this many whole values, each on several rows, may be meant as classes.
const FEW_VALUES: usize = 10;
/// What R, pandas and Parquet call row names, as keys. The empty one is a header's blank corner.
const ROW_NAMES: [&str; 4] = ["", "unnamed:0", "rownames", "indexlevel0"];
/// A column of such a name numbers the rows, if it counts up by one.
const ROW_NUMBERS: [&str; 7] = ["id", "index", "row", "rowid", "no", "nr", "#"];

fn is_mostly_missing(table: &Table, column: usize) -> bool {
    2 * table.census(column).present() < table.rows()
}

/// The last of some `columns`, unless that can be no target. Then it is the last that can, with a fault.
pub fn default_target(table: &Table, columns: &[usize]) -> Option<(usize, Option<Fault>)> {
    let objection = |column: usize| {
        let census = table.census(column);
        match census.obstacle() {
            Some(obstacle) => Some(format!("has {obstacle}")),
            None if is_mostly_missing(table, column) => Some("is mostly missing".into()),
            None if census.content() == Content::Dates => Some("holds dates".into()),
            None => (census.content() == Content::Text && census.is_mostly_distinct())
                .then(|| "holds mostly distinct text".into()),
        }
    };
    let last = *columns.last()?;
    let Some(reason) = objection(last) else { return Some((last, None)) };
    let other = columns.iter().copied().rfind(|&column| objection(column).is_none());
    let fix = other.map(|column| Fix::Choose("--target", table.names()[column].clone()));
    let problem = format!("the last column, {:?}, {reason}", table.names()[last]);
    Some((other.unwrap_or(last), Some(Fault::new(problem, "name the target with --target", fix))))
}

/// Those `candidates` that can help a fit, and the `wanted` ones. A note names the others.
pub fn useful(table: &Table, mut candidates: Vec<usize>, wanted: &[usize]) -> Vec<usize> {
    let is_alone = candidates.len() == 1;
    let objection = |column: usize| {
        let census = table.census(column);
        let key = if table.is_unnamed(column) {
            String::new()
        } else {
            names::key(&table.names()[column])
        };
        let is_row_names = ROW_NAMES.contains(&&*key) && (column == 0 || !key.is_empty());
        let is_row_numbers = ROW_NUMBERS.contains(&&*key) && census.counts_up();
        let reason = match census.content() {
            _ if wanted.contains(&column) => None,
            Content::Nothing => return census.obstacle().or(Some("empty".into())),
            _ if table.is_index(column) && !is_alone => Some("the data frame's index"),
            Content::Dates => None,
            _ if (is_row_names || is_row_numbers) && table.has_header() && !is_alone => {
                Some("row names")
            }
            Content::Text if census.is_mostly_distinct() => {
                let start = String::from_iter(census.example().chars().take(SHOWN_CHARACTERS));
                return Some(format!("text that is mostly distinct, such as {start:?}"));
            }
            _ => None,
        };
        reason.map(String::from)
    };
    let mut left_out = Vec::new();
    candidates.retain(|&column| {
        objection(column)
            .map(|reason| left_out.push(format!("{:?} ({reason})", table.names()[column])))
            .is_none()
    });
    if !left_out.is_empty() {
        output::tell(
            "note",
            format!(
                "left out {}; --features or --categorical takes a column anyway",
                text::some_of(left_out)
            ),
        );
    }
    candidates
}

/// Warns of what looks wrong in the `used` columns.
pub fn remark(table: &Table, used: &[usize]) {
    for (name, line) in used.iter().filter_map(|&column| {
        Some((&table.names()[column], table.census(column).decomposed_line()?))
    }) {
        let message = format!(
            "line {line}, column {name:?}: accents are written as separate characters; such labels count as those in the usual Unicode form"
        );
        output::tell("warning", message);
    }
}

/// Says which century the years of two digits are taken to be in.
pub fn remark_on_centuries(fields: &[Field]) {
    for field in fields.iter().filter(|field| field.has_short_years()) {
        let note = format!(
            "{:?} has years of two digits, which count as 1969 to 2068; for another century, write all four",
            field.name
        );
        output::tell("note", note);
    }
}

/// Says which labels of the `target` count as others.
pub fn remark_on_spellings(target: &Field) {
    if !target.respellings.is_empty() {
        let pairs =
            target.respellings.iter().map(|(found, usual)| format!("{found:?} as {usual:?}"));
        let (name, pairs) = (&target.name, text::some_of(pairs));
        output::tell(
            "note",
            format!("in {name:?}, labels that differ only in case are one class: read {pairs}"),
        );
    }
}

/// The values of a single numeric target, for as long as they are few and whole.
#[derive(Default)]
pub struct WholeValues {
    values: BTreeSet<i64>,
    rows: usize,
    are_others: bool,
}

impl WholeValues {
    pub fn count(&mut self, targets: &[Column]) {
        let [target] = targets else { return };
        let Values::Numbers(numbers) = target.values() else { return };
        self.rows += numbers.len();
        self.are_others = self.are_others
            || numbers.iter().any(|&number| {
                self.values.insert(number as i64);
                number.fract() != 0.0 || self.values.len() > FEW_VALUES
            });
    }

    pub fn hint_at_classes(&self, name: &str) {
        let values = self.values.len();
        if !self.are_others && (2..=self.rows / 2).contains(&values) {
            let note = format!(
                "{name:?} takes only {values} whole values; if they are classes, use --task classification"
            );
            output::tell("note", note);
        }
    }
}
