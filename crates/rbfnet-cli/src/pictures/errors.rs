//! A model's errors on some rows, and its learnt scales.

use anyhow::Result;
use rbfnet::internal::text;
use rbfnet::{Batches, Evaluation, Network};
use rbfnet_plot::Panel;

use super::residuals::Residuals;
use super::{Given, bars, classes};

pub fn panels(model: &Network, given: Option<&Given>, shown: &[usize]) -> Result<Vec<Panel>> {
    let mut panels = match given {
        None => Vec::new(),
        Some(&Given::File { rows, path }) => {
            of_rows(model, rows, shown, &|count| crate::render::rows_of(count, path))?
        }
        Some(&Given::Fit { aside: Some(aside), .. }) => {
            of_rows(model, aside, shown, &|count| text::count(count, "row") + " set aside")?
        }
        Some(&Given::Fit { training, aside: None }) => of_training_rows(model, training, shown)?,
    };
    let report = model.report();
    panels.extend(report.relevance.as_ref().map(|shares| {
        let named = report.features.iter().cloned().zip(shares.iter().copied()).collect();
        bars(
            "Learnt inverse lengths (not importance)",
            "1 / length in deviations, over the largest",
            named,
        )
    }));
    Ok(panels)
}

/// `name` says which rows these are, from their number.
fn of_rows(
    model: &Network,
    rows: &dyn Batches,
    shown: &[usize],
    name: &dyn Fn(usize) -> String,
) -> Result<Vec<Panel>> {
    if model.classes().is_none() {
        return Ok(of_residuals(model, &Residuals::of_rows(model, rows, shown)?, shown, name));
    }
    Ok(of_classes(&model.evaluate_batches(rows)?, name))
}

/// Each as the fit without it predicts it, where the fit has measured that.
fn of_training_rows(model: &Network, rows: &dyn Batches, shown: &[usize]) -> Result<Vec<Panel>> {
    let name = |count| text::count(count, "left-out row");
    let left_out = model.left_out_predictions();
    if !left_out.rows.is_empty() {
        let residuals =
            Residuals::of_left_out(&left_out, Residuals::of_rows(model, rows, shown)?, shown);
        return Ok(of_residuals(model, &residuals, shown, &name));
    }
    match model.left_out_evaluation()?.filter(|_| model.classes().is_some()) {
        Some(evaluation) => Ok(of_classes(&evaluation, &name)),
        None => of_rows(model, rows, shown, &|count| text::count(count, "training row")),
    }
}

fn of_residuals(
    model: &Network,
    residuals: &[Residuals],
    shown: &[usize],
    name: &dyn Fn(usize) -> String,
) -> Vec<Panel> {
    let targets = residuals.iter().zip(shown.iter().map(|&j| &model.report().targets[j]));
    targets
        .flat_map(|(residuals, target)| residuals.panels(target, &name(residuals.rows)))
        .collect()
}

fn of_classes(evaluation: &Evaluation, name: &dyn Fn(usize) -> String) -> Vec<Panel> {
    match evaluation {
        Evaluation::Classification(metrics) => classes::panels(metrics, &name(metrics.rows)),
        _ => Vec::new(),
    }
}
