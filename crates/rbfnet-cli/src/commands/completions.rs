//! `rbfnet completions`

use anyhow::Result;
use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::{App, Arguments, output};

#[derive(Args)]
#[command(after_help = "Example:\n  source <(rbfnet completions bash)")]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(&self, app: &App) -> Result<()> {
        // The generator panics if it cannot write, as to a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), &app.name, &mut script);
        output::write_to(None, |out| Ok(out.write_all(&script)?))
    }
}
