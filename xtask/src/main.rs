//! Tasks for developing rbfnet: `cargo xtask --help`.

mod accuracy;
mod bench;
mod features;
mod layers;
mod pictures;
mod python;
mod release_check;
mod shell;

use clap::Parser;

/// Tasks for developing rbfnet
#[derive(Parser)]
enum Task {
    /// Fit 24 tables and six smooth functions with no options, beside other libraries
    Accuracy(accuracy::Accuracy),
    /// Time rbfnet and its peers, and check that their answers agree
    Bench(bench::Bench),
    /// Build and try each backend alone, each method alone, none and all
    Features,
    /// Check that the crates depend on one another as docs/architecture.md says
    Layers,
    /// Draw the pictures in docs/pictures
    Pictures,
    /// Build the Python package for the tests, in target/python
    Python,
    /// Install the command and the Python package as users do, and run the slowest test
    ReleaseCheck,
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Accuracy(accuracy) => accuracy.run(),
        Task::Bench(bench) => bench.run(),
        Task::Features => features::check(),
        Task::Layers => layers::check(),
        Task::Pictures => pictures::draw(),
        Task::Python => python::build(),
        Task::ReleaseCheck => release_check::check(),
    }
}
