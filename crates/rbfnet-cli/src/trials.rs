//! The trials of a comparison as a table, for people and as CSV.

use std::io::Write;

use anyhow::Result;
use rbfnet::internal::text::{self, printable, short};
use rbfnet::results::Trial;
use rbfnet_table::Writer;
use serde_json::Value;

use crate::render;

type Cell = fn(&Trial) -> Option<String>;

/// What sets the problems of a sweep apart, in digits that read back exactly.
const SETTINGS: [(&str, Cell); 3] = [
    ("centers", |trial| trial.centers.map(|count| count.to_string())),
    ("epsilon", |trial| trial.epsilon.map(exact)),
    ("ridge", |trial| Some(exact(trial.ridge))),
];
const NAMES: [(&str, Cell); 4] = [
    ("basis", |trial| trial.basis.clone()),
    ("precision", |trial| Some(trial.precision.clone())),
    ("solver", |trial| Some(solver(trial))),
    ("backend", |trial| Some(trial.backend.clone())),
];
const FIGURES: [(&str, Cell); 13] = [
    ("spacing", |trial| trial.spacing.map(|spacing| format!("{spacing:.2e}"))),
    ("seconds", |trial| trial.ok.then(|| format!("{:.4}", trial.seconds))),
    ("rank", |trial| Some(format!("{}{}", trial.rank?, if trial.truncated { "*" } else { "" }))),
    ("condition", |trial| {
        Some(format!("{}{}", if trial.ok { "" } else { ">" }, text::condition(trial.condition?)))
    }),
    ("RMSE", |trial| Some(trial.rmse.map_or("failed".into(), short))),
    ("test RMSE", |trial| trial.test_rmse.map(short)),
    ("test max", |trial| trial.test_max.map(short)),
    ("order", |trial| trial.order.map(|order| format!("{order:.1}"))),
    ("true RMSE", |trial| trial.true_rmse.map(short)),
    ("off by", |trial| trial.deviation.map(|distance| format!("{distance:.1e}"))),
    ("|weights|", |trial| trial.weight_norm.map(|norm| format!("{norm:.1e}"))),
    ("backward", |trial| trial.backward_error.map(|error| format!("{error:.1e}"))),
    ("digits", |trial| trial.digits.map(|digits| format!("{digits:.1}"))),
];

const TRUNCATED: &str =
    "* A truncated solve: it dropped what rounding had swamped, and so fitted another function.";

fn is_stable(trial: &Trial) -> bool {
    trial.basis.as_deref() == Some("stable")
}

fn exact(value: f64) -> String {
    if value == 0.0 || (1e-4..1e7).contains(&value) {
        value.to_string()
    } else {
        format!("{value:e}")
    }
}

pub fn solver(trial: &Trial) -> String {
    format!("{}{}", trial.solver, if trial.refined { " refined" } else { "" })
}

/// The trials of each problem.
pub fn problems(trials: &[Trial]) -> impl Iterator<Item = &[Trial]> {
    trials.chunk_by(|a, b| SETTINGS.iter().all(|(_, cell)| cell(a) == cell(b)))
}

pub fn units(trial: &Trial) -> &'static str {
    match trial.scale.as_deref() {
        Some("standard") => "per standard deviation",
        Some("none") | None => "per unit of the data",
        Some(_) => "per learnt length",
    }
}

/// What the problems share, then a row for each trial, then what the solvers had to say.
pub fn table(trials: &[Trial]) -> String {
    let Some(first) = trials.first() else { return String::new() };
    let varies = |(_, cell): &(&str, Cell)| trials.iter().any(|trial| cell(trial) != cell(first));
    let (varying, shared): (Vec<_>, Vec<_>) = SETTINGS.into_iter().partition(varies);
    let is_filled = |(_, cell): &(&str, Cell)| trials.iter().any(|trial| cell(trial).is_some());
    let names = &NAMES[usize::from(!trials.iter().any(is_stable))..];
    let columns =
        Vec::from_iter(varying.iter().chain(names).chain(&FIGURES).copied().filter(is_filled));
    let row = |trial| columns.iter().map(|(_, cell)| cell(trial).unwrap_or_default()).collect();
    let header = columns.iter().map(|&(name, _)| name.into()).collect();

    let mut lines = vec![settings(&shared, first)];
    lines.extend(epsilon_units(first));
    lines.push(format!(
        "\n{}",
        render::table(header, trials.iter().map(row), varying.len() + names.len())
    ));
    let mut remarks = remarks(trials, &varying);
    if trials.iter().any(|trial| trial.truncated) {
        remarks.insert(0, TRUNCATED.into());
    }
    if !remarks.is_empty() {
        lines.push(format!("\n{}", remarks.join("\n")));
    }
    lines.join("\n").trim_start().into()
}

