//! Which targets a picture shows.

use anyhow::Result;
use rbfnet::Network;
use rbfnet::internal::text;
use rbfnet::results::TargetMetrics;
use rbfnet_plot::{Axis, Color, Figure, Mark, Panel};

use super::given::Given;
use crate::targets;

/// Of more targets than this, the worst are drawn.
const TARGETS: usize = 4;

/// The targets that get panels of their own, and a panel of the errors of all if those are only some.
pub struct Chosen {
    pub targets: Vec<usize>,
    overview: Option<Panel>,
}

impl Chosen {
    pub fn new(model: &Network, given: Option<&Given>) -> Result<Self> {
        let count = model.report().targets.len();
        let evaluation = match given {
            _ if count <= TARGETS => None,
            Some(&Given::Fit { aside: Some(rows), .. } | &Given::File { rows, .. }) => {
                Some(model.evaluate_batches(rows)?)
            }
            Some(&Given::Fit { training, .. }) => Some(
                model
                    .left_out_evaluation()?
                    .map_or_else(|| model.evaluate_batches(training), Ok)?,
            ),
            None => None,
        };
        let Some(all) = evaluation.as_ref().map(targets::metrics) else {
            let shown = count.min(TARGETS);
            let spread = (0..shown).map(|j| j * (count - 1) / (shown - 1).max(1));
            return Ok(Self { targets: spread.collect(), overview: None });
        };
        let targets = targets::worst(all, TARGETS);
        Ok(Self { overview: Some(overview(all, &targets)), targets })
    }

    pub fn figure(self, model: &Network, panels: Vec<Panel>) -> Figure {
        let names = &model.report().targets;
        let which = match (names.len(), &self.overview) {
            (..=TARGETS, _) => names.join(", "),
            (count, Some(_)) => format!("The {TARGETS} worst of {count} targets"),
            (count, None) => format!("{TARGETS} of {count} targets"),
        };
        let title = format!("{which}, fitted by {}", describe(model));
        Figure { title, panels: panels.into_iter().chain(self.overview).collect() }
    }
}

/// The error of each of `all` targets in their order, with a dot on the `worst`.
fn overview(all: &[TargetMetrics], worst: &[usize]) -> Panel {
    let point = |j: usize| (j as f64 + 1.0, all[j].rmse);
    let dot = |(number, &j): (usize, &usize)| {
        Mark::Dots(vec![point(j)], 4.0, number)
            .color(Color::series(number + 1))
            .label(&all[j].target)
    };
    let line = Mark::Line((0..all.len()).map(point).collect(), 1.4).color(Color::series(0));
    Panel {
        title: "The error of every target".into(),
        x: Axis::covering("target, by its place", [1.0, all.len() as f64], 0.02),
        y: Axis::covering("RMSE", all.iter().map(|it| it.rmse).chain([0.0]), 0.05),
        layers: [line].into_iter().chain(worst.iter().enumerate().map(dot)).collect(),
    }
}

pub(super) fn describe(model: &Network) -> String {
    if model.components().len() > 1 {
        return format!(
            "a blend of networks with {}",
            text::count(model.report().centers, "center")
        );
    }
    if model.report().scale == "trend-alone" {
        return "a linear trend".into();
    }
    format!(
        "a {} network with {}",
        model.report().kernel,
        text::count(model.report().centers, "center")
    )
}
