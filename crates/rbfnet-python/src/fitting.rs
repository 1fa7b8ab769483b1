//! Fits. Surveys and the state of an incremental fit are bytes, which Python can pickle and Dask can send.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use rbfnet::internal::Survey;
use rbfnet::{Builder, Comparison, Incremental, Precision};

use crate::input::Rows;
use crate::model::{Model, Warnings, spell};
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
    job.run(|builder| builder.place(&dataset).map(Model))
}

/// What a comparison is to do.
#[derive(FromPyObject)]
pub struct Study {
    linear: bool,
    precisions: Vec<String>,
    sweep: Option<String>,
    range: Option<(f64, f64, usize)>,
}

impl Study {
    fn comparison(&self) -> rbfnet::Result<Comparison> {
        let precisions = self.precisions.iter().map(|name| name.parse());
        let precisions: Vec<Precision> = precisions.collect::<rbfnet::Result<_>>()?;
        let mut comparison = Comparison::default().linear(self.linear).precisions(precisions);
        if let Some(sweep) = &self.sweep {
            comparison = comparison.over(sweep.parse()?);
        }
        if let Some((from, to, count)) = self.range {
            comparison = comparison.range(from, to, count);
        }
        Ok(comparison)
    }
}

/// The trials as JSON, and the warnings that they share.
#[pyfunction]
pub fn compare(
    job: Job,
    rows: Rows,
    test: Option<Rows>,
    study: Study,
) -> PyResult<(String, Warnings)> {
    let dataset = rows.dataset()?;
    let test = test.as_ref().map(Rows::dataset).transpose()?;
    let trials = job.run(|builder| match &test {
        Some(test) => builder.compare_with_test(&dataset, test, &study.comparison()?),
        None => builder.compare(&dataset, &study.comparison()?),
    })?;
    let warnings = trials.first().map_or(Vec::new(), |trial| spell(&trial.warnings));
    Ok((serde_json::json!(trials).to_string(), warnings))
}

#[pyfunction]
pub fn survey(job: Job, rows: Rows, first_row: usize) -> PyResult<Vec<u8>> {
    let dataset = rows.dataset()?;
    job.run(|builder| Ok(builder.survey(&dataset, first_row)?.to_bytes()))
}

#[pyfunction]
pub fn merge_surveys(job: Job, first: &[u8], second: &[u8]) -> PyResult<Vec<u8>> {
    job.run(|_| {
        let mut survey = Survey::from_bytes(first)?;
        survey.merge(Survey::from_bytes(second)?).map(|()| survey.to_bytes())
    })
}

#[pyfunction]
pub fn plan(job: Job, survey: &[u8], has_seen_all: bool) -> PyResult<Vec<u8>> {
    job.run(|builder| {
        Ok(builder.plan_surveyed(Survey::from_bytes(survey)?, has_seen_all)?.to_bytes())
    })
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
