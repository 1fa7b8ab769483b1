//! The solvers along a sweep. Each has a color, and each precision a shape.

use rbfnet::Sweep;
use rbfnet::internal::text;
use rbfnet::results::Trial;
use rbfnet_plot::{Axis, Color, Figure, Layer, Mark, Panel, Point};

use super::{
    DIGITS, distinct, error, error_name, level, log, log_axis, method, precisions, singular_values,
};
use crate::trials::{problems, units};

/// The cutoff is this many units of roundoff.
const ROUNDOFFS_IN_CUTOFF: f64 = 32.0;

pub(super) fn figure(trials: &[Trial], over: Sweep) -> Figure {
    let value = |trial: &Trial| match over {
        Sweep::Ridge => Some(trial.ridge),
        Sweep::Centers => trial.centers.map(|count| count as f64),
        _ => trial.epsilon,
    };
    let label = match (over, trials.first()) {
        (Sweep::Epsilon, Some(trial)) => format!("epsilon, {}", units(trial)),
        _ => over.to_string(),
    };
    let place = |problem: &[Trial]| Some(value(&problem[0])?.log10());
    let along = log_axis(&label, problems(trials).filter_map(place));

    let mut panels = vec![errors(trials, &along, &place)];
    panels.extend(digits(trials));
    panels.extend(backward_errors(trials, &along, &place));
    // Past the last precision, the least singular values are only rounding errors.
    let judged =
        problems(trials).filter(|problem| problem.iter().any(|trial| trial.digits.is_some()));
    let hardest = judged
        .max_by(|a, b| log_condition(a).unwrap_or(0.0).total_cmp(&log_condition(b).unwrap_or(0.0)));
    panels.extend(hardest.and_then(|problem| {
        let title = format!("Singular values at {over} {}", text::short(value(&problem[0])?));
        singular_values(problem, title)
    }));
    let has_failures = trials.iter().any(|trial| !trial.ok);
    let remark = if has_failures { "; a solver has no point where it failed" } else { "" };
    Figure { title: format!("Solvers in a sweep over {over}{remark}"), panels }
}

/// Where a problem lies on the horizontal axis.
type Place<'a> = &'a dyn Fn(&[Trial]) -> Option<f64>;

fn errors(trials: &[Trial], along: &Axis, place: Place) -> Panel {
    let y = log_axis(error_name(trials), trials.iter().filter_map(error).map(log));
    let floor = |Trial { precision, .. }: &Trial| {
        let errors = trials.iter().filter(|trial| trial.precision == *precision).filter_map(error);
        errors.reduce(f64::min).map(|floor| level(along, "floor", precision, floor))
    };
    let mut layers = Vec::from_iter(precisions(trials).into_iter().filter_map(floor));
    layers.extend(series(trials, place, |trial| error(trial).map(log)));
    Panel { title: "Error, and its floor in each precision".into(), x: along.clone(), y, layers }
}

fn digits(trials: &[Trial]) -> Option<Panel> {
    let judged = |problem: &[Trial]| {
        log_condition(problem).filter(|_| problem.iter().any(|trial| trial.digits.is_some()))
    };
    problems(trials).find_map(judged)?;
    let x = log_axis("condition of the system", problems(trials).filter_map(judged).chain([0.1]));
    let held = |trial: &Trial| -(trial.cutoff / ROUNDOFFS_IN_CUTOFF).log10();
    let y = Axis::covering(DIGITS, trials.iter().map(held).chain([0.0]), 0.04);
    let mut layers = Vec::new();
    for held in precisions(trials).into_iter().map(held) {
        for (slope, opacity, label) in [(1.0, 0.6, "loss of c"), (2.0, 0.25, "loss of c²")] {
            let end = (held / slope).min(x.range[1]);
            let line = Mark::Line(vec![(0.0, held), (end, held - slope * end)], slope);
            layers.push(line.color(Color::BLACK.opacity(opacity)).label(label));
        }
    }
    layers.extend(series(trials, &judged, |trial| trial.digits));
    Some(Panel { title: "Accuracy of the weights, at condition c".into(), x, y, layers })
}

fn backward_errors(trials: &[Trial], along: &Axis, place: Place) -> Option<Panel> {
    let measure = |trial: &Trial| trial.backward_error.map(log);
    trials.iter().find_map(measure)?;
    let y = log_axis("relative backward error", trials.iter().filter_map(measure));
    let layers = series(trials, place, measure);
    Some(Panel { title: "Stability of the method".into(), x: along.clone(), y, layers })
}

/// The reference's, or else the highest estimate among the solvers.
fn log_condition(problem: &[Trial]) -> Option<f64> {
    let estimates = problem.iter().filter(|trial| trial.ok).filter_map(|trial| trial.condition);
    let estimate = estimates.filter(|&condition| condition < f64::MAX).reduce(f64::max);
    problem[0].singular_values.last().map(|&least| -log(least)).or(estimate.map(f64::log10))
}

/// A line for each solver and precision. Each is thinner than the one before, so that none hides another.
fn series(trials: &[Trial], place: Place, measure: impl Fn(&Trial) -> Option<f64>) -> Vec<Layer> {
    let first = problems(trials).next().unwrap_or_default();
    let name = |trial: &Trial| method(trial, first);
    let methods = distinct(first, name);
    let precisions = precisions(first);
    let mut layers = Vec::new();
    for (shape, Trial { precision, .. }) in precisions.iter().enumerate() {
        for (number, &solver) in methods.iter().enumerate() {
            let point = |problem: &[Trial]| {
                let is_ours =
                    |trial: &&Trial| trial.precision == *precision && name(trial) == name(solver);
                // A line breaks at NaN.
                Some((place(problem)?, measure(problem.iter().find(is_ours)?).unwrap_or(f64::NAN)))
            };
            let mut points: Vec<Point> = problems(trials).filter_map(point).collect();
            points.sort_by(|a, b| a.0.total_cmp(&b.0));
            let color = Color::series(number);
            let weight = 1.0 - number as f64 / methods.len() as f64;
            layers.push(
                Mark::Line(points.clone(), 0.6 + 1.8 * weight).color(color).label(name(solver)),
            );
            layers.push(Mark::Dots(points, 1.4 + 2.4 * weight, shape).color(color));
        }
    }
    let legend = |(shape, trial): (usize, &&Trial)| {
        Mark::Dots(Vec::new(), 3.0, shape).color(Color::GRAY).label(&trial.precision)
    };
    layers.extend(precisions.iter().enumerate().map(legend));
    layers
}
