//! The solvers along a sweep, with a line for each in each precision and basis.

use rbfnet::Sweep;
use rbfnet::internal::text;
use rbfnet::results::Trial;
use rbfnet_plot::{Axis, Color, Figure, Layer, Mark, Panel, Point};

use super::{
    DEVIATION, DIGITS, distinct, error, error_name, level, log, log_axis, method, name, precisions,
    singular_values, variant,
};
use crate::trials::{problems, units};

/// The cutoff is this many units of roundoff.
const ROUNDOFFS_IN_CUTOFF: f64 = 32.0;
/// Up to this many lines get a color each. More share one for each solver.
const COLORS: usize = 8;

pub(super) fn figure(trials: &[Trial], over: Sweep) -> Figure {
    let is_convergence = trials.iter().any(|trial| trial.spacing.is_some());
    let value = |trial: &Trial| match over {
        Sweep::Ridge => Some(trial.ridge),
        Sweep::Centers => trial.centers.map(|count| count as f64),
        _ => trial.epsilon,
    };
    let label = match (over, trials.first()) {
        _ if is_convergence => "spacing: from a test row to the nearest center".into(),
        (Sweep::Epsilon, Some(trial)) => format!("epsilon, {}", units(trial)),
        _ => over.to_string(),
    };
    let place = |problem: &[Trial]| {
        problem[0].spacing.or(value(&problem[0])).filter(|&it| it > 0.0).map(f64::log10)
    };
    let along = log_axis(&label, problems(trials).filter_map(place));
    let panel = |title: &str, label: &str, measure: fn(&Trial) -> Option<f64>| {
        trials.iter().find_map(measure)?;
        let y = log_axis(label, trials.iter().filter_map(measure).map(log));
        let layers = lines(trials, &place, |trial| measure(trial).map(log), |it| name(it, trials));
        Some(Panel { title: title.into(), x: along.clone(), y, layers })
    };

    let mut panels = vec![errors(trials, &along, &place, is_convergence)];
    panels.extend(panel(DEVIATION, "largest, between the rows", |trial| trial.deviation));
    if !is_convergence {
        let misfit = |trial: &Trial| trial.test_rmse.and(trial.rmse);
        panels.extend(panel("Error on the rows that were fitted", "training RMSE", misfit));
        panels.extend(digits(trials));
        // Past the last precision, the least singular values are only rounding errors.
        let judged = problems(trials).filter(|problem| has_digits(problem));
        let condition = |problem| log_condition(problem).unwrap_or(0.0);
        panels.extend(judged.max_by(|a, b| condition(a).total_cmp(&condition(b))).and_then(
            |problem| {
                let title =
                    format!("Singular values at {over} {}", text::short(value(&problem[0])?));
                singular_values(problem, title)
            },
        ));
    }
    let what = if is_convergence {
        "Convergence".into()
    } else {
        format!("Solvers in a sweep over {over}")
    };
    let has_failures = trials.iter().any(|trial| !trial.ok);
    let remark = if has_failures { "; a solver has no point where it failed" } else { "" };
    Figure { title: format!("{what}{remark}"), panels }
}

/// Where a problem lies on the horizontal axis.
type Place<'a> = &'a dyn Fn(&[Trial]) -> Option<f64>;

fn errors(trials: &[Trial], along: &Axis, place: Place, is_convergence: bool) -> Panel {
    let truth = points(trials, place, |problem| problem[0].true_rmse.map(log));
    let heights = trials.iter().filter_map(error).map(log).chain(truth.iter().map(|point| point.1));
    let y = log_axis(error_name(trials), heights.filter(|height| height.is_finite()));
    let mut layers = Vec::new();
    let has_floors = precisions(trials).len() > 1 && !is_convergence;
    for Trial { precision, .. } in precisions(trials).into_iter().filter(|_| has_floors) {
        let errors =
            trials.iter().filter(|it| variant(it) == precision).filter_map(|it| it.test_rmse);
        layers.extend(errors.reduce(f64::min).map(|floor| level(along, "floor", precision, floor)));
    }
    if truth.iter().any(|point| point.1.is_finite()) {
        layers.push(Mark::Line(truth, 8.0).color(Color::BLACK.opacity(0.18)).label("the true fit"));
    }
    // Past its least error, a line shows rounding or noise, and no longer the order.
    let label = |line: &Trial| {
        let own = trials.iter().filter(|trial| trial.has_method_of(line));
        let ordered = own.filter_map(|trial| Some((trial.test_rmse?, trial.order?)));
        match ordered.min_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((_, order)) => format!("{}: order {order:.1}", name(line, trials)),
            None => name(line, trials),
        }
    };
    layers.extend(lines(trials, place, |trial| error(trial).map(log), label));
    Panel { title: "Error".into(), x: along.clone(), y, layers }
}

