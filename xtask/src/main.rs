//! Tasks for developing rbfnet: `cargo xtask --help`.

mod accuracy;
mod features;
mod install;
mod layers;
mod shell;

use clap::Parser;

/// Tasks for developing rbfnet
#[derive(Parser)]
enum Task {
    /// Fit the twelve benchmark tables with no options, beside scikit-learn
    Accuracy(accuracy::Accuracy),
    /// Build and try each backend alone, each method alone, none and all
    Features,
    /// Install the command from the path and from a git URL, and run it
    Install,
    /// Check that the crates depend on one another as docs/architecture.md says
    Layers,
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Accuracy(accuracy) => accuracy.run(),
        Task::Features => features::check(),
        Task::Install => install::check(),
        Task::Layers => layers::check(),
    }
}
