//! The subcommands, a file each.

mod compare;
mod completions;
mod cv;
mod demo;
mod evaluate;
mod explain;
mod export;
mod fit;
mod inspect;
mod kernel;
mod list;
mod optimize;
mod plot;
mod predict;
mod sample;
mod sobol;
mod surface;

use std::path::Path;

use anyhow::{Context, Result};
use clap::Subcommand;
use rbfnet::{Error, Network};

use crate::App;

#[derive(Subcommand)]
pub enum Command {
    /// Fit a network to a table, and save it
    Fit(fit::Fit),
    /// Predict new rows or a grid with a saved model
    Predict(predict::Predict),
    /// Measure a saved model's errors on a table
    Evaluate(evaluate::Evaluate),
    /// Show which features matter to a saved model, and how
    Explain(explain::Explain),
    /// Write a first design of runs that fill a box
    Sample(sample::Sample),
    /// Find a saved model's best point, or the runs to make next
    Optimize(optimize::Optimize),
    /// Write the mesh on which a saved model of three features has some level
    Surface(surface::Surface),
    /// Write a saved model as C source or as an ONNX graph
    Export(export::Export),
    /// Show what is in a saved model
    Inspect(inspect::Inspect),
    /// Estimate the error on new rows by cross-validation
    Cv(cv::Cv),
    /// Solve one problem with every solver, and compare their stability
    Compare(compare::Compare),
    /// Check kernels, find where they are definite, and draw them
    Kernel(kernel::Examine),
    /// Draw a saved model
    Plot(plot::Plot),
    /// Run a worked example on embedded data
    Demo(demo::Demo),
    /// List the kernels, center selectors, width rules and solvers in this build
    List,
    /// Print a script that completes these commands in a shell
    Completions(completions::Completions),
}

impl Command {
    pub fn run(&self, app: &App) -> Result<()> {
        match self {
            Self::Fit(fit) => fit.run(app),
            Self::Predict(predict) => predict.run(app),
            Self::Evaluate(evaluate) => evaluate.run(app),
            Self::Explain(explain) => explain.run(app),
            Self::Sample(sample) => sample.run(),
            Self::Optimize(optimize) => optimize.run(app),
            Self::Surface(surface) => surface.run(app),
            Self::Export(export) => export.run(app),
            Self::Inspect(inspect) => inspect.run(app),
            Self::Compare(compare) => compare.run(app),
            Self::Kernel(examine) => examine.run(app),
            Self::Cv(cv) => cv.run(app),
            Self::Demo(demo) => demo.run(app),
            Self::Plot(plot) => plot.run(app),
            Self::Completions(completions) => completions.run(app),
            Self::List => list::run(app),
        }
    }
}

fn load(app: &App, path: &Path) -> Result<Network> {
    match app.registry.load(path) {
        Err(error @ Error::Io { .. }) => Err(error.into()),
        loaded => loaded.with_context(|| format!("cannot load {path:?}")),
    }
}
