//! From a dataset to a network.

mod diagnose;
mod error_bars;
mod incremental;
mod outline;
mod plan;
mod problem;
mod sites;
mod stream;
mod tally;
mod training;

pub use incremental::Incremental;
pub(crate) use plan::{Plan, plan};
pub(crate) use problem::{Problem, Solved};
use rbfnet_core::Result;
pub(crate) use training::{Training, check_class_count};

use crate::{Builder, Network};
use rbfnet_data::Dataset;

pub(crate) fn fit(builder: &Builder, dataset: &Dataset) -> Result<Network> {
    builder.check()?;
    let algebra = builder.algebra()?;
    let training = Training::new(builder, dataset, &algebra)?;
    let plan = plan(builder, &training, &algebra)?;
    let problem = Problem::new(&plan, &training, builder.choices.structure, true)?;
    let solved = problem.solve(&*builder.chosen_solver(), builder.refine, &algebra)?;

    let mut network = Network::outline(builder, &problem, &algebra)?;
    network.take_weights(&solved, &training.target_profile);
    network.report.warnings.extend(diagnose::solution(builder, &network, &solved, Some(&problem)));
    if builder.uncertainty {
        network.uncertainty = Some(error_bars::estimate(&problem, &solved, &algebra)?);
    }
    Ok(network)
}
