//! A model of one feature.

use anyhow::Result;
use rbfnet::internal::vector;
use rbfnet::{Matrix, Network};
use rbfnet_plot::{Axis, Color, Layer, Mark, Panel};

use super::scene::{Scene, zip};

/// The share of new observations within the band, and the standard deviations that hold it in a normal
/// distribution.
const BAND: f64 = 0.95;
const NORMAL_BAND: f64 = 1.96;
/// The weighted basis functions share the fit's axes unless they would stretch them by more.
const STRETCH: f64 = 3.0;

/// Enough points for every wiggle that the centers allow, as far as a page can show them.
fn steps(scene: &Scene, x: &Axis) -> Vec<f64> {
    x.steps((4 * scene.model.report().centers).clamp(300, 1500))
}

fn panel(scene: &Scene, title: &str, x: &Axis, y: Axis, mut layers: Vec<Layer>) -> Panel {
    let foot = y.range[0] + 0.02 * (y.range[1] - y.range[0]);
    layers.extend(scene.centers(|center| (center[0], foot)));
    Panel { title: title.into(), x: x.clone(), y, layers }
}

pub fn fit(scene: &Scene, x: &Axis, targets: &[usize]) -> Result<Vec<Panel>> {
    let (model, along) = (scene.model, steps(scene, x));
    if let Some(classes) = model.classes() {
        return Ok(vec![probabilities(scene, x, &along, classes)?]);
    }
    let (fitted, weights, functions) = (
        model.predict(&along)?,
        model.components()[0].weights(),
        scene.functions((&along).into())?,
    );
    let band = band(model, &along)?;
    let mut panels = Vec::new();
    for &j in targets {
        let target = &model.report().targets[j];
        let (curve, actual) = (fitted.column(j), scene.target(j));
        let [lower, upper] = band
            .as_ref()
            .map_or_else(Default::default, |band| band.each_ref().map(|end| end.column(j)));
        let values = [&*curve, &actual, &upper, &lower].concat();

        let weighted = Vec::from_iter(functions.iter().map(|(center, values)| {
            let mut values = values.clone();
            vector::scale(&mut values, weights[(*center, j)]);
            values
        }));
        let part = |values: &Vec<f64>| {
            Mark::Line(zip(&along, values), 0.9)
                .color(Color::series(1).opacity(0.8))
                .label(scene.caption("weighted functions"))
        };
        let (mut layers, parts) = (Vec::from_iter(weighted.iter().map(part)), weighted.concat());
        let mut y = Axis::covering(target, values.iter().chain(&parts).copied(), 0.06);
        let (alone, mut apart) = (Axis::covering(target, values, 0.06), None);
        if y.range[1] - y.range[0] > STRETCH * (alone.range[1] - alone.range[0]) {
            let own = Axis::covering(format!("part of {target}"), parts, 0.06);
            apart = Some(panel(
                scene,
                "The functions that add up to it, with the tail",
                x,
                own,
                std::mem::take(&mut layers),
            ));
            y = alone;
        }
        if band.is_some() {
            let outline =
                zip(&along, &upper).into_iter().chain(zip(&along, &lower).into_iter().rev());
            layers.insert(
                0,
                Mark::Areas(vec![outline.collect()])
                    .color(Color::series(0).opacity(0.18))
                    .label("95% band"),
            );
        }
        let data = zip(&scene.feature(0), &actual);
        for (number, (label, places)) in scene.groups().into_iter().enumerate() {
            let dots = Mark::Dots(
                places.iter().map(|&place| data[place]).filter(|dot| !dot.1.is_nan()).collect(),
                scene.radius(),
                number,
            );
            layers.push(
                dots.color([Color::GRAY.opacity(0.6), Color::series(4)][number]).label(label),
            );
        }
        layers.push(
            Mark::Line(zip(&along, &curve), if along.len() > 1000 { 1.2 } else { 2.4 })
                .color(Color::series(0))
                .label("fit"),
        );
        panels.push(panel(scene, if apart.is_some() { "The fit" } else { "" }, x, y, layers));
        panels.extend(apart);
    }
    Ok(panels)
}

/// The bounds of 95% of new observations at these places, if the model has error bars.
fn band(model: &Network, along: &[f64]) -> Result<Option<[Matrix; 2]>> {
    if model.check_interval(BAND).is_ok() {
        return Ok(Some(model.interval(along, BAND)?));
    }
    let Some(std) = model.has_uncertainty().then(|| model.std(along)).transpose()? else {
        return Ok(None);
    };
    let fitted = model.predict(along)?;
    let end = |factor: f64| {
        Matrix::from_fn(std.rows(), std.columns(), |i, j| fitted[(i, j)] + factor * std[(i, j)])
    };
    Ok(Some([-NORMAL_BAND, NORMAL_BAND].map(end)))
}

/// A curve for each class, and above them a row of dots for each.
fn probabilities(scene: &Scene, x: &Axis, along: &[f64], classes: &[String]) -> Result<Panel> {
    let (chances, feature, mut layers) =
        (scene.model.probabilities(along)?, scene.feature(0), Vec::new());
    for (number, class) in classes.iter().enumerate() {
        let height = 1.03 + 0.12 * (number as f64 + 0.5) / classes.len() as f64;
        let dots = scene.of_class(class, &zip(&feature, &vec![height; feature.len()]));
        layers.push(
            Mark::Line(zip(along, &chances.column(number)), 2.0)
                .color(Color::series(number))
                .label(class),
        );
        layers.push(
            Mark::Dots(dots, scene.radius(), number).color(Color::series(number).opacity(0.7)),
        );
    }
    Ok(panel(
        scene,
        &scene.dots_title(),
        x,
        Axis::covering("probability", [-0.06, 1.17], 0.0),
        layers,
    ))
}

pub fn basis(scene: &Scene, x: &Axis) -> Result<Panel> {
    let along = steps(scene, x);
    let functions = scene.functions((&along).into())?;
    let y =
        Axis::covering("activation", functions.iter().flat_map(|(_, values)| values.clone()), 0.06);
    let line = |(center, values): &(usize, Vec<f64>)| {
        Mark::Line(zip(&along, values), 1.5)
            .color(Color::series(center % 7))
            .label(scene.caption("basis functions"))
    };
    Ok(panel(scene, "", x, y, functions.iter().map(line).collect()))
}
