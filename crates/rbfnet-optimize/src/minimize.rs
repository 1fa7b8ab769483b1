//! The whole loop on a function: a first design, and then one run after another by expected improvement.

use std::fmt::Display;

use rbfnet_core::{Error, Monitor, Result};

use crate::Space;
use crate::history::Run;
use crate::planner::Planner;

/// Each run takes a fit whose work grows as the cube of their number.
const MOST_EVALUATIONS: usize = 2000;

/// The least value of a costly `function` within `bounds`, from this many `evaluations`. A result that is not finite
/// marks a run that failed. A [`Minimizer`] also takes constraints, steps, categories and a function that can stop.
///
/// ```
/// let bowl = |x: &[f64]| (x[0] - 0.3).powi(2) + x[1].cosh();
/// let found = rbfnet_optimize::minimize(bowl, &[[0.0, 1.0], [-2.0, 1.0]], 20)?;
/// assert!(found.best.is_some_and(|best| best.value < 1.0001));
/// # Ok::<(), rbfnet_core::Error>(())
/// ```
pub fn minimize(
    mut function: impl FnMut(&[f64]) -> f64,
    bounds: &[[f64; 2]],
    evaluations: usize,
) -> Result<Minimum> {
    let add = |space: Space, (j, &[low, high]): (usize, &[f64; 2])| {
        space.range(&format!("x{j}"), low..=high)
    };
    let minimizer = Minimizer::new((1..).zip(bounds).fold(Space::default(), add), evaluations, 0)?;
    Ok(minimizer.run(|point| Ok::<_, Error>(vec![function(point)])))
}

/// Minimizes a costly function over a box, under any constraints.
///
/// A run's *results* are its value, and then those of the constraints, which hold where they are not above zero.
/// Give a function to [`run`](Self::run), or make the runs yourself between [`ask`](Self::ask) and
/// [`tell`](Self::tell). Points are given as [`Points::values`](crate::Points::values) has them.
#[derive(Debug, Clone)]
pub struct Minimizer {
    planner: Planner,
    runs: Vec<Run>,
    monitor: Monitor,
}

/// What a [`Minimizer`] found.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Minimum {
    /// The lowest run that meets the constraints, or else the one that comes nearest to them. There is none if all failed.
    pub best: Option<Run>,
    /// All, in their order.
    pub runs: Vec<Run>,
    /// Why it ended early, if the function gave an error or the work was cancelled.
    pub stopped: Option<String>,
}

impl Minimizer {
    /// For this many `evaluations` in a `space`. The same `seed` and results give the same runs.
    pub fn new(space: Space, evaluations: usize, seed: u64) -> Result<Self> {
        if !(1..=MOST_EVALUATIONS).contains(&evaluations) {
            let reason = format!("there must be from 1 to {MOST_EVALUATIONS}, not {evaluations}");
            return Err(Error::invalid("evaluations", reason));
        }
        let planner = Planner::new(space, evaluations, seed)?;
        Ok(Self { planner, runs: Vec::new(), monitor: Monitor::default() })
    }

    /// Who is told of progress, and can cancel the work.
    #[must_use]
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Calls the `function` for the results at each point. If it gives an error, or the work is cancelled, this
    /// returns the runs so far.
    pub fn run<E: Display>(
        mut self,
        mut function: impl FnMut(&[f64]) -> Result<Vec<f64>, E>,
    ) -> Minimum {
        let mut all = || {
            while let Some(point) = self.ask().map_err(|error| error.to_string())? {
                let results = function(&point).map_err(|error| error.to_string())?;
                self.tell(&point, &results).map_err(|error| error.to_string())?;
            }
            Ok(())
        };
        let stopped = all().err();
        Minimum { stopped, ..self.minimum() }
    }

    /// The next point to evaluate. There is none once the evaluations are spent, or all points of the box have been run.
    pub fn ask(&mut self) -> Result<Option<Vec<f64>>> {
        self.monitor.report("running the function", self.runs.len(), self.planner.evaluations)?;
        self.planner.next(&self.runs)
    }

    /// Adds the `results` at a `point`, which need not be one that was asked for. A run that failed may give one NaN.
    pub fn tell(&mut self, point: &[f64], results: &[f64]) -> Result<()> {
        let (&value, constraints) =
            results.split_first().ok_or(Error::Empty { what: "results" })?;
        let run = Run { point: point.into(), value, constraints: constraints.into() };
        self.planner.check(point)?;
        if let Some(earlier) = self.runs.iter().find(|it| !it.has_failed() && !run.has_failed())
            && earlier.constraints.len() != constraints.len()
        {
            let (expected, found) = (earlier.constraints.len(), constraints.len());
            return Err(Error::Shape { what: "constraints", expected, found });
        }
        self.runs.push(run);
        Ok(())
    }

    /// What has been found so far.
    pub fn minimum(&self) -> Minimum {
        let best = Run::best(&self.runs).map(|best| self.runs[best].clone());
        Minimum { best, runs: self.runs.clone(), stopped: None }
    }
}
