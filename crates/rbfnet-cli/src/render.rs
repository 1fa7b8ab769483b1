//! Results laid out for people.

use std::path::Path;

use comfy_table::{CellAlignment, Table, presets};
use rbfnet::Evaluation;
use rbfnet::internal::text::{self, printable, short};
use rbfnet::results::{ClassMetrics, RegressionMetrics, TargetMetrics};

use crate::targets;

/// A confusion matrix of more classes would not fit a terminal.
const MAX_CONFUSION_CLASSES: usize = 12;
/// Of more targets than this, only some of the worst get a line.
const LISTED_TARGETS: usize = 12;
const WORST_TARGETS: usize = 5;

/// Labels in a column, each with its text.
pub fn labelled(lines: impl IntoIterator<Item = (&'static str, String)>) -> String {
    Vec::from_iter(lines.into_iter().map(|(label, line)| format!("{label:<17}{line}"))).join("\n")
}

/// Aligned columns. The first `names` are set left, and the others, which hold numbers, right.
pub fn table(
    header: Vec<String>,
    rows: impl IntoIterator<Item = Vec<String>>,
    names: usize,
) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING);
    for row in std::iter::once(header).chain(rows).filter(|row| !row.is_empty()) {
        table.add_row(row.iter().map(|cell| printable(cell)));
    }
    for (place, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        column.set_cell_alignment(if place < names {
            CellAlignment::Left
        } else {
            CellAlignment::Right
        });
    }
    table.trim_fmt()
}

pub fn words(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.into()).collect()
}

/// What an evaluation has beyond its one line, after a blank line; or nothing. `rows` names those that
/// it is from.
pub fn details(evaluation: &Evaluation, rows: &str) -> String {
    match evaluation {
        Evaluation::Regression(metrics) if metrics.per_target.len() > 1 => {
            format!("\n\nOn {rows}{}", by_target(&metrics.per_target))
        }
        Evaluation::Classification(metrics) => format!("\n\nOn {rows}:\n{}", by_class(metrics)),
        _ => String::new(),
    }
}

/// As in `30 rows of test.csv`.
pub fn rows_of(count: usize, path: &Path) -> String {
    format!("{} of {}", text::count(count, "row"), name_of(path))
}

/// That of a table, without its directory.
pub fn name_of(path: &Path) -> String {
    if path == "-" {
        "standard input".into()
    } else {
        printable(&path.file_name().unwrap_or_default().to_string_lossy())
    }
}

/// A further line on the intervals for this `share`, if their coverage was measured.
pub fn coverage(evaluation: &Evaluation, share: f64) -> String {
    let Evaluation::Regression(RegressionMetrics { coverage: Some(coverage), .. }) = evaluation
    else {
        return String::new();
    };
    format!(
        "\ncoverage: the {}% intervals hold {} of these rows",
        short(100.0 * share),
        percent(*coverage)
    )
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// What follows the name of the rows: a line for each target, or for the worst and the spread of all.
fn by_target(all: &[TargetMetrics]) -> String {
    let line = |name: &str, figures: [f64; 3]| {
        [name.into()].into_iter().chain(figures.map(short)).collect()
    };
    let figures = |it: &TargetMetrics| [it.rmse, it.mae, it.r2];
    let is_field = all.len() > LISTED_TARGETS;
    let shown = targets::worst(all, if is_field { WORST_TARGETS } else { LISTED_TARGETS });
    let mut lines = Vec::from_iter(shown.iter().map(|&j| line(&all[j].target, figures(&all[j]))));
    let mut heading = String::new();
    if is_field {
        heading =
            format!(", the {WORST_TARGETS} worst of {} targets, and the spread of all", all.len());
        let sorted = [0, 1, 2].map(|column| {
            let mut values = Vec::from_iter(all.iter().map(|it| figures(it)[column]));
            values.sort_by(f64::total_cmp);
            values
        });
        let ranks = [("(least)", 0), ("(median)", all.len() / 2), ("(greatest)", all.len() - 1)];
        lines.extend(ranks.map(|(name, rank)| line(name, sorted.each_ref().map(|it| it[rank]))));
    }
    format!("{heading}:\n{}", table(words(&["target", "RMSE", "MAE", "R²"]), lines, 1))
}

fn by_class(metrics: &ClassMetrics) -> String {
    let shown =
        if metrics.classes.len() <= MAX_CONFUSION_CLASSES { metrics.classes.len() } else { 0 };
    let mut header = words(&["class", "recall", "precision"]);
    header.extend(metrics.classes[..shown].iter().map(|class| format!("as {class}")));
    let line = |(place, class): (usize, &String)| {
        let shares = [metrics.recall[place], metrics.precision[place]];
        let mut cells = vec![class.clone()];
        cells.extend(shares.map(|share| share.map_or("-".into(), percent)));
        cells.extend(metrics.confusion[place][..shown].iter().copied().map(short));
        cells
    };
    table(header, metrics.classes.iter().enumerate().map(line), 1)
}
