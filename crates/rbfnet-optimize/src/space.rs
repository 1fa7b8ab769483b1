//! A box of variables, and points in it.
//!
//! Inside this crate a point has a *place* from 0 to 1 for each variable. A variable with `L` levels, which are its
//! steps or its categories, has level `k` at the place `(k + 1/2) / L`.

use std::ops::RangeInclusive;

use rbfnet_core::{Column, Error, Matrix, Result};
use rbfnet_model::Network;

/// Rounding may move a place by this much, and the end of a range by this share of a step.
const SLACK: f64 = 1e-9;

/// A box: the values that each of some named variables may take.
///
/// ```
/// use rbfnet_optimize::Space;
///
/// let space = Space::default()
///     .range("speed", 1500.0..=3000.0)
///     .steps("blades", 3.0..=7.0, 1.0)
///     .categories("alloy", ["bronze", "steel"]);
/// let design = space.sample(20, 0)?;
/// assert!(design.values().column(1).iter().all(|blades| blades.fract() == 0.0));
/// # Ok::<(), rbfnet_core::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
#[must_use]
pub struct Space {
    pub(crate) variables: Vec<Variable>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Variable {
    pub name: String,
    pub values: Values,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Values {
    Numbers { low: f64, high: f64, step: Option<f64> },
    Categories(Vec<String>),
}

/// Some points of a [`Space`].
#[derive(Debug, Clone, PartialEq)]
pub struct Points {
    space: Space,
    values: Matrix,
}

impl Space {
    /// The box of a `model`'s training rows.
    ///
    /// A feature that held only whole numbers keeps to those, as a count must. If all numeric features did, the
    /// numbers are taken for the nodes of a grid or the levels of a plan, and none keeps to them.
    pub fn of(model: &Network) -> Self {
        let (ranges, whole) = (model.ranges(), model.whole_columns());
        let has_counts = whole.len() < ranges.len();
        let (mut space, mut column) = (Self::default(), 0);
        for name in &model.report().features {
            let [low, high] = ranges[column];
            let step = (has_counts && whole.contains(&column)).then_some(1.0);
            let categories = model.categories(name);
            let values = match categories {
                Some(categories) => Values::Categories(categories.into()),
                None => Values::Numbers { low, high, step },
            };
            space.variables.push(Variable { name: name.clone(), values });
            column += categories.map_or(1, <[String]>::len);
        }
        space
    }

    /// Adds a variable that takes any number in a `range`, or replaces the one of that name. Equal ends fix it.
    pub fn range(self, name: &str, range: RangeInclusive<f64>) -> Self {
        self.with(name, Values::Numbers { low: *range.start(), high: *range.end(), step: None })
    }

    /// The same for one that goes through a `range` by a `step`, which for whole numbers is 1.
    pub fn steps(self, name: &str, range: RangeInclusive<f64>, step: f64) -> Self {
        let (low, high) = range.into_inner();
        self.with(name, Values::Numbers { low, high, step: Some(step) })
    }

    /// The same for one that is any of some `categories`.
    pub fn categories(self, name: &str, categories: impl IntoIterator<Item: ToString>) -> Self {
        self.with(
            name,
            Values::Categories(categories.into_iter().map(|it| it.to_string()).collect()),
        )
    }

    /// The names of the variables, in their order.
    pub fn names(&self) -> Vec<&str> {
        self.variables.iter().map(|variable| &*variable.name).collect()
    }

    /// The step of a variable that has one.
    pub fn step_of(&self, name: &str) -> Option<f64> {
        match self.variables.iter().find(|variable| variable.name == name)?.values {
            Values::Numbers { step, .. } => step,
            Values::Categories(_) => None,
        }
    }

    pub(crate) fn with(mut self, name: &str, values: Values) -> Self {
        match self.variables.iter_mut().find(|variable| variable.name == name) {
            Some(variable) => variable.values = values,
            None => self.variables.push(Variable { name: name.into(), values }),
        }
        self
    }

    pub(crate) fn len(&self) -> usize {
        self.variables.len()
    }

    /// Fails unless the box holds a point.
    pub(crate) fn check(&self) -> Result<()> {
        if self.variables.is_empty() {
            return Err(Error::invalid("box", "it has no variables"));
        }
        let fault = self.variables.iter().find_map(|it| Some((&it.name, it.values.fault()?)));
        fault
            .map_or(Ok(()), |(name, fault)| Err(Error::invalid("box", format!("{name:?} {fault}"))))
    }

    /// How many different points it holds.
    pub(crate) fn size(&self) -> f64 {
        self.variables.iter().map(|it| it.levels().unwrap_or(f64::INFINITY)).product()
    }

    /// The nearest point of the box.
    pub(crate) fn snapped(&self, point: &[f64]) -> Vec<f64> {
        self.variables.iter().zip(point).map(|(variable, &place)| variable.snap(place)).collect()
    }

    pub(crate) fn contains(&self, point: &[f64]) -> bool {
        self.square_distance(point, &self.snapped(point)) < SLACK * SLACK
    }

    /// Each variable adds at most 1, which is what another category adds.
    pub(crate) fn square_distance(&self, first: &[f64], second: &[f64]) -> f64 {
        let each = self.variables.iter().zip(first.iter().zip(second));
        each.map(|(variable, (a, b))| match variable.is_category() {
            true => f64::from(a != b),
            false => (a - b).powi(2).min(1.0),
        })
        .sum()
    }

    /// That to the nearest of some `others`, or infinity if there are none.
    pub(crate) fn square_distance_to(&self, point: &[f64], others: &[Vec<f64>]) -> f64 {
        others.iter().map(|other| self.square_distance(point, other)).fold(f64::INFINITY, f64::min)
    }

    /// The places here of a `point` of an `other` box of the same variables.
    pub(crate) fn translated(&self, point: &[f64], other: &Self) -> Vec<f64> {
        let place = |((own, other), &place): ((&Variable, &Variable), &f64)| {
            own.place(match (&own.values, &other.values) {
                (Values::Categories(own), Values::Categories(all)) => {
                    let category = &all[other.rounded_value(place) as usize];
                    own.iter().position(|it| it == category).map_or(-1.0, |it| it as f64)
                }
                _ => other.value(place),
            })
        };
        self.variables.iter().zip(&other.variables).zip(point).map(place).collect()
    }

    /// The points at these `places`, in the variables' own units.
    pub(crate) fn points(&self, places: &[Vec<f64>]) -> Points {
        let value = |i: usize, j: usize| self.variables[j].rounded_value(places[i][j]);
        Points { space: self.clone(), values: Matrix::from_fn(places.len(), self.len(), value) }
    }
}

impl Values {
    fn fault(&self) -> Option<String> {
        match *self {
            Self::Numbers { low, high, .. } if !(high - low).is_finite() => {
                Some(format!("needs finite ends, not {low} and {high}"))
            }
            Self::Numbers { low, high, .. } if low > high => {
                Some(format!("is empty, since its low end, {low}, is above its high end, {high}"))
            }
            Self::Numbers { low, high, step: Some(step) }
                if !(step > 0.0
                    && step.is_finite()
                    && (high - low) / step < 1.0 / f64::EPSILON) =>
            {
                Some(format!("needs a positive step that its numbers can hold, not {step}"))
            }
            Self::Numbers { .. } => None,
            Self::Categories(ref all) if all.is_empty() => Some("has no categories".into()),
            Self::Categories(ref all) => {
                let mut seen = std::collections::HashSet::new();
                all.iter().find(|&it| !seen.insert(it)).map(|it| format!("has {it:?} twice"))
            }
        }
    }
}

impl Variable {
    pub fn is_category(&self) -> bool {
        matches!(self.values, Values::Categories(_))
    }

    /// How many values it takes, unless it is continuous.
    pub fn levels(&self) -> Option<f64> {
        match self.values {
            Values::Numbers { low, high, .. } if low == high => Some(1.0),
            Values::Numbers { low, high, step } => {
                Some(((high - low) / step? + SLACK).floor() + 1.0)
            }
            Values::Categories(ref all) => Some(all.len() as f64),
        }
    }

    /// The nearest place that it can take.
    pub fn snap(&self, place: f64) -> f64 {
        match self.levels() {
            Some(levels) => ((place * levels).floor().clamp(0.0, levels - 1.0) + 0.5) / levels,
            None => place.clamp(0.0, 1.0),
        }
    }

    /// Its least value, and the distance between its levels or else its ends. A category's value is its number.
    fn origin_and_unit(&self) -> (f64, f64) {
        match self.values {
            // So small a unit puts any other value outside the box.
            Values::Numbers { low, high, .. } if low == high => {
                (low, (SLACK * low.abs()).max(1e-300))
            }
            Values::Numbers { low, high, step } => (low, step.unwrap_or(high - low)),
            Values::Categories(_) => (0.0, 1.0),
        }
    }

    /// The derivative of its value by its place.
    pub fn stretch(&self) -> f64 {
        self.origin_and_unit().1 * self.levels().unwrap_or(1.0)
    }

    /// Its value at a `place`, which may lie between its levels.
    pub fn value(&self, place: f64) -> f64 {
        let (origin, unit) = self.origin_and_unit();
        origin + unit * self.levels().map_or(place, |levels| place * levels - 0.5)
    }

    pub fn place(&self, value: f64) -> f64 {
        let (origin, unit) = self.origin_and_unit();
        let units = (value - origin) / unit;
        self.levels().map_or(units, |levels| (units + 0.5) / levels)
    }

    /// Its nearest value to a `place`, without the noise of rounding, so that three steps of 0.1 are 0.3.
    pub fn rounded_value(&self, place: f64) -> f64 {
        let exact = self.value(self.snap(place));
        let Values::Numbers { low, high, .. } = self.values else { return exact.round() };
        let decimals =
            (13.0 - low.abs().max(high.abs()).log10().floor()).clamp(0.0, 300.0) as usize;
        format!("{exact:.decimals$}").parse().unwrap_or(exact).clamp(low, high) + 0.0
    }
}

impl Points {
    /// The box that they lie in.
    pub fn space(&self) -> &Space {
        &self.space
    }

    /// A row for each point, and a column for each variable. A category is given by its number, counted from 0.
    pub fn values(&self) -> &Matrix {
        &self.values
    }

    /// The category of each point in one `variable`, if that has categories.
    pub fn categories(&self, variable: usize) -> Option<Vec<&str>> {
        let Values::Categories(all) = &self.space.variables.get(variable)?.values else {
            return None;
        };
        Some(self.values.iter_rows().map(|row| &*all[row[variable] as usize]).collect())
    }

    /// The same as named columns, which a fit and a network take.
    pub fn columns(&self) -> Vec<Column> {
        let column = |(j, name): (usize, &str)| match self.categories(j) {
            Some(categories) => Column::text(name, categories),
            None => Column::numbers(name, self.values.column(j)),
        };
        self.space.names().into_iter().enumerate().map(column).collect()
    }
}
