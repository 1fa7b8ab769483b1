//! A fitted network.

use std::collections::HashMap;
use std::path::PathBuf;

use numpy::{IntoPyArray, PyArray2, PyArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rbfnet::internal::{Export, InputCheck, Notation, Quantity, names};
use rbfnet::{Matrix, Network, Warning};

use crate::input::{Rows, Table};
use crate::running::{exception, run};

pub type Array<'py> = Bound<'py, PyArray2<f64>>;
/// Each as its code and its message.
pub type Warnings = Vec<(String, String)>;

/// What a model holds a feature as.
#[derive(IntoPyObject)]
enum FeatureType<'a> {
    Named(&'static str),
    Categories(&'a [String]),
}

/// A quantity by its name, or the intervals of a share.
#[derive(FromPyObject)]
enum Wanted {
    Named(String),
    Interval(f64),
}

#[pyclass(frozen, weakref, module = "rbfnet._native")]
pub struct Model(pub Network);

#[pyfunction]
pub fn load(path: PathBuf) -> PyResult<Model> {
    Network::load(path).map(Model).map_err(exception)
}

#[pyfunction]
#[pyo3(signature = (json, summation = "auto"))]
pub fn from_json(json: &str, summation: &str) -> PyResult<Model> {
    let model = Network::from_json(json).and_then(|model| model.with_summation(summation.parse()?));
    model.map(Model).map_err(exception)
}

#[pymethods]
impl Model {
    fn compute<'py>(
        &self,
        py: Python<'py>,
        what: Wanted,
        rows: Table,
        threads: usize,
    ) -> PyResult<(Array<'py>, Warnings)> {
        let quantity = match what {
            Wanted::Interval(share) => Quantity::Interval(share),
            Wanted::Named(name) => match &*name {
                "scores" => Quantity::Scores,
                "probabilities" => Quantity::Probabilities,
                "classes" => Quantity::Classes,
                "std" => Quantity::Std,
                "gradient" => Quantity::Gradient,
                "hessian" => Quantity::Hessian,
                "design" => Quantity::Design,
                _ => return Err(PyValueError::new_err(format!("a model has no {name}"))),
            },
        };
        if matches!(quantity, Quantity::Std | Quantity::Interval(_)) {
            self.check_uncertainty()?;
        }
        let rows = rows.data()?;
        let (results, warnings) = run(py, threads, |monitor| {
            // Error bars come with the predictions, which have had the warnings.
            let mut check = (!matches!(quantity, Quantity::Std)).then(|| InputCheck::new(&self.0));
            let results = self.0.compute_and_check(quantity, rows, check.as_mut(), monitor)?;
            Ok((results, check.map_or(Vec::new(), |check| check.warnings())))
        })?;
        Ok((array(py, results)?, spell(&warnings)))
    }

    /// One matrix for each target.
    fn covariance<'py>(
        &self,
        py: Python<'py>,
        rows: Table,
        threads: usize,
    ) -> PyResult<Vec<Array<'py>>> {
        self.check_uncertainty()?;
        let rows = rows.data()?;
        let all = run(py, threads, |monitor| self.0.covariance_under(rows, monitor))?;
        all.into_iter().map(|covariance| array(py, covariance)).collect()
    }

    fn explain(&self, py: Python, rows: Rows, threads: usize) -> PyResult<(String, Warnings)> {
        let rows = rows.dataset()?;
        run(py, threads, |monitor| {
            let explanation = serde_json::json!(self.0.explain_under(&rows, monitor)?);
            Ok((explanation.to_string(), spell(&self.0.warnings_for(rows.features)?)))
        })
    }

    /// `None` unless the network is plain.
    fn centers<'py>(&self, py: Python<'py>) -> PyResult<Option<Array<'py>>> {
        self.0.centers().ok().map(|centers| array(py, centers.clone())).transpose()
    }

    fn weights<'py>(&self, py: Python<'py>) -> PyResult<Option<Array<'py>>> {
        self.0.weights().ok().map(|weights| array(py, weights)).transpose()
    }

    /// As the model file has them.
    fn components(&self) -> String {
        self.0.formula_as_json()[0].to_string()
    }

    fn ranges(&self) -> Vec<[f64; 2]> {
        self.0.ranges()
    }

    fn ridge(&self) -> f64 {
        self.0.report().ridge
    }

    fn outputs(&self) -> usize {
        self.0.outputs().len()
    }

    fn columns(&self) -> Vec<String> {
        self.0.columns()
    }

    fn classes(&self) -> Option<&[String]> {
        self.0.classes()
    }

    fn has_text_classes(&self) -> bool {
        self.0.parts().classes.is_some_and(|classes| classes.are_text)
    }

    fn with_text_classes(&self) -> Self {
        Self(self.0.clone().with_text_classes())
    }

    fn features(&self) -> &[String] {
        &self.0.report().features
    }

    /// The types of those `columns` that are features, which are found as in predicting.
    fn types(&self, columns: Vec<String>) -> HashMap<String, FeatureType<'_>> {
        let typed = |(feature, notation): (&String, &Notation)| {
            let place = names::find(feature, columns.iter().map(String::as_str))?;
            let held_as = match self.0.categories(feature) {
                Some(categories) => FeatureType::Categories(categories),
                None if notation.dates => FeatureType::Named("dates"),
                None => FeatureType::Named("numbers"),
            };
            Some((columns[place].clone(), held_as))
        };
        self.features().iter().zip(self.0.notations()).filter_map(typed).collect()
    }

    fn has_uncertainty(&self) -> bool {
        self.0.has_uncertainty()
    }

    fn tail_terms(&self) -> usize {
        self.0.components()[0].tail().powers.len()
    }

    fn report(&self) -> String {
        self.0.report().to_json().to_string()
    }

    fn largest_residuals(&self) -> String {
        serde_json::json!(self.0.largest_residuals()).to_string()
    }

    fn warnings(&self) -> Warnings {
        spell(&self.0.report().warnings)
    }

    fn to_json(&self) -> String {
        self.0.to_json()
    }

    fn save(&self, path: PathBuf) -> PyResult<()> {
        self.0.save(path).map_err(exception)
    }

    fn export(&self, path: PathBuf) -> PyResult<Warnings> {
        let written = Export::of(&path).and_then(|export| export.write(&self.0, &path));
        Ok(spell(written.map_err(exception)?.as_slice()))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (String, String))> {
        let arguments = (self.0.to_json(), self.0.summation().to_string());
        Ok((py.import("rbfnet._native")?.getattr("from_json")?, arguments))
    }
}

impl Model {
    fn check_uncertainty(&self) -> PyResult<()> {
        let reason = "the model was fitted without uncertainty=True, so it has no error bars or \
                      intervals; fit it again with that";
        if self.0.has_uncertainty() { Ok(()) } else { Err(PyValueError::new_err(reason)) }
    }
}

pub fn array(py: Python<'_>, matrix: Matrix) -> PyResult<Array<'_>> {
    let shape = [matrix.rows(), matrix.columns()];
    matrix.into_vec().into_pyarray(py).reshape(shape)
}

pub fn spell(warnings: &[Warning]) -> Warnings {
    warnings.iter().map(|warning| (warning.code().into(), warning.in_python())).collect()
}
