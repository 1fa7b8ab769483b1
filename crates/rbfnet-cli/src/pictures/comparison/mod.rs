//! The solvers side by side.

mod one_problem;
mod sweep;

use rbfnet::Sweep;
use rbfnet::results::Trial;
use rbfnet_plot::{Axis, Color, Figure, Layer, Mark, Panel, Ticks};

use crate::input::Rows;
use crate::trials;

/// Errors and singular values below this, which is past every precision, are drawn at it.
const LEAST: f64 = 1e-36;
const DEVIATION: &str = "Distance from the true fit";
const DIGITS: &str = "correct digits of the worst weight";

/// `rows` are those that were fitted.
pub fn comparison(trials: &[Trial], over: Option<Sweep>, rows: &Rows) -> Figure {
    match over {
        Some(over) => sweep::figure(trials, over),
        None => one_problem::figure(trials, rows),
    }
}

fn log(value: f64) -> f64 {
    value.max(LEAST).log10()
}

fn log_axis(label: &str, logarithms: impl IntoIterator<Item = f64>) -> Axis {
    let spread = logarithms.into_iter().flat_map(|power| [power - 0.1, power + 0.1]);
    Axis::covering(label, spread, 0.05).with(Ticks::Powers)
}

/// The first trial for each distinct `key`.
fn distinct(trials: &[Trial], key: impl Fn(&Trial) -> String) -> Vec<&Trial> {
    let mut seen = std::collections::BTreeSet::new();
    trials.iter().filter(|trial| seen.insert(key(trial))).collect()
}

fn precisions(trials: &[Trial]) -> Vec<&Trial> {
    distinct(trials, |trial| trial.precision.clone())
}

/// The precision of a trial, or `stable` if that is its basis.
fn variant(trial: &Trial) -> &str {
    trial.basis.as_deref().filter(|&basis| basis == "stable").unwrap_or(&trial.precision)
}

/// A solver's name, with its backend if the `trials` of its precision have several.
fn method(trial: &Trial, trials: &[Trial]) -> String {
    match trials
        .iter()
        .any(|other| other.precision == trial.precision && other.backend != trial.backend)
    {
        true => format!("{}, {}", trials::solver(trial), trial.backend),
        false => trials::solver(trial),
    }
}

/// What tells a trial from the others of its problem.
fn name(trial: &Trial, trials: &[Trial]) -> String {
    match trials.iter().any(|other| variant(other) != variant(trial)) {
        true => format!("{}, {}", method(trial, trials), variant(trial)),
        false => method(trial, trials),
    }
}

/// The test error if there is one, and otherwise the training error.
fn error(trial: &Trial) -> Option<f64> {
    trial.test_rmse.or(trial.rmse)
}

fn error_name(trials: &[Trial]) -> &'static str {
    if trials.iter().any(|trial| trial.test_rmse.is_some()) { "test RMSE" } else { "training RMSE" }
}

/// Those of one problem, with the cutoff of each precision. `None` if it has no reference.
fn singular_values(problem: &[Trial], title: String) -> Option<Panel> {
    let values = Some(&problem.first()?.singular_values).filter(|values| !values.is_empty())?;
    let points = Vec::from_iter((1..).map(f64::from).zip(values.iter().map(|&value| log(value))));
    let x = Axis::covering("number", [0.0, values.len() as f64 + 1.0], 0.0);
    let cutoffs = precisions(problem);
    let heights =
        points.iter().map(|point| point.1).chain(cutoffs.iter().map(|trial| log(trial.cutoff)));
    let y = log_axis("share of the largest", heights);
    let cutoff = |trial: &Trial| level(&x, "cutoff", &trial.precision, trial.cutoff);
    let mut layers = Vec::from_iter(cutoffs.into_iter().map(cutoff));
    layers.push(Mark::Dots(points, 2.2, 0).color(Color::BLACK));
    Some(Panel { title, x, y, layers })
}

/// A line across a panel with a logarithmic height, which its label gives.
fn level(x: &Axis, name: &str, precision: &str, height: f64) -> Layer {
    let line = Mark::Line(x.range.map(|end| (end, log(height))).into(), 1.0);
    line.color(Color::GRAY).label(format!("{precision} {name} {height:.0e}"))
}
