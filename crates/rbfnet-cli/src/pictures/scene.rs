//! What every picture of a model draws on.

use anyhow::Result;
use rbfnet::centers::Random;
use rbfnet::internal::Values;
use rbfnet::{Batches, Column, Matrix, MatrixView, Network};
use rbfnet_plot::{Axis, Color, Layer, Mark, Point, Ticks};

use crate::input::Rows;

/// Of more rows or basis functions than this, some are drawn.
pub const DOTS: usize = 4000;
const FUNCTIONS: usize = 60;
/// More centers than this are drawn as specks.
const CROSSES: usize = 120;

/// A sample of the rows that were fitted, and below it one of any rows that were set aside.
pub struct Shown {
    pub all: Rows,
    /// How many of them were fitted.
    pub fitted: usize,
    /// What a legend calls those.
    pub label: String,
}

impl Shown {
    pub fn new(fitted: &dyn Batches, aside: Option<&dyn Batches>, label: &str) -> Result<Self> {
        let mut all = Rows::sample(fitted)?;
        let fitted = all.weights.len();
        if let Some(aside) = aside {
            all.append(Rows::sample(aside)?)?;
        }
        Ok(Self { all, fitted, label: label.into() })
    }
}

pub struct Scene<'a> {
    pub model: &'a Network,
    pub rows: Option<&'a Shown>,
    /// The rows that get a dot.
    pub shown: Vec<usize>,
    /// One for each feature, unless some are text.
    pub axes: Vec<Axis>,
}

impl<'a> Scene<'a> {
    pub fn new(model: &'a Network, rows: Option<&'a Shown>) -> Self {
        let count = rows.map_or(0, |rows| rows.all.weights.len());
        let shown = Random::new(0).subset(count, DOTS);
        let mut scene = Self { model, rows, shown, axes: Vec::new() };
        let features = &model.report().features;
        if features.iter().all(|name| model.categories(name).is_none()) {
            let margin = if features.len() == 1 { 0.01 } else { 0.04 };
            let axis = |(j, range): (usize, [f64; 2])| {
                feature_axis(model, &features[j], scene.feature(j).into_iter().chain(range), margin)
            };
            scene.axes = model.ranges().into_iter().enumerate().map(axis).collect();
        }
        scene
    }

    /// A numeric feature of the rows shown.
    pub fn feature(&self, feature: usize) -> Vec<f64> {
        self.rows.map_or(Vec::new(), |rows| self.numbers(&rows.all.features[feature]))
    }

    /// A numeric target of the rows shown.
    pub fn target(&self, target: usize) -> Vec<f64> {
        self.rows.map_or(Vec::new(), |rows| self.numbers(&rows.all.targets[target]))
    }

    fn numbers(&self, column: &Column) -> Vec<f64> {
        let Values::Numbers(numbers) = column.values() else { return Vec::new() };
        self.shown.iter().map(|&row| numbers[row]).collect()
    }

    /// Those of `points`, one for each row shown, whose row has this class.
    pub fn of_class(&self, class: &str, points: &[Point]) -> Vec<Point> {
        let Some((levels, codes)) = self.rows.map(|rows| rows.all.targets[0].categories()) else {
            return Vec::new();
        };
        points
            .iter()
            .zip(&self.shown)
            .filter(|&(_, &row)| levels[codes[row]] == class)
            .map(|(&point, _)| point)
            .collect()
    }

    /// The fitted rows, and any that were set aside: each as its name in a legend, and its places among
    /// the rows shown.
    pub fn groups(&self) -> Vec<(&str, Vec<usize>)> {
        let Some(rows) = self.rows else { return Vec::new() };
        let (fitted, aside) =
            (0..self.shown.len()).partition(|&place| self.shown[place] < rows.fitted);
        let groups: [(&str, Vec<usize>); 2] = [(&rows.label, fitted), ("rows set aside", aside)];
        groups.into_iter().filter(|(_, places)| !places.is_empty()).collect()
    }

    /// For a panel whose legend tells the dots' classes, and not their rows.
    pub fn dots_title(&self) -> String {
        let names = Vec::from_iter(self.groups().into_iter().map(|(name, _)| name));
        if names.is_empty() { String::new() } else { format!("Dots: {}", names.join(" and ")) }
    }

    pub fn radius(&self) -> f64 {
        radius(self.shown.len())
    }

    /// Whether there are basis functions to draw. The one center of a trend alone has no weight.
    fn has_functions(&self) -> bool {
        self.model.is_plain() && self.model.report().scale != "trend-alone"
    }

    /// Marks the centers, which `place` puts on the axes. Only a plain network has them in the data's units.
    pub fn centers(&self, place: impl Fn(&[f64]) -> Point) -> Option<Layer> {
        let all = self.model.centers().ok().filter(|_| self.has_functions())?;
        let points = Vec::from_iter(
            Random::new(0)
                .subset(all.rows(), DOTS)
                .into_iter()
                .map(|center| place(all.row(center))),
        );
        let mark = if points.len() <= CROSSES {
            Mark::Crosses(points)
        } else {
            Mark::Dots(points, 0.8, 0)
        };
        Some(mark.color(Color::BLACK).label("centers"))
    }

    /// The centers whose functions are drawn, and each one's values at `points`.
    pub fn functions(&self, points: MatrixView) -> Result<Vec<(usize, Vec<f64>)>> {
        const ROWS_AT_A_TIME: usize = 512;
        if !self.has_functions() {
            return Ok(Vec::new());
        }
        let chosen = Random::new(0).subset(self.model.report().centers, FUNCTIONS);
        let mut values = Matrix::default();
        for start in (0..points.rows()).step_by(ROWS_AT_A_TIME) {
            let all = self
                .model
                .activations(points.row_range(start..points.rows().min(start + ROWS_AT_A_TIME)))?;
            values = values
                .stacked(&Matrix::from_fn(all.rows(), chosen.len(), |i, j| all[(i, chosen[j])]));
        }
        Ok(chosen.into_iter().enumerate().map(|(j, center)| (center, values.column(j))).collect())
    }

    /// What to call the [`functions`](Self::functions).
    pub fn caption(&self, name: &str) -> String {
        if self.model.report().centers > FUNCTIONS {
            format!("{FUNCTIONS} {name}")
        } else {
            name.into()
        }
    }
}

/// That of each of this many `dots`, in pixels.
pub fn radius(dots: usize) -> f64 {
    (12.0 * (dots as f64).powf(-0.28)).min(3.5)
}

/// Over some `values` of the numeric feature of this `name`.
pub fn feature_axis(
    model: &Network,
    name: &str,
    values: impl IntoIterator<Item = f64>,
    margin: f64,
) -> Axis {
    let mut features = model.report().features.iter().zip(model.notations());
    let are_dates = features.any(|(feature, notation)| feature == name && notation.dates);
    Axis::covering(name, values, margin).with(if are_dates { Ticks::Dates } else { Ticks::Numbers })
}

pub fn zip(x: &[f64], y: &[f64]) -> Vec<Point> {
    x.iter().copied().zip(y.iter().copied()).collect()
}
