//! `cargo xtask bench`

use std::process::Command;

use anyhow::Result;
use clap::Args;

use crate::shell::{cargo, pip, root, run};

#[derive(Args)]
pub struct Bench {
    /// Only these: normal, svd, leave_one_out, predict, k_means, thin_plate_fit,
    /// thin_plate_evaluation, files or limits
    jobs: Vec<String>,
}

impl Bench {
    /// The Python package is built into a temporary folder, so the environment stays as it is.
    pub fn run(&self) -> Result<()> {
        let site = tempfile::tempdir()?;
        run(pip("python3".as_ref(), "install --no-deps --target").arg(site.path()).arg(root()))?;
        run(&mut cargo("build --quiet --release -p rbfnet-cli --features parquet"))?;
        if self.jobs.is_empty() {
            run(&mut cargo("bench --quiet -p rbfnet-benches"))?;
        }
        run(Command::new("python3")
            .env("PYTHONPATH", site.path())
            .args(["benches/contest.py", "target/release/rbfnet"].map(|path| root().join(path)))
            .args(&self.jobs))
    }
}
