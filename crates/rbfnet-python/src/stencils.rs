//! Stencils, as the parts of a sparse matrix.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use rbfnet::Registry;
use rbfnet::stencils::{DifferentialOperator, Stencils};

use crate::input::view;
use crate::running::{exception, run};

#[derive(FromPyObject)]
pub struct Request<'py> {
    nodes: PyReadonlyArray2<'py, f64>,
    at: Option<PyReadonlyArray2<'py, f64>>,
    /// Each derivative's orders, and one coefficient or one for each point.
    terms: Vec<(Vec<usize>, PyReadonlyArray1<'py, f64>)>,
    size: Option<usize>,
    kernel: String,
    degree: usize,
    epsilon: Option<f64>,
    memory: f64,
}

/// The entries of a row, and the column and the weight of every entry.
type Parts<'py> = (usize, Bound<'py, PyArray1<usize>>, Bound<'py, PyArray1<f64>>);

#[pyfunction]
pub fn stencils<'py>(
    py: Python<'py>,
    request: Request<'py>,
    threads: usize,
) -> PyResult<Parts<'py>> {
    let mut operator = DifferentialOperator::default();
    for (orders, coefficients) in &request.terms {
        operator = match coefficients.as_slice()? {
            &[constant] => operator.plus(orders, constant),
            varying => operator.plus(orders, varying),
        };
    }
    let kernel = Registry::default().parse_kernel(&request.kernel).map_err(exception)?;
    let bytes = (request.memory * f64::from(1 << 30)) as u64;
    let stencils =
        Stencils::new(view(&request.nodes)?).kernel(kernel).degree(request.degree).memory(bytes);
    let stencils =
        request.at.as_ref().map(view).transpose()?.into_iter().fold(stencils, Stencils::at);
    let stencils = request.size.into_iter().fold(stencils, Stencils::size);
    let stencils = request.epsilon.into_iter().fold(stencils, Stencils::epsilon);
    let matrix = run(py, threads, |monitor| stencils.monitor(monitor.clone()).matrix(&operator))?;
    let (size, columns, weights) = matrix.into_parts();
    Ok((size, columns.into_pyarray(py), weights.into_pyarray(py)))
}
