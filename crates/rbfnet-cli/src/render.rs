//! Results laid out for people.

use comfy_table::{CellAlignment, Table, presets};
use rbfnet::Evaluation;
use rbfnet::internal::text::{printable, short};
use rbfnet::results::ClassMetrics;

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

/// What an evaluation has beyond its one line, after a blank line; or nothing.
pub fn details(evaluation: &Evaluation) -> String {
    match evaluation {
        Evaluation::Regression(metrics) if metrics.per_target.len() > 1 => {
            let rows = metrics
                .per_target
                .iter()
                .map(|t| vec![t.target.clone(), short(t.rmse), short(t.mae), short(t.r2)]);
            format!("\n\n{}", table(words(&["target", "RMSE", "MAE", "R²"]), rows, 1))
        }
        Evaluation::Classification(metrics) => format!("\n\n{}", by_class(metrics)),
        _ => String::new(),
    }
}

fn by_class(metrics: &ClassMetrics) -> String {
    let shown =
        if metrics.classes.len() <= MAX_CONFUSION_CLASSES { metrics.classes.len() } else { 0 };
    let mut header = words(&["class", "recall"]);
    header.extend(metrics.classes[..shown].iter().map(|class| format!("as {class}")));
    let rows = metrics.classes.iter().zip(&metrics.recall).zip(&metrics.confusion).map(
        |((class, recall), counts)| {
            let recall = recall.map_or("-".into(), |recall| format!("{:.1}%", 100.0 * recall));
            [class.clone(), recall]
                .into_iter()
                .chain(counts[..shown].iter().copied().map(short))
                .collect()
        },
    );
    table(header, rows, 1)
}
