//! Results laid out for people.

use std::path::Path;

use comfy_table::{CellAlignment, Table, presets};
use rbfnet::Evaluation;
use rbfnet::internal::text::{self, printable, short};
use rbfnet::results::{ClassMetrics, RegressionMetrics};

/// A confusion matrix of more classes would not fit a terminal.
const MAX_CONFUSION_CLASSES: usize = 12;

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
            let lines = metrics
                .per_target
                .iter()
                .map(|t| vec![t.target.clone(), short(t.rmse), short(t.mae), short(t.r2)]);
            format!("\n\nOn {rows}:\n{}", table(words(&["target", "RMSE", "MAE", "R²"]), lines, 1))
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
