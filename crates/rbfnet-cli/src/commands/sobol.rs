//! `rbfnet explain --sobol`

use std::path::Path;

use anyhow::Result;
use rbfnet::Network;
use rbfnet::internal::text::printable;
use rbfnet::optimize::{Sensitivity, SobolIndex, Space};
use serde_json::{Value, json};

use crate::{output, pictures, progress, render};

/// A smaller share of the box changes no index by much, whatever the model does there.
const FAR_SHARE: f64 = 0.01;

pub fn run(model: &Network, within: &Space, plot: Option<&Path>, as_json: bool) -> Result<()> {
    let Sensitivity { indices, by_output, far_share, .. } =
        Sensitivity::under(model, within, &progress::monitor())?;
    if far_share > FAR_SHARE {
        let warning = format!(
            "{} of the box lies far from the training rows, where the model is only a guess; \
             narrow --box, or explain the model on a table",
            render::percent(far_share)
        );
        output::tell("warning", warning);
    }
    let named = |name: &str| {
        if model.classes().is_some() { format!("the probability of {name}") } else { name.into() }
    };
    let shown = match by_output.len() {
        ..=pictures::OUTPUTS => {
            Vec::from_iter(by_output.iter().map(|(name, own)| (named(name), &own[..])))
        }
        many => vec![(format!("each of {many} outputs, on average"), &indices[..])],
    };
    if let Some(path) = plot {
        pictures::save(&pictures::sensitivity(&shown), path)?;
    }
    if as_json {
        let each =
            by_output.iter().map(|(name, own)| json!({"output": name, "sobol": listed(own)}));
        let by_output = Vec::from_iter(each);
        return output::print_json(
            &json!({"sobol": listed(&indices), "by_output": by_output, "far_share": far_share}),
        );
    }
    output::print(
        "Shares of the variance over the box, if the features vary evenly and independently.\n\
         `first` is a feature's alone, and `total` includes its interactions.",
    )?;
    shown.iter().try_for_each(|(name, own)| {
        output::print(format!("\nOf {}:\n{}", printable(name), table(own)))
    })
}

fn listed(indices: &[SobolIndex]) -> Value {
    indices
        .iter()
        .map(|it| json!({"feature": it.feature, "first": it.first, "total": it.total}))
        .collect()
}

fn table(indices: &[SobolIndex]) -> String {
    let mut sorted = indices.to_vec();
    sorted.sort_by(|a, b| b.total.total_cmp(&a.total));
    let line =
        |it: SobolIndex| vec![it.feature, format!("{:.3}", it.first), format!("{:.3}", it.total)];
    render::table(render::words(&["feature", "first", "total"]), sorted.into_iter().map(line), 1)
}
