//! The mesh of a cloud of points.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use rbfnet::surface::{Cloud, Mesher};

use crate::input::view;
use crate::running::run;

/// The coordinates of all vertices, and the vertices of all faces.
type Parts<'py> = (Bound<'py, PyArray1<f64>>, Bound<'py, PyArray1<u32>>);

#[pyfunction]
pub fn surface<'py>(
    py: Python<'py>,
    points: PyReadonlyArray2<'py, f64>,
    normals: PyReadonlyArray2<'py, f64>,
    cell: Option<f64>,
    ridge: f64,
    threads: usize,
) -> PyResult<Parts<'py>> {
    let (points, normals) = (view(&points)?, view(&normals)?);
    let mesh = run(py, threads, |monitor| {
        let builder = Cloud::builder().ridge(ridge).monitor(monitor.clone());
        let model = builder.fit_dataset(&Cloud::new(points, normals)?.dataset())?;
        cell.into_iter().fold(Mesher::new(&model), Mesher::cell).monitor(monitor.clone()).mesh()
    })?;
    Ok((
        mesh.vertices.into_flattened().into_pyarray(py),
        mesh.faces.into_flattened().into_pyarray(py),
    ))
}
