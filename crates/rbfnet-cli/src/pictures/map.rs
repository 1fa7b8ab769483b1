//! A model of two features.

use anyhow::Result;
use rbfnet::internal::vector;
use rbfnet_plot::{Axis, Color, Layer, Mark, Panel, Surface};

use super::TARGETS;
use super::scene::{Scene, zip};

const LEVELS: f64 = 14.0;

fn panel(scene: &Scene, title: &str, x: &Axis, y: &Axis, mut layers: Vec<Layer>) -> Panel {
    layers.extend(scene.centers(|center| (center[0], center[1])));
    Panel { title: title.into(), x: x.clone(), y: y.clone(), layers }
}

pub fn fit(scene: &Scene, x: &Axis, y: &Axis) -> Result<Vec<Panel>> {
    let (model, points) = (scene.model, Surface::points(x, y));
    let data = zip(&scene.feature(0), &scene.feature(1));
    let Some(classes) = model.classes() else {
        let (fitted, targets) = (model.predict(&points)?, &model.report().targets);
        let of_target = |(j, target): (usize, &String)| {
            let layers = contours(
                &Surface { x, y, values: fitted.column(j) },
                &data,
                &scene.target(j),
                scene.radius(),
            );
            panel(scene, if targets.len() > 1 { target } else { "" }, x, y, layers)
        };
        return Ok(targets.iter().enumerate().take(TARGETS).map(of_target).collect());
    };

    let (chances, mut regions, mut dots) = (model.probabilities(&points)?, Vec::new(), Vec::new());
    for (number, class) in classes.iter().enumerate() {
        // The logarithms are linear in the scores, so the border is found smoothly between the points.
        let lead = |row: &[f64]| {
            let rival = vector::max_abs(&row[..number]).max(vector::max_abs(&row[number + 1..]));
            row[number].max(f64::MIN_POSITIVE).ln() - rival.max(f64::MIN_POSITIVE).ln()
        };
        let surface = Surface { x, y, values: chances.iter_rows().map(lead).collect() };
        let color = Color::series(number);
        regions.push(surface.above(0.0).color(color.toward(Color::WHITE, 0.75)));
        regions.extend(
            surface.outlines(0.0).into_iter().map(|line| Mark::Line(line, 0.8).color(Color::GRAY)),
        );
        dots.push(
            Mark::Dots(scene.of_class(class, &data), scene.radius(), number)
                .color(color)
                .label(class),
        );
    }
    Ok(vec![panel(scene, "", x, y, [regions, dots].concat())])
}

/// Filled bands, and the `data` as dots in the color of their `actual` band.
fn contours(surface: &Surface, data: &[(f64, f64)], actual: &[f64], radius: f64) -> Vec<Layer> {
    // Far from the data a surface may run wild, which would leave the data a single color.
    let range = Axis::covering(
        "",
        if actual.is_empty() { &surface.values } else { actual }.iter().copied(),
        0.0,
    );
    let levels = range.round_numbers(LEVELS);
    let color = |band: usize| Color::ramp(band as f64 / levels.len().max(1) as f64);
    let mut layers = vec![Mark::rectangle(surface.x.range, surface.y.range).color(color(0))];
    layers.extend(
        levels.iter().zip(1..).map(|(&(level, _), band)| surface.above(level).color(color(band))),
    );
    for band in (0..=levels.len()).rev() {
        let label = match (band.checked_sub(1).map(|below| &levels[below].1), levels.get(band)) {
            (Some(from), Some((_, to))) => format!("{from} to {to}"),
            (Some(from), None) => format!("over {from}"),
            (None, to) => to.map_or(String::new(), |(_, to)| format!("under {to}")),
        };
        layers.push(Mark::Areas(Vec::new()).color(color(band)).label(label));
    }
    if !data.is_empty() {
        layers.push(
            Mark::Dots(data.into(), 1.3 * radius, 0)
                .color(Color::WHITE.toward(Color::GRAY, 0.3))
                .label("data, by value"),
        );
    }
    for band in 0..=levels.len() {
        let within = data
            .iter()
            .zip(actual)
            .filter(|&(_, &value)| levels.partition_point(|level| level.0 <= value) == band);
        layers.push(
            Mark::Dots(within.map(|(&point, _)| point).collect(), radius, 0).color(color(band)),
        );
    }
    layers
}

/// Two contours of each function, at shares of the way from its farthest value to that at its center.
pub fn basis(scene: &Scene, x: &Axis, y: &Axis) -> Result<Panel> {
    let mut layers = Vec::new();
    let data = zip(&scene.feature(0), &scene.feature(1));
    if !data.is_empty() {
        layers.push(
            Mark::Dots(data, scene.radius(), 0).color(Color::GRAY.opacity(0.4)).label("data"),
        );
    }
    for (center, values) in scene.functions((&Surface::points(x, y)).into())? {
        let peak = scene
            .model
            .activations(scene.model.centers().view().row_range(center..center + 1))?[(0, center)];
        let depth = Vec::from_iter(values.iter().map(|value| -(value - peak).abs()));
        let (deepest, surface) = (vector::max_abs(&depth), Surface { x, y, values: depth });
        for (share, width) in [(0.9, 1.8), (0.5, 0.8)] {
            let line = |line| {
                Mark::Line(line, width)
                    .color(Color::series(center % 7))
                    .label(scene.caption(&format!("at {}% of the peak", 100.0 * share)))
            };
            layers.extend(surface.outlines((share - 1.0) * deepest).into_iter().map(line));
        }
    }
    Ok(panel(scene, "", x, y, layers))
}
