//! The four methods. Each keeps the rules of its namesake in `f64`, with its own precision's cutoff.

use std::time::Instant;

use rbfnet_core::{Error, Result};
use rbfnet_kernels::Real;

use crate::dense::{Dense, Lu, Qr, Svd, cholesky, solve_lower, solve_upper};
use crate::system::System;
use crate::{Problem, Solved, TEXTBOOK_INVERSE, cutoff};

pub(crate) fn solve_each<T: Real>(
    problem: &Problem,
    names: &[&str],
) -> Result<Vec<Result<Solved>>> {
    let start = Instant::now();
    let system = System::<T>::new(problem, T::rounded(1.0), true)?;
    let shared_seconds = start.elapsed().as_secs_f64();
    let svd = Svd::new(&system.matrix, &system.right, problem.monitor)?;
    let timed = |&name: &&str| {
        problem.monitor.check()?;
        let start = Instant::now();
        let solved = solve(name, &system, &svd)?;
        Ok(Solved {
            seconds: solved.seconds + shared_seconds + start.elapsed().as_secs_f64(),
            ..solved
        })
    };
    Ok(names.iter().map(timed).collect())
}

/// The `svd` is that of the system, and gives every method its norm and its condition.
fn solve<T: Real>(name: &str, system: &System<T>, svd: &Svd<T>) -> Result<Solved> {
    let mut rank = system.matrix.width();
    let mut seconds = 0.0;
    let solution = match name {
        TEXTBOOK_INVERSE => {
            let (matrix, right) = system.symmetric();
            Lu::new(matrix.clone()).solve(&Dense::identity(rank)).times(right)
        }
        "normal" => normal(system, svd.condition())?,
        "qr" => {
            let qr = Qr::new(system.matrix.clone());
            if svd.rank() < rank {
                rank = qr.rank(cutoff::<T>() * svd.norm());
            }
            qr.solve(system.right.clone(), rank)
        }
        "svd" => {
            rank = svd.rank();
            seconds = svd.seconds;
            svd.solution()
        }
        _ => return Err(Error::invalid("solver", "only normal, qr and svd run in this precision")),
    };
    let weights = system.weights(&solution)?;
    Ok(Solved {
        weights,
        rank: rank + system.fixed,
        columns: system.matrix.width() + system.fixed,
        condition: svd.condition(),
        seconds,
    })
}

fn normal<T: Real>(system: &System<T>, condition: f64) -> Result<Dense<T>> {
    let (what, limit) = match system.is_square {
        true => ("the square system", cutoff::<T>().recip()),
        false => ("the normal equations", cutoff::<T>().recip().sqrt()),
    };
    let refusal = Error::IllConditioned { what, condition };
    if condition >= limit {
        return Err(refusal);
    }
    let (matrix, right) = system.symmetric();
    if !system.is_definite {
        return Ok(Lu::new(matrix.clone()).solve(right));
    }
    let lower = cholesky(matrix.clone()).ok_or(refusal)?;
    Ok(solve_upper(&lower.transposed(), solve_lower(&lower, right.clone())))
}
