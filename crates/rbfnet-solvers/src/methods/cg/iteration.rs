//! The iteration, and how it gets an accurate solution from approximate products.
//!
//! Steps use a coarse approximation of the matrix, which need only keep them converging. The residual
//! that they carry along is compared with exact sums on a few rows. Before the difference matters, the
//! residual is computed anew with as fine an approximation as the tolerance needs (van der Vorst and
//! Ye, 2000). The steps after that are small, and so are their errors.

use rbfnet_core::{Error, Matrix, Result, vector};

use super::Preconditioner;
use crate::{Entries, Iterate, OperatorSystem};

/// The shares of the tolerance that the carried residual and its drift from the true one may take.
const CARRIED_SHARE: f64 = 0.5;
const DRIFT_SHARE: f64 = 0.25;
/// A larger drift is corrected once the residual is down to this many times it.
const DRIFT_MARGIN: f64 = 100.0;
/// At first the kernel may be off by this share of the preconditioner's resolution.
const FIRST_ERROR: f64 = 2e-4;
/// In three dimensions a fast sum has so many approximate parts that their errors, which add up like noise, would
/// stall the steps. So with more sites than this, the first error falls as their root.
const FEW_SITES: f64 = 40_000.0;
/// After each setback, the error is this share of the one before.
const TIGHTENING: f64 = 3e-3;
const MOST_SETBACKS: usize = 4;
const MOST_STEPS: usize = 2000;
/// The iteration has stalled if its residual has not halved in this many steps, nor in as many as it
/// took to get there.
const PATIENCE: usize = 40;
const CHECKED_ROWS: usize = 16;

/// The search direction of one target.
#[derive(Clone, Default)]
struct Search {
    direction: Vec<f64>,
    /// The matrix times the direction.
    image: Vec<f64>,
}

struct Iteration<'a> {
    system: &'a OperatorSystem<'a>,
    preconditioner: &'a dyn Preconditioner,
    iterate: Iterate,
    searches: Vec<Search>,
    /// What the entries of the matrix may be off by in a step, and in computing the residual anew.
    step_error: f64,
    fine_error: f64,
    /// The drift that is put up with. Rounding may keep it above its share of the tolerance.
    allowed_drift: f64,
    /// The least true residual so far.
    least: f64,
}

pub(super) fn solve(
    system: &OperatorSystem,
    preconditioner: &dyn Preconditioner,
) -> Result<Iterate> {
    let in_space = system.operator().entries().map(Entries::points).filter(|it| it.columns() == 3);
    let crowding =
        in_space.map_or(1.0, |points| (points.rows() as f64 / FEW_SITES).max(1.0).sqrt());
    let error = FIRST_ERROR * preconditioner.resolution() / crowding;
    let mut iteration = Iteration {
        system,
        preconditioner,
        iterate: Iterate::start("cg", system),
        searches: vec![Search::default(); system.right().rows()],
        step_error: error,
        fine_error: finer(error, 1.0),
        allowed_drift: DRIFT_SHARE * system.tolerance(),
        least: f64::INFINITY,
    };
    for setbacks in 0..=MOST_SETBACKS {
        let before = iteration.least;
        if iteration.run()? {
            return Ok(iteration.iterate);
        }
        // One approximation that was far too coarse does not yet show that a finer one is no help.
        let is_stuck = setbacks > 1 && iteration.least > before / 2.0;
        let is_at_rounding = iteration.allowed_drift > system.tolerance();
        if is_stuck || is_at_rounding || system.operator().is_exact() || iteration.step_error == 0.0
        {
            break;
        }
        iteration.start_again()?;
    }
    let (steps, residual) = (iteration.iterate.steps, iteration.least);
    Err(Error::NotConverged { steps, residual, tolerance: system.tolerance() })
}

/// This `share` of an `error`. After one that has no bound comes none at all.
fn finer(error: f64, share: f64) -> f64 {
    if error.is_finite() { share * error } else { 0.0 }
}

