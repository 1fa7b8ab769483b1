//! Networks as functions of the places in a box.

use rbfnet_core::{Error, Matrix, Result};
use rbfnet_model::Network;

use crate::Space;
use crate::space::Values;

/// One or more networks of the same features, whose outputs are numbered one after another.
pub(crate) struct Surrogate<'a> {
    pub models: Vec<&'a Network>,
    /// It has a variable for each feature, in their order.
    pub space: Space,
    /// For each variable, the networks' column of its number, or that of each of its categories.
    columns: Vec<Vec<usize>>,
    width: usize,
}

impl<'a> Surrogate<'a> {
    /// The box is that of the first model's training rows, but for the variables that are `given`.
    pub fn new(models: Vec<&'a Network>, given: &Space) -> Result<Self> {
        let model = models[0];
        let features = &model.report().features;
        let mut space = Space::of(model);
        for variable in &given.variables {
            if !features.contains(&variable.name) {
                let (name, known) = (variable.name.clone(), features.clone());
                return Err(Error::Unknown { what: "feature", name, known });
            }
            space = space.with(&variable.name, variable.values.clone());
        }
        space.check()?;

        let (mut columns, mut width) = (Vec::new(), 0);
        for variable in &space.variables {
            let name = &variable.name;
            let known = model.categories(name);
            let unlike = |holds: &str| Error::invalid("box", format!("{name:?} holds {holds}"));
            let own = match (&variable.values, known) {
                (Values::Numbers { .. }, None) => vec![0],
                (Values::Categories(wanted), Some(known)) => places_among(wanted, known)?,
                (_, None) => return Err(unlike("numbers, so it needs a range")),
                (_, Some(_)) => return Err(unlike("categories, so it needs a list of those")),
            };
            columns.push(own.iter().map(|place| width + place).collect());
            width += known.map_or(1, <[String]>::len);
        }
        Ok(Self { models, space, columns, width })
    }

    /// The `points` in the networks' columns.
    pub fn rows(&self, points: &[Vec<f64>]) -> Matrix {
        let mut rows = Matrix::zeros(points.len(), self.width);
        for (j, (variable, columns)) in self.space.variables.iter().zip(&self.columns).enumerate() {
            for (i, point) in points.iter().enumerate() {
                match variable.is_category() {
                    true => rows[(i, columns[variable.rounded_value(point[j]) as usize])] = 1.0,
                    false => rows[(i, columns[0])] = variable.value(point[j]),
                }
            }
        }
        rows
    }

    /// The places of a `row` of those columns, which may lie outside the box.
    pub fn point(&self, row: &[f64]) -> Vec<f64> {
        let each = self.space.variables.iter().zip(&self.columns);
        each.map(|(variable, columns)| {
            variable.place(match variable.is_category() {
                true => columns.iter().position(|&it| row[it] == 1.0).map_or(-1.0, |it| it as f64),
                false => row[columns[0]],
            })
        })
        .collect()
    }

    /// What each network gives for the `points`, side by side.
    pub fn each(
        &self,
        points: &[Vec<f64>],
        result: impl Fn(&Network, &Matrix) -> Result<Matrix>,
    ) -> Result<Vec<Vec<f64>>> {
        let rows = self.rows(points);
        let mut all = vec![Vec::new(); points.len()];
        for model in &self.models {
            all.iter_mut()
                .zip(result(model, &rows)?.iter_rows())
                .for_each(|(all, own)| all.extend(own));
        }
        Ok(all)
    }

    pub fn predict(&self, points: &[Vec<f64>]) -> Result<Vec<Vec<f64>>> {
        self.each(points, |model, rows| model.predict(rows))
    }

    /// For each output, its derivatives by the places of a `point`. That by a category is zero.
    pub fn gradients(&self, point: &[f64]) -> Result<Vec<Vec<f64>>> {
        let by_columns = self.each(&[point.into()], |model, rows| model.gradient(rows))?.concat();
        let by_places = |slopes: &[f64]| {
            let each = self.space.variables.iter().zip(&self.columns);
            each.map(
                |(it, columns)| {
                    if it.is_category() { 0.0 } else { slopes[columns[0]] * it.stretch() }
                },
            )
            .collect()
        };
        Ok(by_columns.chunks(self.width).map(by_places).collect())
    }
}

fn places_among(wanted: &[String], known: &[String]) -> Result<Vec<usize>> {
    let unknown = |name: &String| Error::Unknown {
        what: "category",
        name: name.clone(),
        known: known.into(),
    };
    wanted
        .iter()
        .map(|name| known.iter().position(|it| it == name).ok_or_else(|| unknown(name)))
        .collect()
}
