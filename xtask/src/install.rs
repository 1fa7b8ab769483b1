//! `cargo xtask install`

use std::process::Command;

use anyhow::{Result, ensure};

use crate::shell::{cargo, output, root};

/// The git URL is that of this repository, so it installs what is committed.
pub fn check() -> Result<()> {
    let url = format!("file://{}", root().display());
    for source in [&["--path", "crates/rbfnet-cli"][..], &["--git", &url, "rbfnet-cli"]] {
        println!("install: {}", source[0]);
        let prefix = tempfile::tempdir()?;
        let mut install = cargo("install --quiet --locked --profile features --target-dir target");
        output(install.args(source).arg("--root").arg(prefix.path()))?;
        let story = output(Command::new(prefix.path().join("bin/rbfnet")).args(["demo", "sine"]))?;
        ensure!(story.contains("RMSE 0.094643"), "the installed command printed: {story}");
    }
    Ok(())
}