fn has_digits(problem: &[Trial]) -> bool {
    problem.iter().any(|trial| trial.digits.is_some())
}

fn digits(trials: &[Trial]) -> Option<Panel> {
    let judged = |problem: &[Trial]| log_condition(problem).filter(|_| has_digits(problem));
    problems(trials).find_map(judged)?;
    let x = log_axis("condition of the system", problems(trials).filter_map(judged).chain([0.1]));
    let held = |trial: &Trial| -(trial.cutoff / ROUNDOFFS_IN_CUTOFF).log10();
    let y = Axis::covering(DIGITS, trials.iter().map(held).chain([0.0]), 0.04);
    let mut layers = Vec::new();
    for trial in precisions(trials) {
        for (slope, opacity, loss) in [(1.0, 0.6, "c"), (2.0, 0.25, "c²")] {
            let (held, end) = (held(trial), (held(trial) / slope).min(x.range[1]));
            let line = Mark::Line(vec![(0.0, held), (end, held - slope * end)], slope);
            let label = format!("{} losing {loss}", trial.precision);
            layers.push(line.color(Color::BLACK.opacity(opacity)).label(label));
        }
    }
    layers.extend(lines(trials, &judged, |trial| trial.digits, |it| name(it, trials)));
    Some(Panel { title: "Accuracy of the weights, at condition c".into(), x, y, layers })
}

/// The reference's, or else the highest estimate among the solvers.
fn log_condition(problem: &[Trial]) -> Option<f64> {
    let estimates = problem.iter().filter(|trial| trial.ok).filter_map(|trial| trial.condition);
    let estimate = estimates.filter(|&condition| condition < f64::MAX).reduce(f64::max);
    problem[0].singular_values.last().map(|&least| -log(least)).or(estimate.map(f64::log10))
}

/// One for each problem, from left to right. A line breaks at one with no `height`.
fn points(trials: &[Trial], place: Place, height: impl Fn(&[Trial]) -> Option<f64>) -> Vec<Point> {
    let point = |problem| Some((place(problem)?, height(problem).unwrap_or(f64::NAN)));
    let mut points = Vec::from_iter(problems(trials).filter_map(point));
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    points
}

/// A line for each method that has a `measure`, with a cross where its solve was truncated. Each is thinner
/// than the one before, so that none hides another.
fn lines(
    trials: &[Trial],
    place: Place,
    measure: impl Fn(&Trial) -> Option<f64>,
    label: impl Fn(&Trial) -> String,
) -> Vec<Layer> {
    let first = problems(trials).next().unwrap_or_default();
    let number_in = |key: &dyn Fn(&Trial) -> String, trial: &Trial| {
        distinct(first, key).iter().position(|other| key(other) == key(trial)).unwrap_or(0)
    };
    let (mut layers, mut truncated) = (Vec::new(), Vec::new());
    for (number, line) in first.iter().enumerate() {
        let of_trials = |keep: fn(&Trial) -> bool| {
            points(trials, place, |problem| {
                measure(problem.iter().find(|trial| trial.has_method_of(line) && keep(trial))?)
            })
        };
        let own = of_trials(|_| true);
        if own.iter().all(|point| point.1.is_nan()) {
            continue;
        }
        let solver = number_in(&|trial| method(trial, first), line);
        let color =
            Color::series(if first.len() <= COLORS { first.len() - 1 - number } else { solver });
        let shape = number_in(&|trial| variant(trial).into(), line);
        let weight = 1.0 - number as f64 / first.len() as f64;
        layers.push(Mark::Line(own.clone(), 0.8 + 1.6 * weight).color(color).label(label(line)));
        layers.push(Mark::Dots(own, 2.0 + 1.8 * weight, shape).color(color).label(label(line)));
        truncated
            .extend(of_trials(|trial| trial.truncated).into_iter().filter(|it| !it.1.is_nan()));
    }
    if !truncated.is_empty() {
        layers.push(Mark::Crosses(truncated).color(Color::BLACK).label("truncated solve"));
    }
    layers
}
