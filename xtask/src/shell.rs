//! Running other programs.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("")
}

/// Cargo with these words, in the workspace.
pub fn cargo(words: &str) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(root()).args(words.split_whitespace());
    command
}

/// The standard output of a command that must succeed. Its notes are shown only if it does not.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("{command:?}"))?;
    let notes = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?} failed\n{notes}");
    Ok(String::from_utf8(output.stdout)?)
}

/// Runs a command that must succeed, and lets it print.
pub fn run(command: &mut Command) -> Result<()> {
    output(command.stdout(Stdio::inherit()).stderr(Stdio::inherit())).map(drop)
}

/// Runs a `cargo build`, and returns the path of the file that it made for the target `name`.
pub fn artifact(build: &mut Command, name: &str) -> Result<String> {
    let messages = output(build.args(["--message-format", "json-render-diagnostics"]))?;
    let file = messages
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok())
        .filter(|message| message["target"]["name"] == name)
        .find_map(|message| message["filenames"][0].as_str().map(String::from));
    file.with_context(|| format!("{build:?} did not make {name}"))
}

/// The pip of `python` with these words. What it builds shares the workspace's compiled crates.
pub fn pip(python: &Path, words: &str) -> Command {
    let mut command = Command::new(python);
    command.env("CARGO_TARGET_DIR", root().join("target"));
    command.args(["-m", "pip", "--quiet", "--disable-pip-version-check"]).args(words.split(' '));
    command
}
