//! Huber's loss, by fitting again and again to targets whose residuals are cut to a threshold.
//!
//! At the fixed point, that is the fit in which a row beyond the threshold has the weight `threshold /
//! residual` (Huber, 1981, section 7.8). Unlike such weights, cut targets also keep a wild row out of the
//! losses that the searches compare.

use std::collections::BTreeMap;

use rbfnet_core::{Column, DataCases, Error, Matrix, Result, Values, named_options, text};
use rbfnet_data::{Batches, Dataset, Targets, Transform, Warning, for_each_checked, schema};

use super::{Fitted, Wanted, fit_component};
use crate::Builder;
use crate::network::left_out::{LeftOutRows, Predictions};

const MOST_ROUNDS: usize = 7;
/// The threshold is this many standard deviations, as the median residual gives them. Left-out
/// residuals have long tails even on clean data, which Huber's own 1.345 would cut.
const THRESHOLD: f64 = 4.0 * 1.4826;
/// It is at least this share of the targets' own, so that exact data are left alone.
const LEAST_THRESHOLD: f64 = 1e-3;
/// A wild row spoils the predictions of its neighbors. So early rounds cut only the residuals within
/// this factor of the largest.
const LEADING: f64 = 3.0;
/// The rounds end once no target moves by more than this share of the threshold.
const SETTLED: f64 = 0.5;

named_options! {
    /// What a fit makes small.
    Loss, "loss" {
        /// The squared error.
        Squared = "squared",
        /// The same, but only linear beyond four standard deviations, so that wild targets do little harm.
        Huber = "huber",
    }
}

/// A target that was cut.
#[derive(Clone, Copy)]
struct Cut {
    /// What it is fitted as, under the transform.
    value: f64,
    given: f64,
    weight: f64,
}

/// Rows with some targets replaced, by row and output.
struct WithCuts<'a> {
    batches: &'a dyn Batches,
    cuts: BTreeMap<(usize, usize), Cut>,
    names: Vec<String>,
    is_log: bool,
}

pub(super) fn fit(builder: &Builder, batches: &dyn Batches) -> Result<Fitted> {
    let is_log = builder.shaping.transform == Some(Transform::Log);
    let mut rows = WithCuts { batches, cuts: BTreeMap::new(), names: Vec::new(), is_log };
    let round = builder.clone().budget(builder.choices.seconds() / MOST_ROUNDS as f64);
    let mut done = 0;
    loop {
        done += 1;
        let mut fitted = fit_component(&round, &rows, Wanted::AllResiduals)?;
        if fitted.network.classes.is_some() {
            return Err(Error::invalid("loss", "huber is for regression, not for classes"));
        }
        rows.names.clone_from(&fitted.network.report.targets);
        let listed = rows.warning();
        let left_out = rows.uncut(fitted.network.left_out.clone());
        if done == MOST_ROUNDS || !rows.cut_anew(&fitted, done + 2 < MOST_ROUNDS)? {
            fitted.network.report.warnings.extend(listed);
            return Ok(Fitted { network: fitted.network.with_left_out(left_out), ..fitted });
        }
    }
}

