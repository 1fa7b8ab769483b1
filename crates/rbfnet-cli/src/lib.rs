//! The `rbfnet` command as a function, so that a program of your own can be that command with your
//! kernels, selectors and solvers in it.

mod commands;
mod feature;
mod flags;
mod grid;
mod input;
mod model_options;
mod output;
mod pictures;
mod progress;
mod raster;
mod render;
mod results;
mod space;
mod targets;
mod trials;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};
use rbfnet::Registry;

/// Fit radial basis function networks to tables, and predict with them
#[derive(Parser)]
#[command(version, after_help = "Start with the subcommand `demo sine`, or with `fit data.csv`.")]
struct Arguments {
    #[command(subcommand)]
    command: commands::Command,

    /// Threads to use [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

/// What every subcommand has.
struct App {
    /// The name that the program was started under.
    name: String,
    registry: Registry,
}

/// An error in the arguments, as opposed to one in the data.
#[derive(Debug)]
struct Usage(String);

impl std::fmt::Display for Usage {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

fn usage(message: impl ToString) -> anyhow::Error {
    Usage(message.to_string()).into()
}

/// Runs the command on the process's arguments, offering what is in `registry`.
///
/// The status is 0 for success, 1 for bad data or a failed fit, and 2 for bad usage.
pub fn run(registry: Registry) -> ExitCode {
    let program = std::path::PathBuf::from(std::env::args_os().next().unwrap_or_default());
    let name =
        program.file_stem().map_or("rbfnet".into(), |stem| stem.to_string_lossy().into_owned());
    let parsed = Arguments::command().display_name(&name).try_get_matches();
    let arguments = match parsed.and_then(|matches| Arguments::from_arg_matches(&matches)) {
        Ok(arguments) => arguments,
        Err(error) => {
            // If this cannot be printed, nothing else can.
            let _ = error.print();
            return ExitCode::from(if error.use_stderr() { 2 } else { 0 });
        }
    };
    let app = App { name, registry };
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(arguments.threads.map_or(0, usize::from))
        .build();
    match pool.map_err(Into::into).and_then(|pool| pool.install(|| arguments.command.run(&app))) {
        Ok(()) => {
            progress::clear();
            ExitCode::SUCCESS
        }
        Err(error) => fail(&error),
    }
}

fn fail(error: &anyhow::Error) -> ExitCode {
    if error
        .downcast_ref::<std::io::Error>()
        .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
    {
        return ExitCode::SUCCESS;
    }
    output::tell("error", format_args!("{error:#}"));
    error.downcast_ref().inspect(|it: &&input::Complaint| it.tell_details());
    if let Some(hint) = error.downcast_ref().and_then(rbfnet::Error::hint) {
        output::tell("  hint", hint);
    }
    ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
}
