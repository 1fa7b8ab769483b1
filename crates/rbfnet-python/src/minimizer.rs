//! The minimizer, whose function Python calls between its steps.

use pyo3::prelude::*;
use rbfnet::optimize::{self, Space};

use crate::running::{exception, run};

#[pyclass]
pub struct Minimizer(optimize::Minimizer);

#[pymethods]
impl Minimizer {
    /// Each of the `variables` has its ends, and whether it keeps to whole numbers.
    #[new]
    fn new(variables: Vec<(f64, f64, bool)>, evaluations: usize, seed: u64) -> PyResult<Self> {
        let add =
            |space: Space, (j, (low, high, is_whole)): (usize, (f64, f64, bool))| match is_whole {
                true => space.steps(&format!("x[{j}]"), low.ceil()..=high.floor(), 1.0),
                false => space.range(&format!("x[{j}]"), low..=high),
            };
        let space = variables.into_iter().enumerate().fold(Space::default(), add);
        optimize::Minimizer::new(space, evaluations, seed).map(Self).map_err(exception)
    }

    fn ask(&mut self, py: Python, threads: usize) -> PyResult<Option<Vec<f64>>> {
        run(py, threads, |monitor| {
            self.0 = self.0.clone().monitor(monitor.clone());
            self.0.ask()
        })
    }

    fn tell(&mut self, point: Vec<f64>, results: Vec<f64>) -> PyResult<()> {
        self.0.tell(&point, &results).map_err(exception)
    }

    /// The number of the best run, and the most by which that misses a constraint.
    fn best(&self) -> Option<(usize, f64)> {
        let minimum = self.0.minimum();
        let best = minimum.best?;
        Some((minimum.runs.iter().position(|run| *run == best)?, best.violation()))
    }
}