impl WithCuts<'_> {
    /// Cuts the targets by the predictions of the latest fit, and says whether that changes them.
    fn cut_anew(&mut self, fitted: &Fitted, is_early: bool) -> Result<bool> {
        let (rows, targets, predicted) = self.targets_and_predictions(fitted)?;
        let mut cuts = BTreeMap::new();
        let mut has_changed = false;
        for output in 0..targets.columns() {
            let residual = |i: usize| targets[(i, output)] - predicted[(i, output)];
            let middle = median(targets.column(output));
            let spread =
                median(targets.view().column(output).map(|y| (y - middle).abs()).collect());
            let typical = median((0..rows.len()).map(|i| residual(i).abs()).collect());
            let threshold = THRESHOLD * typical.max(LEAST_THRESHOLD * spread);
            let earlier = |i: usize| self.cuts.get(&(rows[i], output));
            let uncut = (0..rows.len()).filter(|&i| earlier(i).is_none());
            let largest = uncut.map(|i| residual(i).abs()).fold(0.0, f64::max);
            for (i, &row) in rows.iter().enumerate().filter(|_| threshold > 0.0) {
                let size = residual(i).abs();
                let is_due = earlier(i).is_some() || !is_early || size > largest / LEADING;
                let weight = if is_due { (threshold / size).min(1.0) } else { 1.0 };
                let value = predicted[(i, output)] + weight * residual(i);
                let before = earlier(i).map_or(targets[(i, output)], |cut| cut.value);
                has_changed |= (value - before).abs() > SETTLED * threshold;
                cuts.extend((weight < 1.0).then_some((
                    (row, output),
                    Cut { value, given: targets[(i, output)], weight },
                )));
            }
        }
        self.cuts = cuts;
        Ok(has_changed)
    }

    /// The rows of positive weight, their given targets, and what the fit predicts for them: without
    /// the row itself, where that is known. Both are under the transform.
    fn targets_and_predictions(&self, fitted: &Fitted) -> Result<(Vec<usize>, Matrix, Matrix)> {
        let mut rows = Vec::new();
        let (mut targets, mut predicted) = (Matrix::default(), Matrix::default());
        for_each_checked(self.batches, |batch, before| {
            let Targets::Numbers(given) = batch.targets else {
                return Err(schema::wrong_task(false));
            };
            let counted = Vec::from_iter(batch.counted_rows());
            rows.extend(counted.iter().map(|row| before + row));
            let given = schema::targets(&self.names, given)?.view().select_rows(&counted);
            targets = std::mem::take(&mut targets).stacked(&given);
            if fitted.left_out.is_none() {
                let mut own = fitted.network.predict(batch.features)?.select_rows(&counted);
                let factors = fitted.network.log_factors.iter().flatten();
                own.scale_columns(&Vec::from_iter(factors.map(|factor| factor.recip())));
                predicted = std::mem::take(&mut predicted).stacked(&own);
            }
            Ok(())
        })?;
        let logs = targets.as_mut_slice().iter_mut().chain(predicted.as_mut_slice());
        logs.filter(|_| self.is_log).for_each(|value| *value = value.ln());
        if let Some(left_out) = &fitted.left_out {
            let mut order = Vec::from_iter(0..left_out.rows.len());
            order.sort_by_key(|&place| left_out.rows[place]);
            predicted = left_out.predicted.select_rows(&order);
        }
        Ok((rows, targets, predicted))
    }

    /// With the targets as they were given, which is what intervals must hold and users must check.
    fn uncut(&self, mut left_out: LeftOutRows) -> LeftOutRows {
        for Predictions { rows, actual, .. } in [&mut left_out.measured, &mut left_out.inspected] {
            for (i, &row) in rows.iter().enumerate() {
                for (&(_, output), cut) in self.cuts.range((row, 0)..(row + 1, 0)) {
                    actual[(i, output)] = cut.given;
                }
            }
        }
        left_out
    }

    fn warning(&self) -> Option<Warning> {
        let mut cuts = Vec::from_iter(self.cuts.iter().map(|(&(row, _), cut)| (cut.weight, row)));
        cuts.sort_by(|a, b| a.0.total_cmp(&b.0));
        let listed = cuts.iter().map(|(weight, row)| format!("{} to {weight:.1e}", row + 1));
        let message = format!(
            "{} far from the fit, and the reported error counts them as cut to its threshold; \
             weighed down, the most first: row {}",
            text::count(cuts.len(), "target") + if cuts.len() == 1 { " lies" } else { " lie" },
            text::some_of(listed)
        );
        (!cuts.is_empty()).then(|| Warning::new("weighed-down", message))
    }
}

impl Batches for WithCuts<'_> {
    fn for_each_batch(&self, visit: &mut dyn FnMut(&Dataset) -> Result<()>) -> Result<()> {
        let mut end = 0;
        self.batches.for_each_batch(&mut |batch| {
            let first = end;
            end += batch.features.rows()?;
            let mut cuts = self.cuts.range((first, 0)..(end, 0)).peekable();
            let (Targets::Numbers(given), Some(_)) = (batch.targets, cuts.peek()) else {
                return visit(batch);
            };
            let mut targets = schema::targets(&self.names, given)?.into_matrix();
            for (&(row, output), cut) in cuts {
                targets[(row - first, output)] =
                    if self.is_log { cut.value.exp() } else { cut.value };
            }
            let DataCases::Columns(columns) = given.cases() else {
                return visit(&Dataset { targets: Targets::Numbers((&targets).into()), ..*batch });
            };
            let replaced = |(j, column): (usize, &Column)| {
                Column::new(
                    column.name(),
                    Values::Numbers(targets.column(j)),
                    column.notation().clone(),
                )
            };
            let columns = schema::find_columns(&self.names, columns)?;
            let columns = Vec::from_iter(columns.into_iter().enumerate().map(replaced));
            visit(&Dataset { targets: Targets::Numbers((&columns).into()), ..*batch })
        })
    }
}

fn median(mut values: Vec<f64>) -> f64 {
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f64::total_cmp).1
}
