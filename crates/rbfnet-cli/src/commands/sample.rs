//! `rbfnet sample`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use crate::{output, space, usage};

#[derive(Args)]
#[command(after_help = "Example:
  rbfnet sample --box speed=1200:3000,blades=3:7:1,alloy=bronze/steel --count 30 -o design.csv")]
pub struct Sample {
    /// Each variable: a range, a range with a step (1 for whole numbers), or categories between slashes
    #[arg(long = "box", required = true, value_name = "NAME=LOW:HIGH[:STEP]|NAME=A/B,...")]
    space: Vec<String>,

    /// How many runs; about ten for each variable make a good start
    #[arg(long, value_name = "N")]
    count: usize,

    /// Another seed gives another design
    #[arg(long, default_value = "0")]
    seed: u64,

    /// Write here, not to standard output: .csv or .tsv
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Sample {
    pub fn run(&self) -> Result<()> {
        let path = self.output.as_deref();
        output::check_paths(&[path], [])?;
        let design =
            space::parse(&self.space, None)?.sample(self.count, self.seed).map_err(usage)?;
        space::write(&design, None, &[], path)
    }
}
