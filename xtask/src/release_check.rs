//! `cargo xtask release-check`

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::shell::{cargo, output, pip, root};

/// The git URL is that of this repository, so it installs what is committed.
pub fn check() -> Result<()> {
    a_million_points()?;

    let url = format!("file://{}", root().display());
    the_command(&["--path", "crates/rbfnet-cli"])?;
    the_command(&["--git", &url, "rbfnet-cli"])?;

    let wheels = tempfile::tempdir()?;
    output(
        pip(Path::new("python3"), "wheel --no-deps --wheel-dir").arg(wheels.path()).arg(root()),
    )?;
    let wheel = wheels.path().read_dir()?.next().context("no wheel was built")??.path();
    the_package(&wheel.to_string_lossy())?;
    the_package(&format!("git+{url}"))
}

/// The one test that `.ci/run` skips.
fn a_million_points() -> Result<()> {
    println!("a million points");
    let mut test = cargo(
        "test --locked --features rbfnet-unify/all --test library through_a_million_points -- --ignored",
    );
    let results = output(&mut test)?;
    ensure!(results.contains(" 1 passed"), "{test:?} did not find its test");
    Ok(())
}

fn the_command(source: &[&str]) -> Result<()> {
    println!("cargo install {}", source.join(" "));
    let prefix = tempfile::tempdir()?;
    let mut install = cargo("install --quiet --locked --target-dir target");
    output(install.args(source).arg("--root").arg(prefix.path()))?;
    let story = output(Command::new(prefix.path().join("bin/rbfnet")).args(["demo", "sine"]))?;
    ensure!(story.contains("RMSE 0.094643"), "the installed command printed: {story}");
    Ok(())
}

/// Runs the README's Python example in a new environment, outside the checkout.
fn the_package(source: &str) -> Result<()> {
    println!("pip install {source}");
    let readme = std::fs::read_to_string(root().join("README.md"))?;
    let example = readme.split("```").find_map(|block| block.strip_prefix("python\n"));
    let place = tempfile::tempdir()?;
    let python = place.path().join("bin/python");
    output(Command::new("python3").args(["-m", "venv"]).arg(place.path()))?;
    output(pip(&python, "install").arg(source))?;
    let example = example.context("the README has no Python example")?;
    output(Command::new(python).current_dir(place.path()).args(["-c", example])).map(drop)
}
