//! A model of two features.

use anyhow::Result;
use rbfnet::internal::vector;
use rbfnet_plot::{Axis, Color, Layer, Mark, Panel, Point, Surface};

use super::scene::{Scene, zip};

const LEVELS: f64 = 14.0;
const FADED: Color = Color::PALE.opacity(0.8);

/// A model's two features as the axes of a picture. A coordinate that runs north is the upward one.
pub struct Map<'a> {
    scene: &'a Scene<'a>,
    x: Axis,
    y: Axis,
    /// The features along `x` and `y`.
    places: [usize; 2],
}

impl<'a> Map<'a> {
    pub fn new(scene: &'a Scene) -> Self {
        let coordinates = scene.model.ground();
        let places = coordinates.as_ref().map_or([0, 1], |it| [it.east, it.north]);
        let [mut x, mut y] = places.map(|place| scene.axes[place].clone());
        x.unit = coordinates.map(|it| it.east_unit);
        y.unit = x.unit.and(Some(1.0));
        Self { scene, x, y, places }
    }

    /// Those of a [`Surface`], with the features in the model's order.
    fn points(&self) -> Vec<[f64; 2]> {
        Surface::points(&self.x, &self.y)
            .into_iter()
            .map(|point| self.places.map(|place| point[place]))
            .collect()
    }

    fn surface(&self, values: Vec<f64>) -> Surface<'_> {
        Surface { x: &self.x, y: &self.y, values }
    }

    fn data(&self) -> Vec<Point> {
        zip(&self.scene.feature(self.places[0]), &self.scene.feature(self.places[1]))
    }

    /// The `ground`, faded where it is far from the training rows, then the centers, and on top the `data`.
    fn panel(&self, title: &str, mut ground: Vec<Layer>, data: Vec<Layer>) -> Result<Panel> {
        let model = self.scene.model;
        let are_far = model.are_far(&self.points())?;
        if are_far.contains(&true) {
            let far = self.surface(are_far.into_iter().map(f64::from).collect());
            ground.push(far.above(0.5).color(FADED).label("far from the data"));
        }
        // With a center on most rows, the rows themselves show them.
        if data.is_empty() || 2 * model.report().centers <= model.report().rows {
            ground.extend(
                self.scene.centers(|center| (center[self.places[0]], center[self.places[1]])),
            );
        }
        Ok(Panel {
            title: title.into(),
            x: self.x.clone(),
            y: self.y.clone(),
            layers: [ground, data].concat(),
        })
    }
}

pub fn fit(map: &Map, shown: &[usize]) -> Result<Vec<Panel>> {
    let scene = map.scene;
    let (model, points, data) = (scene.model, map.points(), map.data());
    let Some(classes) = model.classes() else {
        let (fitted, targets) = (model.predict(&points)?, &model.report().targets);
        let of_target = |&j: &usize| {
            let (surface, actual) = (map.surface(fitted.column(j)), scene.target(j));
            // Far from the data a surface may run wild, which would leave the data a single color.
            let values = if actual.is_empty() { &surface.values } else { &actual };
            let levels = Axis::covering("", values.iter().copied(), 0.0).round_numbers(LEVELS);
            let title = if targets.len() > 1 { &targets[j] } else { "" };
            map.panel(title, contours(&surface, &levels), dots(scene, &data, &actual, &levels))
        };
        return shown.iter().map(of_target).collect();
    };

    let (chances, mut regions, mut dots) = (model.probabilities(&points)?, Vec::new(), Vec::new());
    for (number, class) in classes.iter().enumerate() {
        // The logarithms are linear in the scores, so the border is found smoothly between the points.
        let lead = |row: &[f64]| {
            let rival = vector::max_abs(&row[..number]).max(vector::max_abs(&row[number + 1..]));
            row[number].max(f64::MIN_POSITIVE).ln() - rival.max(f64::MIN_POSITIVE).ln()
        };
        let surface = map.surface(chances.iter_rows().map(lead).collect());
        let color = Color::series(number);
        regions.push(surface.above(0.0).color(color.toward(Color::WHITE, 0.75)));
        if data.is_empty() {
            regions
                .push(Mark::Areas(Vec::new()).color(color.toward(Color::WHITE, 0.75)).label(class));
        }
        regions.extend(
            surface.outlines(0.0).into_iter().map(|line| Mark::Line(line, 0.8).color(Color::GRAY)),
        );
        dots.push(
            Mark::Dots(scene.of_class(class, &data), scene.radius(), number)
                .color(color)
                .label(class),
        );
    }
    dots.retain(|_| !data.is_empty());
    Ok(vec![map.panel(&scene.dots_title(), regions, dots)?])
}

fn band_color(band: usize, levels: &[(f64, String)]) -> Color {
    Color::ramp(band as f64 / levels.len().max(1) as f64)
}

/// Filled bands between the `levels`.
fn contours(surface: &Surface, levels: &[(f64, String)]) -> Vec<Layer> {
    let color = |band: usize| band_color(band, levels);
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
    layers
}

/// The `data` in the color of their `actual` band, each with a rim.
fn dots(scene: &Scene, data: &[Point], actual: &[f64], levels: &[(f64, String)]) -> Vec<Layer> {
    let mut layers = Vec::new();
    for (shape, (label, places)) in scene.groups().into_iter().enumerate() {
        let rims = Mark::Dots(
            places.iter().map(|&place| data[place]).collect(),
            1.3 * scene.radius(),
            shape,
        );
        layers.push(rims.color(Color::WHITE.toward(Color::GRAY, 0.3)).label(label));
        for band in 0..=levels.len() {
            let is_within = |&&place: &&usize| {
                !actual[place].is_nan()
                    && levels.partition_point(|level| level.0 <= actual[place]) == band
            };
            let within = places.iter().filter(is_within).map(|&place| data[place]).collect();
            layers.push(Mark::Dots(within, scene.radius(), shape).color(band_color(band, levels)));
        }
    }
    layers
}

/// Two contours of each function, at shares of the way from its farthest value to that at its center.
pub fn basis(map: &Map) -> Result<Panel> {
    let scene = map.scene;
    let mut layers = Vec::new();
    if let Some(rows) = scene.rows {
        layers.push(
            Mark::Dots(map.data(), scene.radius(), 0)
                .color(Color::GRAY.opacity(0.4))
                .label(&rows.label),
        );
    }
    for (center, values) in scene.functions((&map.points()).into())? {
        let peak = scene
            .model
            .activations(scene.model.centers()?.view().row_range(center..center + 1))?[(0, center)];
        let depth = Vec::from_iter(values.iter().map(|value| -(value - peak).abs()));
        let (deepest, surface) = (vector::max_abs(&depth), map.surface(depth));
        for (share, width) in [(0.9, 1.8), (0.5, 0.8)] {
            let line = |line| {
                Mark::Line(line, width)
                    .color(Color::series(center % 7))
                    .label(scene.caption(&format!("at {}% of the peak", 100.0 * share)))
            };
            layers.extend(surface.outlines((share - 1.0) * deepest).into_iter().map(line));
        }
    }
    map.panel("", layers, Vec::new())
}
