//! The runs of an optimization in their order, and the best so far.

use std::ops::RangeInclusive;

use anyhow::{Context, Result};
use rbfnet::Network;
use rbfnet::internal::text::{self, short};
use rbfnet::optimize::Optimum;
use rbfnet_plot::{Axis, Color, Figure, Mark, Panel};

/// What the runs are judged by.
pub struct Goal {
    /// The place of the objective among the targets, and 1 if less of it is better, or else -1.
    pub target: usize,
    pub sign: f64,
    /// The place of each constrained target, and what it may be.
    pub limits: Vec<(usize, RangeInclusive<f64>)>,
}

pub fn progress(model: &Network, goal: &Goal, optimum: Option<&Optimum>) -> Result<Figure> {
    let runs = model.runs().context(
        "this picture shows the model's runs, which it keeps if it is fitted with --uncertainty",
    )?;
    let (mut feasible, mut infeasible, mut failed) = (Vec::new(), Vec::new(), Vec::new());
    let mut best_so_far = Vec::<(f64, f64)>::new();
    for (number, targets) in (1..).map(f64::from).zip(runs.targets.iter_rows()) {
        let (value, before) = (targets[goal.target], best_so_far.last().map(|it| it.1));
        best_so_far.extend(before.map(|before| (number, before)));
        if value.is_nan() {
            failed.push(number);
        } else if goal.limits.iter().all(|(target, allowed)| allowed.contains(&targets[*target])) {
            feasible.push((number, value));
            let is_better = before.is_none_or(|before| goal.sign * (value - before) < 0.0);
            best_so_far.extend(is_better.then_some((number, value)));
        } else {
            infeasible.push((number, value));
        }
    }

    let (name, count) = (&model.outputs()[goal.target], runs.targets.rows());
    let predicted = optimum.map(|optimum| optimum.predictions[goal.target]);
    let values = Vec::from_iter(feasible.iter().chain(&infeasible).map(|it| it.1).chain(predicted));
    let top = values.iter().copied().fold(f64::MIN, f64::max);
    let title = match best_so_far.last() {
        Some((_, best)) => {
            format!("The best of {} has {}", text::count(count, "run"), short(*best))
        }
        None => "No run meets the constraints".into(),
    };
    let level =
        predicted.map(|value| vec![(1.0, value), (count as f64, value)]).unwrap_or_default();
    let failed = Vec::from_iter(failed.into_iter().map(|number| (number, top)));
    let series = [
        (level.len(), Mark::Line(level, 1.0).color(Color::BLACK).label("the model's optimum")),
        (
            best_so_far.len(),
            Mark::Line(best_so_far, 2.2).color(Color::series(1)).label("best so far"),
        ),
        (
            infeasible.len(),
            Mark::Dots(infeasible, 3.0, 1).color(Color::GRAY).label("misses a constraint"),
        ),
        (feasible.len(), Mark::Dots(feasible, 3.0, 0).color(Color::series(2)).label("run")),
        (failed.len(), Mark::Crosses(failed).color(Color::BLACK).label("failed, so no value")),
    ];
    let panel = Panel {
        title,
        x: Axis::covering("run", [1.0, count as f64], 0.03),
        y: Axis::covering(name, values, 0.05),
        layers: series
            .into_iter()
            .filter(|(points, _)| *points > 0)
            .map(|(_, layer)| layer)
            .collect(),
    };
    let direction = if goal.sign > 0.0 { "lowest" } else { "highest" };
    Ok(Figure { title: format!("Progress toward the {direction} {name}"), panels: vec![panel] })
}