impl Iteration<'_> {
    /// Takes steps until the residual is small, and says whether it got there.
    fn run(&mut self) -> Result<bool> {
        let system = self.system;
        let aim = CARRIED_SHARE * system.tolerance();
        let first = self.iterate.steps;
        let (mut mark, mut marked_at) = (f64::INFINITY, first);
        let mut corrected_at = f64::INFINITY;
        loop {
            let residuals = system.project(self.iterate.remainder.clone());
            let largest = residuals.max_abs();
            self.report(largest)?;
            let drift =
                if largest <= aim || !system.operator().is_exact() { self.drift()? } else { 0.0 };
            self.least = self.least.min(largest + drift);
            if drift > self.allowed_drift && DRIFT_MARGIN * drift > largest {
                if largest > corrected_at {
                    return Ok(false);
                }
                corrected_at = largest;
                self.correct(drift)?;
                continue;
            }
            if largest <= aim.max(drift) {
                return Ok(largest + drift <= system.tolerance());
            }
            let steps = self.iterate.steps;
            if largest <= mark / 2.0 {
                (mark, marked_at) = (largest, steps);
            }
            let has_stalled = steps - marked_at > PATIENCE.max(marked_at - first);
            if has_stalled || steps >= MOST_STEPS || !self.step(&residuals)? {
                return Ok(false);
            }
        }
    }

    /// One step for each target that needs it. False if the matrix turns out not to be definite.
    fn step(&mut self, residuals: &Matrix) -> Result<bool> {
        let system = self.system;
        let aim = CARRIED_SHARE * system.tolerance();
        let is_open = |&target: &usize| vector::max_abs(residuals.row(target)) > aim;
        let open = Vec::from_iter((0..residuals.rows()).filter(is_open));
        let mut directions = Matrix::zeros(open.len(), residuals.columns());
        for (row, &target) in open.iter().enumerate() {
            system.monitor().check()?;
            let mut fresh = self.preconditioner.apply(residuals.row(target));
            // Made conjugate to the last direction explicitly, which bears inexact products best.
            let Search { direction, image } = &self.searches[target];
            if !direction.is_empty() {
                let overlap = vector::dot(&fresh, image) / vector::dot(direction, image);
                vector::add_scaled(&mut fresh, -overlap, direction);
            }
            directions.row_mut(row).copy_from_slice(&fresh);
        }
        let directions = system.project(directions);
        let images = system.multiply(&directions, self.step_error)?;
        self.iterate.steps += 1;

        for (row, &target) in open.iter().enumerate() {
            let (direction, image) = (directions.row(row), images.row(row));
            let curvature = vector::dot(direction, image);
            let length = vector::dot(direction, residuals.row(target)) / curvature;
            if !(curvature > 0.0 && length.is_finite()) {
                return Ok(false);
            }
            vector::add_scaled(self.iterate.weights.row_mut(target), length, direction);
            vector::add_scaled(self.iterate.remainder.row_mut(target), -length, image);
            self.searches[target] = Search { direction: direction.to_vec(), image: image.to_vec() };
        }
        Ok(!open.is_empty())
    }

    /// How far the carried residual is from the true one.
    fn drift(&self) -> Result<f64> {
        let rows = self.system.rows_to_check(&self.iterate.weights, CHECKED_ROWS, 0);
        Ok(self.system.errors_at(&self.iterate, &rows)?.max_abs())
    }

    /// Computes the residual anew, ever more finely, until its `drift` is allowed or stops falling.
    fn correct(&mut self, mut drift: f64) -> Result<()> {
        // The drift is about in proportion to the error of the steps that caused it.
        let mut error = self.step_error;
        while drift > self.allowed_drift {
            let before = drift;
            error = self.fine_error.min(error * self.allowed_drift / (4.0 * drift));
            self.fine_error = error;
            self.recompute(error)?;
            drift = self.drift()?;
            if drift > self.allowed_drift && drift > before / 2.0 {
                self.allowed_drift = 2.0 * drift;
            }
        }
        Ok(())
    }

    fn recompute(&mut self, error: f64) -> Result<()> {
        let products = self.system.multiply(&self.iterate.weights, error)?;
        self.iterate.remainder.clone_from(self.system.right());
        self.iterate.remainder.add_scaled(-1.0, &products);
        Ok(())
    }

    /// Goes on with finer steps, from zero if the weights have gone astray.
    fn start_again(&mut self) -> Result<()> {
        let system = self.system;
        self.step_error = finer(self.step_error, TIGHTENING);
        self.fine_error = self.fine_error.min(self.step_error);
        self.searches.fill(Search::default());
        self.recompute(self.step_error)?;
        let size = |remainder: &Matrix| system.project(remainder.clone()).max_abs();
        let residual = size(&self.iterate.remainder);
        if residual.is_nan() || residual > size(system.right()) {
            self.iterate.weights.as_mut_slice().fill(0.0);
            self.iterate.remainder.clone_from(system.right());
        }
        Ok(())
    }

    /// The progress is counted in the digits that the residual has lost.
    fn report(&self, residual: f64) -> Result<()> {
        const TOTAL: usize = 100;
        let share = residual.ln() / (CARRIED_SHARE * self.system.tolerance()).ln();
        let stage =
            format!("conjugate gradients: step {}, residual {residual:.0e}", self.iterate.steps);
        self.system.monitor().report(&stage, (share.clamp(0.0, 1.0) * TOTAL as f64) as usize, TOTAL)
    }
}
