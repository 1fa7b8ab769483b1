//! The solvers on one problem.

use rbfnet::centers::Random;
use rbfnet::internal::{Values, text};
use rbfnet::results::Trial;
use rbfnet_plot::{Axis, Color, Figure, Mark, Panel, Ticks};

use super::{DEVIATION, DIGITS, error, error_name, log, log_axis, name, singular_values};
use crate::input::Rows;

/// Of more rows than this, some are drawn.
const DOTS: usize = 2000;

pub(super) fn figure(trials: &[Trial], rows: &Rows) -> Figure {
    let name = |trial: &Trial| name(trial, trials);
    let solved = || trials.iter().filter_map(|trial| Some((trial, error(trial)?)));
    let worst = solved().max_by(|a, b| a.1.total_cmp(&b.1));
    let best = solved().min_by(|a, b| a.1.total_cmp(&b.1));
    let curves = [("Worst", worst), ("Best", best)].into_iter().filter_map(|(rank, solved)| {
        let (trial, error) = solved?;
        let title =
            format!("{rank}: {}, {} {}", name(trial), error_name(trials), text::short(error));
        curve(trial, rows, title)
    });
    let mut panels = Vec::from_iter(curves);

    let names = Axis::of_names("solver", trials.iter().map(name).collect());
    if panels.is_empty() {
        let errors = |trial: &Trial| error(trial).map(log);
        let y = log_axis(error_name(trials), trials.iter().filter_map(errors));
        panels.push(by_solver(trials, errors, "Error of the fit", &names, y));
    }
    if trials.iter().any(|trial| trial.digits.is_some_and(|digits| digits > 0.0)) {
        let most = trials.iter().filter_map(|trial| trial.digits).chain([0.0, 16.0]);
        let y = Axis::covering(DIGITS, most, 0.04);
        panels.push(by_solver(trials, |trial| trial.digits, "Accuracy of the weights", &names, y));
    }
    if trials.iter().any(|trial| trial.deviation.is_some()) {
        let distances = |trial: &Trial| trial.deviation.map(log);
        let y = log_axis("largest, between the rows", trials.iter().filter_map(distances));
        panels.push(by_solver(trials, distances, DEVIATION, &names, y));
    }
    panels.extend(singular_values(trials, "Singular values of the system".into()));
    Figure { title: "Solvers on one problem".into(), panels }
}

/// `None` unless there is one numeric feature, and a numeric target.
fn curve(trial: &Trial, rows: &Rows, title: String) -> Option<Panel> {
    let (feature, target) = (rows.features.first()?, rows.targets.first()?);
    let (Values::Numbers(x), Values::Numbers(y), [_, ..]) =
        (feature.values(), target.values(), &trial.curve[..])
    else {
        return None;
    };
    let shown =
        Random::new(0).subset(x.len(), DOTS).into_iter().filter(|&row| rows.weights[row] > 0.0);
    let data = Vec::from_iter(shown.map(|row| (x[row], y[row])));
    let points = || data.iter().chain(&trial.curve);
    let ticks = if feature.notation().dates { Ticks::Dates } else { Ticks::Numbers };
    Some(Panel {
        title,
        x: Axis::covering(feature.name(), points().map(|point| point.0), 0.01).with(ticks),
        y: Axis::covering(target.name(), points().map(|point| point.1), 0.05),
        layers: vec![
            Mark::Dots(data.clone(), 1.8, 0).color(Color::GRAY.opacity(0.7)),
            Mark::Line(trial.curve.clone(), 1.8).color(Color::series(0)),
        ],
    })
}

fn by_solver(
    trials: &[Trial],
    measure: impl Fn(&Trial) -> Option<f64>,
    title: &str,
    names: &Axis,
    y: Axis,
) -> Panel {
    let mark = |(place, trial): (i32, &Trial)| match measure(trial) {
        Some(height) if trial.truncated => Some(
            Mark::Dots(vec![(place.into(), height)], 5.0, 1)
                .color(Color::series(1))
                .label("truncated solve"),
        ),
        Some(height) => {
            Some(Mark::Dots(vec![(place.into(), height)], 5.0, 0).color(Color::series(0)))
        }
        None if trial.ok => None,
        None => {
            let foot = y.range[0] + 0.04 * (y.range[1] - y.range[0]);
            Some(Mark::Crosses(vec![(place.into(), foot)]).color(Color::BLACK).label("failed"))
        }
    };
    Panel {
        title: title.into(),
        x: names.clone(),
        layers: (0..).zip(trials).filter_map(mark).collect(),
        y,
    }
}
