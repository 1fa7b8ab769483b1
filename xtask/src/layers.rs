//! `cargo xtask layers`

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::shell::{cargo, output, root};

/// Compares each published crate's dependencies within the workspace with the last column of its
/// row in the table of crates.
pub fn check() -> Result<()> {
    let page = std::fs::read_to_string(root().join("docs/architecture.md"))?;
    let metadata: Value =
        serde_json::from_str(&output(&mut cargo("metadata --no-deps --format-version 1"))?)?;
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    for package in list(&metadata["packages"]).iter().filter(|package| package["publish"].is_null())
    {
        let name = package["name"].as_str().unwrap_or_default();
        let row = page.lines().find(|line| line.starts_with(&format!("| `{name}` |")));
        let uses = row
            .with_context(|| format!("{name} has no row"))?
            .rsplit('|')
            .nth(1)
            .unwrap_or_default();
        let documented: BTreeSet<&str> =
            uses.split([',', ' ']).filter(|word| !word.is_empty()).collect();

        let dependencies = list(&package["dependencies"]);
        let internal =
            dependencies.iter().filter(|used| used["kind"].is_null() && used["path"].is_string());
        let names = internal.filter_map(|used| used["name"].as_str());
        let actual: BTreeSet<&str> = names.map(|name| name.trim_start_matches("rbfnet-")).collect();
        ensure!(actual == documented, "{name} uses {actual:?}, but the table says {documented:?}");
    }
    println!("layers: as documented");
    Ok(())
}
