//! Sobol's indices as bars.

use rbfnet::optimize::SobolIndex;
use rbfnet_plot::{Axis, Color, Figure, Mark, Panel};

use super::BARS;

/// A panel for each of the named `outputs`, with the feature that matters most on top.
pub fn sensitivity(outputs: &[(String, &[SobolIndex])]) -> Figure {
    let panel = |(name, indices): &(String, &[SobolIndex])| {
        let mut sorted = Vec::from_iter(indices.iter());
        sorted.sort_by(|a, b| a.total.total_cmp(&b.total));
        let shown = &sorted[sorted.len().saturating_sub(BARS)..];
        let bars = shown.iter().enumerate().flat_map(|(place, index)| {
            let bar = |ends| Mark::rectangle(ends, [place as f64 - 0.35, place as f64 + 0.35]);
            [
                bar([0.0, index.first]).color(Color::series(2)).label("alone (first order)"),
                bar([index.first, index.total])
                    .color(Color::series(1))
                    .label("with others (to the total)"),
            ]
        });
        Panel {
            title: format!("The variance of {name}"),
            x: Axis::covering("share", [0.0, 1.0], 0.0),
            y: Axis::of_names("", shown.iter().map(|index| index.feature.clone()).collect()),
            layers: bars.collect(),
        }
    };
    Figure {
        title: "What matters over the box, by Sobol's indices".into(),
        panels: outputs.iter().map(panel).collect(),
    }
}
