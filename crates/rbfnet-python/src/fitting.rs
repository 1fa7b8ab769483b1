//! Fits. The state of an incremental one is bytes, which Python can pickle and Dask can send.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use rbfnet::{Builder, Comparison, Incremental};

use crate::input::Rows;
use crate::model::Model;
use crate::options::builder;
use crate::running::run;

/// The options, and the number of threads.
#[derive(FromPyObject)]
pub struct Job<'py> {
    options: Bound<'py, PyDict>,
    threads: usize,
}

impl Job<'_> {
    fn run<T: Send>(&self, work: impl FnOnce(&Builder) -> rbfnet::Result<T> + Send) -> PyResult<T> {
        let builder = builder(&self.options)?;
        run(self.options.py(), self.threads, |monitor| work(&builder.monitor(monitor.clone())))
    }
}

#[pyfunction]
pub fn fit(job: Job, rows: Rows) -> PyResult<Model> {
    let dataset = rows.dataset()?;
    job.run(|builder| builder.fit_dataset(&dataset).map(Model))
}

/// Only the basis: the weights are left at zero.
#[pyfunction]
pub fn place(job: Job, rows: Rows) -> PyResult<Model> {
    let dataset = rows.dataset()?;
    job.run(|builder| Ok(Model(Incremental::new(builder, &dataset, 0)?.into_outline())))
}

#[pyfunction]
pub fn compare(job: Job, rows: Rows, sweep: bool, linear: bool) -> PyResult<String> {
    let (dataset, comparison) =
        (rows.dataset()?, Comparison::default().sweep(sweep).linear(linear));
    job.run(|builder| Ok(serde_json::json!(builder.compare(&dataset, &comparison)?).to_string()))
}

#[pyfunction]
pub fn start(job: Job, sample: Rows, population: usize) -> PyResult<Vec<u8>> {
    let sample = sample.dataset()?;
    job.run(|builder| Ok(Incremental::new(builder, &sample, population)?.to_bytes()))
}

#[pyfunction]
pub fn add(job: Job, state: &[u8], rows: Rows) -> PyResult<Vec<u8>> {
    let batch = rows.dataset()?;
    job.run(|builder| {
        let mut fit = Incremental::from_bytes(builder, state)?;
        fit.add(&batch).map(|()| fit.to_bytes())
    })
}

#[pyfunction]
pub fn merge(job: Job, first: &[u8], second: &[u8]) -> PyResult<Vec<u8>> {
    job.run(|builder| {
        let mut fit = Incremental::from_bytes(builder, first)?;
        fit.merge(&Incremental::from_bytes(builder, second)?).map(|()| fit.to_bytes())
    })
}

#[pyfunction]
pub fn solve(job: Job, state: &[u8]) -> PyResult<Model> {
    job.run(|builder| Incremental::from_bytes(builder, state)?.network().map(Model))
}
