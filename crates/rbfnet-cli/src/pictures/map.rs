//! A model of two features, or slices of one of three.

use anyhow::Result;
use rbfnet::Matrix;
use rbfnet::internal::text::short;
use rbfnet::internal::{MOST_ELONGATED, vector};
use rbfnet_plot::{Axis, Color, Layer, Mark, Panel, Point, Surface};

use super::scene::{Scene, zip};

const LEVELS: f64 = 14.0;
/// Over fewer decades than this, a log scale is much like an even one.
const LEAST_DECADES: f64 = 0.5;
/// A slice shows the rows within this share of the range across it.
const SLICE: f64 = 0.03;
const FADED: Color = Color::PALE.opacity(0.8);

/// Two of a model's features as the axes of a picture. A coordinate that runs north is the upward one.
pub struct Map<'a> {
    scene: &'a Scene<'a>,
    x: Axis,
    y: Axis,
    /// The features along `x` and `y`.
    places: [usize; 2],
    /// Any third feature, and its value in this slice.
    cut: Option<(usize, f64)>,
}

impl<'a> Map<'a> {
    /// That of two features, or the three slices through the middle of three.
    pub fn all(scene: &'a Scene) -> Vec<Self> {
        let ground = scene.model.ground();
        let [east, north] = ground.as_ref().map_or([0, 1], |it| [it.east, it.north]);
        let units = ground.map(|it| it.axes()).unwrap_or_default();
        let map = |places: [usize; 2], cut: Option<usize>| {
            let [mut x, mut y] = places.map(|place| scene.axes[place].clone());
            let unit = |place: usize| units.iter().find(|it| it.0 == place).map(|it| it.1.abs());
            let length = |axis: &Axis, place| Some(unit(place)? * (axis.range[1] - axis.range[0]));
            let lengths = length(&x, places[0]).zip(length(&y, places[1]));
            if lengths.is_some_and(|(x, y)| x.max(y) < MOST_ELONGATED * x.min(y)) {
                [x.unit, y.unit] = places.map(unit);
            }
            let middle =
                |place: usize| scene.axes[place].range[0].midpoint(scene.axes[place].range[1]);
            Self { scene, x, y, places, cut: cut.map(|place| (place, middle(place))) }
        };
        match (0..scene.axes.len()).find(|place| ![east, north].contains(place)) {
            None => vec![map([east, north], None)],
            Some(up) => vec![
                map([east, north], Some(up)),
                map([east, up], Some(north)),
                map([north, up], Some(east)),
            ],
        }
    }

    /// Those of a [`Surface`], with the features in the model's order.
    fn points(&self) -> Matrix {
        let points = Surface::points(&self.x, &self.y);
        Matrix::from_fn(points.len(), self.scene.axes.len(), |i, feature| match self.cut {
            Some((place, value)) if place == feature => value,
            _ => points[i][usize::from(feature == self.places[1])],
        })
    }

    fn surface(&self, values: Vec<f64>) -> Surface<'_> {
        Surface { x: &self.x, y: &self.y, values }
    }

    /// A row that lies away from the slice is at NaN, which is not drawn.
    fn data(&self) -> Vec<Point> {
        let mut data =
            zip(&self.scene.feature(self.places[0]), &self.scene.feature(self.places[1]));
        if let Some((place, value)) = self.cut {
            let [low, high] = self.scene.axes[place].range;
            let each = data.iter_mut().zip(self.scene.feature(place));
            each.filter(|(_, own)| (own - value).abs() > SLICE * (high - low))
                .for_each(|(it, _)| it.0 = f64::NAN);
        }
        data
    }

    /// The `ground`, faded where it is far from the training rows, then the centers, and on top the `data`.
    fn panel(&self, title: &str, mut ground: Vec<Layer>, data: Vec<Layer>) -> Result<Panel> {
        let model = self.scene.model;
        let are_far = model.mask().hides(&self.points())?;
        if are_far.contains(&true) {
            let far = self.surface(are_far.into_iter().map(f64::from).collect());
            ground.push(far.above(0.5).color(FADED).label("far from the data"));
        }
        // With a center on most rows, the rows themselves show them.
        if self.cut.is_none()
            && (data.is_empty() || 2 * model.report().centers <= model.report().rows)
        {
            ground.extend(
                self.scene.centers(|center| (center[self.places[0]], center[self.places[1]])),
            );
        }
        let cut = self.cut.map(|(place, value)| {
            format!(
                "at {} = {}",
                model.report().features[place],
                self.scene.axes[place].spell(value)
            )
        });
        Ok(Panel {
            title: format!("{title} {}", cut.unwrap_or_default()).trim().into(),
            x: self.x.clone(),
            y: self.y.clone(),
            layers: [ground, data].concat(),
        })
    }
}

/// The panels of all `maps`, for each of the `shown` targets or for the classes.
pub fn fit(maps: &[Map], shown: &[usize]) -> Result<Vec<Panel>> {
    let (scene, model) = (maps[0].scene, maps[0].scene.model);
    if let Some(classes) = model.classes() {
        return maps.iter().map(|map| regions(map, classes)).collect();
    }
    let fitted =
        maps.iter().map(|map| model.predict(&map.points())).collect::<Result<Vec<_>, _>>()?;
    let (targets, mut panels) = (&model.report().targets, Vec::new());
    for &j in shown {
        let (actual, title) = (scene.target(j), if targets.len() > 1 { &targets[j] } else { "" });
        // Far from the data a surface may run wild, which would leave the data a single color.
        let values = if actual.is_empty() {
            fitted.iter().flat_map(|it| it.column(j)).collect()
        } else {
            actual.clone()
        };
        let levels = levels(values, model.links()[j].log_factor.is_some());
        for (map, fitted) in maps.iter().zip(&fitted) {
            let bands = contours(&map.surface(fitted.column(j)), &levels);
            panels.push(map.panel(title, bands, dots(scene, &map.data(), &actual, &levels))?);
        }
    }
    Ok(panels)
}

/// Round numbers among the `values`, each with its text. They are about evenly spaced, or else their logarithms are.
fn levels(values: Vec<f64>, is_log: bool) -> Vec<(f64, String)> {
    const DIGITS: [&[f64]; 5] = [
        &[1.0, 1.2, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 8.0],
        &[1.0, 1.5, 2.0, 3.0, 5.0, 7.0],
        &[1.0, 2.0, 5.0],
        &[1.0, 3.0],
        &[1.0],
    ];
    let axis = Axis::covering("", values.into_iter().filter(|&it| it > 0.0 || !is_log), 0.0);
    let [low, high] = axis.range;
    let decades = (high / low).log10();
    if !(is_log && decades > LEAST_DECADES && decades.is_finite()) {
        return axis.round_numbers(LEVELS);
    }
    let digits =
        DIGITS.into_iter().find(|it| it.len() as f64 * decades <= LEVELS).unwrap_or(DIGITS[4]);
    let powers = (low.log10().floor() as i32..=high.log10() as i32)
        .step_by((decades / LEVELS).ceil() as usize);
    let all = powers.flat_map(|power| digits.iter().map(move |digit| digit * 10_f64.powi(power)));
    all.filter(|level| (low..high).contains(level)).map(|level| (level, short(level))).collect()
}

fn regions(map: &Map, classes: &[String]) -> Result<Panel> {
    let (scene, model, points, data) = (map.scene, map.scene.model, map.points(), map.data());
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
    map.panel(&scene.dots_title(), regions, dots)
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
