//! `cargo xtask bench`

use std::process::Command;

use anyhow::Result;
use clap::Args;

use crate::python::install;
use crate::shell::{cargo, root, run};

/// These jobs run only the command.
const COMMAND_JOBS: [&str; 3] = ["same_fit", "files", "limits"];

/// The jobs that have a large peer of their own, and what installs it.
const PEERS: [(&[&str], &str); 3] = [
    (&["scattered", "surface"], "ferreus_rbf==0.3.0"),
    (&["defaults"], "catboost==1.2.10 six==1.17.0"),
    (&["stencils"], "treverhines-rbf==2025.7.4.1 sympy==1.14.0 mpmath==1.3.0 rtree==1.4.1"),
];

#[derive(Args)]
pub struct Bench {
    /// Only these: normal, svd, leave_one_out, predict, k_means, thin_plate_fit,
    /// thin_plate_evaluation, same_fit, files, limits, stencils, surface, defaults, scattered, growth or most_points
    jobs: Vec<String>,
}

impl Bench {
    /// The Python package is built into a temporary folder, so the environment stays as it is.
    pub fn run(&self) -> Result<()> {
        let site = tempfile::tempdir()?;
        if self.needs_the_package() {
            install(site.path(), [root()])?;
        }
        for (jobs, peer) in PEERS {
            if self.jobs.is_empty() || self.jobs.iter().any(|job| jobs.contains(&job.as_str())) {
                install(site.path(), peer.split(' '))?;
            }
        }
        run(&mut cargo("build --quiet --release -p rbfnet-cli --features parquet"))?;
        if self.jobs.is_empty() {
            run(&mut cargo("bench --quiet -p rbfnet-benches"))?;
        }
        run(Command::new("python3")
            .env("PYTHONPATH", site.path())
            .args(["benches/contest.py", "target/release/rbfnet"].map(|path| root().join(path)))
            .args(&self.jobs))
    }

    fn needs_the_package(&self) -> bool {
        self.jobs.is_empty() || self.jobs.iter().any(|job| !COMMAND_JOBS.contains(&job.as_str()))
    }
}
