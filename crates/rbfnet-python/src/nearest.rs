//! The interpolator's `neighbors`.

use numpy::PyReadonlyArray2;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rbfnet::internal::NearestFits;

use crate::input::view;
use crate::model::{Array, Warnings, array, spell};
use crate::options::builder;
use crate::running::run;

#[pyclass(frozen, weakref, module = "rbfnet._native")]
pub struct Nearest(NearestFits);

#[pymethods]
impl Nearest {
    #[new]
    fn new(
        options: &Bound<PyDict>,
        epsilon: f64,
        points: PyReadonlyArray2<f64>,
        targets: PyReadonlyArray2<f64>,
        nuggets: Vec<f64>,
        neighbors: usize,
    ) -> PyResult<Self> {
        let builder = builder(options)?;
        let (points, targets) = (view(&points)?, view(&targets)?);
        let make = |_: &_| NearestFits::new(builder, epsilon, points, targets, nuggets, neighbors);
        run(options.py(), 0, make).map(Self)
    }

    fn warnings(&self) -> Warnings {
        spell(self.0.warning().as_slice())
    }

    fn compute<'py>(
        &self,
        py: Python<'py>,
        what: &str,
        rows: PyReadonlyArray2<f64>,
        threads: usize,
    ) -> PyResult<(Array<'py>, Warnings)> {
        let order = match what {
            "gradient" => 1,
            "hessian" => 2,
            _ => 0,
        };
        let rows = view(&rows)?;
        let (results, warning) = run(py, threads, |monitor| self.0.compute(order, rows, monitor))?;
        Ok((array(py, results)?, spell(warning.as_slice())))
    }
}
