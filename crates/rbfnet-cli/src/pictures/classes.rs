//! A classifier's errors: its confusion matrix, and its ROC and calibration curves.

use rbfnet::internal::Curves;
use rbfnet::internal::text::short;
use rbfnet::results::ClassMetrics;
use rbfnet_plot::{Axis, Color, Layer, Mark, Panel};

/// Of more classes than this, the first are in the matrix.
const CLASSES: usize = 40;
/// With more classes than this, a cell has no room for its number.
const NUMBERED_CLASSES: usize = 12;
/// Of more classes than this, those with the least area get curves.
const CURVES: usize = 7;

/// `rows` says which the `metrics` are from.
pub fn panels(metrics: &ClassMetrics, rows: &str) -> Vec<Panel> {
    let mut panels = vec![confusion(metrics, rows)];
    let mut drawn = Vec::from_iter(&metrics.curves);
    if drawn.len() > CURVES {
        drawn.sort_by(|a, b| a.area.total_cmp(&b.area));
        drawn.truncate(CURVES);
    }
    let part = if drawn.len() < metrics.curves.len() {
        format!(" of the worst {CURVES}")
    } else {
        String::new()
    };
    let panel = |title: &str,
                 [x, y]: [&str; 2],
                 diagonal: &str,
                 of: &dyn Fn(&Curves, usize) -> Vec<Layer>| {
        let mut layers = Vec::from_iter(
            drawn.iter().enumerate().flat_map(|(number, curves)| of(curves, number)),
        );
        layers
            .push(Mark::Line(vec![(0.0, 0.0), (1.0, 1.0)], 1.0).color(Color::GRAY).label(diagonal));
        let [x, y] = [x, y].map(|label| Axis::covering(label, [0.0, 1.0], 0.02));
        Panel { title: format!("{title}{part}: {rows}"), x, y, layers }
    };
    let roc = |curves: &Curves, number| {
        let label = format!("AUC {:.3} for {}", curves.area, metrics.classes[curves.class]);
        vec![Mark::Line(curves.roc.clone(), 2.0).color(Color::series(number)).label(label)]
    };
    let calibration = |curves: &Curves, number| {
        let (points, color) = (&curves.calibration, Color::series(number));
        let dots = Mark::Dots(points.clone(), 3.0, number).color(color);
        vec![
            Mark::Line(points.clone(), 1.2).color(color),
            dots.label(format!("class {}", metrics.classes[curves.class])),
        ]
    };
    if !drawn.is_empty() {
        panels.push(panel("ROC", ["false positive rate", "true positive rate"], "chance", &roc));
        panels.push(panel(
            "Calibration",
            ["predicted probability", "share of rows in the class"],
            "calibrated",
            &calibration,
        ));
    }
    panels
}

fn confusion(metrics: &ClassMetrics, rows: &str) -> Panel {
    let count = metrics.classes.len().min(CLASSES);
    let shade = |share: f64| Color::WHITE.toward(Color::series(0), share.sqrt());
    let mut layers = Vec::from_iter([100, 50, 10, 1].map(|percent| {
        Mark::Areas(Vec::new())
            .color(shade(f64::from(percent) / 100.0))
            .label(format!("{percent}% of its class"))
    }));
    for (actual, row) in metrics.confusion.iter().enumerate().take(count) {
        let total = row.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        for (predicted, &weight) in row.iter().enumerate().take(count) {
            let (x, y) = (predicted as f64, (count - 1 - actual) as f64);
            layers.push(
                Mark::rectangle([x - 0.5, x + 0.5], [y - 0.5, y + 0.5])
                    .color(shade(weight / total)),
            );
            let ink = if weight / total > 0.5 { Color::WHITE } else { Color::BLACK };
            layers.extend(
                (count <= NUMBERED_CLASSES).then(|| Mark::Text((x, y), short(weight)).color(ink)),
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
        title: format!("Confusion{part}: {rows}"),
        x: Axis::of_names("predicted", names.into()),
        y: Axis::of_names("actual", names.iter().rev().cloned().collect()),
        layers,
    }
}
