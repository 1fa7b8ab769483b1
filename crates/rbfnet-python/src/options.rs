//! A dictionary of model options as a builder.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat};
use rbfnet::internal::MODEL_OPTIONS;
use rbfnet::{Builder, Centers, Matrix, Network, Registry};

use crate::running::exception;

/// Centers that are points go in as they are, and all else as the text that the command would take.
pub fn builder(options: &Bound<PyDict>) -> PyResult<Builder> {
    let registry = Registry::default();
    options
        .iter()
        .try_fold(Network::builder(), |builder, (name, value)| {
            let name: String = name.extract()?;
            let configured = match value.extract::<Vec<Vec<f64>>>() {
                Ok(points) if name == "centers" => Matrix::from_rows(&points)
                    .map(|points| builder.centers(Centers::given(&points))),
                _ => registry.configure(builder, &name, &text(&value)?),
            };
            configured.map_err(exception)
        })
        .map(Builder::within_available_memory)
}

fn text(value: &Bound<PyAny>) -> PyResult<String> {
    if let Ok(switch) = value.extract::<bool>() {
        return Ok(switch.to_string());
    }
    match (value.extract::<i128>(), value.extract::<f64>()) {
        (Ok(whole), _) => Ok(whole.to_string()),
        (_, Ok(number)) => Ok(PyFloat::new(value.py(), number).to_string()),
        _ => Ok(value.str()?.to_string()),
    }
}

/// Fails unless the library knows this kernel.
#[pyfunction]
pub fn is_scale_free(name: &str) -> PyResult<bool> {
    if name == "auto" {
        return Ok(false);
    }
    Ok(Registry::default().parse_kernel(name).map_err(exception)?.is_scale_free())
}

/// The keywords that each give the width, of which a fit takes one.
#[pyfunction]
pub fn width_options() -> Vec<&'static str> {
    let widths = MODEL_OPTIONS.iter().filter(|option| option.is_width);
    widths.flat_map(|option| option.alias.into_iter().chain([option.name])).collect()
}
