//! A fitted network.

use std::path::PathBuf;

use numpy::{IntoPyArray, PyArray2, PyArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rbfnet::{Data, Matrix, MatrixView, Monitor, Network, Result, Warning};

use crate::input::Table;
use crate::running::{exception, run};

/// The activations that are computed between two looks for Ctrl-C.
const ENTRIES_PER_STEP: usize = 1 << 27;

type Array<'py> = Bound<'py, PyArray2<f64>>;
/// Each as its code and its message.
type Warnings = Vec<(String, String)>;
type Method = fn(&Network, MatrixView) -> Result<Matrix>;

#[pyclass(frozen, module = "rbfnet._native")]
pub struct Model(pub Network);

#[pyfunction]
pub fn load(path: PathBuf) -> PyResult<Model> {
    Network::load(path).map(Model).map_err(exception)
}

#[pyfunction]
pub fn from_json(json: &str) -> PyResult<Model> {
    Network::from_json(json).map(Model).map_err(exception)
}

#[pymethods]
impl Model {
    fn compute<'py>(
        &self,
        py: Python<'py>,
        what: &str,
        rows: Table,
        threads: usize,
    ) -> PyResult<(Array<'py>, Warnings)> {
        let method: Method = match what {
            "scores" => |model, rows| model.predict(rows),
            "probabilities" => |model, rows| model.probabilities(rows),
            "classes" => class_numbers,
            "std" if !self.0.has_uncertainty() => {
                let reason =
                    "the model was fitted without uncertainty=True, so it has no error bars";
                return Err(PyValueError::new_err(reason));
            }
            "std" => |model, rows| model.std(rows),
            "gradient" => |model, rows| model.gradient(rows),
            "design" => |model, rows| model.design_matrix(rows),
            _ => return Err(PyValueError::new_err(format!("a model has no {what}"))),
        };
        let rows = rows.data()?;
        let (results, warnings) = run(py, threads, |monitor| {
            Ok((self.in_steps(method, rows, monitor)?, self.0.warnings_for(rows)?))
        })?;
        Ok((array(py, results)?, spell(&warnings)))
    }

    fn centers<'py>(&self, py: Python<'py>) -> PyResult<Array<'py>> {
        array(py, self.0.centers().clone())
    }

    fn weights<'py>(&self, py: Python<'py>) -> PyResult<Array<'py>> {
        array(py, self.0.weights())
    }

    fn columns(&self) -> Vec<String> {
        self.0.columns()
    }

    fn classes(&self) -> Option<&[String]> {
        self.0.classes()
    }

    fn has_categories(&self, feature: &str) -> bool {
        self.0.categories(feature).is_some()
    }

    fn has_uncertainty(&self) -> bool {
        self.0.has_uncertainty()
    }

    fn terms(&self) -> Vec<Vec<usize>> {
        self.0.tail().terms.clone()
    }

    fn report(&self) -> String {
        self.0.report().to_json().to_string()
    }

    fn warnings(&self) -> Warnings {
        spell(&self.0.report().warnings)
    }

    fn save(&self, path: PathBuf) -> PyResult<()> {
        self.0.save(path).map_err(exception)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (String,))> {
        Ok((py.import("rbfnet._native")?.getattr("from_json")?, (self.0.to_json(),)))
    }
}

impl Model {
    fn in_steps(&self, method: Method, rows: Data, monitor: &Monitor) -> Result<Matrix> {
        self.0.with_encoded(rows, |rows| {
            let height = ENTRIES_PER_STEP.div_ceil(self.0.centers().rows());
            let step = |start: usize| {
                method(&self.0, rows.row_range(start..rows.rows().min(start + height)))
            };
            (height..rows.rows()).step_by(height).try_fold(step(0)?, |done, start| {
                monitor.check()?;
                Ok(done.stacked(&step(start)?))
            })
        })
    }
}

/// Each row's place among the classes.
fn class_numbers(model: &Network, rows: MatrixView) -> Result<Matrix> {
    let places: std::collections::HashMap<&str, f64> = model
        .classes()
        .into_iter()
        .flatten()
        .zip(0..)
        .map(|(class, place)| (&**class, f64::from(place)))
        .collect();
    let labels = model.classify(rows)?;
    Ok(Matrix::from_fn(labels.len(), 1, |row, _| places[labels[row]]))
}

fn array(py: Python<'_>, matrix: Matrix) -> PyResult<Array<'_>> {
    let shape = [matrix.rows(), matrix.columns()];
    matrix.into_vec().into_pyarray(py).reshape(shape)
}

fn spell(warnings: &[Warning]) -> Warnings {
    warnings.iter().map(|warning| (warning.code().into(), warning.in_python())).collect()
}