fn settings(settings: &[(&str, Cell)], trial: &Trial) -> String {
    let setting = |(name, cell): &(&str, Cell)| Some(format!("{name} {}", cell(trial)?));
    Vec::from_iter(settings.iter().filter_map(setting)).join(", ")
}

fn epsilon_units(trial: &Trial) -> Option<String> {
    let advice = match trial.epsilon.and(trial.scale.as_deref())? {
        "none" => "--epsilon with the same number gives the same problem",
        "standard" => "--scale standard and --epsilon with the same number give the same problem",
        _ => "no option gives those lengths back",
    };
    Some(format!("Epsilon is {}: {advice}.", units(trial)))
}

/// Each solver's message in each precision, once. Refusals for the condition count as one message.
fn remarks(trials: &[Trial], varying: &[(&str, Cell)]) -> Vec<String> {
    let is_for_condition = |trial: &Trial| !trial.ok && trial.condition.is_some();
    let is_alike = |a: &Trial, b: &Trial| {
        let is_same_solver = solver(a) == solver(b) && is_for_condition(a) && is_for_condition(b);
        (&a.precision, &a.basis) == (&b.precision, &b.basis)
            && (a.message == b.message || is_same_solver)
    };
    let mut groups = Vec::<Vec<&Trial>>::new();
    for trial in trials.iter().filter(|trial| trial.message.is_some()) {
        match groups.iter_mut().find(|group| is_alike(group[0], trial)) {
            Some(group) => group.push(trial),
            None => groups.push(vec![trial]),
        }
    }
    let remark = |group: &Vec<&Trial>| {
        let first = group[0];
        let solvers =
            std::collections::BTreeSet::from_iter(group.iter().map(|trial| solver(trial)));
        let place = match varying {
            [] => String::new(),
            _ => format!(
                " ({}, first at {})",
                text::count(group.len(), "row"),
                settings(varying, first)
            ),
        };
        let message = first.message.as_deref().unwrap_or_default();
        let variant = if is_stable(first) { "the stable basis" } else { &first.precision };
        printable(&format!("{} in {variant}{place}: {message}", text::some_of(solvers)))
    };
    groups.iter().map(remark).collect()
}

/// Why some trials have no digits or no backward error.
pub fn gaps(trials: &[Trial]) -> impl Iterator<Item = &'static str> {
    let any = |lacks: fn(&Trial) -> bool| {
        trials.iter().any(|trial| trial.ok && !is_stable(trial) && lacks(trial))
    };
    let too_flat = any(|trial| trial.backward_error.is_some() && trial.digits.is_none()).then_some(
        "digits are empty where even double-double gives no true weights: from a condition of about 1e28, or \
         less where a large residual remains",
    );
    let too_large = any(|trial| trial.backward_error.is_none()).then_some(
        "some problems have no double-double reference, which needs more --budget or --memory; \
         they have no backward error, and their digits are against a refined solution \
         where there is one",
    );
    too_flat.into_iter().chain(too_large)
}

/// A column for each key of the JSON that holds no list.
pub fn write_csv(trials: &[Trial], out: &mut dyn Write) -> Result<()> {
    let mut writer = Writer::new(out, b',', false);
    for (number, trial) in trials.iter().enumerate() {
        let Value::Object(mut fields) = serde_json::to_value(trial)? else { continue };
        fields.retain(|_, value| !value.is_array());
        if number == 0 {
            fields.keys().try_for_each(|key| writer.text(key))?;
            writer.end_row()?;
        }
        for value in fields.values() {
            match value {
                Value::Null => writer.text("")?,
                Value::String(text) => writer.text(text)?,
                other => writer.text(&other.to_string())?,
            }
        }
        writer.end_row()?;
    }
    Ok(writer.finish()?)
}
