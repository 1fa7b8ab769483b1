//! `rbfnet list`

use anyhow::Result;

use crate::{App, output, render};

pub fn run(app: &App) -> Result<()> {
    let mut rows = Vec::new();
    for (option, listings) in app.registry.listings() {
        rows.push(vec![format!("--{option}")]);
        rows.extend(
            listings
                .into_iter()
                .map(|listing| vec![format!("  {}", listing.usage), listing.summary]),
        );
        if option == "centers" {
            rows.push(render::words(&["  file:PATH", "the rows of a table, in the data's units"]));
        }
        rows.push(vec![String::new()]);
    }
    output::print(
        render::table(Vec::new(), rows, 2)
            + "\nIn a kernel's formula s = epsilon * r, and r is the plain Euclidean distance.",
    )
}
