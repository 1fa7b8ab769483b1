//! An explanation: the features' importance, and the effects of the most important.

use rbfnet::Network;
use rbfnet::results::{Effect, Explanation};
use rbfnet_plot::{Axis, Color, Figure, Mark, Panel};

use super::bars;
use super::scene::{feature_axis, zip};

const EFFECTS: usize = 7;
/// Of more classes or categories than this, the first are drawn.
pub const OUTPUTS: usize = 7;
const CATEGORIES: usize = 30;

/// `rows` says which it is from, and `metric` what its error is.
pub fn explanation(model: &Network, explanation: &Explanation, rows: &str, metric: &str) -> Figure {
    let Explanation { importance, effects, outputs, .. } = explanation;
    let increases = importance.iter().map(|it| (it.feature.clone(), it.increase)).collect();
    let mut panels =
        vec![bars("Importance", &format!("increase in the {metric} when shuffled"), increases)];

    // Of two classes, the second says all.
    let first = usize::from(model.classes().is_some_and(|classes| classes.len() == 2));
    let drawn = first..outputs.len().min(OUTPUTS);
    let effects = &effects[..effects.len().min(EFFECTS)];
    let label = match (model.classes(), &outputs[drawn.clone()]) {
        (Some(_), [only]) => format!("probability of {only}"),
        (Some(_), _) => "probability".into(),
        (None, [only]) => format!("predicted {only}"),
        (None, _) => "prediction".into(),
    };
    // One range for all shows which effects are small.
    let all =
        effects.iter().flat_map(|effect| &effect.predictions).flat_map(|row| &row[drawn.clone()]);
    let y = Axis::covering(label, all.copied(), 0.06);
    let panel = |Effect { feature, values, categories, predictions, .. }: &Effect| {
        let mut layers = Vec::new();
        for (number, output) in drawn.clone().enumerate() {
            let points = zip(values, &Vec::from_iter(predictions.iter().map(|row| row[output])));
            let color = Color::series(number);
            layers
                .extend(categories.is_none().then(|| Mark::Line(points.clone(), 1.8).color(color)));
            let dots = Mark::Dots(points, if categories.is_some() { 4.5 } else { 2.2 }, number)
                .color(color);
            layers.push(if drawn.len() > 1 { dots.label(&outputs[output]) } else { dots });
        }
        let (x, part) = match categories {
            Some(all) if all.len() > CATEGORIES => {
                (Axis::of_names(feature, all[..CATEGORIES].into()), ", in part")
            }
            Some(all) => (Axis::of_names(feature, all.clone()), ""),
            None => (
                feature_axis(model, feature, values.iter().copied(), 0.03),
                ", with a dot at each quantile",
            ),
        };
        Panel { title: format!("Effect of {feature}{part}"), x, y: y.clone(), layers }
    };
    panels.extend(effects.iter().map(panel));
    Figure { title: format!("What the predictions depend on, in {rows}"), panels }
}
