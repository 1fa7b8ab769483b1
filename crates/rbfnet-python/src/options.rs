//! A dictionary of model options as a builder.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rbfnet::{Builder, Centers, Matrix, Network, Registry, Ridge, Width};

use crate::running::exception;

pub fn builder(options: &Bound<PyDict>) -> PyResult<Builder> {
    let registry = Registry::default();
    options.iter().try_fold(Network::builder(), |builder, (name, value)| {
        let name: String = name.extract()?;
        set(builder, &registry, &name, &value).map_err(|error| {
            match error.is_instance_of::<PyValueError>(value.py()) {
                true => error,
                false => PyValueError::new_err(format!("invalid {name}: {value:?}")),
            }
        })
    })
}

fn set(
    builder: Builder,
    registry: &Registry,
    name: &str,
    value: &Bound<PyAny>,
) -> PyResult<Builder> {
    fn word<T: std::str::FromStr<Err = rbfnet::Error>>(value: &Bound<PyAny>) -> PyResult<T> {
        value.extract::<String>()?.parse().map_err(exception)
    }
    Ok(match name {
        "centers" if let Ok(points) = value.extract::<Vec<Vec<f64>>>() => {
            let centers =
                Matrix::from_vec(points.len(), points.first().map_or(0, Vec::len), points.concat());
            builder.centers(Centers::given(&centers.map_err(exception)?))
        }
        "epsilon" => builder.width(Width::epsilon(value.extract()?)),
        "sigma" => builder.width(Width::sigma(value.extract()?)),
        "gamma" => builder.width(Width::alpha(value.extract()?)),
        "ridge" => builder.ridge(value.extract().map(Ridge::Fixed).or_else(|_| word(value))?),
        "scale" => builder.scale(word(value)?),
        "tail" => builder.tail(word(value)?),
        "penalty" => builder.penalty(word(value)?),
        "labels" => builder.labels(word(value)?),
        "class_weight" => builder.class_weight(word(value)?),
        "normalized" => builder.normalized(value.extract()?),
        "uncertainty" => builder.uncertainty(value.extract()?),
        "refine" => builder.refine(value.extract()?),
        "seed" => builder.seed(value.extract()?),
        "budget" => builder.budget(value.extract()?),
        "memory" => builder.memory((value.extract::<f64>()? * f64::from(1 << 30)) as u64),
        _ => registry.configure(builder, name, &value.str()?.to_cow()?).map_err(exception)?,
    })
}
