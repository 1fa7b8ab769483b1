//! A model whose features cannot be drawn: its errors, and what matters to it.

use anyhow::{Result, ensure};
use rbfnet::Evaluation;
use rbfnet::internal::text::short;
use rbfnet::results::ClassMetrics;
use rbfnet_plot::{Axis, Color, Mark, Panel};

use super::TARGETS;
use super::scene::{Scene, zip};

/// Of more classes or features than this, the first or the most relevant are drawn.
const CLASSES: usize = 40;
const FEATURES: usize = 25;
/// With more classes than this, a cell has no room for its number.
const NUMBERED_CLASSES: usize = 12;

pub fn panels(scene: &Scene) -> Result<Vec<Panel>> {
    let (model, report, mut panels) = (scene.model, scene.model.report(), Vec::new());
    if let Some(rows) = scene.rows {
        let mut weights = rows.all.weights.clone();
        if rows.has_rows_aside() {
            weights[..rows.fitted].fill(0.0);
        }
        match model.evaluate(&rows.all.dataset().weights(&weights))? {
            Evaluation::Classification(metrics) => {
                panels.push(confusion(&metrics, rows.has_rows_aside()))
            }
            _ => {
                let predicted = model.predict(&rows.all.features)?.select_rows(&scene.shown);
                for (j, target) in report.targets.iter().enumerate().take(TARGETS) {
                    panels.extend(scatter(scene, target, &scene.target(j), &predicted.column(j)));
                }
            }
        }
    }
    panels.extend(report.relevance.as_ref().map(|shares| relevance(&report.features, shares)));
    ensure!(
        !panels.is_empty(),
        "this model can be drawn only by its errors; give a table after the model"
    );
    Ok(panels)
}

/// Predicted against actual, and the residuals.
fn scatter(scene: &Scene, target: &str, actual: &[f64], predicted: &[f64]) -> [Panel; 2] {
    let residuals =
        Vec::from_iter(actual.iter().zip(predicted).map(|(actual, predicted)| actual - predicted));
    let both = |name: &str| {
        Axis::covering(format!("{name} {target}"), actual.iter().chain(predicted).copied(), 0.04)
    };
    let [low, high] = both("").range;
    let panel = |title: &str, x, y, points: Vec<(f64, f64)>, exact: [f64; 2]| {
        let mut layers = Vec::new();
        for (number, label) in ["rows", "rows set aside"].into_iter().enumerate() {
            let is_wanted = |row: usize| {
                scene.rows.is_some_and(|rows| usize::from(row >= rows.fitted) == number)
            };
            let dots = Vec::from_iter(
                points
                    .iter()
                    .zip(&scene.shown)
                    .filter(|&(_, &row)| is_wanted(row))
                    .map(|(&point, _)| point),
            );
            layers.extend((!dots.is_empty()).then(|| {
                Mark::Dots(dots, scene.radius(), number)
                    .color(Color::series(number).opacity(0.6))
                    .label(label)
            }));
        }
        layers
            .push(Mark::Line(zip(&[low, high], &exact), 1.0).color(Color::BLACK).label("no error"));
        Panel { title: title.into(), x, y, layers }
    };
    let errors = Axis::covering(
        "actual - predicted",
        residuals.iter().flat_map(|&residual| [residual, -residual]),
        0.04,
    );
    [
        panel(
            "Predicted against actual",
            both("actual"),
            both("predicted"),
            zip(actual, predicted),
            [low, high],
        ),
        panel("Residuals", both("predicted"), errors, zip(predicted, &residuals), [0.0; 2]),
    ]
}

fn confusion(metrics: &ClassMetrics, of_aside: bool) -> Panel {
    let count = metrics.classes.len().min(CLASSES);
    let shade = |share: f64| Color::WHITE.toward(Color::series(0), share.sqrt());
    let mut layers = Vec::from_iter([100, 50, 10, 1].map(|percent| {
        Mark::Areas(Vec::new())
            .color(shade(f64::from(percent) / 100.0))
            .label(format!("{percent}% of its class"))
    }));
    for (actual, row) in metrics.confusion.iter().enumerate().take(count) {
        let total = row.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        for (predicted, &rows) in row.iter().enumerate().take(count) {
            let (x, y) = (predicted as f64, (count - 1 - actual) as f64);
            layers.push(
                Mark::rectangle([x - 0.5, x + 0.5], [y - 0.5, y + 0.5]).color(shade(rows / total)),
            );
            let ink = if rows / total > 0.5 { Color::WHITE } else { Color::BLACK };
            layers.extend(
                (count <= NUMBERED_CLASSES).then(|| Mark::Text((x, y), short(rows)).color(ink)),
            );
        }
    }
    let names = &metrics.classes[..count];
    let part = if count < metrics.classes.len() {
        format!(" of the first {count} classes")
    } else {
        String::new()
    };
    Panel {
        title: format!("Confusion{part}{}", if of_aside { ", on the rows set aside" } else { "" }),
        x: Axis::of_names("predicted", names.into()),
        y: Axis::of_names("actual", names.iter().rev().cloned().collect()),
        layers,
    }
}

fn relevance(features: &[String], shares: &[f64]) -> Panel {
    let mut ranked = Vec::from_iter(features.iter().cloned().zip(shares.iter().copied()));
    ranked.sort_by(|a, b| a.1.total_cmp(&b.1));
    let (names, shares): (Vec<_>, Vec<_>) =
        ranked.split_off(ranked.len().saturating_sub(FEATURES)).into_iter().unzip();
    let bar = |(place, &share): (usize, &f64)| {
        Mark::rectangle([0.0, share], [place as f64 - 0.35, place as f64 + 0.35])
            .color(Color::series(2))
    };
    Panel {
        title: "Relevance of the features".into(),
        x: Axis::covering("learnt scale, as a share of the largest", [0.0, 1.0], 0.0),
        y: Axis::of_names("", names),
        layers: shares.iter().enumerate().map(bar).collect(),
    }
}
