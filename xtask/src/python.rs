//! `cargo xtask python`

use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::shell::{artifact, cargo, output, pip, root, run};

/// Lays the package out in `target/python` as the wheel installs it.
///
/// maturin would select the module's crate alone, which gives the dependencies other features and
/// so compiles them all again. Here it writes only the package's metadata.
pub fn build() -> Result<()> {
    let mut build = cargo("build --locked --workspace --lib --features rbfnet-unify/all");
    let module = artifact(build.env("PYO3_BUILD_EXTENSION_MODULE", "1"), "_native")?;

    let site = root().join("target/python");
    if site.exists() {
        fs::remove_dir_all(&site)?;
    }
    copy_folder(&root().join("crates/rbfnet-python/python"), &site)?;
    fs::copy(module, site.join("rbfnet/_native.abi3.so"))?;

    let mut metadata = Command::new("maturin");
    metadata.current_dir(root()).args(["pep517", "write-dist-info", "--metadata-directory"]);
    output(metadata.arg(&site))?;
    println!("PYTHONPATH={}", site.display());
    Ok(())
}

/// Installs these `packages` into a `site` of their own, without what they depend on.
pub fn install(site: &Path, packages: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<()> {
    run(pip("python3".as_ref(), "install --no-deps --target").arg(site).args(packages))
}

fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in from.read_dir()? {
        let entry = entry?;
        let copy = to.join(entry.file_name());
        if entry.file_type()?.is_dir() {
            copy_folder(&entry.path(), &copy)?;
        } else {
            fs::copy(entry.path(), copy)?;
        }
    }
    Ok(())
}
